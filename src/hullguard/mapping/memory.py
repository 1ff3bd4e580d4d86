"""Space in which somebody was, and which has not been seen clear since. It belongs to places, not to names."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hullguard.core.occupants import Person
from hullguard.geometry.voxels import Voxels, union
from hullguard.mapping import parameters
from hullguard.mapping.layout import Layout, half_sides
from hullguard.mapping.persons import describe
from hullguard.mapping.tracking import Departure, Track
from hullguard.mapping.vacancy import Vacancy
from hullguard.room.grid import Grid


@dataclass(eq=False)
class Loss:
    middles: Voxels  # where the trunk may be by now
    track: Track | None = None  # who it probably is
    merged: bool = False  # it vanished inside another body


class Memory:
    def __init__(self, layout: Layout, grid: Grid) -> None:
        self._layout, self._grid = layout, grid
        self.losses: list[Loss] = []

    def update(self, departures: Sequence[Departure], near_bodies: Voxels, steps: int, vacancy: Vacancy) -> None:
        """`steps` is how far someone may have walked since the last map."""
        for departure in departures:
            if track := departure.vanished:
                merged = near_bodies.contains(track.body.voxels).mean() >= parameters.MERGED_SHARE
                self.losses.append(Loss(departure.space, track, bool(merged)))
        vacated = union((its.space for its in departures if not its.vanished), self._grid.shape)
        # Space without a name is kept as one, so that its number stays bounded.
        nameless = union((loss.middles for loss in self.losses if not loss.track), self._grid.shape)
        self.losses = [loss for loss in self.losses if loss.track]
        if nameless := nameless | vacancy.left_behind(vacated - near_bodies) | (vacancy.coming_in() - near_bodies):
            self.losses.append(Loss(nameless))
        for loss in self.losses:
            # Between two frames they may have crossed any floor. They do not travel inside another body, though.
            reached = loss.middles.dilate(steps, self._layout.passable) - near_bodies
            # Out of sight they need room to crouch, unless it is the very place at which they were.
            stays = vacancy.still_occupied & (vacancy.seen | loss.track.fullest if loss.track else vacancy.seen)
            loss.middles = ((reached | loss.middles) & vacancy.possibly_occupied) | (loss.middles & stays)
        self.losses = [loss for loss in self.losses if loss.middles]

    def spaces(self, vacancy: Vacancy) -> list[tuple[Track | None, Voxels]]:
        """Each loss with its place, and with the limbs that could reach out of it unseen."""
        limbs, spaces = self._grid.steps(max(parameters.CROUCH_M)), []
        for loss in self.losses:
            trunks = loss.middles.dilate(half_sides(parameters.TRUNK_M, self._grid))
            body = trunks | (loss.track.fullest & vacancy.lastingly_doubtful) if loss.track else trunks
            spaces.append((loss.track, (body | loss.middles.dilate(limbs, vacancy.could_hide_limbs)).dilate(1)))
        return spaces

    def hidden_parts(self, tracks: Sequence[Track], near_bodies: Voxels, vacancy: Vacancy) -> Voxels:
        """What no longer shows of bodies that have stayed, as when a blanket is drawn over them. Trims the tracks."""
        kept = Voxels.none(self._grid.shape)
        for track in tracks:
            # Someone who walks leaves their last place all the time.
            shrunk = len(track.voxels) < parameters.WHOLE_SHARE * len(track.fullest)
            if (shrunk or not track.moving) and track.fullest - near_bodies:
                track.fullest &= vacancy.lastingly_doubtful | near_bodies
                if track.fullest - near_bodies:
                    kept |= track.fullest - track.voxels
        return kept.dilate(1)

    def claim(self, body: Person, now_s: float, near_bodies: Voxels, vacancy: Vacancy) -> Loss | None:
        """Takes out the loss that a new body explains. The caller must treat its space as a departure."""
        named = [(loss, loss.track) for loss in self.losses if loss.track]
        if not named:
            return None
        near = Voxels.at(self._grid.shape, body.voxels.copy()).dilate(self._grid.steps(parameters.JITTER_M))
        for loss, track in sorted(named, key=lambda pair: math.dist(pair[1].body.centre_m, body.centre_m)):
            if loss.middles & near:
                taken = (track.fullest & vacancy.looks_taken) - near_bodies
                has_left = loss.merged or len(taken) < parameters.STILL_TAKEN_SHARE * len(track.fullest)
                if has_left or _off_course_m(track, body, now_s) <= parameters.JITTER_M:
                    self.losses.remove(loss)
                    return loss
        return None

    def missing_persons(self, near_bodies: Voxels) -> list[Person]:
        """Someone who is lost in the midst of another's body may have been a part of it, and is not counted twice."""
        return [
            replace(track.body, seen=False)
            for track in (loss.track for loss in self.losses)
            if track and track.is_person and track.established
            if near_bodies.contains(track.body.voxels).mean() < parameters.MERGED_SHARE
        ]

    def carry(self, moved: Callable[[Voxels], Voxels]) -> None:
        for loss in self.losses:
            loss.middles = moved(loss.middles)
            if (track := loss.track) and (voxels := moved(track.voxels)):
                track.voxels, track.fullest = voxels, moved(track.fullest)
                track.body = describe(track.body.id, voxels.indices(), self._grid)


def _off_course_m(track: Track, body: Person, now_s: float) -> float:
    """In plan, from the line along which the track was going."""
    course_m = np.linspace(track.body.centre_m, track.predicted_m(now_s), 9)
    return float(np.linalg.norm((course_m - body.centre_m)[:, :2], axis=1).min())
