"""Finds the board's corners in a picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from hullguard.core.arrays import Array, Floats, Ints, Picture
from hullguard.tools.calibrate.pattern import MARKER_SHARE, Board

MIN_CORNERS = 6


@dataclass(frozen=True, eq=False)
class Sighting:
    ids: Ints  # (n,), rising
    pixels: Floats  # (n, 2)

    def shift_px(self, other: "Sighting") -> float:
        """How far the board lies from where it was in another picture of the same camera."""
        _, own, theirs = np.intersect1d(self.ids, other.ids, return_indices=True)
        gaps = np.linalg.norm(self.pixels[own] - other.pixels[theirs], axis=1)
        return float(np.median(gaps)) if len(gaps) else np.inf


Views = dict[str, Sighting]  # the board at one instant, by camera


class Finder:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._markers = cv2.aruco.ArucoDetector(board.markers)
        patterns = (False, True) if board.rows % 2 == 0 else (False,)
        self._detectors = [cv2.aruco.CharucoDetector(board.layout(legacy)) for legacy in patterns]
        self._negatives = [False, True]  # some tools print white on black; the first sighting settles it

    def find(self, picture: Picture) -> Sighting | None:
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        for negative in self._negatives:
            if sighting := self._corners_in(cv2.bitwise_not(grey) if negative else grey):
                self._negatives = [negative]
                return sighting
        return None

    def _corners_in(self, grey: Array) -> Sighting | None:
        outlines, marker_ids, _ = self._markers.detectMarkers(grey)
        if marker_ids is None or len(marker_ids) < 4:
            return None
        found = []
        for detector in self._detectors:
            pixels, ids, _, _ = detector.detectBoard(grey, None, None, outlines, marker_ids)
            if ids is not None and self._spans_a_plane(ids.ravel()):
                order = np.argsort(ids.ravel())
                found.append(Sighting(ids.ravel()[order], pixels.reshape(-1, 2)[order]))
        if not found:
            return None
        # OpenCV drops corners that contradict their markers, so the wrong pattern finds next to none.
        best = max(found, key=lambda sighting: len(sighting.ids))
        marker_px = float(np.median([cv2.arcLength(outline, True) for outline in outlines])) / 4
        # A wider window would reach into the markers, whose edges pull the corner aside.
        reach_px = int(np.clip(marker_px / MARKER_SHARE * (1 - MARKER_SHARE) / 2, 2, 10))
        until = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 0.002
        refined = cv2.cornerSubPix(grey, best.pixels.astype(np.float32), (reach_px, reach_px), (-1, -1), until)
        return Sighting(best.ids, refined.reshape(-1, 2).astype(float))

    def _spans_a_plane(self, ids: Ints) -> bool:
        if len(ids) < MIN_CORNERS:
            return False
        # A line of corners with one beside it fixes no pose.
        lines = np.divmod(ids, self._board.columns - 1)
        return all(np.bincount(line).max() <= len(ids) - 2 for line in lines)
