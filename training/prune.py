"""Narrow a network to a budget of multiplications, by dropping the channels whose loss costs least."""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from training.crops import Batch, Crops
from training.layers import CONVOLUTIONS, GROUP_OF, INPUT, multiplications_per_pixel
from training.loss import mask_loss
from training.network import PersonNetwork, logits_of
from training.photos import find_photos
from training.refit import refit

CHANNEL_STEP = 16  # int8 kernels fill vectors of 16 channels
LEAST_CHANNELS = 32
LEAST_SHARE = 0.5  # deep channels are cheap, and training has a use for those that today's weights could spare
Statistics = list[tuple[Tensor, Tensor]]  # for each map of a group: covariance (C, C), loss per variance (C,)


def channel_statistics(network: PersonNetwork, batches: Sequence[Batch]) -> dict[str, Statistics]:
    """Of every map that a convolution reads, by group."""
    names = sorted({layer.source for layer in CONVOLUTIONS} - {INPUT})
    covariances, effects = defaultdict(float), defaultdict(float)
    for batch in batches:
        maps = network.feature_maps(batch.rgb)
        gradients = torch.autograd.grad(mask_loss(logits_of(maps), batch), [maps[name] for name in names])
        for name, gradient in zip(names, gradients, strict=True):
            centred = maps[name].detach() - maps[name].detach().mean((0, 2, 3), keepdim=True)
            covariances[name] += centred.transpose(0, 1).flatten(1).cov().double()
            # Summed over a crop before squaring: a deep channel errs the same way over a whole person.
            effects[name] += (centred * gradient).sum((2, 3)).square().sum(0).double()
    groups = defaultdict(list)
    for name in names:
        sensitivity = effects[name] / covariances[name].diagonal().clamp_min(1e-12)
        groups[GROUP_OF[name]].append((covariances[name], sensitivity))
    return groups


def elimination_order(statistics: Statistics) -> tuple[list[int], list[float]]:
    """Channels, cheapest first, with their costs: the loss from the variance that the rest can't explain."""
    count = len(statistics[0][1])
    precisions = torch.stack(
        [(cov + 1e-5 * cov.diagonal().mean() * torch.eye(count)).inverse() for cov, _ in statistics]
    )
    sensitivities = torch.stack([sensitivity for _, sensitivity in statistics])
    order, costs = [], []
    for _ in range(count):
        cost = (sensitivities / precisions.diagonal(dim1=1, dim2=2)).sum(0)
        cost[order] = torch.inf
        channel = int(cost.argmin())
        order.append(channel)
        costs.append(float(cost[channel]))
        column = precisions[:, :, channel, None].clone()
        precisions -= column @ column.mT / column[:, channel, None]
    return order, costs


def choose_channels(network: PersonNetwork, batches: Sequence[Batch], budget: float) -> dict[str, Tensor]:
    """The channels that each group keeps, so that a pixel takes at most `budget` multiplications."""
    orders = {group: elimination_order(maps) for group, maps in channel_statistics(network, batches).items()}
    widths = dict(network.widths)
    floors = {group: max(LEAST_CHANNELS, LEAST_SHARE * width) for group, width in widths.items()}

    def cost_per_saving(group: str) -> float:
        gone = network.widths[group] - widths[group]
        narrower = widths | {group: widths[group] - CHANNEL_STEP}
        saving = multiplications_per_pixel(widths) - multiplications_per_pixel(narrower)
        return sum(orders[group][1][gone : gone + CHANNEL_STEP]) / saving

    while multiplications_per_pixel(widths) > budget:
        candidates = [group for group in orders if widths[group] - CHANNEL_STEP >= floors[group]]
        if not candidates:
            raise SystemExit(f"The narrowest network takes {multiplications_per_pixel(widths):.0f} multiplications.")
        widths[min(candidates, key=cost_per_saving)] -= CHANNEL_STEP
    return {
        group: torch.tensor(sorted(orders[group][0][-width:])) if group in orders else torch.arange(width)
        for group, width in widths.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("weights", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--multiplications", type=float, default=14100, help="for each pixel of the picture")
    parser.add_argument("--batches", type=int, default=40, help="of 8 crops; each takes about 170 MB")
    args = parser.parse_args()

    torch.manual_seed(0)
    wide, crops = PersonNetwork.load(args.weights), Crops(find_photos(args.photos, "train"), seed=0)
    batches = [crops.batch(8, 256) for _ in range(args.batches)]
    narrow = refit(wide, choose_channels(wide, batches, args.multiplications), [batch.rgb for batch in batches])
    narrow.save(args.out)
    print(f"{multiplications_per_pixel(narrow.widths):.0f} multiplications a pixel, with {narrow.widths}")


if __name__ == "__main__":
    main()
