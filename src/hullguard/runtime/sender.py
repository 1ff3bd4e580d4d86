"""A camera computer's side: finds the silhouettes of its own cameras, and sends only those."""

import json
import logging
import threading
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from hullguard.core.clock import LiveClock
from hullguard.core.observation import Frame
from hullguard.errors import RoomError
from hullguard.io.codec import decode
from hullguard.io.links import Links
from hullguard.io.ros.observations import OBSERVATION, to_message
from hullguard.io.sources.live import LiveCameras
from hullguard.io.sources.receiver import STRING, calibration_key
from hullguard.perception.observer import Observer
from hullguard.perception.regions import RegionsOfInterest
from hullguard.room.room import Room
from hullguard.runtime.warm_up import warm_up

ADVICE_S = 0.5  # how long the fusing computer's advice, or its order, serves


class Sender:
    def __init__(self, room: Room, names: Sequence[str]) -> None:
        for name in names:
            if not (room.settings.cameras[room.camera(name).name].remote and room.settings.cameras[name].stream):
                raise RoomError(f"{room.path}: camera {name!r} needs a live source and remote = true.")
        own = {name: room.settings.cameras[name].model_copy(update={"remote": False}) for name in names}
        cameras = tuple(camera for camera in room.cameras if camera.name in own)
        settings = room.settings.model_copy(update={"cameras": own, "vote": type(room.settings.vote)()})
        self._room, self._clock = replace(room, cameras=cameras, settings=settings), LiveClock()
        self._links = Links(self._room, self._clock)
        self._cameras = LiveCameras(self._room, self._clock, lambda: self._links.bus)
        self._observer = Observer(self._room)
        self._advice: dict[str, Any] = {}
        self._reset_s = 0.0
        warm_up(room, own_source=True)

    def run(self, stop: threading.Event) -> None:
        room = self._room
        with closing(self._links), self._cameras.reading():
            bus, keys = self._links.bus, {camera.name: calibration_key(camera) for camera in room.cameras}
            bus.subscribe(bus.settings.topic("regions"), STRING, self._take_advice)
            publishers = {
                name: bus.publisher(bus.settings.topic("cameras", name, "observation"), OBSERVATION) for name in keys
            }
            logging.getLogger("hullguard").info("Sending the masks of %s.", ", ".join(keys))
            while not stop.is_set():
                if frames := [item for item, _ in self._cameras.take(0.1) if isinstance(item, Frame)]:
                    regions = self._regions()
                    for seen in self._observer.observe(frames, regions, regions.robots):
                        publishers[seen.camera](to_message(seen, self._clock(), keys[seen.camera]))

    def _take_advice(self, message: Any) -> None:
        self._advice = decode(json.loads(message.data))

    def _regions(self) -> RegionsOfInterest:
        advice, now_s = self._advice, self._clock()
        # An old order is not for the room as it is now.
        if advice.get("reset_s", 0.0) != self._reset_s and abs(now_s - advice["reset_s"]) <= ADVICE_S:
            self._reset_s = advice["reset_s"]
            self._observer.reset()
        regions: RegionsOfInterest | None = advice.get("regions")
        if regions is None or abs(now_s - regions.time_s) > ADVICE_S:
            return RegionsOfInterest(now_s)  # with no word of where people are, nothing is learnt as the empty room
        if self._observer.backgrounds and regions.posed:
            self._observer.backgrounds.place_robots(regions.robots)
        return regions
