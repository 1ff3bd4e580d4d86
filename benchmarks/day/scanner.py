"""The demo's ceiling scanner, on a fixed path that takes no notice of verdicts."""

import re
from importlib.resources import files
from pathlib import Path

import numpy as np

from benchmarks.day.timeline import State
from hullguard.room.settings import RobotSettings
from hullguard.room.urdf import load_robot
from training.render.furniture import Paints
from training.render.meshes import Floats, Mesh

JOINTS = ("tube_x", "tube_y", "tube_yaw", "tube_lift", "tube_tilt")
AMPLITUDES = np.array([0.08, 0.25, 0.3, 0.2, 0.4])
SAMPLE_SPACING_M = 0.02


class Scanner:
    def __init__(self, rng: np.random.Generator, paints: Paints, x_m: float, y_m: float, folder: Path) -> None:
        """Writes its URDF, with the joints' limits narrowed to its path."""
        self._middles = np.array([x_m, y_m, 0, rng.uniform(1.35, 1.6), 0])
        self._rates, self._phases = rng.uniform(0.3, 0.7, len(JOINTS)), rng.uniform(0, 2 * np.pi, len(JOINTS))
        self.halt_s = np.inf
        text = (files("hullguard") / "demo/scanner.urdf").read_text()
        for name, low, high in zip(JOINTS, self._middles - AMPLITUDES, self._middles + AMPLITUDES, strict=True):
            limits = rf'\1lower="{low:.3f}" upper="{high:.3f}"'
            text = re.sub(rf'(<joint name="{name}".*?)lower="\S+" upper="\S+"', limits, text, count=1, flags=re.DOTALL)
        (folder / "scanner.urdf").write_text(text)
        self._robot = load_robot(RobotSettings.model_construct(urdf=folder / "scanner.urdf", name="scanner"))
        self._links: dict[int, Mesh] = {}
        self._samples: dict[int, Floats] = {}
        for number, link in enumerate(self._robot.links):
            if link.mesh:
                corners = link.mesh.vertices[link.mesh.faces]
                normals = np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)).repeat(3, axis=0)
                faces = np.arange(len(normals)).reshape(-1, 3)
                paint = paints.any() if link.name == "tube_lower_column" else paints.grey(195, 235)
                self._links[number] = Mesh(corners.reshape(-1, 3), normals, faces, 0 * normals[:, :2], paint)
                self._samples[number] = thinned(link.mesh.surface_points(SAMPLE_SPACING_M))

    def state(self, time_s: float) -> State:
        values = self._middles + AMPLITUDES * np.sin(self._rates * min(time_s, self.halt_s) + self._phases)
        return dict(zip(JOINTS, values.round(5).tolist(), strict=True))

    def meshes(self, state: State) -> list[Mesh]:
        poses = self._poses(state)
        return [mesh.moved(poses[number, :3, 3], poses[number, :3, :3]) for number, mesh in self._links.items()]

    def points_m(self, state: State) -> Floats:
        poses = self._poses(state)
        return np.concatenate([points @ poses[n, :3, :3].T + poses[n, :3, 3] for n, points in self._samples.items()])

    def _poses(self, state: State) -> Floats:
        return self._robot.poses(np.array([state[joint.name] for joint in self._robot.joints]))


def thinned(points_m: Floats) -> Floats:
    """One point in each small cube."""
    cells = np.floor(points_m / SAMPLE_SPACING_M).astype(np.int64) @ (1, 1 << 16, 1 << 32)
    return points_m[np.unique(cells, return_index=True)[1]]
