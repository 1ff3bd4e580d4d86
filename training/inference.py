"""Runs an exported network on one core, with the runtime that the product uses."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from hullguard.perception.inference import import_openvino
from training.layers import STRIDE
from training.photos import Picture

# Takes a picture and the longer side to look at it with, in pixels; gives each pixel's probability of a person.
Predictor = Callable[[Picture, int], NDArray[np.float32]]


class Network(ABC):
    @abstractmethod
    def logits(self, rgb: Picture) -> NDArray[np.float32]:
        """At half size, for a picture whose sides are multiples of the stride."""

    def probability(self, rgb: Picture, longer_side_px: int) -> NDArray[np.float32]:
        """At the picture's own size, from a copy that is scaled to `longer_side_px` and padded with black."""
        height, width = rgb.shape[:2]
        scale = longer_side_px / max(height, width)
        rows, columns = (2 * max(round(side * scale / 2), 1) for side in (height, width))
        scaled = cv2.resize(rgb, (columns, rows), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
        padded = cv2.copyMakeBorder(scaled, 0, -rows % STRIDE, 0, -columns % STRIDE, cv2.BORDER_CONSTANT, value=0)
        return expit(cv2.resize(self.logits(padded)[: rows // 2, : columns // 2], (width, height)))


class ExportedNetwork(Network):
    """`taps` names inner tensors that `outputs` gives after the logits."""

    def __init__(self, path: Path, taps: Sequence[str] = ()) -> None:
        if not path.is_file():
            raise SystemExit(f"{path}: no such network.")
        self._path, self._taps, self._core = path, list(taps), import_openvino().Core()
        self._request = lru_cache(maxsize=128)(self._compile)

    def _compile(self, height: int, width: int) -> Any:
        model = self._core.read_model(self._path)
        model.add_outputs(self._taps)
        model.reshape([1, height, width, 3])
        settings = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
        return self._core.compile_model(model, "CPU", settings).create_infer_request()

    def outputs(self, rgb: Picture) -> tuple[NDArray[np.float32], ...]:
        return self._request(*rgb.shape[:2]).infer(rgb[None]).to_tuple()

    def logits(self, rgb: Picture) -> NDArray[np.float32]:
        return self.outputs(rgb)[0][0, 0]
