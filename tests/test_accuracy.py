"""How well each room is covered with default settings. Only the demo's truth is in the repository."""

from pathlib import Path

import numpy as np
import pytest

from hullguard import Room, run
from hullguard.cli.run import DEMO_ROOM
from hullguard.tools.evaluate.dataset import Truth
from hullguard.tools.evaluate.tally import Tally, probability_levels


def tallies(folder, truth_file, segmenter=None):
    with np.load(truth_file) as archive:
        truths = archive["people"]
    for found, true in zip(run(Room.load(folder), segmenter), truths, strict=True):
        assert not found.faults
        truth = Truth(np.flatnonzero(true), np.empty((0, 3)))
        yield Tally.of(probability_levels(found.probability), found.keep_out, truth, found.grid)


def test_the_demo_is_covered_tightly():
    frames = list(tallies(DEMO_ROOM, Path(__file__).with_name("demo_truth.npz")))
    measures = sum(frames, Tally()).measures()
    assert sorted(frame.worst_miss_m for frame in frames)[-2] <= 0.15  # a leg in the doorway is found a frame late
    assert measures["cover"] >= 0.999 and measures["bulk"] <= 4.5 and measures["p_at_0.75"] >= 0.8


@pytest.mark.parametrize("name", ["single-a", "occluded-a", "multi-a", "lying-a"])
def test_each_simulated_room_is_covered_tightly(simulated_rooms, name):
    measures = sum(tallies(simulated_rooms / name, simulated_rooms / name / "truth.npz"), Tally()).measures()
    assert measures["worst_miss_m"] <= 0.1
    assert measures["cover"] >= 0.999 and measures["bulk"] <= 8
