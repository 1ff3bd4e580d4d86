"""Publishes and subscribes to ROS 2 topics."""

import logging
import threading
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Self

from hullguard.errors import HullguardError
from hullguard.io.ros.types import Message, deserialize, serialize
from hullguard.room.ros_settings import RosSettings, check_topic

if TYPE_CHECKING:
    from hullguard.io.ros.cyclone import Reader, Writer

_FLUSH_S = 0.3  # the longest that closing waits for readers to confirm the last messages
_JOIN_S = 1.0
_log = logging.getLogger("hullguard")


class Publisher:
    def __init__(self, writer: "Writer") -> None:
        self._writer = writer

    def __call__(self, message: Message) -> None:
        self._writer.write(serialize(message))

    @property
    def is_read(self) -> bool:
        return self._writer.readers() > 0


class Bus:
    """On loopback alone, unless the settings name an interface and peers."""

    def __init__(self, settings: RosSettings) -> None:
        if not find_spec("cyclonedds"):
            raise HullguardError("ROS 2 needs the ros extra. In Hullguard's folder: pip install '.[ros]'")
        from hullguard.io.ros import cyclone

        self.settings = settings
        self._dds = cyclone
        self._participant = cyclone.Participant(settings)
        self._writers: list[Writer] = []
        self._listeners: list[tuple[Reader, threading.Thread]] = []
        self._closing = threading.Event()

    def publisher(self, topic: str, typename: str, latched: bool = False) -> Publisher:
        """With `latched`, a reader that comes later can ask for the last message."""
        self._writers.append(self._dds.Writer(self._participant, _checked(topic), typename, latched))
        return Publisher(self._writers[-1])

    def subscribe(
        self, topic: str, typename: str, callback: Callable[[Message], None], depth: int = 1, pause_s: float = 0.0
    ) -> None:
        """Calls back on a thread of its own. Of what arrives meanwhile, only the newest `depth` messages are kept.

        A fast topic costs less with `pause_s` between two looks at it.
        """
        reader = self._dds.Reader(self._participant, _checked(topic), typename, depth)

        def listen() -> None:
            logged = None
            while not self._closing.wait(pause_s):
                for data in reader.take():
                    try:
                        callback(deserialize(data, typename))
                    except Exception as error:  # one bad message must not end the subscription
                        if type(error) is not logged:
                            _log.warning("%s: a message was dropped: %s", topic, error)
                        logged = type(error)

        thread = threading.Thread(target=listen, name=f"hullguard-ros {topic}", daemon=True)
        self._listeners.append((reader, thread))
        thread.start()

    def close(self) -> None:
        if self._closing.is_set():
            return
        self._closing.set()
        for reader, _ in self._listeners:
            reader.wake()
        deadline_s = time.monotonic() + _FLUSH_S
        for writer in self._writers:
            writer.flush(max(deadline_s - time.monotonic(), 0.0))
        for _, thread in self._listeners:
            thread.join(_JOIN_S)
        self._participant.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _checked(topic: str) -> str:
    try:
        return check_topic(topic)
    except ValueError as error:
        raise HullguardError(f"{error}.") from None
