"""Writes an episode as a room folder, with its truth."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial import KDTree

from benchmarks.day.episode import TRUTH
from benchmarks.day.film import FPS, Film
from benchmarks.day.kinds import SETTLING_S, direct, kind_of
from benchmarks.day.painter import Painter
from benchmarks.day.scanner import JOINTS, thinned
from benchmarks.day.stage import Stage
from benchmarks.day.xray_room import CAMERAS, XRayRoom
from training.render.meshes import Floats
from training.render.people import Avatar

MIN_LENGTH_S = 20.0


def render(seed: int, avatars: Sequence[Avatar], folder: Path) -> None:
    """The folder appears only once it is whole."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        partial, rng = Path(scratch) / folder.name, np.random.default_rng(seed)
        (partial / "empty").mkdir(parents=True)
        stage = Stage(rng, XRayRoom(rng, partial), avatars)
        direct(stage, kind_of(seed))
        stage.room.write(partial)
        _film(stage, partial)
        partial.rename(folder)


def _film(stage: Stage, folder: Path) -> None:
    painter, scanner, (low, high) = Painter(stage), stage.room.scanner, stage.room.bounds_m
    for name, picture in zip(CAMERAS, painter.draw(0.0, with_people=False), strict=True):
        with closing(Film(folder / "empty" / f"{name}.mp4", stage.rng, stage.noise)) as film:
            for _ in range(3):
                film.add(picture)
    # The last two seconds of anyone's way are in the corridor.
    last_event_s = max(stage.lights[-1][0], *(actor.time_s - 2 for actor in stage.actors))
    length_s = max(MIN_LENGTH_S, last_event_s + SETTLING_S)
    times_s = np.arange(int(length_s * FPS) + 1) / FPS
    films = [Film(folder / f"{name}.mp4", stage.rng, stage.noise) for name in CAMERAS]
    bodies, distances = [], []
    for time_s in times_s:
        for film, picture in zip(films, painter.draw(time_s), strict=True):
            film.add(picture, stage.light(time_s).flicker)
        points = painter.bodies_m()
        bodies.append(points := thinned(points[((points >= low) & (points < high)).all(axis=1)]))
        distances.append(_distance_m(points, scanner.points_m(scanner.state(time_s))) if len(points) else np.inf)
    for film in films:
        film.close()
    rows = [(time_s, *scanner.state(time_s).values()) for time_s in times_s]
    np.savetxt(folder / "joints.csv", rows, "%.5f", ",", header=",".join(("time_s", *JOINTS)), comments="")
    np.savez_compressed(
        folder / TRUTH,
        times_s=times_s,
        points_mm=(1000 * np.concatenate(bodies)).astype(np.int16),
        counts=[len(points) for points in bodies],
        distances_m=distances,
        light_changes_s=[time_s for time_s, _ in stage.lights[1:]],
        lights=[str(light) for _, light in stage.lights[1:]],
    )


def _distance_m(body: Floats, robot: Floats) -> float:
    tree = KDTree(robot, balanced_tree=False, compact_nodes=False)
    rough_m = tree.query(body[::100])[0].min()  # a bound, which spares most of the search
    return float(tree.query(body, distance_upper_bound=rough_m + 1e-6)[0].min())
