import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import LENS_KINDS, random_lens
from scipy import ndimage

from hullguard.geometry.lens import Lens
from hullguard.geometry.raster import Raster
from hullguard.geometry.voxels import Voxels
from hullguard.room.camera import Camera

seeds = st.integers(0, 10_000)


@given(seeds, st.sampled_from(LENS_KINDS))
def test_lenses_agree_with_opencv_and_invert(seed, kind):
    rng = np.random.default_rng(seed)
    lens, points = random_lens(rng, kind), rng.uniform((-1, -1, 1.2), (1, 1, 4), (50, 3))
    project = cv2.fisheye.projectPoints if lens.fisheye else cv2.projectPoints
    expected = project(points[:, None], np.zeros(3), np.zeros(3), lens.matrix, lens.distortion)[0].reshape(-1, 2)
    np.testing.assert_allclose(lens.project(points), expected, atol=1e-6)
    np.testing.assert_allclose(lens.unproject(expected), points[:, :2] / points[:, 2:], atol=1e-5)


def test_a_lens_has_no_say_behind_it_or_past_its_fold():
    lens = Lens((644, 486), np.array([[490.0, 0, 322], [0, 490, 243], [0, 0, 1]]), np.array([-0.37, 0.19, 0, 0, -0.06]))
    far_out = np.array([[1.75, 0.0, 1.0]])
    folded = cv2.projectPoints(far_out, np.zeros(3), np.zeros(3), lens.matrix, lens.distortion)[0].ravel()
    assert 0 < folded[0] < 644
    assert np.isnan(lens.project(far_out)).all()
    assert np.isnan(lens.project(np.array([[0.0, 0.0, -2.0]]))).all()


@pytest.mark.parametrize("roll_deg", [0, 30, 90, 180, 270, -100])
def test_upright_turns_put_the_ceiling_on_top(roll_deg):
    camera = Camera.looking_at("c", Lens.ideal((200, 200), 90), (3, 0, 1), (0, 0, 1), roll_deg)
    picture = np.zeros((200, 200))
    x, y = camera.project(np.array([[0.0, 0.0, 2.5]]))[0].astype(int)
    picture[y, x] = 1
    assert np.argwhere(np.rot90(picture, camera.upright_turns))[0, 0] < 65


@given(seeds, st.sampled_from([1, 5, 64, 65, 130]), st.tuples(*[st.integers(0, 3)] * 3))
def test_voxel_sets_match_scipy(seed, height, radius):
    rng = np.random.default_rng(seed)
    sparse, dense = rng.random((9, 8, height)) < 0.01, rng.random((9, 8, height)) < 0.98
    box = np.ones([2 * r + 1 for r in radius], bool)
    voxels = Voxels.of(sparse)
    np.testing.assert_array_equal(
        voxels.dilate(radius).array(), ndimage.maximum_filter(sparse, box.shape, mode="constant")
    )
    np.testing.assert_array_equal(
        Voxels.of(dense).erode(radius).array(), ndimage.minimum_filter(dense, box.shape, mode="constant")
    )
    maze = rng.random(sparse.shape) < 0.3
    np.testing.assert_array_equal(
        voxels.dilate(4, Voxels.of(maze)).array(), ndimage.binary_dilation(sparse, np.ones((3, 3, 3)), 4, maze)
    )
    np.testing.assert_array_equal(voxels.indices(), np.argwhere(sparse))
    if voxels:
        np.testing.assert_array_equal(voxels.extent(), [voxels.indices().min(0), voxels.indices().max(0) + 1])
    assert len(~voxels) == (~sparse).sum()
    assert not Voxels.at(sparse.shape, voxels.indices()) - voxels


@pytest.mark.parametrize("kind", LENS_KINDS)
def test_raster_matches_ray_by_ray_intersection(kind):
    rng = np.random.default_rng(3)
    raster = Raster(random_lens(rng, kind), (24, 18))
    triangles = rng.uniform((-2, -2, -1), (2, 2, 4), (8, 3, 3))  # some reach behind the lens
    depth, labels = raster.blank()
    raster.draw(triangles.reshape(-1, 3), np.arange(24).reshape(8, 3), np.arange(8), depth, labels)
    expected = np.full(raster.shape, np.inf)
    for y, x in np.argwhere(np.isfinite(raster.plane[0])):
        for a, b, c in triangles:
            z, u, v = np.linalg.solve(np.array([[*raster.plane[:, y, x], 1], a - b, a - c]).T, a)
            if z > 0 and u >= 0 and v >= 0 and u + v <= 1:
                expected[y, x] = min(expected[y, x], z)
    assert np.isfinite(expected).any()
    np.testing.assert_allclose(depth, expected, rtol=1e-4)
