"""The built-in network's ONNX file as a PyTorch function, so that one file serves the CPU and the GPU.

Weights keep their int8 values. Activations keep their ranges but are not rounded, which would only cost time.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor
from torch.nn import functional

from hullguard.core.arrays import Array
from hullguard.errors import ModelError


class TorchGraph:
    """uint8 RGB (N, H, W, 3) to logits (N, 1, H/2, W/2). It never waits for its device, so CUDA can record it."""

    def __init__(self, weights: Path, device: torch.device, dtype: torch.dtype) -> None:
        graph = onnx.load(weights).graph
        self._path, self._device, self._dtype = weights, device, dtype
        self._input, self._output = graph.input[0].name, graph.output[0].name
        self._constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
        self._steps: list[tuple[Callable[..., Tensor], list[str], str]] = []
        for node in graph.node:
            options = {option.name: onnx.helper.get_attribute_value(option) for option in node.attribute}
            fixed = [self._constants[name] for name in node.input if name in self._constants]
            if flowing := [name for name in node.input if name and name not in self._constants]:
                self._steps.append((self._operation(node.op_type, fixed, options), flowing, node.output[0]))
            else:  # filters, and a scale for each
                self._constants[node.output[0]] = fixed[0] * fixed[1].reshape(-1, 1, 1, 1)

    def __call__(self, pictures: Tensor) -> Tensor:
        maps = {self._input: pictures}
        for operation, inputs, output in self._steps:
            maps[output] = operation(*(maps[name] for name in inputs))
        return maps[self._output]

    def _operation(self, kind: str, fixed: list[Array], options: dict[str, Any]) -> Callable[..., Tensor]:
        match kind:
            case "Transpose":
                return lambda x: x.permute(options["perm"])
            case "Cast":
                return lambda x: x.to(self._dtype)
            case "Mul":
                return partial(torch.mul, other=float(fixed[0]))
            case "QuantizeLinear":
                step, levels = float(fixed[0]), np.iinfo(fixed[1].dtype)
                return partial(torch.clamp, min=levels.min * step, max=levels.max * step)
            case "DequantizeLinear":
                return lambda x: x
            case "Conv":
                weight, bias = (torch.tensor(array, device=self._device, dtype=self._dtype) for array in fixed)
                weight = weight.contiguous(memory_format=torch.channels_last)
                geometry = options["strides"], options["pads"][:2], options.get("dilations", 1)
                return lambda x: functional.conv2d(x, weight, bias, *geometry)
            case "Add":
                return torch.add
            case "Relu":
                return torch.relu
            case "MaxPool":
                return lambda x: functional.max_pool2d(
                    x, options["kernel_shape"], options["strides"], options["pads"][:2]
                )
            case "Resize":
                return partial(functional.interpolate, scale_factor=2.0)
            case "DepthToSpace":
                return partial(functional.pixel_shuffle, upscale_factor=options["blocksize"])
        raise ModelError(f'{self._path}: its {kind} layer runs only with device = "cpu".')
