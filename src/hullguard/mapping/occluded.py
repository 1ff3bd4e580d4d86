"""Space that no camera clears, and that may hold someone of whom nothing is known."""

from collections.abc import Sequence

from hullguard.geometry.voxels import Voxels, union
from hullguard.mapping import parameters
from hullguard.mapping.layout import Layout
from hullguard.mapping.tracking import Departure, Track


class Doorways:
    """The first toe and the last heel are too small to be seen, so a way in is taken below what is or was in it."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.taken: list[tuple[float, Voxels]] = []

    def update(self, hull: Voxels, now_s: float) -> Voxels:
        entrances, grid = self._layout.entrances, self._layout.grid
        self.taken = [its for its in self.taken if abs(now_s - its[0]) <= parameters.LEAVING_S]
        if crossing := hull & entrances:
            self.taken.append((now_s, crossing))
        if not self.taken:
            return crossing
        recent = union((its for _, its in self.taken), grid.shape).extrude(-grid.steps(parameters.STANDING_M))
        return (recent.dilate(grid.steps(parameters.LONE_PART_M)) & entrances).dilate(1)


class OccludedSpace:
    """At start-up, every place where a crouching person fits. Later, those that someone could have reached unseen."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._reach = layout, layout.grid.steps(parameters.ARM_REACH_M)
        self._blind_spots = layout.crouch_middles(layout.never_seen)
        self._beside_blind_spots = self._blind_spots.dilate(self._reach, layout.passable)
        self.middles: Voxels | None = None

    def update(
        self, not_cleared: Voxels, near_bodies: Voxels, steps: int | None, entered: Voxels | None = None
    ) -> Voxels:
        """`steps` is how far someone may have walked since the last call; None forgets what was known."""
        fits = self._layout.crouch_middles(not_cleared)
        # A visible body's own hull is no hiding place, or it would carry the doubt round the room.
        free = fits - near_bodies
        if self.middles is None or steps is None:
            self.middles = free
        else:
            starts = self._layout.doorsteps | entered if entered else self._layout.doorsteps
            self.middles = (self.middles | (starts & free)).dilate(steps, free) & fits
        return self.middles.dilate(self._layout.crouch)

    def entered(self, tracks: Sequence[Track], departures: Sequence[Departure], steps: int, watched: bool) -> Voxels:
        """Where someone may have gone across open floor. `watched` is False after a gap between two maps."""
        layout, shape = self._layout, self._layout.grid.shape
        starts = [departure.space for departure in departures if departure.shrank or not watched]
        if not watched:
            starts += [layout.entrances, *(track.fullest for track in tracks), *filter(None, [self.middles])]
        entered = union(starts, shape).dilate(steps, layout.passable)
        # One body may be two people. A child who slips from an adult's side into a blind spot hardly changes its size.
        if passing := union((track.voxels for track in tracks if track.moving), shape) & self._beside_blind_spots:
            entered |= passing.dilate(self._reach, layout.passable) & self._blind_spots
        return entered
