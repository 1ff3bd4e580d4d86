"""What the cameras saw of the board, with each pause merged into one instant."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from hullguard.core.arrays import Size
from hullguard.tools.calibrate.finder import Sighting, Views

STILL_PX = 0.7
REST_S = 1.5  # a board that is still for this long may be lying on the floor


@dataclass
class Hold:
    """A run of instants in which the board did not move. It may be a single one."""

    start_s: float
    end_s: float
    seen: dict[str, list[Sighting]] = field(default_factory=dict)

    def continues(self, views: Views) -> bool:
        shifts = [sighting.shift_px(self.seen[name][0]) for name, sighting in views.items() if name in self.seen]
        return bool(shifts) and max(shifts) < STILL_PX

    @property
    def rests(self) -> bool:
        return self.end_s - self.start_s >= REST_S

    def views(self) -> Views:
        """Averaged. In a pause, a camera that saw the board only once may have seen it come or go."""
        enough = 2 if self.end_s > self.start_s else 1
        return {name: _mean(sightings) for name, sightings in self.seen.items() if len(sightings) >= enough}


def _mean(sightings: list[Sighting]) -> Sighting:
    every_id, pixels = np.concatenate([s.ids for s in sightings]), np.concatenate([s.pixels for s in sightings])
    ids = np.unique(every_id)
    return Sighting(ids, np.array([pixels[every_id == corner].mean(axis=0) for corner in ids]))


@dataclass
class BoardCapture:
    names: list[str]
    sizes_wh: dict[str, Size] = field(default_factory=dict)
    holds: list[Hold] = field(default_factory=list)
    close_ups: list[Views] = field(default_factory=list)  # of one camera each, for its lens
    synchronised: bool = True  # or else only pauses can link two cameras

    def add(self, time_s: float, views: Mapping[str, Sighting]) -> None:
        if not views:
            return
        if not (self.holds and self.holds[-1].continues(dict(views))):
            self.holds.append(Hold(time_s, time_s))
        hold = self.holds[-1]
        hold.end_s = time_s
        for name, sighting in views.items():
            hold.seen.setdefault(name, []).append(sighting)

    def instants(self) -> list[Views]:
        usable = [hold.views() for hold in self.holds if self.synchronised or hold.end_s > hold.start_s]
        return [views for views in usable if views] + self.close_ups

    def rests(self) -> list[Views]:
        return [views for hold in self.holds if hold.rests and len(views := hold.views()) > 1]
