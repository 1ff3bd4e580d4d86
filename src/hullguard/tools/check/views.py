"""A camera's view, with the room file drawn into it."""

import cv2
import numpy as np

from hullguard.core.arrays import Floats, Mask, Picture
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.raster import Raster
from hullguard.room.camera import Camera
from hullguard.room.room import Room

Colour = tuple[int, int, int]
FLOOR, BOUNDS, FURNITURE, ROBOT, PERSON = (20, 200, 180), (250, 200, 30), (70, 130, 240), (240, 110, 30), (235, 50, 150)
IGNORED = 60, 60, 60
_BLANK = 38, 46, 58
_LONG_SIDE_PX = 800


def drawn_view(camera: Camera, room: Room, robots: Mesh, picture: Picture | None, mask: Mask | None) -> Picture:
    width, height = (max(round(side * _LONG_SIDE_PX / max(camera.size_wh)), 1) for side in camera.size_wh)
    view: Picture = np.full((height, width, 3), _BLANK, np.uint8)
    if picture is not None:
        view = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
    person = np.zeros((height, width), bool) if mask is None else cv2.resize(mask, (width, height)) >= 128
    bare, raster = view.copy(), Raster(camera.lens, (width, height))
    # Walls would hide the room from a camera that is drawn behind them, and tint all of it from any other.
    furniture = Mesh.joined([obstacle.mesh for obstacle in room.obstacles if obstacle.kind not in ("wall", "glass")])
    solids, (depth_m, faces) = Mesh.joined([furniture, robots]), raster.blank()
    raster.draw(camera.to_camera(solids.vertices), solids.faces, np.arange(len(solids.faces)), depth_m, faces)
    low, high = room.grid.bounds_m
    for axis in (0, 1):
        for metre in np.arange(np.ceil(low[axis]), high[axis] + 1e-6):
            ends = np.array([(*low[:2], 0.0), (*high[:2], 0.0)])
            ends[:, axis] = metre
            _line(view, camera, ends, FLOOR, 1)
    for corner in np.indices((2, 2, 2)).reshape(3, -1).T:
        for step in np.eye(3, dtype=int)[corner == 0]:
            _line(view, camera, np.where([corner, corner + step], high, low), BOUNDS, 2)
    shades = 0.7 + 0.3 * solids.normals() @ (0.35, 0.25, 0.9)
    is_robot = faces >= len(furniture.faces)
    for region, colour in (((faces >= 0) & ~is_robot, FURNITURE), (is_robot, ROBOT)):
        view[region] = 0.5 * bare[region] + 0.5 * np.outer(shades[faces[region]], colour)
        _outline(view, region.view(np.uint8), colour, 1)
    view[person] = bare[person]
    _outline(view, person.view(np.uint8), PERSON, 2)
    ignored = room.ignored_pixels(camera, (width, height)) > 0
    view[ignored] = 0.3 * view[ignored] + 0.7 * np.array(IGNORED)
    return np.ascontiguousarray(np.rot90(view, camera.upright_turns))


def _line(view: Picture, camera: Camera, ends_m: Floats, colour: Colour, width_px: int) -> None:
    """In short pieces, since a lens bends it."""
    shares = camera.shares(np.linspace(ends_m[0], ends_m[1], 200))
    near = np.abs(shares - 0.5).max(axis=1) < 1
    sixteenths = (np.nan_to_num(shares).clip(-1, 2) * view.shape[1::-1] - 0.5) * 16
    pieces = np.stack([sixteenths[:-1], sixteenths[1:]], axis=1)[near[:-1] & near[1:]]
    cv2.polylines(view, list(pieces.astype(np.int32)), False, colour, width_px, cv2.LINE_AA, 4)


def _outline(view: Picture, region: Mask, colour: Colour, width_px: int) -> None:
    contours, _ = cv2.findContours(region, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(view, contours, -1, colour, width_px, cv2.LINE_AA)
