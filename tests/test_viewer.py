import base64
import http.client
import io
import json
import math
import shutil
import signal
import subprocess
import threading
import time
import zlib
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from rigs import command, hullguard
from viewer_browser import chromium, opened

from hullguard import HullguardError, Room
from hullguard.cli.run import DEMO_ROOM
from hullguard.faults import Fault, FaultKind
from hullguard.io.viewer.feeds import Question, RecordedFeed
from hullguard.io.viewer.packing import Packer
from hullguard.io.viewer.server import Viewer
from hullguard.runtime.runner import Runner
from hullguard.safety.verdict import Action

NAME = '<b>"x"</b>'
HOST = "127.0.0.1"


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    folder = shutil.copytree(DEMO_ROOM, tmp_path_factory.mktemp("viewer") / "<i>room")
    shutil.rmtree(folder / "empty")  # no file can bear that camera's name
    for file, old, new in (("calibration.toml", '"cam1"', f"'{NAME}'"), ("room.toml", "cam1 =", f"'{NAME}' =")):
        (folder / file).write_text((folder / file).read_text().replace(old, new))
    return Room.load(folder)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return tmp_path_factory.mktemp("recording")


@pytest.fixture(scope="module")
def cycles(room, recording):
    with closing(iter(Runner(Room.load(room.path, record={"folder": recording})))) as made:
        return list(islice(made, 4))


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


def judged(cycle, action, reason="clear", faults=(), **changes):
    verdict = replace(cycle.occupancy.verdicts["scanner"], action=action, reason=reason)
    return replace(cycle, occupancy=replace(cycle.occupancy, verdicts={"scanner": verdict}, faults=faults, **changes))


@contextmanager
def repeating(viewer, cycle):
    done = threading.Event()

    def repeat():
        while not done.wait(0.05):
            viewer.feed.write(cycle)

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def ask(viewer, path, method="GET", **headers):
    with closing(http.client.HTTPConnection(HOST, viewer.port, timeout=60)) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read()


def test_the_scene_holds_the_maps_and_the_verdicts_distance(room, cycles):
    found, scene = cycles[-1].occupancy, json.loads(Packer(room, True).scene(cycles[-1]))
    for name in ("people", "keep_out", "blind"):
        bits = np.unpackbits(np.frombuffer(zlib.decompress(base64.b64decode(scene[name])), np.uint8))
        np.testing.assert_array_equal(bits[: room.grid.size].reshape(room.grid.shape), getattr(found, name))
    start, end = scene["gaps"][0]["ends_m"]
    assert math.dist(start, end) == pytest.approx(found.verdicts["scanner"].distance_m)
    assert np.linalg.norm(cycles[-1].robots.surface_points(0.03) - end, axis=1).min() < 0.08
    assert all(view["jpeg"] for view in scene["views"])
    assert any(view["outlines"] for view in scene["views"])


def test_without_camera_views_nothing_depends_on_the_pictures(room, cycles):
    packer = Packer(room, camera_views=False)
    assert packer.scene(cycles[0]) == packer.scene(replace(cycles[0], frames=[], observations=[]))


def test_a_live_room_is_packed_only_on_request_and_once_for_all_browsers(room, cycles, monkeypatch):
    packed = []
    monkeypatch.setattr(Packer, "scene", lambda _, cycle: packed.append(cycle) or b"{}")
    with Viewer(room, HOST, 0, live=True) as viewer:
        for cycle in cycles:
            viewer.feed.write(cycle)
        assert packed == []
        assert [json.loads(ask(viewer, f"/state?scene={has}")[1])["scene"] for has in (-1, -1, 0)] == [{}, {}, None]
        assert packed == cycles[-1:]


def test_a_recording_keeps_its_speed_and_its_memory_limit(room, cycles):
    packer = Packer(room, True)
    feed, start_s = RecordedFeed(packer, limit_bytes=int(2.9 * len(packer.scene(cycles[-1])))), time.monotonic()
    for cycle in cycles:
        feed.write(cycle)
    assert time.monotonic() - start_s >= 0.29
    state = feed.answer(Question(wanted=0)).state
    assert (state["number"], [mark["number"] for mark in state["marks"]]) == (2, [2, 3])
    assert feed.answer(Question(wanted=99)).state["report"]["time_s"] == pytest.approx(0.3)


def test_the_server_only_shows_and_only_under_its_own_name(room):
    with Viewer(room, HOST, 0, live=True) as viewer:
        assert viewer.private
        for host in ("localhost:9000", "[::1]:9000", HOST):
            assert ask(viewer, "/room", Host=host)[0] == 200
        for host in ("other.example", "localhost.other.example", "192.0.2.1", "[", ""):
            assert ask(viewer, "/room", Host=host)[0] == 403
        assert [ask(viewer, path)[0] for path in ("/../server.py", "/state?wanted=x", "/state?reset=1")] == [
            404,
            400,
            400,
        ]
        assert ask(viewer, "/state", "POST")[0] == 501
        with pytest.raises(HullguardError, match=rf"port {viewer.port} is taken.*--view-port"):
            Viewer(room, HOST, viewer.port, live=True)


