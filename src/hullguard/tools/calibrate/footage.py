"""Searches a folder's recordings, or its live cameras, for the board."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NoReturn

import numpy as np

from hullguard.core.arrays import Picture, Size
from hullguard.core.files import natural_order, read_toml
from hullguard.core.observation import Frame
from hullguard.errors import FootageError
from hullguard.geometry.lens import Lens
from hullguard.io.sources.live import LiveCameras
from hullguard.io.sources.playback import match_by_time
from hullguard.room.camera import Camera
from hullguard.room.camera_settings import CameraSettings
from hullguard.room.discovery import FOOTAGE_FOLDERS, VIDEO_SUFFIXES, find_footage, images_in, listing, same_name
from hullguard.room.grid import Grid
from hullguard.room.recordings import check_size, open_recordings
from hullguard.room.room import MAX_CAMERAS, MIN_CAMERAS, Room
from hullguard.room.settings import RoomSettings
from hullguard.room.validation import validate
from hullguard.tools.calibrate.capture import BoardCapture
from hullguard.tools.calibrate.finder import Finder, Sighting
from hullguard.tools.calibrate.pattern import Board

SAMPLE_S = 0.19  # pictures nearer in time add work and little else
LIVE_SAMPLE_S = 0.4  # longer than the cameras' delays differ
CLOSE_UPS = "lenses"
Pictures = Iterator[tuple[float, dict[str, Picture]]]


def footage_in(folder: Path) -> dict[str, Path]:
    return {
        path.name if path.is_dir() else path.stem: path
        for path in listing(folder)
        if path.name != CLOSE_UPS and (path.suffix.lower() in VIDEO_SUFFIXES or images_in(path))
    }


def sources_of(folder: Path) -> dict[str, CameraSettings]:
    """Those under [cameras] in the folder's room file, or else every video and image folder."""
    if not folder.is_dir():
        raise FootageError(f"{folder}: not a folder. Give the folder with the board's footage, or with the room.toml.")
    file = folder / "room.toml"
    listed = read_toml(file).get("cameras", {}) if file.is_file() else {}
    sources = dict(validate(RoomSettings, {"cameras": listed}, file).cameras)
    found = find_footage(folder, [name for name, camera in sources.items() if camera.source is None], None)
    if not sources:
        found = next(filter(None, (footage_in(folder / place) for place in FOOTAGE_FOLDERS)), {})
    for name, path in found.items():
        sources[name] = sources.get(name, CameraSettings()).model_copy(update={"source": path})
    if not MIN_CAMERAS <= len(sources) <= MAX_CAMERAS:
        raise FootageError(
            f"{folder}: needs {MIN_CAMERAS} to {MAX_CAMERAS} cameras, and has {len(sources)}. Add videos or image "
            "folders named after them, such as cam1.mp4, or list them under [cameras] in a room.toml."
        )
    return {name: sources[name] for name in sorted(sources, key=natural_order)}


class Search:
    def __init__(self, folder: Path, board: Board, known: Sequence[Camera], device_size_wh: Size) -> None:
        """Corners are given in the calibrated pixels of the `known` cameras, which bear the sources' names."""
        self._folder, self._finder, self._device_size_wh = folder, Finder(board), device_size_wh
        self._known = {camera.name: camera for camera in known}

    def run(
        self,
        sources: dict[str, CameraSettings],
        seconds: float,
        stop: threading.Event,
        tell: Callable[[BoardCapture], None],
    ) -> BoardCapture:
        """`seconds` limits live cameras only. `tell` is called after each instant."""
        room = self._room(sources)
        take = BoardCapture(list(sources), synchronised=not room.streams)
        for name, path in footage_in(self._folder / CLOSE_UPS).items():
            if not (owners := same_name(name, take.names)):
                raise FootageError(f"{path}: no camera has this name. Choose from {', '.join(take.names)}.")
            alone = BoardCapture(owners[:1], take.sizes_wh)
            close_ups = recorded(self._room({owners[0]: CameraSettings().model_copy(update={"source": path})}))
            self._fill(alone, close_ups, stop, tell)
            take.close_ups += alone.instants()
        self._fill(take, live(room, seconds, stop) if room.streams else recorded(room), stop, tell)
        return take

    def _room(self, sources: dict[str, CameraSettings]) -> Room:
        """The readers take a room, of which they use the sources and the size to ask of a USB camera."""
        unplaced = Lens.ideal(self._device_size_wh, 90), np.eye(3), np.zeros(3)
        cameras = tuple(self._known.get(name) or Camera(name, *unplaced) for name in sources)
        plain = {name: source.model_copy(update={"ignore_px": ()}) for name, source in sources.items()}
        settings = RoomSettings().model_copy(update={"cameras": plain})
        return Room(self._folder, cameras, Grid.covering((0, 0, 0), (1, 1, 1), 0.25), settings)

    def _fill(
        self, take: BoardCapture, instants: Pictures, stop: threading.Event, tell: Callable[[BoardCapture], None]
    ) -> None:
        for time_s, pictures in instants:
            found = {name: self._find(take, name, picture) for name, picture in pictures.items()}
            take.add(time_s, {name: sighting for name, sighting in found.items() if sighting})
            tell(take)
            if stop.is_set() and take.synchronised:
                raise KeyboardInterrupt

    def _find(self, take: BoardCapture, name: str, picture: Picture) -> Sighting | None:
        size_wh = picture.shape[1], picture.shape[0]
        camera = self._known.get(name)
        own_wh = take.sizes_wh.setdefault(name, camera.size_wh if camera else size_wh)
        if camera:
            check_size(camera, size_wh, str(self._folder))
        elif size_wh != own_wh:
            raise FootageError(
                f"{self._folder}: camera {name!r} has pictures of {own_wh[0]} x {own_wh[1]} and of "
                f"{size_wh[0]} x {size_wh[1]}. Record everything in the mode in which the guard will run."
            )
        sighting = self._finder.find(picture)
        return sighting and Sighting(sighting.ids, (sighting.pixels + 0.5) * own_wh / size_wh - 0.5)


def recorded(room: Room) -> Pictures:
    due_s = -np.inf
    recordings = open_recordings(room)
    for time_s, shots in match_by_time(recordings):
        if time_s >= due_s:
            due_s = time_s + SAMPLE_S
            yield time_s, {name: shot.read() for name, shot in shots.items()}


def live(room: Room, seconds: float, stop: threading.Event) -> Pictures:
    def no_bus() -> NoReturn:
        raise FootageError(f"{room.path}: ROS and remote cameras can't be calibrated live. Record them to videos.")

    cameras, end_s = LiveCameras(room, time.monotonic, no_bus), time.monotonic() + seconds
    with cameras.reading():
        while time.monotonic() < end_s and not stop.wait(LIVE_SAMPLE_S):
            frames = [frame for frame, _ in cameras.take(0) if isinstance(frame, Frame)]
            yield time.monotonic(), {frame.camera: frame.picture for frame in frames}
