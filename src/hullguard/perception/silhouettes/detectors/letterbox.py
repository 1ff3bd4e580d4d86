"""Where a picture lies in a model's input."""

from dataclasses import dataclass

import numpy as np

from hullguard.core.arrays import Array, Picture, Size
from hullguard.geometry.resize import resized

PADDING_GREY = 114  # what YOLO is trained with


@dataclass(frozen=True)
class Letterbox:
    input_wh: Size
    content_wh: Size  # the part that the picture fills, in the middle

    @classmethod
    def fitting(cls, picture: Picture, input_wh: Size) -> "Letterbox":
        """As large as fits without distortion."""
        height, width = picture.shape[:2]
        scale = min(input_wh[0] / width, input_wh[1] / height)
        return cls(input_wh, (max(round(width * scale), 1), max(round(height * scale), 1)))

    def content(self, image: Array) -> Array:
        """A view of an image of the input's size, without the padding. It spans exactly the picture."""
        width, height = self.content_wh
        left, top = (self.input_wh[0] - width) // 2, (self.input_wh[1] - height) // 2
        return image[top : top + height, left : left + width]

    def apply(self, picture: Picture) -> Picture:
        padded = np.full((*self.input_wh[::-1], 3), PADDING_GREY, np.uint8)
        self.content(padded)[:] = resized(picture, self.content_wh)
        return padded
