"""Distances, separation, verdicts, patient mode, zones and queries."""

import logging
import math
import subprocess
import sys
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from staging import CUBE, TABLE, at, blanket_over, person

from hullguard import FaultKind, HullguardError, Room, run
from hullguard.cli.run import DEMO_ROOM
from hullguard.faults import RESPONSES
from hullguard.geometry.distance import column_boxes
from hullguard.geometry.voxels import Voxels
from hullguard.mapping.map import Map
from hullguard.mapping.persons import describe
from hullguard.room.grid import Grid
from hullguard.room.safety_settings import SeparationSettings
from hullguard.room.surface import SurfaceSamples
from hullguard.safety.governor import Governor
from hullguard.safety.patient import find_patient
from hullguard.safety.separation import Separation

PATIENT = {"zone_m": [[-1.2, -0.6, 0.7], [1.2, 0.6, 1.6]], "human_speed_m_per_s": 0.0, "intrusion_m": 0.0}


def settled(staging, *bodies, joints, missed=()):
    return [staging.show(bodies, missed, joints) for _ in range(5)][-1]


def test_every_fault_has_a_response():
    assert set(RESPONSES) == set(FaultKind)


def test_the_separation_of_a_worked_example():
    settings = SeparationSettings(speed_m_per_s=1.0, braking_s=0.3, reaction_s=0.05, map_error_m=0.1)
    assert Separation.of(settings, 0.2).distance_m(1.0) == pytest.approx(2.25)


@given(st.floats(0, 6), st.floats(0, 0.5), st.floats(0, 0.9), st.sampled_from([0.1, 1.6]))
def test_the_allowed_speed_never_needs_more_than_the_distance(distance_m, delay_s, intrusion_m, human):
    settings = SeparationSettings(intrusion_m=intrusion_m, human_speed_m_per_s=human, reaction_s=0.01)
    separation = Separation.of(settings, delay_s)
    if speed := separation.speed_m_per_s(distance_m):
        assert separation.distance_m(speed) <= distance_m + 1e-9 < separation.distance_m(speed + 0.01)
    assert separation.speed_m_per_s(math.nan) == 0


def test_the_governor_starts_stopped_and_does_not_chatter():
    governors, rng = [Governor()], np.random.default_rng(0)
    allowed = [9.0] * 20 + list(rng.uniform(0.97, 1.04, 50)) + list(rng.choice([0, 0.1], 50)) + [math.nan]
    for number, value in enumerate(allowed):
        governors.append(governors[-1].after(value, number / 20, resume_s=0.5))
    scales = [governor.scale for governor in governors[1:]]
    assert [kind for kind, _ in groupby(math.ceil(s) + (s == 1) for s in scales)] == [0, 2, 1, 0]
    assert all(scale <= value for scale, value in zip(scales[:-1], allowed, strict=False))


@given(st.integers(0, 10_000))
def test_distance_is_never_over_the_truth_and_close_to_it(seed):
    rng, (room, surface) = np.random.default_rng(seed), DEMO
    values = np.array([rng.uniform(joint.low, joint.high) for joint in surface.robot.joints])
    indices = rng.integers(0, room.grid.shape, (12, 3))
    gap = surface.clearance(values, column_boxes(Voxels.at(room.grid.shape, indices), room.grid.origin_m, 0.05))
    fine = surface.robot.mesh(values).surface_points(0.015)
    true_m = min(np.linalg.norm((np.abs(fine - c) - 0.025).clip(0), axis=1).min() for c in room.grid.centres_m(indices))
    assert true_m - (0.01 if true_m > 0.2 else 0.05) <= gap.distance_m <= true_m


DEMO = (_room := Room.load(DEMO_ROOM)), SurfaceSamples(_room.robots[0])


