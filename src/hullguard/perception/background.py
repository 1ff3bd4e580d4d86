"""One camera's change witness: it compares each picture with the empty view, and keeps that view up to date."""

import math
from collections import deque
from dataclasses import dataclass, replace

import cv2
import numpy as np

from hullguard.core.arrays import Bools, Mask, Picture
from hullguard.core.observation import AS_LEARNT, NO_EMPTY_VIEW, UNKNOWN, Frame, Observation
from hullguard.faults import FaultKind
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.resize import resized
from hullguard.geometry.voxels import Voxels
from hullguard.perception import empty_view, parameters
from hullguard.perception.camera_file import CameraFile
from hullguard.perception.change import ChangeNetwork
from hullguard.perception.empty_view import EmptyView
from hullguard.perception.footprints import Footprints
from hullguard.perception.lightings import Lightings
from hullguard.perception.regions import Confirmation, RegionsOfInterest
from hullguard.perception.robot_pixels import ROBOT_MISSING, RobotPixels
from hullguard.room.camera import Camera
from hullguard.room.coverage import mask_size
from hullguard.room.room import Room

_MARGIN = np.ones((2 * parameters.LEARNING_MARGIN_PX + 1,) * 2, np.uint8)
_ROBOT_MARGIN = np.ones((2 * parameters.ROBOT_MARGIN_PX + 1,) * 2, np.uint8)


@dataclass(frozen=True, eq=False)
class Sample:
    """A picture with what was found in it, all at the size of a mask."""

    time_s: float
    picture: Picture
    changed: Mask
    robots: Mask
    person: Mask
    borrowed: Bools  # compared with the view of another light, for want of one in its own
    doubtful: Mask  # 1 where no new lighting is learnt: in a black patch, or within reach of a body

    def with_person(self, mask: Mask) -> "Sample":
        return replace(self, person=resized(mask, (self.changed.shape[1], len(self.changed))).copy())


