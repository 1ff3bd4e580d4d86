"""YOLACT and YOLACT++ (Bolya and others), as `export_yolact` writes them."""

from pathlib import Path

import numpy as np

from hullguard.core.arrays import Mask, Picture
from hullguard.geometry.resize import resized
from hullguard.perception.failures import check_finite
from hullguard.perception.silhouettes.detectors.classes import Classes, class_numbers
from hullguard.perception.silhouettes.detectors.detector import Detector
from hullguard.perception.silhouettes.detectors.instances import Canvas, best_candidates, corners, suppress_overlaps
from hullguard.perception.silhouettes.detectors.model_file import Family, ModelFile

FAMILY = Family("a YOLACT", 550, (123.68, 116.78, 103.94), (58.40, 57.12, 57.38))
MAX_OVERLAP = 0.5
CENTRE_VARIANCE, SIZE_VARIANCE = 0.1, 0.2  # the units of a box's offsets from its prior


class YolactSegmenter(Detector):
    def __init__(self, path: Path, classes: Classes, floor: float, views: int) -> None:
        self._model = model = ModelFile(path, FAMILY, views)
        self._floor = floor
        match model.shapes:
            case [(1, boxes, 4), (1, scored, count), (1, mixed, weights), (*_, priors, 4), (1, _, _, prototypes)] if (
                boxes == scored == mixed == priors and weights == prototypes
            ):
                self._classes = class_numbers(classes, model.names, count, path)
            case _:
                raise model.wrong_outputs("offsets, scores, coefficients, priors and prototypes")

    def mask(self, picture: Picture) -> Mask:
        offsets, by_class, coefficients, priors, prototypes = self._model(resized(picture, self._model.size_wh))
        rows, classes, scores = best_candidates(self._model.checked_scores(by_class[0][:, self._classes]), self._floor)
        offsets, priors = offsets[0, rows], priors.reshape(-1, 4)[rows]
        centres = priors[:, :2] + CENTRE_VARIANCE * offsets[:, :2] * priors[:, 2:]
        boxes = corners(np.hstack([centres, priors[:, 2:] * np.exp(SIZE_VARIANCE * offsets[:, 2:])]))
        check_finite([boxes], self._model.path)
        kept = suppress_overlaps(boxes, scores, classes, MAX_OVERLAP)
        # YOLACT crops a mask one prototype cell outside its box.
        _, height, width, _ = prototypes.shape
        crops = boxes[kept] + np.array([-1, -1, 1, 1]) / (width, height, width, height)
        canvas = Canvas(self._model.size_wh, self._model.path)
        canvas.fill_prototypes(crops, scores[kept], coefficients[0, rows[kept]], np.moveaxis(prototypes[0], 2, 0))
        return canvas.mask
