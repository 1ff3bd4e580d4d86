"""Bodies made of spheres, whose silhouettes, voxels and distances can be computed exactly."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from hullguard.core.arrays import Bools, Floats
from hullguard.core.compute import kernel
from hullguard.geometry.mesh import pose_matrix
from hullguard.room.grid import Grid

Posture = Literal["standing", "walking", "bending", "crouching", "sitting", "lying"]
POSTURES: tuple[Posture, ...] = ("standing", "walking", "bending", "crouching", "sitting", "lying")


@dataclass(frozen=True, eq=False)
class Body:
    spheres: Floats  # (n, 4): x, y, z, radius

    @classmethod
    def random(cls, rng: np.random.Generator, posture: Posture = "standing", height_m: float | None = None) -> "Body":
        """At the origin, on the floor, facing x. One in eight is a child."""
        height_m = height_m or (rng.uniform(0.95, 1.45) if rng.random() < 0.125 else rng.uniform(1.5, 1.95))
        spheres = _posed(rng, posture, girth=rng.choice([rng.uniform(0.88, 1.1), rng.uniform(1.0, 1.45)], p=[0.7, 0.3]))
        body = cls(spheres * height_m / 1.75)
        if posture == "lying":
            body = body.moved(pose_matrix((0, 0, 0), (0, 0, rng.choice([0, 0, 0, 90, 180])))).moved(
                pose_matrix((0, 0, 0), (0, -90, 0))
            )
        return body.placed((0, 0, -float((body.spheres[:, 2] - body.spheres[:, 3]).min())))

    def moved(self, pose: Floats) -> "Body":
        return Body(np.column_stack([self.spheres[:, :3] @ pose[:3, :3].T + pose[:3, 3], self.spheres[:, 3]]))

    def placed(self, position_m: tuple[float, float, float], yaw_deg: float = 0.0) -> "Body":
        return self.moved(pose_matrix(position_m, (0, 0, yaw_deg)))

    def voxels(self, grid: Grid) -> Bools:
        """Those that the body touches."""
        touched = np.zeros(grid.shape, np.bool_)
        _touch((self.spheres - (*grid.origin_m, 0)) / grid.voxel_m, touched)
        return touched

    def distance_m(self, points_m: Floats) -> float:
        gaps = np.linalg.norm(points_m[:, None] - self.spheres[:, :3], axis=2) - self.spheres[:, 3]
        return float(gaps.min())


def _posed(rng: np.random.Generator, posture: Posture, girth: float) -> Floats:
    """A body of 1.75 m with its hips at the origin."""

    def heading(forward_deg: float, side_deg: float = 0.0) -> Floats:
        """Straight down, swung forward and to the left."""
        forward, side = np.radians([forward_deg, side_deg])
        return np.array([np.sin(forward) * np.cos(side), np.sin(side), -np.cos(forward) * np.cos(side)])

    def limb(start: Floats, end: Floats, first_m: float, last_m: float) -> Floats:
        count = int(np.linalg.norm(end - start) / (0.6 * last_m)) + 2
        return np.column_stack([np.linspace(start, end, count), np.linspace(first_m, last_m, count) * girth])

    lean = {"bending": rng.uniform(20, 85), "crouching": rng.uniform(20, 55), "lying": 0.0}.get(
        posture, rng.uniform(-4, 10)
    )
    up, left, stride = heading(180 - lean), np.array([0.0, 1.0, 0.0]), rng.uniform(-28, 28) * (posture == "walking")
    parts = [limb(0.5 * up, 0.62 * up, 0.055, 0.055), np.array([[*(0.69 * up), 0.095], [*(0.72 * up), 0.095]])]
    coat = posture in ("standing", "walking") and rng.random() < 0.15
    for side in (1, -1):
        hip, shoulder = side * 0.065 * girth * left, 0.47 * up + side * 0.175 * left
        parts += [
            limb(hip, 0.2 * up + 0.8 * hip, 0.115, 0.103),
            limb(0.2 * up + 0.8 * hip, 0.4 * up + hip, 0.103, 0.118),
        ]
        parts += [limb(0.48 * up + hip, shoulder, 0.065, 0.055)]
        thigh, bend = {
            "crouching": (rng.uniform(75, 115), rng.uniform(120, 150)),
            "sitting": (88, rng.uniform(65, 100)),
            "lying": (20, 40) if rng.random() < 0.15 else (0, 0),
        }.get(posture, (side * stride + lean / 6, rng.uniform(0, 45 if stride else 8)))
        spread = side * rng.uniform(1, 18 if posture in ("crouching", "sitting") else 7)
        knee = 1.3 * hip + 0.44 * heading(thigh, spread)
        ankle = knee + 0.42 * heading(thigh - bend, spread / 3)
        toe = ankle + 0.17 * heading(75 + (thigh - bend) / 3)
        parts += [
            limb(1.3 * hip, knee, 0.09, 0.11 if coat else 0.058),
            limb(knee, ankle, 0.06, 0.043),
            limb(ankle, toe, 0.05, 0.035),
        ]
        raised = rng.random() < (0.15 if posture == "lying" else 0.4)
        swing = rng.uniform(-20, 150) if raised else rng.uniform(-8, 8) - side * stride * 0.7
        out = side * (rng.uniform(0, 85) * (rng.random() < 0.6) if raised else rng.uniform(4, 14))
        elbow = shoulder + 0.29 * heading(swing, out)
        hand = elbow + 0.41 * heading(swing + rng.uniform(0, 100 if raised else 25), out * rng.uniform(0.3, 1))
        parts += [limb(shoulder, elbow, 0.054, 0.043), limb(elbow, hand, 0.043, 0.028)]
    return np.concatenate(parts)


@kernel
def _touch(spheres: Floats, touched: Bools) -> None:
    nx, ny, nz = touched.shape
    for x, y, z, radius in spheres:
        for i in range(max(int(x - radius), 0), min(int(x + radius) + 1, nx)):
            for j in range(max(int(y - radius), 0), min(int(y + radius) + 1, ny)):
                for k in range(max(int(z - radius), 0), min(int(z + radius) + 1, nz)):
                    dx, dy, dz = max(i - x, x - i - 1, 0), max(j - y, y - j - 1, 0), max(k - z, z - k - 1, 0)
                    touched[i, j, k] |= dx * dx + dy * dy + dz * dz < radius * radius
