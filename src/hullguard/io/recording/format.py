"""What a recording holds. docs/recording.md describes it; a change here needs a new `VERSION`."""

import re
from pathlib import Path
from typing import Any

from hullguard.io.codec import decode, encode
from hullguard.io.ros.types import register
from hullguard.room.room import Room
from hullguard.room.settings import RoomSettings
from hullguard.room.validation import validate

VERSION = 2
# Of those that a guard has named, by their time.
FILE_NAME = re.compile(r"hullguard-[0-9]{8}T[0-9]{6}\.[0-9]{6}Z\.mcap")
HEAD_TOPIC, STEP_TOPIC, OBSERVATION_TOPIC = "/hullguard/head", "/hullguard/step", "/hullguard/observation"
STEP = "hullguard_msgs/msg/Step"
register(STEP, "string occupancy\nstring inputs\nuint8[] people\nuint8[] keep_out\nuint8[] blind\n")
# All that `Guard.step` reads. Addresses, logins and paths are left out by not being listed.
_SETTINGS: dict[str, Any] = {
    **dict.fromkeys(("voxel_m", "stills", "valid_s", "method", "zones", "fusion", "vote"), True),
    **dict.fromkeys(("objects_as_persons", "manual_restart", "guarded_sides"), True),
    "silhouettes": {"confidence"},
    "cameras": {"__all__": {"fps", "ignore_px", "delay_s", "max_wait_s"}},
    "robots": {"__all__": {"name", "separation", "patient_mode", "virtual"}},
}


def describe_room(room: Room) -> dict[str, Any]:
    settings = room.settings.model_dump(mode="json", include=_SETTINGS, exclude_none=True)
    parts = {name: encode(getattr(room, name)) for name in ("cameras", "grid", "obstacles", "robots")}
    return {"settings": {**settings, "live": room.live, "link_delay_s": room.link_delay_s}, **parts}


def rebuild_room(described: dict[str, Any], path: Path) -> Room:
    config = described["settings"]
    robots = [{**robot, "urdf": path.name} for robot in config["robots"]]  # their shapes come from the recording
    settings = validate(RoomSettings, {**config, "robots": robots}, path)
    cameras, grid, obstacles, shapes = (decode(described[name]) for name in ("cameras", "grid", "obstacles", "robots"))
    return Room(path, cameras, grid, settings, obstacles, shapes, replayed=True)
