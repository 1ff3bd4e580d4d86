"""Whether a camera's frames come on time, and whether it has been well for long enough to be believed."""

import math
from dataclasses import dataclass, field

from hullguard.faults import FaultKind
from hullguard.perception import parameters
from hullguard.room.room import Room


@dataclass
class TimingState:
    stamp_s: float = math.nan  # of the newest picture
    renewed_s: float = -math.inf  # when that was first offered
    well_since_s: float = math.inf
    well_frames: int = 0
    # For each recent fault: when its cause was last there, how long it lasts from then, and whether the cause is there.
    holds: dict[FaultKind, tuple[float, float, bool]] = field(default_factory=dict)


# These are held only if they return: a lone gap is over with the next frame, and the last two take their own time.
_PASSING = FaultKind.SILENT, FaultKind.LATE, FaultKind.UNTRUSTED, FaultKind.DISAGREES


class Timing:
    def __init__(self, camera: str, room: Room) -> None:
        settings, self._live = room.settings.cameras[camera], room.live
        period_s = 1 / (settings.fps or parameters.USUAL_FPS)
        if room.live:
            self._wait_s = settings.max_wait_s or period_s + parameters.FRAME_GRACE_S
            self._ages_s = -parameters.STAMP_SLACK_S, settings.delay_s + self._wait_s
        else:
            # Recordings are matched by their nearest pictures, which may be the coming ones.
            skew_s = math.inf if room.settings.stills else max(parameters.RECORDED_SKEW_S, period_s)
            self._wait_s, self._ages_s = math.inf, (-skew_s, skew_s)
        self.state = TimingState()

    def note_frame(self, stamp_s: float | None, now_s: float) -> FaultKind | None:
        if stamp_s is None:
            return FaultKind.SILENT
        if stamp_s != self.state.stamp_s:
            self.state.stamp_s, self.state.renewed_s = stamp_s, now_s
            self.state.well_frames += 1
        if now_s - self.state.renewed_s > self._wait_s:
            return FaultKind.SILENT
        on_time = math.isfinite(stamp_s) and self._ages_s[0] <= now_s - stamp_s <= self._ages_s[1]
        return None if on_time else FaultKind.LATE

    def held(self, found: list[FaultKind], now_s: float) -> list[FaultKind]:
        """Those, and the faults that have not yet ended. Each begins at once, and ends later each time it returns."""
        holds = {
            kind: (last_s, hold_s, present and kind in found)
            for kind, (last_s, hold_s, present) in self.state.holds.items()
            if abs(now_s - last_s) < hold_s + parameters.RELAPSE_S or (present and kind in found)
        }
        for kind in found:
            _, hold_s, present = holds.get(kind, (now_s, 0.0 if kind in _PASSING else parameters.FAULT_HOLD_S, True))
            longer_s = min(max(2 * hold_s, parameters.FAULT_HOLD_S), parameters.MAX_FAULT_HOLD_S)
            holds[kind] = now_s, hold_s if present else longer_s, True
        self.state.holds = holds
        return [kind for kind, (last_s, hold_s, present) in holds.items() if present or abs(now_s - last_s) < hold_s]

    def note_health(self, well: bool, now_s: float) -> bool:
        """Whether it is believed: a live camera is on probation at the start, and after every fault."""
        if not well:
            self.state.well_since_s, self.state.well_frames = math.inf, 0
            return False
        self.state.well_since_s = min(self.state.well_since_s, now_s)
        return not self._live or (
            now_s - self.state.well_since_s >= parameters.PROBATION_S
            and self.state.well_frames >= parameters.PROBATION_FRAMES
        )
