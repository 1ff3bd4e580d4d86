"""The ways in which the two witnesses get a silhouette wrong."""

from functools import partial

import cv2
import numpy as np

from hullguard.core.arrays import Floats, Ints, Mask, Size
from hullguard.perception.parameters import MIN_CHANGE_LEVEL
from hullguard.tools.simulation.camera import NOBODY


def noisy_mask(
    rng: np.random.Generator, owners: Ints, error_level: float, people: int, hard_edges: bool = False
) -> Mask:
    """A soft mask at half the size of `owners`. `error_level` is 0 for exact, 1 for a fair network, 2 for a poor one.

    Owners from `people` on are decoys, which are marked now and then, and mostly in part.
    """
    height, width = owners.shape[0] // 2, owners.shape[1] // 2

    noise = partial(_noise, rng, (width, height))
    mask = np.zeros((height, width), np.float32)
    for owner in np.flatnonzero(np.bincount(owners[owners != NOBODY])):
        share = cv2.resize((owners == owner).astype(np.float32), (width, height), interpolation=cv2.INTER_AREA)
        size_px = float(np.sqrt(share.sum()))
        # Blurring rounds the outline, closes gaps and thins out limbs. Larger people have wider errors.
        blur_px = 0.2 + min(error_level, 1.5) * rng.uniform(0.4, 1.0) * (0.6 + size_px / 60)
        soft = cv2.GaussianBlur(share, (0, 0), blur_px)
        edge = np.sqrt(np.maximum(soft * (1 - soft), 0))
        logits = rng.uniform(6.5, 12) * (soft - 0.5) + edge * error_level * (
            2.6 * noise(2 + size_px / 8) + rng.normal(0.4, 1.1)
        )
        found = 1 / (1 + np.exp(-logits - 3 * (soft - 0.5) * np.abs(2 * soft - 1) ** 3))
        # Small, half-hidden people are the first to fade, in part or whole.
        doubt = error_level * (0.6 + 9 / (size_px + 2))
        trust = 5.0 - 1.5 * doubt + doubt * (1.3 * noise(3 + size_px * rng.uniform(0.3, 0.8)) + 0.8 * rng.normal())
        trust -= rng.uniform(4, 11) * (rng.random() < 0.035 * doubt)
        if owner >= people:
            trust = rng.normal(-2.5, 2.0) + 1.5 * noise(2 + size_px / 3)
        thinness = np.maximum(1 - cv2.blur(share, (int(size_px / 2) + 1,) * 2) / 0.55, 0)
        trust -= doubt * rng.uniform(0, 9) * thinness * (noise(3 + size_px / 2) + 0.3).clip(0)
        found *= 1 / (1 + np.exp(-trust.clip(-20, 20)))
        halo = cv2.blur(share, (int(size_px * 0.7) + 1,) * 2) > 0.08
        spill = halo / (1 + np.exp((7 - error_level * 1.7 * noise(2 + size_px / 4)).clip(-20, 20)))
        mask = np.maximum(mask, np.maximum(found * (soft > 0.004), spill))
    for _ in range(rng.poisson(0.8 * error_level)):  # a poster, a coat, a white column
        blob, axes = np.zeros_like(mask), (int(rng.integers(2, 9)), int(rng.integers(3, 22)))
        centre = int(rng.integers(width)), int(rng.integers(height))
        cv2.ellipse(blob, centre, axes, rng.normal(0, 30), 0, 360, rng.uniform(0.1, 1), -1)
        mask = np.maximum(mask, cv2.blur(blob, (3, 3)))
    if hard_edges:  # as from a detector, which gives one confidence to a whole, slightly swollen instance
        mask = (cv2.blur(mask, (3, 3)) > rng.uniform(0.2, 0.45)) * rng.uniform(0.6, 1.0)
    return (mask * 255 + 0.5).astype(np.uint8)


def noisy_change(rng: np.random.Generator, owners: Ints, error_level: float, people: int) -> Mask:
    """The same for the change witness: finer outlines, but holes from camouflage, and shadows. It marks no decoy."""
    size_wh = owners.shape[1] // 2, owners.shape[0] // 2
    noise = partial(_noise, rng, size_wh)
    share = cv2.resize(
        ((owners != NOBODY) & (owners < people)).astype(np.float32), size_wh, interpolation=cv2.INTER_AREA
    )
    soft = cv2.GaussianBlur(share, (0, 0), 0.3 + 0.3 * error_level)
    edge = np.sqrt(np.maximum(soft * (1 - soft), 0))
    found = (
        0.5 + rng.uniform(1.05, 1.7) * (soft - 0.5) + edge * error_level * (0.3 * noise(2) + rng.normal(0, 0.1))
    ).clip(0, 1)
    thinness = np.maximum(1 - cv2.blur(share, (7, 7)) / 0.6, 0)
    trust = 7 - error_level * (
        1.2 * noise(rng.uniform(3, 12)) + 7 * thinness * (noise(4) + 0.3).clip(0) + rng.exponential(0.8)
    )
    trust -= (rng.random() < 0.06 * error_level) * rng.uniform(4, 10) * (noise(25) + 0.5).clip(0)  # white before white
    found /= 1 + np.exp(-trust.clip(-20, 20))
    gaps = cv2.morphologyEx(share, cv2.MORPH_CLOSE, np.ones((rng.choice([3, 3, 5]),) * 2, np.uint8)) - share
    found = np.minimum(found + gaps * (error_level * (0.5 + 0.4 * noise(5))).clip(0, 1), 1)  # shade between the limbs
    beside = cv2.blur(np.roll(share, (rng.integers(0, 5), rng.integers(-3, 4)), (0, 1)), (5, 5))
    shadows = (beside > 0.15) / (1 + np.exp((7.5 - error_level * (2 * noise(4) + 2 * beside)).clip(-20, 20)))
    light = (noise(14) * error_level - 2.6).clip(0, 1)
    mask = (np.maximum(np.maximum(found, shadows), light) * 255 + 0.5).astype(np.uint8)
    return mask * (mask > MIN_CHANGE_LEVEL)


def _noise(rng: np.random.Generator, size_wh: Size, grain_px: float) -> Floats:
    coarse = rng.standard_normal((int(size_wh[1] / grain_px) + 2, int(size_wh[0] / grain_px) + 2), np.float32)
    return cv2.resize(coarse, size_wh, interpolation=cv2.INTER_CUBIC)
