"""Compiles every loop before a live room's first map is due, by mapping made-up visitors."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from hullguard.core.arrays import Mask
from hullguard.core.observation import Frame
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.raster import Raster
from hullguard.guard import Guard
from hullguard.perception.silhouettes.catalogue import make_segmenter
from hullguard.room.coverage import mask_size
from hullguard.room.room import Room


class _GivenMasks:
    """A source that gives the masks that it is handed."""

    def __init__(self, room: Room, builtin: bool) -> None:
        self._network = make_segmenter(room) if builtin else None
        self.masks: dict[str, Mask] = {}

    def segment(self, frames: Sequence[Frame]) -> list[Mask]:
        if self._network:
            self._network.segment(frames)
        return [self.masks[frame.camera] for frame in frames]


def warm_up(room: Room, own_source: bool) -> None:
    """Uses a guard of its own, so that the real one remembers nothing of it."""
    cameras = {
        name: camera.model_copy(update={"source": None, "remote": False})
        for name, camera in room.settings.cameras.items()
    }
    room = replace(
        room, settings=room.settings.model_copy(update={"cameras": cameras, "live": False, "calibration": None})
    )
    source = _GivenMasks(room, own_source and room.settings.silhouettes.source == "builtin")
    guard, rasters, walls = Guard(room, source), {}, {}
    for number, camera in enumerate(room.cameras):
        width, _ = mask_size(camera, room.grid)  # its height is rounded, which a picture's may not be
        size_wh = width, round(width * camera.size_wh[1] / camera.size_wh[0])
        tiles = np.random.default_rng(number).integers(120, 210, (9, 16, 3), np.uint8)
        rasters[camera] = Raster(camera.lens, size_wh)
        walls[camera] = cv2.resize(tiles, size_wh, interpolation=cv2.INTER_NEAREST)
    joints = {
        robot.name: {joint.name: float(value) for joint, value in zip(robot.joints, robot.at_rest(), strict=True)}
        for robot in room.robots
    }
    low, high = room.grid.bounds_m
    places_m = [low + (high - low) * (*shares, 0) for shares in ((0.7, 0.7), (0.45, 0.25))]
    log = logging.getLogger("hullguard")
    level = log.level
    log.setLevel(logging.CRITICAL)  # its faults are made up too
    try:
        for step in range(12):  # they walk, are lost, and then the cameras are knocked
            if step == 3:
                guard.confirm_empty()
            corners_m = [place_m - (0.06 * step, 0, 0) for place_m in places_m]
            visitors, frames = Mesh.joined([Mesh.box(at, np.add(at, (0.3, 0.4, 1.75))) for at in corners_m]), []
            for camera, raster in rasters.items():
                shown = np.isfinite(raster.depth_m(camera.to_camera(visitors.vertices), visitors.faces))
                source.masks[camera.name] = shown * np.uint8(255 * (step < 7))
                picture = np.where(shown[..., None] & (step != 8), np.uint8(50), walls[camera])
                frames.append(Frame(camera.name, 0.1 * step, np.roll(picture, 8 * (step > 9), axis=1)))
            guard.step(guard.observe(frames, joints), joints, 0.1 * step)
    finally:
        log.setLevel(level)
