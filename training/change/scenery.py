"""Backgrounds, and things to stand in front of them, as float RGB in 0..1."""

from collections.abc import Sequence

import cv2
import numpy as np

from hullguard.core.arrays import Floats
from hullguard.geometry.mesh import pose_matrix
from hullguard.tools.simulation.body import POSTURES, Body
from training.photos import PERSON, Photo

SIDE = 96  # pixels of a mask
_FINER = 3  # figures are drawn this much larger, and then averaged
_SHIFT = 4  # bits of OpenCV's sub-pixel drawing


class Scenery:
    def __init__(self, photos: Sequence[Photo], rng: np.random.Generator) -> None:
        self._rng, self._photos, self._people = rng, [], []
        for photo in photos:
            rgb, mask = photo.read()
            self._photos += [rgb, cv2.pyrDown(rgb)]
            count, parts, boxes, _ = cv2.connectedComponentsWithStats((mask == PERSON).view(np.uint8))
            for part in range(1, count):
                x, y, width, height, area = boxes[part]
                if area > 1200:
                    box = np.s_[y : y + height, x : x + width]
                    self._people.append(np.dstack([rgb[box], (parts[box] == part) * np.uint8(255)]))
        self._bodies = [Body.random(rng, POSTURES[number % len(POSTURES)]).spheres for number in range(600)]

    def field(self, cells: int) -> Floats:
        """Smooth noise with a spread of about 1."""
        coarse = self._rng.standard_normal((cells, cells), np.float32)
        return cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)

    def polygon(self, size_px: float) -> Floats:
        """A slanted box, somewhere in the picture."""
        rng = self._rng
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * np.exp(rng.normal(0, 0.6, 2)) * size_px / 2
        angle = rng.normal(0, 0.6)
        corners = (corners * rng.uniform(0.8, 1.2, (4, 2))) @ [[np.cos(angle), np.sin(angle)], [rng.normal(0, 0.4), 1]]
        points = ((corners + rng.uniform(0, SIDE, 2)) * 2**_SHIFT).astype(np.int32)
        return cv2.fillPoly(np.zeros((SIDE, SIDE), np.uint8), [points], 255, cv2.LINE_AA, _SHIFT) * np.float32(1 / 255)

    def limbs(self, count: int) -> Floats:
        """Joined bars, from a finger's width to a trunk's, drawn at twice the size so that their edges are true."""
        rng, drawn = self._rng, np.zeros((2 * SIDE, 2 * SIDE), np.uint8)
        start = rng.uniform(0, 2 * SIDE, 2)
        for _ in range(count):
            end = start + rng.normal(0, 26, 2)
            width = int(rng.choice([2, 3, 4, 5, 7, 10, 16, 30]))
            cv2.line(drawn, start.astype(int).tolist(), end.astype(int).tolist(), 255, width)
            start = end if rng.random() < 0.6 else start
        return cv2.resize(drawn, (SIDE, SIDE), interpolation=cv2.INTER_AREA) * np.float32(1 / 255)

    def paint(self) -> Floats:
        """One colour: mostly the whites and greys of a clinic."""
        rng = self._rng
        level = rng.uniform(0.6, 0.97) if rng.random() < 0.5 else rng.uniform(0.04, 0.8)
        return (level * np.exp(rng.normal(0, rng.choice([0.015, 0.05, 0.3]), 3))).clip(0, 1).astype(np.float32)

    def photo(self) -> Floats:
        rng, rgb = self._rng, self._photos[self._rng.integers(len(self._photos))]
        side = min(int(SIDE * rng.uniform(0.6, 1.9)), *rgb.shape[:2])
        y, x = (rng.integers(length - side + 1) for length in rgb.shape[:2])
        return cv2.resize(rgb[y : y + side, x : x + side], (SIDE, SIDE)) * np.float32(1 / 255)

    def background(self) -> Floats:
        """A photo, plain walls and cabinets, or some of each."""
        rng, kind = self._rng, self._rng.random()
        picture = self.photo() if kind < 0.65 else np.tile(self.paint(), (SIDE, SIDE, 1))
        if kind > 0.4:
            for size_px in sorted(np.exp(rng.uniform(1.5, 5, rng.integers(1, 9))), reverse=True):
                picture = blend(picture, np.tile(self.paint(), (SIDE, SIDE, 1)), self.polygon(size_px))
            grain = rng.choice([0, 0.01, 0.03]) * self.field(int(rng.integers(10, 60)))
            picture = scaled(picture, 1 + grain + 0.04 * self.field(3))
        return picture

    def thing(self) -> tuple[Floats, Floats]:
        """Its colours, and its share of each pixel: someone, perhaps under a cover, or a piece of equipment."""
        rng, kind = self._rng, self._rng.random()
        colour, alpha = self._person() if rng.random() < 0.4 else self._figure()
        if kind < 0.12:
            colour, alpha = self.background(), np.maximum(self.limbs(rng.integers(1, 5)), self.polygon(20))
        elif kind < 0.25:
            colour, alpha = self.photo(), np.maximum(self.limbs(rng.integers(1, 5)), alpha * (rng.random() < 0.5))
        elif kind < 0.35:  # a sheet rounds the outline
            alpha = ((cv2.GaussianBlur(alpha, (0, 0), rng.uniform(1.5, 5)) - 0.2) * 12).clip(0, 1)
        if 0.25 <= kind < 0.35 or rng.random() < 0.3:  # cloth of one colour, shaded by its folds and towards its edge
            edge = cv2.blur(alpha, (5, 5)) - np.roll(cv2.blur(alpha, (7, 7)), rng.integers(-2, 3, 2), (0, 1))
            folds = rng.uniform(0.01, 0.1) * self.field(int(rng.integers(5, 36))) + rng.normal(0, 0.25) * edge
            folds += rng.uniform(0, 0.4) * (colour[..., 1] - 0.5)
            colour = scaled(np.tile(self.paint(), (SIDE, SIDE, 1)), 1 + folds)
        if rng.random() < 0.15:  # a quick movement
            size = rng.permutation([1, 3 if rng.random() < 0.7 else 5]).tolist()
            colour, alpha = cv2.blur(colour, size), cv2.blur(alpha, size)
        return colour, alpha

    def _figure(self) -> tuple[Floats, Floats]:
        """A jointed body from any side. Its outline is exact down to the hands and feet, as that of a photo is not."""
        rng, spheres = self._rng, self._bodies[self._rng.integers(len(self._bodies))]
        turn = pose_matrix((0, 0, 0), (rng.uniform(95, 160), 0, rng.normal(0, 15))) @ pose_matrix(
            (0, 0, 0), (0, 0, rng.uniform(0, 360))
        )
        px_per_m, points = _FINER * np.exp(rng.uniform(np.log(13), np.log(55))), spheres[:, :3] @ turn[:3, :3].T
        pixels = (points - points.mean(axis=0)) * px_per_m + _FINER * SIDE * rng.uniform(0.1, 0.9, 3)
        # Neighbouring spheres make up one limb, and share a garment's colour.
        garments = np.array([self.paint() for _ in range(rng.integers(2, 6))])
        runs = np.cumsum(rng.random(len(spheres)) < 0.06)
        colours = garments[rng.integers(len(garments), size=runs[-1] + 1)][runs]
        if rng.random() < 0.6:  # bare forearms and hands
            colours[spheres[:, 3] < 0.045] = rng.uniform(0.3, 0.95) * np.array(
                [1, rng.uniform(0.75, 0.9), rng.uniform(0.6, 0.8)]
            )
        colours *= np.exp(np.cumsum(rng.normal(0, 0.015, (len(spheres), 1)), axis=0)) * 255
        drawn = np.zeros((_FINER * SIDE, _FINER * SIDE, 4), np.uint8)
        for n in np.argsort(-points[:, 2]):
            centre, radius = (pixels[n, :2] * 2**_SHIFT).astype(int).tolist(), int(spheres[n, 3] * px_per_m * 2**_SHIFT)
            cv2.circle(drawn, centre, radius, (*colours[n].tolist(), 255), -1, cv2.LINE_8, _SHIFT)
        small = cv2.resize(drawn, (SIDE, SIDE), interpolation=cv2.INTER_AREA) * np.float32(1 / 255)
        alpha = small[..., 3].copy()
        side_light = rng.normal(0, 0.3) * (
            cv2.blur(alpha, (3, 3)) - np.roll(cv2.blur(alpha, (5, 5)), rng.integers(-1, 2, 2), (0, 1))
        )
        return scaled(small[..., :3], (1 + side_light + 0.05 * self.field(30)) / np.maximum(alpha, 0.01)), alpha

    def _person(self) -> tuple[Floats, Floats]:
        rng, cut = self._rng, self._people[self._rng.integers(len(self._people))]
        scale = np.exp(rng.uniform(np.log(16), np.log(110 if rng.random() < 0.75 else 300))) / max(cut.shape)
        size = [max(round(side * scale), 2) for side in cut.shape[1::-1]]
        cut = cv2.resize(cut, size, interpolation=cv2.INTER_AREA)
        angle = rng.uniform(-180, 180) if rng.random() < 0.35 else rng.normal(0, 12)
        move = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), angle, 1)
        move[:, 2] += rng.uniform(0, SIDE, 2) - np.array(size) / 2
        colour = cv2.warpAffine(cut[..., :3], move, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
        return colour * np.float32(1 / 255), cv2.warpAffine(cut[..., 3], move, (SIDE, SIDE)) * np.float32(1 / 255)


def scaled(picture: Floats, gain: Floats) -> Floats:
    return picture * cv2.cvtColor(gain.astype(np.float32), cv2.COLOR_GRAY2RGB)


def blend(back: Floats, front: Floats, alpha: Floats) -> Floats:
    return back + scaled(front - back, alpha)
