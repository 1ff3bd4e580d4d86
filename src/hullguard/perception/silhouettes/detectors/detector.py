"""What the detectors that come as model files share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from hullguard.core.arrays import Mask, Picture
from hullguard.core.compute import in_parallel
from hullguard.core.observation import Frame


class Detector(ABC):
    def segment(self, frames: Sequence[Frame]) -> list[Mask]:
        # One view to a core is faster than all cores on each view.
        return in_parallel(self.mask, [frame.picture for frame in frames])

    @abstractmethod
    def mask(self, picture: Picture) -> Mask:
        """Safe to call from several threads at once."""
