"""Exports a YOLACT or YOLACT++ checkpoint to ONNX, without a GPU or a compiler. docs/silhouettes.md has the recipe."""

import argparse
import importlib
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import torch
from torch.nn import functional

from hullguard.errors import ModelError
from hullguard.perception.failures import reported

OUTPUTS = ("loc", "conf", "mask", "priors", "proto")


class DeformableConvolution(torch.nn.Conv2d):  # type: ignore[misc, unused-ignore]
    """Stands in for DCNv2, a CUDA extension that ONNX can't express, with the same names for its weights.

    Each tap of the kernel samples the input at its own learned offset, which is a `grid_sample`.
    """

    def __init__(
        self, inputs: int, outputs: int, kernel_size: int, stride: int, padding: int, dilation: int, **groups: int
    ) -> None:
        super().__init__(inputs, outputs, kernel_size, stride, padding, dilation)
        if groups.get("deformable_groups", 1) != 1:
            raise ValueError("only one deformable group is supported, as in YOLACT++")
        self._geometry = kernel_size, stride, padding, dilation
        self.conv_offset_mask = torch.nn.Conv2d(inputs, 3 * kernel_size**2, kernel_size, stride, padding)

    def forward(self, image: Any) -> Any:
        side, stride, padding, dilation = self._geometry
        taps = side**2
        # A (down, across) pair of offsets for each tap, and then a gate for each tap.
        learned = self.conv_offset_mask(image)
        height, width, rows, columns = (int(size) for size in (*image.shape[2:], *learned.shape[2:]))
        tap = torch.arange(taps).view(taps, 1, 1)
        down = torch.arange(rows).view(rows, 1) * stride - padding + tap // side * dilation
        across = torch.arange(columns) * stride - padding + tap % side * dilation
        down, across = down + learned[0, 0 : 2 * taps : 2], across + learned[0, 1 : 2 * taps : 2]
        grid = torch.stack([(2 * across + 1) / width - 1, (2 * down + 1) / height - 1], dim=-1)
        sampled = functional.grid_sample(image, grid.view(1, taps * rows, columns, 2), align_corners=False)
        gated = sampled.view(1, -1, taps, rows, columns) * learned[:, None, 2 * taps :].sigmoid()
        return functional.conv2d(gated.view(1, -1, rows, columns), self.weight.flatten(1)[..., None, None], self.bias)


def build_network(checkout: Path, config: str) -> tuple[Any, int]:
    """The checkout's network without its final selection of instances, and the side of its input."""
    sys.path.insert(0, str(checkout))
    sys.modules["dcn_v2"] = SimpleNamespace(DCN=DeformableConvolution)  # type: ignore[assignment]
    # On import it asks for a GPU, and turns TorchScript, which can't be traced, off only where it finds several.
    with patch("torch.cuda.current_device"), patch("torch.cuda.device_count", return_value=2):
        data, yolact = importlib.import_module("data"), importlib.import_module("yolact")
    data.set_cfg(config)
    network = yolact.Yolact()
    network.detect = lambda outputs, _: tuple(outputs[name] for name in OUTPUTS)
    network.eval()
    return network, data.cfg.max_size


def export(checkout: Path, config: str, weights: Path, output: Path) -> None:
    network, side = build_network(checkout, config)
    state = torch.load(weights, map_location="cpu", weights_only=True)
    with patch("torch.load", return_value=state):  # its loader would put the weights on a GPU
        network.load_weights(weights)
    picture = torch.zeros(1, 3, side, side)
    with torch.no_grad():
        network(picture)  # makes the priors, so that they are exported as constants
        torch.onnx.export(network, (picture,), output, output_names=OUTPUTS, opset_version=17, dynamo=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="a clone of github.com/dbolya/yolact")
    parser.add_argument("config", help="such as yolact_plus_resnet50_config")
    parser.add_argument("weights", type=Path, help="the .pth file")
    parser.add_argument("output", type=Path, help="the .onnx file to write")
    arguments = parser.parse_args()
    for needed in (arguments.checkout / "yolact.py", arguments.weights):
        if not needed.is_file():
            parser.error(f"{needed} does not exist")
    try:
        with reported(arguments.weights, f"can't be exported as {arguments.config}"):
            export(arguments.checkout, arguments.config, arguments.weights, arguments.output)
    except ModelError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
