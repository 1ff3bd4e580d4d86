"""Something that stands in the room until someone carries or wheels it."""

import math
from dataclasses import replace

from benchmarks.day.actor import Actor
from benchmarks.day.timeline import State, Timeline, shortest_turn_deg
from training.render.meshes import Mesh, turn


class Prop:
    """`forms` are shapes with the same triangles, such as a sheet folded and spread. The value `form` blends them."""

    def __init__(self, *forms: list[Mesh], **start: float) -> None:
        self._forms = forms
        self._grip: tuple[Actor, float, float, float] | None = None
        self.timeline = Timeline(**dict.fromkeys(("x", "y", "z", "yaw", "form", "held"), 0.0) | start)

    def held_by(self, actor: Actor, ahead_m: float, height_m: float = 0.0, turned_deg: float = 0.0) -> None:
        """Where it is while the value `held` is 1."""
        self._grip = actor, ahead_m, height_m, turned_deg

    def state(self, time_s: float) -> State:
        state = self.timeline.at(time_s)
        if self._grip and (held := state["held"]):
            actor, ahead_m, height_m, turned_deg = self._grip
            at = actor.timeline.at(time_s)
            x, y, _ = ahead_m * turn("z", at["yaw"])[:, 0] + (at["x"], at["y"], 0)
            for name, value in (("x", x), ("y", y), ("z", height_m)):
                state[name] += held * (value - state[name])
            state["yaw"] += held * shortest_turn_deg(state["yaw"], at["yaw"] + turned_deg)
        return state

    def meshes(self, state: State) -> list[Mesh]:
        form, position, rotation = state["form"], [state[axis] for axis in "xyz"], turn("z", state["yaw"])
        pairs = zip(self._forms[math.floor(form)], self._forms[math.ceil(form)], strict=True)
        return [
            replace(a, vertices=a.vertices + form % 1 * (b.vertices - a.vertices)).moved(position, rotation)
            for a, b in pairs
        ]
