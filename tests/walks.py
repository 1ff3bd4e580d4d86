"""A room on disk in which one person walks a circle. They are white, on grey walls."""

import json

import cv2
import numpy as np
from rigs import BOUNDS, write_calibration
from staging import person

from hullguard.tools.simulation.camera import SyntheticCamera

ODD_NAME = '<b>"x"</b>'
FPS = 5


def walker(time_s, radius_m=1.1):
    angle = time_s * 1.1 / radius_m
    return person(radius_m * np.cos(angle), radius_m * np.sin(angle))


def walk_pictures(camera, frames, lag_s=0.0, radius_m=1.1):
    film = SyntheticCamera(camera, (384, 216))
    walls = film.picture([])
    return [walls | film.mask([walker(number / FPS - lag_s, radius_m)])[..., None] for number in range(frames)]


def write_walk(folder, cameras, calibrated=None, lags_s=None, frames=30, extra=""):
    """`cameras` film; the calibration holds `calibrated`."""
    calibrated = calibrated or cameras
    for number, camera in enumerate(cameras):
        (folder / f"view{number}").mkdir(parents=True)
        for frame, picture in enumerate(walk_pictures(camera, frames, (lags_s or {}).get(number, 0.0))):
            cv2.imwrite(str(folder / f"view{number}" / f"{frame}.png"), picture)
    write_calibration(folder / "calibration.toml", calibrated)
    sources = "".join(f'{json.dumps(camera.name)} = "view{n}"\n' for n, camera in enumerate(calibrated))
    settings = f"bounds_m = {BOUNDS}\nvoxel_m = 0.1\n{own_masks(folder)}\n{extra}"
    (folder / "room.toml").write_text(f"{settings}\n[cameras]\n{sources}")
    return folder


def own_masks(folder):
    """The line of a room file that finds the walker: they would not fool the person network."""
    (folder / "white.py").write_text(
        "class White:\n"
        "    def segment(self, frames):\n"
        "        return [(frame.picture[..., 0] > 250).astype('uint8') * 255 for frame in frames]\n"
    )
    return 'silhouettes = "python:white.py:White"'
