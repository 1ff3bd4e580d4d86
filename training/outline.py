"""Model-label PHOTOS/<source>/unlabelled/*.jpg with SAM 2, which outlines the person in each box. It can be resumed.

Unlike `training.label`, it teaches the person network people whom that network misses. NAME.txt beside a photo lists
the boxes, one a line: left top right bottom, as shares of its sides. Where there is no such file, DETR finds them.
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from transformers import Pipeline, Sam2Model, Sam2Processor, pipeline

from training.label import LEAST_BOX_SHARE
from training.photos import PERSON, UNKNOWN, Picture, read_picture, write_photo
from training.train import DEVICE

OUTLINER, DETECTOR = "facebook/sam2.1-hiera-tiny", "facebook/detr-resnet-50"
SURE_BOX, POSSIBLE_BOX = 0.9, 0.3
SURE_LOGIT = 1.0
Boxes = NDArray[np.float64]


@cache
def _detector() -> Pipeline:
    detector = pipeline("object-detection", DETECTOR, device=DEVICE, dtype=torch.bfloat16)
    detector.image_processor.size = {"shortest_edge": 400, "longest_edge": 640}
    return detector


def detected(rgb: Picture) -> tuple[Boxes, Boxes]:
    """The boxes that surely hold a person, and those that may, in pixels."""
    found = [its for its in _detector()(Image.fromarray(rgb), threshold=POSSIBLE_BOX) if its["label"] == "person"]
    boxes = np.array([[its["box"][side] for side in ("xmin", "ymin", "xmax", "ymax")] for its in found], float)
    sure = np.array([its["score"] >= SURE_BOX for its in found], bool)
    return boxes[sure].reshape(-1, 4), boxes[~sure].reshape(-1, 4)


class Outliner:
    def __init__(self) -> None:
        self._model = Sam2Model.from_pretrained(OUTLINER).to(DEVICE, torch.bfloat16).eval()
        self._processor = Sam2Processor.from_pretrained(OUTLINER)

    @torch.no_grad()
    def logits(self, rgb: Picture, boxes_px: Boxes) -> NDArray[np.float32]:
        """(boxes, height, width)"""
        inputs = self._processor(images=rgb, input_boxes=[boxes_px.tolist()], return_tensors="pt")
        masks = self._model(**inputs.to(DEVICE, torch.bfloat16), multimask_output=False).pred_masks.float()
        return self._processor.post_process_masks(masks.cpu(), [rgb.shape[:2]], binarize=False)[0][:, 0].numpy()


def mask_from(logits: NDArray[np.float32], boxes_px: Boxes, doubtful_px: Boxes) -> Picture:
    """Unknown at the outlines, in doubtful boxes, and in boxes that are hardly filled, so that no miss is taught."""
    best = logits.max(axis=0)
    mask = np.where(best > -SURE_LOGIT, UNKNOWN, 0).astype(np.uint8)
    for number, (left, top, right, bottom) in enumerate(np.vstack([boxes_px, doubtful_px]).clip(0).astype(int)):
        inside = np.s_[top : bottom + 1, left : right + 1]
        if number >= len(logits) or np.mean(logits[number][inside] > 0) < LEAST_BOX_SHARE:
            mask[inside] = UNKNOWN
    mask[best > SURE_LOGIT] = PERSON
    return mask


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    outliner = Outliner()
    for path in sorted(parser.parse_args().photos.glob("*/unlabelled/*.jpg")):
        target, box_file = path.parent.with_name("model-labelled") / path.name, path.with_suffix(".txt")
        if target.exists():
            continue
        rgb = read_picture(path)
        if box_file.exists():
            boxes, doubtful = np.loadtxt(box_file).reshape(-1, 4) * np.tile(rgb.shape[1::-1], 2), np.empty((0, 4))
        else:
            boxes, doubtful = detected(rgb)
        if len(boxes):
            write_photo(target, rgb, mask_from(outliner.logits(rgb, boxes), boxes, doubtful))


if __name__ == "__main__":
    main()