def test_a_robot_runs_slows_and_stops_as_someone_nears(cell):
    staging = cell()
    assert staging.show(joints=at(2)).verdicts["r"].action == "stop"
    assert settled(staging, joints=at(2)).verdicts["r"].distance_m == math.inf
    verdicts = [staging.show([person(x, 0)], joints=at(2)).verdicts["r"] for x in np.arange(-2, 1.2, 0.1)]
    assert [action for action, _ in groupby(v.action for v in verdicts)] == ["run", "slow", "stop"]
    assert (verdicts[-1].link, verdicts[-1].speed_scale, verdicts[-1].reason) == ("head", 0, "someone is near")
    assert verdicts[-1].valid_until_s == pytest.approx(staging.time_s + 0.25)


@pytest.mark.parametrize("joints", [None, {"r": {"x": 2}}, at(math.nan), at(400)])
def test_missing_or_impossible_joints_stop_the_robot(cell, joints):
    staging = cell()
    assert settled(staging, joints=at(2)).verdicts["r"].action == "run"
    occupancy = [staging.show(joints=joints) for _ in range(2)][-1]
    assert occupancy.verdicts["r"].action == "stop"
    assert [(fault.kind, fault.robot) for fault in occupancy.faults] == [("stale_joints", "r")]


def test_a_robot_that_is_faster_than_stated_needs_more_room(cell):
    staging = cell()
    stated_m = settled(staging, joints=at(2)).verdicts["r"].separation_m
    assert staging.show(joints=at(1.7)).verdicts["r"].separation_m > stated_m + 0.5


@pytest.mark.parametrize("manual_restart", [False, True])
def test_a_stop_for_a_lost_person_holds_until_their_space_is_clear_or_until_reset(cell, caplog, manual_restart):
    staging, body = cell(manual_restart=manual_restart), person(1.2, 0.5)
    settled(staging, joints=at(2))
    settled(staging, body, joints=at(2))
    observe = staging.guard.observe
    for _ in range(2):
        occupancy = settled(staging.without_pictures(), joints=at(2), missed=[body])
    assert [fault.kind for fault in occupancy.faults] == ["person_lost"]
    staging.guard.observe = observe
    for _ in range(2):
        occupancy = settled(staging, joints=at(2))
    assert not occupancy.keep_out.any()
    if not manual_restart:
        assert (occupancy.verdicts["r"].action, occupancy.faults) == ("run", ())
        return
    assert (occupancy.verdicts["r"].action, [f.kind for f in occupancy.faults]) == ("stop", ["person_lost"])
    with caplog.at_level(logging.INFO, "hullguard"):
        staging.guard.confirm_empty("the night shift")
        assert settled(staging, joints=at(2)).verdicts["r"].action == "run"
    assert "the night shift" in caplog.text and "Fault ended: r: person_lost" in caplog.text


def test_a_payload_counts_while_it_is_attached(cell):
    staging, body = cell(), person(-1.5, 0)
    bare = settled(staging, body, joints=at(2)).verdicts["r"]
    staging.guard.attach("r", "pole", "head", [[-1.1, -0.02, -0.02], [0, 0.02, 0.02]])
    laden = staging.show([body], joints=at(2)).verdicts["r"]
    assert (laden.link, laden.distance_m) == ("pole", pytest.approx(bare.distance_m - 1.0, abs=0.05))
    staging.guard.detach("r", "pole")
    assert staging.show([body], joints=at(2)).verdicts["r"].link == "head"
    with pytest.raises(HullguardError, match="no link 'hand'"):
        staging.guard.attach("r", "pole", "hand", [[0, 0, 0], [1, 1, 1]])


