"""What earlier releases stored still opens whole."""

import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from rigs import hullguard

from hullguard import Room
from hullguard.cli.run import DEMO_ROOM
from hullguard.io.json_lines import to_json
from hullguard.io.recording.replay import Replay
from hullguard.perception.health.store import BaselineFile

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def room(tmp_path):
    folder = shutil.copytree(STORED / "0.2.0", tmp_path / "room")
    for name in ("furniture.stl", "scanner.urdf"):
        shutil.copy(DEMO_ROOM / name, folder)
    return Room.load(folder)


def holds_all_of(found, stored):
    if isinstance(stored, dict):
        return all(holds_all_of(found[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(found) == len(stored) and all(map(holds_all_of, found, stored))
    return found == stored


def test_a_room_file_keeps_every_value(room):
    stored = tomllib.loads((STORED / "0.2.0/room.toml").read_text())
    loaded = room.settings.model_dump(mode="json", warnings=False)
    robot = stored.pop("robots")[0]
    assert holds_all_of(loaded, {key: stored[key] for key in stored.keys() - {"calibration", "obstacles"}})
    assert holds_all_of(loaded["robots"][0], {key: robot[key] for key in robot.keys() - {"urdf", "joints"}})
    assert [obstacle.kind for obstacle in room.obstacles] == ["furniture", "bed"]
    assert room.settings.robots[0].joint_topic == "/joint_states"


def test_a_baseline_opens_whole(room):
    baseline = BaselineFile(room.folder, room.camera("cam1")).load()
    with np.load(STORED / "0.2.0/baselines/cam1.npz") as stored:
        np.testing.assert_array_equal(baseline.thumbnail.grey, stored["grey"])
        np.testing.assert_array_equal(baseline.known, stored["known"])
    assert baseline.usable


def test_a_recording_of_0_1_0_opens():
    cycles = list(Replay(STORED / "0.1.0/recording.mcap"))
    assert [len(cycle.occupancy.persons) for cycle in cycles] == [1, 1]
    assert cycles[1].occupancy.verdicts["scanner"].link == "tube_head"
    assert cycles[1].observations[0].mask.max() > 200


def test_a_recording_of_0_2_0_gives_what_that_release_printed():
    cycles = list(Replay(STORED / "0.2.0/recording.mcap"))
    printed = [json.loads(line) for line in (STORED / "0.2.0/recording.jsonl").read_text().splitlines()]
    assert holds_all_of([json.loads(to_json(cycle.occupancy)) for cycle in cycles], printed)
    assert [type(command).__name__ for command in cycles[1].commands] == ["Attach", "ConfirmEmpty", "Reset"]
    assert all(cycle.occupancy.keep_out.any() and len(cycle.observations) == 4 for cycle in cycles)


def test_an_older_recording_is_not_computed_again():
    result = hullguard("replay", STORED / "0.2.0/recording.mcap", "--compute")
    assert result.returncode == 1
    assert "recorded by Hullguard 0.2.0" in result.stderr and "Leave out --compute" in result.stderr
