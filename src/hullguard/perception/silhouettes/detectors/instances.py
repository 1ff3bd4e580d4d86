"""From a detector's candidates to one mask, in which each pixel has the confidence of the best instance on it."""

import cv2
import numpy as np

from hullguard.core.arrays import Array, Bools, Floats, Ints, Mask, Size
from hullguard.perception.failures import check_finite

MAX_CANDIDATES = 3000  # bounds the time that suppression takes on a confused model


def corners(centres_and_sizes: Floats) -> Floats:
    """Rows of x, y, width, height as left, top, right, bottom."""
    centres, sizes = centres_and_sizes[:, :2], centres_and_sizes[:, 2:]
    return np.hstack([centres - sizes / 2, centres + sizes / 2])


def best_candidates(scores: Floats, floor: float) -> tuple[Ints, Ints, Floats]:
    """The row, column and score of each entry of (candidates, classes) that reaches the floor, best first."""
    rows, columns = np.nonzero(scores >= floor)
    found = scores[rows, columns]
    order = np.argsort(-found, kind="stable")[:MAX_CANDIDATES]
    return rows[order], columns[order], found[order]


def suppress_overlaps(boxes: Floats, scores: Floats, classes: Ints, max_overlap: float) -> Ints:
    """The boxes that no better box of their class overlaps by more than `max_overlap`, as intersection over union."""
    # OpenCV keeps classes apart by shifting their boxes, which needs coordinates from zero up.
    origins = boxes[:, :2] - boxes.min(initial=0)
    rectangles = np.hstack([origins, boxes[:, 2:] - boxes[:, :2]]).tolist()
    return np.array(cv2.dnn.NMSBoxesBatched(rectangles, scores.tolist(), classes.tolist(), 0, max_overlap), np.intp)


def mask_values(confidence: Array) -> Mask:
    return np.rint(np.clip(confidence, 0, 1) * 255).astype(np.uint8)


class Canvas:
    """A mask being painted. Boxes are left, top, right, bottom, as shares of its width and height."""

    def __init__(self, size_wh: Size, model: object) -> None:
        self._size, self._model = np.array(size_wh), model  # the model is named in errors
        self.mask: Mask = np.zeros(size_wh[::-1], np.uint8)

    def fill_boxes(self, boxes: Floats, scores: Floats) -> None:
        for box, score in zip(boxes, scores, strict=True):
            self._paint(*self._span(box), score, True)

    def fill_shape(self, logits: Floats, score: float) -> None:
        """Paint where `logits`, which span the canvas at any size, are positive."""
        inside = cv2.resize(logits, self.mask.shape[::-1]) > 0
        self._paint(np.zeros(2, int), self._size, score, inside)

    def fill_prototypes(self, boxes: Floats, scores: Floats, coefficients: Floats, prototypes: Floats) -> None:
        """Paint, inside each box, where its mix of the prototypes (count, height, width) is positive."""
        cells = np.array(prototypes.shape[:0:-1])
        step = cells / self._size
        for box, score, mix in zip(boxes, scores, coefficients, strict=True):
            low, high = self._span(box)
            if (high <= low).any():
                continue
            # Only the cells under the box are mixed, with one more all round for the interpolation.
            first, last = np.maximum(low * step - 1, 0).astype(int), (high * step).astype(int) + 2
            logits = np.einsum("k,kyx->yx", mix, prototypes[:, first[1] : last[1], first[0] : last[0]])
            check_finite([logits], self._model)
            to_cells = np.column_stack([np.diag(step), (low + 0.5) * step - 0.5 - first])
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            fine = cv2.warpAffine(logits, to_cells, (high - low).tolist(), flags=flags, borderMode=cv2.BORDER_REPLICATE)
            self._paint(low, high, score, fine > 0)

    def _span(self, box: Floats) -> tuple[Ints, Ints]:
        """Every pixel that the box touches, so that rounding errs towards a larger person."""
        low, high = np.clip(box, 0, 1).reshape(2, 2) * self._size
        slack_px = 1e-3  # float32 noise on an edge that lies between two pixels
        return np.floor(low + slack_px).astype(int), np.ceil(high - slack_px).astype(int)

    def _paint(self, low: Ints, high: Ints, score: float, inside: Bools | bool) -> None:
        region = self.mask[low[1] : high[1], low[0] : high[0]]
        np.maximum(region, mask_values(np.asarray(score)) * inside, out=region)
