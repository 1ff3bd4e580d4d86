"""Cameras that are not yet bought: where they would hang, and their lens angles."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StrictInt

from hullguard.errors import CalibrationError
from hullguard.geometry.lens import Lens
from hullguard.room.calibration.record import Fields
from hullguard.room.camera import Camera
from hullguard.room.validation import Number, Table, Vector, validate

_Side = Annotated[StrictInt, Field(ge=16)]


class _Planned(Table):
    position_m: Vector
    look_at_m: Vector
    fov_deg: Annotated[Number, Field(ge=10, le=150)]  # horizontal
    size: tuple[_Side, _Side] = (1280, 720)
    roll_deg: Number = 0.0


def is_plan(document: dict[str, Any]) -> bool:
    return any(isinstance(table, dict) and table.keys() & {"look_at_m", "fov_deg"} for table in document.values())


def planned_fields(document: dict[str, Any], path: Path) -> list[Fields]:
    cameras = []
    for name, table in document.items():
        plan = validate(_Planned, table, path, name, CalibrationError)
        if plan.position_m == plan.look_at_m:
            raise CalibrationError(f"{path}: {name}: look_at_m is where the camera itself hangs.")
        lens = Lens.ideal(plan.size, plan.fov_deg)
        camera = Camera.looking_at(name, lens, plan.position_m, plan.look_at_m, plan.roll_deg)
        pose = {"rotation": camera.rotation, "translation": camera.translation_m}
        cameras.append({"name": name, "size": plan.size, "matrix": lens.matrix, "distortions": [], **pose})
    return cameras
