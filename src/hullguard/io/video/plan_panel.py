"""The room from above."""

from collections import deque

import cv2
import numpy as np
from numpy.typing import ArrayLike

from hullguard.core.arrays import Bools, Ints, Picture, Size
from hullguard.geometry.mesh import Mesh
from hullguard.io.video import style
from hullguard.io.video.scene import Scene
from hullguard.room.room import Room

_BORDER_PX = 48
_TRAIL_S = 3.0


class PlanPanel:
    def __init__(self, room: Room, size_wh: Size) -> None:
        self._low_m, high_m = room.grid.bounds_m[:, :2]
        self._ceiling_m = room.grid.bounds_m[1, 2]
        span_m = high_m - self._low_m
        self._px_per_m = float((np.subtract(size_wh, 2 * _BORDER_PX) / span_m).min())
        width, height = np.maximum(span_m * self._px_per_m, 1).round().astype(int).tolist()
        self._floor = style.Box((size_wh[0] - width) // 2, (size_wh[1] - height) // 2, width, height)
        self._backdrop = style.plain(size_wh, style.PANEL)
        self._trail: deque[tuple[float, int, Ints]] = deque()
        self._trail_s = 0.0 if room.settings.stills else _TRAIL_S
        self._draw_room(room)

    def draw(self, scene: Scene) -> Picture:
        panel, occupancy = self._backdrop.copy(), scene.occupancy
        self._footprint(panel, occupancy.keep_out.max(axis=2), style.KEEP_OUT, 0.22)
        while self._trail and not 0 <= occupancy.time_s - self._trail[0][0] < self._trail_s:
            self._trail.popleft()
        for thing in occupancy.objects:
            cells = np.zeros(occupancy.grid.shape[:2], np.bool_)
            cells[thing.voxels[:, 0], thing.voxels[:, 1]] = True
            self._footprint(panel, cells, style.KEEP_OUT, 0.7)
        for person in occupancy.persons:
            colour, cells = style.person_colour(person.id), np.zeros(occupancy.grid.shape[:2], np.bool_)
            cells[person.voxels[:, 0], person.voxels[:, 1]] = True
            self._trail.append((occupancy.time_s, person.id, self._pixels(person.centre_m[:2])))
            path = np.array([pixel for _, identity, pixel in self._trail if identity == person.id])
            cv2.polylines(panel, [path], False, colour, 1, cv2.LINE_AA)
            self._footprint(panel, cells, colour, 0.85 if person.seen else 0.2)
            style.write(panel, str(person.id), tuple(path[-1] - (0, 9)), 15, style.PAGE, 0.5)
        self._solid(panel, scene.robots, style.ROBOT, 0.8)
        return panel

    def _solid(self, panel: Picture, mesh: Mesh, colour: style.Colour, strength: float) -> None:
        shape, triangles = np.zeros(panel.shape[:2], np.uint8), mesh.vertices[mesh.faces]
        for corners in self._pixels(triangles[triangles[..., 2].min(axis=1) < self._ceiling_m, :, :2]):
            cv2.fillConvexPoly(shape, corners, 255, cv2.LINE_AA)
        style.tint(panel, shape, colour, strength)

    def _pixels(self, points_m: ArrayLike) -> Ints:
        shifted = np.subtract(points_m, self._low_m) * (self._px_per_m, -self._px_per_m)
        return (shifted + np.array([self._floor.left, self._floor.top + self._floor.height])).round().astype(np.int32)

    def _footprint(self, panel: Picture, cells: Bools, colour: style.Colour, strength: float) -> None:
        floor = self._floor.of(panel)
        shape = cv2.resize(np.rot90(cells) * np.uint8(255), floor.shape[1::-1], interpolation=cv2.INTER_LINEAR)
        shape = cv2.threshold(shape, 110, 255, cv2.THRESH_BINARY)[1]
        style.tint(floor, shape, colour, strength)
        style.outline(floor, shape, colour)

    def _draw_room(self, room: Room) -> None:
        panel, (low, high) = self._backdrop, room.grid.bounds_m[:, :2]
        self._floor.of(panel)[:] = style.FLOOR
        for axis in (0, 1):
            for value in np.arange(np.ceil(low[axis] * 2) / 2, high[axis] + 1e-6, 0.5):
                ends = np.array([low, high])
                ends[:, axis] = value
                cv2.polylines(panel, [self._pixels(ends)], False, style.GRID_LINE)
        self._solid(panel, Mesh.joined([obstacle.mesh for obstacle in room.obstacles]), style.FURNITURE, 0.8)
        for camera in room.cameras:
            # One that stands outside the panel is shown at its edge.
            at = self._pixels(camera.position_m[:2]).clip(32, np.subtract(panel.shape[1::-1], 32))
            heading = np.arctan2(-camera.rotation[2, 1], camera.rotation[2, 0])
            wedge = [at, *(at + 18 * np.array([np.cos(heading + a), np.sin(heading + a)]) for a in (-0.5, 0.5))]
            cv2.fillPoly(panel, [np.array(wedge).round().astype(np.int32)], style.MUTED, cv2.LINE_AA)
            style.write(panel, camera.name, (at[0], at[1] - (22 if np.sin(heading) > 0 else -4)), 13, style.MUTED, 0.5)
        style.write(panel, "Plan view, 0.5 m squares", (14, 10), 15, style.MUTED)
