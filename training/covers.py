"""Things laid over a training crop: machines that hide a person, and cloth that is part of one."""

from dataclasses import dataclass

import cv2
import numpy as np

from training.photos import Picture


@dataclass(frozen=True, eq=False)
class Crop:
    rgb: Picture  # (side, side, 3)
    person: Picture  # (side, side), 0..255
    known: Picture  # (side, side), 255 where `person` can be trusted

    def under(self, top: "Crop", opacity: Picture) -> "Crop":
        """This crop with `top` laid over it."""
        share = opacity * np.float32(1 / 255)
        pairs = zip((self.rgb, self.person, self.known), (top.rgb, top.person, top.known), strict=True)
        return Crop(*(cv2.blendLinear(above, below, share, 1 - share) for below, above in pairs))


def flat_crop(rgb: Picture, person: int = 0) -> Crop:
    return Crop(rgb, np.full(rgb.shape[:2], person, np.uint8), np.full(rgb.shape[:2], 255, np.uint8))


def _shaded(rng: np.random.Generator, colour: np.ndarray, side: int, cells: int, depth: float) -> Picture:
    shading = rng.uniform(1 - depth, 1, (rng.integers(2, cells + 1), rng.integers(2, cells + 1), 1))
    return cv2.resize((shading * colour).clip(0, 255).astype(np.uint8), (side, side), interpolation=cv2.INTER_CUBIC)


def hide_behind_bar(rng: np.random.Generator, crop: Crop, scenery: Picture) -> Crop:
    """A long box at any angle, as a table edge or a robot link would lie in front."""
    side = len(crop.rgb)
    size = rng.uniform((0.25, 0.02), (1.1, 0.2)) * side
    corners = cv2.boxPoints((tuple(rng.uniform(0.15, 0.85, 2) * side), tuple(size), rng.uniform(0, 180)))
    opacity = cv2.fillConvexPoly(np.zeros_like(crop.person), corners.astype(np.int32), 255, cv2.LINE_AA)
    if rng.random() < 0.4:
        scenery = _shaded(rng, rng.uniform(120, 250) + rng.normal(0, 6, 3), side, cells=4, depth=0.25)
    return crop.under(flat_crop(scenery), opacity)


def cross_with_lines(rng: np.random.Generator, rgb: Picture) -> Picture:
    """Tubes, cables, straps and a recorder's overlays. They are too thin to cut a silhouette."""
    rgb, side = rgb.copy(), len(rgb)
    for _ in range(rng.integers(3, 14)):
        path = rng.uniform(0.15, 0.85, 2) * side + rng.normal(0, 0.1 * side, (rng.integers(2, 6), 2)).cumsum(axis=0)
        colour = rng.integers(256, size=3) if rng.random() < 0.6 else np.full(3, rng.integers(256))
        cv2.polylines(rgb, [path.astype(np.int32)], False, colour.tolist(), int(rng.integers(1, 4)), cv2.LINE_AA)
    return rgb


def drape(rng: np.random.Generator, crop: Crop) -> Crop:
    """Folded cloth over about half of the people, a little wider than they are: a gown, an apron or a blanket."""
    points = cv2.findNonZero((crop.person > 127).astype(np.uint8))
    if points is None or len(points) < 400:
        return crop
    side, angle = len(crop.rgb), rng.normal(np.pi / 2, 0.7)
    direction = np.array([np.cos(angle), np.sin(angle)])
    shares = rng.uniform(0.1, 0.55), min(rng.uniform(0.7, 1.3), 1.0)
    top, hem = np.quantile(points.reshape(-1, 2)[::16] @ direction, shares)
    along = np.add.outer(np.arange(side) * direction[1], np.arange(side) * direction[0])
    reach = int(np.sqrt(len(points)) * rng.uniform(0.05, 0.2)) | 1
    outline = (cv2.blur(crop.person, (reach, reach)) > 70) & (along > top) & (along < hem + reach)
    hue = rng.normal(100, 22) % 180 if rng.random() < 0.75 else rng.uniform(0, 180)  # clinics favour blue and green
    hsv = np.array([[(hue, rng.uniform(0, 200), rng.uniform(20, 250))]], np.uint8)
    cloth = _shaded(rng, cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB), side, cells=36, depth=0.3)
    cloth = cv2.addWeighted(cloth, 0.8, cv2.blur(crop.rgb, (3, 3)), 0.2, 0)
    return crop.under(flat_crop(cloth, person=255), cv2.blur(outline * np.uint8(255), (2, 2)))
