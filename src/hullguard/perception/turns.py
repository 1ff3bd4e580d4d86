"""Lets the person network skip a picture of some cameras, where the change network has just found all that it did."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from hullguard.core.arrays import Mask
from hullguard.core.observation import UNKNOWN, Frame, Observation
from hullguard.perception import parameters


@dataclass(frozen=True, eq=False)
class _Last:
    time_s: float
    skipped: bool
    agreed_mask: Mask | None  # the person network's, if it added nothing to the change network's


class Turns:
    def __init__(self) -> None:
        self._last: dict[str, _Last] = {}  # of each healthy camera

    def skipping(self, frames: Sequence[Frame]) -> set[str]:
        """Never a camera twice in a row, never more than half of them, and none of fewer than four."""
        now_s, new = max((frame.capture_time_s for frame in frames), default=0.0), {frame.camera for frame in frames}
        healthy = {name: last for name, last in self._last.items() if abs(now_s - last.time_s) <= parameters.SKIP_S}
        if len(healthy) < 2 * parameters.MIN_CAMERAS:
            return set()
        places = len(healthy) // 2 - sum(last.skipped for name, last in healthy.items() if name not in new)
        willing = [
            frame.camera
            for frame in frames
            if frame.camera in healthy and healthy[frame.camera].agreed_mask is not None
        ]
        return set(willing[: max(places, 0)])

    def stand_in(self, camera: str, changed: Mask) -> Mask:
        """The changes that lie within a step of the last people are taken to be those people. Before a robot, where
        silence clears nothing, the last mask stands."""
        last = self._last[camera].agreed_mask
        assert last is not None
        side = 2 * parameters.SKIP_STEP_PX + 1
        near = cv2.dilate((last >= parameters.SURE_LEVEL).view(np.uint8), np.ones((side, side), np.uint8))
        return np.where(changed == UNKNOWN, last, changed * ((near > 0) & (changed >= parameters.FAINT_LEVEL)))

    def note(self, seen: Observation, skipped: bool) -> None:
        if seen.faults or seen.changed is None or not seen.has_empty_view:
            self._last.pop(seen.camera, None)
            return
        agreed = False
        if not skipped:
            side = 2 * parameters.AGREEMENT_MARGIN_PX + 1
            changes = cv2.dilate(seen.changed, np.ones((side, side), np.uint8)) >= parameters.FAINT_LEVEL
            changes |= seen.changed == UNKNOWN
            agreed = int(np.count_nonzero((seen.mask >= parameters.SURE_LEVEL) > changes)) <= parameters.MAX_ADDED_PX
        self._last[seen.camera] = _Last(seen.capture_time_s, skipped, seen.mask if agreed else None)
