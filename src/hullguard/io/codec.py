"""The guard's values as JSON and back. Unlike pickle it builds only the types listed here, so a file can't run code."""

import base64
import zlib
from collections.abc import Mapping
from dataclasses import fields
from enum import Enum
from typing import Any

import numpy as np

from hullguard.core.commands import Accept, Attach, ConfirmEmpty, Detach, Interrupt, Reset
from hullguard.core.occupants import ObjectKind, Person
from hullguard.faults import Fault, FaultKind
from hullguard.geometry.lens import Lens
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.voxels import Voxels
from hullguard.guard import GuardState
from hullguard.mapping.calibration_watch import CalibrationWatch
from hullguard.mapping.consistency import ConsistencyState
from hullguard.mapping.custody import Certainty, Custody
from hullguard.mapping.furniture import Whereabouts
from hullguard.mapping.fusion import FusionState
from hullguard.mapping.history import History
from hullguard.mapping.memory import Loss
from hullguard.mapping.objects import Things
from hullguard.mapping.outline import Outline
from hullguard.mapping.robot_watch import RobotWatch
from hullguard.mapping.stillness import LastLife
from hullguard.mapping.things import Thing
from hullguard.mapping.tracking import Track, Tracks
from hullguard.mapping.vacancy import Sightings
from hullguard.perception.health.agreement import Agreement
from hullguard.perception.health.monitor import CameraState
from hullguard.perception.health.timing import TimingState
from hullguard.perception.regions import Candidate, Confirmation, RegionsOfInterest
from hullguard.room.camera import Camera
from hullguard.room.grid import Grid
from hullguard.room.obstacle import Obstacle
from hullguard.room.robot import Joint, Link, Motion, Robot
from hullguard.room.robot_states import RobotStates
from hullguard.safety.decision import SafetyState
from hullguard.safety.governor import Governor
from hullguard.safety.limits import Pose

# Recordings hold the first two kinds by their names and fields, so those must keep opening as they are.
_ROOM = Camera, Grid, Joint, Lens, Link, Mesh, Motion, Obstacle, Robot
_COMMANDS = Accept, Attach, ConfirmEmpty, Detach, Interrupt, Reset
_STATE = (
    *(ConsistencyState, CalibrationWatch, RobotWatch),
    *(GuardState, RobotStates, CameraState, TimingState, Agreement, SafetyState, Governor, Pose, Fault, FaultKind),
    *(FusionState, Tracks, Track, Person, Loss, Sightings, RegionsOfInterest, Candidate, Confirmation, Voxels),
    *(Certainty, Custody, History, Things, Thing, Outline, ObjectKind, Whereabouts, LastLife),
)
_TYPES: dict[str, Any] = {kind.__name__: kind for kind in (*_ROOM, *_COMMANDS, *_STATE, tuple)}
_MAX_ARRAY_BYTES = 2**30


def encode(value: Any) -> Any:
    name = type(value).__name__
    if isinstance(value, Enum):
        return {"type": name, "items": value.value}
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [encode(item) for item in value]
    if isinstance(value, np.ndarray):
        data = base64.b64encode(zlib.compress(value.tobytes(), 1)).decode()
        return {"type": "array", "dtype": value.dtype.str, "shape": value.shape, "data": data}
    if isinstance(value, Mapping):
        return {"type": "dict", "items": [[encode(key), encode(item)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return {"type": name, "items": [encode(item) for item in value]}
    keys = ("name", "links", "joints") if isinstance(value, Robot) else [field.name for field in fields(value)]
    return {"type": _TYPES[name].__name__, "fields": {key: encode(getattr(value, key)) for key in keys}}


def decode(data: Any) -> Any:
    if isinstance(data, list):
        return [decode(item) for item in data]
    if not isinstance(data, dict):
        return data
    if data["type"] == "array":
        raw = zlib.decompressobj().decompress(base64.b64decode(data["data"]), _MAX_ARRAY_BYTES)
        return np.frombuffer(raw, data["dtype"]).reshape(data["shape"]).copy()
    if data["type"] == "dict":
        return dict(decode(data["items"]))
    if "items" in data:
        return _TYPES[data["type"]](decode(data["items"]))
    return _TYPES[data["type"]](**{key: decode(item) for key, item in data["fields"].items()})
