"""The change network's input: how a picture differs from the empty view. Training and the guard share this code."""

import cv2
import numpy as np

from hullguard.core.arrays import Array, Floats, Mask, Picture
from hullguard.core.compute import kernel
from hullguard.perception.parameters import MONOCHROME_LEVELS, MONOCHROME_SHARE

PLANES = 8
# Light multiplies, so pictures are compared as logarithms. The offset keeps the noise of dark pixels from dominating.
LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + 6)


def is_monochrome(picture: Picture) -> bool:
    colour, level = _colourfulness(picture)
    return colour < min(MONOCHROME_LEVELS, MONOCHROME_SHARE * level)


def relit(empty: Picture, picture: Picture, compared: Mask) -> Picture:
    """The empty view under the picture's exposure and white balance, judged where `compared` is not 0."""
    if is_monochrome(picture):
        empty = cv2.cvtColor(cv2.cvtColor(empty, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return cv2.transform(empty, np.diag(exposure_gain(picture, empty, compared)))


def difference_planes(picture: Picture, empty: Picture, compared: Mask) -> Array:
    """uint8 (height, width, PLANES): the picture, its ratios to the empty view in brightness and in two colours, the
    empty view's brightness, and the fine detail of the brightness ratio. Where `compared` is 0, nothing differs."""
    ratios = np.empty((3, *compared.shape), np.float32)
    _log_ratios(picture.reshape(-1, 3), empty.reshape(-1, 3), compared.ravel(), LOGARITHMS, ratios.reshape(3, -1))
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    cv2.copyTo(cv2.cvtColor(empty, cv2.COLOR_RGB2GRAY), compared, grey)
    brightness, red, blue = ratios
    detail = cv2.subtract(brightness, cv2.blur(brightness, (7, 7)))
    planes = [_companded(plane, knee) for plane, knee in ((brightness, 0.35), (red, 0.2), (blue, 0.2), (detail, 0.15))]
    return _interleaved(picture.reshape(-1, 3), grey.ravel(), *planes).reshape(*compared.shape, PLANES)


@kernel
def _colourfulness(picture: Picture) -> tuple[float, float]:
    """The mean difference between its colours, and its mean level."""
    total, level, count = 0.0, 0.0, 0
    for y in range(0, len(picture), 4):
        for x in range(0, picture.shape[1], 4):
            red, green, blue = np.float32(picture[y, x, 0]), np.float32(picture[y, x, 1]), np.float32(picture[y, x, 2])
            total += float(abs(red - green) + abs(blue - green))
            level, count = level + float(green), count + 1
    return total / (2 * count), level / count


@kernel
def exposure_gain(picture: Picture, empty: Picture, compared: Mask) -> Floats:
    """For each colour, the median ratio of the picture to the empty view."""
    counts, total, gain = np.zeros((3, 2048), np.int32), 0, np.ones(3, np.float32)
    for y in range(0, len(picture), 4):
        for x in range(0, picture.shape[1], 4):
            if compared[y, x]:
                total += 1
                for c in range(3):
                    counts[c, min(int(256 * (picture[y, x, c] + 1.0) / (empty[y, x, c] + 1.0) + 0.5), 2047)] += 1
    for c in range(3 if total > 20 else 0):
        step, below = 0, counts[c, 0]
        while 2 * below < total:
            step += 1
            below += counts[c, step]
        gain[c] = max(step, 1) / 256
    return gain


@kernel
def _log_ratios(now: Array, before: Array, compared: Array, logarithms: Floats, out: Floats) -> None:
    for n in range(len(now)):
        weight = np.float32(compared[n] != 0)
        red = (logarithms[now[n, 0]] - logarithms[before[n, 0]]) * weight
        green = (logarithms[now[n, 1]] - logarithms[before[n, 1]]) * weight
        blue = (logarithms[now[n, 2]] - logarithms[before[n, 2]]) * weight
        out[0, n], out[1, n], out[2, n] = (red + green + green + blue) * np.float32(0.25), red - green, blue - green


@kernel
def _companded(plane: Floats, knee: float) -> Array:
    """To bytes, with fine steps near zero, where camouflage is decided."""
    flat, out = plane.ravel(), np.empty(plane.size, np.uint8)
    for n in range(len(flat)):
        out[n] = np.uint8(np.int32(np.float32(128.5) + np.float32(127) * flat[n] / (abs(flat[n]) + np.float32(knee))))
    return out


@kernel
def _interleaved(rgb: Array, grey: Array, brightness: Array, red: Array, blue: Array, detail: Array) -> Array:
    out = np.empty((len(rgb), PLANES), np.uint8)
    for n in range(len(rgb)):
        out[n, 0], out[n, 1], out[n, 2], out[n, 3] = rgb[n, 0], rgb[n, 1], rgb[n, 2], brightness[n]
        out[n, 4], out[n, 5], out[n, 6], out[n, 7] = red[n], blue[n], grey[n], detail[n]
    return out
