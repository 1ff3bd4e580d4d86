"""How one camera's picture looks with nobody in the room, in one light, and where that is known."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from hullguard.core.arrays import Array, Bools, Floats, Mask, Picture, Size
from hullguard.geometry.resize import resized
from hullguard.perception import parameters
from hullguard.perception.difference import LOGARITHMS, exposure_gain, is_monochrome, relit

FORMAT, FOLDER = 1, "empty-views"
_TILE_PX = 8


@dataclass(frozen=True, eq=False)
class EmptyView:
    picture: Picture  # at the size of the camera's masks
    known: Mask  # 1 where `picture` shows the empty room

    @classmethod
    def blank(cls, size_wh: Size) -> "EmptyView":
        return cls(np.zeros((*size_wh[::-1], 3), np.uint8), np.zeros(size_wh[::-1], np.uint8))

    @cached_property
    def monochrome(self) -> bool:
        return is_monochrome(self.picture)

    @cached_property
    def _tiles(self) -> tuple[Floats, Bools]:
        """The logarithm of each tile's brightness, and whether all of it is known."""
        size_wh = self.known.shape[1] // _TILE_PX, len(self.known) // _TILE_PX
        grey = resized(cv2.cvtColor(self.picture, cv2.COLOR_RGB2GRAY), size_wh)
        return LOGARITHMS[grey], resized(self.known * np.uint8(255), size_wh) == 255

    def light_distance(self, other: "EmptyView") -> float:
        """Under 1 if both are in the same light."""
        (levels, known), (other_levels, other_known) = self._tiles, other._tiles
        ratios = np.sort((levels - other_levels)[known & other_known])
        if not len(ratios) or self.monochrome != other.monochrome:
            return math.inf
        gain = ratios[len(ratios) // 2]
        uneven = np.sort(np.abs(ratios - gain))[int(parameters.SAME_LIGHT_SHARE * len(ratios))]
        return float(
            max(abs(gain) / math.log(parameters.SAME_LIGHT_GAIN), uneven / math.log(parameters.SAME_LIGHT_UNEVENNESS))
        )

    def unlike(self, picture: Picture) -> Bools:
        """The known pixels at which a picture in the same light plainly shows something else."""
        levels = cv2.absdiff(picture, relit(self.picture, picture, self.known)).max(axis=2)
        return cv2.medianBlur(levels * self.known, 3) >= parameters.UNLIKE_LEVELS

    def without(self, pixels: Mask) -> "EmptyView":
        return EmptyView(self.picture, (self.known > pixels).view(np.uint8))

    def replaced(self, picture: Picture, pixels: Mask) -> "EmptyView":
        """At the exposure of `picture`, which is taken as the empty room at these pixels."""
        earlier = relit(self.picture, picture, self.known & pixels)
        return EmptyView(cv2.copyTo(picture, pixels, earlier), self.known | pixels)

    def updated(self, picture: Picture, taken: Mask, followed: Mask) -> "EmptyView":
        """With the pixels in `taken` as they are in `picture`, and those in `followed` drawn a little towards it."""
        if not self.known.any():
            return EmptyView(picture, taken)
        if not followed.any():
            return self
        picture = cv2.transform(picture, np.diag(1 / exposure_gain(picture, self.picture, followed)))
        drawn = cv2.addWeighted(picture, parameters.DRIFT_SHARE, self.picture, 1 - parameters.DRIFT_SHARE, 0)
        return EmptyView(
            cv2.copyTo(picture, taken, cv2.copyTo(drawn, followed, self.picture.copy())), self.known | taken
        )


def from_arrays(saved: Mapping[str, Array]) -> tuple[list[EmptyView], Mask]:
    pictures, known = saved["pictures"], saved["known"]
    brightest = saved.get("brightest", np.zeros(known.shape[1:], np.uint8))
    fits = known.ndim == 3 and pictures.shape == (*known.shape, 3) and brightest.shape == known.shape[1:]
    if not (fits and pictures.dtype == brightest.dtype == np.uint8 and known.dtype == bool):
        raise ValueError("its arrays do not fit together")
    return [EmptyView(picture, its.view(np.uint8)) for picture, its in zip(pictures, known, strict=True)], brightest


def to_arrays(views: Sequence[EmptyView], brightest: Mask) -> dict[str, Array]:
    """Nothing is stored of unknown pixels."""
    known = np.array([view.known for view in views])
    pictures = np.array([view.picture for view in views]) * known[..., None]
    return {"pictures": pictures, "known": known > 0, "brightest": brightest}
