"""First poses: cameras are chained through the instants that pairs of them share."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from hullguard.core.arrays import Floats
from hullguard.errors import CalibrationError
from hullguard.room.camera import Camera
from hullguard.tools.calibrate.finder import Views
from hullguard.tools.calibrate.lenses import thinned
from hullguard.tools.calibrate.pattern import Board
from hullguard.tools.calibrate.poses import board_pose, miss_px, pose_of, posed

MIN_LINK = 3  # shared instants; with fewer, a mirrored pose of the board can't be outvoted


def link(
    board: Board, cameras: Mapping[str, Camera], placed: Sequence[str], instants: Sequence[Views]
) -> dict[str, Camera]:
    """Gives a pose to every camera that is not yet `placed`, through the strongest link first."""
    seen = [
        {name: at for name, s in views.items() if (at := board_pose(board, cameras[name].lens, s)) is not None}
        for views in instants
    ]
    done = {name: cameras[name] for name in placed}
    while waiting := [name for name in cameras if name not in done]:
        shared = {
            pair: [n for n, poses in enumerate(seen) if poses.keys() >= set(pair)] for pair in product(done, waiting)
        }
        (old, new), numbers = max(shared.items(), key=lambda item: len(item[1]))
        if len(numbers) < MIN_LINK:
            raise CalibrationError(
                f"nothing links {', '.join(waiting)} to {', '.join(done)}. "
                "Pause with the board, in several places, where a camera of each group sees it."
            )
        numbers = thinned(numbers, 20)
        candidates = [seen[n][new] @ np.linalg.inv(seen[n][old]) for n in numbers]
        misses = [
            np.median([miss_px(board, cameras[new].lens, T_new_old @ seen[n][old], instants[n][new]) for n in numbers])
            for T_new_old in candidates
        ]
        done[new] = posed(cameras[new], candidates[np.argmin(misses)] @ pose_of(done[old]))
    return {name: done[name] for name in cameras}


def place_board(board: Board, cameras: Mapping[str, Camera], views: Views) -> Floats | None:
    """T_room_board: of each camera's own answer, the one with which the others agree best."""

    def disagreement_px(T_room_board: Floats) -> float:
        return sum(miss_px(board, cameras[n].lens, pose_of(cameras[n]) @ T_room_board, s) for n, s in views.items())

    own = {name: board_pose(board, cameras[name].lens, sighting) for name, sighting in views.items()}
    answers = [np.linalg.inv(pose_of(cameras[name])) @ at for name, at in own.items() if at is not None]
    return min(answers, key=disagreement_px, default=None)
