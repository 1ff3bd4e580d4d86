"""Lets the person network skip a picture of some cameras, where the change network has just found all that it did."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from hullguard.core.arrays import Mask
from hullguard.core.observation import UNCHECKED, UNKNOWN, Frame, Observation
from hullguard.perception import parameters


@dataclass(frozen=True, eq=False)
class _Last:
    time_s: float
    skipped: bool
    masks: tuple[Mask, Mask] | None  # if the witnesses agreed: the person network's, and what it alone had marked


class Turns:
    def __init__(self, confidence: float) -> None:
        self._sure = math.ceil(confidence * 255)  # the person network's own level for "surely somebody"
        self._last: dict[str, _Last] = {}  # of each healthy camera

    def skipping(self, frames: Sequence[Frame], believed: Collection[str]) -> set[str]:
        """Never a camera twice in a row, never more than half of them, and none of fewer than four. Only those
        count that the last map `believed`."""
        now_s, new = max((frame.capture_time_s for frame in frames), default=0.0), {frame.camera for frame in frames}
        healthy = {
            name: last
            for name, last in self._last.items()
            if abs(now_s - last.time_s) <= parameters.SKIP_S and name in believed
        }
        if len(healthy) < 2 * parameters.MIN_CAMERAS:
            return set()
        places = len(healthy) // 2 - sum(last.skipped for name, last in healthy.items() if name not in new)
        willing = [
            frame.camera for frame in frames if frame.camera in healthy and healthy[frame.camera].masks is not None
        ]
        return set(willing[: max(places, 0)])

    def stand_in(self, camera: str, changed: Mask) -> tuple[Mask, Mask]:
        """A person mask for a skipped picture, and its change mask with the last people's place marked unchecked.

        The changes within a step of the last people are taken to be those people. What the person network alone had
        marked, faintly or before a robot, stands as it was.
        """
        last = self._last[camera]
        assert last.masks is not None
        (whole, own), side = last.masks, 2 * parameters.SKIP_STEP_PX + 1
        people = (whole >= self._sure).view(np.uint8)
        moved = (cv2.dilate(people, np.ones((side, side), np.uint8)) > 0) & (changed >= parameters.FAINT_LEVEL)
        return np.maximum(changed * moved, own), np.where(people > changed, np.uint8(UNCHECKED), changed)

    def note(self, seen: Observation, skipped: bool) -> None:
        if seen.faults or seen.changed is None or not seen.has_empty_view:
            self._last.pop(seen.camera, None)
            return
        masks = None
        if not skipped:
            side, before_robot = 2 * parameters.AGREEMENT_MARGIN_PX + 1, seen.changed == UNKNOWN
            unchanged = cv2.dilate(seen.changed, np.ones((side, side), np.uint8)) < parameters.FAINT_LEVEL
            own = seen.mask * (unchanged | before_robot)
            if np.count_nonzero((own >= self._sure) > before_robot) <= parameters.MAX_ADDED_PX:
                masks = seen.mask.copy(), own
        self._last[seen.camera] = _Last(seen.capture_time_s, skipped, masks)