def test_patient_mode_is_for_one_person_and_only_while_held(cell):
    staging, patient = cell(robot={"patient_mode": PATIENT}, obstacles=[TABLE]), person(0, 0, "lying", z=0.8)
    held = at(0, 1.65, patient_enable=1)
    staging.show(joints=held)
    verdict = settled(staging, patient, joints=held).verdicts["r"]
    assert (verdict.action, verdict.speed_scale) == ("slow", pytest.approx(0.1))
    assert staging.show([patient], joints=at(0, 1.65)).verdicts["r"].action == "stop"
    assert settled(staging, patient, joints=held).verdicts["r"].action == "slow"
    assert settled(staging, joints=held, missed=[blanket_over(patient)]).verdicts["r"].action == "slow"
    for beside_m in (1.3, 0.6):
        assert settled(staging, patient, person(0, beside_m, seed=5), joints=held).verdicts["r"].action == "stop"


def test_backing_away_from_the_patient_is_allowed(cell):
    staging, patient = cell(robot={"patient_mode": PATIENT}, obstacles=[TABLE]), person(0, 0, "lying", z=0.8)
    verdict = settled(staging, patient, joints=at(0, 1.3, patient_enable=1)).verdicts["r"]
    assert (verdict.action, verdict.retreat_scale) == ("stop", pytest.approx(0.1))
    assert verdict.away[2] > 0.7
    rising = [staging.show([patient], joints=at(0, 1.3 + 0.005 * n, patient_enable=1)) for n in range(1, 6)]
    assert rising[-1].verdicts["r"].reason == "moving away from the patient"
    assert rising[-1].verdicts["r"].speed_scale == pytest.approx(0.1)
    assert staging.show([patient], joints=at(0, 1.32, patient_enable=1)).verdicts["r"].action == "stop"


def test_a_table_may_touch_its_patient_and_carries_their_memory(cell):
    table = CUBE.replace('size="0.2 0.2 0.2"', 'size="2.0 0.8 0.1"')
    mode = {**PATIENT, "zone_m": [[-1.2, -0.6, -0.1], [1.2, 0.6, 0.8]], "carriers": ["head"]}
    staging = cell(table, {"patient_mode": mode}).without_pictures()
    staging.show(joints=at(0, 0.6))
    occupancy = settled(staging, person(0, 0, "lying", z=0.65), joints=at(0, 0.6, patient_enable=1))
    assert occupancy.verdicts["r"].action != "stop"
    for z in np.arange(0.6, 1.2, 0.04):
        patient = person(0, 0, "lying", z=z + 0.05)
        occupancy = staging.show(missed=[blanket_over(patient)], joints=at(0, z, patient_enable=1))
        assert staging.cover(occupancy, patient) > 0.99
    assert occupancy.persons[0].centre_m[2] == pytest.approx(z + 0.17, abs=0.08)


def test_zones(cell):
    zones = [
        {"name": "left", "polygon_m": [[-2, -1], [0, -1], [-1, 1]]},
        {"name": "right", "box_m": [[1, -1, 0], [2, 1, 1]]},
    ]
    staging = cell(zones=zones)
    assert dict(staging.show([person(-1, 0)]).zones) == {"left": True, "right": False}
    assert all(staging.guard.update({}, 9.0).zones.values())
    with pytest.raises(HullguardError, match="beyond bounds_m"):
        cell(zones=[{"name": "hall", "box_m": [[1, 1, 0], [4, 2, 1]]}])


def test_small_bounds_are_reported_unless_walls_close_them(cell):
    sides = [[[-2.7, -2.7, 0], [2.7, -2.55, 3]], [[-2.7, 2.55, 0], [2.7, 2.7, 3]]]
    sides += [[[y, x, z] for x, y, z in box] for box in sides]
    assert "Widen bounds_m" in cell().guard.warnings[0]
    assert not cell(obstacles=[{"box_m": box, "kind": "wall"} for box in sides]).guard.warnings


