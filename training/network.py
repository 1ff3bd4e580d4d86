"""A table of layers as a PyTorch network, from planes in 0..255 (N, C, H, W) to the logits of a mask."""

from pathlib import Path
from typing import ClassVar, Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from training.layers import INPUT, LAYERS, OUTPUT, Convolution, Layer, Merge

# ImageNet's, which the starting weights expect.
COLOUR_MEAN = torch.tensor([123.675, 116.28, 103.53]).view(1, 3, 1, 1)
COLOUR_SPREAD = torch.tensor([58.395, 57.12, 57.375]).view(1, 3, 1, 1)


def normalise(rgb: Tensor) -> Tensor:
    return (rgb - COLOUR_MEAN.to(rgb.device)) / COLOUR_SPREAD.to(rgb.device)


class MaskNetwork(nn.Module):
    """The first of its `layers` reads the input, and the last gives a 2 x 2 block of logits for each of its pixels."""

    layers: ClassVar[tuple[Layer, ...]]
    mean: ClassVar[Tensor]  # of each input plane
    spread: ClassVar[Tensor]

    def __init__(self, widths: dict[str, int]) -> None:
        """`widths` gives the channels of each group of layers."""
        super().__init__()
        self.widths, group_of = widths, {INPUT: INPUT} | {layer.name: layer.group for layer in self.layers}
        self.convs, self.norms = nn.ModuleDict(), nn.ModuleDict()
        for layer in self.convolutions():
            padding = 0 if layer.source == INPUT else layer.padding
            channels = widths[group_of[layer.source]], widths[layer.group]
            self.convs[layer.name] = nn.Conv2d(
                *channels, layer.kernel, layer.stride, padding, layer.dilation, bias=False
            )
            self.norms[layer.name] = nn.BatchNorm2d(widths[layer.group], momentum=0.03)

    @classmethod
    def convolutions(cls) -> list[Convolution]:
        return [layer for layer in cls.layers if isinstance(layer, Convolution)]

    @classmethod
    def stem_input(cls, planes: Tensor) -> Tensor:
        """Padded with zeros before it is normalised, so that the export can fold the normalisation into the stem."""
        padded = functional.pad(planes, [cls.convolutions()[0].padding] * 4)
        return (padded - cls.mean.to(planes.device)) / cls.spread.to(planes.device)

    def before_relu(self, layer: Convolution, maps: dict[str, Tensor]) -> Tensor:
        conv, norm, source = self.convs[layer.name], self.norms[layer.name], maps[layer.source]
        if norm.training:
            result = norm(conv(source))
        else:  # the same, without two passes over the map
            result = functional.conv2d(source, *self.folded(layer), conv.stride, conv.padding, conv.dilation)
        return result + maps[layer.shortcut] if layer.shortcut else result

    def run_layer(self, layer: Layer, maps: dict[str, Tensor]) -> Tensor:
        if isinstance(layer, Merge):
            return maps[layer.source] + functional.interpolate(maps[layer.coarse], scale_factor=2.0)
        result = self.before_relu(layer, maps)
        return result.relu_() if layer.relu else result

    def feature_maps(self, rgb: Tensor) -> dict[str, Tensor]:
        """The output of every layer, by name."""
        maps = {INPUT: self.stem_input(rgb)}
        for layer in self.layers:
            maps[layer.name] = self.run_layer(layer, maps)
        return maps

    def forward(self, rgb: Tensor) -> Tensor:
        return logits_of(self.feature_maps(rgb))

    def folded(self, layer: Convolution) -> tuple[Tensor, Tensor]:
        """The weight and bias of one convolution that does the work of the layer's convolution and norm."""
        norm = self.norms[layer.name]
        gain = norm.weight / (norm.running_var + norm.eps).sqrt()
        return self.convs[layer.name].weight * gain.view(-1, 1, 1, 1), norm.bias - norm.running_mean * gain

    def save(self, path: Path) -> None:
        """Filters are kept in half precision, which halves the file."""
        state = {key: (value.half() if value.ndim > 1 else value) for key, value in self.state_dict().items()}
        partial = path.with_suffix(".partial")
        save_file({key: value.cpu().contiguous() for key, value in state.items()}, partial)
        partial.replace(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        """The widths are read from the shapes in the file."""
        state = load_file(path)
        if any(f"convs.{layer.name}.weight" not in state for layer in cls.convolutions()):
            raise SystemExit(f"{path}: has other layers than this release's network. See CHANGELOG.md.")
        widths = {layer.group: len(state[f"convs.{layer.name}.weight"]) for layer in cls.convolutions()}
        network = cls({INPUT: cls.mean.numel()} | widths)
        network.load_state_dict(state)
        return network.eval().to(memory_format=torch.channels_last)


class PersonNetwork(MaskNetwork):
    """From RGB to person logits of half its size."""

    layers, mean, spread = LAYERS, COLOUR_MEAN, COLOUR_SPREAD


def logits_of(maps: dict[str, Tensor]) -> Tensor:
    return functional.pixel_shuffle(maps[OUTPUT], 2)
