"""Which part of a fixed camera's picture has to be segmented again.

Where nothing has changed the network would answer as before. People are taken whole, with their surroundings, since
an arm alone is not recognised. A noisy or flickering picture is simply segmented whole.
"""

import cv2
import numpy as np

from hullguard.core.arrays import Mask, Picture
from hullguard.geometry.resize import resized
from hullguard.perception import parameters

Window = tuple[slice, slice]  # rows and columns of the network's input
STRIDE = 32  # the network's: a window on this lattice gives nearly the answer of the whole picture
CONTEXT_PX = 24
_SIDES_PX = 192, 256, 320, 384  # few, since the runtime keeps some megabytes for each shape that it has met
_CELL = 4  # pixels that are averaged before they are compared
_PATCH, _JOINING = np.ones((3, 3), np.uint8), np.ones((5, 5), np.uint8)


class DirtyRegion:
    def __init__(self, turn: int) -> None:
        """Cameras have different turns, so that their whole passes fall on different frames."""
        self._basis: Picture | None = None  # each cell as it was when last segmented
        self._until_whole = turn % parameters.WHOLE_PICTURE_FRAMES + 1
        self._last_share = 1.0

    @property
    def expected_share(self) -> float:
        """Of the picture that the next window will take."""
        return 1.0 if self._until_whole == 1 else self._last_share

    def window(self, picture: Picture, last_mask: Mask | None) -> Window | None:
        """None if nothing has changed."""
        height, width = picture.shape[:2]
        cells = resized(picture, (width // _CELL, height // _CELL))
        whole = slice(0, height), slice(0, width)
        if self._basis is None or last_mask is None:
            self._basis = cells
            return whole
        self._until_whole = (self._until_whole - 1) % parameters.WHOLE_PICTURE_FRAMES
        limit = min(parameters.DIRTY_LEVELS + cv2.mean(cells)[1] * parameters.DIRTY_SHARE, parameters.MAX_DIRTY_LEVELS)
        difference = cv2.absdiff(cells, self._basis)
        faint, strong = (
            cv2.bitwise_not(cv2.inRange(difference, (0, 0, 0), (at,) * 3))
            for at in (limit, parameters.DIRTY_CELL_FACTOR * limit)
        )
        # A faint change counts only as a patch. Specks and thin lines are noise, or the edge of a shadow.
        moved = cv2.bitwise_or(strong, cv2.morphologyEx(faint, cv2.MORPH_OPEN, _PATCH))
        if self._until_whole == 0:
            window = whole
        elif not cv2.countNonZero(moved):
            self._last_share = 0.0
            return None
        else:
            people = (resized(last_mask, (width // _CELL, height // _CELL)) > parameters.DIRTY_PERSON_LEVEL).view(
                np.uint8
            )
            _, parts, boxes, _ = cv2.connectedComponentsWithStats(cv2.dilate(cv2.bitwise_or(moved, people), _JOINING))
            left, top, wide, high, _ = boxes[np.flatnonzero(np.bincount(parts[moved > 0]))].T * _CELL
            window = _span(top.min(), (top + high).max(), height), _span(left.min(), (left + wide).max(), width)
            self._last_share = picture[window].size / picture.size
        part = tuple(slice(side.start // _CELL, side.stop // _CELL) for side in window)
        self._basis[part] = cells[part]
        return window


def _span(start: int, end: int, size: int) -> slice:
    start, end = (
        max(start - CONTEXT_PX + STRIDE // 2, 0) // STRIDE * STRIDE,
        min((end + CONTEXT_PX + STRIDE // 2) // STRIDE * STRIDE, size),
    )
    side = min(next((side for side in _SIDES_PX if side >= end - start), size), size)
    start = min(max(start - (side - (end - start)) // (2 * STRIDE) * STRIDE, 0), size - side)
    return slice(int(start), int(start + side))
