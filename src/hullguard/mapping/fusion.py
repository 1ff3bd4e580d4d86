"""The default method: each camera calls a voxel occupied, clear or blind, and only "clear" can free it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from hullguard.core.arrays import Floats, Ints
from hullguard.core.compute import kernel
from hullguard.core.occupants import ObjectKind, Person
from hullguard.geometry.voxels import Voxels, union
from hullguard.mapping import keep_out, parameters
from hullguard.mapping.custody import Custody
from hullguard.mapping.estimate import Estimate, Estimator, sample_of
from hullguard.mapping.evidence import Evidence
from hullguard.mapping.furniture import Furniture, Whereabouts
from hullguard.mapping.map import Map, MapInput
from hullguard.mapping.memory import Loss, Memory
from hullguard.mapping.objects import Objects, Things
from hullguard.mapping.occluded import Doorways, OccludedSpace
from hullguard.mapping.outline import Witnessed, pixels_of
from hullguard.mapping.persons import find_persons
from hullguard.mapping.stillness import LastLife, Stillness, outvoted
from hullguard.mapping.things import Instant
from hullguard.mapping.tracking import Departure, Track, Tracker, Tracks
from hullguard.mapping.vacancy import Sightings, Vacancy
from hullguard.perception.parameters import MIN_CAMERAS, SLOWEST_WALK_M_PER_S
from hullguard.perception.regions import Candidate, Confirmation, RegionsOfInterest
from hullguard.room.room import Room


@dataclass(frozen=True, eq=False)
class FusionState:
    occluded: Voxels | None
    tracks: Tracks
    losses: list[Loss]
    sightings: dict[str, Sightings]
    last_s: float | None
    things: Things
    furniture: list[Whereabouts]
    doorways: list[tuple[float, Voxels]]
    last_lives: dict[str, LastLife]


class Fusion:
    min_cameras = MIN_CAMERAS

    def __init__(self, room: Room) -> None:
        self._grid, self._walking_m_per_s, self._estimator = room.grid, room.walking_m_per_s, Estimator(room)
        self._remembers = room.settings.fusion.memory and not room.settings.stills
        self._room, self.views = room, self._estimator.extractor.views
        self._furniture = Furniture(room, self.views)
        self._furnished, self._beds = self._arrangement(), self._estimator.extractor.layout.beds
        self._lay_out()
        self.entrances = self._layout.entrances
        self._tells_objects_apart = self._remembers and not room.settings.objects_as_persons
        self._sightings: dict[str, Sightings] = {}
        self._last_s: float | None = None
        self._stillness = Stillness()

    @property
    def state(self) -> FusionState:
        return FusionState(
            self._occluded.middles,
            self._tracker.state,
            self._memory.losses,
            self._sightings,
            self._last_s,
            self._objects.state,
            self._furniture.state,
            self._doorways.taken,
            self._stillness.last_lives,
        )

    @state.setter
    def state(self, state: FusionState) -> None:
        self._occluded.middles, self._tracker.state, self._memory.losses = state.occluded, state.tracks, state.losses
        self._sightings, self._last_s, self._objects.state = state.sightings, state.last_s, state.things
        self._furniture.state, self._doorways.taken = state.furniture, state.doorways
        self._stillness.last_lives = state.last_lives
        self._furnish()

    def carry(self, place: Voxels, steps: Ints) -> None:
        """Moves what is remembered in `place` by whole voxels."""

        def moved(voxels: Voxels) -> Voxels:
            return (voxels - place) | self._grid.voxels_at(self._grid.centres_m((voxels & place).indices() + steps))

        self._memory.carry(moved)
        for track in self._tracker.state.seen:
            track.fullest = moved(track.fullest) or track.voxels

    def map(self, instant: MapInput, margin_m: float = 0.0) -> Map:
        """`margin_m` is how far people may have walked between the oldest picture and the newest."""
        grid, layout, now_s = self._grid, self._layout, instant.time_s
        if not self._remembers:
            self._occluded.middles, self._tracker.state, self._memory.losses = None, Tracks(), []
            self._sightings, self._last_s, self._doorways.taken = {}, None, []
        tracks = [*self._tracker.state.seen, *(loss.track for loss in self._memory.losses if loss.track)]
        expected = union((track.fullest for track in tracks if track.confirmed), grid.shape)
        estimate = self._estimator.estimate(instant, expected)
        extraction, near_bodies = estimate.extraction, estimate.occupied.dilate(grid.steps(parameters.OWN_SPACE_M))
        evidence, not_cleared, unposed = extraction.evidence, extraction.votes.not_cleared, Voxels.none(grid.shape)
        if instant.unposed_m:
            hidden = keep_out.hidden_by_unposed_robots(evidence, instant.unposed_m, grid)
            not_cleared = keep_out.not_cleared_past(evidence, hidden, grid)
            unposed = keep_out.behind_unposed_robots(estimate, not_cleared, hidden, layout)
            evidence = [replace(view, as_empty=view.as_empty - its) for view, its in zip(evidence, hidden, strict=True)]
        self._note_sightings(instant, evidence)
        pairs = zip(filter(None, instant.observations), extraction.evidence, strict=True)
        views = {its.camera: Witnessed(self.views[its.camera], its, view) for its, view in pairs}
        solid, in_furniture = self._furniture.insides(evidence)
        solid |= grid.voxels_at(instant.robot_insides_m) | self._objects.solid
        vacancy = Vacancy(
            evidence, self._sightings, extraction.unexplained, extraction.unexplained_twice, layout, solid
        )
        elapsed_s = math.inf if self._last_s is None else abs(now_s - self._last_s)
        occluded = self._remember(instant, estimate, not_cleared - solid, near_bodies, vacancy)
        # An object keeps the terms that it had when the pictures were judged.
        still, harmless = (
            self._objects.space(ObjectKind.STILL),
            self._objects.space(ObjectKind.SMALL, ObjectKind.ACCEPTED),
        )
        seen, remembered = self._tracker.state.seen, self._memory.spaces(vacancy)
        parts = [
            keep_out.visual_hull(estimate, grid),
            keep_out.likely_voxels(estimate, expected, grid),
            keep_out.within_reach(estimate, not_cleared, layout, grid),
            keep_out.lone_parts(estimate, expected, layout, grid),
            keep_out.cut_off(estimate, layout, grid),
            keep_out.entering(estimate, layout, grid),
            in_furniture,
            keep_out.beds(vacancy, still | harmless, layout, grid),
        ]
        shown = union(parts, grid.shape)
        hull = (extraction.votes.agreed | estimate.occupied) & shown
        doubts = self._stillness.update(views, hull)
        unrefuted = union((keep_out.unrefuted(its, not_cleared, hull, layout) for its in doubts), grid.shape)
        parts = [
            shown,
            unposed,
            unrefuted,
            occluded,
            self._doorways.update(hull, now_s),
            self._memory.hidden_parts(seen, near_bodies, vacancy),
            *(space for _, space in remembered),
        ]
        kept = keep_out.with_skew(union(parts, grid.shape), margin_m, grid)
        if len(evidence) < self.min_cameras:
            kept |= keep_out.too_few_cameras(layout)
        objects = self._objects.listed() + [track.as_object() for track in seen if not track.is_person]
        people = union((track.voxels for track in seen if track.is_person), grid.shape)
        persons = [track.body for track in seen if track.is_person] + self._memory.missing_persons(near_bodies)
        named = {track.body.id: (track, space) for track, space in remembered if track}
        if self._tells_objects_apart:
            vacated = self._furniture.space(lambda its: its.changed and not its.absent)
            now = Instant(now_s, elapsed_s, views, shown, hull, not_cleared, vacated)
            kept |= self._objects.update(now, kept, instant.confirmed_s is not None, instant.accepted)
        if self._remembers:  # only now, since the cameras judged this instant with the furniture as it was
            self._furniture.update(views, confirmed=instant.confirmed_s is not None and not instant.unposed_m)
        denied = outvoted(views, unrefuted & extraction.unexplained_twice - not_cleared, layout)
        everything = kept | still | harmless
        found = Map(
            probability=_dense(estimate, everything),
            people=people,
            separated=kept,
            still=still,
            harmless=harmless,
            blind=~extraction.votes.seen,
            persons=tuple(sorted(persons, key=lambda person: person.id)),
            objects=tuple(sorted(objects, key=lambda its: its.id)),
            regions=self._regions(instant, evidence, everything, denied),
            findings=self._furniture.findings,
            occluded=union([occluded, unposed, *(space for track, space in remembered if not track)], grid.shape),
            lost={number: space for number, (_, space) in named.items()},
            missing={p.id for p in persons if not p.seen and now_s - named[p.id][0].last_seen_s > parameters.MISSING_S},
        )
        self._furnish()
        return found

    def _arrangement(self) -> list[tuple[bool, bool]]:
        return [(its.present, its.loose) for its in self._furniture.state]

    def _furnish(self) -> None:
        """Lays the room out again where furniture has moved, and tells the cameras what hides what."""
        if self._furnished != (arrangement := self._arrangement()):
            state, self._furnished = self.state, arrangement
            self._estimator.extractor.furnish(replace(self._room, obstacles=self._furniture.obstacles))
            self._lay_out()
            self.state = state
        for name, view in self.views.items():
            outlines = [thing.outlines[name] for thing in self._objects.settled if name in thing.outlines]
            view.objects, view.unproven = pixels_of(outlines, view.visibility.size_wh), self._furniture.unproven(name)

    def _lay_out(self) -> None:
        extractor = self._estimator.extractor
        passable = extractor.layout.passable | self._furniture.space(lambda its: its.loose and its.present)
        self._layout = layout = replace(extractor.layout, passable=passable, beds=self._beds)
        self._occluded, self._memory = OccludedSpace(layout), Memory(layout, self._grid)
        self._doorways, self._tracker = Doorways(layout), Tracker(layout, self._grid, self._walking_m_per_s)
        self._objects = Objects(layout, self._tracker, self._memory)

    def _note_sightings(self, instant: MapInput, evidence: list[Evidence]) -> None:
        """A camera that is blind for a map starts its count again."""
        times_s = {seen.camera: seen.capture_time_s for seen in instant.observations if seen}
        shown, nothing = {view.camera: view.as_empty for view in evidence}, Voxels.none(self._grid.shape)
        for name in self.views:
            earlier = self._sightings.get(name, Sightings(math.nan, ()))
            if name in shown:
                self._sightings[name] = earlier.followed_by(times_s[name], shown[name])
            else:
                self._sightings[name] = Sightings(math.nan, (nothing,))

    def _remember(
        self, instant: MapInput, estimate: Estimate, not_cleared: Voxels, near_bodies: Voxels, vacancy: Vacancy
    ) -> Voxels:
        """Brings the tracks and the memory up to date, and returns the occluded space that may hold someone."""
        grid, now_s, claimed = self._grid, instant.time_s, list[Departure]()

        def returning(body: Person) -> Track | None:
            if loss := self._memory.claim(body, now_s, near_bodies, vacancy):
                claimed.append(Departure(loss.middles, shrank=True))  # the match may be wrong, so what is unseen stays
            return loss.track if loss else None

        lost = [loss.track for loss in self._memory.losses if loss.track]
        departures = self._tracker.update(estimate.bodies, now_s, lost, returning) + claimed
        tracks = self._tracker.state.seen
        since_s, self._last_s = self._last_s, now_s
        if instant.confirmed_s is not None and self._remembers:
            self._memory.losses, self._occluded.middles = [], Voxels.none(grid.shape)
            departures, since_s = [], instant.confirmed_s  # whoever came in after the word is not covered by it
            for track in tracks:
                track.fullest = track.voxels
        elapsed_s = 0.0 if since_s is None else min(abs(now_s - since_s), parameters.MAX_WALK_S)
        steps = max(grid.steps(self._walking_m_per_s * elapsed_s), 1)
        self._memory.update(departures, near_bodies, steps, vacancy)
        entered = self._occluded.entered(tracks, departures, steps, watched=elapsed_s <= parameters.MAX_WATCHED_GAP_S)
        return self._occluded.update(not_cleared, near_bodies, None if since_s is None else steps, entered)

    def _regions(self, instant: MapInput, evidence: list[Evidence], kept: Voxels, denied: Voxels) -> RegionsOfInterest:
        grid, now_s, tracks = self._grid, instant.time_s, self._tracker.state.seen

        def candidate(body: Person) -> Candidate:
            some = sample_of(body.voxels)
            shares = {view.camera: np.count_nonzero(view.seen.contains(some)) / len(some) for view in evidence}
            return Candidate(grid.centres_m(some), np.array(body.velocity_m_per_s), shares)

        confirmation = None if instant.confirmed_s is None else self._confirmation(instant, kept)
        lost = [replace(its.track.body, velocity_m_per_s=(0.0, 0.0, 0.0)) for its in self._memory.losses if its.track]
        # Frozen cameras may deny a walker outright. It is against that walker that they are found out.
        walking = (SLOWEST_WALK_M_PER_S, 0.0, 0.0)
        hidden = [replace(body, velocity_m_per_s=walking) for body in find_persons(denied.indices(), grid)]
        candidates = tuple(map(candidate, [*(track.body for track in tracks), *lost, *hidden]))
        # The cameras take furniture that has gone to hide whoever stands behind it, and would learn them.
        occupied = kept | self._furniture.space(lambda its: not its.present)
        cameras = tuple(view.camera for view in evidence)
        return RegionsOfInterest(
            now_s, candidates, instant.robots, cameras, occupied=occupied, confirmation=confirmation
        )

    def _confirmation(self, instant: MapInput, kept: Voxels) -> Confirmation:
        """An operator's word makes objects part of the room, but not a person or anything that moves. It takes the
        name from a person whom the person witness no longer sees, so that a second word settles a wrong guess."""
        grid, now_s, tracks = self._grid, instant.time_s, self._tracker.state.seen
        plain = union((track.voxels for track in tracks if track.moving or track.is_person), grid.shape)
        for track in () if instant.unposed_m else tracks:  # a word that takes no views does not count
            track.custody = track.custody if track.recognised else Custody()
        return Confirmation(now_s, plain.dilate(grid.steps(parameters.ARM_REACH_M), kept))


def _dense(estimate: Estimate, kept: Voxels) -> Floats:
    dense = np.zeros(kept.shape, np.float32)
    kept.paint(parameters.KEPT_PROBABILITY, dense)
    (estimate.occupied.dilate(1) & kept).paint(parameters.BESIDE_BODY_PROBABILITY, dense)
    _raise_to(dense, estimate.extraction.features.indices, estimate.probability)
    return dense


@kernel
def _raise_to(dense: Floats, indices: Ints, values: Floats) -> None:
    for n in range(len(indices)):
        x, y, z = np.uint64(indices[n, 0]), np.uint64(indices[n, 1]), np.uint64(indices[n, 2])
        dense[x, y, z] = max(dense[x, y, z], values[n])
