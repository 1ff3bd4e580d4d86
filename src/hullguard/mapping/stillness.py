"""A picture that has given no sign of life since a mark appeared may be frozen, so it can't refute that mark."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from hullguard.core.arrays import Bools, Mask
from hullguard.core.observation import AS_LEARNT, NO_EMPTY_VIEW, UNKNOWN
from hullguard.geometry.voxels import Voxels, at_least
from hullguard.mapping import parameters
from hullguard.mapping.evidence import Evidence
from hullguard.mapping.layout import Layout
from hullguard.mapping.outline import Witnessed
from hullguard.perception.parameters import MIN_CAMERAS, SURE_LEVEL
from hullguard.perception.witnesses import silhouettes

_NEAR = np.ones((2 * parameters.OUTLINE_PX + 1,) * 2, np.uint8)


@dataclass(frozen=True, eq=False)
class LastLife:
    """Of one camera."""

    capture_time_s: float
    marks: dict[str, Mask]  # what each other camera showed then, as from `_marks`


@dataclass(frozen=True, eq=False)
class Doubt:
    view: Evidence
    marks: Bools  # one of its silhouettes
    still: list[Evidence]  # the cameras that have given no sign of life since that came or moved
    alive: list[Evidence]  # the other cameras


class Stillness:
    def __init__(self) -> None:
        self.last_lives: dict[str, LastLife] = {}

    def update(self, views: Mapping[str, Witnessed], hull: Voxels) -> list[Doubt]:
        marks = {name: _marks(view.evidence) for name, view in views.items()}
        for name, view in views.items():
            seen, last = view.observation, self.last_lives.setdefault(name, LastLife(math.nan, {}))
            if not seen.still and seen.capture_time_s != last.capture_time_s:  # a live picture serves several maps
                self.last_lives[name] = LastLife(seen.capture_time_s, dict(marks))
        return [doubt for name in views for doubt in self._doubts(views[name].evidence, marks[name], views, hull)]

    def _doubts(self, view: Evidence, now: Mask, views: Mapping[str, Witnessed], hull: Voxels) -> Iterator[Doubt]:
        others = {its.evidence: its.observation.still for its in views.values() if its.evidence is not view}
        flips = {other: self._flips(view, now, other, hull) for other, still in others.items() if still}
        for window, inside in silhouettes(view.person, view.mask) if any(map(np.any, flips.values())) else ():
            least = min(parameters.NEW_SHARE * np.count_nonzero(inside), parameters.NEW_PICTURE_SHARE * now.size)
            near = cv2.dilate(inside.view(np.uint8), _NEAR)
            if still := [other for other, its in flips.items() if np.count_nonzero(its[window] & near) >= least]:
                pixels = np.zeros(now.shape, bool)
                pixels[window] = inside
                yield Doubt(view, pixels, still, [other for other in others if other not in still])

    def _flips(self, view: Evidence, now: Mask, other: Evidence, hull: Voxels) -> Bools:
        """The pixels that have been taken or left since the other camera last gave a sign of life."""
        earlier, sure = self.last_lives[other.camera].marks, now >= SURE_LEVEL
        before = earlier.get(view.camera, np.full_like(now, UNKNOWN))
        # What shows for the first time, at start-up or from behind a robot, is not new if the other has it too.
        # Nor is it without an empty view, since it may be a poster.
        unknown, old = before == UNKNOWN, ~sure | (view.changed <= AS_LEARNT)
        if (unknown > old).any() and (shared := hull - other.clear):
            old |= cv2.dilate(view.covered_by(shared), _NEAR) > 0
        taken = unknown & old
        if np.count_nonzero(now > UNKNOWN) > parameters.RELIT_SHARE * now.size:  # a light that is yet to be learnt
            taken |= view.near_person < SURE_LEVEL
        earlier[view.camera] = before = np.where(taken, now, before)
        return (
            (cv2.absdiff(before, now) >= SURE_LEVEL - UNKNOWN)
            & (now != UNKNOWN)
            & (sure | (view.near_person >= SURE_LEVEL))
        )


def outvoted(views: Mapping[str, Witnessed], denied: Voxels, layout: Layout) -> Voxels:
    """The bodies in `denied` on which two cameras agree that are alive now."""
    if not denied:
        return denied
    marked = [view.evidence.marked for view in views.values() if not view.observation.still]
    agreed = denied & at_least(marked, MIN_CAMERAS, denied.shape)[-1]
    return layout.trunk_middles(agreed).dilate(layout.crouch, agreed)


def _marks(view: Evidence) -> Mask:
    """The change witness's mask, or the person witness's where there is no empty view. So a wrong guess on a coat that
    was always there is no mark. Of the lowest levels, AS_EMPTY and UNKNOWN remain."""
    changed = view.changed
    alone = (changed == NO_EMPTY_VIEW) | (changed == AS_LEARNT)
    level = np.where(alone, view.person, changed)
    return np.where(changed == UNKNOWN, changed, level * (level >= parameters.FAINT_CHANGE_LEVEL))
