"""Rooms and cycles as the JSON that the page reads."""

import base64
import json
import zlib
from typing import Any

import cv2
import numpy as np

from hullguard.core.arrays import Array, Mask, Picture, Size
from hullguard.geometry.mesh import Mesh
from hullguard.io.cycle import Cycle
from hullguard.io.json_lines import plain
from hullguard.io.video import style
from hullguard.perception.witnesses import either_witness
from hullguard.room.camera import Camera
from hullguard.room.robot_states import RobotStates
from hullguard.room.room import Room
from hullguard.safety.verdict import Verdict

_VIEW_PX = 480  # along the longer side
_FRUSTUM_M = 0.3


def as_json(record: Any) -> bytes:
    return json.dumps(record, separators=(",", ":"), allow_nan=False).encode()


def pack_report(cycle: Cycle) -> dict[str, Any]:
    """What the page says in words. It is cheap, so it is never older than the newest map."""
    found = cycle.occupancy
    record = {name: getattr(found, name) for name in ("time_s", "persons", "objects", "verdicts", "zones")}
    faults = [{**plain(fault), "stops": fault.stops, "advice": fault.advice} for fault in found.faults]
    return {**plain(record), "faults": faults, "latency_s": cycle.latency_s}


class Packer:
    """Without `camera_views`, neither pictures nor silhouettes are packed."""

    def __init__(self, room: Room, camera_views: bool) -> None:
        self._room, self._camera_views = room, camera_views
        self._robots = RobotStates.unreported(room.robots)
        self._sizes = {camera.name: _view_size(camera) for camera in room.cameras}
        for robot in room.robots:
            self._robots.surface(robot.name)  # built now, and not while the guard runs

    def room(self) -> dict[str, Any]:
        room = self._room
        return {
            "name": room.folder.resolve().name,
            "grid": plain(room.grid),
            "cameras": [
                {
                    "name": camera.name,
                    "position_m": camera.position_m.tolist(),
                    "corners_m": _frustum_corners_m(camera),
                    "view_size": self._sizes[camera.name],
                    "upright_turns": camera.upright_turns,
                }
                for camera in room.cameras
            ],
            "obstacles": [{"kind": obstacle.kind, **_mesh(obstacle.mesh)} for obstacle in room.obstacles],
            "robots": [robot.name for robot in room.robots],
            "camera_views": self._camera_views,
            "colours": {
                "floor": style.FLOOR,
                "grid": style.GRID_LINE,
                "furniture": style.FURNITURE,
                "robot": style.ROBOT,
                "keep_out": style.KEEP_OUT,
                "silhouette": style.SILHOUETTE,
                "alarm": style.ALARM,
                "people": style.PEOPLE,
            },
        }

    def scene(self, cycle: Cycle) -> bytes:
        found = cycle.occupancy
        self._robots = self._robots.reported(cycle.joints, found.time_s)
        gaps = [self._gap(name, verdict) for name, verdict in found.verdicts.items()]
        return as_json(
            {
                **{name: _deflated(np.packbits(getattr(found, name))) for name in ("people", "keep_out", "blind")},
                "persons": plain(found.persons),
                "objects": plain(found.objects),
                "robots": _mesh(cycle.robots),
                "gaps": [gap for gap in gaps if gap],
                "views": self._views(cycle) if self._camera_views else [],
            }
        )

    def _gap(self, name: str, verdict: Verdict) -> dict[str, Any] | None:
        """The verdict's distance as a line. It holds one end; the other lies towards the link that it names."""
        if verdict.point_m is None or not self._robots.known(name):
            return None
        surface, point = self._robots.surface(name), np.array(verdict.point_m * 2, np.float32).reshape(6, 1)
        others = {link.name for link in surface.robot.links if link.name != verdict.link}
        away = surface.clearance(self._robots.values[name], point, others).away
        if away is None:
            return None
        end_m = np.add(verdict.point_m, np.multiply(away, verdict.distance_m))
        return {"ends_m": [verdict.point_m, end_m.tolist()], "distance_m": plain(verdict.distance_m)}

    def _views(self, cycle: Cycle) -> list[dict[str, Any]]:
        pictures = {frame.camera: frame.picture for frame in cycle.frames}
        masks = {seen.camera: either_witness(seen.mask, seen.changed) for seen in cycle.observations}
        return [
            {
                "jpeg": _jpeg(pictures[name], size) if name in pictures else None,
                "outlines": _outlines(masks[name], size) if name in masks else [],
            }
            for name, size in self._sizes.items()
        ]


def _view_size(camera: Camera) -> Size:
    width, height = (max(round(side * _VIEW_PX / max(camera.size_wh)), 1) for side in camera.size_wh)
    return width, height


def _frustum_corners_m(camera: Camera) -> list[list[float]]:
    across, down = np.divide(camera.size_wh, 2 * camera.lens.matrix.diagonal()[:2])
    rays = np.array([[-across, -down, 1], [across, -down, 1], [across, down, 1], [-across, down, 1]])
    rays *= _FRUSTUM_M / np.linalg.norm(rays[0])
    return (rays @ camera.rotation + camera.position_m).tolist()


def _deflated(array: Array) -> str:
    return base64.b64encode(zlib.compress(array.tobytes(), 1)).decode()


def _mesh(mesh: Mesh) -> dict[str, str]:
    # Left as they are: deflating floats costs much time and saves little.
    arrays = {"vertices": mesh.vertices.astype("<f4"), "faces": mesh.faces.astype("<u4")}
    return {name: base64.b64encode(array.tobytes()).decode() for name, array in arrays.items()}


def _jpeg(picture: Picture, size: Size) -> str:
    small = cv2.cvtColor(cv2.resize(picture, size), cv2.COLOR_RGB2BGR)
    return base64.b64encode(cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()).decode()


def _outlines(mask: Mask, size: Size) -> list[list[float]]:
    """Each as x, y, x, y, ... in the view's pixels."""
    inside = (cv2.resize(mask, size) >= 128).view(np.uint8)
    return [ring.ravel().tolist() for ring in cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]]
