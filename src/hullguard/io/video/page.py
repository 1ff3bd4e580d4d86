"""Lays the panels out as one picture."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import cv2

from hullguard.core.arrays import Picture
from hullguard.core.compute import in_parallel
from hullguard.io.cycle import Cycle
from hullguard.io.video import style
from hullguard.io.video.camera_panel import CameraPanel
from hullguard.io.video.plan_panel import PlanPanel
from hullguard.io.video.scene import Scene
from hullguard.io.video.space_panel import SpacePanel
from hullguard.io.video.style import Box
from hullguard.perception.witnesses import either_witness
from hullguard.room.camera import Camera
from hullguard.room.room import Room

WIDTH, HEIGHT = 1600, 900
_GAP, _HEADER, _MAX_STRIP = 12, 60, 360


class Page:
    def __init__(self, room: Room) -> None:
        tiles = _camera_tiles(room.cameras)
        self._cameras = [
            (box, CameraPanel(c, (box.width, box.height))) for c, box in zip(room.cameras, tiles, strict=True)
        ]
        top = max(box.top + box.height for box in tiles) + _GAP
        self._space_box = Box(_GAP, top, 940, HEIGHT - top - _GAP)
        self._plan_box = Box(940 + 2 * _GAP, top, WIDTH - 940 - 3 * _GAP, HEIGHT - top - _GAP)
        self._space = SpacePanel(room, (self._space_box.width, self._space_box.height))
        self._plan = PlanPanel(room, (self._plan_box.width, self._plan_box.height))
        self._backdrop = style.plain((WIDTH, HEIGHT), style.PAGE)
        x = _GAP + 40 + style.write(self._backdrop, "Hullguard", (_GAP + 2, 13), 28)
        for text, colour in (
            ("Silhouettes", style.SILHOUETTE),
            ("People", style.person_colour(1)),
            ("Keep out", style.KEEP_OUT),
        ):
            cv2.circle(self._backdrop, (x, 32), 6, colour, -1, cv2.LINE_AA)
            x += 42 + style.write(self._backdrop, text, (x + 13, 22), 16, style.MUTED)

    def draw(self, cycle: Cycle) -> Picture:
        page, scene = self._backdrop.copy(), Scene.of(cycle.occupancy, cycle.robots)
        pictures = {frame.camera: frame.picture for frame in cycle.frames}
        masks = {seen.camera: either_witness(seen.mask, seen.changed) for seen in cycle.observations}
        jobs: list[tuple[Box, Callable[[Scene], Picture]]] = [
            (self._space_box, self._space.draw),
            (self._plan_box, self._plan.draw),
        ]
        for box, panel in self._cameras:
            jobs.append((box, partial(panel.draw, pictures.get(panel.camera.name), masks.get(panel.camera.name))))
        for (box, _), drawn in zip(jobs, in_parallel(lambda job: job[1](scene), jobs), strict=True):
            box.of(page)[:] = drawn
        count = len(cycle.occupancy.persons)
        style.write(page, f"{cycle.occupancy.time_s:.1f} s", (WIDTH - _GAP, 19), 20, style.MUTED, 1)
        things = len(cycle.occupancy.objects)
        objects = f", {things} object{'s' * (things > 1)}" if things else ""
        style.write(page, f"{count} {'person' if count == 1 else 'people'}{objects}", (WIDTH - 110, 19), 20, align=1)
        return page


def _camera_tiles(cameras: Sequence[Camera]) -> list[Box]:
    """A strip of one or more rows, whichever shows the pictures largest."""

    def in_rows(count: int) -> tuple[int, list[list[float]]]:
        aspects = [camera.size_wh[0] / camera.size_wh[1] for camera in cameras]
        per_row = math.ceil(len(aspects) / count)
        rows = [aspects[start : start + per_row] for start in range(0, len(aspects), per_row)]
        fitting = min((WIDTH - _GAP * (len(row) + 1)) / sum(row) for row in rows)
        return int(min(fitting, (_MAX_STRIP + _GAP) / count - _GAP)), rows

    height, rows = max(map(in_rows, (1, 2, 3)), key=lambda layout: layout[0])
    tiles = []
    for number, row in enumerate(rows):
        widths = [max(int(aspect * height), 1) for aspect in row]
        left = (WIDTH - sum(widths) - _GAP * (len(row) - 1)) // 2
        for width in widths:
            tiles.append(Box(left, _HEADER + number * (height + _GAP), width, height))
            left += width + _GAP
    return tiles
