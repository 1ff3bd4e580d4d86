"""SSD detectors, such as MobileNetV3 + SSD. A silhouette is a filled box."""

from pathlib import Path

import numpy as np

from hullguard.core.arrays import Array, Floats, Mask, Picture
from hullguard.geometry.resize import resized
from hullguard.perception.failures import check_finite
from hullguard.perception.silhouettes.detectors.classes import Classes, class_numbers
from hullguard.perception.silhouettes.detectors.detector import Detector
from hullguard.perception.silhouettes.detectors.instances import Canvas, best_candidates, suppress_overlaps
from hullguard.perception.silhouettes.detectors.model_file import Family, ModelFile

FAMILY = Family("an SSD", 224, (127.5, 127.5, 127.5), (127.5, 127.5, 127.5))
MAX_OVERLAP = 0.55  # torchvision's
TENSORFLOW_COCO_CLASSES = 90


class SsdSegmenter(Detector):
    def __init__(self, path: Path, classes: Classes, floor: float, views: int) -> None:
        self._model = model = ModelFile(path, FAMILY, views)
        self._floor = floor
        count = len(model.names) or TENSORFLOW_COCO_CLASSES
        self._order: tuple[int, ...] | None  # of boxes, classes, scores and count among the outputs
        match model.shapes:
            case [(1, _, 4), (1, _), (1, _), (1,)]:  # TensorFlow 1
                self._order = 0, 1, 2, 3
            case [(1, _), (1, _, 4), (1,), (1, _)]:  # TensorFlow 2
                self._order = 1, 3, 0, 2
            case [(1, boxes, 4), (1, scored, count)] if boxes == scored:  # every anchor, from torchvision
                self._order = None
            case _:
                raise model.wrong_outputs("boxes and scores, or boxes, classes, scores and a count")
        self._classes = class_numbers(classes, model.names, count, path)

    def mask(self, picture: Picture) -> Mask:
        outputs = [output[0] for output in self._model(resized(picture, self._model.size_wh))]
        canvas = Canvas(self._model.size_wh, self._model.path)
        if self._order:
            canvas.fill_boxes(*self._finished(*(outputs[index] for index in self._order)))
        else:
            canvas.fill_boxes(*self._from_anchors(*outputs))
        return canvas.mask

    def _finished(self, boxes_yx: Array, classes: Array, scores: Array, count: Array) -> tuple[Floats, Floats]:
        check_finite([count], self._model.path)
        filled = slice(int(count))  # the rows after these hold whatever was there before
        check_finite([boxes_yx[filled], classes[filled]], self._model.path)
        scores = self._model.checked_scores(scores[filled])
        kept = (scores >= self._floor) & np.isin(np.rint(classes[filled]), self._classes)
        return boxes_yx[filled][kept][:, [1, 0, 3, 2]], scores[kept]

    def _from_anchors(self, boxes: Array, by_class: Array) -> tuple[Floats, Floats]:
        rows, classes, scores = best_candidates(self._model.checked_scores(by_class[:, self._classes]), self._floor)
        check_finite([boxes], self._model.path)
        if np.median(boxes[:, 2:]) > 4:
            raise self._model.wrong_kind("its boxes are in pixels, not shares of the picture")
        boxes = boxes[rows].clip(0, 1)
        kept = suppress_overlaps(boxes, scores, classes, MAX_OVERLAP)
        return boxes[kept], scores[kept]
