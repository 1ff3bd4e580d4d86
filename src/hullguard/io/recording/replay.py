"""Reads a recording, also one that was cut off, and can compute its maps again."""

import json
import logging
import math
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

import cv2
import numpy as np
from mcap.records import Channel, Message, Schema

from hullguard.core.arrays import Bools
from hullguard.core.files import expecting
from hullguard.core.observation import Frame, Observation
from hullguard.core.occupants import ObjectKind, Person, SceneObject
from hullguard.errors import RoomError, printable
from hullguard.faults import Fault, FaultKind
from hullguard.guard import STATE_VERSION, Guard
from hullguard.io.codec import decode
from hullguard.io.cycle import Cycle
from hullguard.io.json_lines import to_json
from hullguard.io.recording.file import picture_topic
from hullguard.io.recording.format import FILE_NAME, HEAD_TOPIC, OBSERVATION_TOPIC, STEP_TOPIC, VERSION, rebuild_room
from hullguard.io.recording.records import DAMAGE, read_records
from hullguard.io.ros.observations import from_message
from hullguard.io.ros.types import deserialize
from hullguard.occupancy import Occupancy
from hullguard.room.grid import Grid
from hullguard.room.robot_states import RobotStates
from hullguard.safety.verdict import Action, Verdict

_WHAT = "a Hullguard recording"


def newest_recording(folder: Path) -> Path:
    """By the time in its name. Files that a user has named count only where there are no others."""
    if not (files := [path for path in folder.glob("*.mcap") if path.is_file() and path.stat().st_size]):
        raise RoomError(f"{folder}: holds no .mcap file with anything in it.")
    return max(files, key=lambda path: (path.name if FILE_NAME.fullmatch(path.name) else "", path.stat().st_mtime_ns))


class Replay:
    """Iterating gives the recorded cycles; with `compute`, those that the guard makes of the recorded inputs."""

    def __init__(self, path: Path, compute: bool = False) -> None:
        self._path, self._compute = path, compute
        self.differences: list[float] = []  # the times of computed maps that are not as recorded
        with expecting(path, _WHAT), closing(self._messages({HEAD_TOPIC, STEP_TOPIC})) as messages:
            topic, head = next(messages, ("", None))
            if head is None or topic != HEAD_TOPIC:
                raise RoomError(f"{path}: is not {_WHAT}, or is cut off or damaged before its first map.")
            self._head = _parsed(head.data)
            if self._head["format"] > VERSION:
                raise RoomError(f"{path}: was made by Hullguard {self._head['hullguard']}. Upgrade to open it.")
            if compute and self._head.get("state_version") != STATE_VERSION:
                raise RoomError(
                    f"{path}: was recorded by Hullguard {self._head['hullguard']}, which made its maps in another way, "
                    "so this release can't compute them again. Leave out --compute to see them as they were recorded, "
                    "or compute them with that release."
                )
            self.room = rebuild_room(self._head["room"], path)
            times_s = [json.loads(step.occupancy)["time_s"] for (_, step), _ in zip(messages, range(20), strict=False)]
        self.period_s = max(float(np.median(np.diff(times_s))), 0.01) if len(times_s) > 1 else 0.2

    def __iter__(self) -> Generator[Cycle, None, None]:
        guard = Guard(self.room, observes=False) if self._compute else None
        if guard:
            with expecting(self._path, f"the state of Hullguard {self._head['hullguard']}"):
                guard.restore(decode(self._head["state"]))
        for cycle in self._recorded():
            if Fault(FaultKind.ENDED) in cycle.occupancy.faults:
                return
            if guard and not cycle.halted:
                for command in cycle.commands:
                    guard.command(command)
                made, kept = guard.step(cycle.observations, cycle.joints, cycle.occupancy.time_s), cycle.occupancy
                if to_json(made) != to_json(kept) or (made.keep_out != kept.keep_out).any():
                    self.differences.append(kept.time_s)
                yield replace(cycle, occupancy=made, robots=guard.robots.mesh)
            else:
                yield cycle

    def _recorded(self) -> Iterator[Cycle]:
        cameras = {picture_topic(name): name for name in self.room.camera_names}
        observations: dict[str, Observation] = {}
        frames: dict[str, Frame] = {}
        robots = RobotStates.unreported(self.room.robots)
        with expecting(self._path, _WHAT):
            for topic, message in self._messages({OBSERVATION_TOPIC, STEP_TOPIC, *cameras}):
                if topic == OBSERVATION_TOPIC:
                    message.camera = printable(message.camera)
                    observations[message.camera] = from_message(message)
                elif topic in cameras:
                    if (picture := cv2.imdecode(message.data, cv2.IMREAD_COLOR_RGB)) is not None:
                        frames[topic] = Frame(cameras[topic], 0.0, picture)
                else:
                    inputs = _parsed(message.inputs)
                    occupancy = _occupancy(message, inputs["valid_until_s"], self.room.grid)
                    robots = robots.reported(inputs["joints"], occupancy.time_s)
                    used, commands = (
                        [observations[name] for name in inputs["cameras"]],
                        tuple(decode(inputs["commands"])),
                    )
                    yield Cycle(list(frames.values()), used, occupancy, robots.mesh, None, inputs["joints"], commands)

    def _messages(self, topics: set[str]) -> Generator[tuple[str, Any], None, None]:
        kinds: dict[int, str] = {}
        channels: dict[int, Channel] = {}
        try:
            for record in read_records(self._path):
                if isinstance(record, Schema):
                    kinds[record.id] = record.name
                elif isinstance(record, Channel):
                    channels[record.id] = record
                elif isinstance(record, Message) and (channel := channels[record.channel_id]).topic in topics:
                    yield channel.topic, deserialize(record.data, kinds[channel.schema_id])
        except DAMAGE:
            if channels and HEAD_TOPIC not in topics:
                logging.getLogger("hullguard").warning("%s: cut off or damaged. It is read up to there.", self._path)


