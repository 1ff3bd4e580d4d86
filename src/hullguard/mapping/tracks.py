"""Who is who from one map to the next, and where those may be who are no longer seen."""

import math
from dataclasses import dataclass, replace

import numpy as np

from hullguard.core.arrays import Floats, Ints, as_point
from hullguard.core.person import Person
from hullguard.geometry.voxels import Voxels, union
from hullguard.mapping.layout import Layout
from hullguard.mapping.persons import describe
from hullguard.mapping.vacancy import CROUCH_M, Vacancy
from hullguard.room.grid import Grid
from hullguard.room.safety_settings import WALKING_M_PER_S

JITTER_M = 0.5  # how far a body's centre may jump when part of it appears or goes
FOLLOWED_S = 1.0  # after this, a lost person is known again only by where they could have gone
BELIEVED_L, BELIEVED_S = 50.0, 0.4  # a body is remembered if it was ever this large, or lasted this long
WHOLE, STILL_M_PER_S = 0.8, 0.25  # a share of their largest volume; a speed
RECHECK_S = 0.5
_VELOCITY_S = 0.25


@dataclass(eq=False)
class Track:
    person: Person
    first_seen_s: float
    last_seen_s: float
    voxels: Voxels
    fullest: Voxels  # the most that was seen of them since they last moved
    largest_l: float = 0.0
    region: Voxels | None = None  # while lost: where their trunk may be

    def expected_m(self, now_s: float) -> Floats:
        return np.add(
            self.person.centre_m, np.multiply(self.person.velocity_m_per_s, min(now_s - self.last_seen_s, 0.5))
        )

    def partly_gone(self, near_people: Voxels) -> bool:
        """As when a blanket is drawn over them. Someone who walks leaves their last place all the time."""
        still = math.hypot(*self.person.velocity_m_per_s) < STILL_M_PER_S
        return (still or len(self.person.voxels) < WHOLE * len(self.fullest)) and bool(self.fullest - near_people)

    @property
    def established(self) -> bool:
        return self.last_seen_s - self.first_seen_s >= BELIEVED_S

    @property
    def confirmed(self) -> bool:
        return self.established or self.largest_l >= BELIEVED_L


