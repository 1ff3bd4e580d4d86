"""Writes one MCAP file."""

import json
import math
import os
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
from mcap.writer import Writer

from hullguard.core.observation import Observation
from hullguard.guard import STATE_VERSION
from hullguard.io.codec import encode
from hullguard.io.cycle import Cycle
from hullguard.io.json_lines import to_json
from hullguard.io.recording.format import HEAD_TOPIC, OBSERVATION_TOPIC, STEP, STEP_TOPIC, VERSION, describe_room
from hullguard.io.ros import messages
from hullguard.io.ros.observations import image, to_message
from hullguard.io.ros.types import definition, new, serialize
from hullguard.room.room import Room
from hullguard.room.ros_settings import RosSettings

_NAMES = RosSettings()
VIEW_PERIOD_S = 0.19  # between the copies that viewers can draw; every map is kept in its compact form


class RecordingFile:
    """It begins with the room and the guard's state, so that it needs no other file."""

    def __init__(self, path: Path, room: Room, first: Cycle, pictures: bool) -> None:
        self._room, self._pictures, self._frame = (
            room,
            pictures,
            (room.settings.ros or RosSettings()).frame,
        )
        self._path = path
        self._stream = open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        claim(self._stream)  # before its first byte, and an empty file is never pruned
        self._writer = Writer(self._stream, chunk_size=2**20)
        self._writer.start("ros2", "hullguard")
        self._schemas: dict[str, int] = {}
        self._channels: dict[str, int] = {}
        self._written: dict[str, Observation] = {}
        self._viewed_s, self._stamp_s = -math.inf, first.occupancy.time_s + first.wall_offset_s
        head = {
            "format": VERSION,
            "hullguard": version("hullguard"),
            "room": describe_room(room),
            "state_version": STATE_VERSION,
            "state": first.state,
        }
        self._add(HEAD_TOPIC, new("std_msgs/msg/String", data=json.dumps(head)))

    @property
    def size(self) -> int:
        return self._stream.tell()

    def write(self, cycle: Cycle) -> None:
        occupancy = cycle.occupancy
        # The order of the file is that of the maps, whatever the clock did.
        self._stamp_s = max(occupancy.time_s + cycle.wall_offset_s, self._stamp_s)
        for seen in cycle.observations:
            if self._written.get(seen.camera) is not seen:
                self._written[seen.camera] = seen
                self._add(OBSERVATION_TOPIC, to_message(seen))
        inputs = {
            "valid_until_s": occupancy.valid_until_s,
            "cameras": [seen.camera for seen in cycle.observations],
            "joints": {
                robot: {name: float(value) for name, value in values.items()} for robot, values in cycle.joints.items()
            },
            "commands": encode(list(cycle.commands)),
        }
        maps = {name: np.packbits(getattr(occupancy, name)) for name in ("people", "keep_out", "blind")}
        if abs(self._stamp_s - self._viewed_s) >= VIEW_PERIOD_S:
            self._viewed_s = self._stamp_s
            self._add_views(cycle)
        self._add(STEP_TOPIC, new(STEP, occupancy=to_json(occupancy), inputs=json.dumps(inputs), **maps))

    def flush(self) -> None:
        self._writer.flush()

    def close(self) -> None:
        try:
            with self._stream:
                self._writer.finish()
        finally:
            if not self._path.stat().st_size:  # a full disk would leave one at every try
                self._path.unlink()

    def _add_views(self, cycle: Cycle) -> None:
        occupancy, stamp_s, frame = cycle.occupancy, self._stamp_s, self._frame
        for name in ("people", "keep_out") if not cycle.halted else ():
            self._add(f"/hullguard/{name}", messages.cloud(getattr(occupancy, name), occupancy.grid, stamp_s, frame))
        self._add("/diagnostics", messages.diagnostics(occupancy, stamp_s))
        for robot, values in cycle.joints.items():
            self._add(_NAMES.topic(robot, "joint_states"), messages.joint_state(values, stamp_s))
        header = messages.header(stamp_s, frame)
        for seen in cycle.observations:
            self._add(_NAMES.topic("cameras", seen.camera, "mask"), image(seen.mask, header=header))
        for shot in cycle.frames if self._pictures else ():
            jpeg = cv2.imencode(".jpg", cv2.cvtColor(shot.picture, cv2.COLOR_RGB2BGR))[1].ravel()
            picture = new("sensor_msgs/msg/CompressedImage", header=header, format="jpeg", data=jpeg)
            self._add(picture_topic(shot.camera), picture)

    def _add(self, topic: str, message: Any) -> None:
        kind = message.__msgtype__
        if kind not in self._schemas:
            self._schemas[kind] = self._writer.register_schema(kind, "ros2msg", definition(kind).encode())
        if topic not in self._channels:
            metadata = {"offered_qos_profiles": ""}
            self._channels[topic] = self._writer.register_channel(topic, "cdr", self._schemas[kind], metadata)
        stamp_ns = int(self._stamp_s * 1e9)
        self._writer.add_message(self._channels[topic], stamp_ns, serialize(message), stamp_ns)


def claim(file: BinaryIO) -> None:
    """Raises BlockingIOError while a guard is writing the file. The claim ends with the file's closing, or a kill."""
    if sys.platform != "win32":  # which lets nobody delete an open file
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def picture_topic(camera: str) -> str:
    return _NAMES.topic("cameras", camera, "picture", "compressed")
