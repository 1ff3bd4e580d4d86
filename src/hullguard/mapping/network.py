"""A small 3D network that turns the cameras' evidence into the probability that a body touches each candidate voxel.

It pools over the cameras, so their number and order do not matter. `training/fusion` makes its weights.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import call
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from hullguard.core.arrays import Floats, Ints
from hullguard.core.compute import in_parallel, shares
from hullguard.mapping import sparse
from hullguard.mapping.features import TRAINED_VOXEL_M, Features
from hullguard.room.grid import Grid

WEIGHTS = Path(__file__).with_name("fusion.npz")
COARSE_STEPS = (1, 2, 4, 2, 1)  # of 10 cm
# The layers, each with the number of rows that it reads for one row that it writes.
TAPS = {
    "camera1": 1,
    "camera2": 1,
    "pooled": 3,
    "fine1": 7,
    **{f"coarse{n}": 7 for n in range(5)},
    "merge": 2,
    "fine2": 7,
}
_LEAST_SHARE = 1500  # rows; fewer are not worth waking another core
_NOTHING = np.zeros(sparse.WIDTH, np.float32)


@dataclass(frozen=True, eq=False)
class Stencils:
    """Which rows are neighbours. -1 stands for a voxel that is no candidate."""

    fine: Ints
    cells: Ints  # (n,): its coarse cell
    coarse: dict[int, Ints]
    cell_volume: int

    @classmethod
    def of(cls, indices: Ints, grid: Grid) -> "Stencils":
        step, side = (max(round(size * TRAINED_VOXEL_M / grid.voxel_m), 1) for size in (1, 2))

        def fine() -> Ints:
            return sparse.neighbours(indices, sparse.lookup(indices, grid.shape), step)

        def coarse() -> tuple[Ints, dict[int, Ints]]:
            cells, cell_indices, table = sparse.coarsened(indices, grid.shape, side)
            return cells, {n: sparse.neighbours(cell_indices, table, n) for n in set(COARSE_STEPS)}

        jobs: list[Callable[[], Any]] = [fine, coarse]
        neighbours, (cells, by_step) = in_parallel(call, jobs)
        return cls(neighbours, cells, by_step, side**3)


class Operations(Protocol):
    """What the network is made of: here compiled loops, in training PyTorch."""

    def pooled(self, features: Any) -> Any:
        """Layers `camera1` and `camera2` on each pair; then, for each voxel, layer `pooled` on their mean, their
        maximum and its own features. A layer is the ReLU of a linear map of rows side by side."""

    def merged(self, x: Any, context: Any, cells: Any) -> Any:
        """Layer `merge` on each row beside that of its cell. `x` may be overwritten."""

    def convolve(self, name: str, x: Any, table: Any) -> Any:
        """x plus ReLU of a linear map of each row's neighbours."""

    def sum_into(self, x: Any, cells: Any, count: int) -> Any: ...
    def read_out(self, x: Any) -> Any: ...


def logits(ops: Operations, features: Any, stencils: Any) -> Any:
    x = ops.convolve("fine1", ops.pooled(features), stencils.fine)
    context = ops.sum_into(x, stencils.cells, len(stencils.coarse[1])) / stencils.cell_volume
    for number, step in enumerate(COARSE_STEPS):
        context = ops.convolve(f"coarse{number}", context, stencils.coarse[step])
    return ops.read_out(ops.convolve("fine2", ops.merged(x, context, stencils.cells), stencils.fine))


class FusionNetwork:
    def __init__(self, weights: Mapping[str, Floats] | None = None) -> None:
        self._weights = dict(np.load(WEIGHTS) if weights is None else weights)

    def probability(self, features: Features, grid: Grid) -> Floats:
        return np.tanh(logits(self, features, Stencils.of(features.indices, grid)) / 2) / 2 + 0.5

    def _layer(self, name: str) -> tuple[Floats, Floats]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def pooled(self, features: Features) -> Floats:
        count, layers = len(features.indices), (*self._layer("camera1"), *self._layer("camera2"))
        mean, most = np.empty((2, count, sparse.WIDTH), np.float32)

        def pool(part: slice) -> None:
            mean[part] = most[part] = 0
            for pairs, rows in zip(features.pairs, features.rows, strict=True):
                sparse.encode(pairs, rows, part.start, part.stop, layers, weights, mean, most)
            sparse.mix((mean[part], most[part], features.own[part]), *self._layer("pooled"))

        weights = 1 / np.maximum(features.pair_counts, 1).astype(np.float32)
        in_parallel(pool, shares(count, _LEAST_SHARE))
        return mean

    def merged(self, x: Floats, context: Floats, cells: Ints) -> Floats:
        layer = self._layer("merge")
        in_parallel(
            lambda part: sparse.mix((x[part], context.take(cells[part], axis=0)), *layer), shares(len(x), _LEAST_SHARE)
        )
        return x

    def convolve(self, name: str, x: Floats, table: Ints) -> Floats:
        out, layer = np.empty_like(x), self._layer(name)
        in_parallel(
            lambda part: sparse.convolve(x, table[part], *layer, _NOTHING, out[part]), shares(len(x), _LEAST_SHARE)
        )
        return out

    def sum_into(self, x: Floats, cells: Ints, count: int) -> Floats:
        total, most = np.zeros((2, count, sparse.WIDTH), np.float32)
        sparse.pool(x, cells, np.ones(count, np.float32), total, most)
        return total

    def read_out(self, x: Floats) -> Floats:
        weight, bias = self._layer("out")
        return sparse.weighed(x, weight) + bias
