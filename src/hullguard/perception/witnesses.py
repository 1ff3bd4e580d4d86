"""Joins the two witnesses: a pixel is occupied if either marks it."""

import cv2

from hullguard.core.arrays import Mask
from hullguard.geometry.resize import resized


def either_witness(person: Mask, changed: Mask | None) -> Mask:
    return person if changed is None else cv2.max(resized(person, (changed.shape[1], len(changed))), changed)
