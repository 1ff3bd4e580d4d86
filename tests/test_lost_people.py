"""Ways in which someone could drop out of keep_out with no fault."""

from types import SimpleNamespace

import numpy as np
import pytest
from rigs import corner_rig
from staging import CUBE, SLOW, TABLE, Staging, at, blanket_over, person, worst_miss_m

from hullguard import Observation
from hullguard.geometry.mesh import Mesh
from hullguard.tools.simulation.body import Body

PATIENT = person(0, 0, "lying", z=0.8)


@pytest.fixture(params=["empty views", "learnt views", "masks alone"])
def staging_with(request, cell, tmp_path):
    """The same cell with each kind of evidence that there can be."""

    def make(**keys):
        staging = cell(**keys)
        if request.param != "empty views":
            staging = Staging(robots=[{"urdf": tmp_path / "r.urdf", "separation": SLOW}], **keys)
        return staging.without_pictures() if request.param == "masks alone" else staging

    return make


def test_a_newcomer_does_not_free_the_place_of_someone_who_is_missed(staging_with):
    staging, joints, first = staging_with(), at(1.6), person(1.0, 0)
    for found, missed, count in (([], [], 4), ([first], [], 6), ([], [first], 3)):
        for _ in range(count):
            staging.show(found, missed, joints)
    for x in [-0.6, -0.8, -1.0, -1.2, -1.4, *[-1.6] * 6]:
        occupancy = staging.show([person(x, 0, seed=5)], [first], joints)
        assert staging.cover(occupancy, first) > 0.99
        assert occupancy.verdicts["r"].action == "stop"


def test_a_nurse_does_not_free_a_covered_patient(staging_with):
    staging, joints = staging_with(obstacles=[TABLE]), at(0, 1.5)
    for found, missed, count in (([], [], 4), ([PATIENT], [], 5), ([], [blanket_over(PATIENT)], 3)):
        for _ in range(count):
            staging.show(found, missed, joints)
    for y in [1.2, 1.4, 1.6, 1.8, *[2.0] * 6]:
        assert staging.cover(staging.show([person(0, y, seed=5)], [blanket_over(PATIENT)], joints), PATIENT) > 0.99


@pytest.mark.parametrize("silent_from", [0, 4])
def test_a_confirmation_does_not_wait_for_a_silent_camera(tmp_path, silent_from):
    staging = Staging(obstacles=[TABLE])
    films = staging.films
    for _ in range(silent_from):
        staging.show()
    staging.films = {name: films[name] for name in ("cam1", "cam3")}
    for _ in range(5):
        staging.show()
    staging.guard.confirm_empty()
    for found, missed, count in (([], [], 3), ([PATIENT], [], 5), ([], [blanket_over(PATIENT)], 3)):
        for _ in range(count):
            staging.show(found, missed)
    staging.films = films
    for _ in range(20):
        occupancy = staging.show(missed=[blanket_over(PATIENT)])
        assert staging.cover(occupancy, PATIENT) > 0.99
    assert not occupancy.faults  # they have learnt the rest of the room on the others' word


@pytest.mark.parametrize("x", [2.0, 2.2, 2.3])
def test_someone_who_is_missed_just_inside_the_bounds_has_not_left(staging_with, x):
    staging, joints = staging_with(), at(0)
    for _ in range(4):
        staging.show(joints=joints)
    for step in np.arange(x - 0.4, x + 0.01, 0.1):
        staging.show([person(step, 0)], joints=joints)
    for step in [x, x, *np.arange(x, 0.45, -0.2)]:
        assert staging.cover(staging.show(missed=[body := person(step, 0)], joints=joints), body) > 0.99, step


@pytest.mark.parametrize("cameras", [2, 3])
@pytest.mark.parametrize("reports", [0, 4])
def test_a_robot_of_unknown_pose_is_not_transparent(tmp_path, cameras, reports):
    (tmp_path / "r.urdf").write_text(CUBE)
    (tmp_path / "big.urdf").write_text(CUBE.replace("0.2 0.2 0.2", "0.3 2.4 2.2"))
    robots = [{"urdf": tmp_path / "r.urdf", "separation": SLOW}, {"urdf": tmp_path / "big.urdf"}]
    slab = Mesh.box((0.35, -1.2, 0), (0.65, 1.2, 2.2))
    staging, body = Staging(corner_rig(cameras, (256, 144)), undeclared=[slab], robots=robots), person(0, 0)
    staging.guard.confirm_empty()
    for number in range(6):  # it falls silent far from where it ends up
        staging.show(joints=at(-0.6) | ({"big": {"x": -2.2, "z": 1.1}} if number < reports else {}))
    for _ in range(6):
        occupancy = staging.show([body], joints=at(-0.6))
        assert staging.cover(occupancy, body) == 1
        assert occupancy.verdicts["r"].action == "stop"


