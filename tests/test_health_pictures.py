"""Faults of the picture, on the demo's footage. No person is masked, which is the harder case."""

import shutil
from itertools import islice

import av
import cv2
import numpy as np
import pytest
from spoiling import banded, blurred, covered, cropped, dazzled, infrared, lit, noisy, turned

from hullguard import Frame, HullguardError, Room
from hullguard.cli.run import DEMO_ROOM
from hullguard.geometry.mesh import Mesh
from hullguard.io.sources.playback import Playback
from hullguard.perception.camera_file import wait_for_writes
from hullguard.perception.observer import Observer
from hullguard.perception.regions import Candidate, RegionsOfInterest

PERIOD_S = 0.04
NAMES = ("cam1", "cam2", "cam3", "cam4")


@pytest.fixture(scope="module")
def pictures():
    frames = next(islice(Playback(Room.load(DEMO_ROOM)), 5, None)).frames
    return {frame.camera: cv2.resize(frame.picture, (480, 270), interpolation=cv2.INTER_AREA) for frame in frames}


@pytest.fixture(scope="module")
def room():
    return Room.load(DEMO_ROOM, method="vote")


class Watch:
    def __init__(self, room, pictures, frames=1):
        self.observer, self.time_s, self.mask = Observer(room, self), 0.0, np.zeros((144, 256), np.uint8)
        self.faults = [self.show(pictures) for _ in range(frames)]

    def segment(self, frames):
        return [self.mask] * len(frames)

    def show(self, pictures, period_s=PERIOD_S, **regions):
        self.time_s += period_s
        frames = [Frame(name, self.time_s, picture) for name, picture in pictures.items()]
        observations = self.observer.observe(
            frames, regions := RegionsOfInterest(self.time_s - period_s, **regions), regions.robots
        )
        return {seen.camera: seen.faults[0] for seen in observations if seen.faults}


@pytest.mark.parametrize(
    ("spoil", "kind"),
    [
        (covered, "covered"),
        (lambda picture: covered(picture, 0.65), "covered"),
        (lambda picture: lit(picture, 0.04), "dark"),
        (dazzled, "dazzled"),
        (lambda picture: lit(picture, 4), "dazzled"),
        (blurred, "blurred"),
        (lambda picture: blurred(picture, 0.015), "blurred"),
        (cropped, "resized"),
    ],
)
def test_a_spoilt_picture_is_named_at_once_and_forgiven(room, pictures, spoil, kind):
    watch, rng = Watch(room, pictures), np.random.default_rng(0)
    assert watch.show({name: noisy(spoil(p), rng) for name, p in pictures.items()}) == dict.fromkeys(NAMES, kind)
    assert watch.show(pictures) == {}


@pytest.mark.parametrize("axis", [(1, 0, 0), (0, -1, 0), (0, 0, 1), (0.6, 0.6, -0.53)])
@pytest.mark.parametrize(("angle_deg", "kind"), [(0.3, None), (2, "moved"), (5, "moved"), (10, "moved")])
def test_a_knock_is_found_about_any_axis_and_in_other_light(room, pictures, axis, angle_deg, kind):
    knocked = {n: lit(turned(p, room.camera(n), np.multiply(axis, angle_deg)), 0.6) for n, p in pictures.items()}
    assert Watch(room, pictures).show(knocked) == (dict.fromkeys(NAMES, kind) if kind else {})


def test_a_slow_drift_adds_up(room, pictures):
    watch, camera = Watch(room, pictures), room.camera("cam1")
    found = [watch.show({"cam1": turned(pictures["cam1"], camera, (0, a, 0))}, 3.0) for a in np.linspace(0, 2, 41)]
    assert found[-1] == {"cam1": "moved"}


def test_swapped_cameras_are_both_named(room, pictures):
    swapped = pictures | {"cam1": pictures["cam3"], "cam3": pictures["cam1"]}
    assert Watch(room, pictures).show(swapped) == {"cam1": "swapped", "cam3": "swapped"}


