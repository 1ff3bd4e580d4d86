"""The JSON calibration of the CMU Panoptic Studio: centimetres, with y down."""

from pathlib import Path

from hullguard.core.files import expecting, read_json
from hullguard.room.calibration.record import Fields

_KEYS = {
    "name": "name",
    "size": "resolution",
    "matrix": "K",
    "distortions": "distCoef",
    "rotation": "R",
    "translation": "t",
}


def panoptic_fields(path: Path) -> list[Fields]:
    with expecting(path, "a Panoptic calibration"):
        return [{ours: camera[theirs] for ours, theirs in _KEYS.items()} for camera in read_json(path)["cameras"]]
