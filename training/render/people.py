"""Rigged avatars in random poses and clothes."""

from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

from training.photos import Picture
from training.render.meshes import Floats, Mesh, surface, turn

# Degrees of forward lean, of the thighs from the vertical, and of the knees: (least, most) of each.
POSTURES = {
    "walk": ((-3, 10), (-20, 30), (0, 45)),
    "bend": ((25, 90), (0, 25), (0, 30)),
    "crouch": ((20, 60), (70, 105), (110, 140)),
    "kneel": ((0, 85), (-5, 45), (90, 135)),
    "sit": ((-10, 25), (78, 92), (60, 105)),
    "lie": ((-3, 5), (0, 8), (0, 10)),
    "hang": ((0, 0), (0, 0), (0, 0)),
    "curl": ((0, 30), (0, 60), (10, 100)),
}


def joint_rotations(rng: np.random.Generator, posture: str) -> dict[str, Floats]:
    """From the T pose, each in its parent's frame: x forward, y left, z up."""
    leans, thighs, knees = POSTURES[posture]
    lean = rng.uniform(*leans)
    rotations = {"Hips": turn("y", 0.55 * lean), "Head": turn("yz", rng.uniform(-15, 20), rng.normal(0, 25))}
    for name in ("Spine", "Spine1", "Spine2"):
        rotations[name] = turn("yzx", 0.15 * lean, rng.normal(0, 5), rng.normal(0, 2))
    for side, sign in (("Left", 1), ("Right", -1)):
        gesture = rng.random() < {"lie": 0.25, "hang": 0.0}.get(posture, 0.55)
        forward, sideways, elbow = rng.uniform((-15, 0, 0), (120, 70, 110) if gesture else (15, 10, 25))
        rotations[f"{side}UpLeg"] = turn("yx", -rng.uniform(*thighs) - 0.55 * lean, sign * rng.uniform(0, 12))
        rotations[f"{side}Leg"] = turn("y", rng.uniform(*knees))
        rotations[f"{side}Shoulder"] = turn("x", -6 * sign)
        rotations[f"{side}Arm"] = turn("yx", -forward - 0.7 * lean, sign * (sideways - 75))
        rotations[f"{side}ForeArm"] = turn("z", -sign * elbow)
    return rotations


