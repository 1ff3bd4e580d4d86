"""Opens the recordings of a room's cameras, and those that go with them: masks, or the empty room."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from hullguard.core.arrays import Size
from hullguard.errors import FootageError
from hullguard.room.camera import Camera
from hullguard.room.discovery import find_footage, images_in
from hullguard.room.footage import DEFAULT_IMAGE_FPS, ImageFolder, LazyPicture, Recording, Video
from hullguard.room.room import Room

DROPPED_FRAME_S = 0.04  # a fast camera that drops one frame is not silent


def check_size(camera: Camera, size_wh: Size, where: str) -> None:
    if camera.fits(size_wh):
        return
    advice = (
        "A scaled picture is fine, a cropped one is not: calibrate in the mode in which you record. "
        "If a video holds the whole view, squeezed, set anamorphic = true for this camera."
    )
    if camera.fits(size_wh[::-1]):
        advice = (
            "It is turned by a quarter. Rotation tags are applied, as in a video player; "
            "if the calibration was made without them, set ignore_rotation_tag = true for this camera."
        )
    raise FootageError(
        f"{where}: the picture is {size_wh[0]} x {size_wh[1]}, but camera {camera.name!r} was calibrated at "
        f"{camera.size_wh[0]} x {camera.size_wh[1]}, another aspect ratio. {advice}"
    )


class Cursor:
    """Walks through a recording, one picture ahead."""

    def __init__(self, recording: Recording) -> None:
        self._shots = recording.shots()
        self._reach_s = max(0.75 * recording.period_s, DROPPED_FRAME_S)
        self._current: LazyPicture | None = None
        self.coming = next(self._shots, None)

    def nearest(self, time_s: float) -> LazyPicture | None:
        # A coming picture is left for the next frame set unless it is the nearer one, and near enough.
        while self.coming and self.coming.time_s - time_s <= min(self._gap_s(time_s), self._reach_s):
            self._current, self.coming = self.coming, next(self._shots, None)
        return self._current if self._gap_s(time_s) <= self._reach_s else None

    def _gap_s(self, time_s: float) -> float:
        return abs(self._current.time_s - time_s) if self._current else float("inf")


def open_recordings(room: Room) -> dict[str, Recording]:
    sources: dict[str, Path] = {}
    for name, camera in room.settings.cameras.items():
        if camera.stream:
            raise FootageError(f"{room.path}: camera {name!r} is live, and this needs a recording.")
        if camera.footage is None:
            raise FootageError(
                f"{room.path}: no footage for camera {name!r}. Footage pairs with cameras by name: "
                f"add {name}.mp4 or a folder {name}, or name its file under [cameras]."
            )
        sources[name] = camera.footage
    folders = {name: images_in(source) for name, source in sources.items() if source.is_dir()}
    for name, images in folders.items():
        if not images:
            raise FootageError(f"{sources[name]}: holds no images.")
    one_rate = len({room.settings.cameras[name].fps for name in folders}) == 1
    slots = (one_rate and _slots_by_number(folders)) or {
        name: dict(enumerate(paths)) for name, paths in folders.items()
    }
    return {
        name: ImageFolder(slots[name], camera) if name in slots else Video(sources[name], camera, room.camera(name))
        for name, camera in room.settings.cameras.items()
    }


def _slots_by_number(folders: Mapping[str, list[Path]]) -> dict[str, dict[int, Path]] | None:
    """Where folders number their images alike, a missing file must not shift all that follow it."""
    numbered = {
        name: {int(digits[-1]): path for path in paths if (digits := re.findall(r"\d+", path.stem))}
        for name, paths in folders.items()
    }
    numbers = sorted(set().union(*numbered.values()))
    unique = all(len(numbered[name]) == len(paths) for name, paths in folders.items())
    if not unique or len(numbers) > 1.5 * max(map(len, folders.values())):
        return None
    slot_of = {number: slot for slot, number in enumerate(numbers)}
    return {name: {slot_of[number]: path for number, path in paths.items()} for name, paths in numbered.items()}


def own_recordings(room: Room) -> dict[str, Recording]:
    """Empty for a live room, and for one whose caller brings the frames."""
    return open_recordings(room) if all(camera.footage for camera in room.settings.cameras.values()) else {}


def frame_rates(room: Room) -> dict[str, float]:
    rates = {name: 1 / recording.period_s for name, recording in own_recordings(room).items()}
    return rates or {name: camera.fps or DEFAULT_IMAGE_FPS for name, camera in room.settings.cameras.items()}


def recordings_in(folder: Path, room: Room) -> dict[str, Recording]:
    """Each camera's video or image folder in `folder`, on that camera's clock. Images play at the camera's rate."""
    found = find_footage(folder, room.camera_names, None)
    if not found:
        raise FootageError(f"{folder}: holds no video or image folder named after {', '.join(room.camera_names)}.")
    rates = frame_rates(room)
    cameras = {
        name: camera.model_copy(
            update={"source": found[name], "fps": rates[name] if found[name].is_dir() else camera.fps}
        )
        for name, camera in room.settings.cameras.items()
    }
    return open_recordings(replace(room, settings=room.settings.model_copy(update={"cameras": cameras})))
