"""Ready-made masks in a video or an image folder for each camera."""

import math
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from hullguard.core.arrays import Mask
from hullguard.core.observation import Frame
from hullguard.errors import ModelError
from hullguard.room.footage import ImageFolder, LazyPicture
from hullguard.room.recordings import Cursor, own_recordings, recordings_in
from hullguard.room.room import Room

# Images that stay this dark hold person numbers. Read as confidences, they would hide everybody.
MAX_PERSON_NUMBER = 16


class MaskFootage:
    def __init__(self, folder: Path, room: Room) -> None:
        self._folder, self._recordings = folder, recordings_in(folder, room)
        self._cursors: dict[str, Cursor] = {}
        self._times_s = dict.fromkeys(self._recordings, math.inf)
        check_length(folder, room, {name: r.end_s - r.start_s + r.period_s for name, r in self._recordings.items()})
        self._numbered = self._holds_numbers()

    def _holds_numbers(self) -> bool:
        folders = [recording for recording in self._recordings.values() if isinstance(recording, ImageFolder)]
        for folder in folders:
            stride = max(round((folder.end_s - folder.start_s) / folder.period_s) // 50, 1)
            if any(_brightness(shot).max() > MAX_PERSON_NUMBER for shot in islice(folder.shots(), 0, None, stride)):
                return False
        return len(folders) == len(self._recordings)

    def segment(self, frames: Sequence[Frame]) -> list[Mask]:
        return [self._mask(frame) for frame in frames]

    def _mask(self, frame: Frame) -> Mask:
        name, time_s = frame.camera, frame.capture_time_s
        if time_s < self._times_s[name]:  # a cursor only goes forwards
            self._cursors[name] = Cursor(self._recordings[name])
        self._times_s[name] = time_s
        if (shot := self._cursors[name].nearest(time_s)) is None:
            raise no_mask(self._folder, frame)
        mask = _brightness(shot)
        return (mask != 0) * np.uint8(255) if self._numbered else mask


def _brightness(shot: LazyPicture) -> Mask:
    """The brightest channel, so that masks may be drawn in any colour."""
    red, green, blue = cv2.split(shot.read())
    return np.maximum(np.maximum(red, green), blue)


def no_mask(path: Path, frame: Frame) -> ModelError:
    return ModelError(f"{path}: no mask for camera {frame.camera!r} at {frame.capture_time_s:.3f} s.")


def check_length(path: Path, room: Room, lengths_s: Mapping[str, float]) -> None:
    """Masks made at another rate, or for another take, would be paired with the wrong pictures."""
    for name, recording in own_recordings(room).items():
        length_s = recording.end_s - recording.start_s + recording.period_s
        if not math.isclose(lengths_s[name], length_s, rel_tol=0.02, abs_tol=1.5 * recording.period_s):
            raise ModelError(
                f"{path}: the masks of camera {name!r} last {lengths_s[name]:.1f} s, and its footage {length_s:.1f} s. "
                "Give one mask for each picture."
            )