def test_swapped_views_of_tiled_walls_are_named_though_many_edges_agree(room):
    def walls(seed):
        tiles = np.random.default_rng(seed).integers(120, 210, (9, 16, 3), np.uint8)
        return cv2.resize(tiles, (480, 270), interpolation=cv2.INTER_NEAREST)

    tiled = {name: walls(list(name.encode())) for name in NAMES}
    watch = Watch(room, tiled)
    for turn in (1, 2, 3):
        assert watch.show({NAMES[n - turn]: tiled[NAMES[n]] for n in range(4)}) == dict.fromkeys(NAMES, "swapped")
    assert {watch.show({"cam1": walls(seed)}).get("cam1") for seed in range(20)} == {"covered"}


def test_changing_light_is_no_fault(room, pictures):
    watch, rng = Watch(room, pictures), np.random.default_rng(0)
    slope = np.linspace(0.35, 1.1, 480)[:, None] * (1.0, 0.9, 0.7)
    for gain in (0.3, 1.2, 0.5, slope, slope[::-1]):
        assert watch.show({name: noisy(picture * gain, rng) for name, picture in pictures.items()}) == {}


@pytest.mark.parametrize("bands", [1.5, 3, 8])
def test_mains_flicker_is_no_fault_and_hides_none(room, pictures, bands):
    watch = Watch(room, {name: banded(picture, bands, 0) for name, picture in pictures.items()})
    for phase in (1.3, np.pi):
        assert watch.show({name: banded(picture, bands, phase) for name, picture in pictures.items()}) == {}
    knocked = turned(pictures["cam2"], room.camera("cam2"), (2, 0, 0))
    spoilt = {"cam1": banded(covered(pictures["cam1"]), bands, 0), "cam2": banded(knocked, bands, 2)}
    assert watch.show(spoilt) == {"cam1": "covered", "cam2": "moved"}


def test_infrared_is_no_fault(room, pictures):
    assert Watch(room, pictures).show({name: infrared(picture) for name, picture in pictures.items()}) == {}


