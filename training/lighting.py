"""What cheap cameras and bad light do to a picture."""

import cv2
import numpy as np

from training.photos import Picture


def recolour(rng: np.random.Generator, rgb: Picture, strength: float = 1.0) -> Picture:
    """Saturation, hue, white balance, exposure and contrast; now and then monochrome."""
    grey = np.full((3, 3), 1 / 3)
    saturation = 0.0 if rng.random() < 0.08 * strength else rng.uniform(0.55, 1.35)
    mixing = grey + saturation * (np.eye(3) - grey)
    if rng.random() < 0.12:
        share = rng.random()
        mixing = (1 - share) * mixing + share * np.roll(mixing, rng.choice([-1, 1]), axis=0)
    gain = np.exp(strength * (rng.uniform(-0.12, 0.12, 3) * (saturation > 0) + rng.uniform(-0.45, 0.3)))
    haze = rng.uniform(0, 0.2) * (rng.random() < 0.2)
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(strength * rng.uniform(-0.35, 0.35))
    table = (255 * (haze + (1 - haze) * levels * gain)).clip(0, 255).astype(np.uint8)
    return cv2.LUT(cv2.transform(rgb, mixing), table[None])


def degrade(rng: np.random.Generator, rgb: Picture) -> Picture:
    """Blur, dimness, sensor noise and compression, each by chance."""
    if rng.random() < 0.2:
        rgb = cv2.GaussianBlur(rgb, (5, 5), rng.uniform(0.3, 1.3), sigmaY=rng.uniform(0.3, 1.3))
    elif rng.random() < 0.1:  # a quick movement
        rgb = cv2.blur(rgb, rng.permutation([1, 2 * rng.integers(2, 5) + 1]).tolist())
    if rng.random() < 0.1:
        rgb = cv2.convertScaleAbs(rgb, alpha=rng.uniform(0.15, 0.6))
    if rng.random() < 0.25:
        reach = rng.integers(2, 11)
        rgb = cv2.add(rgb, rng.integers(-reach, reach + 1, rgb.shape, np.int16), dtype=cv2.CV_8U)
    if rng.random() < 0.12:
        encoded = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 75))])[1]
        rgb = cv2.imdecode(encoded, cv2.IMREAD_COLOR)
    return rgb
