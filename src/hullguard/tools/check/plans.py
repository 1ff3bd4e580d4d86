"""The room from above, with its cameras."""

import numpy as np

from hullguard.core.arrays import Floats, Picture
from hullguard.room.camera import Camera
from hullguard.tools.check.coverage import BlindSpots, Coverage
from hullguard.tools.pages.html import Html, data_address, tag

COUNTS = {
    "no camera": (214, 40, 60),
    "1": (245, 184, 80),
    "2": (190, 228, 219),
    "3": (110, 193, 178),
    "4 or more": (34, 148, 134),
}
SOLID, ROBOT, BLIND, OPEN = (140, 151, 165), (78, 90, 105), COUNTS["no camera"], (236, 241, 245)
LOST, EXTRA = "#b8c1cc", "#2f6fd6"
_WIDTH, _MARGIN = 360, 30


class Plans:
    def __init__(self, coverage: Coverage) -> None:
        self._coverage, self._grid, self._counts = coverage, coverage.room.grid, coverage.counts()
        self._solid = (~coverage.layout.passable).array()
        self._robots = self._grid.voxels_at(coverage.robots.surface_points(self._grid.voxel_m / 2)).array()
        places_m = np.vstack([self._grid.bounds_m, [camera.position_m for camera in coverage.room.cameras]])[:, :2]
        self._left_top_m, span_m = np.array([places_m[:, 0].min(), places_m[:, 1].max()]), np.ptp(places_m, axis=0)
        self._scale = (_WIDTH - 2 * _MARGIN) / span_m.max()
        self._margins = np.array([(_WIDTH - span_m[0] * self._scale) / 2, _MARGIN])
        self._height = round(span_m[1] * self._scale + 2 * _MARGIN + 12)

    def counts_at(self, height_m: float) -> Html:
        layer = self._grid.indices((0, 0, height_m))[2]
        cells = np.array(list(COUNTS.values()), np.uint8)[np.minimum(self._counts[..., layer], len(COUNTS) - 1)]
        cells[self._solid[..., layer]], cells[self._robots[..., layer]] = SOLID, ROBOT
        return self._svg(cells)

    def blind(self, spots: BlindSpots, lost: str | None = None, extra: Camera | None = None) -> Html:
        cells = np.full((*self._grid.shape[:2], 3), OPEN, np.uint8)
        cells[self._solid.any(axis=2)], cells[self._robots.any(axis=2)] = SOLID, ROBOT
        cells[spots.voxels.array().any(axis=2)] = BLIND
        return self._svg(cells, lost, extra)

    def _place(self, point_m: Floats) -> Floats:
        return ((point_m[:2] - self._left_top_m) * (self._scale, -self._scale) + self._margins).round(1)

    def _svg(self, cells: Picture, lost: str | None = None, extra: Camera | None = None) -> Html:
        low_m, high_m = self._grid.bounds_m
        (left, bottom), (right, top) = self._place(low_m), self._place(high_m)
        box = {"x": left, "y": top, "width": round(right - left, 1), "height": round(bottom - top, 1)}
        scale = f"x {low_m[0]:g} to {high_m[0]:.3g} m across, y {low_m[1]:g} to {high_m[1]:.3g} m up"
        marks = [
            tag("image", href=data_address(np.ascontiguousarray(np.rot90(cells))), **box),
            tag("rect", fill="none", stroke="#9aa6b4", **box),
            tag("text", scale, x=_WIDTH / 2, y=self._height - 4, text_anchor="middle"),
            *(self._camera(each, LOST if each.name == lost else "#1c2530") for each in self._coverage.room.cameras),
            *([self._camera(extra, EXTRA)] if extra else []),
        ]
        return tag("svg", marks, viewBox=f"0 0 {_WIDTH} {self._height}", role="img", class_="plan")

    def _camera(self, camera: Camera, colour: str) -> Html:
        (x, y), (ahead_x, ahead_y, _) = self._place(camera.position_m), camera.rotation[2]
        pose = f"translate({x} {y}) rotate({np.degrees(np.arctan2(-ahead_y, ahead_x)):.0f})"
        anchor, shift = [("start", -16), ("middle", 0), ("end", 16)][int(np.clip(3 * x // _WIDTH, 0, 2))]
        return tag(
            "g",
            tag("path", d="M-7-4h9v3l7-4v10l-7-4v3h-9z", transform=pose, fill=colour, stroke="#fff"),
            tag("text", camera.name, x=x + shift, y=y + (21 if ahead_y > 0 else -13), text_anchor=anchor),
        )
