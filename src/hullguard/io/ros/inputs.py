"""Joint states and pictures from ROS 2 topics."""

import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from hullguard.core.arrays import Picture
from hullguard.io.ros import pictures
from hullguard.io.ros.bus import Bus
from hullguard.io.ros.messages import JOINT_STATE, seconds
from hullguard.io.ros.types import Message
from hullguard.room.robot import Robot
from hullguard.room.robot_states import STAMP

JOINTS_KEPT_S = 0.1
# An arm, its gripper and a switch may share a topic, and the fastest must not crowd out the others.
_JOINTS_DEPTH = 64
_JOINTS_PAUSE_S = 0.01
_CLOCK_SLACK_S = 0.05  # by which a sender's clock may be ahead


class RosJoints:
    """Returns, by robot, the joint values that have just arrived. Silence gives none, which stops the robot."""

    def __init__(
        self, bus: Bus, topics: Mapping[str, str], clock: Callable[[], float], robots: Sequence[Robot] = ()
    ) -> None:
        self._topics, self._clock = dict(topics), clock
        self._own = {robot.name: {joint.name for joint in robot.joints} for robot in robots}
        self._lock = threading.Lock()
        # By topic, then by joint: the value, when it came, and when it was measured.
        self._heard: dict[str, dict[str, tuple[float, float, float]]] = {topic: {} for topic in topics.values()}
        for topic in self._heard:
            bus.subscribe(topic, JOINT_STATE, partial(self._hear, topic), _JOINTS_DEPTH, _JOINTS_PAUSE_S)

    def __call__(self) -> dict[str, dict[str, float]]:
        with self._lock:
            now_s, joints = self._clock(), {}
            for robot, topic in self._topics.items():
                fresh = {name: its for name, its in self._heard[topic].items() if 0 <= now_s - its[1] <= JOINTS_KEPT_S}
                joints[robot] = {name: value for name, (value, _, _) in fresh.items()}
                if stamps_s := [its[2] for name, its in fresh.items() if name in self._own.get(robot, ())]:
                    joints[robot][STAMP] = min(stamps_s)
            return joints

    def _hear(self, topic: str, state: Message) -> None:
        positions = state.position.tolist()
        if not positions:
            return  # a message may hold velocities or efforts alone
        if len(positions) != len(state.name):
            raise ValueError(f"it has {len(state.name)} names but {len(positions)} positions")
        with self._lock:
            now_s = self._clock()
            stamp_s = seconds(state.header.stamp) or now_s  # zero is what a sender leaves that gives no stamp
            measured_s = now_s if 0 < stamp_s - now_s <= _CLOCK_SLACK_S else stamp_s
            self._heard[topic] |= {
                name: (value, now_s, measured_s) for name, value in zip(state.name, positions, strict=True)
            }


def subscribe_images(bus: Bus, topic: str, on_picture: Callable[[Picture, float], None]) -> None:
    """Calls back with each newest picture and its stamp, by the sender's clock. A damaged one is logged and dropped."""
    compressed = topic.endswith("/compressed")
    decode = pictures.from_compressed if compressed else pictures.from_raw
    typename = pictures.COMPRESSED_IMAGE if compressed else pictures.IMAGE
    bus.subscribe(topic, typename, lambda image: on_picture(decode(image), seconds(image.header.stamp)))
