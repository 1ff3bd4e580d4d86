"""The paper's figures and our tables, on one page that needs no other file."""

from collections.abc import Iterator, Sequence

import numpy as np

from hullguard.core.arrays import Bools, Picture
from hullguard.tools.evaluate.report.tables import leaders, table
from hullguard.tools.evaluate.results import Results, Row, best
from hullguard.tools.pages import html
from hullguard.tools.pages.chart import COLOURS, Axis, Chart
from hullguard.tools.pages.html import Html, figure, legend, tag

_SHARES = (0, 0.25, 0.5, 0.75, 1)
_DASHES = {2: "2 3", 3: "7 3"}
_AGREEMENT = {"right": (11, 143, 127), "marked, but nobody": (240, 176, 59), "missed": (214, 40, 60)}


def report_page(results: Results, settings: Sequence[tuple[str, str]]) -> bytes:
    colours = {source: COLOURS[n % len(COLOURS)] for n, source in enumerate(results.sources)}
    rows = results.rows()
    return html.page(
        "Hullguard evaluation",
        tag(
            "p",
            "Counts are summed over all frames, rigs and sets. P@r is the best voxel precision at a recall of at least "
            "r, and a dash means that r is never reached. Cover is the share of true voxels in keep_out, bulk its "
            "size over theirs, and the worst miss the farthest that a true voxel lay from it. Votes are listed with "
            "the camera count and dilation that are best at some recall.",
        ),
        html.table(table(leaders(rows)), 2),
        _figures(results, rows, colours) if any(row.tally.true.any() for row in rows) else (),
        tag("h2", "Every variant"),
        (
            tag("details", tag("summary", name or "All sets together"), html.table(table(results.rows(name)), 2))
            for name in (None, *results.groups)
        ),
        tag("h2", "Settings"),
        html.table([("Setting", "Value"), *settings], 2),
    )


def _figures(results: Results, rows: list[Row], colours: dict[str, str]) -> Iterator[Html]:
    groups = {name: found for name in results.groups if (found := results.rows(name))[0].tally.true.any()}
    yield tag("h2", "Precision and recall")
    yield tag(
        "p",
        "Thick: fusion. Thin: the vote with its best dilation, dotted for 2 cameras, dashed for 3, "
        "solid for more. A source without confidences gives a dot.",
    )
    yield legend(colours.items())
    panels = {"All sets together": rows, **groups} if len(groups) > 1 else groups
    yield tag("div", (figure(_curves(found, colours), name) for name, found in panels.items()), class_="grid")
    yield tag("h2", "Latency against precision")
    yield tag("p", "Filled: fusion. Rings: the vote with its best dilation, larger for more cameras.")
    yield legend(colours.items())
    yield tag("div", _latency_chart(rows, colours), style="max-width:720px")
    yield tag("h2", "The map over the truth")
    yield tag("p", "The middle frame from above and from the side, at the threshold that is best for 75% recall.")
    yield legend((name, f"rgb{colour}") for name, colour in _AGREEMENT.items())
    yield tag("div", _examples(results), class_="grid", style="--cell:260px")


def _best_dilations(rows: Sequence[Row]) -> list[Row]:
    keys = dict.fromkeys((row.source, row.variant.min_cameras) for row in rows)
    return [best([row for row in rows if (row.source, row.variant.min_cameras) == key]) for key in keys]


def _curves(rows: Sequence[Row], colours: dict[str, str]) -> Html:
    chart = Chart(Axis("Recall", _SHARES), Axis("Precision", _SHARES))
    for row in _best_dilations(rows):
        _, recall, precision = row.tally.curve()
        title, width = f"{row.source}: {row.variant.label}", 2.6 if row.variant.method == "fusion" else 1.2
        if len(recall) == 1:
            chart.dot(recall[0], precision[0], colours[row.source], 2.5, title)
        chart.line(recall, precision, colours[row.source], width, _DASHES.get(row.variant.min_cameras, "none"), title)
    return chart.svg()


def _latency_chart(rows: Sequence[Row], colours: dict[str, str]) -> Html:
    medians = [float(np.median(row.latencies_ms)) for row in rows]
    steps = [digit * 10.0**power for power in range(-3, 7) for digit in (1, 3)]
    ticks = [step for step in steps if min(medians) / 3.4 < step < max(medians) * 3.4]
    chart = Chart(Axis("Median latency, ms", ticks, logarithmic=True), Axis("P@0.75", _SHARES), (640, 340))
    for row in _best_dilations(rows):
        if precision := row.tally.precision_at(0.75):
            fusion, title = row.variant.method == "fusion", f"{row.source}: {row.variant.label}"
            radius = 6 if fusion else min(2 * row.variant.min_cameras - 1, 11)
            chart.dot(float(np.median(row.latencies_ms)), precision, colours[row.source], radius, title, fusion)
    return chart.svg()


def _examples(results: Results) -> Iterator[Html]:
    firsts = {(trial.dataset.group, trial.source): trial for trial in reversed(results.scores)}
    for group in results.groups:
        rows = results.rows(group)
        for source, method in dict.fromkeys((row.source, row.variant.method) for row in rows):
            row = best([row for row in rows if (row.source, row.variant.method) == (source, method)])
            example = results.scores[firsts[group, source]].example
            if example and len(example["truth"]):
                levels = example[row.variant.label]
                true = np.zeros(levels.shape, bool)
                true.ravel()[example["truth"]] = True
                picture = _overlay(levels >= (row.tally.best_at(0.75) or (0, 1))[1], true)
                caption = f"{group}: {source}, {row.variant.label}"
                yield figure(html.image(picture, caption), caption)


def _overlay(marked: Bools, true: Bools) -> Picture:
    """Each pixel mixes the three colours by their shares of the voxels behind it."""
    kinds = np.array([marked & true, marked & ~true, true & ~marked])
    views = []
    for counts in (kinds.sum(axis=3), np.zeros((3, true.shape[0], 1)), kinds.sum(axis=2)):
        total = counts.sum(axis=0)[..., None]
        mixed = np.tensordot(counts, list(_AGREEMENT.values()), (0, 0)) / np.maximum(total, 1)
        views.append(np.rot90(np.where(total > 0, mixed, 255 if counts.shape[2] > 1 else 225)))
    return np.vstack(views).astype(np.uint8)