class Avatar:
    """An .npz with a T pose, its skin weights and its texture; docs/training.md lists the arrays."""

    def __init__(self, path: Path) -> None:
        self._arrays = dict(np.load(path))
        texture = cv2.imdecode(self._arrays["texture_jpeg"], cv2.IMREAD_COLOR_RGB)
        self._texture = cv2.resize(texture, (512, 512), interpolation=cv2.INTER_AREA)

    def posed(self, rng: np.random.Generator, posture: str) -> Mesh:
        """Resting on z = 0, above the origin. Someone who lies does so along x."""
        arrays = self._arrays
        skin = self._skin(joint_rotations(rng, posture))
        build = np.array([rng.uniform(0.95, 1.3), rng.uniform(0.95, 1.15), 1.0])
        vertices = np.einsum("vij,vj->vi", skin[..., :3], arrays["verts"] * [build[0], 1, 1]) + skin[..., 3]
        normals = np.einsum("vij,vj->vi", skin[..., :3], arrays["normals"])
        vertices *= rng.uniform(0.88, 1.05) * np.array([1, build[1], 1])
        body = Mesh(vertices, normals, arrays["faces"], arrays["uv"], self.dyed(rng), is_person=True)
        if posture in ("lie", "curl"):
            roll = rng.choice([0, 0, 0, 0, 180]) if posture == "lie" else rng.choice([-80, 80])
            body = body.moved((0, 0, 0), turn("xy", roll, -90))
        low, high = body.vertices.min(axis=0), body.vertices.max(axis=0)
        return body.moved(-np.append((low + high)[:2] / 2, low[2]))

    def jointed(self, rotations: dict[str, Floats], texture: Picture) -> Mesh:
        """With its hips at the origin."""
        arrays, skin = self._arrays, self._skin(rotations)
        vertices, normals = (np.einsum("vij,vj->vi", skin[..., :3], arrays[name]) for name in ("verts", "normals"))
        vertices += skin[..., 3] - arrays["joint_pos"][0]
        return Mesh(vertices, normals, arrays["faces"], arrays["uv"], texture, is_person=True)

    def garment(self, rng: np.random.Generator) -> Mesh:
        """Its clothes with nobody in them, hanging flat in the plane x = 0 from a hook at the origin."""
        body, names = self.posed(rng, "hang"), self._arrays["joint_names"]
        strongest = np.take_along_axis(self._arrays["skin_joints"], self._arrays["skin_weights"].argmax(1)[:, None], 1)
        parts = ("Spine", "Hips", "Shoulder", "Arm", *["UpLeg"] * (rng.random() < 0.5))
        cloth = np.array([any(part in name for part in parts) and "Fore" not in name for name in names])[
            strongest[:, 0]
        ]
        x, y, z = (body.vertices - (0, 0, body.vertices[cloth, 2].max())).T
        gathered = np.clip(rng.uniform(0.2, 1.0) - 2.5 * z, 0, rng.uniform(0.7, 1.05))
        vertices = np.column_stack([0.25 * x + 0.015 * np.sin(rng.uniform(30, 70) * y), y * gathered, z])
        return Mesh(vertices, body.normals, body.faces[cloth[body.faces].all(axis=1)], body.uv, body.texture)

    def _skin(self, rotations: dict[str, Floats]) -> Floats:
        """(vertices, 3, 4): what the joints together do to each vertex."""
        weights = self._arrays["skin_weights"]
        skin = np.einsum("vk,vkij->vij", weights, self._bones(rotations)[self._arrays["skin_joints"]])
        return skin / weights.sum(axis=1, dtype=float)[:, None, None]

    def _bones(self, rotations: dict[str, Floats]) -> Floats:
        """(joints, 3, 4): what each joint does to a point of the T pose. Parents come before their children."""
        rest = self._arrays["joint_pos"]
        bones = np.zeros((len(rest), 3, 4))
        for index, (name, parent) in enumerate(
            zip(self._arrays["joint_names"], self._arrays["joint_parents"], strict=True)
        ):
            above = bones[parent] if parent >= 0 else np.eye(3, 4)
            rotation = above[:, :3] @ rotations.get(name, np.eye(3))
            bones[index] = np.column_stack([rotation, above @ np.append(rest[index], 1) - rotation @ rest[index]])
        return bones

    def dyed(self, rng: np.random.Generator) -> Picture:
        """Turns the hue of whatever is not the colour of skin, and sometimes bleaches it."""
        hsv = cv2.cvtColor(self._texture, cv2.COLOR_RGB2HSV)
        dyed = hsv.copy()
        dyed[..., 0] = (hsv[..., 0] + rng.normal(0, 35)) % 180
        dyed[..., 1:] = (hsv[..., 1:] * rng.uniform((0.1, 0.6), (1.3, 1.5))).clip(0, 255)
        cloth = (hsv[..., :1] > 25) & (hsv[..., :1] < 165)
        return cv2.cvtColor(np.where(cloth, dyed, hsv), cv2.COLOR_HSV2RGB)


def blanket(rng: np.random.Generator, body: Mesh, texture: Picture, from_x_m: float | None = None) -> list[Mesh]:
    """A sheet over someone who lies along x, from the feet up. What rests on the body counts as person."""
    step_m, start_m = 0.03, np.array([rng.uniform(-0.55, 0.1) if from_x_m is None else from_x_m, -0.45])
    shape = (int((1.0 - start_m[0]) / step_m), 31)
    cells = ((body.vertices[:, :2] - start_m) / step_m).round().astype(int)
    covered = ((cells >= 0) & (cells < shape)).all(axis=1)
    heights = np.zeros(shape)
    np.maximum.at(heights, tuple(cells[covered].T), body.vertices[covered, 2])
    heights = ndimage.grey_closing(heights, size=5)
    folds = ndimage.gaussian_filter(rng.normal(0, 0.04, shape), (2.5, 1))
    draped = ndimage.gaussian_filter(ndimage.grey_dilation(heights, size=3), 1.3) + folds + 0.03
    plan = np.moveaxis(np.indices(shape), 0, -1) * step_m + start_m
    points = np.dstack([plan, np.maximum(draped, heights + 0.015)])
    sheet, on_body = surface(points, texture), (heights > 0).ravel()
    faces_on_body = on_body[sheet.faces].any(axis=1)
    return [
        Mesh(sheet.vertices, sheet.normals, sheet.faces[faces_on_body == is_person], sheet.uv, texture, is_person)
        for is_person in (True, False)
    ]
