"""Against a real rclpy node on Fast DDS, confined to loopback."""

import json
import os
import subprocess
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from ros_scenes import GRID, ROOM, cycle, until

from hullguard.io.ros import messages
from hullguard.io.ros.bus import Bus
from hullguard.io.ros.inputs import RosJoints, subscribe_images
from hullguard.io.ros.link import RosLink
from hullguard.io.ros.types import typestore
from hullguard.room.ros_settings import RosSettings

pytest.importorskip("cyclonedds")
TESTS = Path(__file__).parent
DOMAIN = 81


def test_a_ros_node_hears_every_standard_message_and_sends_joints_and_pictures(tmp_path):
    python = os.environ.get("HULLGUARD_RCLPY_PYTHON") or pytest.skip(
        "HULLGUARD_RCLPY_PYTHON names no Python with rclpy"
    )
    picture = np.random.default_rng(0).integers(0, 256, (120, 161, 3), np.uint8)
    np.save(tmp_path / "picture.npy", picture)
    Image.fromarray(picture).save(tmp_path / "picture.png")
    environment = os.environ | {
        "ROS_DOMAIN_ID": str(DOMAIN),
        "ROS_LOG_DIR": str(tmp_path),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(TESTS.parent / "integration" / "fastdds_loopback.xml"),
    }
    printed, pictures = tmp_path / "heard.json", {}
    with Bus(RosSettings(domain=DOMAIN)) as bus, closing(RosLink(ROOM, bus)) as link, printed.open("w") as output:
        joints = RosJoints(bus, {"arm": "/joint_states"}, time.monotonic)
        for topic in ("/cam1/image_raw", "/cam2/compressed"):
            subscribe_images(bus, topic, lambda *got, topic=topic: pictures.update({topic: got}))
        peer = subprocess.Popen([python, TESTS / "ros_peer.py", tmp_path], env=environment, stdout=output)
        try:
            until(lambda: printed.read_text().endswith("}\n"), lambda: link.offer(cycle()), timeout_s=40)
            until(lambda: len(pictures) == 2)
            until(lambda: joints() == {"arm": {"lift": 0.4, "turn": -1.0, "patient_enable": 1.0}})
        finally:
            peer.kill()
            peer.wait()
        until(lambda: joints() == {"arm": {}}, timeout_s=2)

    for rgb, stamp_s in pictures.values():
        np.testing.assert_array_equal(rgb, picture)
        assert stamp_s == 1234
    heard = json.loads(printed.read_text().splitlines()[-1])
    for name in ("people", "keep_out"):
        cloud = heard[f"/hullguard/{name}"]["summary"]
        expected_m = (np.argwhere(getattr(cycle().occupancy, name)) + 0.5) * GRID.voxel_m + GRID.origin_m
        np.testing.assert_allclose(cloud["points"], expected_m, atol=1e-6)
        assert cloud["fields"] == [["x", 0, True], ["y", 4, True], ["z", 8, True]]
        assert cloud["frame"] == "world"
        assert abs(cloud["stamp_s"] - time.time()) < 90
    assert heard["/hullguard/people"]["hash"] == typestore().hash_rihs01(messages.CLOUD).removeprefix("RIHS01_")
    assert heard["/hullguard/markers"]["summary"] == [
        [True, False, 0, "", 0],
        [False, True, 7, "", 0.6],
        [False, False, 7, "7", 0.15],
    ]
    assert set(heard["/diagnostics"]["summary"]) == {"hullguard: map", "hullguard: robot arm"}
    assert heard["/diagnostics"]["summary"]["hullguard: map"][1] == {"persons": "1", "objects": "0"}
