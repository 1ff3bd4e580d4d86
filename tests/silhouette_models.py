"""Small models with known outputs, in the layouts of real exports."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from rigs import corner_rig, make_room

from hullguard.core.observation import Frame
from hullguard.perception.silhouettes.catalogue import make_segmenter

SIDE = 64
CELLS = 8 * 8 + 4 * 4 + 2 * 2  # YOLO's candidates at that size


class Graph:
    def __init__(self, shape=(1, 3, SIDE, SIDE), element=TensorProto.FLOAT):
        self._input = helper.make_tensor_value_info("picture", element, shape)
        self._nodes = []

    def op(self, kind, *inputs, **attributes):
        """Adds a node and returns its output's name. Inputs that are not names become constants."""
        names = [entry if isinstance(entry, str) else self.constant(entry) for entry in inputs]
        self._nodes.append(helper.make_node(kind, names, [f"t{len(self._nodes)}"], **attributes))
        return self._nodes[-1].output[0]

    def constant(self, values):
        values = np.asarray(values)
        return self.op("Constant", value=numpy_helper.from_array(values.astype("f4" if values.dtype == "f8" else "i8")))

    def save(self, path, outputs, **metadata):
        # Every output depends on the picture, or the runtime would drop the input.
        zero = self.op("Mul", self.op("ReduceMin", self.op("Cast", "picture", to=TensorProto.FLOAT), keepdims=0), 0.0)
        ports = [helper.make_tensor_value_info(self.op("Add", o, zero), TensorProto.FLOAT, None) for o in outputs]
        graph = helper.make_graph(self._nodes, "test", [self._input], ports)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 12)], ir_version=8)
        helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
        onnx.save(model, path)
        return path


def constant_model(path, outputs, shape=(1, 3, SIDE, SIDE), element=TensorProto.FLOAT, **metadata):
    return Graph(shape, element).save(path, [np.asarray(output, float) for output in outputs], **metadata)


def red_finder(path, masks):
    """A YOLO that finds the red part of its input: as a box, or as a mask inside a box of the whole input."""
    graph = Graph()
    red = graph.op("Sub", graph.op("Gather", "picture", [0], axis=1), 0.5)
    if masks:
        table = np.zeros((1, 6, CELLS))
        table[0, :, 0] = SIDE / 2, SIDE / 2, SIDE, SIDE, 0.8, 1
        return graph.save(path, [table, red], names={0: "person"})
    lit = graph.op("Cast", graph.op("Greater", red, 0.0), to=TensorProto.FLOAT)
    lines = [graph.op("ReduceMax", lit, axes=[0, 1, other], keepdims=0) for other in (2, 3)]
    starts = [graph.op("Cast", graph.op("ArgMax", line, axis=0), to=TensorProto.FLOAT) for line in lines]
    ends = [graph.op("Add", start, graph.op("ReduceSum", line)) for start, line in zip(starts, lines, strict=True)]
    return graph.save(path, [graph.op("Reshape", graph.op("Concat", *starts, *ends, [0.8, 0], axis=0), [1, 1, 6])])


def tflite_reshape(path, zero):
    """Turns a picture of two pixels into one finished YOLO row. `zero` is the zero point, or None for floats."""
    schema = pytest.importorskip("ai_edge_litert.schema_py_generated", reason="needs the tflite extra")
    import flatbuffers

    def table(name, /, **fields):
        built = getattr(schema, f"{name}T")()
        vars(built).update(fields)
        return built

    element = getattr(schema.TensorType, {None: "FLOAT32", 0: "UINT8", -128: "INT8"}[zero])
    steps = None if zero is None else table("QuantizationParameters", scale=[1 / 255], zeroPoint=[zero])
    tensors = [table("Tensor", shape=s, type=element, quantization=steps, name="t") for s in ([1, 1, 2, 3], [1, 1, 6])]
    options = table("ReshapeOptions", newShape=[1, 1, 6])
    kind, code = schema.BuiltinOptions.ReshapeOptions, schema.BuiltinOperator.RESHAPE
    reshape = table("Operator", inputs=[0], outputs=[1], builtinOptionsType=kind, builtinOptions=options)
    model = table(
        "Model",
        version=3,
        buffers=[table("Buffer")],
        operatorCodes=[table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=code)],
        subgraphs=[table("SubGraph", tensors=tensors, inputs=[0], outputs=[1], operators=[reshape])],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    path.write_bytes(builder.Output())
    return path


def source(folder, spec, **settings):
    kind, _, model = str(spec).partition(":")
    table = {"source": kind, "model": model or None, **settings}
    return make_segmenter(make_room(folder, corner_rig(2), silhouettes=table))


def mask_of(segmenter, picture=None, camera="cam1", time_s=0.0):
    picture = np.zeros((SIDE, SIDE, 3), np.uint8) if picture is None else picture
    (mask,) = segmenter.segment([Frame(camera, time_s, picture)])
    assert mask.dtype == np.uint8 and mask.ndim == 2
    return mask


def painted(*boxes, side=SIDE):
    """A mask from (left, top, right, bottom, value), later ones on top."""
    mask = np.zeros((side, side), np.uint8)
    for left, top, right, bottom, value in boxes:
        mask[top:bottom, left:right] = value
    return mask
