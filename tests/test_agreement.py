"""Wrong calibrations and wrong robot models stop the robots, and right ones do not."""

from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest
from rigs import ALL_SIDES, corner_rig, take_as_verified
from staging import CUBE, SLOW, Staging, at, person, worst_miss_m

from hullguard import Guard, Observation, Room, run
from hullguard.cli.run import DEMO_ROOM
from hullguard.core.files import read_toml
from hullguard.errors import RoomError
from hullguard.io.sources.playback import Playback
from hullguard.perception.camera_file import wait_for_writes
from hullguard.tools.calibrate.writer import anipose_text

PATH_M = [(x, 0.6 + 0.3 * x) for x in np.linspace(-1.4, 1.4, 14)]


def guessed(cameras, seed=0):
    shifts_m = np.random.default_rng(seed).normal(size=(len(cameras), 3))
    shifts_m *= 0.15 / np.linalg.norm(shifts_m, axis=1, keepdims=True)
    return [replace(its, translation_m=its.translation_m + by) for its, by in zip(cameras, shifts_m, strict=True)]


@pytest.fixture
def robots(tmp_path):
    (tmp_path / "r.urdf").write_text(CUBE)
    return [{"urdf": tmp_path / "r.urdf", "separation": SLOW}]


def walk(staging, guard, spoil=lambda masks: masks, path_m=PATH_M):
    """The staging films with the true cameras, and the guard has its own."""
    for place_m in path_m:
        staging.time_s += 0.2
        masks = spoil({name: film.mask([person(*place_m)] if place_m else []) for name, film in staging.films.items()})
        seen = [Observation(name, staging.time_s, np.ascontiguousarray(mask)) for name, mask in masks.items()]
        occupancy = guard.step(seen, at(-2.0), staging.time_s)
    return occupancy


def named(occupancy, kind):
    return [fault for fault in occupancy.faults if fault.kind == kind]


@pytest.mark.parametrize(
    ("spoil", "cameras", "cause"),
    [
        (lambda masks: masks | {"cam1": masks["cam2"], "cam2": masks["cam1"]}, ["cam1", "cam2"], "swapped"),
        (lambda masks: masks | {"cam3": masks["cam3"][::-1, ::-1]}, ["cam3"], "upside down"),
        (lambda masks: masks | {"cam4": masks["cam4"][:, ::-1]}, ["cam4"], "mirrored"),
        (lambda masks: masks | {"cam2": np.roll(masks["cam2"], 9, axis=1)}, ["cam2"], "pose"),
    ],
)
def test_a_wrong_stream_is_named_and_stops_the_robot_for_good(robots, spoil, cameras, cause):
    staging = Staging(robots=robots)
    faults = named(walk(staging, staging.guard, spoil), "miscalibrated")
    assert [fault.camera for fault in faults] == cameras and cause in faults[0].detail
    staging.guard.reset()
    occupancy = walk(staging, staging.guard, spoil, [None] * 10)
    assert "miscalibrated" in occupancy.verdicts["r"].reason and not occupancy.is_fresh()


@pytest.mark.parametrize("seed", range(4))
def test_poses_that_were_guessed_are_never_verified(robots, seed):
    staging = Staging(robots=robots)
    guard = Guard(replace(staging.room, cameras=tuple(guessed(staging.room.cameras, seed))), observes=False)
    occupancy = walk(staging, guard)
    assert not guard.state.consistency.calibration.verified
    # The errors of this seed nearly cancel.
    assert worst_miss_m(occupancy, person(*PATH_M[-1])) <= 0.1 if seed == 1 else named(occupancy, "miscalibrated")


@pytest.mark.parametrize("path_m", [PATH_M, [None] * 14, [(3.0 + 0.1 * n, 0.2 * n - 1) for n in range(14)]])
def test_screens_and_people_beyond_the_bounds_contradict_nothing(robots, path_m):
    staging = Staging(robots=robots)
    shown = {name: staging.films[name].mask([person(*at_m)]) for name, at_m in (("cam1", (1, -1)), ("cam2", (0, -1)))}
    occupancy = walk(
        staging, staging.guard, lambda masks: masks | {n: cv2.max(masks[n], shown[n]) for n in shown}, path_m
    )
    assert not named(occupancy, "miscalibrated")


