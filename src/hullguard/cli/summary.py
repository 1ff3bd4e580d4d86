"""What a run saw, in a few lines."""

import statistics
from collections import Counter, deque

from hullguard.faults import Fault
from hullguard.io.cycle import Cycle


class Summary:
    def __init__(self) -> None:
        self.count = 0
        self._head_counts: Counter[int] = Counter()
        self._with_objects = self._without_empty_views = 0
        self._faults: Counter[Fault] = Counter()
        self._latencies_ms: deque[float] = deque(maxlen=10_000)
        self.status = "starting (the first start compiles, and takes longer)"

    def add(self, cycle: Cycle) -> None:
        self.count += 1
        self._head_counts[len(cycle.occupancy.persons)] += 1
        self._with_objects += bool(cycle.occupancy.objects)
        self._without_empty_views += any(not (seen.faults or seen.has_empty_view) for seen in cycle.observations)
        self._faults.update(cycle.occupancy.faults)
        if cycle.latency_s is not None:
            self._latencies_ms.append(cycle.latency_s * 1000)
        latest = [f"{self._latencies_ms[-1]:.0f} ms"] if self._latencies_ms else []
        self.status = ", ".join([people(len(cycle.occupancy.persons)), *latest, *map(str, cycle.occupancy.faults[:3])])

    def lines(self) -> list[str]:
        if not self.count:
            return []
        counts = ", ".join(f"{people(heads)} in {sets}" for heads, sets in sorted(self._head_counts.items()))
        faults = ", ".join(
            f"{fault.camera or fault.robot or 'room'} {fault.kind} in {sets}" for fault, sets in self._faults.items()
        )
        latency = f"{statistics.median(self._latencies_ms):.0f} ms in the median" if self._latencies_ms else "no frames"
        alone = (
            f"Witness  the person network alone in {self._without_empty_views}, for want of a view of the empty room"
        )
        return [
            f"Mapped   {self.count} frame set{'s' * (self.count != 1)}: {counts}",
            *[f"Objects  something that is no known person in {self._with_objects}"] * bool(self._with_objects),
            *[alone] * bool(self._without_empty_views),
            f"Latency  {latency}",
            f"Faults   {faults or 'none'}",
        ]


def people(count: int) -> str:
    return {0: "nobody", 1: "1 person"}.get(count, f"{count} people")
