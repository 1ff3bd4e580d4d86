"""Camera computers: four senders in their own processes, over DDS on loopback."""

import math
import shutil
import subprocess
import time
from contextlib import ExitStack, closing
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest
from rigs import command
from streaming import PASSWORD, USERNAME, mjpeg_server

from hullguard import Observation, Room, run
from hullguard.cli.run import DEMO_ROOM
from hullguard.io.ros.observations import to_message
from hullguard.io.sources.playback import Playback
from hullguard.io.sources.receiver import Receiver, calibration_key

pytest.importorskip("cyclonedds", reason="needs the ros extra")
NAMES = ["cam1", "cam2", "cam3", "cam4"]


def room_file(folder, port, remote):
    folder.mkdir()
    shutil.copy(DEMO_ROOM / "calibration.toml", folder)
    keys = f'username = "{USERNAME}", password = "{PASSWORD}", max_wait_s = 2.0, remote = {str(remote).lower()}'
    cameras = "".join(f'{name} = {{ source = "http://127.0.0.1:{port}/{name}", {keys} }}\n' for name in NAMES)
    head = "bounds_m = [[-3.0, -2.5, 0.0], [3.0, 2.5, 2.5]]\nvalid_s = 2.0\n"
    (folder / "room.toml").write_text(f"{head}[ros]\ndomain = 71\n[cameras]\n{cameras}")
    return folder


def first(maps, wanted, timeout_s=120):
    deadline_s = time.monotonic() + timeout_s
    for occupancy in maps:
        if wanted(occupancy):
            return occupancy
        assert time.monotonic() < deadline_s, occupancy.faults


def test_four_senders_give_the_single_process_map_and_one_may_die(tmp_path):
    # A map also depends on the earlier ones, which differ by the order in which the cameras came up.
    forgetful = {"fusion": {"memory": False}}
    pictures = {f.camera: f.picture for f in next(islice(Playback(Room.load(DEMO_ROOM)), 50, None)).frames}
    with ExitStack() as stack:
        port = stack.enter_context(mjpeg_server(pictures.get, 4))
        with closing(run(Room.load(room_file(tmp_path / "one", port, remote=False), **forgetful))) as maps:
            alone = first(maps, lambda occupancy: not occupancy.faults)
        folder = room_file(tmp_path / "many", port, remote=True)
        senders = [stack.enter_context(subprocess.Popen(command("camera", folder, name))) for name in NAMES]
        for sender in senders:
            stack.callback(sender.kill)
        maps = stack.enter_context(closing(run(Room.load(folder, **forgetful))))
        fused = first(maps, lambda occupancy: not occupancy.faults)
        assert len(fused.persons) >= 2
        assert (fused.people & alone.people).sum() / (fused.people | alone.people).sum() > 0.97
        senders[1].kill()
        after = first(maps, lambda occupancy: occupancy.faults)
        assert [str(fault) for fault in after.faults] in (["cam2: silent"], ["cam2: late"])  # its last mask may linger
        assert after.keep_out[alone.people].mean() > 0.99


@pytest.mark.parametrize(
    ("sent_s", "key", "expected"),
    [(99.9, None, [99.7]), (100.01, None, [99.8]), (100.1, None, [math.nan]), (99.9, "other", [])],
)
def test_a_wrong_clock_or_calibration_is_not_believed(tmp_path, sent_s, key, expected):
    room, takers, delivered = Room.load(room_file(tmp_path / "room", 1, remote=True)), [], []
    bus = SimpleNamespace(
        settings=room.settings.ros,
        subscribe=lambda topic, kind, take: takers.append(take),
        publisher=lambda topic, kind: None,
    )
    receiver = Receiver(room, bus, lambda: 100.0, lambda seen, arrival_s: delivered.append(seen.capture_time_s))
    seen = Observation("cam1", sent_s - 0.2, np.zeros((9, 16), np.uint8))
    takers[0](to_message(seen, sent_s, key or calibration_key(room.cameras[0])))
    receiver.closing.set()
    assert delivered == pytest.approx(expected, nan_ok=True)