def test_remembered_space_and_skew_grow_at_the_stated_human_speed(cell):
    def reach_m(speed, late_s):
        staging = cell(robot={"separation": SLOW | {"human_speed_m_per_s": speed}})
        for number in range(5):
            masks = {
                name: film.mask([person(-1.5, 0)] * (number < 4 or late_s > 0)) for name, film in staging.films.items()
            }
            seen = [Observation(name, 0.2 * number - late_s * (name == "cam1"), mask) for name, mask in masks.items()]
            occupancy = staging.guard.step(seen, at(2), 0.2 * number)
        return occupancy.grid.points_m(occupancy.keep_out)[:, 0].max()

    assert reach_m(4.0, 0.0) - reach_m(1.6, 0.0) == pytest.approx(2.4 * 0.2, abs=0.06)
    assert reach_m(4.0, 0.1) - reach_m(1.6, 0.1) == pytest.approx(2.4 * 0.1, abs=0.06)


ALCOVE = [
    {"box_m": box, "kind": "wall"}
    for box in (
        [[-1.0, 0.4, 0], [0.7, 0.45, 2.2]],
        [[-1.0, -0.45, 0], [0.7, -0.4, 2.2]],
        [[0.65, -0.45, 0], [0.7, 0.45, 2.2]],
    )
]


def confirmed(staging):
    staging.guard.confirm_empty()
    for _ in range(4):
        staging.show()
    return staging


def test_someone_may_reach_a_blind_spot_while_no_map_is_made():
    staging, body = confirmed(Staging(obstacles=ALCOVE)), person(0.2, 0, "crouching")
    assert staging.cover(staging.show(), body) == 0
    assert worst_miss_m(staging.show([body], period_s=5.0), body) <= 0.1


def test_a_child_may_slip_from_an_adults_side_into_a_blind_spot():
    end_wall = {"box_m": [[-1.05, -0.45, 0], [-1.0, 0.45, 2.2]], "kind": "wall"}
    staging = confirmed(Staging(obstacles=[*ALCOVE[:2], end_wall]))
    together = [(x, x - 0.25) for x in np.arange(2.4, 0.55, -0.15)]
    slipping = [(0.6, x) for x in np.arange(0.35, -0.5, -0.1)]
    left_behind = [(x, -0.45) for x in np.arange(0.6, 3.5, 0.2)]
    for adult_m, child_m in together + slipping + left_behind:
        child = person(child_m, 0, seed=5, height_m=1.1)
        assert staging.cover(staging.show([person(adult_m, 0), child], period_s=0.1), child) > 0.99


def test_of_two_cameras_one_may_be_fooled():
    staging = confirmed(Staging(corner_rig(2, (256, 144))))
    film = staging.films["cam1"]
    staging.films["cam1"] = SimpleNamespace(mask=lambda _: film.mask([]), picture=lambda _: film.picture([]))
    for y in np.arange(-3.0, 0.0, 0.15):
        occupancy = staging.show([body := person(0, y)])
        assert y < -2.0 or staging.cover(occupancy, body) > 0.99, y


def test_with_masks_alone_a_newcomer_a_stride_away_is_someone_else():
    staging, first = Staging().without_pictures(), person(1.0, 0)
    for _ in range(6):
        staging.show([first])
    for x in np.arange(0.3, -2.0, -0.2):
        assert staging.cover(staging.show([person(x, 0, seed=5)], [first]), first) > 0.99


def test_a_confirmation_that_had_to_wait_does_not_cover_whoever_came_in_meanwhile():
    staging, body = Staging(obstacles=ALCOVE, live=True), person(-0.4, 0, "crouching", height_m=1.1)
    for _ in range(12):
        staging.show(period_s=0.1)
    staging.guard.confirm_empty()
    films, staging.films = staging.films, {}
    for _ in range(7):
        staging.show(period_s=0.1)
    staging.films = films
    for _ in range(12):
        assert worst_miss_m(staging.show([body], period_s=0.1), body) <= 0.1


def test_the_last_heel_through_a_door_is_kept_although_no_camera_finds_it():
    staging = Staging()
    staging.guard.confirm_empty()
    staging.show()
    for x in np.arange(1.5, 2.7, 0.2):
        staging.show([person(x, 0)])
    heel = Body(np.array([[2.47, 0.0, 0.05, 0.03]]))
    assert [worst_miss_m(staging.show(), heel) for _ in range(2)] == [0, 0]
    assert not [staging.show() for _ in range(6)][-1].keep_out.any()


def test_a_foot_under_a_bed_that_is_declared_as_a_box_is_kept():
    staging, foot = Staging(obstacles=[TABLE]), Body(np.array([[0.0, 0.22, 0.08, 0.04]]))
    staging.guard.confirm_empty()
    staging.show()
    assert worst_miss_m([staging.show([person(0, 0.6)]) for _ in range(2)][-1], foot) == 0
