"""Seeded cameras, bodies of spheres with exact masks, and rooms on disk."""

import json
import subprocess
import sys

import av
import cv2
import numpy as np

from hullguard import Room
from hullguard.geometry.lens import Lens
from hullguard.room.camera import Camera

ALL_SIDES = ["x_min", "x_max", "y_min", "y_max"]
BOUNDS = [[-2.0, -2.0, 0.0], [2.0, 2.0, 2.2]]
LENS_KINDS = ("ideal", "barrel", "rational", "tilted", "fisheye")


def random_lens(rng, kind=None):
    kind = kind or LENS_KINDS[rng.integers(len(LENS_KINDS))]
    size = [(320, 180), (240, 180), (180, 320), (322, 243)][rng.integers(4)]
    focal = min(size) * rng.uniform(0.6, 0.8)
    matrix = np.array([[focal, 0, size[0] / 2 + rng.uniform(-5, 5)], [0, focal * 1.01, size[1] / 2], [0, 0, 1]])
    distortion = {
        "ideal": np.zeros(5),
        "barrel": np.array([-0.2, 0.07, 0.001, -0.001, -0.012]),
        "rational": np.array([0.4, 0.02, 0.001, 0, 0, 0.7, 0.08, 0]),
        "tilted": np.r_[rng.uniform(-0.004, 0.004, 12), 0.03, -0.02],
        "fisheye": rng.uniform(-0.01, 0.01, 4),
    }[kind]
    return Lens(size, matrix, distortion, kind == "fisheye")


def random_rig(seed, count=4):
    rng = np.random.default_rng(seed)
    angles = (np.arange(count) + rng.uniform(-0.2, 0.2, count)) * 2 * np.pi / max(count, 3)
    return [
        Camera.looking_at(
            f"cam{n + 1}",
            random_lens(rng),
            (3.4 * np.cos(angle), 3.4 * np.sin(angle), rng.uniform(1.5, 3)),
            (0, 0, 0.9),
            rng.choice([0, 0, 30, 90, 180]),
        )
        for n, angle in enumerate(angles)
    ]


def corner_rig(count=4, size=(320, 180)):
    angles = (np.arange(count) + 0.5) * 2 * np.pi / max(count, 3)
    places = [(3.6 * np.cos(angle), 3.6 * np.sin(angle), 2.6) for angle in angles]
    return [Camera.looking_at(f"cam{n + 1}", Lens.ideal(size, 100), at, (0, 0, 0.8)) for n, at in enumerate(places)]


def standing_body(x, y, reach=(0.0, 0.0)):
    """Rows of x, y, z, radius."""
    trunk = [(x, y, z, 0.16) for z in np.arange(0.16, 1.5, 0.08)] + [(x, y, 1.62, 0.11)]
    return np.array(trunk + [(x + t * reach[0], y + t * reach[1], 1.35, 0.05) for t in np.linspace(0, 1, 16)])


def true_mask(camera, spheres):
    width, height = camera.size_wh
    pixels = np.indices((height, width))[::-1].reshape(2, -1).T.astype(float)
    rays = np.column_stack([camera.lens.unproject(pixels), np.ones(len(pixels))])
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    centres = camera.to_camera(spheres[:, :3])
    along = rays @ centres.T
    hit = (along > 0) & ((centres**2).sum(1) - along**2 <= spheres[:, 3] ** 2)
    return hit.any(axis=1).reshape(height, width).astype(np.uint8) * 255


def true_voxels(grid, spheres):
    centres = grid.centres_m(np.moveaxis(np.indices(grid.shape), 0, -1))
    return np.any([((centres - sphere[:3]) ** 2).sum(-1) <= sphere[3] ** 2 for sphere in spheres], axis=0)


def write_calibration(path, cameras, scale=1.0):
    tables = [
        f"[camera{n}]\nname = {json.dumps(c.name)}\nsize = {list(c.size_wh)}\nmatrix = {c.lens.matrix.tolist()}\n"
        f"distortions = {c.lens.distortion.tolist()}\nrotation = {cv2.Rodrigues(c.rotation)[0].ravel().tolist()}\n"
        f"translation = {(c.translation_m * scale).tolist()}\nfisheye = {str(c.lens.fisheye).lower()}\n"
        for n, c in enumerate(cameras)
    ]
    path.write_text("\n".join(tables))


def make_room(folder, cameras, /, **settings):
    write_calibration(folder / "calibration.toml", cameras)
    return Room.load(folder, **{"bounds_m": BOUNDS, **settings})


def write_video(path, pictures, fps=10, codec="h264", options=None):
    with av.open(f"file:{path}", "w", options=options or {}) as container:
        height, width = pictures[0].shape[:2]
        stream = container.add_stream(
            codec, fps, {"qp": "1", "qmax": "2"}, width=width, height=height, pix_fmt="yuv420p"
        )
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode(None))


def command(*arguments):
    return [sys.executable, "-m", "hullguard", *map(str, arguments)]


def hullguard(*arguments, cwd=None):
    result = subprocess.run(command(*arguments), capture_output=True, text=True, cwd=cwd, timeout=300)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def take_as_verified(guard):
    """For tests of something else than the first walk."""
    guard.state.consistency.calibration.verified = list(guard.room.camera_names)
