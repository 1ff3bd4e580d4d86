"""Nobody vanishes in mid-room, and nobody leaves a trail."""

import numpy as np
import pytest
from staging import TABLE, Staging, blanket_over, person

from hullguard.tools.simulation.body import Body

BOOTH = [  # four walls and a roof, with a gap at -x
    {"box_m": box, "kind": "wall"}
    for box in (
        [[-0.8, 0.45, 0], [1.2, 0.5, 2.0]],
        [[-0.8, -0.5, 0], [1.2, -0.45, 2.0]],
        [[1.15, -0.5, 0], [1.2, 0.5, 2.0]],
        [[-0.8, -0.5, 1.95], [1.2, 0.5, 2.0]],
    )
]


def middle(occupancy):
    """Without the corners under the cameras, which none of them sees."""
    return occupancy.keep_out[15:85, 15:85]


def test_people_keep_their_identity_and_have_a_velocity():
    staging = Staging()
    maps = [staging.show([person(x, 0.4), person(-x, -0.4, seed=5)]) for x in np.arange(-1.2, 1.2, 0.2)]
    ordered = [sorted(occupancy.persons, key=lambda p: p.centre_m[1]) for occupancy in maps]
    assert len({(near.id, far.id) for near, far in ordered}) == 1
    assert [p.velocity_m_per_s[0] for p in ordered[-1]] == pytest.approx([-1, 1], abs=0.15)


def test_someone_hidden_from_every_camera_stays_and_is_known_again():
    staging = Staging(obstacles=BOOTH)
    staging.show()
    staging.guard.confirm_empty()
    assert not middle(staging.show()).any()
    path = [*np.arange(-1.8, 0.7, 0.2), *[0.7] * 20, *np.arange(0.7, -2.0, -0.2)]
    for number, x in enumerate(path):
        occupancy = staging.show([body := person(x, 0)])
        assert staging.cover(occupancy, body) > 0.995, number
        if number == 25:
            assert [(p.id, p.seen) for p in occupancy.persons] == [(1, False)]
    assert [(p.id, p.seen) for p in occupancy.persons] == [(1, True)]
    # Whoever came out may be another, so the booth is kept until someone has looked.
    inside = tuple(occupancy.grid.indices((0.8, 0, 1.0)))
    assert occupancy.keep_out[inside]
    staging.guard.confirm_empty()
    assert not staging.show([body]).keep_out[inside]


@pytest.mark.parametrize("light", [1.0, 0.4])
def test_someone_whom_the_network_loses_is_followed_until_they_have_gone(light):
    staging = Staging()
    staging.show()
    for x in (-1.5, -1.3, -1.1, -0.9):
        staging.show([person(x, 0)])
    staging.light = light
    for x in np.arange(-0.7, 1.6, 0.2):
        assert staging.cover(staging.show(missed=[body := person(x, 0)]), body) > 0.99
    assert not staging.show(missed=[body]).keep_out[15:40, 15:85].any()
    for _ in range(5):
        occupancy = staging.show()
    assert not middle(occupancy).any()


def test_a_patient_stays_under_a_blanket_for_an_hour():
    staging, patient = Staging(obstacles=[TABLE]), person(0, 0, "lying", z=0.8)
    staging.show()
    for _ in range(4):
        staging.show([patient])
    for edge_m in np.arange(0.8, -1.0, -0.1):  # drawn up from the feet
        bare = Body(patient.spheres[patient.spheres[:, 0] < edge_m])
        assert staging.cover(staging.show([bare], [blanket_over(patient)]), patient) > 0.99, edge_m
    for minute in range(60):
        visitor = [person(-1.5 + minute / 20, 0.8, seed=5)] * (minute % 20 < 10)
        occupancy = staging.show(visitor, [blanket_over(patient)], period_s=60.0)
        assert staging.cover(occupancy, patient) > 0.99, minute
    assert (1, False) in [(p.id, p.seen) for p in occupancy.persons]


def test_a_bed_is_occupied_until_shown_to_be_empty():
    staging, patient = Staging(obstacles=[{**TABLE, "kind": "bed"}]), person(0, 0, "lying", z=0.8)
    for _ in range(10):
        assert staging.cover(staging.show(missed=[blanket_over(patient)]), patient) > 0.99
    assert middle(staging.show()).any()  # nobody knows what it looks like when empty
    staging.guard.confirm_empty()
    for _ in range(4):
        occupancy = staging.show()
    assert not middle(occupancy).any()
    assert staging.cover(staging.show(missed=[blanket_over(patient)]), patient) > 0.99


def test_confirming_an_empty_room_never_clears_a_visible_person():
    staging, body = Staging(), person(0.5, 0.5)
    staging.show([body])
    staging.guard.confirm_empty()
    assert staging.cover(staging.show([body]), body) == 1
    assert staging.cover(staging.show(missed=[body]), body) > 0.99


def test_someone_who_walks_out_leaves_no_trail():
    staging = Staging()
    for x in np.arange(0, 4, 0.25):
        occupancy = staging.show([person(x, 0)])
    for _ in range(4):
        occupancy = staging.show()
    assert not occupancy.persons
    assert not occupancy.keep_out[:, 25:75].any()


def test_stills_remember_nothing():
    staging = Staging(stills=True)
    staging.show([person(0, 0)])
    assert not middle(staging.show(missed=[person(0, 0)])).any()
