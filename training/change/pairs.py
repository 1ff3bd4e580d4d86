"""Pairs of an empty view and a later picture, in which the light, the shadows and the camera have changed too."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch

from hullguard.core.arrays import Array, Floats, Picture
from hullguard.perception.difference import difference_planes, relit
from training.change.scenery import SIDE, Scenery, blend, scaled
from training.crops import Batch
from training.photos import Photo

THIN_EXTRA, RENDERED_SHARE = 4.0, 0.35
_SQUARE = np.ones((3, 3), np.uint8)
_DOWN, _ACROSS = np.indices((SIDE, SIDE), np.float32)


class Pairs:
    def __init__(self, photos: Sequence[Photo], seed: int, renders: Sequence[Picture] = ()) -> None:
        self._renders = renders
        self._rng = np.random.default_rng(seed)
        self._scenery = Scenery(photos, self._rng)
        self._noise = self._rng.standard_normal((512, 512, 3), np.float32)

    def batch(self, size: int) -> Batch:
        planes, truth, weights = (
            np.stack(column) for column in zip(*(self._example() for _ in range(size)), strict=True)
        )
        return Batch(
            torch.from_numpy(planes).permute(0, 3, 1, 2).float(),
            torch.from_numpy(truth)[:, None],
            torch.from_numpy(weights)[:, None].float(),
        )

    def _scene(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The picture, the empty view, and the shares of each pixel that show something new and a robot."""
        rng, scenery = self._rng, self._scenery
        if self._renders and rng.random() < RENDERED_SHARE:
            planes = self._renders[rng.integers(len(self._renders))]
            y, x = (rng.integers(side - SIDE + 1) for side in planes.shape[:2])
            crop = planes[y : y + SIDE, x : x + SIDE][:, :: rng.choice([-1, 1])] * np.float32(1 / 255)
            return crop[..., :3].copy(), crop[..., 3:6].copy(), crop[..., 6].copy(), crop[..., 7].copy()
        empty = scenery.background()
        now, truth = self._furnished(self._shadowed(empty))
        robot = np.zeros_like(truth)
        if rng.random() < 0.25:  # now or in the empty view
            robot = np.maximum(scenery.polygon(25), scenery.limbs(2))
            now = blend(now, scenery.background(), robot * (rng.random() < 0.6))
        return now, self._shadowed(empty), truth, robot

    def _pictures(self, now: Floats, empty: Floats) -> tuple[Picture, Picture]:
        rng = self._rng
        if rng.random() < 0.45:
            now, empty = (now * self._light(), empty) if rng.random() < 0.7 else (now, empty * self._light())
        if (mode := rng.random()) < 0.12:
            mixing = np.tile(rng.dirichlet((2, 2, 2)) + np.array([1, 0, -1]) * rng.normal(0, 0.3), (3, 1))
            now = cv2.transform(now, mixing).clip(0)
            if mode < 0.07:
                empty = cv2.transform(empty, mixing).clip(0)
            else:  # the camera's own lamp comes on
                now = scaled(now, np.exp(0.25 * self._scenery.field(2)))
        if rng.random() < 0.35:  # the camera shakes
            shift = np.float32([[1, 0, rng.normal(0, 0.3)], [0, 1, rng.normal(0, 0.3)]])
            empty = cv2.warpAffine(empty, shift, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)
        if rng.random() < 0.15:  # and chooses another curve
            now = cv2.pow(now.clip(1e-4), float(np.exp(rng.normal(0, 0.15))))
        level = np.exp(rng.uniform(-2, 0) if rng.random() < 0.2 else rng.uniform(-0.4, 0.15))
        earlier = np.exp(rng.uniform(-1, 0.2)) if rng.random() < 0.2 else level
        noise, quality = np.exp(rng.uniform(-6.5, -3.7)), int(rng.integers(55, 98)) * (rng.random() < 0.55)
        grey = mode < 0.12
        return (
            self._filmed(now * float(level), noise, quality, grey),
            self._filmed(empty * float(earlier), noise, quality, mode < 0.07),
        )

    def _example(self) -> tuple[Array, Floats, Array]:
        rng, (*scene, truth, robot) = self._rng, self._scene()
        (now, empty), compared = self._pictures(*scene), cv2.erode((robot == 0).view(np.uint8), _SQUARE)
        # The guard judges the exposure from a whole picture, of which this is a part.
        error = np.exp(rng.normal(0, rng.choice([0.01, 0.04, 0.25], p=[0.6, 0.25, 0.15])) + rng.normal(0, 0.006, 3))
        empty = relit(empty, now, compared & (truth < 0.1))
        empty = cv2.transform(empty, np.diag(error if np.ptp(empty[::8, ::8], axis=2).any() else error[[0, 0, 0]]))
        # An outstretched hand has few pixels, and is the first thing that a robot would meet.
        cores = cv2.dilate(cv2.erode((truth > 0.5).view(np.uint8), _SQUARE), _SQUARE, iterations=2)
        return (
            difference_planes(now, empty, compared),
            truth,
            compared * (1 + THIN_EXTRA * (truth > 0.15) * (cores == 0)),
        )

    def _furnished(self, picture: Floats) -> tuple[Floats, Floats]:
        rng, truth = self._rng, np.zeros((SIDE, SIDE), np.float32)
        things = [self._scenery.thing() for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 3]))]
        shiny, softness = rng.random() < 0.2, rng.uniform(0.6, 3.5)
        for colour, alpha in things:
            x, y, width, height = cv2.boundingRect((alpha > 0.5).view(np.uint8))
            for _ in range(rng.integers(0, 4)):  # a shadow for each lamp, from their feet
                slant = cv2.getRotationMatrix2D(
                    (x + width / 2, y + height * rng.uniform(0.7, 1)), rng.uniform(0, 360), rng.uniform(0.4, 1.1)
                )
                picture = self._darkened(picture, cv2.warpAffine(alpha, slant, (SIDE, SIDE)), softness)
            if rng.random() < 0.3:  # and the shade of whatever they lie on, or stand close to
                picture = self._darkened(picture, np.roll(alpha, rng.integers(-3, 4, 2), (0, 1)), rng.uniform(1, 2.5))
            if shiny:
                mirror = np.float32([[1, 0, 0], [0, -1, 2 * (y + height)]])
                image, share = (
                    cv2.blur(cv2.warpAffine(part, mirror, (SIDE, SIDE)), (3, 7)) for part in (colour, alpha)
                )
                picture = blend(picture, image, share * rng.uniform(0.05, 0.3))
        visible = np.ones((SIDE, SIDE), np.float32)
        for _ in range(rng.choice([0, 0, 1, 2])):  # furniture hides part of them
            visible *= 1 - (self._scenery.polygon(25) if rng.random() < 0.6 else self._scenery.limbs(2))
        for colour, alpha in things:
            alpha = alpha * visible
            if rng.random() < 0.3 and (inside := (alpha > 0.5).view(np.uint8)).any():  # a white coat, a white wall
                own, behind = (np.float32(cv2.mean(part, inside)[:3]) for part in (colour, picture))
                tint = np.exp(rng.normal(0, 0.08) + rng.normal(0, 0.03, 3)).astype(np.float32)
                colour = ((colour - own) * np.float32(rng.uniform(0.4, 1)) + behind * tint).clip(0)
            if rng.random() < 0.15:  # a video codec leaves a faint trail
                trail = np.roll(alpha, rng.integers(-12, 13, 2), (0, 1))
                picture = scaled(picture, 1 + trail * rng.uniform(0, 0.025) * self._scenery.field(40))
            picture, truth = blend(picture, colour, alpha), truth + alpha * (1 - truth)
        return picture, truth

    def _shadowed(self, picture: Floats) -> Floats:
        """By a machine, or by someone out of view."""
        rng = self._rng
        picture = scaled(
            picture, np.exp(rng.choice([0.005, 0.02, 0.07]) * self._scenery.field(int(rng.integers(2, 6))))
        )
        for _ in range(rng.choice([0, 0, 0, 1, 2, 3])):
            shape = self._scenery.polygon(rng.uniform(10, 50)) if rng.random() < 0.7 else self._scenery.limbs(3)
            picture = self._darkened(picture, shape, rng.uniform(0.7, 4))
        return picture

    def _darkened(self, picture: Floats, shape: Floats, softness_px: float) -> Floats:
        """Deep shadows are soft. A hard, dark patch is left to count as somebody."""
        depth = self._rng.uniform(0.04, min(0.2 + 0.12 * softness_px, 0.5)) * np.exp(self._rng.normal(0, 0.06, 3))
        shade = cv2.GaussianBlur(shape, (0, 0), softness_px)
        return picture * (1 - cv2.merge([shade * float(share) for share in depth]))

    def _light(self) -> Floats:
        """The gain of each pixel and colour when lamps are switched, the sun comes out, or the mains flicker."""
        rng, kind, angle = self._rng, self._rng.random(), self._rng.uniform(0, 2 * np.pi)
        along = (_ACROSS - rng.uniform(0, SIDE)) * np.cos(angle) + (_DOWN - rng.uniform(0, SIDE)) * np.sin(angle)
        if kind < 0.35:
            logs = rng.uniform(0.05, 0.4) * self._scenery.field(int(rng.integers(2, 5)))
        elif kind < 0.6:
            logs = rng.uniform(0.2, 0.75) * np.tanh(along / rng.uniform(8, 60))
        elif kind < 0.8:
            logs = np.log1p(rng.uniform(0.03, 0.3) * np.sin(_DOWN * 2 * np.pi / rng.uniform(12, 150) + angle))
        else:
            patch = np.maximum(self._scenery.polygon(35), self._scenery.polygon(25))
            if rng.random() < 0.4:  # through blinds
                patch = patch * (np.sin(along * rng.uniform(0.4, 1.2)) > -0.4)
            logs = rng.uniform(0.1, 0.6) * cv2.GaussianBlur(patch, (0, 0), rng.uniform(0.6, 2))
        tint = 1 + rng.normal(0, 0.3 if rng.random() < 0.2 and not kind >= 0.8 else 0.07, 3)
        return cv2.exp(cv2.merge([(logs * share).astype(np.float32) for share in tint]))

    def _filmed(self, picture: Floats, noise: float, quality: int, grey: bool) -> Picture:
        y, x = self._rng.integers(0, 512 - SIDE, 2)
        grain = self._noise[y : y + SIDE, x : x + SIDE]
        grain = cv2.cvtColor(grain[..., 0], cv2.COLOR_GRAY2RGB) if grey or y % 2 else grain
        rgb = cv2.convertScaleAbs(cv2.max(picture + float(noise) * grain, 0.0 * picture), alpha=255)
        if quality:  # pictures are compressed at a finer scale than this, so the loss is mild
            options = [
                cv2.IMWRITE_JPEG_QUALITY,
                quality,
                cv2.IMWRITE_JPEG_SAMPLING_FACTOR,
                0x111111 if quality % 4 else 0x221111,
            ]
            rgb = cv2.imdecode(cv2.imencode(".jpg", rgb, options)[1], cv2.IMREAD_COLOR)
        return rgb
