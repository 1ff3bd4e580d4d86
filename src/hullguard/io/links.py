"""The room's connections to the world outside, as its room file lists them."""

import logging
import os
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from hullguard.faults import Fault, FaultKind
from hullguard.io.cycle import Cycle
from hullguard.room.robot_states import Joints
from hullguard.room.room import Room
from hullguard.room.ros_settings import RosSettings
from hullguard.safety.verdict import Action, Verdict

if TYPE_CHECKING:
    from hullguard.io.recording.recorder import Recorder
    from hullguard.io.ros.bus import Bus


class Link(Protocol):
    def offer(self, cycle: Cycle) -> None:
        """Must not wait."""

    def close(self) -> None: ...


class Links:
    """Each library is imported only by a room that uses it."""

    def __init__(self, room: Room, clock: Callable[[], float], drives: bool = True) -> None:
        """Unless it `drives`, the robots' links are told to stop, whatever the map says."""
        self._room, self._clock, self._stack, self._drives = room, clock, ExitStack(), drives
        self._outputs: list[Link] = []
        self._failed: set[int] = set()
        self.recorder: Recorder | None = None
        self.joints: Callable[[], Joints] = dict

    @cached_property
    def bus(self) -> "Bus":
        from hullguard.io.ros.bus import Bus

        return self._stack.enter_context(closing(Bus(self._room.settings.ros or RosSettings())))

    def open(self) -> None:
        room, settings = self._room, self._room.settings
        if topics := {robot.name: robot.joint_topic for robot in settings.robots if robot.joint_topic}:
            from hullguard.io.ros.inputs import RosJoints

            self.joints = RosJoints(self.bus, topics, self._clock, room.robots)
        if settings.modbus:
            from hullguard.io.modbus import ModbusLink

            self._add(ModbusLink(room, settings.modbus, self._clock))
        if settings.ros:
            from hullguard.io.ros.link import RosLink

            self._add(RosLink(room, self.bus, self._clock))
        if settings.record:
            from hullguard.io.recording.recorder import Recorder

            self.recorder = Recorder(room, settings.record)
            self._add(self.recorder)
        if room.streams and (notify_socket := os.environ.get("NOTIFY_SOCKET")):
            from hullguard.io.systemd import SystemdLink

            self._add(SystemdLink(notify_socket))

    def offer(self, cycle: Cycle) -> None:
        for number, link in enumerate(self._outputs):
            try:
                link.offer(cycle if self._drives or link is self.recorder else _stopped(cycle))
            except Exception:  # the others must still hear of it; this one's consumer sees its verdicts expire
                if number not in self._failed:
                    self._failed.add(number)
                    logging.getLogger("hullguard").exception("%s failed.", type(link).__name__)

    def close(self) -> None:
        self._outputs = []
        self._stack.close()

    def _add(self, link: Link) -> None:
        self._outputs.append(self._stack.enter_context(closing(link)))


def _stopped(cycle: Cycle) -> Cycle:
    made, fault = cycle.occupancy, Fault(FaultKind.NOT_LIVE)
    verdicts = {name: Verdict(Action.STOP, 0.0, str(fault), its.valid_until_s) for name, its in made.verdicts.items()}
    zones = dict.fromkeys(made.zones, True)
    return replace(cycle, occupancy=replace(made, faults=(*made.faults, fault), verdicts=verdicts, zones=zones))
