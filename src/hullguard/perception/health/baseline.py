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

    @property
    def conclusive(self) -> bool:
        return len(self.correlations) >= parameters.MIN_LANDMARKS

    @property
    def same(self) -> float:
        return self._share(parameters.SAME_CORRELATION)

    @property
    def correlated(self) -> float:
        return self._share(parameters.SIMILAR_CORRELATION)

    @property
    def sharpness(self) -> float:
        """Of the landmarks that are still recognisable. 1 is as sharp as the baseline."""
        fineness = np.sort(self.fineness[self.correlations >= parameters.SIMILAR_CORRELATION])
        return float(fineness[len(fineness) // 2]) if len(fineness) >= parameters.MIN_LANDMARKS else 1.0

    def _share(self, least: float) -> float:
        return np.count_nonzero(self.correlations >= least) / len(self.correlations) if self.conclusive else 0.0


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
        return Match(*thumbnail.similarity(self.thumbnail, self._within)[:, self.landmarks > hidden])

    def unlike(self, thumbnail: Thumbnail) -> Bools:
        return self.landmarks & (thumbnail.similarity(self.thumbnail, self._within)[0] < parameters.SIMILAR_CORRELATION)

    def with_tiles(self, thumbnail: Thumbnail, tiles: Bools) -> "Baseline":
        return Baseline(
            Thumbnail.of(np.where(pixels_of(tiles), thumbnail.grey, self.thumbnail.grey)), self.known | tiles
        )
