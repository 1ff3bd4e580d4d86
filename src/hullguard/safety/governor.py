"""Turns one robot's allowed speeds into steady verdicts."""

from dataclasses import dataclass

from hullguard.safety import parameters


@dataclass(frozen=True)
class Governor:
    """Speed falls at once, and rises only once it has been allowed for a while. It starts at zero."""

    scale: float = 0.0
    recent: tuple[tuple[float, float], ...] = ()  # times, each with the scale that was allowed then

    def after(self, allowed: float, now_s: float, resume_s: float) -> "Governor":
        """`allowed` is a share of full speed, and may be over 1."""
        if self.recent and 0 <= now_s - self.recent[-1][0] <= parameters.MAX_MAP_GAP_S:
            earlier = [(time_s, scale) for time_s, scale in self.recent if now_s - time_s < resume_s]
            recent = (*earlier, (now_s, allowed if allowed >= 0 else 0.0))
        else:
            recent = ((now_s, 0.0),)
        least = min(scale for _, scale in recent)
        if least < (parameters.MIN_SCALE if self.scale else parameters.RESTART_SCALE):
            return Governor(0.0, recent)
        if least >= (1.0 if self.scale == 1 else parameters.FULL_SPEED_SCALE):
            return Governor(1.0, recent)
        return Governor(min(least, parameters.MAX_SLOW_SCALE), recent)
