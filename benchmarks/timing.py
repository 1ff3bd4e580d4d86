"""Fair timing: rivals take turns on the same inputs, so a busy moment slows them alike."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from hullguard.core.arrays import Floats


def race(rivals: Mapping[str, Callable[[Any], object]], inputs: Sequence[Any], rounds: int) -> dict[str, Floats]:
    """Milliseconds for each call. A first round warms up, and is not counted."""
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(rounds + 1):
        for name, rival in rivals.items():
            for item in inputs:
                start_s = time.perf_counter()
                rival(item)
                times[name].append(time.perf_counter() - start_s)
    return {name: np.array(seconds[len(inputs) :]) * 1000 for name, seconds in times.items()}


def report(title: str, times: Mapping[str, Floats]) -> None:
    """Each rival beside the first, which is the peer."""
    print(f"\n| {title} | Median, ms | 99th percentile, ms | Times as fast, median | and 99th |\n|---|---|---|---|---|")
    peer = np.percentile(next(iter(times.values())), (50, 99))
    for name, ms in times.items():
        median, tail = np.percentile(ms, (50, 99))
        print(f"| {name} | {median:.3g} | {tail:.3g} | {peer[0] / median:.1f} | {peer[1] / tail:.1f} |")
