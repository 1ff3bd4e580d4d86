"""How one camera's picture looks with nobody in the room, and where that is known."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from hullguard.core.arrays import Array, Mask, Picture, Size
from hullguard.perception import parameters
from hullguard.perception.difference import exposure_gain, is_monochrome, relit

FORMAT, FOLDER = 1, "empty-views"


@dataclass(frozen=True, eq=False)
class EmptyView:
    picture: Picture  # at the size of the camera's masks
    known: Mask  # 1 where `picture` shows the empty room

    @classmethod
    def blank(cls, size_wh: Size) -> "EmptyView":
        return cls(np.zeros((*size_wh[::-1], 3), np.uint8), np.zeros(size_wh[::-1], np.uint8))

    @classmethod
    def from_arrays(cls, saved: Mapping[str, Array]) -> "EmptyView":
        pictures, known = saved["pictures"], saved["known"]
        if pictures.dtype != np.uint8 or known.dtype != bool or known.ndim != 3 or pictures.shape != (*known.shape, 3):
            raise ValueError("its arrays do not fit together")
        return cls(pictures[0], known[0].view(np.uint8))

    def arrays(self) -> dict[str, Array]:
        """The file holds a list of views, of which the first is in use. Nothing is stored of unknown pixels."""
        return {"pictures": (self.picture * self.known[..., None])[None], "known": self.known[None] > 0}

    def without(self, pixels: Mask) -> "EmptyView":
        return EmptyView(self.picture, (self.known > pixels).view(np.uint8))

    def replaced(self, picture: Picture, pixels: Mask) -> "EmptyView":
        """In the light of `picture`, which is taken as the empty room at these pixels."""
        kept = self.known if is_monochrome(picture) >= is_monochrome(self.picture) else np.zeros_like(pixels)
        earlier = relit(self.picture, picture, self.known & pixels)
        return EmptyView(cv2.copyTo(picture, pixels, earlier), kept | pixels)

    def updated(self, picture: Picture, taken: Mask, followed: Mask) -> "EmptyView":
        """With the pixels in `taken` as they are in `picture`, and those in `followed` drawn a little towards it.

        A picture in another light changes nothing: it would spoil the view for when the usual light returns.
        """
        if not self.known.any():
            return EmptyView(picture, taken)
        gain = exposure_gain(picture, self.picture, followed)
        same_light = np.abs(np.log(gain)).max() <= np.log(parameters.MAX_LEARNING_GAIN)
        if not (same_light and followed.any() and is_monochrome(picture) == is_monochrome(self.picture)):
            return self
        picture = cv2.transform(picture, np.diag(1 / gain))
        drawn = cv2.addWeighted(picture, parameters.DRIFT_SHARE, self.picture, 1 - parameters.DRIFT_SHARE, 0)
        return EmptyView(
            cv2.copyTo(picture, taken, cv2.copyTo(drawn, followed, self.picture.copy())), self.known | taken
        )
