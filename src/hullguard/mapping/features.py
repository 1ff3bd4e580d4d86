"""The inputs of the fusion network. They are in metres and shares, so that they mean the same for any rig."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from operator import call
from typing import Any

import numpy as np

from hullguard.core.arrays import Array, Bools, Floats, Ints
from hullguard.core.compute import in_parallel, kernel
from hullguard.core.observation import NO_EMPTY_VIEW, UNKNOWN
from hullguard.geometry.voxels import Voxels
from hullguard.mapping.cone import STEPS_PER_PX, cone_margin_m
from hullguard.mapping.evidence import Evidence
from hullguard.mapping.layout import Layout
from hullguard.mapping.projection import slots_of
from hullguard.mapping.sparse import WIDTH
from hullguard.room.grid import Grid

TRAINED_VOXEL_M = 0.05
_RAY_M = 0.08  # the width of the bundles of rays along which voxels compete
_f32, _u64 = np.float32, np.uint64
_LANES = _u64(0x00FF00FF00FF00FF)


@dataclass(frozen=True, eq=False)
class Features:
    indices: Ints  # (n, 3): the candidate voxels
    pairs: list[Floats]  # for each camera, a row for each candidate that nothing hides from it
    rows: list[Ints]  # which candidates those are
    own: Floats  # (n, WIDTH): what does not depend on one camera
    pair_counts: Ints  # (n,): the cameras from which nothing hides each
    views: Ints  # (n,): those of them that are not blind to it
    supporting_views: Ints  # (n,): those of them that say occupied
    hull: Floats  # (n,): a hand-made score, 1 deep inside every silhouette

    @cached_property
    def unanimous(self) -> Bools:
        """Two or more cameras see it, and all of them say occupied."""
        return (self.supporting_views == self.views) & (self.views >= 2)

    @classmethod
    def of(cls, candidates: Voxels, evidence: Sequence[Evidence], layout: Layout, grid: Grid) -> "Features":
        indices = candidates.indices()
        slots, count = slots_of(indices, grid.shape), len(indices)
        sampled = in_parallel(lambda view: _sampled(view, indices, slots, grid), evidence)
        (pair_counts, views, supporting_views), hull = np.zeros((3, count), np.int32), np.ones(count, _f32)
        for rows, _, _, gaps_m in sampled:
            _count(rows, gaps_m, cone_margin_m(grid), pair_counts, views, supporting_views, hull)
        hull *= np.minimum(views, 3, dtype=_f32) * _f32(1 / 3)
        heights_m = (np.arange(grid.shape[2], dtype=_f32) + 0.5) * grid.voxel_m + grid.origin_m[2]
        length_m = grid.voxel_m**3 / _RAY_M**2

        def own() -> Floats:
            on_surface, on_support = layout.surfaces.contains(indices), layout.supported.contains(indices)
            return _describe(indices, heights_m, on_surface, on_support, views, hull)

        jobs: list[Callable[[], Any]] = [
            partial(_compete, rows, rays, hull, length_m, pairs) for rows, pairs, rays, _ in sampled
        ]
        described = in_parallel(call, [own, *jobs])[0]
        return cls(
            indices,
            [part[1] for part in sampled],
            [part[0] for part in sampled],
            described,
            pair_counts,
            views,
            supporting_views,
            hull,
        )


def _sampled(view: Evidence, indices: Ints, slots: Ints, grid: Grid) -> tuple[Ints, Floats, Ints, Floats]:
    table = view.visibility.projection
    scales = np.sort(table.px_per_m[slots[::128] >> 6])
    ray_px = max(float(scales[len(scales) // 2]) * max(_RAY_M, grid.voxel_m), 1.0) if len(scales) else 1.0
    # A larger voxel reaches a silhouette from farther off.
    shift_m = 0.6 * (grid.voxel_m - TRAINED_VOXEL_M)
    rows = np.flatnonzero(view.visible.contains(indices))
    tables = table.pixels.ravel(), table.fractions.ravel(), table.px_per_m, table.steepness
    flags = view.at_edge.contains(indices), view.seen.contains(indices)
    return rows, *_sample(view.pixel_features, view.changed.ravel(), rows, slots, *tables, *flags, ray_px, shift_m)


@kernel
def _sample(
    pixel_features: Array,
    changed: Array,
    rows: Ints,
    slots: Ints,
    pixels: Array,
    fractions: Array,
    px_per_m: Floats,
    steepness: Floats,
    at_edge: Bools,
    seen: Bools,
    ray_px: float,
    shift_m: float,
) -> tuple[Floats, Ints, Floats]:
    """For each voxel: its row of features, its bundle of rays, and its distance from the sure silhouette, which is
    NaN where the camera is blind."""
    height, width = pixel_features.shape
    flat, count, per_ray, shift = pixel_features.ravel(), len(rows), _f32(1 / ray_px), _f32(shift_m)
    pairs, rays, gaps_m = np.empty((count, WIDTH), _f32), np.empty(count, np.int32), np.empty(count, _f32)
    rays_across = int(_f32(width) * per_ray) + 1
    for n in range(count):
        slot = _u64(slots[_u64(rows[n])])
        y, x = np.int64(pixels[slot] // np.uint32(width)), np.int64(pixels[slot] % np.uint32(width))
        # In sixteenths of a pixel from the centre of the first.
        u = min(max(16 * x + (fractions[slot] & 15) - 8 + (x & 1), 0), 16 * width - 17)
        v = min(max(16 * y + (fractions[slot] >> 4) - 8 + (y & 1), 0), 16 * height - 17)
        first, even, odd = (v >> 4) * width + (u >> 4), _u64(0), _u64(0)
        for corner in range(4):  # bilinear, on four bytes of a word at once
            weight = _u64((u & 15 if corner & 1 else 16 - (u & 15)) * (v & 15 if corner & 2 else 16 - (v & 15)))
            word = flat[_u64(first + (corner & 1) + (corner >> 1) * width)]
            even, odd = even + (word & _LANES) * weight, odd + (word >> _u64(8) & _LANES) * weight
        mask, peak, blurred = _lane(even, 0), _lane(odd, 0), _lane(even, 1)
        m_per_px = _f32(1) / px_per_m[slot >> _u64(6)]
        metres = _f32(255 / STEPS_PER_PX) * m_per_px
        gaps_m[n] = _lane(even, 2) * metres - _f32(0.5) * m_per_px if seen[_u64(rows[n])] else _f32(np.nan)
        sure_m, faint_m = max(_lane(even, 2) * metres - shift, _f32(0)), max(_lane(odd, 2) * metres - shift, _f32(0))
        pairs[n, 0], pairs[n, 1], pairs[n, 2], pairs[n, 3] = mask, peak, blurred, _lane(odd, 1)
        pairs[n, 4], pairs[n, 5] = sure_m / (sure_m + _f32(0.06)), faint_m / (faint_m + _f32(0.06))
        pairs[n, 6], pairs[n, 7] = _f32(changed[pixels[slot]] == UNKNOWN), min(m_per_px * _f32(15), _f32(1.5))
        pairs[n, 8], pairs[n, 9] = steepness[slot >> _u64(6)], _f32(at_edge[_u64(rows[n])])
        pairs[n, 13], pairs[n, 14], pairs[n, 15] = (
            _f32(changed[pixels[slot]] == NO_EMPTY_VIEW),
            _lane(even, 3),
            _lane(odd, 3),
        )
        rays[n] = int(_f32(y) * per_ray) * rays_across + int(_f32(x) * per_ray)
    return pairs, rays, gaps_m


@kernel
def _lane(word: np.uint64, number: int) -> np.float32:
    return _f32(np.int32(word >> _u64(16 * number) & _u64(65535))) * _f32(1 / (255 * 256))


@kernel
def _count(
    rows: Ints, gaps_m: Floats, margin_m: float, pairs: Ints, views: Ints, supporting_views: Ints, hull: Floats
) -> None:
    for n in range(len(rows)):
        row, outside = _u64(rows[n]), max(gaps_m[n], _f32(0)) * _f32(1 / 0.04)
        pairs[row] += 1
        if gaps_m[n] == gaps_m[n]:
            views[row] += 1
            supporting_views[row] += gaps_m[n] <= margin_m
            hull[row] *= _f32(0.15) + _f32(0.85) / (_f32(1) + outside * outside)


@kernel
def _describe(
    indices: Ints, heights_m: Floats, on_surface: Bools, on_support: Bools, views: Ints, hull: Floats
) -> Floats:
    own = np.zeros((len(indices), WIDTH), _f32)
    for n in range(len(own)):
        height_m, seen = max(heights_m[_u64(indices[n, 2])], _f32(0)), _f32(views[n])
        own[n, 0], own[n, 1] = min(height_m, _f32(2.5)) * _f32(0.5), max(_f32(1) - height_m * _f32(5), _f32(0))
        own[n, 2], own[n, 3], own[n, 4] = _f32(on_surface[n]), _f32(on_support[n]), hull[n]
        own[n, 5], own[n, 6], own[n, 7] = _f32(seen == 0), _f32(seen == 1), _f32(seen == 2)
        own[n, 8] = _f32(2) / (seen + _f32(2))
    return own


@kernel
def _compete(rows: Ints, rays: Ints, hull: Floats, length_m: float, pairs: Floats) -> None:
    """How much else lies along a voxel's ray, and how much better it is: a pixel needs only one explanation."""
    total, best = np.zeros((2, rays.max() + 1 if len(rays) else 0), _f32)
    for n in range(len(rows)):
        ray, score = _u64(rays[n]), hull[_u64(rows[n])]
        total[ray] += score * _f32(length_m)
        best[ray] = max(best[ray], score)
    for n in range(len(rows)):
        ray, score = _u64(rays[n]), hull[_u64(rows[n])]
        pairs[n, 10], pairs[n, 11] = total[ray] / (total[ray] + _f32(0.3)), best[ray]
        pairs[n, 12] = score / (best[ray] + _f32(0.01))