def _parsed(text: str) -> Any:
    """Earlier releases took any name, and anyone may have made the file."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {printable(key): plain(item) for key, item in value.items()}
        if isinstance(value, list):
            return [plain(item) for item in value]
        return printable(value) if isinstance(value, str) else value

    return plain(json.loads(text))


def _occupancy(step: Any, valid_until_s: float, grid: Grid) -> Occupancy:
    record = _parsed(step.occupancy)
    people, keep_out, blind = (
        np.unpackbits(bits, count=grid.size).view(bool).reshape(grid.shape)
        for bits in (step.people, step.keep_out, step.blind)
    )
    verdicts = {
        name: Verdict(**{**verdict, "action": Action(verdict["action"]), **_infinities(verdict)})
        for name, verdict in record["verdicts"].items()
    }
    faults = tuple(Fault(**{**fault, "kind": FaultKind(fault["kind"])}) for fault in record["faults"])
    return Occupancy(
        time_s=record["time_s"],
        valid_until_s=valid_until_s,
        grid=grid,
        probability=people.astype(np.float32),
        people=people,
        keep_out=keep_out,
        blind=blind,
        persons=_persons(record["persons"], people, grid),
        objects=tuple(
            SceneObject(
                **its | {"kind": ObjectKind(its.get("kind", "possible_person"))}, voxels=grid.indices([its["centre_m"]])
            )
            for its in record.get("objects", ())
        ),
        faults=faults,
        verdicts=MappingProxyType(verdicts),
        zones=MappingProxyType(record["zones"]),
    )


def _infinities(verdict: dict[str, Any]) -> dict[str, float]:
    return {key: math.inf for key in ("distance_m", "separation_m") if verdict[key] is None}


def _persons(records: list[dict[str, Any]], people: Bools, grid: Grid) -> tuple[Person, ...]:
    """Whose each voxel was is not recorded: each gets those in their box that are nearest to them."""
    points_m = grid.points_m(people)
    gaps_m = np.array([np.linalg.norm(points_m[:, :2] - record["centre_m"][:2], axis=1) for record in records])
    for gaps, record in zip(gaps_m, records, strict=True):
        low, high = record["box_m"]
        gaps[((points_m < low) | (points_m > high)).any(axis=1) | (not record["seen"])] = np.inf
    owners = gaps_m.argmin(axis=0) if records else np.empty(0)
    own = [
        points_m[owners == n] if (owners == n).any() and r["seen"] else [r["centre_m"]] for n, r in enumerate(records)
    ]
    return tuple(Person(**record, voxels=grid.indices(points)) for record, points in zip(records, own, strict=True))
