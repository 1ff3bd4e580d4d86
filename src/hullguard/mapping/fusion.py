"""The default method: each camera calls a voxel person, clear or blind, and only "clear" can free it."""

from dataclasses import dataclass

import numpy as np

from hullguard.core.arrays import Floats, Ints
from hullguard.core.compute import kernel
from hullguard.core.observation import Observation
from hullguard.core.person import Person
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.voxels import Voxels, union
from hullguard.mapping.estimate import Estimate, Estimator
from hullguard.mapping.evidence import Evidence
from hullguard.mapping.map import Map, MapInput
from hullguard.mapping.occluded import OccludedSpace
from hullguard.mapping.persons import describe, split_bodies
from hullguard.mapping.tracks import Track, Tracks
from hullguard.mapping.vacancy import Vacancy, half_sides
from hullguard.perception.regions import Candidate, RegionsOfInterest
from hullguard.room.room import Room
from hullguard.room.safety_settings import WALKING_M_PER_S

POSSIBLE = 0.025  # the probability from which a voxel is kept
MARGIN_M = 0.05
SPARE_MARGIN_M = 0.02  # skew that the margin already covers
HEAD_M = (0.15, 0.15, 0.15)
ARM_REACH_M, LONE_PART_M = 0.6, 0.3  # from the surface of a body
BESIDE_PEOPLE, UNPROVEN = 0.015, 0.001  # the least probability next to `people`, and anywhere in `keep_out`


@dataclass(frozen=True, eq=False)
class FusionState:
    middles: Voxels | None
    tracks: list[Track]
    last_id: int
    asked_s: float
    last_s: float | None
    expected: Voxels


