"""Random rooms, and random cameras in them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from training.render import furniture
from training.render.furniture import Paints
from training.render.meshes import Floats, Mesh, box, turn
from training.render.people import Avatar, blanket

HEIGHT_M = 3.05
UPRIGHT_POSTURES = ("walk", "walk", "walk", "bend", "bend", "crouch", "crouch", "kneel")
MACHINES = (furniture.cabinet, furniture.cabinet, furniture.stand, furniture.robot_arm, furniture.c_arm)


@dataclass(frozen=True, eq=False)
class View:
    position_m: Floats
    target_m: Floats
    field_of_view_deg: float  # across the picture's width
    roll_deg: float = 0.0


class RandomRoom:
    """Beds, machines and `people` people, most of them close to something that can hide them."""

    def __init__(self, rng: np.random.Generator, paints: Paints, avatars: Sequence[Avatar], people: int) -> None:
        self._rng, self._paints, self._avatars = rng, paints, avatars
        self.half_size_m = rng.uniform(2.2, 4.0, 2)
        self.shell = self._shell()
        self.contents: list[Mesh] = []
        self._taken: list[tuple[Floats, float]] = []  # circles on the floor
        has_patient = people > 0 and rng.random() < 0.55
        self._add_bed(has_patient)
        for _ in range(people - has_patient):
            self._add_person()
        for _ in range(rng.integers(3, 8)):
            self._place(MACHINES[rng.integers(len(MACHINES))](rng, paints), 0.45, spread=0.9)
        for _ in range(rng.integers(1, 3)):
            position, rotation = np.append(rng.normal(0, 1.0, 2), 0), turn("z", rng.uniform(0, 360))
            self.contents += [part.moved(position, rotation) for part in furniture.ceiling_arm(rng, paints)]

    def random_view(self) -> View:
        """Mostly from high on a wall, as cameras are mounted; sometimes from the ceiling or from eye level."""
        rng, lot = self._rng, self._rng.random()
        plan = rng.uniform(-1, 1, 2)
        if lot > 0.12:
            plan /= np.abs(plan).max()
        height_m = rng.uniform(1.2, 2.2) if lot > 0.88 else rng.uniform(2.4, 2.95)
        position_m = np.append(plan * (self.half_size_m - 0.2), height_m)
        return View(position_m, rng.normal((0, 0, 0.6), (0.5, 0.5, 0.2)), rng.uniform(60, 105), rng.normal(0, 4))

    def _shell(self) -> list[Mesh]:
        rng, paints, (x, y) = self._rng, self._paints, self.half_size_m
        parts = [box((0, 0, -0.05), (2 * x, 2 * y, 0.1), paints.large_surface())]
        wall, band, band_height_m = paints.large_surface(), paints.any(), rng.uniform(0, 1.2)
        for yaw, distance, half in ((0, x, y), (90, y, x), (180, x, y), (270, y, x)):
            side = [box((distance + 0.05, 0, HEIGHT_M / 2), (0.1, 2 * half, HEIGHT_M), wall)]
            side.append(box((distance, 0, band_height_m), (0.02, 2 * half, 0.12), band))
            for _ in range(rng.integers(4)):
                centre = (distance, rng.uniform(-half, half), rng.uniform(0.9, 1.8))
                size = rng.uniform((0.03, 0.3, 0.3), (0.12, 1.4, 2.0))
                side.append(box(centre, size, paints.photo() if rng.random() < 0.35 else paints.any()))
            for _ in range(rng.integers(3)):
                hook_m = distance - 0.06, rng.uniform(-half, half), rng.uniform(1.5, 1.9)
                side.append(self._avatars[rng.integers(len(self._avatars))].garment(rng).moved(hook_m))
            parts += [part.moved((0, 0, 0), turn("z", yaw)) for part in side]
        return parts

    def _body(self, posture: str) -> Mesh:
        return self._avatars[self._rng.integers(len(self._avatars))].posed(self._rng, posture)

    def _add_bed(self, has_patient: bool) -> None:
        rng = self._rng
        height_m, position, rotation = rng.uniform(0.55, 0.95), rng.normal(0, 0.4, 2), turn("z", rng.uniform(0, 360))
        parts = furniture.bed(rng, self._paints, height_m)
        if has_patient:
            body = self._body("lie" if rng.random() < 0.8 else "curl")
            cover = self._paints.large_surface() if rng.random() < 0.5 else self._paints.colour()
            on_top = [body, *(blanket(rng, body, cover) if rng.random() < 0.3 else [])]
            parts += [part.moved((0, 0, height_m - 0.02)) for part in on_top]
        elif rng.random() < 0.6:
            parts.append(furniture.linen(rng, self._paints).moved((0, 0, height_m)))
        self.contents += [part.moved(np.append(position, 0), rotation) for part in parts]
        self._taken += [(position + along * rotation[:2, 0], 0.42) for along in (-0.7, 0, 0.7)]

    def _add_person(self) -> None:
        rng, lot = self._rng, self._rng.random()
        if lot < 0.1:
            self._place([self._body(rng.choice(["lie", "curl"]))], 0.7, spread=0.7)
        elif lot < 0.2:
            self._place([self._body("sit"), *furniture.chair(self._paints, 0.42)], 0.4, spread=0.7)
        else:
            self._place([self._body(rng.choice(UPRIGHT_POSTURES))], 0.28, spread=rng.uniform(0.35, 0.8))

    def _place(self, parts: list[Mesh], radius_m: float, spread: float) -> None:
        """On a free spot within `spread` of the room's size, if one turns up."""
        for position in self._rng.uniform(-spread, spread, (30, 2)) * self.half_size_m:
            if all(np.linalg.norm(position - centre) > radius_m + other for centre, other in self._taken):
                rotation = turn("z", self._rng.uniform(0, 360))
                self._taken.append((position, radius_m))
                self.contents += [part.moved(np.append(position, 0), rotation) for part in parts]
                return
