"""From pictures to soft masks of the people in them."""

from collections.abc import Sequence
from typing import Protocol

from hullguard.core.arrays import Mask
from hullguard.core.observation import Frame


class Segmenter(Protocol):
    def segment(self, frames: Sequence[Frame]) -> Sequence[Mask]:
        """One mask for each frame, in order. All views come at once, so that they can be batched."""