def test_queries(cell):
    occupancy = settled(cell(), person(0, 0), joints=at(2))
    points = np.random.default_rng(0).uniform((-2, -2, 0), (2, 2, 2), (60, 3))
    offsets = (np.abs(points[:, None] - occupancy.grid.points_m(occupancy.keep_out)) - 0.025).clip(0)
    distance_m, away = occupancy.distance(points)
    np.testing.assert_allclose(distance_m, np.linalg.norm(offsets, axis=2).min(axis=1), atol=1e-4)
    np.testing.assert_allclose(occupancy.distance(points - away * distance_m[:, None])[0], 0, atol=1e-4)
    field = occupancy.distance_field()
    np.testing.assert_allclose(
        field, ndimage.distance_transform_edt(~ndimage.maximum_filter(occupancy.keep_out, 3), 0.05), atol=1e-4
    )
    assert (field[tuple(occupancy.grid.indices(points).T)] <= distance_m + 1e-4).all()

    def clear(*xs, **keys):
        return occupancy.trajectory_is_clear("r", [{"x": x, "z": 1.2} for x in xs], **keys)

    assert clear(2, 1)
    assert not any([clear(2, -2), clear(2, 1, margin_m=0.8), clear(2, 3), clear(2, math.nan)])
    stale_s = occupancy.valid_until_s + 0.01
    assert not any(
        [
            clear(2, 1, now_s=stale_s),
            occupancy.distance_field(stale_s).any(),
            occupancy.distance(points, stale_s)[0].any(),
        ]
    )
    assert not occupancy.distance([[9, 0, 1], [math.nan, 0, 1]])[0].any()


def test_a_halt_is_a_stop_with_nothing_clear(cell):
    staging = cell()
    settled(staging, joints=at(2))
    halted = staging.guard.halted(FaultKind.HUNG, staging.time_s)
    assert halted.keep_out.all() and halted.verdicts["r"].action == "stop" and not halted.is_fresh()
    assert staging.show(joints=at(2)).verdicts["r"].action == "stop"


@pytest.mark.parametrize("name", ["single-a", "occluded-a", "multi-a", "lying-a"])
@pytest.mark.parametrize("source", ["masks", "builtin"])
def test_reported_distances_are_never_over_the_true_ones(simulated_rooms, name, source):
    true_m = np.loadtxt(simulated_rooms / name / "distance.csv", delimiter=",", skiprows=1)[:, 1]
    maps = run(Room.load(simulated_rooms / name, silhouettes=source))
    under_m = true_m - [occupancy.verdicts["scanner"].distance_m for occupancy in maps]
    assert under_m.min() >= 0
    assert np.median(under_m) < 0.4  # four people cast ghosts that no view rules out


def test_the_demo_scanner_runs_slows_and_stops():
    verdicts = [occupancy.verdicts["scanner"] for occupancy in run(Room.load(DEMO_ROOM))]
    assert [action for action, _ in groupby(v.action for v in verdicts)][:4] == ["stop", "run", "slow", "stop"]
    assert all(v.distance_m >= v.separation_m for v in verdicts if v.action == "run")


def test_the_closed_loop_example():
    example = Path(__file__).parents[1] / "examples" / "closed_loop.py"
    result = subprocess.run([sys.executable, example, "--runs", "4"], capture_output=True, text=True, check=True)
    assert result.stdout.count(" 0 touches") == 2


@pytest.mark.parametrize(("beyond", "is_the_patients"), [(6, True), (40, False)])
def test_a_speck_outside_the_zone_is_the_patients_and_a_limb_is_not(beyond, is_the_patients):
    grid = Grid.covering((0, 0, 0), (3, 2, 2), 0.05)
    trunk = grid.voxels_in((0.5, 0.8, 0.8), (2.2, 1.2, 1.0))
    stray = Voxels.box(grid.shape, (20, 20, 4), (20 + beyond // 2, 22, 5))
    people, nothing = trunk | stray, Voxels.none(grid.shape)
    found = replace(
        Map.of_nothing_known(grid, 0),
        people=people,
        separated=people,
        occluded=nothing,
        persons=(describe(1, people.indices(), grid),),
    )
    patient = find_patient(found, np.array([[0.3, 0.6, 0.7], [2.4, 1.4, 1.4]]), grid)
    assert bool(patient.space & stray) == is_the_patients
