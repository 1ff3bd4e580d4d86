"""Builds the standard ROS 2 messages. Stamps are wall time."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from hullguard.core.arrays import Bools
from hullguard.core.occupants import Person
from hullguard.faults import Fault
from hullguard.io.ros.types import Message, new
from hullguard.occupancy import Occupancy
from hullguard.room.grid import Grid
from hullguard.safety.verdict import Action, Verdict

CLOUD = "sensor_msgs/msg/PointCloud2"
MARKERS = "visualization_msgs/msg/MarkerArray"
DIAGNOSTICS = "diagnostic_msgs/msg/DiagnosticArray"
JOINT_STATE = "sensor_msgs/msg/JointState"
_FLOAT32 = 7
_CUBE, _TEXT, _DELETE_ALL = 1, 9, 3
_OK, _WARN, _ERROR = 0, 1, 2
_SEEN_RGB, _REMEMBERED_RGB = (0.1, 0.7, 1.0), (1.0, 0.6, 0.1)
_LABEL_HEIGHT_M = 0.15


def header(stamp_s: float, frame: str) -> Message:
    return new("std_msgs/msg/Header", stamp=_time("Time", stamp_s), frame_id=frame)


def seconds(stamp: Message) -> float:
    return stamp.sec + stamp.nanosec * 1e-9


def pose(position_m: ArrayLike) -> Message:
    return new("geometry_msgs/msg/Pose", position=_xyz("Point", position_m))


def cloud(voxels: Bools, grid: Grid, stamp_s: float, frame: str) -> Message:
    """The centres of the set voxels."""
    points_m = grid.points_m(voxels).astype("<f4")
    return new(
        CLOUD,
        header=header(stamp_s, frame),
        height=1,
        width=len(points_m),
        fields=[
            new("sensor_msgs/msg/PointField", name=axis, offset=4 * number, datatype=_FLOAT32, count=1)
            for number, axis in enumerate("xyz")
        ],
        point_step=12,
        row_step=points_m.nbytes,
        data=points_m.tobytes(),
        is_dense=True,
    )


def markers(persons: Sequence[Person], stamp_s: float, frame: str, lifetime_s: float = 0.0) -> Message:
    """A box and a label for each person, in place of all earlier ones. A lifetime of 0 is for ever."""
    shared = {"header": header(stamp_s, frame), "lifetime": _time("Duration", lifetime_s)}

    def marker(**fields: object) -> Message:
        return new("visualization_msgs/msg/Marker", **shared, **fields)

    def colour(person: Person, alpha: float) -> Message:
        red, green, blue = _SEEN_RGB if person.seen else _REMEMBERED_RGB
        return new("std_msgs/msg/ColorRGBA", r=red, g=green, b=blue, a=alpha)

    shown = [marker(action=_DELETE_ALL)]
    for person in persons:
        low_m, high_m = np.array(person.box_m)
        middle_m = (low_m + high_m) / 2
        shown += [
            marker(
                ns="boxes",
                id=person.id,
                type=_CUBE,
                pose=pose(middle_m),
                scale=_xyz("Vector3", high_m - low_m),
                color=colour(person, 0.3),
            ),
            marker(
                ns="labels",
                id=person.id,
                type=_TEXT,
                pose=pose([*middle_m[:2], high_m[2] + _LABEL_HEIGHT_M]),
                scale=_xyz("Vector3", [0, 0, _LABEL_HEIGHT_M]),
                color=colour(person, 1.0),
                text=str(person.id) if person.seen else f"{person.id} (remembered)",
            ),
        ]
    return new(MARKERS, markers=shown)


def diagnostics(occupancy: Occupancy, stamp_s: float, expired: bool = False) -> Message:
    """The map first, then each robot's verdict, then each fault."""
    if expired or not occupancy.is_fresh(occupancy.time_s):
        level, text = _ERROR, "expired" if expired else "failed"
    else:
        level, text = max((_level(fault) for fault in occupancy.faults), default=_OK), "fresh"
    zones = {f"zone {name}": "occupied" if taken or expired else "clear" for name, taken in occupancy.zones.items()}
    statuses = [
        _status("map", level, text, {"persons": len(occupancy.persons), "objects": len(occupancy.objects), **zones})
    ]
    for robot, verdict in occupancy.verdicts.items():
        shown = Verdict(Action.STOP, 0.0, "the verdict expired", verdict.valid_until_s) if expired else verdict
        values = {"action": shown.action, "speed_scale": shown.speed_scale, "distance_m": shown.distance_m}
        statuses.append(_status(f"robot {robot}", _OK if shown.action is Action.RUN else _WARN, shown.reason, values))
    statuses += [_status(str(fault), _level(fault), fault.advice, {}) for fault in occupancy.faults]
    return new(DIAGNOSTICS, header=header(stamp_s, ""), status=statuses)


def joint_state(values: Mapping[str, float], stamp_s: float) -> Message:
    return new(JOINT_STATE, header=header(stamp_s, ""), name=list(values), position=list(values.values()))


def _level(fault: Fault) -> int:
    return _ERROR if fault.stops else _WARN


def _status(name: str, level: int, text: str, values: Mapping[str, object]) -> Message:
    return new(
        "diagnostic_msgs/msg/DiagnosticStatus",
        level=level,
        name=f"hullguard: {name}",
        message=text,
        hardware_id="hullguard",
        values=[new("diagnostic_msgs/msg/KeyValue", key=key, value=str(value)) for key, value in values.items()],
    )


def _time(kind: str, time_s: float) -> Message:
    whole = math.floor(time_s)
    carry, nanosec = divmod(round((time_s - whole) * 1e9), 10**9)
    return new(f"builtin_interfaces/msg/{kind}", sec=whole + carry, nanosec=nanosec)


def _xyz(kind: str, values: ArrayLike) -> Message:
    x, y, z = np.asarray(values, float).tolist()
    return new(f"geometry_msgs/msg/{kind}", x=x, y=y, z=z)
