"""Counts that add up over frames, rigs and sequences, and the measures that follow from them."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from hullguard.core.arrays import Array, Bools, Floats, Ints
from hullguard.geometry.voxels import Voxels
from hullguard.room.grid import Grid
from hullguard.tools.evaluate.dataset import Truth

LEVELS = 256
RECALLS = (0.75, 0.95, 0.99)
# Where a probability steps to the next level. Even in log-odds, since high recall lies at very low probabilities.
PROBABILITY_STEPS = 1 / (1 + np.exp(-np.linspace(-9, 5, LEVELS - 1)))


def probability_levels(probability: Floats) -> Array:
    levels, marked = np.zeros(probability.size, np.uint8), np.flatnonzero(probability > 0)
    levels[marked] = np.searchsorted(PROBABILITY_STEPS, probability.ravel()[marked], side="right")
    return levels.reshape(probability.shape)


@dataclass
class Tally:
    marked: Ints = field(default_factory=lambda: np.zeros(LEVELS, np.int64))  # voxels at each level; none counted at 0
    true: Ints = field(default_factory=lambda: np.zeros(LEVELS, np.int64))  # true voxels at each level
    kept_out: int = 0
    covered: int = 0
    joints: int = 0
    joints_covered: int = 0
    worst_miss_m: float = 0.0  # infinite where people were there and `keep_out` was empty

    @classmethod
    def of(cls, levels: Array, keep_out: Bools, truth: Truth, grid: Grid) -> "Tally":
        """One map. A joint outside the grid is one that it does not cover."""
        inside = truth.joints_m[grid.contains(truth.joints_m)]
        tally = cls(joints=len(truth.joints_m), joints_covered=int(keep_out[tuple(grid.indices(inside).T)].sum()))
        if truth.voxels is not None:
            tally.marked = np.bincount(levels[levels > 0], minlength=LEVELS)
            tally.true = np.bincount(levels.ravel()[truth.voxels], minlength=LEVELS)
            missed = truth.voxels[~keep_out.ravel()[truth.voxels]]
            tally.kept_out, tally.covered = int(np.count_nonzero(keep_out)), len(truth.voxels) - len(missed)
            if len(missed):
                tally.worst_miss_m = (
                    _farthest(np.column_stack(np.unravel_index(missed, grid.shape)), keep_out) * grid.voxel_m
                )
        return tally

    def __add__(self, other: "Tally") -> "Tally":
        sums = {name: value + getattr(other, name) for name, value in vars(self).items()}
        return Tally(**{**sums, "worst_miss_m": max(self.worst_miss_m, other.worst_miss_m)})

    def to_json(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Tally":
        return cls(**{**record, "marked": np.array(record["marked"]), "true": np.array(record["true"])})

    def curve(self) -> tuple[Ints, Floats, Floats]:
        """Level, recall and precision, for each threshold that marks anything more than the one above it."""
        hits, marked = (np.cumsum(counts[::-1])[::-1] for counts in (self.true, self.marked))
        levels = np.flatnonzero(self.marked * self.true.any())
        return levels, hits[levels] / max(hits[0], 1), hits[levels] / marked[levels]

    def best_at(self, recall: float) -> tuple[float, int] | None:
        """The best precision at this recall or more, with its level; None where the recall is never reached."""
        points = zip(*self.curve(), strict=True)
        return max(
            ((float(precision), int(level)) for level, reached, precision in points if reached >= recall), default=None
        )

    def precision_at(self, recall: float) -> float | None:
        return best[0] if (best := self.best_at(recall)) else None

    def measures(self) -> dict[str, float | None]:
        true = int(self.true.sum())
        return {
            **{f"p_at_{recall}": self.precision_at(recall) for recall in RECALLS},
            "cover": self.covered / true if true else None,
            "worst_miss_m": self.worst_miss_m if true else None,
            "bulk": self.kept_out / true if true else None,
            "joint_cover": self.joints_covered / self.joints if self.joints else None,
        }


def _farthest(missed: Ints, keep_out: Bools) -> float:
    voxels = Voxels.of(keep_out)
    shell = (voxels - voxels.erode(1)).indices()
    return float(KDTree(shell, balanced_tree=False).query(missed)[0].max()) if len(shell) else math.inf
