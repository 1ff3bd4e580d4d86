"""Refuses a robot whose size or place can't be true. Such a robot would be far from everyone, and never be stopped."""

import numpy as np

from hullguard.errors import RoomError
from hullguard.room import parameters
from hullguard.room.grid import Grid
from hullguard.room.robot import Motion, Robot
from hullguard.room.settings import RobotSettings
from hullguard.room.urdf import load_robot
from hullguard.room.validation import MAX_SPAN_M


def checked_robot(settings: RobotSettings, grid: Grid) -> Robot:
    robot = load_robot(settings)
    if problem := _wrong_size(robot) or _wrong_travel(robot) or _wrong_place(robot, settings, grid):
        raise RoomError(f"{settings.urdf}: {problem}")
    return robot


def _wrong_size(robot: Robot) -> str | None:
    meshes = {link.name: link.mesh for link in robot.links if link.mesh}
    if sum(areas_m2 := [mesh.area for mesh in meshes.values()]) > parameters.MAX_SURFACE_M2:
        return (
            f"the robot's surface of {sum(areas_m2):.0f} square metres is over the limit of "
            f"{parameters.MAX_SURFACE_M2:g}. Check the size and scale of link {[*meshes][np.argmax(areas_m2)]!r}, and "
            "declare floors and walls as obstacles."
        )
    parts_m, whole_m = sum(mesh.size for mesh in meshes.values()), robot.mesh(robot.at_rest()).size
    if whole_m < parameters.MIN_ROBOT_M:
        return f"the robot measures only {whole_m * 1000:.2g} mm. Sizes are metres: check them, and each mesh's scale."
    if whole_m > min(parts_m + parameters.MAX_GAPS_M, parts_m * parameters.MAX_SPREAD):
        return (
            f"its links lie {whole_m:.4g} m apart, but measure {parts_m:.2g} m in all. Origins and limits are metres: "
            "are some in millimetres, or is the meshes' scale wrong?"
        )
    return None


def _wrong_travel(robot: Robot) -> str | None:
    sliding = {link.driver for link in robot.links if link.motion == Motion.PRISMATIC}
    for number in sorted(sliding):
        joint, (lever_m, moved_m) = robot.joints[number], robot.leverage[number]
        if joint.high < parameters.ENDLESS and (joint.high - joint.low) * lever_m > parameters.MAX_STROKES * moved_m:
            return (
                f"joint {joint.name!r} slides a part of {moved_m:.2g} m from {joint.low:g} to {joint.high:g}. "
                "Are these millimetres? Use metres. A vehicle needs no such joint: set moving_base = true."
            )
    return None


def _wrong_place(robot: Robot, settings: RobotSettings, grid: Grid) -> str | None:
    (low, high), base, bounds = robot.swept_box_m, np.array(settings.base.position_m), grid.bounds_m
    if settings.moving_base:
        low, high = np.maximum(low, base - MAX_SPAN_M), np.minimum(high, base + MAX_SPAN_M)
    at = f"with its base at {base.tolist()}, robot {robot.name!r}"
    advice = "Is base.position_m in millimetres or centimetres? It must be metres, as must the URDF's origins"
    if not ((low <= bounds[1] + (0, 0, parameters.OVERHEAD_M)) & (high >= bounds[0])).all():
        return f"{at} can't reach into the bounds, {bounds.round(2).tolist()}. {advice}. Or widen bounds_m."
    floor_m = min(bounds[0, 2], 0)
    if base[2] < floor_m - parameters.MAX_PIT_M and low[2] < floor_m:
        return f"{at} is under the floor. {advice}."
    return None