class Tracks:
    def __init__(self, layout: Layout, grid: Grid) -> None:
        self._layout, self._grid, self.last_id = layout, grid, 0
        self._exits = layout.entrances.dilate(grid.steps(0.1))
        self.all: list[Track] = []
        self.asked_s = -math.inf

    @property
    def lost(self) -> list[Track]:
        return [track for track in self.all if track.region is not None]

    def expected(self) -> Voxels:
        """Where people were last seen."""
        return union((track.fullest for track in self.all if track.confirmed), self._grid.shape)

    def forget_the_unseen(self) -> None:
        self.all = [track for track in self.all if track.region is None]
        for track in self.all:
            track.fullest = track.voxels

    def update(
        self, bodies: list[Ints], near_people: Voxels, now_s: float, steps: int, vacancy: Vacancy
    ) -> tuple[Voxels, dict[int, Voxels]]:
        """Returns the space to keep for those who are partly covered, and by id for those who are lost."""
        found = [describe(0, body, self._grid) for body in bodies]
        owners = self.associate(found, now_s)
        for track in self.all:
            if track not in owners.values():
                self._lose(track, near_people, steps, vacancy)
        for number, person in enumerate(found):
            track = (
                owners.get(number) or self._returning(person, near_people, vacancy) or self.start_track(person, now_s)
            )
            self._renew(track, person, now_s)
        self.all = [track for track in self.all if track.region is None or track.region]
        kept = Voxels.none(self._grid.shape)
        for track in self.all:
            if track.region is None and track.partly_gone(near_people):
                # Keeping all of it is safe, so the costly question of what is empty is not asked on every frame.
                if abs(now_s - self.asked_s) >= RECHECK_S or now_s == self.asked_s:
                    track.fullest, self.asked_s = track.fullest & (vacancy.doubtful | near_people), now_s
                kept |= track.fullest
        # Limbs reach from a trunk through whatever is not shown to be empty.
        limbs, regions = self._grid.steps(max(CROUCH_M)), {t.person.id: t.region for t in self.lost if t.region}
        lost = {
            who: region.dilate(limbs, vacancy.doubtful & self._layout.passable).dilate(1)
            for who, region in regions.items()
        }
        return kept.dilate(1), lost

    def gone_for_long(self, now_s: float) -> set[int]:
        return {track.person.id for track in self.lost if now_s - track.last_seen_s > FOLLOWED_S}

    def carry(self, place: Voxels, steps: Ints) -> None:
        def moved(voxels: Voxels) -> Voxels:
            return (voxels - place) | self._grid.voxels_at(self._grid.centres_m((voxels & place).indices() + steps))

        for track in self.all:
            track.fullest, track.region = moved(track.fullest), track.region and moved(track.region)
            if track.region and len(track.voxels & place) > len(track.voxels) / 2:
                track.voxels = moved(track.voxels)
                track.person = (
                    describe(track.person.id, track.voxels.indices(), self._grid) if track.voxels else track.person
                )

    def persons(self, near_people: Voxels) -> tuple[Person, ...]:
        """Someone who is lost in the midst of another's body may have been a part of it, and is not counted twice."""
        missing = [t for t in self.lost if t.established and near_people.contains(t.person.voxels).mean() < 0.3]
        persons = [t.person for t in self.all if t.region is None] + [replace(t.person, seen=False) for t in missing]
        return tuple(sorted(persons, key=lambda person: person.id))

    def _voxels(self, person: Person) -> Voxels:
        return Voxels.at(self._grid.shape, person.voxels.copy())

    def associate(self, found: list[Person], now_s: float) -> dict[int, Track]:
        """Nearest pairs first. A difference in size counts as distance, so a fragment takes nobody's identity."""
        pairs = []
        for track in self.all:
            unseen_s, (x, y, _) = now_s - track.last_seen_s, track.expected_m(now_s)
            for number, person in enumerate(found if track.region is None or unseen_s <= FOLLOWED_S else ()):
                gap_m = math.dist((x, y), person.centre_m[:2])
                if gap_m <= JITTER_M + WALKING_M_PER_S * min(unseen_s, FOLLOWED_S):
                    unlike = 0.2 * abs(math.log(person.volume_l / track.person.volume_l))
                    pairs.append((gap_m + unlike + 0.2 * (track.region is not None), number, track))
        owners: dict[int, Track] = {}
        for _, number, track in sorted(pairs, key=lambda pair: pair[0]):
            if number not in owners and track not in owners.values():
                owners[number] = track
        return owners

    def _lose(self, track: Track, near_people: Voxels, steps: int, vacancy: Vacancy) -> None:
        if track.region is None:
            if not track.confirmed or self._walked_out(track):
                track.region = Voxels.none(self._grid.shape)
                return
            track.region = track.fullest | track.voxels
        # Between two frames they may have crossed any floor. They do not travel inside another person's hull, though.
        reached = (track.region.dilate(steps, self._layout.passable) - near_people) | track.region
        track.region = reached & vacancy.possibly_occupied

    def _walked_out(self, track: Track) -> bool:
        at_exit = self._exits.contains(track.person.voxels)
        if at_exit.mean() < 0.15:
            return False
        place_m, (low, high) = self._grid.centres_m(track.person.voxels[at_exit]).mean(axis=0), self._grid.bounds_m
        gaps_m = np.array([place_m - low, high - place_m])[:, :2]
        side, axis = np.unravel_index(gaps_m.argmin(), gaps_m.shape)
        return bool(gaps_m.min() < 0.5 and track.person.velocity_m_per_s[axis] * (2 * side - 1) > 0.15)

    def _returning(self, person: Person, near_people: Voxels, vacancy: Vacancy) -> Track | None:
        """A lost person who could have got here, unless their last place still looks taken: then this is another."""
        near = self._voxels(person).dilate(self._grid.steps(JITTER_M)) if self.lost else None
        for track in sorted(self.lost, key=lambda track: math.dist(track.person.centre_m, person.centre_m)):
            if near and track.region and track.region & near:
                still_taken = (track.fullest & vacancy.suspicious) - near_people.dilate(self._grid.steps(0.2))
                if len(still_taken) < 0.1 * len(track.fullest):
                    return track
        return None

    def start_track(self, person: Person, now_s: float) -> Track:
        voxels, self.last_id = self._voxels(person), self.last_id + 1
        self.all.append(Track(replace(person, id=self.last_id), now_s, now_s, voxels, voxels))
        return self.all[-1]

    def _renew(self, track: Track, person: Person, now_s: float) -> None:
        elapsed_s, velocity = now_s - track.last_seen_s, np.array(track.person.velocity_m_per_s)
        if elapsed_s > 0:
            measured = np.subtract(person.centre_m, track.person.centre_m) / elapsed_s
            velocity += (measured - velocity) * (1 - math.exp(-elapsed_s / _VELOCITY_S))
        moved = track.fullest.dilate(self._grid.steps(0.1)).contains(person.voxels).mean() < 0.6
        track.voxels = self._voxels(person)
        if moved or len(person.voxels) >= len(track.fullest):
            track.fullest = track.voxels
        track.person = replace(person, id=track.person.id, velocity_m_per_s=as_point(velocity))
        track.last_seen_s, track.region, track.largest_l = now_s, None, max(track.largest_l, person.volume_l)
