"""How far the cameras' silhouettes of the same people are from meeting in space.

With a true calibration, every ray through a body's outline passes through the silhouettes of all the other cameras.
This needs no map, so a wrong camera can't hide in a ruined one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from hullguard.core.arrays import Floats, Mask, Point, as_point
from hullguard.core.compute import kernel
from hullguard.core.observation import AS_EMPTY, UNKNOWN
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.resize import resized
from hullguard.mapping import parameters
from hullguard.mapping.visibility import Visibility
from hullguard.perception.parameters import SURE_LEVEL

_BODIES, _RAYS, _DEPTHS = 2, 12, 100  # tried in each camera, for each body, and along each ray


@dataclass(frozen=True, eq=False)
class Silhouettes:
    """One camera's. The images have the size of `visibility`."""

    visibility: Visibility
    person: Mask
    changed: Mask
    robots: Mesh

    @property
    def name(self) -> str:
        return self.visibility.camera.name

    def flipped(self, code: int) -> "Silhouettes":
        return replace(self, person=cv2.flip(self.person, code), changed=cv2.flip(self.changed, code))

    def showing(self, other: "Silhouettes") -> "Silhouettes":
        size_wh = self.visibility.size_wh
        return replace(self, person=resized(other.person, size_wh), changed=resized(other.changed, size_wh))

    @cached_property
    def outlines(self) -> list[Floats]:
        """(n, 2) pixels for each of the largest bodies. A robot or a part of the empty room is none."""
        real = (self.changed != AS_EMPTY) & (self.changed != UNKNOWN) & (self.visibility.ignored == 0)
        marked = ((self.person >= SURE_LEVEL) & real).view(np.uint8)
        found = cv2.findContours(marked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        largest = sorted(found, key=cv2.contourArea, reverse=True)[:_BODIES]
        return [
            its[:: len(its) // 50 + 1, 0].astype(float)
            for its in largest
            if cv2.contourArea(its) >= parameters.JUDGED_PX
        ]

    @cached_property
    def bodies(self) -> list[tuple[Floats, Floats]]:
        """For each body that stands inside the bounds: where, and (rays, depths, 3) points behind its upper outline.
        Furniture that nobody declared hides legs, and seldom heads."""
        camera, (low_m, high_m) = self.visibility.camera, self.visibility.projection.grid.bounds_m
        at_m, slack_m, bodies = camera.position_m, parameters.FOOT_SLACK_M, []
        for outline in self.outlines:
            plane = camera.lens.unproject((outline + 0.5) * camera.size_wh / self.visibility.size_wh - 0.5)
            rays = np.column_stack([plane, np.ones(len(plane))])[np.isfinite(plane[:, 0])] @ camera.rotation
            rays /= np.linalg.norm(rays, axis=1, keepdims=True)
            rays = rays[np.argsort(rays[:, 2])]
            range_m = (at_m[2] - low_m[2]) / -rays[0, 2] if len(rays) and rays[0, 2] < 0 else 0.0
            if not (range_m > 0 and math.dist(rays[0], rays[-1]) * range_m >= parameters.JUDGED_M):
                continue
            foot_m = at_m + rays[0] * range_m
            if ((low_m - slack_m <= foot_m) & (foot_m <= high_m + slack_m)).all():
                upper = rays[np.linspace(len(rays) // 2, len(rays) - 1, _RAYS).astype(int)]
                away_m = math.dist(at_m[:2], foot_m[:2])
                height_m = at_m[2] - low_m[2] + away_m * rays[-1, 2] / max(math.hypot(*rays[-1, :2]), 1e-3)
                # Where the legs are hidden, the body is nearer than its lowest ray says. One too tall may be two.
                beyond_m = parameters.BEHIND_M if height_m > parameters.ONE_BODY_M else parameters.LEANING_M
                span_m = np.array([[parameters.NEAREST_SHARE * away_m], [away_m + beyond_m]])
                to_floor_m = (at_m[2] - low_m[2] + slack_m) / (-upper[:, 2]).clip(1e-3)
                near_m, far_m = np.minimum(span_m / np.hypot(*upper[:, :2].T).clip(1e-3), to_floor_m)
                bodies.append((foot_m, at_m + upper[:, None] * np.linspace(near_m, far_m, _DEPTHS).T[..., None]))
        return bodies

    def gaps_m(self, points_m: Floats) -> Floats:
        """From (n, 3) points to the nearest cone of either witness's marks. -1 where the camera can't see."""
        camera, size_wh = self.visibility.camera, self.visibility.size_wh
        points, focal_px = camera.to_camera(points_m), camera.lens.matrix[0, 0] * size_wh[0] / camera.size_wh[0]
        pixels = (camera.lens.project(points) + 0.5) * (np.divide(size_wh, camera.size_wh))
        return _gaps_m(points, pixels, *self._gaps_px_and_solids_m, focal_px)

    @cached_property
    def _gaps_px_and_solids_m(self) -> tuple[Floats, Floats]:
        unmarked = (cv2.max(self.person, self.changed) < SURE_LEVEL).view(np.uint8)
        solids_m = np.minimum(self.visibility.furniture_m, self.visibility.depth_m(self.robots))
        solids_m[self.changed == UNKNOWN] = -1
        return cv2.distanceTransform(unmarked, cv2.DIST_L2, cv2.DIST_MASK_5), cv2.erode(solids_m, np.ones((3, 3)))


@dataclass(frozen=True)
class Miss:
    """How far one camera's bodies miss the other cameras' silhouettes."""

    best_m: float
    worst_m: float
    foot_m: Point  # of the best


def misses(views: Sequence[Silhouettes]) -> dict[str, Miss]:
    found = {}
    for view in views[: parameters.JUDGED_CAMERAS] if len(views) > 1 else ():
        bodies = []
        for foot_m, points_m in view.bodies:
            gaps_m = np.max([its.gaps_m(points_m.reshape(-1, 3)) for its in views if its is not view], axis=0)
            gaps_m, away_m = gaps_m.reshape(points_m.shape[:2]), points_m - foot_m
            behind = away_m[..., :2] @ _unit(foot_m[:2] - view.visibility.camera.position_m[:2]) > parameters.LEANING_M
            rays_m = np.where((away_m[..., 2] > parameters.TALLEST_M) | behind & (gaps_m < 0), np.inf, gaps_m).min(
                axis=1
            )
            miss_m = float(np.sort(rays_m)[-2])  # the worst may be a hand that another camera has missed
            # A ray that passes where no other camera sees says nothing, since the body may be just there.
            if 0 <= miss_m < np.inf:
                bodies.append((miss_m, as_point(foot_m)))
        if bodies:
            found[view.name] = Miss(min(bodies)[0], max(bodies)[0], min(bodies)[1])
    return found


def _unit(vector: Floats) -> Floats:
    return vector / max(math.hypot(*vector), 1e-9)


@kernel
def _gaps_m(points: Floats, pixels: Floats, gaps_px: Floats, solids_m: Floats, focal_px: float) -> Floats:
    gaps_m, (height, width) = np.full(len(points), -1.0), gaps_px.shape
    for n in range(len(points)):
        u, v, depth_m = pixels[n, 0], pixels[n, 1], points[n, 2]
        if 0 <= u < width and 0 <= v < height and depth_m < solids_m[int(v), int(u)]:
            gaps_m[n] = gaps_px[int(v), int(u)] * depth_m / focal_px
    return gaps_m
