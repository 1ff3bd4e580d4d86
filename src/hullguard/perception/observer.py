"""Everything that needs the pictures themselves. It can run on the cameras' own computers."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from hullguard.core.arrays import Mask, Picture, Size, read_only
from hullguard.core.compute import in_parallel
from hullguard.core.observation import Frame, Observation
from hullguard.errors import FootageError
from hullguard.faults import FaultKind
from hullguard.perception.background import BackgroundModel
from hullguard.perception.health.freeze import with_walkers
from hullguard.perception.health.inspector import Inspector
from hullguard.perception.regions import RegionsOfInterest
from hullguard.perception.silhouettes import Segmenter
from hullguard.perception.silhouettes.builtin import BuiltinSegmenter
from hullguard.perception.silhouettes.catalogue import make_segmenter
from hullguard.perception.silhouettes.second_look import SecondLook
from hullguard.room.coverage import mask_size
from hullguard.room.recordings import check_size, recordings_in
from hullguard.room.room import Room

_NO_MASK = read_only(np.zeros((1, 1), np.uint8))


class Observer:
    def __init__(self, room: Room, segmenter: Segmenter | None = None) -> None:
        self._room, settings = room, room.settings
        self._segmenter = segmenter or make_segmenter(room)
        self._second_look: SecondLook | None = None
        self._appearances: dict[str, BackgroundModel] = {}
        self._live = room.live
        self._sizes: dict[str, Size] = {}  # of each camera's first fitting picture
        self._mask_sizes = {camera.name: mask_size(camera, room.grid) for camera in room.cameras}
        # Masks that were made beforehand do not depend on the pictures.
        inspected = () if settings.silhouettes.source == "masks" else room.cameras
        self._inspectors = {camera.name: Inspector(camera, room) for camera in inspected}
        if settings.method == "vote":
            return
        # A source of the caller's own is not second-guessed, unless it only stands in for the room's.
        own_source = segmenter is None or getattr(segmenter, "stands_in", False)
        if settings.fusion.second_look and settings.silhouettes.source == "builtin" and own_source:
            weights = settings.silhouettes.model
            self._second_look = SecondLook(room.cameras, Path(weights) if weights else None)
        empty = _empty_pictures(room)
        for camera in room.cameras:
            width, height = self._mask_sizes[camera.name]
            self._appearances[camera.name] = BackgroundModel(camera, (width // 2, height // 2), empty.get(camera.name))

    def reset(self) -> None:
        """An operator has seen to the cameras."""
        if self._live:
            self._sizes.clear()
        for inspector in self._inspectors.values():
            inspector.reset()

    def relearn(self) -> None:
        for appearance in self._appearances.values():
            appearance.relearn()

    def observe(
        self,
        frames: Sequence[Frame],
        regions: RegionsOfInterest | None,
        preview: Callable[[list[Observation]], RegionsOfInterest],
        then: Callable[[Observation], object] = lambda _: None,
    ) -> list[Observation]:
        """Where no earlier map gives `regions`, `preview` makes it from a first pass. `then` is handed each
        camera's observation as soon as it is made, on the core that made it."""
        fitting = [frame for frame in frames if self._fits(frame)]
        if not fitting:
            return [_resized(frame) for frame in frames]
        source, masks = self._segmenter, dict[Frame, Mask]()
        mask_of: Callable[[Frame], Mask]
        if regions and isinstance(source, BuiltinSegmenter):
            # A camera's work stays on one core, so that its many short steps, which need the GIL, run beside another
            # camera's network. The longest go first, so that the cores finish together.
            fitting, mask_of = sorted(fitting, key=source.expected_cost, reverse=True), source.mask
        else:
            masks = dict(zip(fitting, source.segment(fitting), strict=True))
            mask_of = masks.__getitem__
        asked = regions or preview([Observation(f.camera, f.capture_time_s, mask) for f, mask in masks.items()])

        def observation(frame: Frame) -> Observation:
            mask = mask_of(frame)
            if self._second_look:  # without a map before it, an instant has no memory to fall back on
                mask = self._second_look.improve(frame, mask, asked, thorough=regions is None)
            then(seen := self._finished(frame, mask, asked))
            return seen

        made = in_parallel(observation, fitting)
        if self._appearances:  # not in the paper's method
            made = with_walkers(made, {name: its.freeze_detector for name, its in self._inspectors.items()}, asked)
        observed = {seen.camera: seen for seen in made}
        return [observed.get(frame.camera) or _resized(frame) for frame in frames]

    def _finished(self, frame: Frame, mask: Mask, asked: RegionsOfInterest) -> Observation:
        name, time_s = frame.camera, frame.capture_time_s
        picture = cv2.resize(frame.picture, self._mask_sizes[name])  # the one pass over the whole picture
        inspector = self._inspectors.get(name)
        if inspector and (fault := inspector.inspect(picture, time_s, mask, asked, self._inspectors.values())):
            return Observation(name, time_s, mask, faults=(fault,))
        if name not in self._appearances:
            return Observation(name, time_s, mask)
        changed, mask = self._appearances[name].compare(picture, time_s, mask, asked.occupied_m)
        return Observation(name, time_s, mask, changed)

    def _fits(self, frame: Frame) -> bool:
        """A wrong size is a mistake in the set-up if it is there from the start, and else a fault."""
        camera, picture = self._room.camera(frame.camera), frame.picture
        if not (isinstance(picture, np.ndarray) and picture.dtype == np.uint8 and picture.shape[2:] == (3,)):
            found = f"{picture.dtype} {picture.shape}" if isinstance(picture, np.ndarray) else type(picture).__name__
            raise FootageError(f"{frame.camera}: a picture must be a uint8 RGB array (height, width, 3), not {found}.")
        size_wh = picture.shape[1], picture.shape[0]
        if not self._live and camera.name not in self._sizes:
            check_size(camera, size_wh, frame.camera)
        if not camera.fits(size_wh):
            return False
        # A live camera that changes its mode may also have changed its crop of the sensor.
        return size_wh in (self._sizes.setdefault(camera.name, size_wh), camera.size_wh) or not self._live


def _resized(frame: Frame) -> Observation:
    return Observation(frame.camera, frame.capture_time_s, _NO_MASK, faults=(FaultKind.RESIZED,))


def _empty_pictures(room: Room) -> dict[str, Picture]:
    """From the room's `empty/` footage, where it has some."""
    pictures, folder = {}, room.folder / "empty"
    if room.settings.calibration and folder.is_dir() and not (folder / "room.toml").exists():
        for name, recording in recordings_in(folder, room).items():
            shot = next(recording.shots())
            pictures[name] = shot.read()
            check_size(room.camera(name), (pictures[name].shape[1], pictures[name].shape[0]), str(shot.path))
    return pictures
