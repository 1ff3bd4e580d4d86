"""Whether the views agree with each other, and which camera is wrong if they do not."""

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from hullguard.core.arrays import Point
from hullguard.faults import Fault, FaultKind
from hullguard.mapping import parameters
from hullguard.mapping.parallax import Miss, Silhouettes, misses

_FLIPS = {-1: "upside down", 1: "mirrored", 0: "mirrored"}  # by OpenCV's code
_MAX_SWAPS, _RAREST = 30, 4
Repair = tuple[str, list[Silhouettes], list[Silhouettes]]  # what was wrong, the views that it mends, and the others


@dataclass(eq=False)
class CalibrationWatch:
    verified: list[str]  # the cameras that have shown agreement
    doubt_s: float = 0.0
    faults: tuple[Fault, ...] = ()
    # For each other camera: for how long it has agreed, and where it first did.
    progress: dict[str, tuple[float, Point]] = field(default_factory=dict)
    tests: int = 0
    vain_repairs: int = 0

    def update(self, views: list[Silhouettes], needed: int, slack_m: float, odd_ones: Sequence[str]) -> None:
        """It takes `needed` cameras that show someone.

        `slack_m` allows for pictures that were not taken together. `odd_ones` miss a robot that the others show.
        """
        self.tests += 1
        unverified = any(view.name not in self.verified for view in views)
        if self.doubt_s <= -parameters.CREDIT_S and not unverified and self.tests % parameters.RESTED_TESTS:
            return
        views = views[(first := self.tests % max(len(views), 1)) :] + views[:first]
        # A camera that shows nobody inside the bounds has no say, since anything may hide a body from it.
        showing = [view for view in views if view.outlines]
        inside = [view for view in showing if view.bodies]
        found = misses(inside) if len(inside) >= needed else {}
        # One wrong camera makes all miss. Those that have agreed before get the benefit of a tie.
        median = statistics.median if unverified else statistics.median_low
        miss_m = median(its.best_m for its in found.values()) if len(found) > 1 else math.nan
        # In a crowd somebody always matches by chance, but only a repair matches them all.
        crowd = unverified and miss_m <= parameters.CONTRADICTING_M and _worst_m(found) > 2 * parameters.CONTRADICTING_M
        # A wrong picture may seem to show someone beyond the bounds, but no repair puts a stranger in the right place.
        suspects = [view for view in showing if (crowd or not view.bodies) and len(showing) >= needed]
        if faults := self._repaired(showing, suspects, needed, slack_m):
            self._contradicted(faults)
        elif miss_m > parameters.CONTRADICTING_M + slack_m:
            naming = not self.faults and self.doubt_s + parameters.AGREEMENT_PERIOD_S >= parameters.CONTRADICTION_S
            self._contradicted(_culprits(inside, needed, slack_m, miss_m) if naming else [])
        elif miss_m <= parameters.AGREEING_M + slack_m / 2:
            self.doubt_s -= parameters.AGREEMENT_WEIGHT * parameters.AGREEMENT_PERIOD_S
            self.doubt_s = max(self.doubt_s, -parameters.CREDIT_S)
            self.faults = self.faults if self.doubt_s > 0 else ()
        elif odd_ones and not found:
            self._contradicted(_faults(odd_ones, "It does not show the robot where the other cameras do."))
        if len(found) > 1 and self.doubt_s <= 0:
            self._verify(found)

    def _repaired(
        self, views: list[Silhouettes], suspects: list[Silhouettes], needed: int, slack_m: float
    ) -> list[Fault]:
        """The search is slow, so it grows rare while it finds nothing."""
        if not suspects or self.tests % 2 ** min(self.vain_repairs // 2, _RAREST):
            return []
        faults = _mended(_repairs(views, suspects), needed, slack_m)
        self.vain_repairs = 0 if faults else self.vain_repairs + 1
        return faults

    def _contradicted(self, faults: list[Fault]) -> None:
        self.doubt_s = min(self.doubt_s + parameters.AGREEMENT_PERIOD_S, parameters.CREDIT_S)
        if self.doubt_s >= parameters.CONTRADICTION_S and not self.faults:
            self.faults, self.verified, self.progress = tuple(faults), [], {}

    def _verify(self, found: Mapping[str, Miss]) -> None:
        """It makes no allowance for skew, which a slow walk does not need."""
        limit_m = parameters.AGREEING_M
        agrees = np.median([its.best_m + its.worst_m for its in found.values()]) / 2 <= limit_m
        for name in sorted(found.keys() - self.verified):
            agreed_s, first_m = self.progress.get(name, (0.0, found[name].foot_m))
            agreed_s += parameters.AGREEMENT_PERIOD_S * (1 if agrees and found[name].best_m <= limit_m else -0.5)
            self.progress[name] = max(agreed_s, -parameters.CREDIT_S), first_m
            if agreed_s >= parameters.SHOWN_S and math.dist(first_m, found[name].foot_m) >= parameters.SHOWN_WALK_M:
                self.verified = [*self.verified, name]


def _faults(cameras: Sequence[str | None], detail: str) -> list[Fault]:
    return [Fault(FaultKind.MISCALIBRATED, name, detail=detail) for name in cameras]


def _culprits(views: list[Silhouettes], needed: int, slack_m: float, miss_m: float) -> list[Fault]:
    if faults := _mended(_repairs(views, views), needed, slack_m):
        return faults
    rests = {view.name: misses([its for its in views if its is not view]) for view in views if len(views) > 3}
    names = [name for name, rest in rests.items() if len(rest) > 2 and _mean_m(rest) <= parameters.AGREEING_M + slack_m]
    if len(names) == 1:
        return _faults(names, "The others agree without it, so its pose, lens or delay seems to be wrong.")
    return _faults([None], f"The views miss each other by {100 * miss_m:.0f} cm, so their poses seem to be wrong.")


def _mended(repairs: Iterator[Repair], needed: int, slack_m: float) -> list[Fault]:
    """Those of the repair after which the views agree best, if they then agree."""
    best_m, faults = parameters.AGREEING_M + slack_m, []
    for detail, mended, others in repairs:
        found = misses([*mended, *others]) if all(view.bodies for view in mended) else {}
        if len(found) >= needed and all(view.name in found for view in mended) and _mean_m(found) < best_m:
            best_m, faults = _mean_m(found), _faults(sorted(view.name for view in mended), detail)
    return faults


def _worst_m(found: Mapping[str, Miss]) -> float:
    return statistics.median(its.worst_m for its in found.values())


def _mean_m(found: Mapping[str, Miss]) -> float:
    return float(np.mean([its.best_m + its.worst_m for its in found.values()])) / 2


def _repairs(views: list[Silhouettes], suspects: list[Silhouettes]) -> Iterator[Repair]:
    """Of the usual mistakes."""

    def but(*those: Silhouettes) -> list[Silhouettes]:
        return [view for view in views if view.bodies and view not in those]

    for view in suspects:
        for code, how in _FLIPS.items():
            yield f"Its picture seems to be {how}.", [view.flipped(code)], but(view)
    for a, b in [(a, b) for a, b in combinations(views, 2) if a in suspects or b in suspects][:_MAX_SWAPS]:
        names = " and ".join(sorted([a.name, b.name]))
        yield f"The streams of {names} seem to be swapped.", [a.showing(b), b.showing(a)], but(a, b)
