"""A first lens for one camera, from its own pictures of the board."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from hullguard.core.arrays import Size
from hullguard.geometry.lens import Lens
from hullguard.room.camera import Camera
from hullguard.tools.calibrate.bundle import adjust
from hullguard.tools.calibrate.finder import Sighting
from hullguard.tools.calibrate.pattern import Board
from hullguard.tools.calibrate.poses import board_pose, miss_px

Item = TypeVar("Item")


def thinned(items: Sequence[Item], most: int) -> list[Item]:
    return [items[n] for n in np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]


def first_lens(board: Board, sightings: Sequence[Sighting], size_wh: Size, fisheye: bool) -> Lens:
    def typical_miss_px(lens: Lens) -> float:
        poses = [(board_pose(board, lens, sighting), sighting) for sighting in thinned(sightings, 12)]
        return float(np.mean([100 if at is None else min(miss_px(board, lens, at, s), 100) for at, s in poses]))

    guesses = [
        replace(Lens.ideal(size_wh, angle_deg), distortion=np.zeros(4 if fisheye else 5), fisheye=fisheye)
        for angle_deg in range(20, 131, 10)
    ]
    lens = min(guesses, key=typical_miss_px)
    placed = [(s, at) for s in thinned(sightings, 60) if (at := board_pose(board, lens, s)) is not None]
    if not placed:
        return lens
    start = {"": Camera("", lens, np.eye(3), np.zeros(3))}
    fit = adjust(board, start, [{"": s} for s, _ in placed], np.array([at for _, at in placed]), (), start)
    return fit.cameras[""].lens