class BackgroundModel:
    """A view is `confirmed` if it goes back to footage of the empty room or to an operator's word. Until then it is
    learnt on the person witness's word: it can add to what that witness finds, and is not stored."""

    def __init__(self, camera: Camera, room: Room, network: ChangeNetwork) -> None:
        self._network, self._live, self.size_wh = network, room.live, mask_size(camera, room.grid)
        self._delay_s = room.settings.cameras[camera.name].delay_s if room.live else 0.0
        self._stills = room.settings.stills
        self._footprints, self._file = Footprints(camera, room, self.size_wh), None
        stored = None
        if room.live and room.settings.calibration:
            # What was learnt beyond the bounds may lie inside other bounds.
            tied_to = room.grid.bounds_m, self.size_wh
            self._file = CameraFile(room.folder / empty_view.FOLDER, camera, empty_view.FORMAT, *tied_to)
            stored = self._file.load(
                "an empty view (delete the file, then confirm that the room is empty)", empty_view.from_arrays
            )
        self.lightings, self.confirmed = Lightings(self.size_wh, *stored or ([],)), bool(stored and stored[0])
        self._robots: deque[tuple[float, Mask]] = deque()
        self._robot_judge, self._missing = RobotPixels(camera), np.zeros(self.size_wh[::-1], bool)
        self._latest: Sample | None = None  # the last healthy picture
        self._waiting: tuple[Sample, Voxels] | None = None  # a picture, and all that was occupied since before it
        self._last_learnt: Picture | None = None
        self._saved_pixels = 0
        self._taken_before: Mask | None = None  # what was kept out when infrared began to be compared with colour
        self.stirred_s = -math.inf  # when something last moved in a light in which no map can be made
        self._steady_s, self._saved_s = np.zeros(self.size_wh[::-1], np.float32), -math.inf
        self._changed_s = -math.inf  # when the light last changed
        self._before_change: Sample | None = None  # the last healthy picture until then
        self._by_light: Bools = np.zeros(self.size_wh[::-1], bool)  # the marks that came with the light

    @property
    def view(self) -> EmptyView:
        return self.lightings.view

    @property
    def usable(self) -> bool:
        """A camera that missed the confirmation is blind until it has learnt enough on the other cameras' word."""
        return not self.confirmed or any(_shows_enough(view) for view in self.lightings.views)

    def fault(self, sample: Sample) -> FaultKind | None:
        if not self.usable:
            return FaultKind.UNTRUSTED
        if not (self.confirmed and sample.borrowed.any()):
            return None
        marked = (sample.changed >= parameters.FAINT_LEVEL) | (self._by_light & (sample.changed == UNKNOWN))
        unmatched = sample.borrowed & marked & (sample.person < parameters.FAINT_LEVEL)
        failed = np.count_nonzero(unmatched) > parameters.MAX_UNMATCHED_SHARE * unmatched.size
        return FaultKind.UNFAMILIAR_LIGHT if failed else None

    def compare(self, frame: Frame, robots: Mesh, posed_s: float, regions: RegionsOfInterest) -> Sample:
        """The frame has twice the size of a mask. `robots` stand as they did at `posed_s`, which in a live room is
        after the picture was taken."""
        small, shown = resized(frame.picture, self.size_wh), self._robot_pixels(robots, frame.capture_time_s, posed_s)
        now, before = EmptyView(small, 1 - shown), self.view
        if self.lightings.choose(now) and self.lightings.views and not self._stills:
            self._changed_s = frame.capture_time_s
        if self.view is not before:
            self._waiting = None
        found, compared, borrowed, infrared = self._matched(now)
        by_light = self._note_marks(found, frame.capture_time_s)
        if not infrared:
            self._taken_before = None
        elif self._taken_before is None and regions.occupied is not None:  # once, so that it can't feed on itself
            self._taken_before = self._footprints.of_voxels(regions.occupied)
        near = np.zeros_like(compared) if self._taken_before is None else self._taken_before.copy()
        black = self.lightings.gone_black(now)
        for body in regions.candidates if borrowed.any() or by_light.any() else ():
            near |= self._footprints.around(body.points_m, parameters.BODY_REACH_M)
        doubtful = black | (near & borrowed)
        unjudged = UNKNOWN if self.confirmed else NO_EMPTY_VIEW
        changed = np.full(compared.shape, unjudged, np.uint8)
        cv2.copyTo(found if self.confirmed else np.maximum(found, AS_LEARNT), compared, changed)
        # In infrared, an arm can look just as the wall does in colour.
        unproved = (doubtful if infrared else black) > (changed >= parameters.FAINT_LEVEL)
        if by_light.any():  # the edges of new shadows would seem to be people, whom nobody then sees leave
            unproved |= (by_light & (changed >= parameters.MIN_CHANGE_LEVEL)) > (near | _solid(changed))
        changed[unproved | _fringes(changed, compared)] = unjudged
        return Sample(frame.capture_time_s, small, changed, shown, np.zeros_like(changed), borrowed > 0, doubtful)

    def with_robot_levels(self, seen: Observation, robots: Mesh) -> Observation:
        """Says in the latest picture's observation whether the robots show where they must."""
        sample = self._latest
        if not (len(robots.faces) and sample and sample.time_s == seen.capture_time_s and seen.changed is not None):
            return seen
        must = self._footprints.of_robots(robots) > (sample.person >= parameters.SURE_LEVEL)
        for _, pixels in self._robots:  # whenever the picture was taken
            must &= pixels > 0
        now, relit_s = EmptyView(sample.picture, must.view(np.uint8)), self._changed_s + parameters.LIGHT_CHANGE_S
        levels = self._robot_judge.levels(now, self.view, robots, sample.time_s, relit_s)
        levels *= seen.changed <= UNKNOWN
        self._missing = levels == ROBOT_MISSING
        return replace(seen, changed=cv2.max(seen.changed, levels))

    def _matched(self, now: EmptyView) -> tuple[Mask, Mask, Mask, bool]:
        """The marks, the pixels compared, those of them for which the view of another light had to serve, and whether
        only one of the two lights is infrared."""
        own = self.view.known & now.known
        missing: Mask = (self.lightings.known & now.known) - own
        if not (missing.any() and (missing & cv2.erode(now.known, _ROBOT_MARGIN)).any()):  # a robot's rim can wait
            return self._found(now.picture, self.view, own), own, np.zeros_like(own), False
        lender = self.lightings.lender(missing, now)
        borrowed: Mask = missing & lender.known
        found = self._found(now.picture, lender, lender.known & now.known)
        infrared = lender.monochrome != now.monochrome
        if (
            infrared or (own > lender.known * (found < parameters.FAINT_LEVEL)).any()
        ):  # else one run will do, as for hours beside a patient
            found = cv2.max(self._found(now.picture, self.view, own), found * cv2.dilate(borrowed, _MARGIN))
        return found, own | borrowed, borrowed, infrared

    def _note_marks(self, found: Mask, time_s: float) -> Bools:
        """Those that came with the last change of light, and have stayed."""
        before, window_s = self._before_change, parameters.LIGHT_CHANGE_S
        if not abs(time_s - self._changed_s) <= window_s:
            self._before_change = None
            if self._by_light.any():
                self._by_light = self._by_light & (cv2.dilate(found, _MARGIN) > 0)
        elif (before := before or self._latest) and abs(self._changed_s - before.time_s) <= window_s:
            self._before_change = before
            earlier = cv2.dilate(before.changed, _MARGIN) >= parameters.MIN_CHANGE_LEVEL
            self._by_light = (cv2.dilate(found, _MARGIN) > 0) > earlier
        else:  # anything may have been moved unseen
            self._by_light = np.zeros_like(self._by_light)
        return self._by_light

    def _found(self, picture: Picture, view: EmptyView, compared: Mask) -> Mask:
        return self._network.mask(picture, view.picture, compared) * compared if compared.any() else compared

    def take_footage(self, picture: Picture) -> None:
        width, height = self.size_wh  # scaled in the same two steps as every later picture
        small = resized(resized(picture, (2 * width, 2 * height)), self.size_wh)
        self.lightings, self.confirmed = (
            Lightings(self.size_wh, [EmptyView(small, np.ones_like(self.view.known))]),
            True,
        )

    def forget_robots(self, robots: Mesh) -> None:
        """They stood like this in the footage of the empty room."""
        pixels = self._footprints.of_robots(robots, parameters.ROBOT_EDGE_PX)
        self.lightings.views[0] = self.lightings.views[0].without(pixels)

    def has_picture_at(self, time_s: float) -> bool:
        window_s = parameters.CONFIRMATION_S + self._delay_s
        return self._latest is not None and abs(self._latest.time_s - time_s) <= window_s

    def confirm(self, confirmation: Confirmation | None) -> None:
        """Other cameras vouch for the room from now on. The word holds for this one only if it saw that moment."""
        if not self.confirmed:
            self.lightings, self.confirmed = Lightings(self.size_wh, []), True
        self._waiting = None
        if confirmation and (sample := self._latest) and self.has_picture_at(confirmation.time_s):
            free = self._free(sample, confirmation.occupied)
            # What differs here has come or gone in every light, unless it is the light's own doing.
            differs = (sample.changed >= parameters.FAINT_LEVEL) > (self._by_light & sample.borrowed)
            differs |= self.view.unlike(sample.picture)  # the network may miss what has gone
            stale = cv2.dilate(differs.view(np.uint8), _MARGIN, iterations=2) & free
            # The view may hold a robot that stood elsewhere than was thought when it was taken.
            kept = self.view.replaced(sample.picture, free).without(self._missing.view(np.uint8))
            self.lightings.confirm(kept, stale)
            self._changed_s, self._by_light = -math.inf, np.zeros_like(self._by_light)  # all that shows from now is new
            self._save(confirmation.time_s)

    def learn(self, healthy: Sample | None, regions: RegionsOfInterest) -> None:
        """Takes each new picture, or None for one that is at fault, with the map from before it.

        A picture is learnt a moment later, and only where the room was free in every map from before it until then.
        """
        earlier, self._latest = self._latest, healthy
        if earlier and healthy and self.fault(healthy) is FaultKind.UNFAMILIAR_LIGHT and _moved(earlier, healthy):
            self.stirred_s = healthy.time_s
        if healthy is None:
            self._by_light = np.zeros_like(self._by_light)
        if healthy is None or regions.occupied is None:
            self._waiting = None
            return
        if self._waiting is None and earlier and not self.lightings.views and regions.time_s >= earlier.time_s:
            self._take(earlier, regions.occupied, 0.0)  # the first view can't wait: someone may be about to come in
        sample, occupied = self._waiting or (healthy, regions.occupied)
        self._waiting = sample, occupied | regions.occupied
        if regions.time_s - sample.time_s >= parameters.LEARNING_WAIT_S:
            self._take(*self._waiting, min(healthy.time_s - sample.time_s, parameters.MAX_STEADY_STEP_S))
            self._waiting = healthy, regions.occupied
        elif healthy.time_s < sample.time_s:  # the clock has jumped back
            self._waiting = None

    def _take(self, sample: Sample, occupied: Voxels, elapsed_s: float) -> None:
        view, free = self.view, self._free(sample, occupied) > sample.doubtful
        marked = cv2.dilate(sample.changed, _MARGIN) >= parameters.FAINT_LEVEL
        # A cloth can seem to change the light, but it can't switch the camera to infrared.
        free = free > _vast(marked if self._taken_before is None else marked > self._by_light)
        if not self.confirmed:
            # Where the person witness sees someone who looks like the view, the view has taken them in.
            alike = (sample.person >= parameters.SURE_LEVEL) > marked
            if (absorbed := cv2.erode(alike.view(np.uint8), _MARGIN)).any():
                view = view.without(cv2.dilate(absorbed, _MARGIN, iterations=3))
        # What has changed on a free ray lies beyond the bounds. It is learnt once it has stayed put, as a door does.
        before, self._last_learnt = self._last_learnt, sample.picture
        moved = cv2.absdiff(sample.picture, sample.picture if before is None else before)
        steady = cv2.inRange(moved, (0, 0, 0), (parameters.STEADY_LEVELS,) * 3) > 0
        self._steady_s = (self._steady_s + np.float32(elapsed_s)) * (steady & free & marked)
        known, unchanged = view.known > 0, free > marked
        new_light = (sample.borrowed | self._by_light) & (self._steady_s >= parameters.NEW_LIGHT_STEADY_S)
        taken = (unchanged > known) | new_light | (self._steady_s >= parameters.STEADY_S)
        view = view.updated(sample.picture, taken.view(np.uint8), (unchanged & known).view(np.uint8))
        if self.view.known.any() or not self.usable or not self.lightings.views or self._is_a_lighting(view):
            self.lightings.keep(view)
        # A gap that is left in the stored view would be a hiding place after a restart.
        grown = self._known_pixels() > self._saved_pixels
        if abs(sample.time_s - self._saved_s) >= (parameters.FILLED_SAVING_S if grown else parameters.SAVING_S):
            self._save(sample.time_s)

    def _is_a_lighting(self, view: EmptyView) -> bool:
        """Enough of it is known to tell it from others, and it is no passing stage of a fade."""
        latest = EmptyView(self._latest.picture, view.known) if self._latest else None
        return _shows_enough(view) and latest is not None and view.light_distance(latest) < parameters.LIGHT_STEP

    def _known_pixels(self) -> int:
        return sum(cv2.countNonZero(view.known) for view in self.lightings.views)

    def _free(self, sample: Sample, occupied: Voxels) -> Mask:
        """1 where the pixel's whole ray inside the bounds is free, and it shows neither a person nor a robot."""
        people = (cv2.dilate(sample.person, _MARGIN) >= parameters.FAINT_LEVEL).view(np.uint8)
        return 1 - cv2.max(self._footprints.of_voxels(occupied) | people, cv2.dilate(sample.robots, _MARGIN))

    def _robot_pixels(self, robots: Mesh, time_s: float, posed_s: float) -> Mask:
        """Wherever the robots have been since the picture may have been taken."""
        shown = self._footprints.of_robots(robots, parameters.ROBOT_EDGE_PX)
        if not self._live:
            return shown
        self._robots.append((posed_s, shown))
        while len(self._robots) > 1 and not time_s <= self._robots[1][0] <= posed_s:
            self._robots.popleft()
        return np.bitwise_or.reduce([pixels for _, pixels in self._robots])

    def _save(self, time_s: float) -> None:
        if self._file and self.confirmed and self.usable:
            self._saved_s, self._saved_pixels = time_s, self._known_pixels()
            arrays = empty_view.to_arrays(self.lightings.views, self.lightings.brightest)
            self._file.save(arrays, "After a restart, the room must be confirmed to be empty again.")


