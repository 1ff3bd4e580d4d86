"""What has happened at each place since it was last free. It says where an object came from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hullguard.geometry.voxels import Voxels
from hullguard.mapping import parameters
from hullguard.mapping.projection import slots_of
from hullguard.mapping.things import Instant
from hullguard.mapping.tracking import Track
from hullguard.perception.parameters import MIN_CAMERAS


@dataclass(eq=False)
class History:
    unknown: Voxels  # it is not known how it came to be taken
    handled: Voxels  # a person has been there
    sat_in: Voxels  # a person was seen at rest in these very voxels
    resting: Voxels  # at the last look
    looked_s: float

    @classmethod
    def beginning(cls, unknown: Voxels, now_s: float) -> "History":
        nothing = Voxels.none(unknown.shape)
        return cls(unknown, nothing, nothing, nothing, now_s)

    def update(self, now: Instant, taken: Voxels, attended: Voxels, tracks: Sequence[Track]) -> None:
        if abs(now.time_s - self.looked_s) >= parameters.RESTING_S:
            resting = _recognised([track for track in tracks if track.recognised], now)
            self.sat_in, self.resting, self.looked_s = self.sat_in | (resting & self.resting), resting, now.time_s
        self.unknown, self.handled, self.sat_in = (
            self.unknown & taken,
            (self.handled | attended) & taken,
            self.sat_in & taken,
        )

    def was_brought(self, hull: Voxels) -> bool:
        least = parameters.ORIGIN_SHARE * len(hull)
        return len(hull & self.unknown) < least <= len(hull & self.handled)

    def vouch_for(self, space: Voxels) -> None:
        self.unknown, self.handled, self.sat_in = self.unknown - space, self.handled | space, self.sat_in - space


def _recognised(tracks: Sequence[Track], now: Instant) -> Voxels:
    """Their voxels that the person witness marks in two cameras, and in three of every four that see them."""
    indices = np.concatenate([np.empty((0, 3), np.int32), *(track.body.voxels for track in tracks)])
    slots, (seeing, marking) = slots_of(indices, now.hull.shape), np.zeros((2, len(indices)), np.uint8)
    for view in (view.evidence for view in now.views.values()):
        seen = view.seen.contains(indices)
        seeing, marking = seeing + seen, marking + (seen & view.on(view.person, slots))
    return Voxels.at(now.hull.shape, indices, (marking >= MIN_CAMERAS) & (4 * marking >= 3 * seeing))
