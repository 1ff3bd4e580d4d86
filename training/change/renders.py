"""Rendered rooms before and after people came in and the machines moved. Unlike composites, they have true shadows."""

import argparse
import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from training.photos import Photo, Picture, find_photos
from training.render import furniture
from training.render.drawing import Painter
from training.render.meshes import Mesh, turn
from training.render.people import Avatar
from training.render.rooms import RandomRoom

SIZE_WH_PX, VIEWS, OTHER_LAMP_SHARE = (512, 288), 4, 0.15


def rendered_pairs(backgrounds: Sequence[Photo], avatars: Path, rooms: int) -> Iterator[Picture]:
    """At the size of a mask, with 8 planes: the picture, the empty view, what is new, and where a machine shows."""
    painter, figures = Painter(SIZE_WH_PX), [Avatar(path) for path in sorted(avatars.glob("*.npz"))]
    for number in range(rooms):
        rng = np.random.default_rng([3, number])
        paints = furniture.Paints(rng, backgrounds)
        room = RandomRoom(rng, paints, figures, people=rng.choice([0, 2, 3, 4, 5]))
        fixed = [mesh for mesh in room.contents if not mesh.is_person]
        new = [mesh for mesh in room.contents if mesh.is_person]
        for _ in range(rng.integers(3)):
            new += _placed(rng, furniture.cabinet(rng, paints) if rng.random() < 0.6 else furniture.chair(paints, 0.45))
        machines = [part for _ in range(2) for part in _placed(rng, furniture.ceiling_arm(rng, paints))]
        parked = [part.moved((*shift, 0)) for shift in [rng.normal(0, 0.5, 2)] for part in machines]
        lamp, other_lamp = rng.integers(2**31, size=2)
        scenes = (
            (lamp, new, fixed + machines),
            (lamp, machines, fixed + new),
            (other_lamp if rng.random() < OTHER_LAMP_SHARE else lamp, parked, fixed),
        )
        drawn, views = [], [room.random_view() for _ in range(VIEWS)]
        for its_lamp, flagged, rest in scenes:
            scene = copy.copy(room)
            scene.random_view = iter(views).__next__  # type: ignore[method-assign]
            scene.contents = [replace(mesh, is_person=mesh in flagged) for mesh in (*flagged, *rest)]
            drawn.append(painter.draw(np.random.default_rng(its_lamp), scene, VIEWS))
        for (now, truth), (_, shown), (empty, was_shown) in zip(*drawn, strict=True):
            planes = np.dstack([now, empty, truth, np.maximum(shown, was_shown)])
            yield cv2.resize(planes, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _placed(rng: np.random.Generator, parts: Sequence[Mesh]) -> list[Mesh]:
    position, rotation = (*rng.normal(0, 1.2, 2), 0), turn("z", rng.uniform(0, 360))
    return [part.moved(position, rotation) for part in parts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="their background photos give the textures")
    parser.add_argument("avatars", type=Path, help="as for training.render")
    parser.add_argument("out", type=Path, help="a .npy file")
    parser.add_argument("--rooms", type=int, default=300)
    args = parser.parse_args()
    backgrounds = find_photos(args.photos, "train", ["background"])
    np.save(args.out, list(rendered_pairs(backgrounds, args.avatars, args.rooms)))


if __name__ == "__main__":
    main()
