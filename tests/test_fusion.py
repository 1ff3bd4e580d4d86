"""What one instant gives, on seeded scenes with exact truth."""

import numpy as np
import pytest
from rigs import corner_rig
from staging import TABLE, Staging, person

from hullguard import Guard, Observation, Room, run
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.voxels import Voxels
from hullguard.mapping import sparse
from hullguard.mapping.visibility import Visibility
from hullguard.tools.simulation.camera import SyntheticCamera
from hullguard.tools.simulation.errors import noisy_mask
from hullguard.tools.simulation.rooms import RandomRoom

NOTHING = np.zeros((144, 256), np.uint8)


def covers_in_random_rooms(seeds, error_level=0.0, **keys):
    for seed in seeds:
        rng = np.random.default_rng(100_000 + seed)  # far from the training seeds
        stage = RandomRoom.random(rng, int(rng.integers(3, 7)), **keys)
        bodies, observations = stage.crowd(rng, 3), []
        for camera in stage.cameras:
            owners = SyntheticCamera(camera, (camera.size_wh[0] // 2, camera.size_wh[1] // 2), stage.solids).owners(
                bodies
            )
            observations.append(Observation(camera.name, 0.0, noisy_mask(rng, owners, error_level, len(bodies))))
        keep_out = Guard(stage.room, object()).step(observations, {}, 0.0).keep_out
        yield keep_out[np.any([body.voxels(stage.room.grid) for body in bodies], axis=0)].mean()


def test_true_masks_cover_everyone_on_any_rig():
    assert min(covers_in_random_rooms(range(8))) > 0.995


@pytest.mark.parametrize(
    ("flaw", "least"), [({"error": 1.0}, 0.97), ({"declared": 0}, 0.95), ({"error_level": 1}, 0.97)]
)
def test_cover_survives(flaw, least):
    assert np.mean(list(covers_in_random_rooms(range(8, 16), **flaw))) > least


def test_sight_agrees_with_a_ray_test():
    staging, (low, high) = Staging(obstacles=[TABLE]), np.array(TABLE["box_m"])
    camera, grid = staging.room.cameras[0], staging.room.grid
    points = grid.points_m(np.ones(grid.shape, bool))
    seen = Visibility(camera, staging.room).unobstructed.array().ravel()

    def hidden_by(low, high):
        entry, leave = np.sort(
            [(corner - camera.position_m) / (points - camera.position_m) for corner in (low, high)], axis=0
        )
        return entry.max(axis=1) < np.minimum(leave.min(axis=1), 1)

    assert not seen[hidden_by(low + 0.02, high - 0.02) | ~camera.sees(points)].any()
    assert seen[~hidden_by(low - 0.15, high + 0.15) & camera.sees(points)].all()


def test_sparse_convolution_agrees_with_numpy():
    rng = np.random.default_rng(0)
    indices = Voxels.of(rng.random((7, 6, 9)) < 0.5).indices()
    x, weight, bias = (rng.normal(size=shape).astype(np.float32) for shape in ((len(indices), 16), (112, 16), 16))
    dense, out = np.zeros((11, 10, 13, 16)), np.empty_like(x)
    dense[tuple(indices.T + 2)] = x
    steps = [(0, 0, 0), (-2, 0, 0), (2, 0, 0), (0, -2, 0), (0, 2, 0), (0, 0, -2), (0, 0, 2)]
    around = np.hstack([dense[tuple((indices + 2 + step).T)] for step in steps])
    sparse.convolve(x, sparse.neighbours(indices, sparse.lookup(indices, (7, 6, 9)), 2), weight, bias, bias * 0, out)
    np.testing.assert_allclose(out, x + np.maximum(around @ weight + bias, 0), atol=1e-4)


def test_the_order_of_the_cameras_does_not_matter():
    bodies = [person(0.5, 0), person(-0.8, 0.6, "crouching")]
    renamed = [
        type(c)(f"cam{9 - n}", c.lens, c.rotation, c.translation_m) for n, c in enumerate(corner_rig(size=(256, 144)))
    ]
    np.testing.assert_allclose(Staging().show(bodies).probability, Staging(renamed).show(bodies).probability, atol=1e-4)


def test_a_patient_on_a_mattress_is_not_erased():
    staging, patient = Staging(obstacles=[TABLE]), person(0, 0, "lying", z=0.78)
    occupancy = staging.show([patient])
    assert len(occupancy.persons) == 1
    assert staging.cover(occupancy, patient) == 1
    assert not occupancy.keep_out[tuple(occupancy.grid.indices((0, 0, 0.3)))]


@pytest.mark.parametrize("posture", ["standing", "sitting"])
def test_one_camera_may_miss_a_person(posture):
    staging, body = Staging(), person(0.4, -0.3, posture, height_m=1.2)
    occupancy = staging.show([body], masks={"cam3": NOTHING})
    assert len(occupancy.persons) == 1
    assert staging.cover(occupancy, body) == 1


def test_an_undeclared_trolley_does_not_cut_off_the_legs():
    staging, body = Staging(undeclared=[Mesh.box((0.35, 0.1, 0), (0.9, 0.9, 1.0))]), person(0, 0)
    assert staging.cover(staging.show([body]), body) == 1


@pytest.mark.parametrize("count", [3, 4])
def test_ghosts_between_people_are_nobody(count):
    bodies = [person(x, y, seed=n) for n, (x, y) in enumerate([(1, 0), (-1, 0), (0, 1), (0, -1), (0.9, 1.1)])]
    assert len(Staging(corner_rig(count, (256, 144))).show(bodies).persons) == 5


def test_a_poster_seen_by_one_camera_is_nobody():
    staging = Staging()
    occupancy = staging.show(masks={"cam1": staging.films["cam1"].mask([person(0, 0)])})
    assert not occupancy.persons
    assert not occupancy.keep_out[20:80, 20:80].any()


def test_ignored_parts_of_a_picture_are_blind():
    everything = {"ignore_px": [[[0, 0], [256, 144]]]}
    staging = Staging(corner_rig(2, (256, 144)), cameras={"cam1": everything, "cam2": everything})
    occupancy = staging.show([person(0, 0)])
    assert occupancy.blind.all() and not occupancy.persons
    assert occupancy.keep_out[:, :, :30].all()


@pytest.mark.parametrize(("kind", "hides"), [("wall", True), ("door", True), ("glass", False)])
def test_only_glass_is_seen_through(kind, hides):
    staging = Staging(
        corner_rig(2, (256, 144)), obstacles=[{"box_m": [[-2.5, -1.0, 0], [0, -0.95, 2.2]], "kind": kind}]
    )
    visibility, behind = (
        Visibility(staging.room.cameras[0], staging.room),
        staging.room.grid.indices([(-1.5, -1.5, 0.5)]),
    )
    assert visibility.unobstructed.contains(behind)[0] != hides


@pytest.mark.parametrize("voxel_m", [0.025, 0.1])
def test_other_voxel_sizes(voxel_m):
    staging, bodies = Staging(voxel_m=voxel_m), [person(0.5, 0), person(-0.8, 0.6, "crouching")]
    occupancy = staging.show(bodies)
    assert len(occupancy.persons) == 2
    assert staging.cover(occupancy, *bodies) == 1


def test_the_empty_room_lets_the_scanner_work(simulated_rooms):
    for occupancy in run(Room.load(simulated_rooms / "empty")):
        assert not occupancy.persons
        assert occupancy.verdicts["scanner"].distance_m > 0.5
