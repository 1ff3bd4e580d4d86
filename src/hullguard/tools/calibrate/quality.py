"""Whether a calibration can be trusted. A fit to few or like pictures has a low error too, so more is checked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hullguard.core.arrays import Floats, Size
from hullguard.tools.calibrate.finder import Sighting
from hullguard.tools.calibrate.floor import Measured

COVERAGE_CELLS = 6  # across and down
MIN_COVERAGE = 0.6
MIN_TILT_DEG = 15.0
MIN_SHARED = 8
MAX_ERROR_SHARE = 0.001  # of the picture's diagonal
MAX_DOUBT_M = 0.01
MAX_SIZE_ERROR = 0.005
MIN_HELD_OUT = 2
_PARTS = [f"{row} {column}" for row in ("top", "middle", "bottom") for column in ("left", "centre", "right")]


def coverage(sightings: Sequence[Sighting], size_wh: Size) -> tuple[float, str]:
    """The share of the picture's cells that a corner has been in, and the parts that lack most."""
    across, down = np.concatenate([np.zeros((0, 2)), *(s.pixels for s in sightings)]).T
    cells = np.histogram2d(down, across, COVERAGE_CELLS, [(0, size_wh[1]), (0, size_wh[0])])[0] > 0
    parts = cells.reshape(3, COVERAGE_CELLS // 3, 3, -1).mean(axis=(1, 3)).ravel()
    emptiest = [_PARTS[n] for n in np.argsort(parts, kind="stable")[:3] if parts[n] < 1]
    return float(cells.mean()), ", ".join(emptiest)


def tilt_deg(normals: Floats) -> float:
    """How much the board's normal varied, in the direction in which it varied least: two standard deviations."""
    if len(normals) < 3:
        return 0.0
    across_the_mean = np.linalg.svd(normals, full_matrices=False)[1][1:]
    return float(np.degrees(2 * across_the_mean.min() / np.sqrt(len(normals))))


@dataclass(frozen=True)
class CameraQuality:
    name: str
    size_wh: Size
    error_px: float
    shared: int  # instants in which another camera saw the board too
    doubt_m: float
    coverage: float
    uncovered: str
    tilt_deg: float
    new_lens: bool
    new_pose: bool = True

    def problems(self) -> list[str]:
        checks = [
            (
                self.coverage >= MIN_COVERAGE or not self.new_lens,
                f"the board covered {self.coverage:.0%} of the picture, under {MIN_COVERAGE:.0%}. "
                f"Show it at the {self.uncovered}.",
            ),
            (
                self.tilt_deg >= MIN_TILT_DEG or not self.new_lens,
                f"the board's tilt varied by {self.tilt_deg:.0f} degrees, under {MIN_TILT_DEG:.0f}. "
                "Tip it up, down, left and right.",
            ),
            (
                self.shared >= MIN_SHARED or not self.new_pose,
                f"it shares {self.shared} views with other cameras, under {MIN_SHARED}. Pause where two see the board.",
            ),
            (
                self.doubt_m <= MAX_DOUBT_M,
                f"its position is uncertain by {self.doubt_m * 1000:.0f} mm, over {MAX_DOUBT_M * 1000:.0f}. "
                "Share views with other cameras in places that lie further apart.",
            ),
            (
                self.error_px <= MAX_ERROR_SHARE * np.hypot(*self.size_wh),
                f"corners miss by {self.error_px:.1f} px. Are the recordings in step, the board flat and the "
                "cameras fixed? A very wide lens needs --fisheye.",
            ),
        ]
        return [f"{self.name}: {advice}" for passed, advice in checks if not passed]


def size_error(boards: Sequence[Measured]) -> float:
    """The median share by which the triangulated board is too large or too small."""
    return float(np.median([abs(board.size - 1) for board in boards])) if boards else np.nan


def size_problems(boards: Sequence[Measured]) -> list[str]:
    if len(boards) < MIN_HELD_OUT:
        return ["too few views are shared to check the board's size. Pause in more places where two cameras see it."]
    if not size_error(boards) <= MAX_SIZE_ERROR:
        return [
            f"the board measures {size_error(boards):.1%} off its size, over {MAX_SIZE_ERROR:.1%}. "
            "Is it flat, are the recordings in step, and is --square-mm right?"
        ]
    return []
