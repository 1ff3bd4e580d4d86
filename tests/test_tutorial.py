"""Follows the tutorial: writes its files and runs its commands. The test supplies the cameras and the robot."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import numpy as np
import pytest
from board_footage import rig, write_board_footage
from rigs import write_video
from streaming import PASSWORD, mjpeg_server
from walks import FPS, own_masks, walk_pictures

TUTORIAL = Path(__file__).parents[1] / "docs" / "tutorial.md"
ARM = (
    '<robot name="arm"><link name="foot"/><link name="arm"><collision><origin xyz="0.1 0 0.1"/><geometry>'
    '<box size="0.3 0.1 0.1"/></geometry></collision></link><joint name="shoulder" type="revolute">'
    '<parent link="foot"/><child link="arm"/><axis xyz="0 0 1"/><limit lower="-3" upper="3"/></joint></robot>'
)
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "CAMERA_PASSWORD": PASSWORD,
}


def steps():
    """(None, a command), or (a file, text to add to it): the file is the last one named before the block."""
    for prose, language, block in re.findall(r"(.*?)```(\w+)\n(.*?)```", TUTORIAL.read_text(), re.DOTALL):
        if language == "sh":
            yield from ((None, line) for line in block.splitlines())
        else:
            yield re.findall(rf"`(\S+\.{language})`", prose)[-1], block


def watch_until_interrupted(line, folder):
    log = folder / "live.log"
    with log.open("w") as errors:
        arguments = [*shlex.split(line), "--view-port", "0", "--json"]
        process = subprocess.Popen(arguments, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=errors)
    with process:
        try:
            deadline_s = time.monotonic() + 120
            for printed in process.stdout:
                if (faults := [fault["kind"] for fault in json.loads(printed)["faults"]]) == [
                    "stale_joints",
                    "unverified",
                    "no_empty_view",
                ]:
                    break
                assert time.monotonic() < deadline_s, faults
            else:
                pytest.fail(log.read_text())
            with urllib.request.urlopen(re.search(r"http://127\.0\.0\.1:\S+", log.read_text())[0]) as page:
                assert b"Hullguard" in page.read()
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=60)
    assert process.returncode == 0, log.read_text()


def test_the_tutorial_leads_to_a_checked_room_and_verdicts(tmp_path):
    cameras = rig()
    room, noise = tmp_path / "room", np.random.default_rng(0)
    walks = {camera.name: walk_pictures(camera, 20, radius_m=0.7) for camera in cameras}

    def live_picture(name):
        return walks[name][0].clip(0, 210) + noise.integers(0, 6, walks[name][0].shape, np.uint8)

    printed = {}
    with mjpeg_server(live_picture, 10) as port:
        for file, text in steps():
            if file:
                with (tmp_path / file).open("a") as written:
                    if file == "room/room.toml" and not written.tell():
                        written.write(f"{own_masks(room)}\nvalid_s = 2\n")
                    # Here and above, a test machine that is slow is given time.
                    stand_in = rf'\1 = {{ source = "http://127.0.0.1:{port}/\1", max_wait_s = 2'
                    written.write(re.sub(r'(cam\d) = { source = "rtsp:[^"]*"', stand_in, text))
            elif "--view" in text:
                assert "rtsp" not in (room / "room.toml").read_text()
                watch_until_interrupted(text, tmp_path)
            else:
                result = subprocess.run(text, shell=True, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True)
                assert result.returncode == 0, f"{text}\n{result.stdout}\n{result.stderr}"
                printed[" ".join(text.split()[1:3])] = result.stdout
                if text.startswith("mkdir"):
                    write_board_footage(tmp_path / "board", cameras)
                    (room / "arm.urdf").write_text(ARM)
                    for name, pictures in walks.items():
                        write_video(room / f"{name}.mp4", pictures, FPS)

    assert re.search(r"unchecked +Agreement", printed["check plan"])
    assert re.search(r"passed +Agreement", printed["check room"])
    maps = [json.loads(line) for line in (tmp_path / "verdicts.jsonl").read_text().splitlines()]
    assert len(maps) == 20 and len(maps[-1]["persons"]) == 1
    assert maps[-1]["verdicts"]["arm"]["action"] == "stop" and 0 < maps[-1]["verdicts"]["arm"]["distance_m"] < 0.8
    assert all((tmp_path / name).stat().st_size for name in ("plan.html", "board.pdf", "room.html", "walk.mp4"))
    assert list((tmp_path / "walk-test").glob("*.mcap"))
