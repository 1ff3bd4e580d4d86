import dataclasses
import json
from itertools import islice

import numpy as np
import pytest
from rigs import corner_rig, make_room

import hullguard
from hullguard import Guard, HullguardError, Room
from hullguard.cli.run import DEMO_ROOM
from hullguard.geometry.lens import Lens
from hullguard.io.sources.playback import Playback
from hullguard.perception.silhouettes.builtin import BuiltinSegmenter


@pytest.fixture(scope="module")
def pictures():
    """The demo room with its patient and its radiographer."""
    return {frame.camera: frame.picture for frame in next(islice(Playback(Room.load(DEMO_ROOM)), 55, None)).frames}


def test_an_occupancy_never_changes(pictures):
    guard = Guard(Room.load(DEMO_ROOM))
    first = guard.update(pictures, time_s=0.0)
    before = first.probability.copy()
    guard.update({name: picture * 0 for name, picture in pictures.items()}, time_s=0.1)
    np.testing.assert_array_equal(first.probability, before)
    assert len(first.persons) == 2
    assert first.keep_out[first.people].all()
    assert 0 <= before.min() < before.max() <= 1
    with pytest.raises(ValueError, match="read-only"):
        first.keep_out[0, 0, 0] = True
    with pytest.raises(dataclasses.FrozenInstanceError):
        first.time_s = 1


def test_a_sideways_camera_gives_the_same_map(pictures, tmp_path):
    room = Room.load(DEMO_ROOM)
    turn = np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1.0]])
    sideways = []
    for camera in room.cameras:
        (focal, _, cx), (_, _, cy), _ = camera.lens.matrix
        lens = Lens((540, 960), np.array([[focal, 0, cy], [0, focal, 959 - cx], [0, 0, 1]]), np.zeros(4))
        sideways.append(type(camera)(camera.name, lens, turn @ camera.rotation, turn @ camera.translation_m))
    bounds = room.settings.bounds_m
    expected = Guard(make_room(tmp_path, room.cameras, bounds_m=bounds)).update(pictures, 0.0).people
    turned = {name: np.rot90(picture) for name, picture in pictures.items()}
    found = Guard(make_room(tmp_path, sideways, bounds_m=bounds)).update(turned, 0.0).people
    assert (found & expected).sum() / (found | expected).sum() > 0.85


@pytest.mark.parametrize(("light", "monochrome"), [(0.35, False), (1.0, True)])
def test_dim_and_monochrome_pictures(pictures, light, monochrome):
    expected = Guard(Room.load(DEMO_ROOM)).update(pictures, 0.0).people
    shown = {name: p.mean(axis=2, keepdims=True).repeat(3, axis=2) if monochrome else p for name, p in pictures.items()}
    occupancy = Guard(Room.load(DEMO_ROOM)).update({n: (p * light).astype(np.uint8) for n, p in shown.items()}, 0.0)
    assert len(occupancy.persons) == 2
    assert occupancy.keep_out[expected].mean() > 0.97


def test_skipping_unchanged_pixels_gives_the_same_silhouettes():
    room = Room.load(DEMO_ROOM)
    frame_sets, running = list(islice(Playback(room), 30, 40)), BuiltinSegmenter(room.cameras, room.grid)
    skipped = np.array([running.segment(frame_set.frames) for frame_set in frame_sets][-1]) > 127
    whole = np.array(BuiltinSegmenter(room.cameras, room.grid).segment(frame_sets[-1].frames)) > 127
    assert (skipped & whole).sum() / (skipped | whole).sum() > 0.85


def test_work_done_ahead_of_a_map_changes_nothing():
    room = Room.load(DEMO_ROOM)
    whole, apart = Guard(room), Guard(room, observes=False)
    for number, frame_set in enumerate(islice(Playback(room), 50, 56)):
        # Every second time, the robot has moved on and a mask was edited, between the pictures and the map.
        observations = whole.observe(frame_set.frames, {} if number % 2 else frame_set.joints)
        observations[0].mask[:40] = 255 * (number % 2)
        ahead, plain = (guard.step(observations, frame_set.joints, frame_set.time_s) for guard in (whole, apart))
        np.testing.assert_array_equal(ahead.probability, plain.probability)
        np.testing.assert_array_equal(ahead.blind, plain.blind)


@pytest.mark.parametrize(
    ("table", "message"),
    [({"device": "gpu"}, '"cuda"'), ({"source": "mog2", "device": "cuda"}, "only the built-in network")],
)
def test_a_wrong_device_names_the_choices(table, message):
    with pytest.raises(HullguardError, match=message):
        Room.load(DEMO_ROOM, silhouettes=table)


def test_a_camera_without_a_picture_is_blind_not_clear(pictures):
    room = Room.load(DEMO_ROOM)
    one_lost = Guard(room).update({**pictures, "cam2": None}, 0.0)
    assert ("silent", "cam2") in [(fault.kind, fault.camera) for fault in one_lost.faults]
    assert len(one_lost.persons) == 2
    all_lost = Guard(room).update({}, 0.0)
    assert all_lost.blind.all()
    assert all_lost.keep_out[:, :, :30].mean() > 0.9


@pytest.mark.parametrize(
    ("pictures", "time_s", "message"),
    [
        ({"door": np.zeros((180, 320, 3), np.uint8)}, 0, "no camera 'door'"),
        ({"cam1": np.zeros((180, 320, 3))}, 0, "uint8 RGB"),
        ({"cam1": "cam1.jpg"}, 0, "uint8 RGB"),
        ({"cam1": np.zeros((240, 320, 3), np.uint8)}, 0, "aspect ratio"),
        ({}, float("nan"), "finite"),
    ],
)
def test_wrong_arguments_name_the_cause(tmp_path, pictures, time_s, message):
    with pytest.raises(HullguardError, match=message):
        Guard(make_room(tmp_path, corner_rig())).update(pictures, time_s)


def test_the_man_on_the_beam_is_covered(real_rooms):
    folder = real_rooms / "pose2sim-one-person"
    joints = json.loads((folder / "joints.json").read_text())["frames"]
    covered, volumes = [], []
    for number, occupancy in enumerate(hullguard.run(Room.load(folder))):
        volumes.append([person.volume_l for person in occupancy.persons])
        for points in joints.get(str(number), []):
            covered += list(occupancy.keep_out[tuple(occupancy.grid.indices(points).clip(0).T)])
    assert np.mean(covered) >= 0.995
    assert np.mean([len(found) == 1 and 70 < found[0] < 350 for found in volumes]) >= 0.9


@pytest.mark.parametrize(
    ("name", "count"), [("panoptic-haggling", 3), ("utrecht-four-people", 4), ("utrecht-one-person", 1)]
)
def test_real_rooms_hold_the_right_number_of_people(real_rooms, name, count):
    maps = list(islice(hullguard.run(Room.load(real_rooms / name)), 40))
    assert np.mean([len(occupancy.persons) == count for occupancy in maps]) >= 0.9
    assert not any(occupancy.faults for occupancy in maps)
