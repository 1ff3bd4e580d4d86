"""Write a full-width network that knows nothing of people yet: ImageNet's ResNet-18, amid random layers."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor

from training.layers import FULL_WIDTHS, OUTPUT
from training.network import PersonNetwork

BACKGROUND_LOGIT = -2.5  # about the share of pixels that show a person


def resnet_names() -> Iterator[tuple[str, str, str]]:
    """Each layer that ResNet-18 also has, with the names that timm gives its convolution and its norm."""
    for number, stride in enumerate((8, 16, 32), 2):
        for suffix, block, position in (("_a", 0, 1), ("_b", 0, 2), ("_c", 1, 1), ("", 1, 2)):
            yield f"stage{stride}{suffix}", *(f"layer{number}.{block}.{kind}{position}" for kind in ("conv", "bn"))
        yield f"stage{stride}_skip", f"layer{number}.0.downsample.0", f"layer{number}.0.downsample.1"


def from_resnet18(weights: dict[str, Tensor]) -> PersonNetwork:
    network = PersonNetwork(FULL_WIDTHS)
    for name, conv, norm in resnet_names():
        for module, prefix in ((network.convs[name], conv), (network.norms[name], norm)):
            module.load_state_dict({key: weights[f"{prefix}.{key}"] for key in module.state_dict()})
    torch.nn.init.constant_(network.norms[OUTPUT].bias, BACKGROUND_LOGIT)
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    torch.manual_seed(0)
    from_resnet18(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))).save(args.out)


if __name__ == "__main__":
    main()
