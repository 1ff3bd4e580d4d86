"""The fusing computer's side: takes the camera computers' observations, and tells them where to look."""

import hashlib
import json
import logging
import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from hullguard.core.commands import Command, Reset
from hullguard.core.latest import LatestValue
from hullguard.core.observation import Observation
from hullguard.io.codec import encode
from hullguard.io.ros.observations import OBSERVATION, from_message
from hullguard.io.ros.types import new
from hullguard.perception.parameters import STAMP_SLACK_S
from hullguard.perception.regions import RegionsOfInterest
from hullguard.room.camera import Camera
from hullguard.room.room import Room

if TYPE_CHECKING:
    from hullguard.io.ros.bus import Bus

STRING = "std_msgs/msg/String"
ADVICE_PERIOD_S = 0.08
_log = logging.getLogger("hullguard")


def calibration_key(camera: Camera) -> str:
    numbers = np.concatenate([np.ravel(part) for part in (camera.lens.matrix, camera.rotation, camera.translation_m)])
    return hashlib.sha256(camera.name.encode() + (numbers * 1e4).round().astype("<i8").tobytes()).hexdigest()[:16]


class Receiver:
    def __init__(
        self, room: Room, bus: "Bus", clock: Callable[[], float], deliver: Callable[[Observation, float], None]
    ) -> None:
        self._clock, self._deliver = clock, deliver
        self._keys = {c.name: calibration_key(c) for c in room.cameras if room.settings.cameras[c.name].remote}
        self._complaints: dict[str, str] = {}
        for name in self._keys:
            bus.subscribe(bus.settings.topic("cameras", name, "observation"), OBSERVATION, partial(self._take, name))
        self._publish = bus.publisher(bus.settings.topic("regions"), STRING)
        self._advice, self.closing = LatestValue[dict[str, Any]](), threading.Event()
        self._reset_s = 0.0  # when the last was given, so that a lost message loses nothing
        threading.Thread(target=self._keep_advising, name="hullguard-advise", daemon=True).start()

    def advise(self, regions: RegionsOfInterest | None, commands: Sequence[Command]) -> None:
        if Reset() in commands:
            self._reset_s = self._clock()
        self._advice.put({"regions": regions, "reset_s": self._reset_s})

    def _keep_advising(self) -> None:
        while not self.closing.wait(ADVICE_PERIOD_S):
            if advice := self._advice.take(0):
                self._publish(new(STRING, data=json.dumps(encode(advice))))

    def _take(self, name: str, message: Any) -> None:
        arrival_s, ahead_s = self._clock(), message.sent_s - self._clock()
        try:
            seen = from_message(message)
        except ValueError as error:
            return self._complain(name, f"sent a message that is not whole ({error})")
        if message.calibration != self._keys[name] or seen.camera != name:
            return self._complain(name, "has another calibration. Give every computer the same room file")
        # A clock that is behind only makes pictures seem older. One that is ahead would make them seem younger.
        if not ahead_s <= STAMP_SLACK_S:
            self._complain(name, "has a clock that is ahead. Synchronise the computers")
        capture_s = seen.capture_time_s - max(ahead_s, 0.0) if ahead_s <= STAMP_SLACK_S else math.nan
        return self._deliver(replace(seen, capture_time_s=capture_s), arrival_s)

    def _complain(self, name: str, complaint: str) -> None:
        if self._complaints.get(name) != complaint:
            self._complaints[name] = complaint
            _log.warning("The computer of %s %s.", name, complaint)
