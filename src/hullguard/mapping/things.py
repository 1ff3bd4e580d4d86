"""A connected part of `keep_out` that nobody attends, and what its shape and its pixels say about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hullguard.core.occupants import ObjectKind
from hullguard.geometry.voxels import Voxels
from hullguard.mapping import parameters
from hullguard.mapping.layout import Layout, half_sides
from hullguard.mapping.outline import Outline, Witnessed, areas_m2, marked, recognised, stirred
from hullguard.mapping.persons import length_m
from hullguard.mapping.tracking import Track
from hullguard.perception.parameters import MIN_CAMERAS


@dataclass(frozen=True, eq=False)
class Instant:
    time_s: float
    elapsed_s: float
    views: Mapping[str, Witnessed]  # of the healthy cameras
    shown: Voxels  # what this instant keeps out, without the past
    hull: Voxels  # of that, the bodies and what the cameras agree on
    not_cleared: Voxels
    vacated: Voxels  # by declared furniture that the empty views still show


@dataclass(eq=False)
class Thing:
    track: Track  # of its hull
    space: Voxels
    outlines: dict[str, Outline]  # by camera
    since_s: float  # when it was taken up, or last judged
    looked_s: float
    kind: ObjectKind = ObjectKind.POSSIBLE_PERSON
    glimpsed_s: float = 0.0  # for how long the person witness has marked it of late
    recognised_s: float = 0.0  # the same, in two cameras
    hangs: bool = False  # accepted although the person witness takes it for someone

    @classmethod
    def of(cls, track: Track, space: Voxels, now: Instant, others: Voxels) -> "Thing":
        thing = cls(track, space, {}, now.time_s, now.time_s)
        thing.look(now, others)
        return thing

    def look(self, now: Instant, others: Voxels) -> None:
        """`others` are those who pass. What they hide, and what a blind camera would show, is noted later."""
        self.looked_s = now.time_s
        for name, view in now.views.items():
            if name not in self.outlines:
                self.outlines[name] = Outline.of(view, self.space)
            self.outlines[name].fill_in(view, others)

    @property
    def settled(self) -> bool:
        return self.kind is not ObjectKind.POSSIBLE_PERSON

    def is_due(self, now: Instant) -> bool:
        return abs(now.time_s - self.since_s) >= parameters.SETTLING_S

    def has_stirred(self, now: Instant, others: Voxels) -> bool:
        """One camera's mask wavers whenever a robot passes, so it takes two where more than two show the thing."""
        flips = sum(its >= parameters.STIRRED_M2 for its in areas_m2(stirred, self.outlines, now.views, others))
        return flips > 1 or (flips == 1 and self.cameras_that_show_it(now, others) <= MIN_CAMERAS)

    def cameras_that_show_it(self, now: Instant, others: Voxels) -> int:
        return sum(its > 0 for its in areas_m2(marked, self.outlines, now.views, others))

    def cameras_with_a_person(self, now: Instant, others: Voxels) -> int:
        return sum(its >= parameters.HEAD_M2 for its in areas_m2(recognised, self.outlines, now.views, others))

    def can_hold_an_infant(self, now: Instant, layout: Layout) -> bool:
        """Together with the unseen space beside it. At a way in, the rest of someone may be beyond the bounds."""
        grid = layout.grid
        if len(self.space) * grid.voxel_l > parameters.SMALL_SPACE_L:  # the hull of someone in camouflage is small too
            return True
        room = self.track.voxels.dilate(grid.steps(parameters.ARM_REACH_M), now.not_cleared & layout.passable)
        inner = room.erode(half_sides(parameters.HEAD_M, grid)).indices()
        longest_m = max(length_m(inner, grid), float(np.ptp(inner[:, 2])) * grid.voxel_m) if len(inner) else 0.0
        return bool(room & layout.entrances) or longest_m >= parameters.INFANT_M

    def can_hold_someone_lying(self, bodies: Voxels, now: Instant, others: Voxels, layout: Layout) -> bool:
        """It is on a bed or as long as one, and is not flat."""
        grid, hull = layout.grid, self.track.voxels
        # A hull is far longer than its body, and the place that furniture has left is no body at all.
        body = ((bodies or hull) - now.vacated.dilate(grid.steps(parameters.ARM_REACH_M))).indices()
        long = len(body) > 0 and length_m(body, grid, parameters.TRIMMED_SHARE) >= parameters.BED_LENGTH_M
        if not (long or len(hull & layout.beds) >= parameters.ORIGIN_SHARE * len(hull)):
            return False
        # Something flat shows no more than the layer of it that lies on the surface, and has no room for a trunk.
        head, trunk = (
            (hull - layout.skin).erode(half_sides(its, grid)) for its in (parameters.HEAD_M, parameters.LYING_M)
        )
        raised = areas_m2(marked, self.outlines, now.views, others | hull & layout.skin)
        return bool(trunk or (head and sum(raised) >= parameters.RAISED_M2))


def hangs(track: Track, layout: Layout) -> bool:
    """Like clothes on a hook: upright, slight, with nothing under it, and never seen to walk."""
    *plan_m, height_m = (high - low for low, high in zip(*track.body.box_m, strict=True))
    slight = track.body.volume_l <= parameters.HANGING_L and height_m >= parameters.UPRIGHT_SHARE * max(plan_m)
    return slight and not (track.moving or track.has_walked or track.voxels & layout.supported - layout.surfaces)


def hangs_on_a_wall(track: Track, layout: Layout) -> bool:
    """A child on a stool that nobody declared hangs too, but is not so thin."""
    if not hangs(track, layout):
        return False
    walls = (layout.surfaces | layout.grid.sides()).dilate(layout.grid.steps(parameters.HANGING_DEPTH_M))
    return len(track.voxels - walls) <= parameters.TRIMMED_SHARE * len(track.voxels)


def tracks_in(thing: Thing, tracks: Sequence[Track]) -> list[Track]:
    return [track for track in tracks if track.voxels & thing.space]
