import io
import json
import shutil
import threading
import zipfile
from contextlib import closing

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import BOUNDS, corner_rig, hullguard, make_room, standing_body, true_mask, true_voxels

from hullguard import HullguardError, Room, run
from hullguard.room.grid import Grid
from hullguard.tools.evaluate import cache
from hullguard.tools.evaluate.dataset import Truth
from hullguard.tools.evaluate.plan import Plan
from hullguard.tools.evaluate.results import run_trials
from hullguard.tools.evaluate.tally import Tally

FRAMES = 24
ONE_LOOK = {"fusion": {"second_look": False}}


@given(st.integers(0, 10_000))
def test_measures_equal_a_brute_force_count(seed):
    rng, grid = np.random.default_rng(seed), Grid((0, 0, 0), 0.1, (6, 5, 4))
    true = rng.random((3, *grid.shape)) < 0.2
    levels = (rng.integers(0, 6, true.shape) + 3 * true * (rng.random(true.shape) < 0.9)).astype(np.uint8)
    keep_out = levels >= 5
    tally = Tally()
    for frame in range(3):
        tally += Tally.of(levels[frame], keep_out[frame], Truth(np.flatnonzero(true[frame]), np.empty((0, 3))), grid)
    measures = Tally.from_json(json.loads(json.dumps(tally.to_json()))).measures()
    for recall in (0.75, 0.95, 0.99):
        marks = [levels >= level for level in range(1, 10)]
        precisions = [(m & true).sum() / m.sum() for m in marks if (m & true).sum() / true.sum() >= recall]
        assert measures[f"p_at_{recall}"] == max(precisions, default=None)
    assert measures["cover"] == (keep_out & true).sum() / true.sum()
    assert measures["bulk"] == keep_out.sum() / true.sum()
    misses = [np.linalg.norm(np.argwhere(keep_out[f]) - (x, y, z), axis=1).min() for f, x, y, z in np.argwhere(true)]
    assert measures["worst_miss_m"] == pytest.approx(max(misses) * 0.1)


class Brightness:
    """The pictures of `walk` are their own masks."""

    def __init__(self):
        self.seen = []

    def segment(self, frames):
        self.seen += [(frame.camera, frame.capture_time_s) for frame in frames]
        return [frame.picture[..., 0].copy() for frame in frames]


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    folder, cameras = tmp_path_factory.mktemp("rooms") / "<b>walk", corner_rig(size=(160, 90))
    bodies = [standing_body(x, 0.2) for x in np.linspace(-1, 1, FRAMES)]
    for camera in cameras:
        (folder / camera.name).mkdir(parents=True)
        for number, body in enumerate(bodies):
            cv2.imwrite(str(folder / camera.name / f"{number}.png"), cv2.blur(true_mask(camera, body), (3, 3)))
    (folder / "room.toml").write_text(f"bounds_m = {BOUNDS}\nvoxel_m = 0.1\n")
    grid = make_room(folder, cameras).grid
    np.savez_compressed(folder / "truth.npz", people=[true_voxels(grid, body) for body in bodies])
    (folder / "joints.json").write_text(
        json.dumps({"frames": {"3": [[bodies[3][8, :3].tolist(), [1.9, 1.9, 1], None]]}})
    )
    return folder


def evaluate(plan, out, advance=lambda count: None, stop=None):
    with closing(cache.Store(out / "cache.sqlite")) as store:
        return run_trials(plan.trials(), store, 2, advance, stop or threading.Event())


def test_scores_are_those_of_the_maps_that_run_gives(walk, tmp_path):
    true, masks = np.load(walk / "truth.npz")["people"], {"silhouettes": f"masks:{walk}"}
    rows = evaluate(Plan([walk], radii_px=[2], radii_voxels=[1], overrides=masks), tmp_path).rows()
    assert len(rows) == 1 + 3 * 3
    for row in rows:
        keep_out = np.array([o.keep_out for o in run(row.variant.applied_to(Room.load(walk, **masks)))])
        assert (row.tally.covered, row.tally.kept_out) == ((keep_out & true).sum(), keep_out.sum())
    assert rows[0].tally.measures()["joint_cover"] == 0.5


