"""OpenCV's lens models, as maps between the ideal image plane (x/z, y/z) and pixels."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hullguard.core.arrays import Floats, Size
from hullguard.core.compute import kernel

PINHOLE_COEFFICIENTS = (0, 4, 5, 8, 12, 14)
FISHEYE_COEFFICIENTS = 4
_RADII = np.tan(np.radians(np.linspace(0.0, 89.5, 896)))


@dataclass(frozen=True, eq=False)
class Lens:
    """Pixel centres lie at whole coordinates."""

    size_wh: Size
    matrix: Floats  # (3, 3)
    distortion: Floats  # k1 k2 p1 p2 [k3 [k4 k5 k6 [s1 s2 s3 s4 [tau_x tau_y]]]]; fisheye: k1 k2 k3 k4
    fisheye: bool = False

    @classmethod
    def ideal(cls, size_wh: Size, horizontal_fov_deg: float) -> "Lens":
        width, height = size_wh
        focal = width / 2 / math.tan(math.radians(horizontal_fov_deg) / 2)
        return cls(
            size_wh, np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]]), np.zeros(0)
        )

    @cached_property
    def _coefficients(self) -> Floats:
        return np.pad(np.asarray(self.distortion, np.float64), (0, 14 - len(self.distortion)))

    @cached_property
    def _homography(self) -> Floats:
        """From the distorted plane to pixels: the sensor's tilt, then the camera matrix."""
        (cx, cy), (sx, sy) = np.cos(self._coefficients[12:]), np.sin(self._coefficients[12:])
        tilt = np.array([[cx, 0, 0], [-sx * sy, cy, 0], [sy, -cy * sx, cy * cx]])
        return self.matrix @ tilt

    def _pixels(self, points: Floats, max_radius: float) -> Floats:
        points = np.ascontiguousarray(points, np.float64)
        return _project(points, self._coefficients, self.fisheye, self._homography, max_radius)

    def _plane_to_pixels(self, plane: Floats) -> Floats:
        return self._pixels(np.column_stack([plane, np.ones(len(plane))]), math.inf)

    def _reach(self, pixels: Floats) -> Floats:
        """How far pixels lie from the optical axis, in focal lengths."""
        return np.linalg.norm((pixels - self.matrix[:2, 2]) / self.matrix.diagonal()[:2], axis=-1)

    @cached_property
    def max_radius(self) -> float:
        """The ideal radius at which the distortion first folds back. Past it, far-off points re-enter the picture."""
        angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
        plane = _RADII[:, None, None] * np.stack([np.cos(angles), np.sin(angles)], -1)
        reach = self._reach(self._plane_to_pixels(plane.reshape(-1, 2))).reshape(len(_RADII), -1)
        grows = (np.diff(reach, axis=0) > 0).all(axis=1)
        return float(_RADII[-1] if grows.all() else _RADII[grows.argmin()])

    def project(self, points_camera: Floats) -> Floats:
        """(n, 3) to (n, 2) pixels; NaN behind the lens and past `max_radius`."""
        return self._pixels(points_camera, self.max_radius)

    def unproject(self, pixels: Floats) -> Floats:
        """(n, 2) pixels to the ideal plane; NaN where no ray reaches the pixel."""
        plane = (pixels - self.matrix[:2, 2]) / self.matrix.diagonal()[:2]
        if not (self.fisheye or self._coefficients.any() or self.matrix[0, 1]):
            return plane
        # The radial part is inverted from a table, which starts Newton's method on the right side of any fold.
        radii = _RADII[: np.searchsorted(_RADII, self.max_radius, side="right")]
        table = self._reach(self._plane_to_pixels(np.column_stack([radii, np.zeros_like(radii)])))
        reach = np.maximum(self._reach(pixels), 1e-12)
        plane *= (np.interp(reach, table, radii) / reach)[:, None]
        step = 1e-6
        with np.errstate(all="ignore"):
            for _ in range(4):
                here = self._plane_to_pixels(plane)
                (a, c), (b, d) = ((self._plane_to_pixels(plane + shift) - here).T / step for shift in np.eye(2) * step)
                du, dv = (pixels - here).T
                plane += np.column_stack([d * du - b * dv, a * dv - c * du]) / (a * d - b * c)[:, None]
            miss_px = np.abs(self.project(np.column_stack([plane, np.ones(len(plane))])) - pixels).max(axis=1)
        plane[~(miss_px < 0.1)] = np.nan
        return plane


@kernel
def _project(points: Floats, k: Floats, fisheye: bool, h: Floats, max_radius: float) -> Floats:
    pixels = np.full((len(points), 2), np.nan)
    for i in range(len(points)):
        if not points[i, 2] > 1e-6:
            continue
        x, y = points[i, 0] / points[i, 2], points[i, 1] / points[i, 2]
        r2 = x * x + y * y
        if r2 > max_radius * max_radius:
            continue
        if fisheye:
            radius = max(math.sqrt(r2), 1e-12)
            angle = math.atan(radius)
            a2 = angle * angle
            gain = angle * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3])))) / radius
            xd, yd = x * gain, y * gain
        else:
            gain = (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) / (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])))
            xd = x * gain + 2 * k[2] * x * y + k[3] * (r2 + 2 * x * x) + r2 * (k[8] + r2 * k[9])
            yd = y * gain + 2 * k[3] * x * y + k[2] * (r2 + 2 * y * y) + r2 * (k[10] + r2 * k[11])
        scale = 1 / (h[2, 0] * xd + h[2, 1] * yd + h[2, 2])
        pixels[i, 0] = (h[0, 0] * xd + h[0, 1] * yd + h[0, 2]) * scale
        pixels[i, 1] = (h[1, 0] * xd + h[1, 1] * yd + h[1, 2]) * scale
    return pixels