class Fusion:
    min_cameras = 2

    def __init__(self, room: Room) -> None:
        self._grid, self._estimator = room.grid, Estimator(room)
        self._remembers = room.settings.fusion.memory and not room.settings.stills
        self.layout, self.entrances = self._estimator.layout, self._estimator.layout.entrances
        self._occluded, self._tracks = OccludedSpace(self.layout, room.grid), Tracks(self.layout, room.grid)
        self._beds = union((room.grid.voxels_in(*box) for box in self.layout.beds), room.grid.shape)
        self._last_s: float | None = None
        self._expected = Voxels.none(room.grid.shape)

    @property
    def state(self) -> FusionState:
        tracks = self._tracks
        return FusionState(
            self._occluded.middles, tracks.all, tracks.last_id, tracks.asked_s, self._last_s, self._expected
        )

    @state.setter
    def state(self, state: FusionState) -> None:
        self._tracks.all, self._tracks.last_id, self._tracks.asked_s = state.tracks, state.last_id, state.asked_s
        self._occluded.middles, self._last_s, self._expected = state.middles, state.last_s, state.expected

    def carry(self, place: Voxels, steps: Ints) -> None:
        self._tracks.carry(place, steps)

    def confirm_empty(self) -> None:
        self._tracks.forget_the_unseen()
        self._occluded.clear()

    def evidence(self, observation: Observation, robots: Mesh) -> Evidence:
        return self._estimator.evidence(observation, robots)

    def preview(self, instant: MapInput) -> RegionsOfInterest:
        """Where to look again, for an instant that has no map before it. Changes nothing."""
        estimate = self._estimator.estimate(instant, self._expected)
        return self._regions(instant, estimate, self._unrelated(estimate.bodies))

    def map(self, instant: MapInput, margin_m: float = 0.0) -> Map:
        """`margin_m` widens `keep_out`, as pictures that were not taken together require."""
        grid, layout, estimate = self._grid, self.layout, self._estimator.estimate(instant, self._expected)
        votes = estimate.extraction.votes
        near_people = estimate.people.dilate(grid.steps(2 * MARGIN_M))
        changed = [observation.changed for observation in instant.observations if observation]
        vacancy = Vacancy(estimate.extraction.evidence, changed, layout.passable, grid)
        steps = None
        if self._remembers and self._last_s is not None:
            steps = max(grid.steps(WALKING_M_PER_S * min(abs(instant.time_s - self._last_s), 60.0)), 1)
        occluded, lost = self._occluded.update(votes.not_cleared, near_people, steps), dict[int, Voxels]()
        keep_out = self._detected(estimate) | occluded
        if self._remembers:
            covered, lost = self._tracks.update(estimate.bodies, near_people, instant.time_s, steps or 1, vacancy)
            keep_out |= union([covered, *lost.values()], grid.shape)
            persons, self._last_s = self._tracks.persons(near_people), instant.time_s
            self._expected = self._tracks.expected()
        else:
            persons = self._unrelated(estimate.bodies)
        if self._beds and (taken := self._beds & vacancy.possibly_occupied):
            keep_out |= taken.dilate(grid.steps(ARM_REACH_M), vacancy.doubtful & self._beds).dilate(1)
        keep_out = keep_out.dilate(grid.steps(max(margin_m - SPARE_MARGIN_M, 0)))
        if len(estimate.extraction.evidence) < self.min_cameras:
            keep_out |= ~layout.enclosed
        probability = _dense(estimate, keep_out)
        regions = self._regions(instant, estimate, persons)
        missing = self._tracks.gone_for_long(instant.time_s) & {person.id for person in persons}
        return Map(probability, estimate.people, keep_out, ~votes.seen, persons, regions, occluded, lost, missing)

    def _detected(self, estimate: Estimate) -> Voxels:
        """What this instant's silhouettes alone keep out."""
        grid, extraction, passable = self._grid, estimate.extraction, self.layout.passable
        arm = grid.steps(ARM_REACH_M)
        # The floor under the network: what every camera that sees it calls a person is kept, whatever was learnt.
        hull = estimate.where(extraction.features.unanimous)
        # That takes a head's worth, though: two cameras that each mark a sliver of a white machine must not stop it.
        hull = hull.erode(half_sides(HEAD_M, grid)).dilate(arm, hull)
        # Likewise, a merely possible voxel counts only near a likelier one.
        likely = estimate.where(estimate.probability >= POSSIBLE) & (estimate.suspected | self._expected).dilate(arm)
        reach = estimate.people.dilate(arm, extraction.votes.not_cleared & passable)
        # Legs behind a trolley that nobody declared, or a thin arm, may show in one camera alone.
        lone = estimate.people.dilate(grid.steps(LONE_PART_M), extraction.unexplained & passable).dilate(1)
        return hull | likely.dilate_cross(grid.steps(MARGIN_M)) | reach | lone

    def _unrelated(self, bodies: list[Ints]) -> tuple[Person, ...]:
        return tuple(describe(number, body, self._grid) for number, body in enumerate(bodies, 1))

    def _regions(self, instant: MapInput, estimate: Estimate, persons: tuple[Person, ...]) -> RegionsOfInterest:
        grid = self._grid

        def candidate(voxels: Ints, velocity: tuple[float, ...], doubtful: bool) -> Candidate:
            some = np.ascontiguousarray(voxels[:: len(voxels) // 150 + 1])
            visible_share = {
                v.visibility.camera.name: np.count_nonzero(v.seen.contains(some)) / len(some)
                for v in estimate.extraction.evidence
            }
            return Candidate(grid.centres_m(some), np.array(velocity), visible_share, doubtful)

        faint = estimate.suspected - estimate.people.dilate(grid.steps(0.25))
        indices = faint.indices()
        candidates = [candidate(person.voxels, person.velocity_m_per_s, not person.seen) for person in persons]
        candidates += [candidate(indices[rows], (0, 0, 0), True) for rows in split_bodies(indices, grid)[:4]]
        regions = [track.region | track.fullest for track in self._tracks.all if track.region]
        regions += [track.fullest | track.voxels for track in self._tracks.all if track.region is None]
        boxes = [grid.box_m(region) for region in regions] or [np.array(person.box_m) for person in persons]
        if len(estimate.extraction.evidence) < self.min_cameras:  # anyone may be anywhere
            boxes = [grid.bounds_m]
        return RegionsOfInterest(instant.time_s, tuple(candidates), (*boxes, *self.layout.beds), instant.robots)


def _dense(estimate: Estimate, keep_out: Voxels) -> Floats:
    dense = np.zeros(keep_out.shape, np.float32)
    keep_out.paint(UNPROVEN, dense)
    (estimate.people.dilate(1) & keep_out).paint(BESIDE_PEOPLE, dense)
    _raise_to(dense, estimate.extraction.features.indices, estimate.probability)
    return dense


@kernel
def _raise_to(dense: Floats, indices: Ints, values: Floats) -> None:
    for n in range(len(indices)):
        x, y, z = np.uint64(indices[n, 0]), np.uint64(indices[n, 1]), np.uint64(indices[n, 2])
        dense[x, y, z] = max(dense[x, y, z], values[n])
