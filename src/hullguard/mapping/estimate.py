"""Who and what one instant shows, before anything is remembered."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hullguard.core.arrays import Bools, Floats, Ints
from hullguard.core.compute import in_parallel
from hullguard.geometry.voxels import Voxels
from hullguard.mapping import parameters
from hullguard.mapping.evidence import Evidence
from hullguard.mapping.extraction import Extraction, FeatureExtractor
from hullguard.mapping.features import Features
from hullguard.mapping.ghosts import are_real
from hullguard.mapping.map import MapInput
from hullguard.mapping.network import FusionNetwork
from hullguard.mapping.persons import split_bodies
from hullguard.mapping.projection import slots_of
from hullguard.perception.parameters import MIN_CAMERAS
from hullguard.room.room import Room


@dataclass(frozen=True, eq=False)
class Body:
    voxels: Ints  # (n, 3)
    person_share: float  # of its marks, those that the person witness makes
    changed_share: float  # and those that the change witness makes

    @property
    def recognised(self) -> bool:
        return self.person_share >= parameters.RECOGNISED_SHARE


@dataclass(frozen=True, eq=False)
class Estimate:
    extraction: Extraction
    probability: Floats  # of each candidate
    bodies: list[Body]
    occupied: Voxels  # by those

    @cached_property
    def likely(self) -> Voxels:
        return self.where(self.probability >= parameters.LIKELY_PROBABILITY)

    def where(self, chosen: Bools) -> Voxels:
        return Voxels.at(self.occupied.shape, self.extraction.features.indices, chosen)


def sample_of(body: Ints) -> Ints:
    """At most 150 of its voxels, evenly spread, which is enough to judge a share."""
    return np.ascontiguousarray(body[:: len(body) // 150 + 1])


class Estimator:
    def __init__(self, room: Room) -> None:
        self._grid, self._settings = room.grid, room.settings.fusion
        self.extractor, self._network = FeatureExtractor(room), FusionNetwork()

    def estimate(self, instant: MapInput, expected: Voxels) -> Estimate:
        """`expected` is where bodies were last seen."""
        grid = self._grid
        extraction = self.extractor.extract(
            [seen for seen in instant.observations if seen], instant.occluders, expected
        )
        features = extraction.features
        probability = self._network.probability(features, grid) if self._settings.learned else features.hull**2
        groups = self._groups(features, probability >= parameters.BODY_PROBABILITY)
        groups = [rows for rows in groups if self._is_solid(features, probability, rows, expected)]
        bodies = [features.indices.take(rows, axis=0) for rows in groups]
        real = are_real(bodies, extraction.evidence, grid) if self._settings.ghost_removal else [True] * len(bodies)
        for rows, is_real in zip(groups, real, strict=True):
            probability[rows] *= 1 if is_real else parameters.GHOST_SHARE
        bodies = [body for body, is_real in zip(bodies, real, strict=True) if is_real]
        judged = self._judged(bodies, extraction.evidence)
        return Estimate(extraction, probability, judged, self._voxels(bodies))

    def _groups(self, features: Features, chosen: Bools) -> list[Ints]:
        """The rows of the chosen candidates, body by body."""
        rows = np.flatnonzero(chosen)
        return [rows[part] for part in split_bodies(features.indices.take(rows, axis=0), self._grid)]

    def _is_solid(self, features: Features, probability: Floats, rows: Ints, expected: Voxels) -> bool:
        """A poster, or someone beyond the bounds, is marked by one camera alone."""
        sure = (probability[rows] >= parameters.SURE_BODY_PROBABILITY) & (
            features.supporting_views[rows] >= MIN_CAMERAS
        )
        known = expected.contains(features.indices.take(rows, axis=0)).mean() >= parameters.EXPECTED_SHARE
        known &= features.supporting_views[rows].any()  # or a body would live on where nothing shows
        return bool(known or np.count_nonzero(sure) * self._grid.voxel_l >= parameters.SURE_BODY_L)

    def _judged(self, bodies: list[Ints], evidence: list[Evidence]) -> list[Body]:
        """A trolley that someone pushes lies before or behind them in some cameras, and their marks are not its own."""
        judged = [Body(body, *self._shares(body, evidence)) for body in bodies]
        sure = [body.voxels for body in judged if body.person_share >= parameters.SURE_SHARE]
        if not sure or not any(body.recognised and body.person_share < parameters.SURE_SHARE for body in judged):
            return judged
        theirs = self._voxels(sure).dilate(self._grid.steps(parameters.OWN_SPACE_M))
        rest = in_parallel(lambda view: view.without(theirs), evidence)
        for number, body in enumerate(judged):
            if body.recognised and body.person_share < parameters.SURE_SHARE:
                person_share, changed_share = self._shares(body.voxels, rest)
                judged[number] = replace(body, person_share=person_share) if changed_share else body
        return judged

    def _shares(self, body: Ints, evidence: list[Evidence]) -> tuple[float, float]:
        some = sample_of(body)
        slots = slots_of(some, self._grid.shape)
        counts = [view.marks_at(slots[view.seen.contains(some)]) for view in evidence]
        person, changed, either = map(sum, zip((0, 0, 0), *counts, strict=True))
        return person / max(either, 1), changed / max(either, 1)

    def _voxels(self, bodies: list[Ints]) -> Voxels:
        return Voxels.at(self._grid.shape, np.concatenate([np.empty((0, 3), np.int32), *bodies]))
