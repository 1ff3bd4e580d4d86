"""How a camera's view looks when all is well, without the people and the robots."""

from dataclasses import dataclass

import cv2
import numpy as np

from hullguard.core.arrays import Bools, Floats
from hullguard.perception import parameters
from hullguard.perception.health.thumbnail import Thumbnail, pixels_of


@dataclass(frozen=True, eq=False)
class Match:
    correlations: Floats  # of each landmark that nothing hides
    fineness: Floats
    enclosed: Bools  # those that are recognisable, or lie among ones that are
    conclusive: bool

    @property
    def same(self) -> float:
        return self._share(self.correlations >= parameters.SAME_CORRELATION)

    @property
    def correlated(self) -> float:
        return self._share(self.correlations >= parameters.SIMILAR_CORRELATION)

    @property
    def recognised(self) -> bool:
        """Another light spoils landmarks here and there, whereas a cover spoils all that are under it."""
        enough = self._share(self.enclosed) >= parameters.MIN_CORRELATED_SHARE
        return enough and self.correlated >= parameters.MIN_SCATTERED_SHARE

    @property
    def sharpness(self) -> float:
        """Of the landmarks that are still recognisable. 1 is as sharp as the baseline."""
        fineness = np.sort(self.fineness[self.correlations >= parameters.SIMILAR_CORRELATION])
        return float(fineness[len(fineness) // 2]) if len(fineness) >= parameters.MIN_LANDMARKS else 1.0

    def _share(self, found: Bools) -> float:
        return np.count_nonzero(found) / len(found) if len(found) and self.conclusive else float(self.conclusive)


class Baseline:
    def __init__(self, thumbnail: Thumbnail, known: Bools) -> None:
        """Only the tiles in `known` are kept, so that nobody who was found is stored."""
        self.thumbnail, self.known = Thumbnail.of(thumbnail.grey * pixels_of(known)), known
        # The edge of a blanked tile is no landmark.
        self._within = cv2.erode(pixels_of(known).view(np.uint8), np.ones((5, 5), np.uint8))
        self.landmarks = known & self.thumbnail.textured(self._within)

    @property
    def usable(self) -> bool:
        return bool(np.count_nonzero(self.landmarks) >= parameters.MIN_LANDMARKS)

    def match(self, thumbnail: Thumbnail, hidden: Bools) -> Match:
        (correlations, fineness), shown = thumbnail.similarity(self.thumbnail, self._within), self.landmarks > hidden
        similar = (shown & (correlations >= parameters.SIMILAR_CORRELATION)).view(np.uint8)
        padded = cv2.copyMakeBorder(similar, 2, 2, 2, 2, cv2.BORDER_CONSTANT)
        closed = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))[2:-2, 2:-2] > 0
        conclusive = np.count_nonzero(shown) >= parameters.MIN_LANDMARKS or hidden.mean() < parameters.MAX_HIDDEN_SHARE
        return Match(correlations[shown], fineness[shown], closed[shown], bool(conclusive))

    def unlike(self, thumbnail: Thumbnail) -> Bools:
        return self.landmarks & (thumbnail.similarity(self.thumbnail, self._within)[0] < parameters.SIMILAR_CORRELATION)

    def with_tiles(self, thumbnail: Thumbnail, tiles: Bools) -> "Baseline":
        return Baseline(
            Thumbnail.of(np.where(pixels_of(tiles), thumbnail.grey, self.thumbnail.grey)), self.known | tiles
        )
