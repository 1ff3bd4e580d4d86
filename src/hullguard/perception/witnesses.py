"""Joins the two witnesses: a pixel is occupied if either marks it."""

from collections.abc import Iterator

import cv2
import numpy as np

from hullguard.core.arrays import Bools, Mask
from hullguard.geometry.resize import resized
from hullguard.perception import parameters


def either_witness(person: Mask, changed: Mask | None) -> Mask:
    return person if changed is None else cv2.max(resized(person, (changed.shape[1], len(changed))), changed)


def silhouettes(person: Mask, either: Mask) -> Iterator[tuple[tuple[slice, slice], Bools]]:
    """The marks that could be somebody, each as a window and its pixels in that. One that the person witness does
    not find must be larger than a line of text or an icon."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats((either >= parameters.FAINT_LEVEL).view(np.uint8))
    for label, (left, top, width, height, _) in enumerate(boxes[1:].tolist(), 1):
        window = np.s_[top : top + height, left : left + width]
        inside, side = labels[window] == label, min(either.shape)
        sure = inside & (either[window] >= parameters.SURE_LEVEL)
        rows, columns = sure.any(axis=1).sum() / side, sure.any(axis=0).sum() / side
        large = rows >= parameters.TEXT_HEIGHT_SHARE and max(rows, columns) >= parameters.ICON_SHARE
        if large or person[window][inside].max() >= parameters.SURE_LEVEL:
            yield window, inside
