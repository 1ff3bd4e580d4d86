"""Live rooms from end to end. These wait for what must happen; test_health_timing.py has the time limits."""

import json
import math
import signal
import subprocess
import threading
import time
from collections import deque
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

import av
import numpy as np
import psutil
import pytest
from rigs import command, corner_rig, write_calibration
from spoiling import RedClothes, blurred, covered, cropped, dazzled, lit, turned
from staging import person
from streaming import NO_MEDIAMTX, PASSWORD, USERNAME, Publisher, free_port, has_mediamtx, mjpeg_server, rtsp_server

import hullguard
from hullguard.runtime.runner import Runner
from hullguard.tools.simulation.camera import SyntheticCamera

FPS, PATIENCE_S, LAP_S, PLACES = 10, 60.0, 8.0, 80
CAMERAS = corner_rig()
needs_mediamtx = pytest.mark.skipif(not has_mediamtx(), reason=NO_MEDIAMTX)


class Scene:
    """Somebody walks in a circle, by the wall clock."""

    def __init__(self):
        self.bodies = [person(math.cos(a), math.sin(a)) for a in np.arange(PLACES) * 2 * math.pi / PLACES]
        films = [SyntheticCamera(camera, camera.size_wh) for camera in CAMERAS]
        self.pictures = {film.camera.name: [film.picture([body]) for body in self.bodies] for film in films}
        self.spoilers = {}

    def place(self, time_s):
        return int(time_s / LAP_S * PLACES) % PLACES

    def true_picture(self, name):
        return self.pictures[name][self.place(time.time())]

    def picture(self, name):
        picture = self.true_picture(name)
        return self.spoilers.get(name, lambda same: same)(picture)


@pytest.fixture(scope="module")
def scene():
    return Scene()


def write_room(folder, address, login="", more=""):
    write_calibration(folder / "calibration.toml", CAMERAS)
    keys = f"delay_s = 0.05, max_wait_s = 0.5{login}"  # patient, for a loaded machine
    cameras = "".join(f'{c.name} = {{ source = "{address}/{c.name}", {keys} }}\n' for c in CAMERAS)
    head = f"bounds_m = [[-2, -2, 0], [2, 2, 2.2]]\nvoxel_m = 0.1\nvalid_s = 1.0\n{more}"
    (folder / "room.toml").write_text(f"{head}\n[cameras]\n{cameras}")
    return folder


class Run:
    def __init__(self, runner, cycles, scene):
        self.runner, self.cycles, self.scene = runner, cycles, scene

    def until(self, wanted):
        """Takes maps until their faults are as `wanted`. None of them may call the walker's place clear."""
        deadline_s = time.monotonic() + PATIENCE_S
        for cycle in self.cycles:
            occupancy = cycle.occupancy
            self._check_cover(cycle)
            if wanted(faults := {str(fault) for fault in occupancy.faults}):
                return cycle
            assert time.monotonic() < deadline_s, faults

    def until_well(self):
        def well(faults):
            if any(fault.endswith(("moved", "swapped", "person_lost")) for fault in faults):
                self.runner.guard.reset()
            return not faults

        return self.until(well)

    def _check_cover(self, cycle):
        occupancy = cycle.occupancy
        doubted = {*self.scene.spoilers, *(fault.camera for fault in occupancy.faults)}
        confirmed = [frame for frame in cycle.frames if frame.camera not in doubted]
        # The picture itself tells where the walker was, however long a loaded machine took to send it.
        newest = max(confirmed, key=lambda frame: frame.capture_time_s, default=None)
        latest = self.scene.place(occupancy.time_s)
        place = latest
        if newest:
            recent = [(latest - back) % PLACES for back in range(12)]
            shown = self.scene.pictures[newest.camera]
            small = newest.picture[::2, ::2, 1].astype(np.int16)
            place = min(recent, key=lambda n: np.abs(shown[n][::2, ::2, 1] - small).sum())
        assert occupancy.keep_out[self.scene.bodies[place].voxels(occupancy.grid)].all(), occupancy.faults


