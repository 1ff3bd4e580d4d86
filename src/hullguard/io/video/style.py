"""Colours and lettering."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from hullguard.core.arrays import Array, Mask, Picture

Colour = tuple[int, int, int]
PAGE: Colour = (13, 17, 23)
PANEL: Colour = (22, 28, 37)
FLOOR: Colour = (33, 42, 54)
GRID_LINE: Colour = (52, 64, 80)
TEXT: Colour = (232, 237, 243)
MUTED: Colour = (139, 152, 168)
FURNITURE: Colour = (92, 106, 126)
ROBOT: Colour = (226, 232, 240)
KEEP_OUT: Colour = (255, 176, 59)
ALARM: Colour = (255, 99, 99)
ACTIONS: dict[str, Colour] = {"run": (74, 222, 128), "slow": (250, 204, 21), "stop": ALARM}
SILHOUETTE: Colour = (120, 220, 255)
PEOPLE = [(46, 214, 190), (255, 110, 170), (110, 165, 255), (180, 225, 80), (190, 140, 255), (255, 135, 95)]


@dataclass(frozen=True)
class Box:
    left: int
    top: int
    width: int
    height: int

    def of(self, picture: Picture) -> Picture:
        return picture[self.top : self.top + self.height, self.left : self.left + self.width]


def person_colour(identity: int) -> Colour:
    return PEOPLE[(identity - 1) % len(PEOPLE)]


def plain(size_wh: tuple[int, int], colour: Colour) -> Picture:
    return np.tile(np.array([colour] * size_wh[0], np.uint8), (size_wh[1], 1, 1))


def tint(picture: Picture, mask: Mask, colour: Colour, strength: float = 1.0) -> None:
    left, top, width, height = cv2.boundingRect(mask)
    if width:
        box = Box(left, top, width, height)
        share = box.of(mask) * np.float32(strength / 255)
        box.of(picture)[:] = cv2.blendLinear(plain((width, height), colour), box.of(picture), share, 1 - share)


def outline(picture: Picture, mask: Mask, colour: Colour, thickness: int = 1) -> None:
    contours = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_TC89_KCOS)[0]
    cv2.polylines(picture, contours, True, colour, thickness, cv2.LINE_AA)


@lru_cache(maxsize=8)
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@lru_cache(maxsize=256)
def _lettering(text: str, size: int) -> Array:
    image = Image.new("L", (int(_font(size).getlength(text)) + 2, size * 4 // 3))
    ImageDraw.Draw(image).text((0, 0), text, 255, _font(size))
    return np.asarray(image)


def write(
    picture: Picture,
    text: str,
    at: tuple[float, float],
    size: int = 16,
    colour: Colour = TEXT,
    align: float = 0.0,
    plate: Colour | None = None,
) -> int:
    """`at` is a point of the top edge: its left end for `align` 0, its right for 1. Returns the text's width."""
    letters = _lettering(" ".join(text.split())[:160], size)
    if plate:
        letters = np.pad(letters, ((2, 2), (7, 6)))
    letters = letters[: picture.shape[0], : picture.shape[1]]
    height, width = letters.shape
    left = int(np.clip(at[0] - align * width, 0, picture.shape[1] - width))
    region = Box(left, int(np.clip(at[1], 0, picture.shape[0] - height)), width, height).of(picture)
    if plate:
        tint(region, np.full_like(letters, 255), plate, 0.85)
    tint(region, letters, colour)
    return int(width)
