"""A ChArUco board: its geometry, and the page that prints it."""

import re
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO

import cv2
import numpy as np
from PIL import Image, ImageDraw

from hullguard.core.arrays import Array, Floats
from hullguard.errors import CalibrationError

MARKER_SHARE = 0.75  # of a square's side
MARGIN_M = 0.02  # white paper around the squares
PRINT_SQUARE_PX = 480
_DICTIONARIES = {name[5:].lower(): getattr(cv2.aruco, name) for name in dir(cv2.aruco) if name.startswith("DICT_")}


@dataclass(frozen=True)
class Board:
    """Its frame has the origin in the middle, x to the right, y to the top and z out of the printed side."""

    columns: int = 7
    rows: int = 5
    square_m: float = 0.11
    dictionary: str = "4x4_50"

    @classmethod
    def parse(cls, squares: str, square_mm: float, dictionary: str) -> "Board":
        counts = re.fullmatch(r"(\d+)x(\d+)", squares.lower())
        if not counts or not all(3 <= int(count) <= 24 for count in counts.groups()):
            raise CalibrationError(f"--squares {squares}: give the columns and rows, 3 to 24 each, such as 7x5.")
        if not 5 <= square_mm <= 500:
            raise CalibrationError(f"--square-mm {square_mm:g}: give a square's side in millimetres, 5 to 500.")
        name = dictionary.lower().removeprefix("dict_")
        if name not in _DICTIONARIES:
            raise CalibrationError(f"--dictionary {dictionary}: choose from {', '.join(sorted(_DICTIONARIES))}.")
        board = cls(int(counts[1]), int(counts[2]), square_mm / 1000, name)
        if board.columns * board.rows // 2 > len(board.markers.bytesList):
            raise CalibrationError(f"--dictionary {dictionary} has too few markers for {squares} squares.")
        return board

    @property
    def options(self) -> str:
        squares = f"{self.columns}x{self.rows}"
        return f"--squares {squares} --square-mm {self.square_m * 1000:g} --dictionary {self.dictionary}"

    @property
    def markers(self) -> cv2.aruco.Dictionary:
        return cv2.aruco.getPredefinedDictionary(_DICTIONARIES[self.dictionary])

    @cached_property
    def corners_m(self) -> Floats:
        """(n, 3): the inner corners, by their ids."""
        row, column = np.indices((self.rows - 1, self.columns - 1)).reshape(2, -1) + 1
        return np.column_stack([column - self.columns / 2, self.rows / 2 - row, 0 * row]) * self.square_m

    def layout(self, legacy: bool = False) -> cv2.aruco.CharucoBoard:
        """Before OpenCV 4.6, a board with an even number of rows began with a white square: that is `legacy`."""
        layout = cv2.aruco.CharucoBoard((self.columns, self.rows), 1.0, MARKER_SHARE, self.markers)
        layout.setLegacyPattern(legacy)
        return layout

    def image(self, square_px: int, margin_px: int, legacy: bool = False) -> Array:
        squares = self.layout(legacy).generateImage((self.columns * square_px, self.rows * square_px))
        return np.pad(squares, margin_px, constant_values=255)

    def pdf(self) -> bytes:
        """One page, at true size."""
        px_per_m = PRINT_SQUARE_PX / self.square_m
        margin_px = round(MARGIN_M * px_per_m)
        page = Image.fromarray(self.image(PRINT_SQUARE_PX, margin_px))
        at = margin_px, page.height - margin_px // 2
        font_px = min(margin_px / 4, page.width / 60)
        ImageDraw.Draw(page).text(at, f"Print at 100%.   {self.options}", fill=0, font_size=font_px)
        file = BytesIO()
        page.convert("1", dither=Image.Dither.NONE).save(file, "PDF", resolution=px_per_m * 0.0254)
        return file.getvalue()
