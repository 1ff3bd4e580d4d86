"""Scores as Markdown."""

import math
from collections.abc import Sequence
from statistics import median

from benchmarks.day.score import Score

COLUMNS = (
    "Kind",
    "Episodes",
    "Body outside `keep_out`",
    "Worst miss",
    "Too much speed",
    "Ends stopped",
    "Ends slowed",
    "Wait after leaving: median, worst",
    "Wait after light: median, worst",
)


def table(scores: Sequence[Score]) -> str:
    """Failing episodes are counted, with their seeds in brackets."""
    groups = {score.kind: [each for each in scores if each.kind == score.kind] for score in scores} | {"All": scores}
    rows = [COLUMNS, ["---"] * len(COLUMNS), *(_row(name, group) for name, group in groups.items())]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _row(name: str, scores: Sequence[Score]) -> list[str]:
    worst = max(scores, key=lambda score: score.miss_m)
    miss = "nothing kept out" if math.isinf(worst.miss_m) else f"{worst.miss_m:.2f} m"
    return [
        name,
        str(len(scores)),
        _count([str(score.seed) for score in scores if score.missed]),
        f"{miss} ({worst.seed} at {worst.miss_at_s:.1f} s)" if worst.miss_m else "0",
        _count([f"{score.seed} at {score.excess_at_s:.1f} s" for score in scores if score.too_fast]),
        _count([str(score.seed) for score in scores if score.stuck]),
        _count([f"{score.seed} to {score.final_scale:.0%}" for score in scores if score.slowed]),
        _waits([(wait_s, score.seed) for score in scores for wait_s in score.after_leaving_s], target_s=2),
        _waits([(wait_s, score.seed) for score in scores for wait_s in score.after_light_s], target_s=5),
    ]


def _count(failures: Sequence[str]) -> str:
    return f"{len(failures)} ({', '.join(failures)})" if failures else "0"


def _waits(waits: Sequence[tuple[float, int]], target_s: float) -> str:
    if not waits:
        return ""
    times_s = [wait_s for wait_s, _ in waits]
    text = ", ".join("never" if math.isinf(each) else f"{each:.1f} s" for each in (median(times_s), max(times_s)))
    late = [str(seed) for wait_s, seed in waits if round(wait_s, 3) > target_s]
    return f"{text}; over {target_s} s: {_count(late)}" if late else text
