"""Where the silhouette cones of different people cross, a body appears that is nobody.

Such a ghost explains no pixel that the real people do not explain already.
"""

from collections.abc import Sequence

import numpy as np

from hullguard.core.arrays import Array, Bools, Floats, Ints, Mask
from hullguard.core.compute import in_parallel, kernel
from hullguard.mapping import parameters
from hullguard.mapping.evidence import Evidence
from hullguard.mapping.projection import slots_of
from hullguard.perception.parameters import SURE_LEVEL
from hullguard.room.grid import Grid

_MAX_BODIES = 63  # one bit each


def are_real(bodies: Sequence[Ints], evidence: Sequence[Evidence], grid: Grid) -> list[bool]:
    """Drops, one at a time, the body that alone explains the least silhouette, while that is too little."""
    if len(bodies) < 2:
        return [True] * len(bodies)
    judged = [slots_of(body, grid.shape)[::2] for body in bodies[:_MAX_BODIES]]  # thick enough to leave no holes
    slots, bits = np.concatenate(judged), np.repeat(1 << np.arange(len(judged)), [len(body) for body in judged])
    middles_m = grid.centres_m([body[len(body) // 2] for body in bodies[:_MAX_BODIES]])

    def patches_of(view: Evidence) -> tuple[Array, Floats]:
        return _patches(view.stamp(slots, bits), view.mask, SURE_LEVEL, view.visibility.m_per_px(middles_m) ** 2)

    patches = in_parallel(patches_of, evidence)
    kept = _survivors(*(np.concatenate(parts) for parts in zip(*patches, strict=True)))
    return kept.tolist() + [True] * (len(bodies) - len(judged))


@kernel
def _patches(owners: Ints, mask: Mask, level: int, pixel_m2: Floats) -> tuple[Array, Floats]:
    """Each set of bodies that covers some silhouette, with the area of it as it would be at each body."""
    flat, marked = owners.ravel(), mask.ravel()
    sets, counts, found, last = np.zeros(1024, np.int64), np.zeros(1024), 0, 0
    for n in range(len(flat)):
        if marked[n] >= level and flat[n]:
            if sets[last] != flat[n]:
                last = 0
                while last < min(found, len(sets) - 1) and sets[last] != flat[n]:
                    last += 1
                sets[last], found = flat[n], max(found, last + 1)
            counts[last] += 1
    areas_m2 = np.empty((found, len(pixel_m2)))
    for n in range(found):
        for body in range(len(pixel_m2)):
            areas_m2[n, body] = counts[n] * pixel_m2[body]
    return sets[:found], areas_m2


def _survivors(sets: Ints, areas_m2: Floats) -> Bools:
    covers = (sets[:, None] >> np.arange(areas_m2.shape[1])) & 1 == 1
    kept = np.ones(areas_m2.shape[1], bool)
    while kept.sum() > 1:
        alone = (covers & kept).sum(axis=1) == 1
        own_m2 = np.where(kept, (areas_m2 * covers)[alone].sum(axis=0), np.inf)
        if own_m2.min() >= parameters.MIN_OWN_SILHOUETTE_M2:
            break
        kept[own_m2.argmin()] = False
    return kept
