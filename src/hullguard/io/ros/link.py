"""Publishes each cycle on ROS 2, from a thread of its own."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

from hullguard.core.clock import LiveClock
from hullguard.core.latest import LatestValue
from hullguard.errors import RoomError
from hullguard.io.ros.bus import Bus
from hullguard.io.ros.maps import MapSender
from hullguard.io.ros.speed import SpeedSender
from hullguard.occupancy import Occupancy
from hullguard.room.room import Room
from hullguard.safety.verdict import Action

MAP_SHARE = 0.04  # of one core: maps are skipped to stay under it, and verdicts never
_IDLE_S = 0.05
_CLOSING_S = 2.0
_log = logging.getLogger("hullguard")


class Timed(Protocol):
    @property
    def occupancy(self) -> Occupancy: ...

    @property
    def wall_offset_s(self) -> float: ...


class RosLink:
    """Give a live room's `clock`, so that setting the computer's clock can't make a verdict young."""

    def __init__(self, room: Room, bus: Bus, clock: Callable[[], float] | None = None) -> None:
        robots = [robot.name for robot in room.robots]
        _check_names(robots, bus)
        self._clock = clock or LiveClock()
        self._valid_s = room.settings.valid_s
        self._speeds = {robot: SpeedSender(bus, robot, self._clock) for robot in robots}
        self._maps = MapSender(bus, room.grid)
        self._offered = LatestValue[Timed]()
        self._closing = threading.Event()
        self._logged: type[Exception] | None = None
        self._thread = threading.Thread(target=self._serve, name="hullguard-ros", daemon=True)
        self._thread.start()

    def offer(self, cycle: Timed) -> None:
        self._offered.put(cycle)

    def close(self) -> None:
        """Sends what was last offered, then a stop. Close the bus afterwards."""
        self._closing.set()
        self._thread.join(_CLOSING_S)

    def _serve(self) -> None:
        cycle, until_s, closing = None, -math.inf, False
        expiry_s = maps_due_s = math.inf  # infinite while there is nothing to do
        rested_s = -math.inf
        while not closing:
            closing = self._closing.is_set()
            offered = self._offered.take(0 if closing else min(min(expiry_s, maps_due_s) - self._clock(), _IDLE_S))
            if offered:
                cycle, until_s = offered, self._until_s(offered)
                expiry_s, maps_due_s = until_s, rested_s
                self._send_verdicts(cycle.occupancy, until_s)
            if self._clock() >= expiry_s:
                expiry_s, maps_due_s = math.inf, -math.inf
                self._stop()
            if cycle and (self._clock() >= maps_due_s or (closing and maps_due_s < math.inf)):
                rested_s, maps_due_s = self._send_maps(cycle, until_s), math.inf
        self._stop()

    def _until_s(self, cycle: Timed) -> float:
        """A map from the future lasts no longer than one from now, and one without a time not at all."""
        until_s = cycle.occupancy.valid_until_s + cycle.wall_offset_s
        return min(until_s, self._clock() + self._valid_s) if math.isfinite(until_s) else -math.inf

    def _send_verdicts(self, occupancy: Occupancy, until_s: float) -> None:
        for robot, sender in self._speeds.items():
            verdict = occupancy.verdicts.get(robot)
            with self._logging_failure():
                if verdict and occupancy.is_fresh(occupancy.time_s):
                    earlier_s = max(occupancy.valid_until_s - verdict.valid_until_s, 0.0)
                    sender.send(0.0 if verdict.action is Action.STOP else verdict.speed_scale, until_s - earlier_s)
                else:
                    sender.send(0.0, until_s)

    def _stop(self) -> None:
        for sender in self._speeds.values():
            with self._logging_failure():
                sender.stop()

    def _send_maps(self, cycle: Timed, until_s: float) -> float:
        """Returns when the next may be sent."""
        now_s, start_s = self._clock(), time.thread_time()
        expired = now_s >= until_s
        stamp_s = now_s if expired else cycle.occupancy.time_s + cycle.wall_offset_s
        with self._logging_failure():
            self._maps.send(cycle.occupancy, stamp_s, expired)
        return now_s + min((time.thread_time() - start_s) / MAP_SHARE, self._valid_s)

    @contextmanager
    def _logging_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the next message may be a stop, so the thread must live
            if type(error) is not self._logged:
                _log.error("A ROS message could not be sent: %s", error)
            self._logged = type(error)


def _check_names(robots: list[str], bus: Bus) -> None:
    for robot in bus.settings.speed_scale_topics.keys() - set(robots):
        raise RoomError(f"ros.speed_scale_topics: there is no robot {robot!r}. Robots: {', '.join(robots) or 'none'}.")
    if len({bus.settings.topic(robot) for robot in robots}) < len(robots):
        raise RoomError(f"Two of the robots {', '.join(robots)} would share their ROS topics. Rename one.")