@contextmanager
def running(folder, scene, segmenter=None):
    runner = Runner(hullguard.Room.load(folder), segmenter or RedClothes())
    with closing(iter(runner)) as cycles:
        yield Run(runner, cycles, scene)


@contextmanager
def publishing(scene, port):
    with ExitStack() as stack:
        yield {
            c.name: stack.enter_context(
                Publisher(f"rtsp://127.0.0.1:{port}/{c.name}", partial(scene.picture, c.name), FPS)
            )
            for c in CAMERAS
        }


@needs_mediamtx
class TestOverRtsp:
    @pytest.fixture(scope="class")
    @staticmethod
    def rig(scene, tmp_path_factory):
        folder, port = tmp_path_factory.mktemp("rtsp"), free_port()
        write_room(folder, f"rtsp://{USERNAME}:{PASSWORD}@127.0.0.1:{port}")
        with ExitStack() as server, publishing(scene, port) as publishers, running(folder, scene) as run:
            run.start_server = lambda: server.enter_context(rtsp_server(folder, port))
            run.server, run.publishers = run.start_server(), publishers
            yield run

    @pytest.fixture
    def run(self, rig, scene):
        rig.until_well()
        yield rig
        scene.spoilers.clear()

    def test_the_walker_is_mapped_from_a_server_on_loopback(self, run):
        assert {link.laddr.ip for link in psutil.Process(run.server.pid).net_connections()} == {"127.0.0.1"}
        assert any(len(run.until_well().occupancy.persons) == 1 for _ in range(20))

    @pytest.mark.parametrize(
        ("kind", "spoil"),
        [
            ("silent", lambda _: None),
            ("covered", covered),
            ("dark", partial(lit, gain=0.04)),
            ("dazzled", dazzled),
            ("blurred", blurred),
            ("resized", cropped),
            ("moved", partial(turned, camera=CAMERAS[1], rotation_deg=(0, 2, 0))),
        ],
    )
    def test_a_fault_is_named_and_ends(self, run, scene, kind, spoil):
        scene.spoilers["cam2"] = spoil
        run.until(lambda faults: f"cam2: {kind}" in faults)
        scene.spoilers.clear()
        run.until_well()

    def test_frozen(self, run, scene):
        last = scene.true_picture("cam3")
        scene.spoilers["cam3"] = lambda _: last
        run.until(lambda faults: "cam3: frozen" in faults)

    def test_swapped(self, run, scene):
        scene.spoilers.update(cam1=lambda _: scene.true_picture("cam4"), cam4=lambda _: scene.true_picture("cam1"))
        run.until(lambda faults: {"cam1: swapped", "cam4: swapped"} <= faults)

    def test_late(self, run):
        run.publishers["cam1"].lag_s = 1.2
        run.until(lambda faults: "cam1: late" in faults)
        run.publishers["cam1"].lag_s = 0.0

    def test_cameras_come_back_after_the_server_and_no_password_is_logged(self, run, caplog):
        run.server.kill()
        assert run.until(lambda faults: "room: low_coverage" in faults).occupancy.keep_out.all()
        run.until(lambda _: "refused" in caplog.text)
        run.server = run.start_server()
        run.until_well()
        assert "s3c" not in caplog.text


class Moody(RedClothes):
    def __init__(self):
        self.awake, self.broken = threading.Event(), False
        self.awake.set()

    def segment(self, frames):
        self.awake.wait()
        if self.broken:
            raise ZeroDivisionError("a bug")
        return super().segment(frames)


