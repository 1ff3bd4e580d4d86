"""The change network: it marks whatever stands in front of the empty view. docs/model-card.md describes it."""

from collections.abc import Collection
from pathlib import Path

import cv2

from hullguard.core.arrays import Mask, Picture, Size
from hullguard.perception.difference import PLANES, difference_planes, relit
from hullguard.perception.inference import Network, read_model, to_mask
from hullguard.perception.parameters import MIN_CHANGE_LEVEL

WEIGHTS = Path(__file__).with_name("change.onnx")


class ChangeNetwork:
    def __init__(self, sizes: Collection[Size], weights: Path = WEIGHTS) -> None:
        """`sizes` has one entry for each camera. Their sides are multiples of 16."""
        model = read_model(weights)
        self._networks = {(h, w): Network(model, (1, h, w, PLANES), len(sizes)) for w, h in set(sizes)}

    def mask(self, picture: Picture, empty: Picture, compared: Mask) -> Mask:
        """255 where something is surely there. It means nothing where `compared` is 0. Any thread may ask."""
        planes = difference_planes(picture, relit(empty, picture, compared), compared)
        mask = to_mask(self._networks[len(picture), picture.shape[1]](planes[None])[0][0, 0])
        return cv2.threshold(mask, MIN_CHANGE_LEVEL, 0, cv2.THRESH_TOZERO)[1]
