"""Calibrate a network's probabilities, and write it as int8 ONNX: uint8 RGB (N, H, W, 3) to logits (N, 1, H/2, W/2)."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor
from torch.nn import functional

from training.crops import Batch, Crops
from training.layers import OUTPUT
from training.network import MaskNetwork, PersonNetwork
from training.onnx_graph import GraphWriter
from training.photos import find_photos


def fit_slope_and_offset(logits: Tensor, person: Tensor, known: Tensor) -> tuple[float, float]:
    """Platt scaling: the line through the logits that makes them the likeliest probabilities."""
    line = torch.tensor([1.0, 0.0], requires_grad=True)
    optimiser = torch.optim.LBFGS([line], max_iter=50, line_search_fn="strong_wolfe")

    def entropy() -> Tensor:
        optimiser.zero_grad()
        loss = functional.binary_cross_entropy_with_logits(line[0] * logits + line[1], person, known)
        loss.backward()
        return loss

    optimiser.step(entropy)
    return line[0].item(), line[1].item()


@torch.no_grad()
def calibrate(network: MaskNetwork, batches: Sequence[Batch]) -> None:
    """The Dice term of the loss makes a network too sure of itself; this takes that back, in the last layer."""
    columns = zip(*((network(batch.rgb), batch.person, batch.known) for batch in batches), strict=True)
    slope, offset = fit_slope_and_offset(*(torch.cat(column)[..., ::3, ::3] for column in columns))
    network.norms[OUTPUT].weight.mul_(slope)
    network.norms[OUTPUT].bias.mul_(slope).add_(offset)
    print(f"calibrated logits = {slope:.3f} x {offset:+.3f}")


@torch.no_grad()
def quantise(network: MaskNetwork, batches: Sequence[Batch]) -> onnx.ModelProto:
    """A layer's range is its mean peak over the crops: the rare higher peak is worth less than finer steps."""
    peaks, means = ({layer.name: [] for layer in network.layers} for _ in range(2))
    for batch in batches:
        maps = network.feature_maps(batch.rgb)
        for layer in network.layers:
            peaks[layer.name].append(maps[layer.name].abs().amax((1, 2, 3)).mean().item())
            means[layer.name].append(maps[layer.source].mean((0, 2, 3)).numpy())
    ranges = {name: float(np.mean(values)) for name, values in peaks.items()}
    return GraphWriter(network, ranges, {name: np.mean(values, axis=0) for name, values in means.items()}).model()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="their validation share sets the calibration and the ranges")
    parser.add_argument("weights", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--batches", type=int, default=80, help="of 8 crops")
    parser.add_argument("--calibrated", type=Path, help="where to write the float weights, once calibrated")
    parser.add_argument("--lean", type=float, default=0.0, help="added to the calibrated logits, for more recall")
    args = parser.parse_args()

    network, crops = PersonNetwork.load(args.weights), Crops(find_photos(args.photos, "validation"), seed=0)
    batches = [crops.batch(8, 288) for _ in range(args.batches)]
    calibrate(network, batches)
    network.norms[OUTPUT].bias.data += args.lean
    if args.calibrated:
        network.save(args.calibrated)
    model = quantise(network, batches[:16])
    onnx.checker.check_model(model)
    onnx.save(model, args.out)


if __name__ == "__main__":
    main()
