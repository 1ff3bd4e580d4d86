"""Bundle adjustment: the lenses, cameras and board poses that best explain every corner."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from hullguard.core.arrays import Floats, Ints
from hullguard.room.camera import Camera
from hullguard.tools.calibrate.finder import Views
from hullguard.tools.calibrate.pattern import Board

OUTLIER_PX = 1.0  # the scale of the Cauchy loss
LOST_PX = 100.0  # stands for a corner that the lens can't project
MAX_STEPS = 60
# A camera's unknowns: a turn and a shift in its own frame; fx, fy, cx and cy in focal lengths; distortion.
POSE, LENS = 6, 9
UNKNOWNS = POSE + LENS
# Pixels of error for a unit of k1 k2 p1 p2 k3. They keep what the pictures leave open from running wild.
_DISTORTION_PRIOR = np.array([0.1, 0.5, 30.0, 30.0, 2.0])
_DELTA = 1e-6


@dataclass(frozen=True, eq=False)
class Fit:
    cameras: dict[str, Camera]
    T_room_boards: Floats  # (instants, 4, 4)
    error_px: dict[str, float]  # root mean square, outliers and all
    doubt_m: dict[str, float]  # one standard deviation of each position, against the fixed cameras


@dataclass(frozen=True, eq=False)
class _Corners:
    """All that one camera saw."""

    instants: Ints
    points_m: Floats
    pixels: Floats

    def misses(self, camera: Camera, boards: Floats) -> Floats:
        poses = boards[self.instants]
        return camera.project(np.einsum("nij,nj->ni", poses[:, :3, :3], self.points_m) + poses[:, :3, 3]) - self.pixels


def _stepped_camera(camera: Camera, step: Floats) -> Camera:
    lens = camera.lens
    if step[POSE:].any():
        matrix = lens.matrix.copy()
        matrix[[0, 1, 0, 1], [0, 1, 2, 2]] += step[POSE : POSE + 4] * matrix[0, 0]
        lens = replace(lens, matrix=matrix, distortion=lens.distortion + step[POSE + 4 :][: len(lens.distortion)])
    turn = Rotation.from_rotvec(step[:3]).as_matrix()
    return Camera(camera.name, lens, turn @ camera.rotation, turn @ camera.translation_m + step[3:POSE])


def _stepped_boards(boards: Floats, steps: Floats) -> Floats:
    stepped = boards.copy()
    stepped[:, :3, :3] = Rotation.from_rotvec(steps[..., :3]).as_matrix() @ boards[:, :3, :3]
    stepped[:, :3, 3] += steps[..., 3:]
    return stepped


def _squares(misses: Floats) -> Floats:
    return np.nan_to_num((misses**2).sum(axis=1), nan=LOST_PX**2)


def _prior(camera: Camera, free: Floats) -> tuple[Floats, Floats]:
    """The weights, and the values that they pull towards zero."""
    weights, values = np.zeros(UNKNOWNS), np.zeros(UNKNOWNS)
    if free[POSE]:
        weights[-5:] = 0.5 if camera.lens.fisheye else _DISTORTION_PRIOR
        values[-5:][: len(camera.lens.distortion)] = camera.lens.distortion
    return weights**2, values


class _Problem:
    def __init__(self, board: Board, names: Sequence[str], instants: Sequence[Views], free: Floats) -> None:
        self.free, self.corners = free, []
        for name in names:
            seen = [(number, views[name]) for number, views in enumerate(instants) if name in views]
            self.corners.append(
                _Corners(
                    np.concatenate([np.full(len(sighting.ids), number) for number, sighting in seen]),
                    np.concatenate([board.corners_m[sighting.ids] for _, sighting in seen]),
                    np.concatenate([sighting.pixels for _, sighting in seen]),
                )
            )

    def cost(self, cameras: Sequence[Camera], boards: Floats) -> float:
        total = 0.0
        for camera, corners, free in zip(cameras, self.corners, self.free, strict=True):
            weights, values = _prior(camera, free)
            total += OUTLIER_PX**2 * np.log1p(_squares(corners.misses(camera, boards)) / OUTLIER_PX**2).sum()
            total += weights @ values**2
        return total

    def normal_equations(self, cameras: Sequence[Camera], boards: Floats) -> tuple[Floats, ...]:
        """Blocks for cameras, for boards and between them; then the gradients for cameras and boards."""
        count = UNKNOWNS * len(cameras)
        own, gradient = np.zeros((count, count)), np.zeros(count)
        blocks, between = np.zeros((len(boards), 6, 6)), np.zeros((len(boards), count, 6))
        board_gradient = np.zeros((len(boards), 6))
        nudged_boards = [_stepped_boards(boards, step) for step in np.eye(6) * _DELTA]
        for number, (camera, corners, free) in enumerate(zip(cameras, self.corners, self.free, strict=True)):
            here = corners.misses(camera, boards)
            nudged = [
                corners.misses(_stepped_camera(camera, step), boards) if is_free else here
                for step, is_free in zip(np.eye(UNKNOWNS) * _DELTA, free, strict=True)
            ] + [corners.misses(camera, poses) for poses in nudged_boards]
            weight = 1 / np.sqrt(1 + _squares(here) / OUTLIER_PX**2)[:, None]
            slopes = [(there - here) / _DELTA for there in nudged]
            rows = np.nan_to_num(np.stack([*slopes, here], axis=-1) * weight[..., None])
            span = slice(UNKNOWNS * number, UNKNOWNS * (number + 1))
            instants, starts = np.unique(corners.instants, return_index=True)
            for instant, part in zip(instants, np.split(rows, starts[1:]), strict=True):
                flat = part.reshape(-1, UNKNOWNS + 7)
                products = flat.T @ flat
                own[span, span] += products[:UNKNOWNS, :UNKNOWNS]
                gradient[span] += products[:UNKNOWNS, -1]
                between[instant, span] = products[:UNKNOWNS, UNKNOWNS:-1]
                blocks[instant] += products[UNKNOWNS:-1, UNKNOWNS:-1]
                board_gradient[instant] += products[UNKNOWNS:-1, -1]
            weights, values = _prior(camera, free)
            own[span, span] += np.diag(weights + ~free)
            gradient[span] += weights * values
        return own, blocks, between, gradient, board_gradient


def _solve(equations: tuple[Floats, ...], damping: float) -> tuple[Floats, Floats, Floats]:
    """The steps of cameras and boards, and the cameras' covariance. The boards are eliminated first."""
    own, blocks, between, gradient, board_gradient = equations
    inverses = np.linalg.inv(blocks * (1 + damping * np.eye(6)) + 1e-9 * np.eye(6))
    to_room_frame = between @ inverses
    damped = own * (1 + damping * np.eye(len(own))) + 1e-9 * np.eye(len(own))
    covariance = np.linalg.inv(damped - np.tensordot(to_room_frame, between, ([0, 2], [0, 2])))
    step = -covariance @ (gradient - np.einsum("nij,nj->i", to_room_frame, board_gradient))
    board_steps = -np.einsum("nij,nj->ni", inverses, board_gradient + step @ between)
    return step.reshape(-1, UNKNOWNS), board_steps, covariance


