"""Scaling pictures quickly without aliasing."""

import cv2

from hullguard.core.arrays import Array, Size


def resized(image: Array, size_wh: Size) -> Array:
    """Exact halving averages every pixel and is fast; one bilinear step then covers what is left."""
    width, height = size_wh
    while image.shape[1] > 2 * width and image.shape[0] > 2 * height:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    return image if image.shape[1::-1] == size_wh else cv2.resize(image, size_wh, interpolation=cv2.INTER_LINEAR)
