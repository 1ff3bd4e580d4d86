"""YOLO exports: instance masks from a segmentation model, filled boxes from a detection model."""

import math
from enum import Enum, auto
from pathlib import Path

import numpy as np

from hullguard.core.arrays import Array, Floats, Ints, Mask, Picture
from hullguard.perception.failures import check_finite
from hullguard.perception.silhouettes.detectors.classes import Classes, class_numbers
from hullguard.perception.silhouettes.detectors.detector import Detector
from hullguard.perception.silhouettes.detectors.instances import Canvas, best_candidates, corners, suppress_overlaps
from hullguard.perception.silhouettes.detectors.letterbox import Letterbox
from hullguard.perception.silhouettes.detectors.model_file import Family, ModelFile

FAMILY = Family("a YOLO detection or segmentation", 640, (0, 0, 0), (255, 255, 255))
MAX_OVERLAP = 0.7
_STRIDES = ((8, 16, 32), (8, 16, 32, 64), (4, 8, 16, 32))


class _Layout(Enum):
    """What a candidate holds. Mask coefficients follow in each."""

    COLUMNS = auto()  # v8 to 12: centre, size, a score for each class
    OBJECTNESS = auto()  # v5 and v7: centre, size, objectness, a score for each class
    FINISHED = auto()  # v10, 26, and exports with NMS: corners, score, class


class YoloSegmenter(Detector):
    def __init__(self, path: Path, classes: Classes, floor: float, views: int) -> None:
        self._model = model = ModelFile(path, FAMILY, views)
        self._floor = floor
        if model.task not in (None, "detect", "segment"):
            raise model.wrong_kind(f"its task is {model.task!r}")
        self._layout, count = self._recognise()
        self._classes = np.array(class_numbers(classes, model.names, count, path))

    def _recognise(self) -> tuple[_Layout, int]:
        """The layout, and the number of classes."""
        model = self._model
        shapes = sorted(model.shapes, key=len)
        if [len(shape) for shape in shapes] in ([3], [3, 4]):
            width, height = model.size_wh
            cells = [sum(math.ceil(width / s) * math.ceil(height / s) for s in strides) for strides in _STRIDES]
            coefficients = shapes[1][3 if model.channels_last else 1] if shapes[1:] else 0
            _, rows, columns = shapes[0]
            if rows / 3 in cells and columns > 5 + coefficients:
                return _Layout.OBJECTNESS, columns - 5 - coefficients
            if columns in cells and rows > 4 + coefficients:
                return _Layout.COLUMNS, rows - 4 - coefficients
            if columns == 6 + coefficients:
                return _Layout.FINISHED, len(model.names) or 80
        raise model.wrong_outputs("a table such as [1, 84, 8400] or [1, 300, 6], and prototypes for masks")

    def mask(self, picture: Picture) -> Mask:
        size_wh = self._model.size_wh
        letterbox, canvas = Letterbox.fitting(picture, size_wh), Canvas(size_wh, self._model.path)
        table, *rest = (output[0] for output in sorted(self._model(letterbox.apply(picture)), key=np.ndim))
        table = table.T if self._layout is _Layout.COLUMNS else table
        rows, boxes, scores = self._instances(table)
        if boxes.max(initial=0) > 4:  # ONNX exports give pixels, TFLite exports shares of the input
            boxes = boxes / (size_wh * 2)
        if rest:
            prototypes = np.moveaxis(rest[0], 2, 0) if self._model.channels_last else rest[0]
            canvas.fill_prototypes(boxes, scores, table[rows, -len(prototypes) :], prototypes)
        else:
            canvas.fill_boxes(boxes, scores)
        return np.ascontiguousarray(letterbox.content(canvas.mask))

    def _instances(self, table: Array) -> tuple[Ints, Floats, Floats]:
        """Their rows in the table, corners and scores."""
        if self._layout is _Layout.FINISHED:
            by_class = table[:, 4:5] * (np.rint(table[:, 5:6]) == self._classes)
        elif self._layout is _Layout.OBJECTNESS:
            by_class = table[:, 4:5] * table[:, 5 + self._classes]
        else:
            by_class = table[:, 4 + self._classes]
        rows, classes, scores = best_candidates(self._model.checked_scores(by_class), self._floor)
        check_finite([table if self._layout is _Layout.FINISHED else table[rows]], self._model.path)
        if self._layout is _Layout.FINISHED:
            return rows, table[rows, :4], scores
        boxes = corners(table[rows, :4])
        kept = suppress_overlaps(boxes, scores, classes, MAX_OVERLAP)
        return rows[kept], boxes[kept], scores[kept]
