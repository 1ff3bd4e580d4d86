"""How a thing at rest shows in the cameras, and what has happened to that since."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from hullguard.core.arrays import Bools, Mask, Size
from hullguard.core.memo import LastResult
from hullguard.core.observation import AS_EMPTY, AS_LEARNT, UNKNOWN, Observation
from hullguard.geometry.voxels import Voxels
from hullguard.mapping import parameters
from hullguard.mapping.evidence import Evidence
from hullguard.mapping.view import CameraView
from hullguard.perception.parameters import ROBOT_MARGIN_PX, SURE_LEVEL

_PAIR = np.ones((2, 2), np.uint8)
_ROBOT_MARGIN = np.ones((4 * ROBOT_MARGIN_PX + 1,) * 2, np.uint8)


@dataclass(frozen=True, eq=False)
class Witnessed:
    """One healthy camera in one map."""

    camera: CameraView
    observation: Observation
    evidence: Evidence

    @cached_property
    def masks(self) -> tuple[Mask, Mask]:
        """The person witness's and the change witness's, with the objects still in them."""
        return self.camera.masks(self.observation)

    @cached_property
    def covered_by(self) -> Callable[[Voxels], Mask]:
        """Each thing asks about the same passers-by several times."""
        return LastResult(self.evidence.covered_by, lambda a, b: np.array_equal(a.words, b.words))


@dataclass(frozen=True, eq=False)
class Outline:
    """In one camera. Its images are cut to a window."""

    window_px: tuple[int, int, int, int]  # left, top, width, height
    pixels: Mask  # 1 where the thing, or the space that is kept round it, may show
    changed: Mask  # the change witness's mask at the time, or UNKNOWN where something else was in the way
    pixel_m2: float

    @classmethod
    def of(cls, view: Witnessed, space: Voxels) -> "Outline":
        visibility, pixels = view.evidence.visibility, view.evidence.covered_by(space)
        middle_m = visibility.projection.grid.centres_m(space.extent().mean(axis=0)[None])
        left, top, width, height = cv2.boundingRect(pixels)
        own = pixels[top : top + height, left : left + width].copy()
        pixel_m2 = float(visibility.m_per_px(middle_m)[0]) ** 2
        return cls((left, top, width, height), own, np.full_like(own, UNKNOWN), pixel_m2)

    def fill_in(self, view: Witnessed, others: Voxels) -> None:
        """Notes how it looks wherever that can be seen for the first time."""
        changed = self.cut(view.masks[1])
        if (wanted := (self.changed == UNKNOWN) & (changed != UNKNOWN)).any():
            if others:
                wanted &= self.cut(view.covered_by(others)) == 0
            self.changed[wanted] = changed[wanted]

    def cut(self, image: Mask) -> Mask:
        left, top, width, height = self.window_px
        return image[top : top + height, left : left + width]


def pixels_of(outlines: Sequence[Outline], size_wh: Size) -> Mask | None:
    if not outlines:
        return None
    pixels = np.zeros(size_wh[::-1], np.uint8)
    for outline in outlines:
        outline.cut(pixels)[:] |= outline.pixels
    return pixels


Test = Callable[[Outline, Mask, Mask], Bools]  # of the person witness's mask and the change witness's, in the window


def stirred(outline: Outline, _: Mask, changed: Mask) -> Bools:
    """The pixels that have gone from surely taken to clear, or back. Beside a robot the change witness wavers."""
    sure, before = parameters.STIRRED_LEVEL, outline.changed
    beside_robots = cv2.dilate(((changed == UNKNOWN) | (before == UNKNOWN)).view(np.uint8), _ROBOT_MARGIN)
    return ((before >= sure) & _is_clear(changed) | (changed >= sure) & _is_clear(before)) > beside_robots


def recognised(_: Outline, person: Mask, changed: Mask) -> Bools:
    """Where the empty room shows, a mark is not on the thing."""
    return (person >= SURE_LEVEL) > _is_clear(changed)


def marked(_: Outline, __: Mask, changed: Mask) -> Bools:
    return changed >= parameters.FAINT_CHANGE_LEVEL


def areas_m2(
    test: Test, outlines: Mapping[str, Outline], views: Mapping[str, Witnessed], others: Voxels
) -> Iterator[float]:
    """For each camera, how much of a thing passes the test where `others` do not show. Single pixels are noise."""
    for name, view in views.items():
        if (outline := outlines[name]).pixels.size:
            chosen = test(outline, *map(outline.cut, view.masks))
            lumps = cv2.morphologyEx(outline.pixels * chosen, cv2.MORPH_OPEN, _PAIR)
            if cv2.countNonZero(lumps) and others:
                lumps = cv2.subtract(lumps, outline.cut(view.covered_by(others)))
            yield cv2.countNonZero(lumps) * outline.pixel_m2


def _is_clear(changed: Mask) -> Bools:
    return (changed == AS_EMPTY) | (changed == AS_LEARNT)
