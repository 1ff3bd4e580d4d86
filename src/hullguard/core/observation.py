"""What cameras deliver, before and after the two witnesses have judged it."""

from dataclasses import dataclass
from functools import cached_property

from hullguard.core.arrays import Mask, Picture
from hullguard.faults import FaultKind

# The lowest levels of `Observation.changed` say why a pixel shows no change. They are part of the recording format.
AS_EMPTY = 0  # it looks as it did when the room was empty
NO_EMPTY_VIEW = 1  # nobody has shown the empty room, so the person witness decides alone
UNKNOWN = 2  # it shows a robot, or did so in the empty view, and proves nothing
AS_LEARNT = 3  # it looks like a view that was learnt on the person witness's word alone
UNCHECKED = 4  # it looks empty, but showed a person a moment ago, and the person network has skipped this picture


@dataclass(frozen=True, eq=False)
class Frame:
    camera: str
    capture_time_s: float
    picture: Picture


@dataclass(frozen=True, eq=False)
class Observation:
    """All that the map needs from one camera at one instant."""

    camera: str
    capture_time_s: float
    mask: Mask  # the person witness's
    changed: Mask | None = None  # the change witness's: 255 where something is surely there. None without a picture
    faults: tuple[FaultKind, ...] = ()  # of the picture
    still: bool = False  # the picture gave no sign of life: the room is quiet, or the camera has frozen

    @cached_property
    def has_empty_view(self) -> bool:
        return self.changed is not None and not ((self.changed == NO_EMPTY_VIEW) | (self.changed == AS_LEARNT)).any()