def adjust(
    board: Board,
    start: Mapping[str, Camera],
    instants: Sequence[Views],
    T_room_boards: Floats,
    free_poses: Collection[str],
    free_lenses: Collection[str],
) -> Fit:
    """Levenberg and Marquardt's method. Each camera must be in some instant, and one pose must be fixed."""
    names, cameras, boards = list(start), list(start.values()), T_room_boards
    free = np.array([[name in free_poses] * POSE + [name in free_lenses] * LENS for name in names])
    problem = _Problem(board, names, instants, free)
    cost, damping = problem.cost(cameras, boards), 1e-4
    for _ in range(MAX_STEPS):
        equations, before = problem.normal_equations(cameras, boards), cost
        while damping < 1e4:
            steps, board_steps, _ = _solve(equations, damping)
            trial = list(map(_stepped_camera, cameras, steps * free)), _stepped_boards(boards, board_steps)
            if (trial_cost := problem.cost(*trial)) < cost:
                (cameras, boards), cost, damping = trial, trial_cost, max(damping / 10, 1e-10)
                break
            damping *= 10
        if before - cost < 1e-5 * before:
            break
    squares = [_squares(corners.misses(c, boards)) for c, corners in zip(cameras, problem.corners, strict=True)]
    # In two dimensions, the median square is 2 ln 2 variances.
    variances = np.median(np.concatenate(squares)) / (2 * np.log(2)) * _solve(equations, 0.0)[2].diagonal()
    doubts = np.sqrt(np.abs(variances.reshape(free.shape) * free)[:, 3:POSE].sum(axis=1))
    return Fit(
        dict(zip(names, cameras, strict=True)),
        boards,
        {name: float(np.sqrt(own.mean())) for name, own in zip(names, squares, strict=True)},
        dict(zip(names, doubts.tolist(), strict=True)),
    )
