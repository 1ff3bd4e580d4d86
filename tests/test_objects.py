"""The kinds of objects, their terms, and furniture that moves."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from staging import TABLE, Staging, at, blanket_over, person, worst_miss_m

from hullguard import Guard, HullguardError, Room, run
from hullguard.errors import RoomError
from hullguard.geometry.lens import Lens
from hullguard.geometry.mesh import Mesh
from hullguard.io.codec import decode, encode
from hullguard.mapping.custody import Certainty, Custody, claim
from hullguard.room.camera import Camera
from hullguard.tools.simulation.body import Body
from hullguard.tools.simulation.camera import SyntheticCamera

ROBOT = at(1.5)
OUTSIDE_M = -3.2
BED = {**TABLE, "kind": "bed"}


def box(low_m, high_m, radius_m=0.05):
    axes = [
        np.arange(low + radius_m, high - radius_m + 1e-6, radius_m) for low, high in zip(low_m, high_m, strict=True)
    ]
    centres = np.stack(np.meshgrid(*axes), -1).reshape(-1, 3)
    return Body(np.column_stack([centres, np.full(len(centres), radius_m)]))


def trolley(x, y=0.0):
    return box((-0.3, -0.25, 0), (0.3, 0.25, 0.9), 0.1).placed((x, y, 0))


def stay(staging, found=(), missed=(), maps=10, joints=ROBOT):
    return [staging.show(found, missed, joints) for _ in range(maps)][-1]


def walk(staging, start_m, end_m, y=0.0, things=lambda _: [], others=()):
    for x in np.linspace(start_m, end_m, round(abs(end_m - start_m) / 0.25) + 1):
        occupancy = staging.show([*others, person(x, y)], things(x), ROBOT)
        assert worst_miss_m(occupancy, person(x, y)) <= 0.1


def leave_a_trolley(staging):
    stay(staging, maps=2)
    walk(staging, OUTSIDE_M - 0.7, -0.7, things=lambda x: [trolley(x + 0.7)])
    walk(staging, -0.7, OUTSIDE_M, things=lambda _: [trolley(0)])
    return stay(staging, missed=[trolley(0)])


def kinds(occupancy):
    return [its.kind for its in occupancy.objects]


def test_a_trolley_that_is_left_lets_the_robot_work_slowly_and_keep_half_a_metre(cell):
    staging = cell()
    occupancy = leave_a_trolley(staging)
    assert (kinds(occupancy), occupancy.persons, occupancy.faults) == (["still"], (), ())
    assert staging.cover(occupancy, trolley(0)) == 1
    verdict = occupancy.verdicts["r"]
    assert (verdict.speed_scale * 0.5, verdict.reason) == (0.25, "a still object is near")
    assert stay(staging, missed=[trolley(0)], joints=at(0.9, 0.5)).verdicts["r"].action == "stop"
    assert stay(staging, missed=[trolley(0)], joints=at(3.5)).verdicts["r"].action == "run"


def test_a_setting_gives_every_object_a_persons_terms(cell):
    staging = cell(objects_as_persons=True)
    occupancy = leave_a_trolley(staging)
    assert (kinds(occupancy), occupancy.verdicts["r"].action) == (["possible_person"], "stop")
    with pytest.raises(HullguardError, match="objects_as_persons"):
        staging.guard.accept(occupancy.objects[0].id)


def test_a_still_object_that_stirs_is_a_possible_person_at_once_and_for_good(cell):
    staging = cell()
    leave_a_trolley(staging)
    stirred = [trolley(0), box((0.2, 0.15, 0.5), (0.4, 0.35, 0.7))]
    assert staging.show([], stirred, ROBOT).verdicts["r"].action == "stop"
    occupancy = stay(staging, missed=stirred, maps=15)
    assert (kinds(occupancy), occupancy.verdicts["r"].action) == (["possible_person"], "stop")


def test_after_darkness_nobody_knows_what_an_object_holds(cell):
    staging = cell()
    leave_a_trolley(staging)
    staging.light = 0.02
    stay(staging, missed=[trolley(0)])
    staging.light = 1.0
    occupancy = stay(staging, missed=[trolley(0)], maps=15)
    assert (kinds(occupancy), occupancy.verdicts["r"].action) == (["possible_person"], "stop")


@pytest.mark.parametrize("recognised", [True, False])
def test_an_object_hides_and_does_not_cut_whoever_passes_it(cell, recognised):
    staging = cell()
    leave_a_trolley(staging)
    for x in np.arange(OUTSIDE_M, 1, 0.25):
        child = person(x, 0.55, height_m=1.1)
        occupancy = staging.show([child] * recognised, [trolley(0), *[child] * (not recognised)], ROBOT)
        assert worst_miss_m(occupancy, child) <= 0.1
        assert x < 0.3 or occupancy.verdicts["r"].action == "stop"


@pytest.mark.parametrize("history", ["came by itself", "was seen", "was there at the start"])
def test_someone_under_a_cover_stays_a_possible_person_after_a_visit(cell, history):
    staging, seated = cell(), person(0, 0, "crouching")
    stay(staging, maps=2)
    if history == "came by itself":
        for x in np.arange(OUTSIDE_M, 0, 0.25):
            staging.show([], [blanket_over(person(x, 0, "crouching"))], ROBOT)
    elif history == "was seen":
        for x in np.arange(OUTSIDE_M, 0, 0.25):
            staging.show([person(x, 0, "crouching"), person(x - 0.3, 0.7)], [], ROBOT)
        walk(staging, -0.3, OUTSIDE_M, 0.7, lambda _: [blanket_over(seated)])
    else:
        staging.show([], [blanket_over(seated)], ROBOT, period_s=5)
    walk(staging, OUTSIDE_M, -0.35, 0, lambda _: [blanket_over(seated)])
    walk(staging, -0.35, OUTSIDE_M, 0, lambda _: [blanket_over(seated)])
    occupancy = stay(staging, missed=[blanket_over(seated)], maps=15)
    assert set(kinds(occupancy)) <= {"possible_person"} and occupancy.verdicts["r"].action == "stop"


def wheeled_in_and_then_covered(staging, covered):
    for x in np.arange(OUTSIDE_M, 0.1, 0.25):
        staging.show([person(x, 0, "sitting"), person(x - 0.35, 0)], [], ROBOT)
    stay(staging, [person(0, 0, "sitting"), person(-0.35, 0)], maps=5)


def fidgets(staging, covered):
    walk(staging, OUTSIDE_M - 0.4, -0.4, things=lambda x: [covered(x + 0.4)])
    for n, x in enumerate([*np.arange(-0.4, OUTSIDE_M, -0.25), *[-9] * 8]):
        staging.show([person(x, 0)], [covered(0)] + [box((0, 0.25, 0.7), (0.2, 0.65, 0.9))] * (n // 2 % 2), ROBOT)
    walk(staging, OUTSIDE_M, -0.4, things=lambda _: [covered(0)])


def is_pushed_from_an_unknown_start(staging, covered):
    staging.show([], [covered(-1)], ROBOT, period_s=5)
    stay(staging, missed=[covered(-1)])
    walk(staging, OUTSIDE_M, -1.4, things=lambda _: [covered(-1)])
    walk(staging, -1.4, -0.4, things=lambda x: [covered(x + 0.4)])


@pytest.mark.parametrize("history", [wheeled_in_and_then_covered, fidgets, is_pushed_from_an_unknown_start])
def test_someone_who_is_brought_under_a_cover_keeps_a_persons_terms_once_there_is_a_sign(cell, history):
    def covered(x):
        return blanket_over(person(x, 0, "sitting"))

    stay(staging := cell(), maps=2)
    history(staging, covered)
    walk(staging, -0.4, OUTSIDE_M, things=lambda _: [covered(0)])
    assert stay(staging, missed=[covered(0)]).verdicts["r"].action == "stop"


def test_a_confirmation_does_not_clear_a_child_on_a_stool_that_nobody_declared(cell):
    staging = cell(undeclared=[Mesh.box((0.4, -0.15, 0), (0.7, 0.15, 0.7))])
    child = person(0.55, 0, "sitting", 0.45, height_m=1.2)
    stay(staging, maps=2)
    stay(staging, [child])
    staging.guard.confirm_empty()
    assert stay(staging, [child]).verdicts["r"].action == "stop"


def test_a_small_thing_needs_no_history_and_an_infant_is_not_one(cell):
    for thing, expected in ((box((0.4, 0, 0), (0.6, 0.2, 0.2)), "run"), (box((0.3, 0, 0), (0.75, 0.15, 0.1)), "stop")):
        staging = cell()
        stay(staging, maps=2)
        occupancy = stay(staging, missed=[thing], maps=15)
        assert staging.cover(occupancy, thing) == 1
        assert (occupancy.verdicts["r"].action, "small" in kinds(occupancy)) == (expected, expected == "run")


@pytest.mark.parametrize("covers_someone", [False, True])
def test_a_sheet_on_a_bed_stops_the_robot_unless_it_is_flat(cell, covers_someone):
    staging, joints = cell(obstacles=[BED]), at(2.2)
    load = [box((-0.9, -0.35, 0.76), (0.9, 0.35, 0.82), 0.03)] + [person(0, 0, "lying", 0.8)] * covers_someone
    stay(staging, maps=2)
    walk(staging, OUTSIDE_M, 0, 0.7)
    walk(staging, 0, OUTSIDE_M, 0.7, lambda _: load)
    occupancy = stay(staging, missed=load, maps=15, joints=joints)
    assert worst_miss_m(occupancy, *load) <= 0.05
    assert (occupancy.verdicts["r"].action == "stop") == covers_someone


def test_an_accepted_object_stays_kept_out_and_lapses_when_touched(cell, caplog):
    staging = cell()
    stay(staging, maps=2)
    occupancy = stay(staging, missed=[trolley(0)])
    assert (kinds(occupancy), occupancy.verdicts["r"].action) == (["possible_person"], "stop")
    staging.guard.accept(number := occupancy.objects[0].id, "the night shift")
    occupancy = stay(staging, missed=[trolley(0)])
    assert [(its.id, its.kind) for its in occupancy.objects] == [(number, "accepted")]
    assert occupancy.verdicts["r"].action == "run" and staging.cover(occupancy, trolley(0)) == 1
    assert "the night shift" in caplog.text

    restored = Guard(staging.room, observes=False)
    restored.restore(decode(encode(staging.guard.state)))
    assert encode(restored.state) == encode(staging.guard.state)

    walk(staging, OUTSIDE_M, -0.5, things=lambda _: [trolley(0)])
    walk(staging, -0.5, OUTSIDE_M, things=lambda _: [trolley(0)])
    assert kinds(stay(staging, missed=[trolley(0)])) == ["still"]


def test_a_person_is_not_accepted(cell, caplog):
    staging = cell()
    stay(staging, maps=2)
    occupancy = stay(staging, [person(0.5, 0)])
    with pytest.raises(HullguardError, match="no object 99"):
        staging.guard.accept(99)
    staging.guard.accept(occupancy.persons[0].id)
    occupancy = stay(staging, [person(0.5, 0)])
    assert (len(occupancy.persons), occupancy.verdicts["r"].action) == (1, "stop") and "not accepted" in caplog.text


def test_a_confirmation_clears_clothes_on_a_hook_that_look_like_someone(cell):
    staging, scrubs = cell(), box((2.38, -0.2, 0.9), (2.48, 0.2, 1.7))
    stay(staging, maps=2)
    assert stay(staging, [scrubs]).verdicts["r"].action == "stop"
    staging.guard.confirm_empty()
    occupancy = stay(staging, [scrubs], maps=20)
    assert (kinds(occupancy), occupancy.persons, occupancy.verdicts["r"].action) == (["accepted"], (), "run")
    assert stay(staging, [scrubs, person(2.2, 0.5)], maps=2).verdicts["r"].action == "stop"


@pytest.mark.parametrize(("walled", "brought"), [(True, True), (True, False), (False, True)])
def test_clothes_that_someone_hangs_on_a_wall_are_a_still_object(cell, walled, brought):
    wall = {"box_m": [[-2.5, 2.5, 0.0], [2.5, 2.52, 2.2]], "kind": "wall"}
    staging, y = cell(obstacles=[wall] * walled), 2.4
    scrubs = box((0.3, y, 0.9), (0.7, y + 0.1, 1.7))
    stay(staging, maps=2)
    if brought:
        walk(staging, OUTSIDE_M, 0.5, y - 0.3)
        stay(staging, [person(0.5, y - 0.3), scrubs], maps=3)
        walk(staging, 0.5, OUTSIDE_M, y - 0.3, others=[scrubs])
    occupancy = stay(staging, [scrubs], maps=20)
    assert worst_miss_m(occupancy, scrubs) <= 0.1
    assert (kinds(occupancy) == ["still"] and not occupancy.persons) == (walled and brought)


@pytest.mark.parametrize("movable", [False, True])
def test_a_cabinet_that_is_wheeled_away_hides_nobody_in_its_old_place(cell, caplog, movable):
    corners_m = [[-0.4, 0.8, 0.0], [0.4, 1.4, 1.8]]
    staging, cabinet = cell(obstacles=[{"box_m": corners_m, "movable": movable}]), box(*corners_m, 0.1)
    staging.films = {name: SyntheticCamera(film.camera, film.camera.size_wh) for name, film in staging.films.items()}
    stay(staging, missed=[cabinet], maps=3)
    stay(staging, maps=5)
    assert any("(0.0, 1.1) seems to have gone" in warning for warning in staging.guard.warnings) != movable
    staging.guard.confirm_empty()
    assert not stay(staging).keep_out.any()
    walk(staging, OUTSIDE_M, 0, 1.1)
    assert worst_miss_m(stay(staging, missed=[person(0, 1.1)]), person(0, 1.1)) <= 0.1
    walk(staging, 0, OUTSIDE_M, 1.1)
    assert stay(staging).verdicts["r"].action == "run"


def test_a_screen_that_seems_to_have_gone_behind_a_trolley_still_hides(cell):
    places_m = (-3, -2.8, 2.4), (3, -2.8, 2.4)
    rig = [
        Camera.looking_at(f"cam{n}", Lens.ideal((256, 144), 100), its, (0, 0, 0.8)) for n, its in enumerate(places_m)
    ]
    staging = Staging(rig, obstacles=[{"box_m": [[-0.6, 0, 0], [0.6, 0.1, 1.9]], "movable": True}])
    parked = box((-0.45, -0.55, 0), (0.45, -0.05, 0.8), 0.1)
    for missed in ([], [parked]):
        staging.guard.confirm_empty()
        stay(staging, missed=missed, maps=2, joints=None)
        stay(staging, missed=[parked], maps=5, joints=None)
        for x in np.arange(OUTSIDE_M, 0.1, 0.25):
            assert worst_miss_m(staging.show([], [parked, person(x, 0.45)]), person(x, 0.45)) <= 0.1


def test_a_child_on_a_table_in_the_place_of_a_cabinet_is_kept(cell):
    corners_m = [[-0.4, 0.8, 0.0], [0.4, 1.4, 1.8]]
    staging, table = cell(obstacles=[{"box_m": corners_m, "movable": True}]), box(corners_m[0], (0.4, 1.4, 0.8), 0.1)
    staging.films = {name: SyntheticCamera(film.camera, film.camera.size_wh) for name, film in staging.films.items()}
    stay(staging, missed=[table], maps=3)
    child = person(0, 1.1, "crouching", 0.8, height_m=1.2)
    for ghost in [table] * 3 + [box(corners_m[0], (0.4, 1.4, 0.3), 0.1)] * 6:  # until the cabinet is taken to have gone
        assert worst_miss_m(staging.show([child], [ghost], ROBOT), child) <= 0.1


def test_a_wall_is_not_movable(cell):
    with pytest.raises(RoomError, match="only furniture and beds"):
        cell(obstacles=[{**TABLE, "kind": "wall", "movable": True}])


@given(st.lists(st.tuples(st.sets(st.integers(1, 5)), st.none() | st.integers(1, 5), st.booleans()), max_size=6))
def test_a_claim_loses_no_token_and_takes_one_alone(bodies):
    all_of_them = [Custody(dict.fromkeys(tokens, Certainty.SEEN), own) for tokens, own, _ in bodies]
    claimants = [(its, Certainty.SEEN) for its, (_, _, claims) in zip(all_of_them, bodies, strict=True) if claims]
    others = [its for its, (_, _, claims) in zip(all_of_them, bodies, strict=True) if not claims]
    before = [set(its.tokens) for its in others]
    claim(claimants, others, iter(range(10, 99)))
    owned = {its.own for its, _ in claimants}
    assert len(owned) == len(claimants) and None not in owned
    assert [set(its.tokens) for its in others] == [tokens - owned for tokens in before]
    assert {token for its in all_of_them for token in its.tokens} >= {token for its, *_ in bodies for token in its}


def test_the_rendered_trolley_is_no_person_and_the_draped_patient_is(shared):
    left, draped = (list(run(Room.load(shared / "rooms/simulated" / name))) for name in ("trolley-a", "draped-a"))
    assert all(its.verdicts["scanner"].action == "slow" and not its.persons and not its.faults for its in left[46:])
    assert kinds(left[-1]) == ["still"]
    assert all(its.verdicts["scanner"].action == "stop" for its in draped[20:])
