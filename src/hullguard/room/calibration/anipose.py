"""The TOML calibrations of Anipose, FreeMoCap, Pose2Sim and Caliscope: one table a camera."""

from pathlib import Path
from typing import Any

from hullguard.errors import CalibrationError
from hullguard.room.calibration.record import CameraRecord, Fields
from hullguard.room.validation import misspelling


def anipose_fields(document: dict[str, Any], path: Path) -> list[Fields]:
    if isinstance(document.get("cameras"), dict):  # Caliscope's newer layout
        document = {f"cam_{number}": table for number, table in document["cameras"].items()}
    cameras = []
    for key, table in document.items():
        if key == "metadata" or not isinstance(table, dict) or not table.keys() & CameraRecord.model_fields.keys():
            continue
        # Tools add keys of their own, so only a near miss is an error: `fish_eye` would change the lens unnoticed.
        for field in table:
            if meant := misspelling(field, CameraRecord.model_fields.keys() - table.keys(), cutoff=0.8):
                raise CalibrationError(f"{path}: {key}: unknown key {field!r}. Did you mean {meant!r}?")
        if table.get("ignore") is not True:
            cameras.append({"name": key, **table})
    return cameras
