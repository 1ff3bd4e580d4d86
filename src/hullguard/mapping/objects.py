"""Finds the things at rest that need less than a person's separation, and takes that back when anything happens to one.

Such an object is treated like furniture: the cameras are blind where it shows, so all that is still marked is new.
"""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from hullguard.core.occupants import ObjectKind, SceneObject
from hullguard.geometry.voxels import Voxels, union
from hullguard.mapping import parameters
from hullguard.mapping.custody import Certainty
from hullguard.mapping.history import History
from hullguard.mapping.layout import Layout
from hullguard.mapping.memory import Memory
from hullguard.mapping.persons import describe
from hullguard.mapping.things import Instant, Thing, hangs, hangs_on_a_wall, tracks_in
from hullguard.mapping.tracking import Track, Tracker
from hullguard.perception.parameters import MIN_CAMERAS

_log = logging.getLogger("hullguard")


@dataclass(eq=False)
class Things:
    history: History
    found: list[Thing] = field(default_factory=list)
    loose: tuple[Voxels, ...] = ()  # what nobody has attended, and is no thing yet: for one map, for two, and so on


class Objects:
    def __init__(self, layout: Layout, tracker: Tracker, memory: Memory) -> None:
        self._layout, self._grid, self._tracker, self._memory = layout, layout.grid, tracker, memory
        self._nothing, self._anywhere = Voxels.none(layout.grid.shape), sum(layout.grid.shape)
        self._touch, self._reach = map(layout.grid.steps, (parameters.OWN_SPACE_M, parameters.ARM_REACH_M))
        self.state = Things(History.beginning(~self._nothing, 0.0))

    @property
    def settled(self) -> list[Thing]:
        return [thing for thing in self.state.found if thing.settled]

    @property
    def _untracked(self) -> list[Thing]:
        """Too thin to be a body, yet with a person's terms. They have ids, so that an operator can accept them."""
        named = (thing for thing in self.state.found if thing.track.body.id and not thing.settled)
        return [thing for thing in named if not tracks_in(thing, self._tracker.state.seen)]

    @property
    def solid(self) -> Voxels:
        """Nobody hides in there, since nobody gets in without touching the object."""
        return (
            self._bodies(thing.track for thing in self.settled).dilate(self._touch) if self.settled else self._nothing
        )

    def listed(self) -> list[SceneObject]:
        return [replace(thing.track.as_object(), kind=thing.kind) for thing in self.settled + self._untracked]

    def space(self, *kinds: ObjectKind) -> Voxels:
        return union((thing.space for thing in self.state.found if thing.kind in kinds), self._grid.shape)

    def update(self, now: Instant, kept: Voxels, confirmed: bool, accepted: Sequence[int]) -> Voxels:
        """`kept` is all that has a person's terms. Returns the space of the objects that have just lost their own."""
        earlier, watched = self.settled, now.elapsed_s <= parameters.MAX_WATCHED_GAP_S and len(now.views) >= MIN_CAMERAS
        if watched:
            self._review(now, kept)
        else:  # anything may have been touched
            for thing in earlier:
                self._lapse(thing, now)
            self.state = Things(History.beginning(kept | self.space(*ObjectKind), now.time_s))
        lapsed = {thing.track.body.id: thing.space for thing in earlier if thing not in self.state.found}
        if confirmed:
            self._confirm(now)
        for number in accepted:
            if not (watched and number not in lapsed and self._accept(number, now)):
                _log.warning("Object %d was not accepted: it has gone, it moves, or someone is seen in it.", number)
        return union(lapsed.values(), self._grid.shape)

    def _confirm(self, now: Instant) -> None:
        """The objects are about to become part of the empty views. What hangs may not, if it looks like someone."""
        recognised = [track for track in self._tracker.state.seen if track.recognised]
        for track in recognised + [thing.track for thing in self._untracked if thing.glimpsed_s]:
            if hangs_on_a_wall(track, self._layout):
                self._accept(track.body.id, now)
        self.state = Things(History.beginning(self._nothing, now.time_s), [its for its in self.settled if its.hangs])

    def _accept(self, number: int, now: Instant) -> bool:
        for thing in self.settled:
            if thing.track.body.id == number:
                thing.kind = ObjectKind.ACCEPTED
                return True
        tracks = self._tracker.state.seen + [thing.track for thing in self._untracked]
        track = next((track for track in tracks if track.body.id == number), None)
        if track is None or (track.moving and not track.voxels & self.space(ObjectKind.POSSIBLE_PERSON)):
            return False
        others = self._bodies(its for its in tracks if its is not track).dilate(2 * self._touch)
        thing = Thing.of(track, track.voxels.dilate(self._reach, now.shown - others).dilate(1), now, others)
        thing.hangs = track.recognised or thing.cameras_with_a_person(now, others) >= MIN_CAMERAS
        if thing.hangs and not hangs(track, self._layout):
            return False
        self.state.found = [its for its in self.state.found if its.settled or not its.space & track.voxels] + [thing]
        self._settle(thing, ObjectKind.ACCEPTED, [track])
        return True

    def _review(self, now: Instant, kept: Voxels) -> None:
        state, tracks = self.state, self._tracker.state.seen
        persons = self._bodies(track for track in tracks if track.is_person and not self._may_be_clothes(track, now))
        attended = persons.dilate(self._anywhere, now.shown) if persons else persons
        # A hull shifts whenever a robot passes. An outline that has not changed shows that nothing moved.
        waiting = self.space(ObjectKind.POSSIBLE_PERSON)
        bodies = persons | self._bodies(track for track in tracks if track.moving) - waiting
        lost = [loss.middles for loss in self._memory.losses if loss.track and loss.track.custody.tokens]
        bodies = union([bodies, *lost], self._grid.shape)
        taken = kept.dilate(self._touch) | self.space(*ObjectKind)
        state.history.update(now, taken, attended.dilate(self._touch), tracks)
        for thing in list(state.found):
            if not self._is_undisturbed(thing, now, bodies, attended):
                state.found.remove(thing)
                if thing.settled:
                    self._lapse(thing, now)
        self._take_up(now, attended | bodies)
        for thing in state.found:
            if not thing.settled and thing.is_due(now):
                thing.since_s, inside = now.time_s, tracks_in(thing, self._tracker.state.seen)
                thing.track.changed = bool(thing.cameras_that_show_it(now, attended))
                if kind := self._kind(thing, inside, now, attended):
                    self._settle(thing, kind, inside)
                elif not (inside or thing.track.body.id):
                    thing.track = self._tracker.start_track(thing.track.body, now.time_s)

    def _take_up(self, now: Instant, others: Voxels) -> None:
        state, waiting = self.state, self.space(ObjectKind.POSSIBLE_PERSON)
        loose = now.hull - others - waiting
        # Most are crossings of a walker's cones, and are soon gone.
        state.loose = (loose, *(loose & its for its in state.loose))[: parameters.CLEAR_FRAMES]
        loose = state.loose[-1] if len(state.loose) == parameters.CLEAR_FRAMES else self._nothing
        for _ in range(parameters.NEW_THINGS_A_MAP):
            if not loose:
                break
            space = Voxels.at(self._grid.shape, loose.indices()[:1]).dilate(self._anywhere, now.shown)
            hull, loose = space & now.hull, loose - space
            if not space & waiting:  # else it waits its turn, and may be no more than a crossing of that one's cones
                track = Track(describe(0, hull.indices(), self._grid), now.time_s, now.time_s, hull, hull)
                state.found.append(Thing.of(track, space.dilate(1), now, others - space))

    def _is_undisturbed(self, thing: Thing, now: Instant, bodies: Voxels, attended: Voxels) -> bool:
        if thing.space & bodies or not (thing.settled or (thing.space & now.hull and not thing.space & attended)):
            return False
        elapsed_s = abs(now.time_s - thing.looked_s)
        if not (thing.settled or thing.is_due(now) or elapsed_s >= parameters.WAITING_LOOK_S):
            return True
        others = attended | self._bodies(
            its for its in self._tracker.state.seen if its.moving and not its.voxels & thing.space
        )
        thing.look(now, others)
        if thing.has_stirred(now, others):
            # What is being pushed in shows before whoever pushes it.
            if not (
                thing.space.dilate(self._reach) & others or (thing.space & self._layout.entrances and not thing.settled)
            ):
                self._suspect(thing, Certainty.SOMEBODY)
            return False
        cameras = 0 if thing.hangs else thing.cameras_with_a_person(now, others)
        # One camera's word is enough, unless an operator or the thing's shape speaks against it.
        least = (
            MIN_CAMERAS if thing.kind is ObjectKind.ACCEPTED or (cameras and hangs(thing.track, self._layout)) else 1
        )
        thing.glimpsed_s = _leaky(thing.glimpsed_s, cameras >= least, elapsed_s)
        thing.recognised_s = _leaky(thing.recognised_s, cameras >= MIN_CAMERAS, elapsed_s)
        body, *more = tracks_in(thing, self._tracker.state.seen) or [thing.track]
        if thing.recognised_s >= parameters.GLIMPSED_S and (more or not hangs(body, self._layout)):
            self._suspect(thing, Certainty.SOMEBODY)
        return not (thing.settled and thing.glimpsed_s >= parameters.GLIMPSED_S)

    def _kind(self, thing: Thing, inside: Sequence[Track], now: Instant, attended: Voxels) -> ObjectKind | None:
        """None for one that may be a person."""
        layout, history, bodies = self._layout, self.state.history, self._bodies(inside)
        body, *others = inside or [thing.track]
        if not others and self._is_fixture(body, now):
            thing.hangs = True
            return ObjectKind.ACCEPTED
        if not others and self._is_on_a_hook(body) and history.was_brought(body.voxels):
            thing.hangs = True
            return ObjectKind.STILL
        # People who came in as one body have one token, so the place must be asked too.
        if len(bodies & history.sat_in - layout.skin.dilate(1)) * self._grid.voxel_l >= parameters.MIN_BODY_L:
            self._suspect(thing, Certainty.SEEN)
        if any(track.custody.tokens for track in inside) or thing.glimpsed_s or not thing.track.changed:
            return None
        if not thing.can_hold_an_infant(now, layout):
            return ObjectKind.SMALL
        if not history.was_brought(thing.track.voxels):
            self._suspect(thing, Certainty.SOMEBODY)
            return None
        return None if thing.can_hold_someone_lying(bodies, now, attended, layout) else ObjectKind.STILL

    def _suspect(self, thing: Thing, certainty: Certainty) -> None:
        """Its place remembers that it may hold someone, and so do its bodies, wherever they are pushed."""
        self.state.history.unknown |= thing.track.voxels
        for track in [thing.track] if thing.settled else tracks_in(thing, self._tracker.state.seen):
            if not track.custody.tokens:
                track.custody.tokens[self._tracker.new_token()] = certainty

    def _may_be_clothes(self, track: Track, now: Instant) -> bool:
        return self._is_fixture(track, now) or self._is_on_a_hook(track)

    def _is_on_a_hook(self, track: Track) -> bool:
        """Near a way in, it may be the shoulder of someone who stands outside."""
        alone = len(track.custody.tokens) <= 1 and hangs_on_a_wall(track, self._layout)
        return alone and not track.voxels.dilate(self._reach) & self._layout.entrances

    def _is_fixture(self, track: Track, now: Instant) -> bool:
        """It hangs on a wall, and the empty views hold it too."""
        alone = not track.changed and len(track.custody.tokens) <= 1 and hangs_on_a_wall(track, self._layout)
        return alone and all(view.observation.has_empty_view for view in now.views.values())

    def _settle(self, thing: Thing, kind: ObjectKind, tracks: Sequence[Track]) -> None:
        largest = max(tracks, key=lambda track: track.body.volume_l, default=None)
        thing.track, thing.kind = self._tracker.set_aside(thing.track.body, largest, tracks), kind
        thing.glimpsed_s = thing.recognised_s = 0.0
        if kind is ObjectKind.ACCEPTED:
            self.state.history.vouch_for(thing.space)

    def _lapse(self, thing: Thing, now: Instant) -> None:
        if thing.kind is ObjectKind.ACCEPTED:
            _log.warning("Object %d is no longer accepted, since it may have changed.", thing.track.body.id)
        self._tracker.take_back(thing.track, now.time_s)

    def _bodies(self, tracks: Iterable[Track]) -> Voxels:
        return union((track.voxels for track in tracks), self._grid.shape)


def _leaky(total_s: float, counts: bool, elapsed_s: float) -> float:
    """A witness that sees someone in every other picture sees someone."""
    return min(max(total_s + elapsed_s * (1 if counts else -parameters.LEAK_SHARE), 0.0), 2 * parameters.GLIMPSED_S)
