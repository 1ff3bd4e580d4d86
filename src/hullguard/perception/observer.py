"""Everything that needs the pictures themselves. It can run on the cameras' own computers."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from hullguard.core.arrays import Mask, Size, read_only
from hullguard.core.compute import in_parallel
from hullguard.core.observation import Frame, Observation
from hullguard.errors import FootageError, ModelError
from hullguard.faults import FaultKind
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.resize import resized
from hullguard.perception.background import Sample
from hullguard.perception.backgrounds import Backgrounds
from hullguard.perception.health.freeze import without_jitter
from hullguard.perception.health.inspector import Inspector
from hullguard.perception.regions import RegionsOfInterest
from hullguard.perception.silhouettes import Segmenter
from hullguard.perception.silhouettes.builtin import BuiltinSegmenter
from hullguard.perception.silhouettes.catalogue import make_segmenter
from hullguard.perception.turns import Turns
from hullguard.room.coverage import mask_size
from hullguard.room.recordings import check_size
from hullguard.room.room import Room

_NO_MASK = read_only(np.zeros((1, 1), np.uint8))


class Observer:
    def __init__(self, room: Room, segmenter: Segmenter | None = None) -> None:
        self._room, settings = room, room.settings
        self._segmenter = segmenter or make_segmenter(room)
        self._turns = Turns(settings.silhouettes.confidence)
        self._sizes: dict[str, Size] = {}  # of each camera's first fitting picture
        self._mask_sizes = {camera.name: mask_size(camera, room.grid) for camera in room.cameras}
        # Masks that were made beforehand do not depend on the pictures.
        pictured = settings.silhouettes.source != "masks"
        self._inspectors = {camera.name: Inspector(camera, room) for camera in room.cameras if pictured}
        self.backgrounds = Backgrounds(room) if pictured and settings.method == "fusion" else None

    def reset(self) -> None:
        """An operator has seen to the cameras."""
        if self._room.live:
            self._sizes.clear()
        for inspector in self._inspectors.values():
            inspector.reset()

    def observe(
        self,
        frames: Sequence[Frame],
        regions: RegionsOfInterest,
        robots: Mesh,
        each: Callable[[Observation], object] = lambda _: None,
    ) -> list[Observation]:
        """`robots` stand as they do now. `each` is handed every observation on the core that made it."""
        if self.backgrounds:
            self.backgrounds.confirm(regions.confirmation)
        detectors = {name: its.freeze_detector for name, its in self._inspectors.items()}
        regions = without_jitter(regions, detectors)
        source, fitting = self._segmenter, [frame for frame in frames if self._fits(frame)]
        masks, skipping = dict[Frame, Mask](), set[str]()
        if isinstance(source, BuiltinSegmenter):
            # A camera's work stays on one core, so that its many short steps, which need the GIL, run beside another
            # camera's network. The longest go first, so that the cores finish together.
            skipping = self._turns.skipping(fitting, regions.cameras)
            fitting.sort(key=lambda frame: source.expected_cost(frame) * (frame.camera not in skipping), reverse=True)
        elif fitting:
            masks = dict(zip(fitting, source.segment(fitting), strict=True))

        def observation(frame: Frame) -> Observation:
            name, time_s, (width, height) = frame.camera, frame.capture_time_s, self._mask_sizes[frame.camera]
            # Both built-in networks start from this size, so the whole picture is scaled once.
            scaled, sample = replace(frame, picture=resized(frame.picture, (2 * width, 2 * height))), None
            if self.backgrounds:  # the last map is the best clock that there is
                posed_s = max(regions.time_s, time_s)
                sample = self.backgrounds.models[name].compare(scaled, robots, posed_s, regions)
            if sample and name in skipping:
                mask, changed = self._turns.stand_in(name, sample.changed)
                sample = replace(sample, changed=changed)
            else:
                mask = source.mask(scaled).copy() if isinstance(source, BuiltinSegmenter) else masks[frame]
            seen = self._inspected(frame, mask, sample, regions)
            if isinstance(source, BuiltinSegmenter) and not self._room.settings.stills:
                self._turns.note(seen, name in skipping)
            each(seen)
            return self.backgrounds.models[name].with_robot_levels(seen, robots) if self.backgrounds else seen

        observed = {seen.camera: seen for seen in in_parallel(observation, fitting)}
        return [observed.get(frame.camera) or _resized(frame) for frame in frames]

    def _inspected(self, frame: Frame, mask: Mask, sample: Sample | None, regions: RegionsOfInterest) -> Observation:
        """Looks for faults of the picture, and offers a healthy one to the empty view."""
        name, time_s = frame.camera, frame.capture_time_s
        check_mask(name, mask)
        seen, fault = Observation(name, time_s, mask, sample.changed if sample else None), None
        if inspector := self._inspectors.get(name):
            noisy = cv2.resize(frame.picture, self._mask_sizes[name])  # not averaged: the noise shows it to be alive
            fault = inspector.inspect(noisy, seen, regions, self._inspectors.values())
            seen = replace(seen, still=not (inspector.freeze_detector.alive or self._room.settings.stills))
        if sample and self.backgrounds:
            background, sample = self.backgrounds.models[name], sample.with_person(mask)
            background.learn(sample if fault in (None, FaultKind.UNTRUSTED) else None, regions)
            fault = fault or background.fault(sample)
        return Observation(name, time_s, mask, faults=(fault,)) if fault else seen

    def _fits(self, frame: Frame) -> bool:
        """A wrong size is a mistake in the set-up if it is there from the start, and else a fault."""
        camera, picture, live = self._room.camera(frame.camera), frame.picture, self._room.live
        if not (isinstance(picture, np.ndarray) and picture.dtype == np.uint8 and picture.shape[2:] == (3,)):
            found = f"{picture.dtype} {picture.shape}" if isinstance(picture, np.ndarray) else type(picture).__name__
            raise FootageError(f"{frame.camera}: a picture must be a uint8 RGB array (height, width, 3), not {found}.")
        size_wh = picture.shape[1], picture.shape[0]
        if not live and camera.name not in self._sizes:
            check_size(camera, size_wh, frame.camera)
        if not camera.fits(size_wh):
            return False
        # A live camera that changes its mode may also have changed its crop of the sensor.
        return size_wh in (self._sizes.setdefault(camera.name, size_wh), camera.size_wh) or not live


def check_mask(camera: str, mask: object) -> None:
    if not (isinstance(mask, np.ndarray) and mask.dtype == np.uint8 and mask.ndim == 2 and mask.size):
        raise ModelError(f"{camera}: a mask must be a uint8 array (height, width), 255 for a person.")


def _resized(frame: Frame) -> Observation:
    return Observation(frame.camera, frame.capture_time_s, _NO_MASK, faults=(FaultKind.RESIZED,))