def test_the_page_never_learns_a_cameras_address(room):
    streams = {name: f"rtsp://admin:secret@127.0.0.1:1/stream{n}" for n, name in enumerate(room.camera_names)}
    with Viewer(Room.load(room.path, cameras=streams), HOST, 0, live=True) as viewer:
        body = ask(viewer, "/room")[1]
    assert len(json.loads(body)["cameras"]) == 4
    assert not any(word in body for word in (b"secret", b"rtsp:", b"127.0.0.1"))


def test_the_viewers_options_need_the_viewer():
    result = hullguard("demo", "--no-camera-views")
    assert result.returncode == 2
    assert "add --view" in result.stderr


def share_of(page, matches):
    picture = np.asarray(Image.open(io.BytesIO(page.locator("#space").screenshot())).convert("RGB")).astype(int)
    return matches(*picture[80:].transpose(2, 0, 1)).mean()  # below the buttons


def test_a_live_page_shows_the_room_and_never_an_old_verdict(browser, room, cycles):
    viewer, running = Viewer(room, HOST, 0, live=True), judged(cycles[-1], Action.RUN)
    with viewer, opened(browser, viewer.url) as page:
        word = page.locator(".verdict strong")
        expect(page.locator("#room-name")).to_have_text("<i>room")
        expect(word).to_have_text("Waiting")
        with repeating(viewer, judged(cycles[-1], Action.STOP, f"{NAME}: moved", (Fault(FaultKind.MOVED, NAME),))):
            expect(page.locator(".verdict.stop .reason")).to_have_text(f"{NAME}: moved")
            expect(page.locator("#faults")).to_contain_text(f"{NAME}: movedTurn it back")
            expect(page.locator(".faulty figcaption")).to_have_text(f"{NAME} · moved")
            expect(page.locator("#labels")).to_contain_text(NAME)
            expect(page.locator("#labels .gap")).to_contain_text(" m")
            assert page.locator("#labels b, figure b, .verdict b, b b, i").count() == 0
        with repeating(viewer, running):
            expect(word).to_have_text("run")
        expect(word).to_have_text("Stale")  # the server answers, but the guard has fallen silent
        with repeating(viewer, running):
            expect(word).to_have_text("run")
            held = []
            page.route("**/state?*", lambda route: held.append(route))  # the network swallows every question
            expect(word).to_have_text("Disconnected")
            page.unroute_all(behavior="ignoreErrors")
            expect(word).to_have_text("run")


def test_a_page_outlives_a_restart(browser, room, cycles):
    first = Viewer(room, HOST, 0, live=True).__enter__()
    with opened(browser, first.url) as page:
        with repeating(first, judged(cycles[-1], Action.RUN)):
            expect(page.locator(".verdict strong")).to_have_text("run")
            first.__exit__()
            expect(page.locator(".verdict strong")).to_have_text("Disconnected")
        with Viewer(room, HOST, first.port, live=True, camera_views=False):
            expect(page.locator("#views")).to_have_text("Camera views are switched off.")


def test_a_recording_is_labelled_drawn_and_can_be_scrubbed(browser, room, cycles):
    with Viewer(room, HOST, 0, live=False) as viewer:
        for cycle, action in zip(cycles, (Action.STOP, Action.RUN, Action.STOP, Action.SLOW), strict=True):
            viewer.feed.write(judged(cycle, action))
        viewer.feed.close()
        with opened(browser, viewer.url) as page:
            expect(page.locator("#mode")).to_have_text("Recording, not live")
            expect(page.locator("#elapsed")).to_have_text("0.3 / 0.3 s")
            page.locator("#position").fill("1")
            expect(page.locator(".verdict.run")).to_contain_text("scanner, in the recording")
            expect(page.locator("#elapsed")).to_have_text("0.1 / 0.3 s")
            page.get_by_role("button", name="Play").click()
            expect(page.locator(".verdict strong")).to_have_text("slow")
            expect(page.locator("#labels")).to_contain_text("Person 1")
            # A loaded machine may dim the page as stale at any moment.
            page.evaluate("document.getElementById('stage').classList.remove('dims')")
            assert share_of(page, lambda red, green, _: green > red + 50) > 0.002  # the patient
            assert share_of(page, lambda red, _, blue: red > blue + 25) > 0.002  # keep_out


def test_a_replay_stays_up_until_ctrl_c(cycles, recording):
    arguments = command("replay", next(recording.glob("*.mcap")), "--view", "--view-port", 0, "--no-camera-views")
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if "until Ctrl-C" in line).split()[4]
            with closing(http.client.HTTPConnection(url.split("/")[2], timeout=60)) as connection:
                connection.request("GET", "/state")
                answer = json.load(connection.getresponse())
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 0
    assert url.startswith(f"http://{HOST}:")
    assert answer["state"]["ended"]
    assert answer["scene"]["gaps"]
    assert answer["scene"]["views"] == []