def with_lit_man(watch, picture, left):
    watch.mask[:] = 0
    watch.mask[40:120, left : left + 24] = 255
    return cv2.max(picture, cv2.cvtColor(cv2.resize(watch.mask, (480, 270)) // 2, cv2.COLOR_GRAY2RGB))


def test_a_black_stage_is_not_dark_if_a_person_would_show(room, pictures):
    rng, stage = np.random.default_rng(0), lit(pictures["cam1"], 0.13)
    watch = Watch(room, {"cam1": noisy(stage, rng)})
    assert stage.mean() < 27 and watch.faults == [{}]
    for left in range(0, 230, 40):
        assert watch.show({"cam1": noisy(with_lit_man(watch, stage, left), rng)}) == {}


def test_a_backdrop_that_shows_nothing_is_dark_but_for_a_lit_man(room, pictures):
    rng, backdrop = np.random.default_rng(0), np.full_like(pictures["cam1"], 20)
    watch = Watch(room, {"cam1": noisy(backdrop, rng)})
    assert watch.faults == [{"cam1": "dark"}]
    assert watch.show(shown := {"cam1": noisy(with_lit_man(watch, backdrop, 100), rng)}) == {}
    lit_room = Watch(room, pictures)  # here the lights have gone out, and others may stand in the dark
    lit_room.mask = watch.mask
    assert lit_room.show(shown) == {"cam1": "dark"}


@pytest.mark.parametrize(("level", "sigma"), [(2, 1), (16, 4), (36, 20)])
def test_noise_is_dark_whatever_glows_in_it(room, pictures, level, sigma):
    picture = noisy(np.full_like(pictures["cam1"], level), np.random.default_rng(0), sigma)
    picture[60:150, 120:280] = cv2.resize(pictures["cam2"], (160, 90))
    picture[20:40, 400:450] = (30, 220, 60)
    cv2.putText(picture, "2027-01-04 13:00:00", (10, 260), 0, 0.6, (255, 255, 255), 2)
    assert Watch(room, {"cam1": picture}).faults == [{"cam1": "dark"}]
    assert Watch(room, pictures).show({"cam1": picture}) == {"cam1": "dark"}


def test_a_person_may_hide_some_of_few_landmarks(room, pictures):
    plain = np.full_like(pictures["cam1"], 120)
    plain[95:175, 185:295] = cv2.resize(np.random.default_rng(0).integers(60, 200, (8, 11, 3), np.uint8), (110, 80))
    watch = Watch(room, {"cam1": plain})
    assert watch.show({"cam1": with_lit_man(watch, plain, 108)}) == {}
    assert watch.show({"cam1": covered(plain)}) == {"cam1": "covered"}


def test_something_that_passes_the_lens_never_moves_the_camera(room, pictures):
    watch, kinds = Watch(room, pictures), set()
    coat = cv2.resize(np.random.default_rng(0).integers(30, 200, (12, 14, 3), np.uint8), (320, 270))
    for left in range(0, 800, 20):
        wide = np.pad(pictures["cam1"], ((0, 0), (320, 320), (0, 0)))
        wide[:, left : left + 320] = coat
        kinds |= set(watch.show({"cam1": wide[:, 320:800]}).values())
    assert kinds == {"covered"}
    assert watch.show(pictures) == {}


def panel_before(camera, left_m, right_m):
    box = Mesh.box((left_m, -1, 0.5), (right_m, 1, 0.52))
    return Mesh((box.vertices - camera.translation_m) @ camera.rotation, box.faces)


def test_a_robot_before_the_lens_is_masked_out(room, pictures):
    hidden = {"cam1": covered(pictures["cam1"], 0.6)}
    assert Watch(room, pictures).show(hidden) == {"cam1": "covered"}
    assert Watch(room, pictures).show(hidden, robots=panel_before(room.camera("cam1"), -1, 0.11)) == {}


def test_a_noisy_camera_that_repeats_itself_is_frozen_within_200_ms(room, pictures):
    watch, rng = Watch(room, pictures), np.random.default_rng(0)
    for _ in range(30):
        assert watch.show(last := {"cam1": noisy(pictures["cam1"], rng)}) == {}
    assert [watch.show(last, 0.0) for _ in range(10)] == [{}] * 10  # offered again, with its old stamp
    assert [watch.show(last) for _ in range(5)][-1] == {"cam1": "frozen"}
    assert watch.show({"cam1": noisy(pictures["cam1"], rng)}) == {}


@pytest.mark.parametrize("sigma", [0, 2, 6])
def test_a_quiet_compressed_stream_is_not_frozen(room, pictures, tmp_path, sigma):
    rng, path = np.random.default_rng(0), tmp_path / "still.mp4"
    with av.open(str(path), "w") as container:
        options = {"crf": "28", "g": "50", "preset": "veryfast", "tune": "zerolatency"}
        stream = container.add_stream("h264", 25, options, width=480, height=270, pix_fmt="yuv420p")
        for _ in range(110):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(noisy(pictures["cam1"], rng, sigma), "rgb24")))
    with av.open(str(path)) as container:
        watch = Watch(room, {})
        assert not any(watch.show({"cam1": f.to_ndarray(format="rgb24")}) for f in container.decode(video=0))


def test_a_quiet_camera_is_frozen_once_somebody_walks_through_its_view(room, pictures):
    watch = Watch(room, pictures, frames=30)
    assert not any(watch.faults)
    walker = Candidate(np.array([[0.0, 1.5, 1.0]]), np.array([1.0, 0, 0]), {"cam1": 1.0, "cam2": 0.1})
    assert watch.show(pictures, candidates=(walker,)) == {"cam1": "frozen"}
    assert watch.show(pictures) == {"cam1": "frozen"}


