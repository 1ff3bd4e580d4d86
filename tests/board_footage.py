"""Renders a board that is carried through a room, with lens distortion, blur, noise and JPEG loss."""

from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from hullguard.geometry.lens import Lens
from hullguard.room.camera import Camera
from hullguard.tools.calibrate.pattern import Board

SQUARE_PX, MARGIN_PX = 48, 12
REST_PICTURES = 9  # 1.6 s at an image folder's rate


def rig(count=4, seed=0, size=(1280, 720)):
    rng, cameras = np.random.default_rng(seed), []
    for n in range(count):
        lens = Lens.ideal(size, rng.uniform(68, 76))
        lens.matrix[:2, 2] += rng.uniform(-12, 12, 2)
        lens = replace(lens, distortion=np.array([-0.2, 0.06, 0.001, -0.001, 0]) * rng.uniform(0.7, 1.2))
        angle = (n + 0.5) * np.pi / 2
        place = 2.2 * np.cos(angle), 2.2 * np.sin(angle), rng.uniform(2.3, 2.6)
        cameras.append(Camera.looking_at(f"cam{n + 1}", lens, place, (0, 0, 0.5), rng.uniform(-4, 4)))
    return cameras


class Renderer:
    def __init__(self, camera, board, rng, legacy=False):
        self.camera, self.board, self.rng = camera, board, rng
        width, height = camera.size_wh
        pixels = np.indices((height, width))[::-1].reshape(2, -1).T.astype(float)
        self.plane = np.nan_to_num(camera.lens.unproject(pixels), nan=1e3).reshape(height, width, 2).astype(np.float32)
        self.print = board.image(SQUARE_PX, MARGIN_PX, legacy).astype(np.float32) * 0.75 + 30
        self.noise = rng.normal(0, 2, (height + 64, width + 64)).astype(np.float32)

    def picture(self, rotation, position):
        """Grey. The pose is the board's in the room."""
        camera, (height, width) = self.camera, self.plane.shape[:2]
        grey = np.full((height, width), 120, np.float32)
        towards = camera.position_m - position
        if rotation[:, 2] @ towards > 0.1:
            px_per_m, (rows, columns) = SQUARE_PX / self.board.square_m, self.print.shape
            to_print = np.array([[px_per_m, 0, (columns - 1) / 2], [0, -px_per_m, (rows - 1) / 2], [0, 0, 1]])
            to_plane = np.column_stack([camera.rotation @ rotation[:, :2], camera.to_camera(position[None])[0]])
            where = cv2.perspectiveTransform(self.plane, to_print @ np.linalg.inv(to_plane))
            # Softened to the size of a pixel first, or a distant board would alias.
            shrink = px_per_m * np.linalg.norm(towards) / camera.lens.matrix[0, 0]
            soft = cv2.GaussianBlur(self.print, (0, 0), max(0.45 * shrink, 0.5))
            grey = cv2.remap(soft, where, None, cv2.INTER_LINEAR, borderValue=120)
        top, left = self.rng.integers(64, size=2)
        return cv2.convertScaleAbs(cv2.GaussianBlur(grey, (5, 5), 0.6) + self.noise[top:, left:][:height, :width])


def facing(normal, rng):
    normal = normal / np.linalg.norm(normal)
    right = np.cross(rng.normal(size=3), normal)
    right /= np.linalg.norm(right)
    return np.column_stack([right, np.cross(normal, right), normal])


def close_ups(camera, rng):
    """Twelve poses that go round the picture, tipped in turn to each side."""
    shares = np.array([(across, down) for across in (0.16, 0.39, 0.61, 0.84) for down in (0.24, 0.5, 0.76)])
    for n, plane in enumerate(camera.lens.unproject(shares * camera.size_wh)):
        ray = np.append(plane, 1) / np.linalg.norm([*plane, 1])
        normal = Rotation.from_rotvec(0.5 * np.array([np.cos(2.4 * n), np.sin(2.4 * n), 0])).apply(-ray)
        yield facing(normal @ camera.rotation, rng), camera.position_m + ray @ camera.rotation * rng.uniform(1.2, 1.5)


def walk(cameras, rng, count):
    """Poses that face two neighbouring cameras in turn."""
    for n in range(count):
        position = rng.uniform((-0.8, -0.8, 0.4), (0.8, 0.8, 1.3))
        rays = [cameras[(n + step) % len(cameras)].position_m - position for step in (0, 1)]
        yield facing(sum(ray / np.linalg.norm(ray) for ray in rays) + rng.normal(0, 0.15, 3), rng), position


def write_board_footage(folder, cameras, board=None, seed=0, places=24, lenses=True):
    """The board ends on the floor at the origin, so a calibration comes out in the cameras' own frame."""
    rng = np.random.default_rng(seed)
    poses = [*walk(cameras, rng, places), *[(np.eye(3), np.zeros(3))] * REST_PICTURES]
    for camera in cameras:
        renderer = Renderer(camera, board or Board(), rng)
        takes = {folder: poses} | ({folder / "lenses": list(close_ups(camera, rng))} if lenses else {})
        for place, own in takes.items():
            (place / camera.name).mkdir(parents=True)
            for n, pose in enumerate(own):
                cv2.imwrite(str(place / camera.name / f"{n:03}.jpg"), renderer.picture(*pose))


def pose_errors(found, truth):
    """The worst distance in metres and the worst turn in degrees."""
    pairs = list(zip(found, truth, strict=True))
    turns = [Rotation.from_matrix(a.rotation @ b.rotation.T).magnitude() for a, b in pairs]
    return max(np.linalg.norm(a.position_m - b.position_m) for a, b in pairs), np.degrees(max(turns))