def test_a_stopped_run_resumes_and_segments_each_picture_once(walk, tmp_path, monkeypatch):
    segmenter, stop, counts = Brightness(), threading.Event(), []
    monkeypatch.setattr(cache, "make_segmenter", lambda room: segmenter)
    plan = Plan([walk], radii_px=[], radii_voxels=[], lose_a_camera=True, overrides=ONE_LOOK)
    assert evaluate(plan, tmp_path, lambda n: counts.append(n) or (sum(counts) > 21 and stop.set()), stop) is None
    resumed = evaluate(plan, tmp_path).rows()
    assert len(segmenter.seen) == len(set(segmenter.seen)) == 4 * FRAMES
    fresh = evaluate(plan, tmp_path / "fresh").rows()
    assert [row.tally.to_json() for row in resumed] == [row.tally.to_json() for row in fresh]


def test_changed_footage_is_not_served_from_the_cache(walk, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "make_segmenter", lambda room: Brightness())
    room = shutil.copytree(walk, tmp_path / "room")
    plan = Plan([room], methods=["vote"], radii_px=[], radii_voxels=[])
    before = evaluate(plan, tmp_path).rows()[-1].tally.covered
    cv2.imwrite(str(room / "cam1" / "5.png"), np.zeros((90, 160), np.uint8))
    assert evaluate(plan, tmp_path).rows()[-1].tally.covered < before


@pytest.mark.parametrize(
    ("content", "message"), [({"people": np.zeros((3, 4, 4, 4))}, "has the shape"), ({"x": 1}, "'people' is missing")]
)
def test_truth_that_does_not_fit_is_refused(walk, tmp_path, content, message):
    room = shutil.copytree(walk, tmp_path / "room")
    np.savez(room / "truth.npz", **content)
    with pytest.raises(HullguardError, match=f"truth.npz.*{message}"):
        Plan([room]).trials()


@pytest.mark.parametrize(
    ("convert", "cut", "message"),
    [
        (lambda true: true, 1, "shorter or longer than its shape"),
        (lambda true: true, 100_000, "shorter or longer than its shape"),
        (lambda true: true[:-1], 0, "has the shape"),
        (lambda true: true.astype("S1"), 0, "booleans or numbers"),
        (lambda true: np.where(true, np.nan, 0).astype(np.float32), 0, "negative or NaN"),
    ],
)
def test_truth_that_is_short_or_of_another_type_is_refused(walk, tmp_path, convert, cut, message):
    room, array = shutil.copytree(walk, tmp_path / "room"), io.BytesIO()
    np.save(array, convert(np.load(walk / "truth.npz")["people"]))
    with zipfile.ZipFile(room / "truth.npz", "w") as archive:
        archive.writestr("people.npy", array.getvalue()[: -cut or None])
    with pytest.raises(HullguardError, match=f"truth.npz.*{message}"):
        Plan([room]).trials()


def test_joints_of_frames_that_the_footage_lacks_are_refused(walk, tmp_path):
    room = shutil.copytree(walk, tmp_path / "room")
    (room / "joints.json").write_text(json.dumps({"frames": {FRAMES: []}}))
    with pytest.raises(HullguardError, match=f"joints.json: has frame {FRAMES}"):
        Plan([room]).trials()


def test_the_command_gives_a_table_json_and_one_page(walk, tmp_path):
    arguments = "evaluate", walk.parent, "--out", tmp_path, "--silhouettes", f"masks:{walk}", "--every", 6
    result = hullguard(*arguments)
    assert result.returncode == 0, result.stderr
    assert "P@0.75" in result.stdout
    record, page = json.loads((tmp_path / "results.json").read_text()), (tmp_path / "report.html").read_text()
    assert record["all"][0]["cover"] == 1
    assert list(record["sets"]) == ["<b>walk"]
    assert "<b>" not in page and "http" not in page and "<polyline" in page
    assert json.loads(hullguard(*arguments, "--json").stdout) == record
    assert "--overwrite" in hullguard(*arguments, "--method", "vote").stderr
