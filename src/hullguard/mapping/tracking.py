"""Names the bodies from one map to the next, and reports the space that they have left. It frees none itself."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hullguard.core.arrays import Floats, as_point
from hullguard.core.occupants import Person, SceneObject
from hullguard.geometry.voxels import Voxels
from hullguard.mapping import parameters
from hullguard.mapping.custody import Certainty, Custody, claim
from hullguard.mapping.estimate import Body
from hullguard.mapping.layout import Layout
from hullguard.mapping.persons import describe, length_m
from hullguard.room.grid import Grid


@dataclass(eq=False)
class Track:
    body: Person  # as last seen, whether or not it is a person
    first_seen_s: float
    last_seen_s: float
    voxels: Voxels
    fullest: Voxels  # the most that was seen of it since it last moved on
    largest_l: float = 0.0
    person_share: float = 0.0  # of its marks when it was last seen, those that the person witness made
    changed: bool = True  # whether the change witness marked it then
    custody: Custody = field(default_factory=Custody)
    came_m: tuple[float, float] = (0.0, 0.0)  # how far it has moved in plan
    has_walked: bool = False

    @property
    def recognised(self) -> bool:
        return self.person_share >= parameters.RECOGNISED_SHARE

    @property
    def is_person(self) -> bool:
        return self.recognised or self.custody.holds_a_person

    @property
    def moving(self) -> bool:
        return math.hypot(*self.body.velocity_m_per_s) >= parameters.MOVING_M_PER_S

    @property
    def established(self) -> bool:
        return self.last_seen_s - self.first_seen_s >= parameters.CONFIRMED_S

    @property
    def confirmed(self) -> bool:
        return self.established or self.largest_l >= parameters.CONFIRMED_L

    def predicted_m(self, now_s: float) -> Floats:
        ahead_s = min(max(now_s - self.last_seen_s, 0.0), parameters.PREDICTION_S)
        return np.add(self.body.centre_m, np.multiply(self.body.velocity_m_per_s, ahead_s))

    def as_object(self) -> SceneObject:
        body = self.body
        return SceneObject(body.id, body.centre_m, body.box_m, body.volume_l, self.moving, body.voxels)


@dataclass(frozen=True, eq=False)
class Departure:
    """Space that a body no longer fills."""

    space: Voxels
    vanished: Track | None = None  # None where the body has moved on, walked out, or was never more than a speck
    shrank: bool = False


@dataclass(eq=False)
class Tracks:
    seen: list[Track] = field(default_factory=list)
    last_id: int = 0
    last_token: int = 0


class Tracker:
    def __init__(self, layout: Layout, grid: Grid, walking_m_per_s: float) -> None:
        self._grid, self._walking_m_per_s = grid, walking_m_per_s
        self._exits = layout.entrances
        self.state = Tracks()

    def update(
        self, bodies: Sequence[Body], now_s: float, lost: Sequence[Track], returning: Callable[[Person], Track | None]
    ) -> list[Departure]:
        """`returning` names a new body after one of the `lost`."""
        found = [describe(0, body.voxels, self._grid) for body in bodies]
        owners = self.associate(found, [body.recognised for body in bodies], now_s)
        departures = [
            Departure(
                track.fullest | track.voxels, track if track.confirmed and not self._walked_out(track, now_s) else None
            )
            for track in self.state.seen
            if track not in owners.values()
        ]
        elapsed_s = min((abs(now_s - track.last_seen_s) for track in self.state.seen), default=0.0)
        estates, self.state.seen = self._estates(found, owners), []
        pushers = [person for person, body in zip(found, bodies, strict=True) if body.recognised]
        for number, (body, person) in enumerate(zip(bodies, found, strict=True)):
            track = owners.get(number) or returning(person) or self.start_track(person, now_s)
            track.custody.inherit(estates[number] + [track.custody.tokens] * (number not in owners))
            if track.moving:
                track.came_m = _moved(track.came_m, track.body, person)
                track.has_walked |= math.hypot(*track.came_m) >= parameters.JITTER_M
                if body.person_share < parameters.ACCOMPANIED_SHARE and _is_apart(person, pushers):
                    track.custody.alone_m = _moved(track.custody.alone_m, track.body, person)
            departures += self._renew(track, person, now_s)
            track.person_share, track.changed = body.person_share, body.changed_share >= parameters.CHANGED_SHARE
            track.custody.recognised_maps += body.recognised
            self.state.seen.append(track)
        self.state.seen.sort(key=lambda track: track.body.id)
        self._claim([*lost, *(departure.vanished for departure in departures if departure.vanished)], elapsed_s)
        return departures

    def set_aside(self, body: Person, named_after: Track | None, tracks: Sequence[Track]) -> Track:
        """Stops following `tracks`, and returns one for the body that they make up, with nobody in it."""
        self.state.seen = [track for track in self.state.seen if track not in tracks]
        track = self.start_track(body, -math.inf)
        track.body = replace(track.body, id=(named_after or track).body.id, velocity_m_per_s=(0.0, 0.0, 0.0))
        return track

    def take_back(self, track: Track, now_s: float) -> None:
        track.first_seen_s, track.last_seen_s, track.largest_l = now_s, now_s, track.body.volume_l
        self.state.seen.append(track)

    def _estates(self, found: Sequence[Person], owners: dict[int, Track]) -> list[list[dict[int, Certainty]]]:
        """For each body, the tokens of the tracks out of which it may have come."""
        estates: list[list[dict[int, Certainty]]] = [[] for _ in found]
        for track in (track for track in self.state.seen if track.custody.tokens):
            near = track.voxels.dilate(self._grid.steps(parameters.OWN_SPACE_M))
            heirs = {number for number, person in enumerate(found) if near.contains(person.voxels).any()}
            # A name may jump to a newcomer, but someone who was standing there does not.
            if track.moving or not heirs:
                heirs |= {number for number, owner in owners.items() if owner is track}
            for number in heirs:
                estates[number].append(track.custody.tokens)
        return estates

    def _claim(self, lost: Sequence[Track], elapsed_s: float) -> None:
        """Someone is plainly a person if the person witness keeps saying so, or if they walk by themselves."""
        claimants, others = [], [track.custody for track in lost if track not in self.state.seen]
        for track in self.state.seen:
            custody, body = track.custody, track.body
            recognised = track.recognised and custody.recognised_maps >= parameters.RECOGNISED_MAPS
            recognised &= track.last_seen_s - track.first_seen_s >= parameters.RECOGNISED_S
            if recognised and track.moving and body.volume_l <= parameters.ONE_PERSON_L:
                custody.single_m += math.hypot(*body.velocity_m_per_s) * elapsed_s
            else:
                custody.single_m = 0.0
            apart = recognised and _is_apart(body, [its.body for its in self.state.seen if its is not track])
            if apart or (recognised and track.person_share >= parameters.SURE_SHARE):
                claimants.append((custody, Certainty.APART if apart else Certainty.SEEN))
            elif track.moving and math.hypot(*custody.alone_m) >= parameters.BY_ITSELF_M:
                claimants.append((custody, Certainty.SOMEBODY))
            else:
                others.append(custody)
            # A bed that is wheeled in may hold a patient, who may then be moved across under their cover.
            large = track.moving and body.volume_l >= parameters.STRETCHER_L and all(custody.tokens.values())
            if large and length_m(body.voxels, self._grid, parameters.TRIMMED_SHARE) >= parameters.STRETCHER_M:
                custody.tokens[self.new_token()] = Certainty.SOMEBODY
        claim(claimants, others, iter(self.new_token, None))

    def new_token(self) -> int:
        self.state.last_token += 1
        return self.state.last_token

    def associate(self, found: Sequence[Person], recognised: Sequence[bool], now_s: float) -> dict[int, Track]:
        """Nearest pairs first. A difference in size or kind counts as distance, so a fragment takes nobody's name."""
        pairs = []
        for track in self.state.seen:
            elapsed_s, place_m = min(abs(now_s - track.last_seen_s), parameters.PREDICTION_S), track.predicted_m(now_s)
            for number, person in enumerate(found):
                gap_m = math.dist(place_m[:2], person.centre_m[:2])
                reach_m = max(parameters.JITTER_M, self._walking_m_per_s * elapsed_s + parameters.STEP_SLACK_M)
                near = min(gap_m, math.dist(track.body.centre_m[:2], person.centre_m[:2])) <= reach_m
                if near or track.voxels.contains(person.voxels).any():
                    unlike_m = parameters.SIZE_COST_M * abs(math.log(person.volume_l / track.body.volume_l))
                    unlike_m += parameters.KIND_COST_M * (recognised[number] != track.is_person)
                    pairs.append((gap_m + unlike_m, number, track))
        owners: dict[int, Track] = {}
        for _, number, track in sorted(pairs, key=lambda pair: pair[0]):
            if number not in owners and track not in owners.values():
                owners[number] = track
        return owners

    def start_track(self, person: Person, now_s: float) -> Track:
        voxels, self.state.last_id = self._voxels(person), self.state.last_id + 1
        return Track(replace(person, id=self.state.last_id), now_s, now_s, voxels, voxels)

    def _voxels(self, person: Person) -> Voxels:
        return Voxels.at(self._grid.shape, person.voxels.copy())

    def _walked_out(self, track: Track, now_s: float) -> bool:
        """It stood in a way out, and its step since then has taken its centre there or beyond."""
        if not track.voxels & self._exits:
            return False
        (low, high), place_m = self._grid.bounds_m, track.predicted_m(now_s)
        return bool(self._grid.voxels_at(place_m.clip(low, high - 1e-6)[None]) & self._exits)

    def _renew(self, track: Track, person: Person, now_s: float) -> list[Departure]:
        elapsed_s, velocity = now_s - track.last_seen_s, np.array(track.body.velocity_m_per_s)
        voxels = self._voxels(person)
        # The centre of a body that splits or merges jumps, though nothing moves.
        part, whole = sorted((track.voxels, voxels), key=len)
        regrouped = len(part) < parameters.WHOLE_SHARE * len(whole) and len(
            part & whole
        ) >= parameters.STAYED_SHARE * len(part)
        if elapsed_s > 0 and not regrouped:
            measured = np.subtract(person.centre_m, track.body.centre_m) / elapsed_s
            velocity += (measured - velocity) * (1 - math.exp(-elapsed_s / parameters.VELOCITY_SMOOTHING_S))
        earlier, track.voxels = track.fullest, voxels
        stayed = earlier.dilate(self._grid.steps(parameters.OWN_SPACE_M)).contains(person.voxels).mean()
        track.body = replace(person, id=track.body.id, velocity_m_per_s=as_point(velocity))
        track.last_seen_s, track.largest_l = now_s, max(track.largest_l, person.volume_l)
        if stayed >= parameters.STAYED_SHARE and len(person.voxels) < len(earlier):
            return []
        track.fullest = track.voxels
        return [Departure(earlier, shrank=len(person.voxels) < parameters.SPLIT_SHARE * len(earlier))]


def _moved(so_far_m: tuple[float, float], before: Person, now: Person) -> tuple[float, float]:
    return so_far_m[0] + now.centre_m[0] - before.centre_m[0], so_far_m[1] + now.centre_m[1] - before.centre_m[1]


def _is_apart(body: Person, others: Sequence[Person]) -> bool:
    """None of the others is near enough to be pushing it."""
    gaps_m = (max(max(a - d, c - b) for a, b, c, d in zip(*body.box_m, *its.box_m, strict=True)) for its in others)
    return all(gap_m > parameters.PUSHING_M for gap_m in gaps_m)
