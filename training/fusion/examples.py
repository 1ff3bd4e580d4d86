"""Writes training examples: random rooms, crowds and mask errors, as the features that the product computes."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from hullguard.core.arrays import Array
from hullguard.core.observation import UNKNOWN, Observation
from hullguard.geometry.mesh import Mesh, pose_matrix
from hullguard.geometry.voxels import Voxels
from hullguard.mapping.extraction import FeatureExtractor
from hullguard.perception.footprints import Footprints
from hullguard.perception.parameters import FAINT_LEVEL, ROBOT_EDGE_PX
from hullguard.room.silhouette_settings import SilhouetteSettings
from hullguard.tools.simulation.camera import SyntheticCamera
from hullguard.tools.simulation.errors import noisy_change, noisy_mask
from hullguard.tools.simulation.rooms import RandomRoom

CAMERA_COUNTS = (2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4, 5, 5, 6, 8)
FRAMES_PER_ROOM = 4
MAX_CANDIDATES = 30_000
WITNESSES = {"both": 0.55, "change": 0.2, "person": 0.25}
_EVEN = {"silhouettes": SilhouetteSettings(confidence=0.5)}  # as the simulated masks are


def examples_of(seed: int) -> list[dict[str, Array]]:
    rng = np.random.default_rng(seed)
    declared, error = rng.choice([1, 1, 1, 0.6, 0, 0]), rng.choice([0, 0, 0, 0.15, 0.3, 0.6, 1.0])
    stage = RandomRoom.random(rng, int(rng.choice(CAMERA_COUNTS)), declared, error)
    grid = stage.room.grid
    extractor = FeatureExtractor(replace(stage.room, settings=stage.room.settings.model_copy(update=_EVEN)))
    sizes = [view.visibility.size_wh for view in extractor.views.values()]
    films = [SyntheticCamera(c, (2 * w, 2 * h), stage.solids) for c, (w, h) in zip(stage.cameras, sizes, strict=True)]
    footprints = [Footprints(camera, stage.room, size) for camera, size in zip(stage.room.cameras, sizes, strict=True)]
    examples = []
    for _ in range(FRAMES_PER_ROOM):
        bodies = stage.crowd(rng, int(rng.choice([1, 1, 1, 2, 2, 3, 4, 5])))
        error_level, hard_edges = rng.choice([0, 0.5, 0.7, 0.8, 1, 1, 1.4, 1.9]), rng.random() < 0.08
        change_level, witnesses = (
            rng.choice([0.5, 0.7, 1, 1, 1.5]),
            rng.choice(list(WITNESSES), p=list(WITNESSES.values())),
        )
        people = bodies + stage.bystanders(rng, int(rng.choice([0, 0, 1, 2])))
        shown = people + stage.decoys(rng, rng.poisson(2 * error_level))
        robots = stage.scanners(rng, bodies * (rng.random() < 0.6))
        # Where they stood in the empty view.
        parked = Mesh.joined([robots, robots.moved(pose_matrix((*rng.normal(0, 0.3, 2), 0), (0, 0, 0)))])
        observations, known = [], declared or rng.random() < 0.5  # else they stand still, and nobody declared them
        for film, footprint in zip(films, footprints, strict=True):
            owners = film.owners(shown, robots)
            mask = noisy_mask(rng, owners, error_level, len(people), hard_edges) * (witnesses != "change")
            changed = noisy_change(rng, owners, change_level, len(people))
            if known:
                changed[footprint.of_robots(parked, ROBOT_EDGE_PX) > 0] = UNKNOWN
            if witnesses == "both" and rng.random() < 0.25:  # the person network skips this picture
                mask = changed * (changed >= FAINT_LEVEL)
            observations.append(Observation(film.camera.name, 0.0, mask, None if witnesses == "person" else changed))
        true = np.any([np.zeros(grid.shape, bool), *(body.voxels(grid) for body in bodies)], axis=0)
        # Half of the time there is a last map, in which people stood a step away.
        earlier = np.roll(true, rng.integers(-3, 4, 2), (0, 1)) & (rng.random() < 0.5)
        occluders = dict.fromkeys(extractor.views, robots if known else Mesh.joined([]))
        features = extractor.extract(observations, occluders, Voxels.of(earlier)).features
        if 0 < len(features.indices) <= MAX_CANDIDATES:
            arrays = {
                "indices": features.indices.astype(np.int16),
                "pairs": np.concatenate(features.pairs).astype(np.float16),
                "rows": np.concatenate(features.rows),
                "own": features.own.astype(np.float16),
                "true": true[tuple(features.indices.T)],
            }
            examples.append({**arrays, "shape": np.array(grid.shape), "true_count": np.array(true.sum())})
    return examples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--rooms", type=int, default=900)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    for seed in range(args.first_seed, args.first_seed + args.rooms):
        for number, example in enumerate(examples_of(seed)):
            np.savez(args.out / f"{seed:05d}-{number}.npz", allow_pickle=False, **example)


if __name__ == "__main__":
    main()
