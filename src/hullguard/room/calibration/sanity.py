"""Refuses a rig that can't be true. A wrong calibration gives an empty map, which reads as "all clear"."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hullguard.core.arrays import Floats
from hullguard.errors import CalibrationError
from hullguard.room.camera import Camera
from hullguard.room.coverage import crossing_pairs, sample_points, search_bounds, shared_bounds, triangulated

MIN_SPREAD_M, MAX_SPREAD_M = 0.02, 100.0
MAX_HEIGHT_M = 30.0
MIN_SHARED = 0.05  # of the bounds
_NO_FLOOR = "`hullguard calibrate floor` finds a floor from a board."


def check_rig(cameras: Sequence[Camera], bounds_m: Floats | None, path: Path) -> Floats:
    """Return the bounds to map: those given, or else the space that the cameras share."""
    positions = np.array([camera.position_m for camera in cameras])
    spread_m, height_m = float(np.ptp(positions, axis=0).max()), float(np.abs(positions[:, 2]).max())
    if spread_m > MAX_SPREAD_M or height_m > MAX_HEIGHT_M:
        unit = "millimetres" if max(spread_m, height_m) > 1500 else "centimetres or millimetres"
        raise CalibrationError(
            f"{path}: the cameras are {spread_m:.0f} m apart and up to {height_m:.0f} m from the floor. "
            f'The translations look like {unit}. Say so in the room file: calibration_unit = "mm", or "cm".'
        )
    if spread_m >= MIN_SPREAD_M and np.linalg.norm(positions, axis=1).min() < 0.05:
        raise CalibrationError(f"{path}: its origin is a camera, so it knows no floor. {_NO_FLOOR}")
    inverses = [camera.inverted() for camera in cameras]
    problem = _problem(cameras, bounds_m)
    # Inverted poses often pass by luck: the cameras then huddle together and their views hardly cross.
    if not _problem(inverses, bounds_m) and (
        _convergence(inverses) > _convergence(cameras)
        if problem
        else _crossing_m3(inverses, bounds_m) > 3 * _crossing_m3(cameras, bounds_m)
    ):
        raise CalibrationError(
            f"{path}: the poses look inverted (camera to world){f': {problem}' if problem else '.'} "
            "They must take room points to the camera: x_camera = R x_world + t."
        )
    if problem:
        raise CalibrationError(f"{path}: {problem}")
    bounds_m = shared_bounds(cameras) if bounds_m is None else bounds_m
    assert bounds_m is not None
    return bounds_m


def _convergence(cameras: Sequence[Camera]) -> float:
    """How far the cameras look towards each other, as a mean cosine. Right poses do, wherever their origin lies."""
    positions = np.array([camera.position_m for camera in cameras])
    inwards = positions.mean(axis=0) - positions
    inwards /= np.maximum(np.linalg.norm(inwards, axis=1, keepdims=True), MIN_SPREAD_M)
    return float(np.mean([camera.rotation[2] @ way for camera, way in zip(cameras, inwards, strict=True)]))


def _crossing_m3(cameras: Sequence[Camera], bounds_m: Floats | None) -> float:
    bounds_m = search_bounds(cameras) if bounds_m is None else bounds_m
    return float(crossing_pairs(cameras, sample_points(bounds_m), 45).mean() * np.prod(bounds_m[1] - bounds_m[0]))


def _problem(cameras: Sequence[Camera], bounds_m: Floats | None) -> str | None:
    if (spread_m := np.ptp([camera.position_m for camera in cameras], axis=0).max()) < MIN_SPREAD_M:
        return (
            f"all cameras stand in one place, within {spread_m * 1000:.0f} mm. "
            "Is calibration_unit too small, or was one pose copied to all? Else calibrate again."
        )
    for camera in cameras:
        if camera.position_m[2] < 0:
            return (
                f"camera {camera.name!r} lies {-camera.position_m[2]:.2f} m under the floor. "
                f'The floor is z = 0. If z is not up, write calibration_up = "-z", "y" or "-y". {_NO_FLOOR}'
            )
    space = shared_bounds(cameras) if bounds_m is None else bounds_m
    if space is None:
        return "the cameras share no view of the space over the floor. Do they face away?"
    points = sample_points(space)
    shared = triangulated(cameras, points)
    for camera in cameras:
        seen = camera.sees(points)
        if not seen.any() or (bounds_m is None and _turns_its_back(camera, cameras)):
            return f"camera {camera.name!r} faces away from the room. Check its pose and bounds_m."
        if not (seen & shared).any():
            return f"camera {camera.name!r} shares no view of the room with another. Check its pose and bounds_m."
    if shared.mean() < MIN_SHARED:
        return f"the cameras share a view of only {shared.mean():.1%} of the room. Check their poses and bounds_m."
    return None


def _turns_its_back(camera: Camera, cameras: Sequence[Camera]) -> bool:
    """A camera that looks out of a ring still shares a view, beyond the wall, with the one opposite."""
    inwards = np.mean([other.position_m[:2] for other in cameras], axis=0) - camera.position_m[:2]
    return bool(camera.rotation[2, :2] @ inwards < -0.6 * np.linalg.norm(inwards) and np.linalg.norm(inwards) > 1.5)
