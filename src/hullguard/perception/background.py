"""One camera's change witness: it compares each picture with the empty view, and keeps that view up to date."""

import math
from collections import deque
from dataclasses import dataclass, replace

import cv2
import numpy as np

from hullguard.core.arrays import Bools, Mask, Picture
from hullguard.core.observation import AS_LEARNT, NO_EMPTY_VIEW, UNKNOWN, Frame
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.resize import resized
from hullguard.geometry.voxels import Voxels
from hullguard.perception import empty_view, parameters
from hullguard.perception.camera_file import CameraFile
from hullguard.perception.change import ChangeNetwork
from hullguard.perception.empty_view import EmptyView
from hullguard.perception.footprints import Footprints
from hullguard.perception.regions import Confirmation, RegionsOfInterest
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

    def with_person(self, mask: Mask) -> "Sample":
        return replace(self, person=resized(mask, (self.changed.shape[1], len(self.changed))).copy())


class BackgroundModel:
    """A view is `confirmed` if it goes back to footage of the empty room or to an operator's word. Until then it is
    learnt on the person witness's word: it can add to what that witness finds, and is not stored."""

    def __init__(self, camera: Camera, room: Room, network: ChangeNetwork) -> None:
        self._network, self._live, self.size_wh = network, room.live, mask_size(camera, room.grid)
        self._delay_s = room.settings.cameras[camera.name].delay_s if room.live else 0.0
        self._footprints, self._file = Footprints(camera, room, self.size_wh), None
        stored = None
        if room.live and room.settings.calibration:
            # What was learnt beyond the bounds may lie inside other bounds.
            tied_to = room.grid.bounds_m, self.size_wh
            self._file = CameraFile(room.folder / empty_view.FOLDER, camera, empty_view.FORMAT, *tied_to)
            stored = self._file.load(
                "an empty view (delete the file, then confirm that the room is empty)", EmptyView.from_arrays
            )
        self.view, self.confirmed = stored or EmptyView.blank(self.size_wh), stored is not None
        self._robots: deque[tuple[float, Mask]] = deque()
        self._latest: Sample | None = None  # the last healthy picture
        self._waiting: tuple[Sample, Voxels] | None = None  # a picture, and all that was occupied since before it
        self._last_learnt: Picture | None = None
        self._saved_pixels = 0
        self._steady_s, self._saved_s = np.zeros(self.size_wh[::-1], np.float32), -math.inf

    @property
    def usable(self) -> bool:
        """A camera that missed the confirmation is blind until it has learnt enough on the other cameras' word."""
        return not self.confirmed or cv2.mean(self.view.known)[0] >= parameters.MIN_KNOWN_SHARE

    def compare(self, frame: Frame, robots: Mesh, posed_s: float) -> Sample:
        """The frame has twice the size of a mask. `robots` stand as they did at `posed_s`, which in a live room is
        after the picture was taken."""
        small, shown = resized(frame.picture, self.size_wh), self._robot_pixels(robots, frame.capture_time_s, posed_s)
        compared = (self.view.known > shown).view(np.uint8)
        unjudged = UNKNOWN if self.confirmed else NO_EMPTY_VIEW
        changed = np.full(compared.shape, unjudged, np.uint8)
        if compared.any():
            found = self._network.mask(small, self.view.picture, compared)
            cv2.copyTo(found if self.confirmed else np.maximum(found, AS_LEARNT), compared, changed)
            changed[_fringes(changed, compared)] = unjudged
        return Sample(frame.capture_time_s, small, changed, shown, person=np.zeros_like(changed))

    def take_footage(self, picture: Picture) -> None:
        width, height = self.size_wh  # scaled in the same two steps as every later picture
        self.view, self.confirmed = (
            EmptyView(resized(resized(picture, (2 * width, 2 * height)), self.size_wh), np.ones_like(self.view.known)),
            True,
        )

    def forget_robots(self, robots: Mesh) -> None:
        """They stood like this in the footage of the empty room."""
        self.view = self.view.without(self._footprints.of_robots(robots, parameters.ROBOT_EDGE_PX))

    def has_picture_at(self, time_s: float) -> bool:
        window_s = parameters.CONFIRMATION_S + self._delay_s
        return self._latest is not None and abs(self._latest.time_s - time_s) <= window_s

    def confirm(self, confirmation: Confirmation | None) -> None:
        """Other cameras vouch for the room from now on. The word holds for this one only if it saw that moment."""
        if not self.confirmed:
            self.view, self.confirmed = EmptyView.blank(self.size_wh), True
        self._waiting = None
        if confirmation and self._latest and self.has_picture_at(confirmation.time_s):
            self.view = self.view.replaced(self._latest.picture, self._free(self._latest, confirmation.occupied))
            self._save(confirmation.time_s)

    def learn(self, healthy: Sample | None, regions: RegionsOfInterest) -> None:
        """Takes each new picture, or None for one that is at fault, with the map from before it.

        A picture is learnt a moment later, and only where the room was free in every map from before it until then.
        """
        earlier, self._latest = self._latest, healthy
        if healthy is None or regions.occupied is None:
            self._waiting = None
            return
        if self._waiting is None and earlier and not self.view.known.any() and regions.time_s >= earlier.time_s:
            self._take(earlier, regions.occupied, 0.0)  # the first view can't wait: someone may be about to come in
        sample, occupied = self._waiting or (healthy, regions.occupied)
        self._waiting = sample, occupied | regions.occupied
        if regions.time_s - sample.time_s >= parameters.LEARNING_WAIT_S:
            self._take(*self._waiting, min(healthy.time_s - sample.time_s, parameters.MAX_STEADY_STEP_S))
            self._waiting = healthy, regions.occupied
        elif healthy.time_s < sample.time_s:  # the clock has jumped back
            self._waiting = None

    def _take(self, sample: Sample, occupied: Voxels, elapsed_s: float) -> None:
        view, free = self.view, self._free(sample, occupied) > 0
        marked = cv2.dilate(sample.changed, _MARGIN) >= parameters.FAINT_LEVEL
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
        taken = (unchanged > known) | (self._steady_s >= parameters.STEADY_S)
        self.view = view.updated(sample.picture, taken.view(np.uint8), (unchanged & known).view(np.uint8))
        # A gap that is left in the stored view would be a hiding place after a restart.
        grown = cv2.countNonZero(self.view.known) > self._saved_pixels
        if abs(sample.time_s - self._saved_s) >= (parameters.FILLED_SAVING_S if grown else parameters.SAVING_S):
            self._save(sample.time_s)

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
            self._saved_s, self._saved_pixels = time_s, cv2.countNonZero(self.view.known)
            self._file.save(self.view.arrays(), "After a restart, the room must be confirmed to be empty again.")


def _fringes(changed: Mask, compared: Mask) -> Bools:
    """The marks that hug a robot, and are no part of anything that reaches farther out."""
    marked, inner = (changed >= parameters.FAINT_LEVEL).view(np.uint8), cv2.erode(compared, _ROBOT_MARGIN)
    return marked > cv2.dilate(cv2.min(marked, inner), _ROBOT_MARGIN)
