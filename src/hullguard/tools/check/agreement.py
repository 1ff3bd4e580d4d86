"""Names the camera that is turned, late or swapped, by trying each repair and keeping the one that explains most."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import cv2
import numpy as np
from scipy.optimize import minimize

from hullguard.core.arrays import Floats
from hullguard.tools.check.outlines import Outlines
from hullguard.tools.check.tangents import misses_deg

MAX_TURN_DEG = 1.2  # well under the 2 degrees that must be found
MAX_LAG_S = 0.1  # 16 cm of a walk
MAX_MISS_DEG = 1.5
MIN_COMPARISONS = 16
_NOISE_DEG = 0.5  # of a silhouette's edge; far larger misses are mistakes of the network, and all weigh alike
_MIN_GAIN = 0.25  # the share of a camera's disagreement that a repair must remove
_CLEAR_GAIN = 0.08  # for a turn, so much of the cost itself will do
_COST_PER_DEG = 0.015  # the larger a turn, the more it must explain
_MIN_EFFECT = 0.06  # degrees of miss for a degree of turn: with less, the silhouettes' own bias decides the fit
_LAGS_S = np.linspace(-1, 1, 101)


@dataclass(frozen=True, eq=False)
class Repair:
    kind: Literal["turned", "late", "swapped"]
    cameras: tuple[int, ...]
    amount: float  # degrees or seconds
    views: list[Outlines]  # all cameras', after it


@dataclass(frozen=True)
class Standing:
    """One camera against the others, once they are repaired. None: the footage does not tell."""

    comparisons: int
    miss_deg: float | None = None  # the median
    turn_deg: float | None = None
    lag_s: float | None = None


@dataclass(frozen=True, eq=False)
class Agreement:
    repairs: list[Repair]
    standings: list[Standing]

    @classmethod
    def of(cls, outlines: Sequence[Outlines], stills: bool) -> "Agreement":
        times_s = max((view.times_s for view in outlines), key=len)
        given = views = [view.at(times_s) for view in outlines]
        repairs: list[Repair] = []
        # Most cameras must be right for the rest to be called wrong.
        for _ in range(max((len(views) - 1) // 2, 1) + (len(views) > 3)):
            needed = [repair for repair in _repairs(views, stills) if _is_needed(repair, views)]
            if not needed:
                break
            repairs.append(min(needed, key=lambda repair: _cost(_all_misses(repair.views))))
            views = repairs[-1].views
        return cls(repairs, [_standing(n, _with(views, n, view), stills) for n, view in enumerate(given)])


def _with(views: list[Outlines], number: int, view: Outlines) -> list[Outlines]:
    return [view if n == number else other for n, other in enumerate(views)]


def _misses(number: int, views: list[Outlines], turn: Floats | None = None) -> Floats:
    return np.ravel([misses_deg(views[number], other, turn) for n, other in enumerate(views) if n != number])


def _all_misses(views: list[Outlines]) -> Floats:
    return np.ravel([misses_deg(*pair) for pair in combinations(views, 2)])


def _cost(misses: Floats) -> float:
    """0 to 1. The added terms keep a repair from winning by leaving little to compare."""
    squares = misses[np.isfinite(misses)] ** 2
    return float(((squares / (squares + _NOISE_DEG**2)).sum() + 3) / (len(squares) + 3))


def _count(misses: Floats) -> int:
    return int(np.isfinite(misses).sum())


def _repairs(views: list[Outlines], stills: bool) -> Iterator[Repair]:
    compared = [n for n in range(len(views)) if _count(_misses(n, views)) >= MIN_COMPARISONS]
    for number in compared:
        yield _turned(number, views)
        if not stills and (late := _late(number, views)):
            yield late
    for a, b in combinations(range(len(views)), 2):
        swapped = _with(_with(views, a, views[b].through(views[a].camera)), b, views[a].through(views[b].camera))
        yield Repair("swapped", (a, b), 0.0, swapped)


def _is_needed(repair: Repair, views: list[Outlines]) -> bool:
    before, after = (np.concatenate([_misses(n, each) for n in repair.cameras]) for each in (views, repair.views))
    if _count(after) < MIN_COMPARISONS:
        return False
    needed = _MIN_GAIN * _cost(before)
    if repair.kind == "turned":
        # Rough silhouettes disagree much in any case. A turn's three angles can meet three comparisons by chance.
        needed = min(needed, _CLEAR_GAIN + 3 / _count(after)) + _COST_PER_DEG * repair.amount
    if _cost(before) - _cost(after) < needed:
        return False
    return abs(repair.amount) >= {"turned": MAX_TURN_DEG, "late": MAX_LAG_S, "swapped": 0}[repair.kind]


def _turned(number: int, views: list[Outlines]) -> Repair:
    def rotation(turn_deg: Floats) -> Floats:
        return cv2.Rodrigues(np.radians(turn_deg))[0]

    # Over a few degrees the misses change in proportion, which makes a wide search cheap.
    misses = _misses(number, views)
    slopes = np.column_stack([(_misses(number, views, rotation(0.05 * axis)) - misses) / 0.05 for axis in np.eye(3)])
    known = np.isfinite(slopes).all(axis=1)
    misses, slopes = misses[known], slopes[known]
    # A turn about the line to a person who stays in one place hardly shows, and is left at zero.
    squared_effects, axes = np.linalg.eigh(slopes.T @ slopes / max(len(slopes), 1))
    conclusive = axes[:, squared_effects >= _MIN_EFFECT**2]
    slopes = slopes @ conclusive @ conclusive.T

    def cost(turn_deg: Floats) -> float:
        return _cost(misses + (slopes * turn_deg).sum(axis=1)) + _COST_PER_DEG * float(np.linalg.norm(turn_deg))

    starts = sorted(np.indices((13, 13, 3)).reshape(3, -1).T * (1.0, 1.0, 2.0) - (6, 6, 2), key=cost)[:2]
    turn_deg = conclusive @ conclusive.T @ min((minimize(cost, start).x for start in (np.zeros(3), *starts)), key=cost)
    camera, turn = views[number].camera, rotation(turn_deg)
    camera = replace(camera, rotation=turn @ camera.rotation, translation_m=turn @ camera.translation_m)
    turned = _with(views, number, views[number].through(camera))
    return Repair("turned", (number,), float(np.linalg.norm(turn_deg)), turned)


def _late(number: int, views: list[Outlines]) -> Repair | None:
    """None where people move too little to tell."""
    view = views[number]

    def shifted(lag_s: float) -> list[Outlines]:
        return _with(views, number, view.at(view.times_s, lag_s))

    def cost(lag_s: float) -> float:
        return _cost(_misses(number, shifted(lag_s)))

    rough_s = min(_LAGS_S[::5], key=cost)
    lag_s = float(min(_LAGS_S[np.abs(_LAGS_S - rough_s) < 0.09], key=cost))
    if cost(lag_s) > (1 - _MIN_GAIN) * min(cost(lag_s - 3 * MAX_LAG_S), cost(lag_s + 3 * MAX_LAG_S)):
        return None
    return Repair("late", (number,), round(lag_s, 3) + 0.0, shifted(lag_s))


def _standing(number: int, views: list[Outlines], stills: bool) -> Standing:
    misses = _misses(number, views)
    if _count(misses) < MIN_COMPARISONS:
        return Standing(_count(misses))
    late = None if stills else _late(number, views)
    miss_deg = float(np.nanmedian(np.abs(misses)))
    return Standing(_count(misses), miss_deg, _turned(number, views).amount, late.amount if late else None)
