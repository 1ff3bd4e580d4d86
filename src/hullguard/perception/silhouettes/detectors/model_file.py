"""An exported detector, ONNX or TFLite, as a function from a picture to its outputs."""

import ast
import json
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from hullguard.core.arrays import Array, Picture, Point, Size
from hullguard.core.files import read_text
from hullguard.errors import ModelError
from hullguard.perception.failures import check_finite, reported
from hullguard.perception.inference import Network, read_model
from hullguard.perception.silhouettes.detectors.litert import LiteNetwork

_DEPTHS = {"uint8": cv2.CV_8U, "int8": cv2.CV_8S, "float32": cv2.CV_32F}


@dataclass(frozen=True)
class Family:
    """What a kind of model expects: (pixel - mean) / spread, in RGB order."""

    name: str  # with its article
    side_px: int  # for a file that leaves its size open
    mean: Point
    spread: Point


class ModelFile:
    def __init__(self, path: Path, family: Family, callers: int) -> None:
        """`callers` is the number of pictures that come at once."""
        self.path, self._family = path, family
        self._network: Callable[[Array], list[Array]]
        if path.suffix.lower() == ".tflite":
            self._open_tflite(callers)
        elif path.suffix.lower() == ".onnx":
            self._open_onnx(callers)
        else:
            raise ModelError(f"{path}: not an .onnx or .tflite file. Export it as docs/silhouettes.md shows.")
        if (listed := path.with_suffix(".names")).is_file():
            self.names = _by_number(read_text(listed).splitlines())
        # Files often leave the shapes of their outputs open, so one run finds them.
        self.shapes = [output.shape for output in self(np.zeros((*self.size_wh[::-1], 3), np.uint8))]

    def __call__(self, picture: Picture) -> list[Array]:
        """The outputs for a picture of `size_wh`. They stay valid until this thread calls again."""
        planes = np.empty((3, *picture.shape[:2]), self._dtype)
        for channel, gain, bias, plane in zip(cv2.split(picture), self._gains, self._biases, planes, strict=True):
            # Scales, rounds and converts in one vectorised pass.
            cv2.addWeighted(channel, gain, channel, 0, bias, plane, _DEPTHS[self._dtype])
        batch = cv2.merge(list(planes)) if self.channels_last else planes
        return [output.astype(np.float32, copy=False) for output in self._network(batch[None])]

    def wrong_kind(self, problem: str) -> ModelError:
        return ModelError(f"{self.path}: not {self._family.name} model: {problem}. See docs/silhouettes.md.")

    def wrong_outputs(self, expected: str) -> ModelError:
        return self.wrong_kind(f"it gives {', '.join(str(list(s)) for s in self.shapes)}, not {expected}")

    def checked_scores(self, scores: Array) -> Array:
        check_finite([scores], self.path)
        if scores.size and not (scores.min() >= -0.01 and scores.max() <= 1.01):  # quantisation overshoots a little
            raise self.wrong_kind("its confidences are not between 0 and 1")
        return scores

    def _open_onnx(self, callers: int) -> None:
        model = read_model(self.path)
        shapes = [[s.get_length() if s.is_static else -1 for s in port.partial_shape] for port in model.inputs]
        self._network = Network(model, self._settle_input(shapes), callers)
        keys = [key for key in ("names", "task") if model.has_rt_info(["framework", key])]
        self._take_metadata({key: model.get_rt_info(["framework", key]).astype(str) for key in keys})
        self._settle_scaling(model.input().element_type.to_dtype())

    def _open_tflite(self, callers: int) -> None:
        self._network = network = LiteNetwork(self.path, callers)
        self._settle_input([port["shape"].tolist() for port in network.inputs])
        with reported(self.path, "its metadata is damaged"):
            self._take_metadata(_zipped_metadata(self.path))
        self._settle_scaling(network.inputs[0]["dtype"], *network.inputs[0]["quantization"])

    def _settle_input(self, shapes: list[list[int]]) -> tuple[int, ...]:
        if len(shapes) != 1 or len(shapes[0]) != 4 or 3 not in shapes[0][1::2] or shapes[0][0] > 1:
            raise self.wrong_kind(f"it takes {', '.join(map(str, shapes))}, not one RGB picture")
        self.channels_last = shapes[0][1] != 3
        sides = shapes[0][1:3] if self.channels_last else shapes[0][2:]
        height, width = (side if side > 0 else self._family.side_px for side in sides)
        self.size_wh: Size = width, height
        return (1, height, width, 3) if self.channels_last else (1, 3, height, width)

    def _settle_scaling(self, dtype: Any, step: float = 0.0, zero: int = 0) -> None:
        """The input is pixel x gain + bias. `step` and `zero` are those of a quantised input."""
        gains = 1 / np.array(self._family.spread)
        biases = -gains * self._family.mean
        if dtype == np.uint8:  # such models normalise for themselves
            gains, biases = np.ones(3), np.zeros(3)
        elif dtype == np.int8 and step:
            gains, biases = gains / step, biases / step + zero
        elif np.issubdtype(dtype, np.floating):
            dtype = np.float32
        else:
            raise self.wrong_kind(f"it takes {np.dtype(dtype)}, not float, uint8 or quantised int8")
        self._dtype, self._gains, self._biases = np.dtype(dtype).name, gains.tolist(), biases.tolist()

    def _take_metadata(self, metadata: dict[str, Any]) -> None:
        self.task: str | None = metadata.get("task")
        names = metadata.get("names", {})
        with reported(self.path, "its class names are damaged"):
            self.names = _by_number(ast.literal_eval(names) if isinstance(names, str) else names)


def _by_number(names: Any) -> dict[int, str]:
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {int(number): str(name).strip() for number, name in pairs}


def _zipped_metadata(path: Path) -> dict[str, Any]:
    """Exporters append a zip archive to a TFLite file: Ultralytics' has one JSON file, TensorFlow's a label list."""
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            text = archive.read(name).decode(errors="replace")
            if text.startswith("{"):
                return json.loads(text) if name.endswith(".json") else ast.literal_eval(text)
            if "label" in name:
                return {"names": text.splitlines()}
    return {}
