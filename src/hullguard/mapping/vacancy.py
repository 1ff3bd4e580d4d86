"""Which space is shown to be empty by more than the person witness's silence, and where someone could be instead."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from hullguard.core.observation import NO_EMPTY_VIEW
from hullguard.geometry.voxels import Voxels, at_least, union
from hullguard.mapping import parameters
from hullguard.mapping.evidence import Evidence
from hullguard.mapping.layout import Layout


@dataclass(frozen=True, eq=False)
class Sightings:
    """What one camera showed to be empty in its last few pictures, the newest last."""

    capture_time_s: float
    as_empty: tuple[Voxels, ...]

    def followed_by(self, capture_time_s: float, as_empty: Voxels) -> "Sightings":
        """A live picture serves several maps, and counts once."""
        earlier = self.as_empty[:-1] if capture_time_s == self.capture_time_s else self.as_empty
        return Sightings(capture_time_s, (*earlier, as_empty)[-parameters.CLEAR_FRAMES :])


class Vacancy:
    """Works nothing out until it is asked: mostly nobody is missing."""

    def __init__(
        self,
        evidence: Sequence[Evidence],
        sightings: Mapping[str, Sightings],
        once: Voxels,
        twice: Voxels,
        layout: Layout,
        solid: Voxels,
    ) -> None:
        """`once` and `twice` lie behind marks for which no body accounts, in one camera and in two.
        `solid` lies inside the robots."""
        self._solid = solid
        self._evidence, self._layout, self._once, self._twice = evidence, layout, once, twice
        self._sightings = [sightings[view.camera].as_empty for view in evidence]

    @cached_property
    def seen(self) -> Voxels:
        return union((view.seen for view in self._evidence), self._once.shape)

    @cached_property
    def doubtful(self) -> Voxels:
        """Not shown to be empty in this instant."""
        return self._unless_shown([pictures[-1] for pictures in self._sightings])

    @cached_property
    def lastingly_doubtful(self) -> Voxels:
        """Not shown to be empty in several pictures in a row."""
        shape = self._once.shape
        return self._unless_shown([~union((~each for each in pictures), shape) for pictures in self._sightings])

    @cached_property
    def looks_taken(self) -> Voxels:
        """The middles of trunk-sized doubtful places at which a camera shows something, or has no empty view."""
        return self._layout.trunk_middles(self.doubtful) & self._suspect

    @cached_property
    def could_hide_limbs(self) -> Voxels:
        cleared = union((view.clear for view in self._evidence), self._once.shape)
        return self.doubtful & (self._suspect | ~cleared) & self._layout.passable

    @cached_property
    def possibly_occupied(self) -> Voxels:
        """Those, and the middles of doubtful places in which a whole person could hide."""
        return self.looks_taken | self._layout.crouch_middles(self.doubtful)

    @cached_property
    def still_occupied(self) -> Voxels:
        """The middles of the places that someone who was there may not have left."""
        return self._layout.trunk_middles(self.lastingly_doubtful)

    def left_behind(self, space: Voxels) -> Voxels:
        """Of the space of a body that has moved on, the middles at which the cameras still show something."""
        return space & self._layout.trunk_middles(self._disputed) & self._once if space & self._once else space - space

    def coming_in(self) -> Voxels:
        """The middles of person-sized marks at a way in, which one camera shows and only one other denies."""
        doorsteps = self._layout.doorsteps & self._once
        return doorsteps & self._layout.crouch_middles(self._disputed & self._once) if doorsteps else doorsteps

    @cached_property
    def _disputed(self) -> Voxels:
        """Not clear in enough cameras. Without empty views it is empty, since nothing could ever settle the doubt."""
        if any((view.changed == NO_EMPTY_VIEW).any() for view in self._evidence):
            return Voxels.none(self._once.shape)
        return self._unless_shown([view.clear for view in self._evidence])

    @cached_property
    def _suspect(self) -> Voxels:
        unjudged = [view.clear - view.as_empty for view in self._evidence]
        return union([self._once, *unjudged], self._once.shape)

    def _unless_shown(self, shown: Sequence[Voxels]) -> Voxels:
        """White scrubs before a white wall fool one view. So it takes two cameras, or the only one that sees."""
        shape = self._once.shape
        _, one, two = at_least(shown, 2, shape)
        objected = union((view.seen - its for view, its in zip(self._evidence, shown, strict=True)), shape)
        return (~(two | (one - objected)) | self._twice) - self._solid