def test_mjpeg_with_a_stage_that_hangs_and_crashes(scene, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("CAMERA_PASSWORD", PASSWORD)
    login, source = f', username = "{USERNAME}", password_env = "CAMERA_PASSWORD"', Moody()
    with (
        mjpeg_server(scene.picture, FPS) as port,
        running(write_room(tmp_path, f"http://127.0.0.1:{port}", login), scene, source) as run,
    ):
        before_s = run.until_well().occupancy.time_s
        time.sleep(1.0)  # a slow consumer gets the newest map, not the next one
        assert next(run.cycles).occupancy.time_s > before_s + 0.3
        source.awake.clear()
        for _ in range(3):
            assert run.until(lambda faults: faults == {"room: hung"}).occupancy.keep_out.all()
        source.broken = True
        source.awake.set()
        for _ in range(3):
            assert run.until(lambda faults: faults == {"room: crashed"}).occupancy.keep_out.all()
        source.broken = False
        run.until_well()
    assert caplog.text.count("Mapping failed: a bug") == 1


def test_the_command_obeys_signals_and_outlives_a_wrong_password(scene, tmp_path):
    source = f'silhouettes = "python:{Path(__file__).with_name("spoiling.py").as_posix()}:RedClothes"'
    with mjpeg_server(scene.picture, FPS) as port:
        write_room(tmp_path, f"http://{USERNAME}:{PASSWORD}@127.0.0.1:{port}", more=source)
        file = tmp_path / "room.toml"
        file.write_text(file.read_text().replace(PASSWORD, f"{PASSWORD}typo", 1))
        arguments = command("run", tmp_path, "--json", "--video", tmp_path / "live.mp4")
        with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            try:
                maps = (json.loads(line) for line, _ in zip(process.stdout, range(3000), strict=False))
                mapped = next((found for found in maps if found["persons"] and len(found["faults"]) == 1), None)
                for number in (signal.SIGUSR1, signal.SIGUSR2):
                    process.send_signal(number)
                    deque(zip(range(15), maps, strict=False))
                process.send_signal(signal.SIGINT)
                _, log = process.communicate(timeout=PATIENCE_S)
            finally:
                process.kill()
    assert process.returncode == 0, log
    assert (mapped["faults"][0]["camera"], mapped["faults"][0]["kind"]) == ("cam1", "silent")
    assert all(word in log for word in ("401", "Reset", "SIGUSR2"))
    assert "s3c" not in log
    assert "Traceback" not in log
    with av.open(str(tmp_path / "live.mp4")) as video:
        assert next(video.decode(video=0)).width == 1600


@pytest.mark.parametrize("frozen_at", [26, 42, 56, 58])
def test_a_quiet_picture_that_freezes_clears_no_part_of_a_walker(scene, frozen_at):
    room = hullguard.Room.of(Path(), CAMERAS, bounds_m=[[-2, -2, 0], [2, 2, 2.2]], voxel_m=0.1)
    guard = hullguard.Guard(room, RedClothes())
    for place in range(frozen_at - 8, frozen_at + 16):
        pictures = {name: shown[place] for name, shown in scene.pictures.items()}
        occupancy = guard.update(pictures | {"cam3": scene.pictures["cam3"][min(place, frozen_at)]}, place / FPS)
        assert occupancy.keep_out[scene.bodies[place].voxels(room.grid)].all()
    assert "cam3: frozen" in map(str, occupancy.faults)


def test_a_walker_who_stops_dead_stays_put_on_quiet_streams(scene):
    room = hullguard.Room.of(Path(), CAMERAS, bounds_m=[[-2, -2, 0], [2, 2, 2.2]], voxel_m=0.1)
    guard, maps = hullguard.Guard(room, RedClothes()), []
    guard.confirm_empty()  # or the map would change as the views are learnt
    guard.update({c.name: SyntheticCamera(c, c.size_wh).picture([]) for c in CAMERAS}, -1 / FPS)
    for place in range(30):
        maps.append(guard.update({name: shown[min(place, 10)] for name, shown in scene.pictures.items()}, place / FPS))
    assert all((later.people ^ maps[10].people).sum() < 0.1 * maps[10].people.sum() for later in maps[10:])
