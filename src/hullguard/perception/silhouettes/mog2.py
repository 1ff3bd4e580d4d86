"""Background subtraction with a mixture of Gaussians for each pixel (Zivkovic)."""

import logging
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import cv2

from hullguard.core.arrays import Mask, Picture
from hullguard.core.compute import in_parallel
from hullguard.core.observation import Frame
from hullguard.geometry.resize import resized
from hullguard.room.recordings import check_size, recordings_in
from hullguard.room.room import Room

SIZE_WH = 480, 270
# OpenCV's settled rate. Its own schedule starts far higher, and would absorb a person within a few frames.
LEARNING_RATE = 1 / 500
MAX_EMPTY_FRAMES = 100
SHADOW_VALUE = 64
GRADING_PX = 5


class Mog2Segmenter:
    """Remembers each camera's background, so frames must come in order."""

    def __init__(self, room: Room, empty: Path | None = None) -> None:
        """`empty` holds footage of the room without people; by default it is the room's `empty/`."""
        self._backgrounds = {name: _Background() for name in room.camera_names}
        usual = room.folder / "empty"
        if empty is None and not usual.is_dir():
            logging.getLogger("hullguard").warning(
                "%s does not exist, so mog2 takes the first pictures for the empty room and misses whoever is in them.",
                usual,
            )
            return
        recordings = recordings_in(empty or usual, room)
        for camera in room.cameras:
            for count, shot in enumerate(islice(recordings[camera.name].shots(), MAX_EMPTY_FRAMES), 1):
                picture = shot.read()
                check_size(camera, (picture.shape[1], picture.shape[0]), str(shot.path))
                self._backgrounds[camera.name].learn(picture, 1 / count)

    def segment(self, frames: Sequence[Frame]) -> list[Mask]:
        return in_parallel(lambda frame: self._backgrounds[frame.camera].subtract(frame.picture), frames)


class _Background:
    def __init__(self) -> None:
        self._mixture = cv2.createBackgroundSubtractorMOG2()
        self._mixture.setShadowValue(SHADOW_VALUE)
        self._known = False

    def learn(self, picture: Picture, rate: float) -> Mask:
        self._known = True
        portrait = picture.shape[0] > picture.shape[1]
        return self._mixture.apply(resized(picture, SIZE_WH[::-1] if portrait else SIZE_WH), learningRate=rate)

    def subtract(self, picture: Picture) -> Mask:
        if not self._known:
            self.learn(picture, 1)
        # The share of foreground around a pixel serves as its confidence: lone noisy pixels get little.
        return cv2.blur(self.learn(picture, LEARNING_RATE), (GRADING_PX, GRADING_PX))
