import traceback

import pytest
from rigs import corner_rig, make_room
from streaming import free_port, reading, wait_until

from hullguard import HullguardError
from hullguard.io.sources.reader import Backlog
from hullguard.runtime.runner import Runner

SECRET = "hunter2"


def room_with(folder, cam1, cam2="rtsp://127.0.0.1/two"):
    return make_room(folder, corner_rig(2), cameras={"cam1": cam1, "cam2": cam2})


@pytest.mark.parametrize(
    ("source", "url"),
    [
        (f"rtsp://me:{SECRET}@#/%@127.0.0.1:8554/a?b=1", f"rtsp://me:{SECRET}%40%23%2F%25@127.0.0.1:8554/a?b=1"),
        (f"RTSP://me:{SECRET}%40@[::1]/a", f"rtsp://me:{SECRET}%40@[::1]/a"),
        (f"http://127.0.0.1/video?pwd={SECRET}", f"http://127.0.0.1/video?pwd={SECRET}"),
        (0, "/dev/video0"),
        ("/dev/video7", "/dev/video7"),
    ],
)
def test_an_address_reaches_the_decoder_whole_and_nobody_else(tmp_path, source, url):
    room = room_with(tmp_path, {"source": source, "password": SECRET})
    settings = room.settings
    assert room.live
    assert settings.cameras["cam1"].stream.url(None, None) == url
    assert SECRET not in f"{room!r} {settings!r} {settings} {settings.model_dump()} {settings.model_dump_json()}"


@pytest.mark.parametrize(
    "camera",
    [
        f"rtps://me:{SECRET}@127.0.0.1/a",
        f"rtsp:/me:{SECRET}@127.0.0.1/a",
        f"rtsp//me:{SECRET}@127.0.0.1/a",
        f"me:{SECRET}@127.0.0.1/a",
        f"rtsp://me:{SECRET}127.0.0.1/a",
        f"rtsp://me:{SECRET}@",
        f"127.0.0.1/video?pwd={SECRET}",
        [f"rtsp://me:{SECRET}@127.0.0.1/a"],
        {"source": "rtsp://127.0.0.1/a", "pasword": SECRET},
        {"source": "rtsp://127.0.0.1/a", "password": [SECRET]},
        {"source": "rtsp://127.0.0.1/a", "password_env": SECRET},
        {"source": "rtsp://127.0.0.1/a", "password": SECRET, "password_env": "CAMERA_PASSWORD"},
    ],
)
def test_a_mistake_names_the_camera_and_not_its_password(tmp_path, camera):
    with pytest.raises(HullguardError, match="cam1") as caught:
        Runner(room_with(tmp_path, camera))
    assert SECRET not in "".join(traceback.format_exception(caught.value)) + str(caught.value.__context__)


@pytest.mark.parametrize(
    "outlines", [[[[0, 0], [9, 9]]] * 101, [[[n, n % 7] for n in range(101)]], [[[0, 0], [1e9, 9]]]]
)
def test_ignore_px_has_limits(tmp_path, outlines):
    with pytest.raises(HullguardError, match=r"ignore_px.*(100|20000)"):
        room_with(tmp_path, {"source": 0, "ignore_px": outlines})


def test_a_camera_that_cannot_be_opened_is_told_what_to_check(caplog):
    with reading("/dev/video9999"), reading(f"rtsp://127.0.0.1:{free_port()}/a"):
        wait_until(lambda: len(caplog.messages) == 2)
    assert all(words in caplog.text for words in ("no such device", "Check its port"))


def test_streams_and_recordings_do_not_mix(tmp_path):
    (tmp_path / "one.mp4").touch()
    with pytest.raises(HullguardError, match="'cam1' has no live source"):
        Runner(room_with(tmp_path, "one.mp4"))


def test_a_backlog_is_measured_and_a_slow_clock_is_not_one():
    backlog = Backlog()
    assert max(backlog.of(second * 0.9999, 5000.0 + second) for second in range(10_000)) < 1e-6
    assert backlog.of(10_000 * 0.9999, 15_000.7) == pytest.approx(0.7, abs=0.005)
