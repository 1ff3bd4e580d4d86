"""Unseen space that may hold someone of whom we know nothing."""

from hullguard.geometry.voxels import Voxels
from hullguard.mapping.layout import Layout
from hullguard.mapping.vacancy import CROUCH_M, half_sides
from hullguard.room.grid import Grid

STANDING_M = 1.5  # how far over a crouching body's middle a standing one's may be


class OccludedSpace:
    """At start-up, every place where a crouching person fits. Later, those that could be reached unseen from such a
    place or from an entrance."""

    def __init__(self, layout: Layout, grid: Grid) -> None:
        self._layout, self._grid, self._half = layout, grid, half_sides(CROUCH_M, grid)
        # Slivers under a robot's arm and unseen air near the ceiling hold nobody: a body needs something to stand on.
        self._grounded = layout.supported.extrude_up(self._half[2])
        self._doorsteps = layout.entrances.dilate(self._half, layout.passable)
        self.middles: Voxels | None = None

    def clear(self) -> None:
        self.middles = Voxels.none(self._grid.shape)

    def update(self, not_cleared: Voxels, near_people: Voxels, steps: int | None) -> Voxels:
        """`steps` is how far someone may have walked since the last call; None forgets what was known."""
        fits = (not_cleared & self._layout.passable).erode(self._half)
        fits = (fits & self._grounded).dilate((0, 0, self._grid.steps(STANDING_M)), fits)
        # A visible person's own hull is no hiding place, or they would carry the doubt round the room.
        free = fits - near_people
        if self.middles is None or steps is None:
            self.middles = free
        else:
            self.middles = (self.middles | (self._doorsteps & free)).dilate(steps, free) & fits
        return self.middles.dilate(self._half)
