"""Results as rows of text, for the terminal and the page alike, and as JSON."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from hullguard.tools.evaluate.results import Results, Row, best
from hullguard.tools.evaluate.tally import PROBABILITY_STEPS, RECALLS

Table = list[list[str]]  # the first row is the heading
FORMAT = 1
_COLUMNS: dict[str, tuple[str, Callable[[float], str]]] = {
    **{f"p_at_{recall}": (f"P@{recall}", "{:.2f}".format) for recall in RECALLS},
    "cover": ("Cover", lambda share: _percent(share)),
    "worst_miss_m": ("Worst miss", lambda miss_m: f"{miss_m * 100:.0f} cm" if math.isfinite(miss_m) else "everyone"),
    "bulk": ("Bulk", "{:.1f}".format),
    "joint_cover": ("Joint cover", lambda share: _percent(share)),
}


def _percent(share: float) -> str:
    return f"{math.floor(share * 10_000) / 100:.2f}%"  # rounded down: 100% must mean all


def leaders(rows: Sequence[Row]) -> list[Row]:
    """For each source: fusion, and the votes that are best at some recall."""
    chosen: list[Row] = []
    for key in dict.fromkeys((row.source, row.variant.method) for row in rows):
        rivals = [row for row in rows if (row.source, row.variant.method) == key]
        reached = [recall for recall in RECALLS if any(row.tally.precision_at(recall) for row in rivals)]
        chosen += dict.fromkeys(best(rivals, recall) for recall in reached or RECALLS[:1])
    return chosen


def table(rows: Sequence[Row]) -> Table:
    measures = [row.tally.measures() for row in rows]
    voxels = any(found["cover"] is not None for found in measures)
    keys = [key for key in _COLUMNS if any(found[key] is not None for found in measures) or (voxels and "p_at" in key)]
    lines = [["Source", "Method", *(_COLUMNS[key][0] for key in keys), "Median ms"]]
    for row, found in zip(rows, measures, strict=True):
        cells = ["-" if (value := found[key]) is None else _COLUMNS[key][1](value) for key in keys]
        lines.append([row.source, row.variant.label, *cells, f"{np.median(row.latencies_ms):.0f}"])
    return lines


def to_json(results: Results) -> dict[str, Any]:
    datasets = {trial.dataset.name: trial.dataset for trial in results.scores}.values()
    return {
        "format": FORMAT,
        "datasets": [{"name": d.name, "set": d.group, "frame_sets": d.length, "rigs": d.rigs} for d in datasets],
        "all": [_record(row) for row in results.rows()],
        "sets": {group: [_record(row) for row in results.rows(group)] for group in results.groups},
    }


def _record(row: Row) -> dict[str, Any]:
    levels, recall, precision = row.tally.curve()
    thresholds = levels / 255 if row.variant.method == "vote" else PROBABILITY_STEPS[levels - 1]
    curve = {"threshold": thresholds, "recall": recall, "precision": precision}
    return {
        "source": row.source,
        **asdict(row.variant),
        **{key: "inf" if value == math.inf else value for key, value in row.tally.measures().items()},
        "true_voxels": int(row.tally.true.sum()),
        "keep_out_voxels": row.tally.kept_out,
        "latency_median_ms": float(np.median(row.latencies_ms)),
        "latency_p99_ms": float(np.percentile(row.latencies_ms, 99)),
        "curve": {name: values.round(5).tolist() for name, values in curve.items()},
    }
