"""One camera's blur, flicker and noise, and its H.264 video."""

from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks.day.xray_room import SIZE_WH_PX
from training.photos import Picture

FPS = 5
BLUR_PX = 0.55
NOISE_SAMPLES = 4_000_000


@cache
def _unit_noise() -> NDArray[np.float32]:
    """Drawn once, and read from a random place for each picture."""
    return np.random.default_rng(0).standard_normal(NOISE_SAMPLES, np.float32)


class Film:
    def __init__(self, path: Path, rng: np.random.Generator, noise: float) -> None:
        self._rng, self._noise, self._bands = rng, noise, rng.uniform(1.5, 3.5)
        self._container = av.open(str(path), "w")
        options = {"preset": "ultrafast", "crf": "25", "threads": "1"}
        width, height = SIZE_WH_PX
        self._stream = self._container.add_stream("h264", FPS, options, width=width, height=height, pix_fmt="yuv420p")
        self._stream.codec_context.colorspace = 6  # BT.601, as OpenCV converts

    def add(self, rgba: Picture, flicker: float = 0.0) -> None:
        height = len(rgba)
        if flicker:
            # A rolling shutter turns flicker into bands, which are elsewhere in each picture.
            wave = np.sin(2 * np.pi * (np.linspace(0, self._bands, height) + self._rng.random()), dtype=np.float32)
            rgba = cv2.convertScaleAbs(rgba * (1 + flicker * wave)[:, None, None]).astype(np.uint8)
        planes = cv2.cvtColor(rgba, cv2.COLOR_RGBA2YUV_I420).astype(np.uint8)
        planes[:height] = cv2.GaussianBlur(planes[:height], (3, 3), BLUR_PX)
        for part, sigma in ((planes[:height], self._noise), (planes[height:], self._noise / 2)):
            noise = _unit_noise()[self._rng.integers(NOISE_SAMPLES - part.size) :][: part.size].reshape(part.shape)
            part[:] = cv2.addWeighted(part, 1, noise, sigma, 0, dtype=cv2.CV_8U)
        self._container.mux(self._stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))

    def close(self) -> None:
        self._container.mux(self._stream.encode(None))
        self._container.close()
