"""Pruning, training and export, on small synthetic photos."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs training/requirements.txt")
pytest.importorskip("onnx", reason="needs training/requirements.txt")

from hullguard.mapping.network import WEIGHTS as FUSION_WEIGHTS  # noqa: E402
from hullguard.perception import change  # noqa: E402
from hullguard.perception.inference import Network, read_model  # noqa: E402
from training.change.network import ChangeNetwork  # noqa: E402
from training.change.pairs import Pairs  # noqa: E402
from training.crops import Crops  # noqa: E402
from training.export import fit_slope_and_offset  # noqa: E402
from training.inference import ExportedNetwork  # noqa: E402
from training.layers import multiplications_per_pixel  # noqa: E402
from training.network import PersonNetwork  # noqa: E402
from training.photos import find_photos, write_photo  # noqa: E402
from training.prune import choose_channels, elimination_order  # noqa: E402
from training.refit import refit  # noqa: E402
from training.scoring_sets import frames  # noqa: E402
from training.train import Trainer  # noqa: E402

ROOT = Path(__file__).parents[1]
WEIGHTS = ROOT / "training/person.safetensors"
SHIPPED = ROOT / "src/hullguard/perception/silhouettes/person.onnx"


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Red boxes stand for people."""
    folder, rng = tmp_path_factory.mktemp("photos"), np.random.default_rng(0)
    for number in range(80):
        rgb, mask = rng.integers(0, 90, (128, 128, 3), np.uint8), np.zeros((128, 128), np.uint8)
        write_photo(folder / f"boxes/background/{number}.jpg", rgb, None)
        top, left = rng.integers(10, 60, 2)
        mask[top : top + 60, left : left + 40] = 255
        rgb[mask > 0] = (250, 40, 40)
        write_photo(folder / f"boxes/labelled/{number}.jpg", rgb, mask)
    return folder


def run(module, *arguments):
    command = [sys.executable, "-m", f"training.{module}", *map(str, arguments)]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    return subprocess.run(command, cwd=ROOT, env=environment, check=True, capture_output=True, text=True).stdout


def test_the_shipped_network_is_the_export_of_the_committed_weights():
    video = min((ROOT / "src/hullguard/demo").glob("cam*.mp4"))
    rgb = list(frames(video, every=50))[-1][:512].copy()
    with torch.no_grad():
        expected = PersonNetwork.load(WEIGHTS)(torch.from_numpy(rgb).permute(2, 0, 1)[None].float())[0, 0].numpy()
    assert (expected > 0).any()
    assert np.corrcoef(expected.ravel(), ExportedNetwork(SHIPPED).logits(rgb).ravel())[0, 1] > 0.99


def test_a_copy_of_another_channel_is_the_first_to_go():
    samples = torch.randn(4, 1000, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    samples[3] = samples[1]
    order, costs = elimination_order([(samples.cov(), torch.ones(4))])
    assert order[0] in (1, 3)
    assert costs[0] < 0.001 * costs[1]
    assert sorted(order) == [0, 1, 2, 3]


def test_pruning_meets_its_budget_and_keeps_the_logits(photos):
    wide, crops = PersonNetwork.load(WEIGHTS), Crops(find_photos(photos, "train"), seed=0)
    batches, budget = [crops.batch(8, 128) for _ in range(4)], 0.8 * multiplications_per_pixel(wide.widths)
    narrow = refit(wide, choose_channels(wide, batches, budget), [batch.rgb for batch in batches])
    assert multiplications_per_pixel(narrow.widths) <= budget
    with torch.no_grad():
        assert torch.stack([network(batches[0].rgb).ravel() for network in (wide, narrow)]).corrcoef()[0, 1] > 0.95


def test_a_resumed_trainer_takes_the_same_step_and_the_loss_falls(photos, tmp_path):
    batch = Crops(find_photos(photos, "train"), seed=0).batch(4, 96)
    first, second = (Trainer(PersonNetwork.load(WEIGHTS), train_stem=False) for _ in range(2))
    losses = [first.learn(batch, {}, 0.003) for _ in range(8)]
    assert losses[-1] < 0.8 * losses[0]
    first.save(tmp_path / "checkpoint.pt")
    second.resume(tmp_path / "checkpoint.pt")
    assert second.step == 8
    assert [first.learn(batch, {}, 0.003) for _ in range(2)] == pytest.approx(
        [second.learn(batch, {}, 0.003) for _ in range(2)]
    )


def test_calibration_undoes_overconfidence():
    torch.manual_seed(0)
    true_logits = 2 * torch.randn(100_000)
    person = torch.bernoulli(true_logits.sigmoid())
    slope, offset = fit_slope_and_offset(2 * true_logits + 1, person, torch.ones_like(person))
    assert (slope, offset) == pytest.approx((0.5, -0.5), abs=0.03)


def test_fine_tuning_from_the_command_line(photos, tmp_path):
    options = ("--batch-pixels", 100_000, "--favour", "boxes=2", "--distil-from", SHIPPED)
    run("train", photos, WEIGHTS, tmp_path, "--steps", 2, *options)
    assert run("train", photos, WEIGHTS, tmp_path, "--steps", 4, "--save-every", 1, *options).count("step") == 2
    run("export", photos, tmp_path / "person.safetensors", tmp_path / "own.onnx", "--batches", 2)
    assert ExportedNetwork(tmp_path / "own.onnx").logits(np.zeros((64, 96, 3), np.uint8)).shape == (32, 48)
    assert "held-out photos" in run("score", photos, tmp_path / "own.onnx", "--sources", "boxes", "--side", 128)


def test_the_change_recipe_runs_to_a_network_that_the_guard_can_load(photos, tmp_path):
    run("change.train", photos, tmp_path / "change.onnx", "--minutes", 0.1)
    now, empty = np.random.default_rng(5).integers(256, size=(2, 96, 96, 3), dtype=np.uint8)
    mask = change.ChangeNetwork([(96, 96)], tmp_path / "change.onnx").mask(now, empty, np.ones((96, 96), np.uint8))
    assert mask.shape == (96, 96) and (tmp_path / "change.safetensors").exists()


def test_the_shipped_change_network_is_the_export_of_the_committed_weights(photos):
    batch = Pairs(find_photos(photos, "train"), seed=5).batch(8)
    with torch.no_grad():
        expected = ChangeNetwork.load(ROOT / "training/change/change.safetensors")(batch.rgb).numpy()
    planes = batch.rgb.permute(0, 2, 3, 1).numpy().astype(np.uint8)
    (found,) = Network(read_model(change.WEIGHTS), planes.shape, 1)(planes)
    assert np.corrcoef(expected.ravel(), found.ravel())[0, 1] > 0.99


def test_the_fusion_recipe_runs_to_weights_of_the_shipped_shapes(tmp_path):
    run("fusion.examples", tmp_path / "examples", "--rooms", 2)
    run("fusion.train", tmp_path / "examples", "--steps", 6, "--out", tmp_path / "fusion.npz")
    with np.load(tmp_path / "fusion.npz") as made, np.load(FUSION_WEIGHTS) as shipped:
        assert {name: made[name].shape for name in made} == {name: shipped[name].shape for name in shipped}
