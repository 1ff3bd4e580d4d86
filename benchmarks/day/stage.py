"""A room with its people, things and light, and the moves that episodes share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.day.actor import Actor, Spot
from benchmarks.day.prop import Prop
from benchmarks.day.timeline import Thing
from benchmarks.day.xray_room import XRayRoom
from training.render.people import Avatar


@dataclass(frozen=True)
class Light:
    west: float = 1.0  # the share of a bank of lamps' usual output
    east: float = 1.0
    infrared: bool = False
    flicker: float = 0.0  # the amplitude, as a share of the grey level


class Stage:
    def __init__(self, rng: np.random.Generator, room: XRayRoom, avatars: Sequence[Avatar]) -> None:
        self.rng, self.room, self.avatars = rng, room, avatars
        self.actors: list[Actor] = []
        self.props = [room.bed, room.cabinet]
        self.lights = [(-1.0, Light())]  # each from its time on
        self.start_s = 2.0  # when the first person sets off
        self.noise = rng.uniform(1.5, 3.0)  # grey levels
        # Of shadows. A 60 cm ceiling panel gives about 17 cm to something half way to the floor.
        self.blur_m = rng.uniform(0.12, 0.22)
        self.shade = rng.uniform(0.4, 1.0)  # the share of a lamp's direct light that a shadow takes
        self.black = False  # whether the walls, the floor and the furniture are nearly black

        # Straight lines between these spots miss the furniture, the scanner, and whatever is left at `clear_x`.
        self.away = room.x + 0.8, room.door_y - 2.9  # in the corridor, out of every camera's sight
        self.outside, self.inside = (room.x + 0.8, room.door_y), (room.x - 0.6, room.door_y)
        self.aisle = room.clear_x + 1.2, room.bed_side_y + 0.45
        self.bedside = room.bed_x + 0.05, room.bed_side_y + 0.4
        self.near = room.clear_x - rng.uniform(-0.1, 0.15), room.scanner_y + rng.uniform(-0.6, 0.3)

    @property
    def things(self) -> list[Thing]:
        return [*self.actors, self.room.scanner, *self.props]

    def light(self, time_s: float) -> Light:
        return [light for start_s, light in self.lights if start_s <= time_s][-1]

    def avatar(self) -> Avatar:
        return self.avatars[int(self.rng.integers(len(self.avatars)))]

    def actor(self, at: Spot | None = None, scale: float | None = None) -> Actor:
        """Someone who is at a spot from the start, or else waits in the corridor."""
        scale = scale or self.rng.uniform(0.92, 1.03)
        self.actors.append(actor := Actor(self.rng, self.avatar(), at or self.away, self.room.bed_m, scale))
        actor.time_s = 0.0 if at else self.start_s
        return actor

    def add(self, prop: Prop) -> Prop:
        self.props.append(prop)
        return prop

    def enter(self, actor: Actor, *spots: Spot) -> None:
        actor.walk(self.outside, self.inside, *spots)

    def leave(self, actor: Actor, *spots: Spot) -> None:
        actor.walk(*spots, self.inside, self.outside, self.away)
