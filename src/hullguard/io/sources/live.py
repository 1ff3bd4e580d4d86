"""A room's live cameras, of which only the newest frames are kept."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from hullguard.core.arrays import Picture
from hullguard.core.commands import Command
from hullguard.core.observation import Frame, Observation
from hullguard.errors import FootageError
from hullguard.io.sources.reader import Reader
from hullguard.perception.regions import RegionsOfInterest
from hullguard.room.room import Room

if TYPE_CHECKING:
    from hullguard.io.ros.bus import Bus
    from hullguard.io.sources.receiver import Receiver

CLOSING_S = 1.0  # a reader that waits for a dead camera is left to end by itself


class LiveCameras:
    period_s = 0.1  # of the files that are written from a live room
    length = None

    def __init__(self, room: Room, clock: Callable[[], float], bus: Callable[[], "Bus"]) -> None:
        """`bus` is called only for a room with ROS cameras or camera computers."""
        self._room, self._clock, self._bus = room, clock, bus
        self._arrived = threading.Condition()
        self._waiting: dict[str, tuple[Frame | Observation, float]] = {}
        self._receiver: Receiver | None = None
        self._readers()  # so that a wrong setting is an error at once

    @contextmanager
    def reading(self) -> Iterator[None]:
        readers = self._readers()
        self._subscribe()
        for reader in readers:
            reader.start()
        try:
            yield
        finally:
            for worker in filter(None, [*readers, self._receiver]):
                worker.closing.set()
            deadline_s = time.monotonic() + CLOSING_S
            for reader in readers:
                reader.join(max(deadline_s - time.monotonic(), 0))

    def take(self, timeout_s: float) -> list[tuple[Frame | Observation, float]]:
        """Each camera's newest that was not yet taken, with the time of its arrival. Waits for the first."""
        with self._arrived:
            self._arrived.wait_for(lambda: self._waiting, timeout_s)
            taken, self._waiting = self._waiting, {}
        return list(taken.values())

    def advise(self, regions: RegionsOfInterest | None, commands: Sequence[Command]) -> None:
        """Passes the last map's requests on to the camera computers."""
        if self._receiver:
            self._receiver.advise(regions, commands)

    def _deliver(self, item: Frame | Observation, arrival_s: float) -> None:
        with self._arrived:
            self._waiting[item.camera] = item, arrival_s
            self._arrived.notify()

    def _subscribe(self) -> None:
        cameras = self._room.settings.cameras
        if any(camera.remote for camera in cameras.values()):
            from hullguard.io.sources.receiver import Receiver

            self._receiver = Receiver(self._room, self._bus(), self._clock, self._deliver)
        for name, camera in cameras.items():
            if camera.stream and camera.stream.scheme == "ros" and not camera.remote:
                from hullguard.io.ros.inputs import subscribe_images

                subscribe_images(self._bus(), camera.stream.host, partial(self._deliver_image, name))

    def _deliver_image(self, name: str, picture: Picture, stamp_s: float) -> None:
        # A stamp is often the driver's and not the exposure's, so it may only make a picture older.
        arrival_s = self._clock()
        latest_s = arrival_s - self._room.settings.cameras[name].delay_s
        self._deliver(Frame(name, min(stamp_s, latest_s) if stamp_s else latest_s, picture), arrival_s)

    def _readers(self) -> list[Reader]:
        readers = []
        for camera in self._room.cameras:
            settings = self._room.settings.cameras[camera.name]
            if settings.stream is None and not settings.remote:
                raise FootageError(
                    f"{self._room.path}: camera {camera.name!r} has no live source, and others have. "
                    "Give every camera a stream or a device, or every camera a recording."
                )
            if settings.stream and settings.stream.scheme != "ros" and not settings.remote:
                readers.append(Reader(camera, settings.stream, settings, self._clock, self._deliver))
        return readers