@pytest.mark.parametrize(("stirs", "faults"), [(False, {}), (True, {"cam1": "frozen"})])
def test_a_hull_that_jumps_is_no_walker_unless_some_picture_stirs(room, pictures, stirs, faults):
    watch, rng = Watch(room, {}), np.random.default_rng(0)
    body = Candidate(rng.normal((0, 0, 1), 0.1, (40, 3)), np.array([1.0, 0, 0]), {"cam1": 1.0, "cam2": 1.0})
    column, row = (room.camera("cam2").shares(body.points_m).mean(axis=0) * (480, 270)).astype(int)
    for step in range(6):
        shown = {name: noisy(pictures[name], rng) for name in ("cam1", "cam2")}
        if stirs:
            cv2.circle(shown["cam2"], (column, row), 12, (40 * step,) * 3, -1)
        found = watch.show(shown, candidates=(body,) * (step == 5))
    assert found == faults


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(DEMO_ROOM, tmp_path / "room", ignore=shutil.ignore_patterns("__pycache__"))


def started(folder, pictures):
    """A live room's observer, once its baselines are on disk."""
    watch = Watch(Room.load(folder, live=True), pictures, frames=10)
    wait_for_writes()
    return watch


def test_a_quiet_camera_is_frozen_once_a_robot_moves_in_its_view(room, folder, pictures):
    watch, still = started(folder, pictures), {"cam1": pictures["cam1"]}
    watch.show({"cam1": covered(still["cam1"])})
    found = [watch.show(still, robots=panel_before(room.camera("cam1"), x, x + 0.1)) for x in (0, 0, 0, 0.2)]
    assert found == [{}, {}, {}, {"cam1": "frozen"}]


def test_a_knock_while_off_is_found_until_the_camera_is_calibrated_again(room, folder, pictures):
    first = started(folder, pictures)
    assert (first.faults[0], first.faults[-1]) == (dict.fromkeys(NAMES, "untrusted"), {})
    knocked = pictures | {"cam1": turned(pictures["cam1"], room.camera("cam1"), (2, 0, 0))}
    second = started(folder, knocked)
    assert second.faults == [{"cam1": "moved"}] * 10
    second.observer.reset()
    assert second.show(knocked) == {"cam1": "moved"}
    calibration = folder / "calibration.toml"
    calibration.write_text(calibration.read_text().replace("rotation = [1.97", "rotation = [1.94", 1))
    assert started(folder, knocked).faults[-1] == {}


def test_a_stored_baseline_holds_nobody_who_was_found(folder, pictures):
    watch = Watch(Room.load(folder, live=True), {})
    watch.mask[40:120, 100:140] = 255
    for _ in range(10):
        watch.show(pictures)
    wait_for_writes()
    with np.load(folder / "baselines" / "cam1.npz") as saved:
        assert saved["grey"].shape == (72, 128)
        assert saved["grey"].any()
        assert not saved["grey"][20:60, 50:70].any()


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 cut off", b"text"])
def test_a_damaged_baseline_is_an_error_that_names_it(folder, content):
    (folder / "baselines").mkdir()
    (folder / "baselines" / "cam2.npz").write_bytes(content)
    with pytest.raises(HullguardError, match=r"cam2\.npz.*delete the file"):
        started(folder, {})


def test_a_live_camera_that_starts_covered_or_changes_its_size_is_not_believed(folder, pictures):
    watch = started(folder, pictures | {"cam1": covered(pictures["cam1"]), "cam2": cropped(pictures["cam2"])})
    assert watch.faults[-1] == {"cam1": "covered", "cam2": "resized"}
    halved = {"cam3": cv2.resize(pictures["cam3"], (320, 180), interpolation=cv2.INTER_AREA)}
    assert watch.show(halved) == {"cam3": "resized"}
    watch.observer.reset()
    assert watch.show(halved) == {}