def test_a_live_robot_waits_for_one_walk_and_remembers_it_for_that_calibration(tmp_path, robots):
    staging, cameras = Staging(), corner_rig(size=(256, 144))

    def started(cameras):
        wait_for_writes()
        (tmp_path / "calibration.toml").write_text(anipose_text(cameras))
        keys = {"bounds_m": staging.room.grid.bounds_m.tolist(), "robots": robots, "guarded_sides": ALL_SIDES}
        return Guard(Room.of(tmp_path, cameras, live=True, calibration="calibration.toml", **keys), observes=False)

    guard, empty = started(cameras), [None] * 10
    assert walk(staging, guard, path_m=empty).verdicts["r"].reason == "room: unverified"
    assert not walk(staging, guard, path_m=empty).trajectory_is_clear("r", [at(-2.0)["r"]], now_s=0)
    assert named(walk(staging, guard, path_m=[(0, 0)] * 10), "unverified")
    assert not named(walk(staging, guard), "unverified")
    assert walk(staging, guard := started(cameras), path_m=empty).verdicts["r"].action == "run"
    assert named(walk(staging, guard, lambda masks: masks | {"cam1": masks["cam1"][::-1, ::-1]}), "miscalibrated")
    assert named(walk(staging, started(cameras), path_m=empty), "unverified")
    assert named(walk(staging, started(guessed(cameras)), path_m=PATH_M[:8]), "miscalibrated")


def demo_faults(robot=None, joints=lambda now, first: now, frames=lambda frames: frames, folder=DEMO_ROOM):
    (config,) = read_toml(folder / "room.toml")["robots"]
    room = Room.load(folder, robots=[config | (robot or {})])
    guard, first = Guard(room), None
    for frame_set in islice(Playback(room), 0, 40, 2):
        given = joints(frame_set.joints, first := first or frame_set.joints)
        occupancy = guard.step(guard.observe(frames(frame_set.frames), given), given, frame_set.time_s)
    return occupancy


def test_a_robot_that_is_turned_round_is_a_mismatch_unless_it_is_virtual():
    turned = {"base": {"rpy_deg": [0, 0, 180]}}
    occupancy = demo_faults(turned)
    assert "empty room" in named(occupancy, "robot_mismatch")[0].detail
    assert "robot_mismatch" in occupancy.verdicts["scanner"].reason
    assert not named(demo_faults(turned | {"virtual": True}), "robot_mismatch")
    with pytest.raises(RoomError, match="virtual"):
        Room.load(DEMO_ROOM, live=True, robots=[read_toml(DEMO_ROOM / "room.toml")["robots"][0] | {"virtual": True}])


def test_a_robot_that_moves_while_its_joint_values_stand_still_is_a_mismatch():
    assert named(demo_faults(joints=lambda _, first: first), "robot_mismatch")


def test_nobody_is_lost_inside_a_model_that_is_known_to_be_wrong(tmp_path):
    (tmp_path / "r.urdf").write_text(CUBE.replace("0.2 0.2 0.2", "1 1 2"))
    staging = Staging(robots=[{"urdf": tmp_path / "r.urdf"}])
    staging.guard.confirm_empty()
    for x in [-1.5] * 5 + [0.5] * 6:
        occupancy = staging.show(joints=at(x, 1.0))
    assert named(occupancy, "robot_mismatch")
    for y in np.linspace(-3, 0, 13):
        occupancy = staging.show([person(0.5, y)], joints=at(0.5, 1.0))
    assert worst_miss_m(occupancy, person(0.5, 0)) <= 0.1


def test_a_robot_outside_the_bounds_gets_no_run(robots):
    staging = Staging(robots=robots, live=True, guarded_sides=ALL_SIDES).without_pictures()
    take_as_verified(staging.guard)
    occupancy = [staging.show(joints=at(3.5), period_s=0.1) for _ in range(12)][-1]
    assert occupancy.verdicts["r"].reason == "r: robot_mismatch"
    assert not occupancy.trajectory_is_clear("r", [at(0.0)["r"]])


@pytest.mark.parametrize("name", ["occluded-a", "multi-a"])
def test_healthy_rooms_with_undeclared_furniture_raise_neither(simulated_rooms, name):
    faults = {fault.kind for its in run(Room.load(simulated_rooms / name, obstacles=[])) for fault in its.faults}
    assert not faults & {"miscalibrated", "robot_mismatch"}
