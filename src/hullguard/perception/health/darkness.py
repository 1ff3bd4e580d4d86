"""Whether a person would show in a picture. Its mean can't tell: a stage may be black, and a dark room has lamps."""

import cv2
import numpy as np

from hullguard.core.arrays import Mask
from hullguard.geometry.resize import resized
from hullguard.perception import parameters

_CELL_PX, _NEAR = 4, np.ones((5, 5), np.uint8)


def is_dark(grey: Mask, person: Mask) -> bool:
    """`grey` is a thumbnail's, and `person` is the person witness's mask."""
    if np.count_nonzero(grey >= parameters.BRIGHT_LEVEL) > grey.size / 2:  # the usual case, kept cheap
        return False
    return _lit_share(grey) < parameters.MIN_LIT_SHARE and not _stands_out(grey, resized(person, grey.shape[::-1]))


def _lit_share(grey: Mask) -> float:
    """Of the picture, how much is bright, or shows things as plainly as it would show a person."""
    cells = resized(grey, (grey.shape[1] // _CELL_PX, len(grey) // _CELL_PX)).astype(np.float32)
    steps = cv2.absdiff(grey[::_CELL_PX, 1:], grey[::_CELL_PX, :-1]).ravel()
    noise = float(np.partition(steps, len(steps) // 2)[len(steps) // 2])
    bright = cells >= parameters.DIM_LEVEL + parameters.BRIGHT_NOISE_FACTOR * noise
    # The rim and the glow of a monitor say nothing about the room.
    dim = cv2.dilate(bright.view(np.uint8), _NEAR) == 0
    detail = dim & (cv2.absdiff(cells, cv2.blur(cells, (3, 3))) >= parameters.MIN_DETAIL_LEVELS + noise)
    shown = dim & (cv2.dilate(detail.view(np.uint8), _NEAR) > 0) & (cells >= parameters.BLACK_LEVEL)
    return np.count_nonzero(bright | shown) / np.count_nonzero(bright | dim)


def _stands_out(grey: Mask, person: Mask) -> bool:
    """Someone is lit, before a backdrop too black to show anything of its own."""
    body = (person >= parameters.SURE_LEVEL).view(np.uint8)
    around = cv2.dilate(body, _NEAR, iterations=2) - cv2.dilate(body, _NEAR)
    contrast = cv2.mean(grey, body)[0] - cv2.mean(grey, around)[0]
    return cv2.countNonZero(body) >= parameters.MIN_LIT_PERSON_PX and contrast >= parameters.DIM_LEVEL
