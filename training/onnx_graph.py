"""Writes a network as an int8 ONNX graph, in the form that OpenVINO fuses into integer convolutions throughout."""

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from training.layers import INPUT, OUTPUT, Convolution, Merge
from training.network import MaskNetwork

# Without VNNI, x86 sums two products of a byte and a weight in 16 bits, which overflows past 7-bit weights.
LARGEST_WEIGHT = 63


class GraphWriter:
    """`ranges` holds each layer's largest output; `input_means` the mean of each channel that it reads."""

    def __init__(self, network: MaskNetwork, ranges: dict[str, float], input_means: dict[str, np.ndarray]) -> None:
        self._network, self._ranges, self._input_means = network, ranges, input_means
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def model(self) -> onnx.ModelProto:
        planes = self._node("Transpose", "planes", INPUT, perm=[0, 3, 1, 2])
        # Rounding whole numbers is optimised away, and the stem then runs in floats; rounding 0..1 is not.
        floats = self._node("Cast", "floats", planes, to=TensorProto.FLOAT)
        outputs = {INPUT: self._quantised(self._node("Mul", "shares", floats, self._constant(1 / 255)), 1.0)}
        for layer in self._network.layers:
            source = outputs[layer.source]
            if isinstance(layer, Merge):
                scales = self._constant([1, 1, 2, 2])
                coarse = self._node("Resize", f"{layer.name}_coarse", outputs[layer.coarse], "", scales, mode="nearest")
                result = self._node("Add", layer.name, source, self._quantised(coarse, self._ranges[layer.coarse]))
                outputs[layer.name] = self._quantised(result, self._ranges[layer.name])
            else:
                outputs[layer.name] = self._convolution(layer, outputs)
        self._node("DepthToSpace", "logits", outputs[OUTPUT], blocksize=2, mode="CRD")
        rgb = helper.make_tensor_value_info(INPUT, TensorProto.UINT8, ["n", "h", "w", self._network.mean.numel()])
        logits = helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["n", 1, "mask_h", "mask_w"])
        graph = helper.make_graph(self._nodes, type(self._network).__name__, [rgb], [logits], self._constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)

    def _convolution(self, layer: Convolution, outputs: dict[str, str]) -> str:
        weight, bias = (tensor.numpy() for tensor in self._network.folded(layer))
        input_mean = self._input_means[layer.name][:, None, None]
        if layer.source == INPUT:  # the graph feeds it 0..1
            mean, spread = self._network.mean.numpy(), self._network.spread.numpy()
            weight = weight / spread
            bias = bias - (weight * mean).sum(axis=(1, 2, 3))
            weight, input_mean = 255 * weight, (input_mean * spread + mean) / 255
        steps = np.abs(weight).max(axis=(1, 2, 3), keepdims=True).clip(1e-12) / LARGEST_WEIGHT
        levels = np.round(weight / steps)
        bias = bias + ((weight - levels * steps) * input_mean).sum(axis=(1, 2, 3))  # rounding must not shift the mean
        stored = self._constant(levels, np.int8), self._constant(steps.ravel()), self._constant(0 * bias, np.int8)
        filters = self._node("DequantizeLinear", f"{layer.name}_filters", *stored, axis=0)
        geometry = {"strides": [layer.stride] * 2, "pads": [layer.padding] * 4, "dilations": [layer.dilation] * 2}
        result = self._node("Conv", layer.name, outputs[layer.source], filters, self._constant(bias), **geometry)
        if layer.shortcut:
            result = self._node("Add", f"{layer.name}_sum", result, outputs[layer.shortcut])
        if layer.relu:
            result = self._node("Relu", f"{layer.name}_relu", result)
        return result if layer.name == OUTPUT else self._quantised(result, self._ranges[layer.name], not layer.relu)

    def _quantised(self, name: str, largest: float, signed: bool = False) -> str:
        step = self._constant(max(largest, 1e-6) / (127 if signed else 255))
        zero = self._constant(0, np.int8 if signed else np.uint8)
        levels = self._node("QuantizeLinear", f"{name}_levels", name, step, zero)
        return self._node("DequantizeLinear", f"{name}_rounded", levels, step, zero)

    def _constant(self, value: ArrayLike, dtype: type = np.float32) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def _node(self, operator: str, name: str, *inputs: str, **attributes: object) -> str:
        self._nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name
