"""Finds the things at rest that need less than a person's separation, and takes that back when anything happens to one.

Such an object is treated like furniture: the cameras are blind where it shows, so all that is still marked is new.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hullguard.core.occupants import ObjectKind, SceneObject
from hullguard.geometry.voxels import Voxels, union
from hullguard.mapping import parameters
from hullguard.mapping.layout import Layout, half_sides
from hullguard.mapping.memory import Memory
from hullguard.mapping.outline import Outline, Witnessed, areas_m2, marked, recognised, stirred
from hullguard.mapping.persons import describe, length_m
from hullguard.mapping.tracking import Track, Tracker
from hullguard.mapping.view import CameraView
from hullguard.perception.parameters import MIN_CAMERAS
from hullguard.room.grid import Grid

_log = logging.getLogger("hullguard")


@dataclass(eq=False)
class Thing:
    """A connected part of `keep_out` that nobody attends."""

    track: Track
    space: Voxels
    outlines: dict[str, Outline]  # by camera
    since_s: float
    kind: ObjectKind = ObjectKind.POSSIBLE_PERSON
    recognised_maps: int = 0  # in a row
    hangs: bool = False  # accepted although the person witness takes it for someone

    @property
    def settled(self) -> bool:
        return self.kind is not ObjectKind.POSSIBLE_PERSON


@dataclass(eq=False)
class Things:
    found: list[Thing] = field(default_factory=list)
    handled: Voxels | None = None  # kept out without a break since a person was there
    unknown: Voxels | None = None  # kept out without a break since it was not known how. None: everything
    loose: Voxels | None = None  # what the last map showed, that nobody attended and that was no thing yet


@dataclass(frozen=True, eq=False)
class Instant:
    time_s: float
    views: Mapping[str, Witnessed]  # of the healthy cameras
    shown: Voxels  # what this instant keeps out, without the past
    hull: Voxels  # of that, the bodies and what the cameras agree on
    not_cleared: Voxels
    vacated: Voxels  # by declared furniture
    watched: bool  # since the last map


class Objects:
    def __init__(self, layout: Layout, views: Mapping[str, CameraView], tracker: Tracker, memory: Memory) -> None:
        self._layout, self._grid, self._views, self._tracker, self._memory = layout, layout.grid, views, tracker, memory
        self.state, self._anywhere = Things(), sum(layout.grid.shape)

    @property
    def settled(self) -> list[Thing]:
        return [thing for thing in self.state.found if thing.settled]

    def listed(self) -> list[SceneObject]:
        return [replace(thing.track.as_object(), kind=thing.kind, moving=False) for thing in self.settled]

    def space(self, *kinds: ObjectKind) -> Voxels:
        return union((thing.space for thing in self.settled if thing.kind in kinds), self._grid.shape)

    @property
    def solid(self) -> Voxels:
        """Nobody hides in there, since nobody gets in without touching the object."""
        return self._bodies([thing.track for thing in self.settled]).dilate(self._touch)

    def update(self, now: Instant, kept: Voxels, confirmed: bool, accepted: Sequence[int]) -> Voxels:
        """`kept` is all that has a person's terms. Returns the space of the objects that have just lost their own."""
        lapsed = Voxels.none(self._grid.shape)
        if now.watched:
            lapsed = self._review(now, kept)
        else:  # anything may have been touched
            lapsed, self.state = union((self._lapse(its, now.time_s) for its in self.settled), lapsed.shape), Things()
            self.state.unknown = kept | lapsed
        if confirmed:
            self._confirm(now)
        for number in accepted:
            if not self._accept(number, now):
                _log.warning("Object %d was not accepted: it has gone, it moves, or someone is seen in it.", number)
        self.hide()
        return lapsed

    def hide(self) -> None:
        """Tells the cameras where the objects show."""
        for name, view in self._views.items():
            outlines = [thing.outlines[name] for thing in self.settled if name in thing.outlines]
            pixels = np.zeros(view.visibility.size_wh[::-1], np.uint8)
            for outline in outlines:
                outline.cut(pixels)[:] |= outline.pixels
            view.objects = pixels if outlines else None

    def _confirm(self, now: Instant) -> None:
        """The objects are about to become part of the empty views. What hangs may not, if it looks like someone."""
        nothing = Voxels.none(self._grid.shape)
        self.state = Things([thing for thing in self.settled if thing.hangs], nothing, nothing)
        for track in [track for track in self._tracker.state.seen if track.recognised and self._hangs(track)]:
            self._accept(track.body.id, now)

    def _accept(self, number: int, now: Instant) -> bool:
        for thing in self.settled:
            if thing.track.body.id == number:
                thing.kind = ObjectKind.ACCEPTED
                return True
        tracks = self._tracker.state.seen
        track = next((track for track in tracks if track.body.id == number), None)
        if track is None or track.moving:
            return False
        others = self._bodies([its for its in tracks if its is not track]).dilate(2 * self._touch)
        reach = self._grid.steps(parameters.ARM_REACH_M)
        thing = self._thing(track, track.voxels.dilate(reach, now.shown - others).dilate(1), now)
        thing.kind = ObjectKind.ACCEPTED
        someone = track.recognised or self._shows_someone(thing, now, others)
        thing.hangs = someone and self._hangs(track)
        if someone and not thing.hangs:
            return False
        self.state.found = [*self.settled, thing]
        self._settle(thing, ObjectKind.ACCEPTED, [track])
        return True

    def _review(self, now: Instant, kept: Voxels) -> Voxels:
        state, tracks, nothing = self.state, self._tracker.state.seen, Voxels.none(self._grid.shape)
        persons = self._bodies([track for track in tracks if track.is_person and not self._is_fixture(track, now)])
        attended = persons.dilate(self._anywhere, now.shown)
        # A hull shifts whenever a robot passes. An outline that has not changed shows that nothing moved.
        resting = union((its.space for its in state.found if not its.settled), nothing.shape)
        bodies = persons | self._bodies([track for track in tracks if track.moving]) - resting
        # Someone who is missing may touch things too.
        lost = union(
            (its.middles for its in self._memory.losses if its.track and its.track.custody.tokens), nothing.shape
        )
        lapsed, earlier, state.found = nothing, state.found, []
        for thing in earlier:
            if not thing.space & lost and self._is_undisturbed(thing, now, bodies, attended):
                state.found.append(thing)
            elif thing.settled:
                lapsed |= self._lapse(thing, now.time_s)
        taken = union([kept.dilate(self._touch), lapsed, *(thing.space for thing in state.found)], nothing.shape)
        state.handled = ((state.handled or nothing) | attended.dilate(self._touch)) & taken
        state.unknown = taken if state.unknown is None else state.unknown & taken
        waiting = union((its.space for its in state.found if not its.settled), nothing.shape)
        earlier_loose, state.loose = state.loose or nothing, now.hull - attended - lost - waiting
        loose = state.loose & earlier_loose  # most are gone a map later
        for _ in range(parameters.NEW_THINGS_A_MAP):
            if not loose:
                break
            space = Voxels.at(self._grid.shape, loose.indices()[:1]).dilate(self._anywhere, now.shown)
            body = describe(0, (space & now.hull).indices(), self._grid)
            track = Track(body, now.time_s, now.time_s, space & now.hull, space & now.hull)
            if not space & waiting:  # else it waits its turn, and may be no more than a crossing of that one's cones
                state.found.append(self._thing(track, space.dilate(1), now))
            loose -= space
        for thing in state.found:
            if not thing.settled and abs(now.time_s - thing.since_s) >= parameters.SETTLING_S:
                thing.since_s, inside = now.time_s, [track for track in tracks if track.voxels & thing.space]
                if kind := self._kind(thing, inside, now, attended):
                    self._settle(thing, kind, inside)
        return lapsed

    @property
    def _touch(self) -> int:
        return self._grid.steps(parameters.OWN_SPACE_M)

    def _bodies(self, tracks: Sequence[Track]) -> Voxels:
        return union((track.voxels for track in tracks), self._grid.shape)

    def _thing(self, track: Track, space: Voxels, now: Instant) -> Thing:
        return Thing(track, space, {name: Outline.of(view, space) for name, view in now.views.items()}, now.time_s)

    def _is_undisturbed(self, thing: Thing, now: Instant, bodies: Voxels, attended: Voxels) -> bool:
        if thing.space & (bodies if thing.settled else attended) or not (thing.settled or thing.space & now.hull):
            return False
        for name in now.views.keys() - thing.outlines.keys():  # a camera that has come back
            thing.outlines[name] = Outline.of(now.views[name], thing.space)
        others = attended | (bodies - thing.space if thing.settled else attended)
        # One camera's mask wavers whenever a robot passes, so it takes two where that leaves some to spare.
        flips_m2 = sorted(areas_m2(stirred, thing.outlines, now.views, others), reverse=True)
        if flips_m2 and flips_m2[len(flips_m2) > MIN_CAMERAS] >= parameters.STIRRED_M2:
            near = thing.space.dilate(self._grid.steps(parameters.ARM_REACH_M))
            if thing.settled and self.state.unknown is not None and not near & others:
                self.state.unknown |= thing.space
            return False
        if thing.settled and not thing.hangs:
            thing.recognised_maps = (thing.recognised_maps + 1) * self._shows_someone(thing, now, attended)
        return thing.recognised_maps < parameters.RECOGNISED_MAPS

    def _kind(self, thing: Thing, inside: Sequence[Track], now: Instant, attended: Voxels) -> ObjectKind | None:
        """None for one that may be a person."""
        layout, state, core, outlines = self._layout, self.state, thing.track.voxels, thing.outlines
        assert state.handled is not None and state.unknown is not None
        if len(inside) == 1 and self._is_fixture(inside[0], now):
            thing.hangs = True
            return ObjectKind.ACCEPTED
        if any(track.custody.tokens for track in inside) or self._shows_someone(thing, now, attended):
            return None
        if not any(areas_m2(marked, outlines, now.views, attended)):
            return None
        room = core.dilate(self._grid.steps(parameters.ARM_REACH_M), now.not_cleared & layout.passable)
        inner = room.erode(half_sides(parameters.HEAD_M, self._grid))
        if not (room & layout.entrances or (inner and _longest_m(inner, self._grid) >= parameters.INFANT_M)):
            return ObjectKind.SMALL
        least = parameters.ORIGIN_SHARE * len(core)
        if len(core & state.unknown) >= least or len(core & state.handled) < least:
            state.unknown |= core
            return None
        # A hull is far longer than its body, and the place that furniture has left is no body at all.
        body = (self._bodies(inside) or core) - now.vacated.dilate(self._grid.steps(parameters.ARM_REACH_M))
        long = bool(body) and length_m(body.indices(), self._grid, parameters.TRIMMED_SHARE) >= parameters.BED_LENGTH_M
        lies = long or len(core & layout.beds) >= least
        # Something flat shows no more than the layer of it that lies on the surface.
        raised = (
            lies and sum(areas_m2(marked, outlines, now.views, attended | core & layout.skin)) >= parameters.RAISED_M2
        )
        return None if raised else ObjectKind.STILL

    def _shows_someone(self, thing: Thing, now: Instant, others: Voxels) -> bool:
        """One camera's word is enough, unless an operator or the thing's shape speaks against it."""
        least = 2 if thing.kind is ObjectKind.ACCEPTED or self._hangs(thing.track) else 1
        return (
            sum(area_m2 >= parameters.HEAD_M2 for area_m2 in areas_m2(recognised, thing.outlines, now.views, others))
            >= least
        )

    def _hangs(self, track: Track) -> bool:
        """Like clothes on a hook: upright, slight, at rest, and with nothing under it."""
        sides_m = [high - low for low, high in zip(*track.body.box_m, strict=True)]
        slight = track.body.volume_l <= parameters.HANGING_L and sides_m[2] >= parameters.UPRIGHT_SHARE * max(
            sides_m[:2]
        )
        return slight and not track.moving and not track.voxels & self._layout.supported - self._layout.surfaces

    def _is_fixture(self, track: Track, now: Instant) -> bool:
        """It hangs, and the empty views hold it too."""
        alone = not track.changed and len(track.custody.tokens) <= 1 and self._hangs(track)
        return alone and all(view.observation.has_empty_view for view in now.views.values())

    def _settle(self, thing: Thing, kind: ObjectKind, tracks: Sequence[Track]) -> None:
        largest = max(tracks, key=lambda track: track.body.volume_l, default=None)
        thing.track, thing.kind = self._tracker.set_aside(thing.track.body, largest, tracks), kind
        if kind is ObjectKind.ACCEPTED and self.state.unknown is not None and self.state.handled is not None:
            self.state.unknown -= thing.space
            self.state.handled |= thing.space

    def _lapse(self, thing: Thing, now_s: float) -> Voxels:
        if thing.kind is ObjectKind.ACCEPTED:
            _log.warning("Object %d is no longer accepted, since it may have changed.", thing.track.body.id)
        self._tracker.take_back(thing.track, now_s)
        return thing.space


def _longest_m(voxels: Voxels, grid: Grid) -> float:
    indices = voxels.indices()
    return max(length_m(indices, grid), float(np.ptp(indices[:, 2])) * grid.voxel_m)
