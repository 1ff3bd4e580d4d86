"""Compares a guard's maps and verdicts with an episode's truth."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from benchmarks.day.episode import Episode
from hullguard import Occupancy
from hullguard.core.arrays import Bools, Floats
from hullguard.safety.separation import Separation

MAX_MISS_M = 0.1


@dataclass(frozen=True)
class Score:
    seed: int
    kind: str
    miss_m: float  # the farthest that a body was from `keep_out`
    miss_at_s: float
    excess_scale: float  # the most by which a speed scale was over what the true distance allows
    excess_at_s: float
    final_scale: float | None  # None if someone is there at the end
    final_reason: str
    after_leaving_s: list[float]  # until the robot moves; infinite if it never does
    after_light_s: list[float]

    @property
    def missed(self) -> bool:
        return self.miss_m > MAX_MISS_M

    @property
    def too_fast(self) -> bool:
        return self.excess_scale > 0

    @property
    def stuck(self) -> bool:
        return self.final_scale == 0

    @property
    def slowed(self) -> bool:
        return self.final_scale is not None and 0 < self.final_scale < 1


def score(episode: Episode) -> Score:
    room, times_s = episode.room, episode.times_s
    (robot,) = room.settings.robots
    misses_m, verdicts = [], []
    for occupancy, body_m in zip(episode.maps(), episode.bodies_m, strict=True):
        misses_m.append(miss_m(occupancy, body_m))
        verdicts.append(occupancy.verdicts[robot.name])
    scales = np.array([verdict.speed_scale for verdict in verdicts])
    separation = Separation.of(robot.separation, room.settings.valid_s + room.link_delay_s)
    excess = scales - [separation.speed_m_per_s(at_m) / robot.separation.speed_m_per_s for at_m in episode.distances_m]

    present = np.isfinite(episode.distances_m)
    leavings = np.flatnonzero(present[:-1] & ~present[1:]) + 1
    changes = [frame for frame in np.searchsorted(times_s, episode.light_changes_s) if not present[frame]]
    interrupted = present | np.isin(np.arange(len(times_s)), changes)
    return Score(
        episode.seed,
        episode.kind,
        max(misses_m),
        times_s[np.argmax(misses_m)],
        excess.max(),
        times_s[excess.argmax()],
        None if present[-1] else scales[-1],
        verdicts[-1].reason,
        [wait_s(times_s, scales, interrupted, frame) for frame in leavings[-1:] if not present[-1]],
        [wait_s(times_s, scales, interrupted, frame) for frame in changes],
    )


def miss_m(occupancy: Occupancy, body_m: Floats) -> float:
    """The largest distance from a point of a body to the nearest cube of `keep_out`."""
    grid = occupancy.grid
    outside_m = body_m[~occupancy.keep_out[tuple(grid.indices(body_m).clip(0, np.subtract(grid.shape, 1)).T)]]
    if not len(outside_m):
        return 0.0
    if not len(centres_m := grid.points_m(occupancy.keep_out)):
        return math.inf
    # The nearest cube need not have the nearest centre, but has one of the nearest few.
    nearest = KDTree(centres_m, balanced_tree=False).query(outside_m, 8)[1].clip(max=len(centres_m) - 1)
    gaps_m = (np.abs(centres_m[nearest] - outside_m[:, None]) - grid.voxel_m / 2).clip(min=0)
    return float(np.linalg.norm(gaps_m, axis=2).min(axis=1).max())


def wait_s(times_s: Floats, scales: Floats, interrupted: Bools, start: int) -> float:
    """From a frame until the robot moves and goes on moving, up to the next entry or change of light."""
    end = start + 1 + int(np.append(interrupted[start + 1 :], True).argmax())
    stops = start + np.flatnonzero(scales[start:end] == 0)
    if not len(stops):
        return 0.0
    return math.inf if stops[-1] == end - 1 else float(times_s[stops[-1] + 1] - times_s[start])
