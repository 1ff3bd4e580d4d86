"""Finds what is wrong with one camera's pictures, by comparing them with its own baseline."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from hullguard.core.arrays import Bools, Mask, Picture
from hullguard.core.observation import Observation
from hullguard.faults import FaultKind
from hullguard.geometry.resize import resized
from hullguard.perception import parameters
from hullguard.perception.health.baseline import Baseline, Match
from hullguard.perception.health.darkness import is_dark
from hullguard.perception.health.freeze import FreezeDetector
from hullguard.perception.health.store import BaselineFile
from hullguard.perception.health.thumbnail import Thumbnail, pixels_of, tiles_reaching
from hullguard.perception.health.view import View, angle_deg
from hullguard.perception.regions import RegionsOfInterest
from hullguard.room.camera import Camera
from hullguard.room.room import Room


class Inspector:
    def __init__(self, camera: Camera, room: Room) -> None:
        self._live, self._stills = room.live, room.settings.stills
        self._view = View(camera, room)
        # A caller's pictures for a room that is not live may be drawings without the robot.
        self.freeze_detector = FreezeDetector(camera, self._view, robots_show=room.live)
        self._file = BaselineFile(room.folder, camera) if room.live and room.settings.calibration else None
        self.baseline = self._file.load() if self._file else None
        self._candidate: tuple[Baseline, float] | None = None
        self._usual = math.inf  # the share of landmarks in place when the view was last shown to be well
        self._white, self._learnt_s, self._refreshing = 0.0, -math.inf, False
        self._last: tuple[float, FaultKind | None] = math.nan, None
        if self.baseline:
            self._adopt(self.baseline)

    def reset(self) -> None:
        """If the view is well, what has been rearranged in it is taken as it is now."""
        self._refreshing = True

    def inspect(
        self, picture: Picture, seen: Observation, regions: RegionsOfInterest, others: Iterable["Inspector"]
    ) -> FaultKind | None:
        """`picture` is scaled to about the size of a mask."""
        time_s, mask, grey = seen.capture_time_s, seen.mask, cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        small = resized(grey, self._view.size_wh)
        if self._stills:
            return self._exposure(small, mask)
        if time_s != self._last[0]:
            frozen = self.freeze_detector.frozen(grey, small, seen, regions)
            fault = self._exposure(small, mask) or self._scene(Thumbnail.of(small), time_s, mask, regions, others)
            self._last = time_s, fault or (FaultKind.FROZEN if frozen else None)
        self._refreshing = False
        return self._last[1]

    def _exposure(self, small: Mask, mask: Mask) -> FaultKind | None:
        if is_dark(small, mask):
            return FaultKind.DARK
        limit = (
            min(self._white + parameters.DAZZLED_RISE_SHARE, parameters.DAZZLED_SHARE)
            if self.baseline
            else parameters.DAZZLED_SHARE
        )
        return FaultKind.DAZZLED if np.count_nonzero(small >= parameters.WHITE_LEVEL) > limit * small.size else None

    def _scene(
        self, thumbnail: Thumbnail, time_s: float, mask: Mask, regions: RegionsOfInterest, others: Iterable["Inspector"]
    ) -> FaultKind | None:
        people = tiles_reaching(resized(mask, self._view.size_wh), parameters.FAINT_LEVEL) | self._view.ignored
        if self.baseline is None:
            return self._settle(thumbnail, time_s, people | self._view.behind(regions.robots))
        match = self.baseline.match(thumbnail, people)
        if not (
            match.same >= parameters.IN_PLACE_SHARE * self._usual
            and match.sharpness >= parameters.MIN_SHARPNESS_SHARE
            and match.conclusive
        ):
            hidden = people | self._view.behind(regions.robots)
            if fault := self._diagnose(self.baseline, thumbnail, hidden, others):
                self._usual = math.inf
                return fault
            self._usual = match.same
        self._usual = max(self._usual, match.same)
        if self._refreshing or (
            abs(time_s - self._learnt_s) >= parameters.BASELINE_FILLING_S and not self.baseline.known.all()
        ):
            self._learn(self.baseline, thumbnail, people, regions)
            self._learnt_s = time_s
        return None

    def _diagnose(
        self, baseline: Baseline, thumbnail: Thumbnail, hidden: Bools, others: Iterable["Inspector"]
    ) -> FaultKind | None:
        match = baseline.match(thumbnail, hidden)
        if match.same < parameters.IN_PLACE_SHARE and self._turned(baseline, thumbnail, hidden, match):
            return FaultKind.MOVED
        if match.sharpness < parameters.MIN_SHARPNESS_SHARE and match.correlated >= parameters.MIN_CORRELATED_SHARE / 2:
            return FaultKind.BLURRED
        if match.correlated >= parameters.MIN_CORRELATED_SHARE:
            return None
        theirs = [other.baseline for other in others if other is not self and other.baseline]
        matches = [b.match(thumbnail, hidden) for b in theirs if b.known.shape == hidden.shape]
        if any(
            len(its.correlations) >= parameters.MIN_LANDMARKS and its.correlated >= parameters.MIN_CORRELATED_SHARE
            for its in matches
        ):
            return FaultKind.SWAPPED
        if match.recognised:
            return None
        return FaultKind.DARK if cv2.mean(thumbnail.grey)[0] < parameters.DIM_LEVEL else FaultKind.COVERED

    def _turned(self, baseline: Baseline, thumbnail: Thumbnail, hidden: Bools, match: Match) -> bool:
        rotation = self._view.turn(baseline, thumbnail, hidden)
        if rotation is None or angle_deg(rotation) < parameters.MOVED_DEG:
            return False
        # Something large that passes by moves corners too, but undoing that does not bring the room back.
        undone = baseline.match(*self._view.turned_back(thumbnail, hidden, rotation))
        return (
            min(len(undone.correlations), len(match.correlations)) > 0
            and undone.recognised
            and float(undone.correlations.mean()) > float(match.correlations.mean())
        )

    def _settle(self, thumbnail: Thumbnail, time_s: float, hidden: Bools) -> FaultKind | None:
        """A recording is trusted from its first picture. A live view must first hold steady."""
        fresh = Baseline(thumbnail, ~hidden)
        if not fresh.usable:
            self._candidate = None
            return FaultKind.COVERED if self._live else None
        if self._live:
            if (
                self._candidate is None
                or self._candidate[0].match(thumbnail, hidden).correlated < parameters.MIN_CORRELATED_SHARE
            ):
                self._candidate = fresh, time_s
            if not time_s - self._candidate[1] >= parameters.BASELINE_SETTLING_S:
                return FaultKind.UNTRUSTED
        self._keep(fresh)
        self._learnt_s = time_s
        return None

    def _learn(self, baseline: Baseline, thumbnail: Thumbnail, people: Bools, regions: RegionsOfInterest) -> None:
        """Fills in the tiles that were hidden so far. The others stay, so that a slow drift adds up and is found."""
        wanted = (~baseline.known | baseline.unlike(thumbnail) if self._refreshing else ~baseline.known) > people
        if wanted.any() and (tiles := wanted > self._view.behind(regions.robots)).any():
            self._keep(baseline.with_tiles(thumbnail, tiles))

    def _keep(self, baseline: Baseline) -> None:
        self._adopt(baseline)
        if self._file:
            self._file.save(baseline)

    def _adopt(self, baseline: Baseline) -> None:
        self.baseline = baseline
        self._white = float(np.mean(baseline.thumbnail.grey[pixels_of(baseline.known)] >= parameters.WHITE_LEVEL))
