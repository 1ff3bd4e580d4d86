"""Checks that must hold by default: expiry, overspeed, open sides, joint stamps, and recordings on a robot's link."""

import time

import numpy as np
import pytest
from rigs import ALL_SIDES, take_as_verified
from staging import CUBE, SLOW, Staging, at, person, worst_miss_m

from hullguard import Observation
from hullguard.geometry.mesh import Mesh
from hullguard.tools.simulation.camera import SyntheticCamera


@pytest.fixture
def live(tmp_path):
    """Makes a live guard whose cameras have shown agreement, and a function that maps an empty room."""

    def make(urdf=CUBE, **keys):
        (tmp_path / "r.urdf").write_text(urdf)
        staging = Staging(robots=[{"urdf": tmp_path / "r.urdf", "separation": SLOW}], **{"live": True} | keys)
        take_as_verified(staging.guard)
        blank = np.zeros((144, 256), np.uint8)

        def step(joints, period_s=0.1):
            staging.time_s += period_s
            seen = [Observation(name, staging.time_s, blank) for name in staging.films]
            return staging.guard.step(seen, joints, staging.time_s)

        return staging, step

    return make


def settled(step, joints):
    return [step(joints) for _ in range(15)][-1]


def test_a_live_map_expires_without_a_clock(live):
    _, step = live(valid_s=0.2, guarded_sides=ALL_SIDES)
    occupancy = settled(step, at(0))
    assert occupancy.trajectory_is_clear("r", [at(0)["r"]], now_s=occupancy.time_s)
    time.sleep(0.21)
    assert not occupancy.is_fresh() and not occupancy.trajectory_is_clear("r", [at(0)["r"]])


@pytest.mark.parametrize("rate_hz", [10, 100, 400])
def test_a_robot_that_is_too_fast_gets_its_real_separation_at_any_rate(live, rate_hz):
    _, step = live(guarded_sides=ALL_SIDES)
    slow_m = settled(step, at(0)).verdicts["r"].separation_m
    fast = [step(at(2.0 * n / rate_hz), 1 / rate_hz) for n in range(1, rate_hz // 5 + 1)]
    assert all(its.verdicts["r"].separation_m > slow_m + 1 for its in fast[len(fast) // 2 :])


def test_an_open_side_limits_a_live_robot_unless_it_is_guarded(live):
    verdict = settled(live()[1], at(1.7)).verdicts["r"]
    assert (verdict.action, verdict.reason, verdict.distance_m) == ("stop", "a door or an open side is near", np.inf)
    assert settled(live(guarded_sides=["x_min"])[1], at(1.7)).verdicts["r"].action == "stop"
    assert settled(live(guarded_sides=["x_max"])[1], at(1.7)).verdicts["r"].action == "run"
    staging, step = live(live=False)
    assert settled(step, at(1.7)).verdicts["r"].action == "run" and "needs 2.3 m" in staging.guard.warnings[0]


@pytest.mark.parametrize("guarded", [False, True])
def test_a_door_limits_a_live_robot_unless_it_is_guarded(live, guarded):
    wall = {"kind": "wall", "box_m": [[2.5, -2.5, 0], [2.52, 2.5, 2.2]]}
    door = {"kind": "door", "box_m": [[2.48, -0.5, 0], [2.54, 0.5, 2.0]], "guarded": guarded}
    _, step = live(obstacles=[wall, door])
    assert settled(step, at(1.5)).verdicts["r"].action == ("run" if guarded else "stop")


@pytest.mark.parametrize(("age_s", "words"), [(0.4, "0.4 s ago"), (-3.0, "3 s in the future")])
def test_joint_values_count_from_their_stamp(live, age_s, words):
    staging, step = live(guarded_sides=ALL_SIDES)
    assert settled(step, at(0)).verdicts["r"].action == "run"
    (fault,) = step(at(0, stamp_s=staging.time_s + 0.1 - age_s)).faults
    assert fault.kind == "stale_joints" and f"Joint 'x' was last measured {words}" in fault.advice


def test_a_robot_hides_what_it_hid_when_the_picture_was_taken(live):
    staging, step = live(CUBE.replace("0.2 0.2 0.2", "0.1 4 3"), guarded_sides=ALL_SIDES)
    settled(step, at(0.8))
    body, then = person(0.2, 0), staging.guard.robots.mesh
    films = [SyntheticCamera(camera, camera.size_wh, Mesh.joined([then])) for camera in staging.room.cameras]
    seen = [Observation(film.camera.name, staging.time_s, film.mask([body])) for film in films]
    step(at(0.8), 0.01)
    occupancy = staging.guard.step(seen, at(-2.4), staging.time_s + 0.1)
    assert not occupancy.faults and worst_miss_m(occupancy, body) <= 0.1
