"""The person network in PyTorch: RGB in 0..255 (N, 3, H, W) to person logits (N, 1, H/2, W/2)."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from training.layers import CONVOLUTIONS, GROUP_OF, INPUT, LAYERS, OUTPUT, STEM, Convolution, Layer, Merge

# ImageNet's, which the starting weights expect.
COLOUR_MEAN = torch.tensor([123.675, 116.28, 103.53]).view(1, 3, 1, 1)
COLOUR_SPREAD = torch.tensor([58.395, 57.12, 57.375]).view(1, 3, 1, 1)


def normalise(rgb: Tensor) -> Tensor:
    return (rgb - COLOUR_MEAN.to(rgb.device)) / COLOUR_SPREAD.to(rgb.device)


def stem_input(rgb: Tensor) -> Tensor:
    """Padded with black before it is normalised, so that the export can fold the normalisation into the stem."""
    return normalise(functional.pad(rgb, [STEM.padding] * 4))


class PersonNetwork(nn.Module):
    """The layers of `training.layers`, with `widths[group]` channels in each group."""

    def __init__(self, widths: dict[str, int]) -> None:
        super().__init__()
        self.widths = widths
        self.convs, self.norms = nn.ModuleDict(), nn.ModuleDict()
        for layer in CONVOLUTIONS:
            padding = 0 if layer is STEM else layer.padding
            channels = widths[GROUP_OF[layer.source]], widths[layer.group]
            self.convs[layer.name] = nn.Conv2d(
                *channels, layer.kernel, layer.stride, padding, layer.dilation, bias=False
            )
            self.norms[layer.name] = nn.BatchNorm2d(widths[layer.group], momentum=0.03)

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
        maps = {INPUT: stem_input(rgb)}
        for layer in LAYERS:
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
    def load(cls, path: Path) -> "PersonNetwork":
        """The widths are read from the shapes in the file."""
        state = load_file(path)
        if any(f"convs.{layer.name}.weight" not in state for layer in CONVOLUTIONS):
            raise SystemExit(f"{path}: has other layers than this release's network. See CHANGELOG.md.")
        network = cls({INPUT: 3} | {layer.group: len(state[f"convs.{layer.name}.weight"]) for layer in CONVOLUTIONS})
        network.load_state_dict(state)
        return network.eval().to(memory_format=torch.channels_last)


def logits_of(maps: dict[str, Tensor]) -> Tensor:
    return functional.pixel_shuffle(maps[OUTPUT], 2)
