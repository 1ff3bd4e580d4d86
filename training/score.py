"""Score networks, and YOLOv8n-seg beside them, on the same pictures. Prints a Markdown table."""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from training import scoring_sets
from training.inference import ExportedNetwork, Network, Predictor
from training.layers import STRIDE
from training.network import PersonNetwork
from training.photos import Picture
from training.scoring_sets import Examples
from training.tally import Tally

PHOTO_SIDE_PX = 448
Row = tuple[str, list[str]]


class FloatNetwork(Network):
    """Weights before they are rounded, to show what int8 costs."""

    def __init__(self, path: Path) -> None:
        self._network = PersonNetwork.load(path)

    @torch.no_grad()
    def logits(self, rgb: Picture) -> NDArray[np.float32]:
        return self._network(torch.from_numpy(rgb[None]).permute(0, 3, 1, 2).float())[0, 0].numpy()


def tally(predictors: Sequence[Predictor], examples: Examples, side_px: int, threshold: float) -> list[Tally]:
    tallies = [Tally(threshold) for _ in predictors]
    for rgb, mask in examples:
        for predict, scores in zip(predictors, tallies, strict=True):
            scores.add(predict(rgb, side_px), mask)
    return tallies


def overlap_row(name: str, tallies: list[Tally]) -> Row:
    return f"IoU / recall, {name}", [f"{scores.iou():.3f} / {scores.recall():.3f}" for scores in tallies]


def accuracy_rows(predictors: Sequence[Predictor], args: argparse.Namespace) -> Iterator[Row]:
    measure = partial(tally, predictors, threshold=args.threshold)
    photos = partial(scoring_sets.held_out_photos, args.photos, args.sources)
    near = measure(photos(), PHOTO_SIDE_PX)
    yield overlap_row(f"held-out photos at {PHOTO_SIDE_PX} px", near)
    turned = scoring_sets.turned(scoring_sets.halved(photos()))
    yield overlap_row("the same at half size, turned by 90 and 180 degrees", measure(turned, PHOTO_SIDE_PX // 2))
    yield "Calibration error, held-out photos", [f"{scores.calibration_error():.3f}" for scores in near]
    if args.rooms is None:
        return
    simulated, real = args.rooms / "simulated", args.rooms / "real"
    for room in sorted(path.parent for path in simulated.glob("*/masks.npz") if path.parent.name != "empty"):
        yield overlap_row(f"simulated `{room.name}`", measure(scoring_sets.simulated_room(room), args.side))
    for name, videos, every in (
        ("simulated", sorted(simulated.glob("**/empty/cam*.mp4")), 1),
        ("real", sorted(real.glob("*/empty/cam*.*")), 20),
    ):
        if videos:
            tallies = measure(scoring_sets.empty_clips(videos, every), args.side)
            yield f"Pixels marked in empty rooms, {name}", [f"{scores.marked_share():.3%}" for scores in tallies]


def time_row(runs: Sequence[Callable[[], object]]) -> Row:
    """The networks take turns, so that a busy machine slows them alike."""
    seconds = np.zeros((40, len(runs)))
    for repeat, column in np.ndindex(seconds.shape):
        start = time.perf_counter()
        for _ in range(4):
            runs[column]()
        seconds[repeat, column] = time.perf_counter() - start
    medians = np.median(seconds, axis=0)
    return "Four 16:9 views on one core, network alone", [f"{1e3 * t:.1f} ms ({t / medians[-1]:.2f})" for t in medians]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("networks", type=Path, nargs="+", help="exported (.onnx) or float (.safetensors)")
    parser.add_argument("--rooms", type=Path, help="a folder with simulated/ and real/ rooms")
    parser.add_argument("--peer", type=Path, help="YOLOv8n-seg as .tflite")
    parser.add_argument("--sources", nargs="+", default=["coco", "voc2007"], help="whose held-out photos to score")
    parser.add_argument("--side", type=int, default=512, help="longer side of a room's picture, in pixels")
    parser.add_argument("--threshold", type=float, default=0.35)
    args = parser.parse_args()

    torch.set_num_threads(1)
    networks = [ExportedNetwork(path) if path.suffix == ".onnx" else FloatNetwork(path) for path in args.networks]
    view = np.zeros((-(-args.side * 9 // 16 // STRIDE) * STRIDE, args.side, 3), np.uint8)
    names, predictors = [path.name for path in args.networks], [network.probability for network in networks]
    runs: list[Callable[[], object]] = [partial(network.logits, view) for network in networks]
    if args.peer:
        from training.peer import Peer  # its runtime is needed for nothing else

        peer = Peer(args.peer)
        names, predictors, runs = [*names, "YOLOv8n-seg"], [*predictors, peer.probability], [*runs, peer.run_network]
    print(f"| Person pixels | {' | '.join(names)} |\n|{'---|' * (len(names) + 1)}")
    for name, cells in [*accuracy_rows(predictors, args), time_row(runs)]:
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
