"""Parts of the room that report whether anyone may be in them."""

import cv2
import numpy as np

from hullguard.errors import RoomError
from hullguard.geometry.voxels import Voxels
from hullguard.room.room import Room


def zone_voxels(room: Room) -> dict[str, Voxels]:
    """Every voxel that a zone touches, and along a slanted edge perhaps one more."""
    grid, zones = room.grid, {}
    low, high = grid.bounds_m
    for zone in room.settings.zones:
        corners = np.array(zone.box_m or zone.polygon_m)[:, :2]
        # What lies beyond the bounds is not watched, and must not be reported as empty.
        if (
            (corners < low[:2] - 1e-6).any()
            or (corners > high[:2] + 1e-6).any()
            or (zone.box_m and not grid.voxels_in(*zone.box_m))
        ):
            raise RoomError(f"{room.path}: zone {zone.name!r} reaches beyond bounds_m, where nobody is seen.")
        if zone.name in zones:
            raise RoomError(f"{room.path}: two zones are named {zone.name!r}.")
        if zone.box_m:
            zones[zone.name] = grid.voxels_in(*zone.box_m)
        else:
            floor, cells = np.zeros(grid.shape[:2], np.uint8), (corners - low[:2]) / grid.voxel_m - 0.5
            cv2.fillPoly(floor, [(cells[:, ::-1] * 256).round().astype(np.int32)], 1, shift=8)
            zones[zone.name] = Voxels.of(np.broadcast_to(floor[:, :, None] > 0, grid.shape)).dilate((1, 1, 0))
    return zones
