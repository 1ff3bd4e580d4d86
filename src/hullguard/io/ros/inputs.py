"""Joint states and pictures from ROS 2 topics."""

import threading
from collections.abc import Callable, Mapping
from functools import partial

from hullguard.core.arrays import Picture
from hullguard.io.ros import pictures
from hullguard.io.ros.bus import Bus
from hullguard.io.ros.messages import JOINT_STATE, seconds
from hullguard.io.ros.types import Message

JOINTS_KEPT_S = 0.1
# An arm, its gripper and a switch may share a topic, and the fastest must not crowd out the others.
_JOINTS_DEPTH = 64
_JOINTS_PAUSE_S = 0.01


class RosJoints:
    """Returns, by robot, the joint values that have just arrived. Silence gives none, which stops the robot."""

    def __init__(self, bus: Bus, topics: Mapping[str, str], clock: Callable[[], float]) -> None:
        self._topics, self._clock = dict(topics), clock
        self._lock = threading.Lock()
        # By topic, then by joint: the value, and when it came.
        self._heard: dict[str, dict[str, tuple[float, float]]] = {topic: {} for topic in topics.values()}
        for topic in self._heard:
            bus.subscribe(topic, JOINT_STATE, partial(self._hear, topic), _JOINTS_DEPTH, _JOINTS_PAUSE_S)

    def __call__(self) -> dict[str, dict[str, float]]:
        with self._lock:
            now_s = self._clock()
            return {
                robot: {
                    joint: value
                    for joint, (value, heard_s) in self._heard[topic].items()
                    if 0 <= now_s - heard_s <= JOINTS_KEPT_S
                }
                for robot, topic in self._topics.items()
            }

    def _hear(self, topic: str, state: Message) -> None:
        positions = state.position.tolist()
        if not positions:
            return  # a message may hold velocities or efforts alone
        if len(positions) != len(state.name):
            raise ValueError(f"it has {len(state.name)} names but {len(positions)} positions")
        with self._lock:
            now_s = self._clock()
            self._heard[topic] |= {joint: (value, now_s) for joint, value in zip(state.name, positions, strict=True)}


def subscribe_images(bus: Bus, topic: str, on_picture: Callable[[Picture, float], None]) -> None:
    """Calls back with each newest picture and its stamp, by the sender's clock. A damaged one is logged and dropped."""
    compressed = topic.endswith("/compressed")
    decode = pictures.from_compressed if compressed else pictures.from_raw
    typename = pictures.COMPRESSED_IMAGE if compressed else pictures.IMAGE
    bus.subscribe(topic, typename, lambda image: on_picture(decode(image), seconds(image.header.stamp)))
