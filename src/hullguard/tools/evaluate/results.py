"""Runs trials side by side, and sums their scores."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass

from hullguard.core.arrays import Floats
from hullguard.tools.evaluate.cache import Store
from hullguard.tools.evaluate.tally import Tally
from hullguard.tools.evaluate.trial import Scores, Trial
from hullguard.tools.evaluate.variants import Variant


@dataclass(frozen=True, eq=False)
class Row:
    source: str
    variant: Variant
    tally: Tally
    latencies_ms: Floats


@dataclass(frozen=True, eq=False)
class Results:
    scores: dict[Trial, Scores]
    latencies_ms: dict[str, dict[str, Floats]]  # by source, then by the variant's label

    @property
    def sources(self) -> list[str]:
        return list(self.latencies_ms)

    @property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(trial.dataset.group for trial in self.scores))

    def rows(self, group: str | None = None) -> list[Row]:
        """Micro-averaged: counts are summed over a group, or over everything, before any are divided."""
        tallies: dict[tuple[str, Variant], Tally] = {}
        for trial, scores in self.scores.items():
            for variant in trial.variants if group in (None, trial.dataset.group) else ():
                key = trial.source, variant
                tallies[key] = tallies.get(key, Tally()) + scores.tallies[variant.label]
        return [Row(source, v, tally, self.latencies_ms[source][v.label]) for (source, v), tally in tallies.items()]


def best(rows: Sequence[Row], recall: float = 0.75) -> Row:
    """The most precise at this recall; where none reaches it, the one that covers most."""
    return max(rows, key=lambda row: (row.tally.precision_at(recall) or 0, row.tally.covered, row.tally.joints_covered))


def run_trials(
    trials: Sequence[Trial], store: Store, jobs: int, advance: Callable[[int], None], stop: threading.Event
) -> Results | None:
    """None if `stop` was set first. What was finished stays in the store."""
    failed = threading.Event()

    def count(frame_sets: int) -> None:
        advance(frame_sets)
        if stop.is_set() or failed.is_set():
            raise CancelledError

    def score(trial: Trial) -> Scores | None:
        try:
            count(0)
            return trial.scores(store, count)
        except CancelledError:
            return None
        except BaseException:
            failed.set()
            raise

    latencies: dict[str, dict[str, Floats]] = {}
    for trial in trials:
        if trial.source not in latencies and not stop.is_set():
            latencies[trial.source] = trial.latencies_ms(store)
    # Threads are enough: decoding, networks and kernels all release the interpreter.
    with ThreadPoolExecutor(jobs) as pool:
        finished = {trial: scores for trial, scores in zip(trials, pool.map(score, trials), strict=True) if scores}
    return Results(finished, latencies) if len(finished) == len(trials) else None
