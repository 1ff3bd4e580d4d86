"""Runs an evaluation with a progress bar, and writes what it found."""

import json
import logging
from contextlib import closing
from pathlib import Path
from typing import Any

import typer

from hullguard.cli.terminal import INTERRUPTED, console, progress_bar, stop_requests
from hullguard.core.compute import core_count, machine
from hullguard.core.files import parse_toml
from hullguard.core.paths import refuse_to_overwrite, whole_file
from hullguard.errors import HullguardError, printable
from hullguard.room.settings import RoomSettings
from hullguard.room.validation import validate
from hullguard.tools.evaluate.cache import Store, fingerprint
from hullguard.tools.evaluate.plan import Plan
from hullguard.tools.evaluate.report.page import report_page
from hullguard.tools.evaluate.report.tables import Table, leaders, table, to_json
from hullguard.tools.evaluate.results import run_trials
from hullguard.tools.evaluate.trial import Trial


def whole_numbers(text: str, option: str, most: int) -> tuple[int, ...]:
    parts = text.replace(",", " ").split()
    if not all(part.isdecimal() and int(part) <= most for part in parts):
        raise HullguardError(f"{option} takes whole numbers of 0 to {most}, separated by commas, not {text!r}.")
    return tuple(map(int, parts))


def room_keys(assignments: list[str]) -> dict[str, Any]:
    keys = parse_toml("\n".join(assignments), "--set takes lines of a room file, such as voxel_m=0.1")
    # An unknown key is named here, before it can be taken for an argument of `Room.load`.
    validate(RoomSettings, dict.fromkeys(keys.keys() - RoomSettings.model_fields), Path("--set"))
    return keys


def run_evaluation(plan: Plan, out: Path, jobs: int | None, as_json: bool, overwrite: bool) -> None:
    logging.getLogger("hullguard").setLevel(logging.ERROR)  # many guards at once, and none that a robot obeys
    trials = plan.trials()
    key, json_path, page_path = fingerprint([trial.key for trial in trials]), out / "results.json", out / "report.html"
    with closing(Store(out / "cache.sqlite")) as store, progress_bar() as progress, stop_requests() as stop:
        for path in (json_path, page_path):
            # Asking the same again only writes the same again.
            refuse_to_overwrite(path, overwrite or store.get("last written") == key.encode())
        task = progress.add_task("timing each source", total=sum(trial.dataset.length for trial in trials))
        results = run_trials(
            trials, store, jobs or core_count(), lambda n: progress.update(task, advance=n, description="scoring"), stop
        )
        if results is None:
            console.print("Stopped. The same command goes on from here.")
            raise typer.Exit(INTERRUPTED)
        settings = _settings(plan, trials)
        record = json.dumps({**to_json(results), "settings": dict(settings)}, allow_nan=False)
        for path, content in ((json_path, record.encode()), (page_path, report_page(results, settings))):
            with whole_file(path) as file:
                file.write(content)
        store.put("last written", key.encode())
    print(record if as_json else _markdown(table(leaders(results.rows()))))
    console.print(f"Report   {printable(page_path)}\nResults  {printable(json_path)}")


def _settings(plan: Plan, trials: list[Trial]) -> list[tuple[str, str]]:
    datasets = {trial.dataset.name: trial.dataset for trial in trials}.values()
    confidences = {trial.source: trial.dataset.room.settings.silhouettes.confidence for trial in trials}
    return [
        ("Data", "; ".join(f"{d.name}: {d.length} frame sets, {len(d.rigs)} rig(s)" for d in datasets)),
        ("Confidence for cover, miss and bulk", "; ".join(f"{name}: {value}" for name, value in confidences.items())),
        ("2D dilation", f"squares of radius {list(plan.radii_px)} pixels of the calibrated picture"),
        ("3D dilation", f"cubes of radius {list(plan.radii_voxels)} voxels"),
        ("Panoptic rigs", f"places {list(plan.protocol.pattern)} of the ring, ordered by angle"),
        ("Panoptic truth", f"Kinect points within {plan.protocol.body_radius_m} m of a bone, and the filled torso"),
        ("Room keys replaced", json.dumps(dict(plan.overrides), default=str) if plan.overrides else "none"),
        ("Latency", f"the first frame sets of {trials[0].dataset.name}, on {machine()}"),
    ]


def _markdown(rows: Table) -> str:
    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