def _moved(before: Sample, now: Sample) -> bool:
    differs = cv2.absdiff(before.picture, now.picture).max(axis=2) >= parameters.UNLIKE_LEVELS
    differs = differs > cv2.dilate(cv2.max(before.robots, now.robots), _ROBOT_MARGIN)
    return bool(cv2.erode(differs.view(np.uint8), np.ones((2, 2), np.uint8)).any())


def _vast(marked: Bools) -> Bools:
    """The marked areas that are too large for a door or a shadow, and may be something in front of the lens."""
    limit = parameters.MAX_LEARNT_SHARE * marked.size
    if np.count_nonzero(marked) < limit / 2:
        return np.zeros_like(marked)
    closed = cv2.morphologyEx(marked.view(np.uint8), cv2.MORPH_CLOSE, _MARGIN, iterations=4)
    outlines = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.fillPoly(np.zeros_like(closed), [its for its in outlines if cv2.contourArea(its) >= limit], 1) > 0


def _solid(changed: Mask) -> Mask:
    """1 on and near the marks that are thick enough to be a body."""
    thick = cv2.erode((changed >= parameters.SURE_LEVEL).view(np.uint8), np.ones((parameters.SOLID_PX,) * 2, np.uint8))
    return cv2.dilate(thick, np.ones((2 * parameters.SOLID_REACH_PX + 1,) * 2, np.uint8))


def _shows_enough(view: EmptyView) -> bool:
    return cv2.mean(view.known)[0] >= parameters.MIN_KNOWN_SHARE


def _fringes(changed: Mask, compared: Mask) -> Bools:
    """The marks that hug a robot, and are no part of anything that reaches farther out."""
    marked, inner = (changed >= parameters.FAINT_LEVEL).view(np.uint8), cv2.erode(compared, _ROBOT_MARGIN)
    return marked > cv2.dilate(cv2.min(marked, inner), _ROBOT_MARGIN)
