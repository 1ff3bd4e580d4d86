"""What the links cost: the demo in real time, with none, and with ROS 2 (and a reader), Modbus and a recording."""

import logging
import multiprocessing
import tempfile
import time
from typing import Any

import numpy as np

from hullguard import Room
from hullguard.cli.run import DEMO_ROOM
from hullguard.core.compute import machine
from hullguard.io.ros.bus import Bus
from hullguard.room.ros_settings import RosSettings
from hullguard.runtime.runner import Runner

DOMAIN = 72
TOPICS = {
    "people": "sensor_msgs/msg/PointCloud2",
    "keep_out": "sensor_msgs/msg/PointCloud2",
    "markers": "visualization_msgs/msg/MarkerArray",
}


def read_everything() -> None:
    """Nothing is built for a topic that nobody reads."""
    bus = Bus(settings := RosSettings(domain=DOMAIN))
    for name, kind in TOPICS.items():
        bus.subscribe(settings.topic(name), kind, lambda _: None)
    bus.subscribe(settings.planning_scene_topic, "moveit_msgs/msg/PlanningScene", lambda _: None)
    time.sleep(3600)


def played(**links: Any) -> tuple[float, float]:
    """The median latency, and the processor time for each map, in ms."""
    latencies_s, runner = [], Runner(Room.load(DEMO_ROOM, **links), drive=True)
    for cycle in runner:
        if not latencies_s:
            start_s, used_s = time.monotonic(), time.process_time()
        latencies_s.append(cycle.latency_s)
        time.sleep(max(start_s + cycle.occupancy.time_s + 0.07 - time.monotonic(), 0) * (not links))
    return float(np.median(latencies_s)) * 1000, (time.process_time() - used_s) / len(latencies_s) * 1000


def main() -> None:
    logging.disable(logging.WARNING)
    multiprocessing.get_context("spawn").Process(target=read_everything, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        links = {"ros": {"domain": DOMAIN}, "modbus": {"port": 15020}, "record": {"folder": folder}}
        bare, linked = np.mean([(played(), played(**links)) for _ in range(2)], axis=0)
    print(machine())
    for name, without, with_links in zip(("Latency", "Processor time"), bare, linked, strict=True):
        print(f"{name}: {without:.1f} ms without links, {with_links:.1f} ms with ({with_links / without - 1:+.0%})")


if __name__ == "__main__":
    main()
