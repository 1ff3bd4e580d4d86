"""Values that change with time, and the things that they move."""

from typing import Protocol

import numpy as np

from training.render.meshes import Mesh

State = dict[str, float]


class Thing(Protocol):
    """It is drawn again only when its state changes."""

    def state(self, time_s: float) -> State: ...

    def meshes(self, state: State) -> list[Mesh]: ...


class Timeline:
    """Named values, linear between their keys. Each one's moves must be added in order of time."""

    def __init__(self, **values: float) -> None:
        self._keys = {name: [(-1.0, value)] for name, value in values.items()}

    def move(self, start_s: float, duration_s: float, **values: float) -> None:
        for name, value in values.items():
            self._keys[name] += [(start_s, self.last(name)), (start_s + duration_s, value)]

    def last(self, name: str) -> float:
        return self._keys[name][-1][1]

    def at(self, time_s: float) -> State:
        return {name: float(np.interp(time_s, *np.transpose(keys))) for name, keys in self._keys.items()}


def shortest_turn_deg(start_deg: float, end_deg: float) -> float:
    return (end_deg - start_deg + 180) % 360 - 180
