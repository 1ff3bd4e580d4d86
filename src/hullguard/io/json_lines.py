"""One line of JSON for each map."""

import json
import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from hullguard.occupancy import Occupancy


def to_json(occupancy: Occupancy) -> str:
    record = {name: plain(getattr(occupancy, name)) for name in ("persons", "objects", "faults", "verdicts", "zones")}
    return json.dumps({"time_s": occupancy.time_s, **record}, allow_nan=False)


def plain(value: Any) -> Any:
    """As lists, tables and numbers. Fields that are too long to print are left out."""
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value) if field.repr}
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        # Rounded down, so that no distance, speed or deadline reads as more than it is. JSON has no infinity.
        return math.floor(value * 10_000 + 1e-6) / 10_000 if math.isfinite(value) else None
    return value
