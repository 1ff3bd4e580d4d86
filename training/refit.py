"""Builds a narrow network from some channels of a wide one, and fits it to the wide one by least squares."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from training.layers import GROUP_OF, INPUT, LAYERS, STEM, Convolution
from training.network import PersonNetwork

RIDGE = 0.01  # pull towards the wide network's own weights, as a share of the mean input variance
SAMPLES_PER_BATCH = 2048


def _patches(layer: Convolution, source: Tensor) -> Tensor:
    """(N, rows, columns, C, k, k): a view of what the filter sees at each position."""
    padded = source if layer is STEM else functional.pad(source, [layer.padding] * 4)
    side = 2 * layer.padding + 1
    patches = padded.unfold(2, side, layer.stride).unfold(3, side, layer.stride)
    return patches[..., :: layer.dilation, :: layer.dilation].permute(0, 2, 3, 1, 4, 5)


def _fit(narrow: PersonNetwork, layer: Convolution, inputs: Tensor, targets: Tensor, prior: Tensor) -> None:
    """Sets the layer so that it maps inputs (samples, C k k) to targets (samples, channels)."""
    input_mean, target_mean = inputs.mean(0), targets.mean(0)
    inputs = inputs - input_mean
    gram = (inputs.T @ inputs).double()
    gram += RIDGE * gram.diagonal().mean() * torch.eye(len(gram))
    shortfall = targets - target_mean - inputs @ prior.T
    weight = prior + torch.linalg.solve(gram, (inputs.T @ shortfall).double()).T.float()
    # Unit filters: the norm undoes any scale, and the optimiser's rate becomes an angle.
    lengths = weight.norm(dim=1).clamp_min(1e-12)
    weight /= lengths[:, None]
    conv, norm = narrow.convs[layer.name], narrow.norms[layer.name]
    conv.weight.copy_(weight.view(conv.weight.shape))
    norm.running_mean.copy_(weight @ input_mean)
    norm.running_var.copy_((inputs @ weight.T).var(0))
    norm.weight.copy_(lengths * (norm.running_var + norm.eps).sqrt())
    norm.bias.copy_(target_mean)


@torch.no_grad()
def refit(wide: PersonNetwork, kept: dict[str, Tensor], pictures: Sequence[Tensor]) -> PersonNetwork:
    """Layer by layer, each from the narrow network's own inputs, so that it also mends the errors of those before."""
    narrow = PersonNetwork({group: len(channels) for group, channels in kept.items()}).eval()
    narrow.to(memory_format=torch.channels_last)
    both_maps = [({INPUT: PersonNetwork.stem_input(rgb)}, {INPUT: PersonNetwork.stem_input(rgb)}) for rgb in pictures]
    for layer in LAYERS:
        inputs, targets = [], []
        for wide_maps, narrow_maps in both_maps:
            if not isinstance(layer, Convolution):
                wide_maps[layer.name] = wide.run_layer(layer, wide_maps)
                continue
            output = wide.before_relu(layer, wide_maps)
            wide_maps[layer.name] = output.relu() if layer.relu else output
            target = output[:, kept[layer.group]] - (narrow_maps[layer.shortcut] if layer.shortcut else 0)
            positions = target[:, 0].shape
            chosen = torch.unravel_index(torch.randperm(positions.numel())[:SAMPLES_PER_BATCH], positions)
            inputs.append(_patches(layer, narrow_maps[layer.source])[chosen].flatten(1))
            targets.append(target.permute(0, 2, 3, 1)[chosen])
        if isinstance(layer, Convolution):
            prior = wide.folded(layer)[0][kept[layer.group]][:, kept[GROUP_OF[layer.source]]].flatten(1)
            _fit(narrow, layer, torch.cat(inputs), torch.cat(targets), prior)
        for _, narrow_maps in both_maps:
            narrow_maps[layer.name] = narrow.run_layer(layer, narrow_maps)
    return narrow
