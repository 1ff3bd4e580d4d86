"""Someone who walks, crawls, reaches, sits and lies."""

import math
from dataclasses import replace

import numpy as np

from benchmarks.day.timeline import State, Timeline, shortest_turn_deg
from training.render.meshes import Floats, Mesh, turn
from training.render.people import Avatar

Spot = tuple[float, float]  # on the floor
STRIDE_M = 1.15  # two steps of an adult
HIPS_OVER_BED_M = 0.11
# Each runs from 0 to 1. `hip` and `knee` are right angles at 1.
POSTURE = ("bend", "reach", "crawl", "hip", "knee", "recline", "on_bed")


class Actor:
    """Each action starts at `time_s`, where the last one ended."""

    def __init__(self, rng: np.random.Generator, avatar: Avatar, at: Spot, bed_m: float, scale: float) -> None:
        self._avatar, self._clothes, self._scale, self._bed_m = avatar, avatar.dyed(rng), scale, bed_m
        self.time_s, self.speed_m_per_s = 0.0, rng.uniform(1.1, 1.4)
        self.timeline = Timeline(x=at[0], y=at[1], yaw=90, walked=0, **dict.fromkeys(POSTURE, 0))

    def do(self, duration_s: float, **values: float) -> None:
        """Without values, keep still."""
        self.timeline.move(self.time_s, duration_s, **values)
        self.time_s += duration_s

    def face(self, yaw_deg: float, **values: float) -> None:
        self.do(0.5, yaw=self._unwrapped(yaw_deg), **values)

    def walk(self, *spots: Spot, turning: bool = True) -> None:
        """Someone who steers a thing on castors does not turn."""
        last = self.timeline.last
        for x, y in spots:
            length_m = math.hypot(x - last("x"), y - last("y"))
            duration_s = length_m / self.speed_m_per_s
            if turning:
                yaw_deg = self._unwrapped(math.degrees(math.atan2(y - last("y"), x - last("x"))))
                if abs(yaw_deg - last("yaw")) > 100:
                    self.face(yaw_deg)
                self.timeline.move(self.time_s, min(duration_s, 0.4), yaw=yaw_deg)
            self.do(duration_s, x=x, y=y, walked=last("walked") + length_m)

    def state(self, time_s: float) -> State:
        before, now, after = (self.timeline.at(time_s + step_s) for step_s in (-0.2, 0, 0.2))
        return {**now, "swing": min((after["walked"] - before["walked"]) / 0.4, 1.1) ** 0.7}

    def meshes(self, state: State) -> list[Mesh]:
        phase = 2 * math.pi * state["walked"] / (STRIDE_M * self._scale)
        body = self._avatar.jointed(_rotations(state, phase), self._clothes)
        body = replace(body, vertices=body.vertices * self._scale)
        standing_m = -body.vertices[:, 2].min()
        hips_m = standing_m + state["on_bed"] * (self._bed_m + HIPS_OVER_BED_M - standing_m)
        return [body.moved((state["x"], state["y"], hips_m), turn("z", state["yaw"]))]

    def _unwrapped(self, yaw_deg: float) -> float:
        return self.timeline.last("yaw") + shortest_turn_deg(self.timeline.last("yaw"), yaw_deg)


def _rotations(state: State, phase: float) -> dict[str, Floats]:
    swing, bend, crawl = state["swing"], state["bend"], state["crawl"]
    pelvis, spine = 30 * bend + 78 * crawl, 20 * bend
    rotations = {
        "Hips": turn("y", pelvis - 90 * state["recline"]),
        "Spine1": turn("yz", spine, 6 * swing * math.sin(phase)),
        "Neck": turn("y", -35 * crawl),
    }
    for side, sign in (("Left", 1), ("Right", -1)):
        ahead, lifted = sign * swing * math.sin(phase), max(0, sign * math.cos(phase + 0.45)) ** 2
        thigh = 6 * swing + 21 * ahead + 90 * state["hip"] + 15 * crawl
        knee = (1 - crawl) * swing * (7 + 48 * lifted) + 90 * state["knee"] + 110 * crawl
        arm = 45 * state["reach"] - 17 * ahead * (1 - state["reach"]) + pelvis + spine + 10 * crawl
        rotations[f"{side}UpLeg"] = turn("y", -thigh - pelvis)
        rotations[f"{side}Leg"] = turn("y", knee)
        rotations[f"{side}Foot"] = turn("y", 60 * crawl + 18 * state["recline"])
        rotations[f"{side}Shoulder"] = turn("x", -9 * sign)
        rotations[f"{side}Arm"] = turn("yx", -arm, -72 * sign)
        rotations[f"{side}ForeArm"] = turn("z", -sign * (10 + 8 * swing + 15 * state["reach"]))
    return rotations
