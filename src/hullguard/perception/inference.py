"""Runs networks on the CPU with OpenVINO."""

import sys
import threading
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from types import ModuleType
from typing import Any

import numpy as np

from hullguard.core.arrays import Array, Mask
from hullguard.core.compute import core_count
from hullguard.errors import ModelError
from hullguard.perception.failures import check_finite, reported

# OpenVINO's bindings fill their type tables on first use, and let go of the GIL meanwhile. A second thread that then
# waits for a table holds the GIL, and both hang for good.
_first_call = threading.Lock()


@cache
def import_openvino() -> ModuleType:
    """OpenVINO without its model converter, whose import reports to an analytics service."""
    converter = "openvino.tools.ovc"
    held_back = converter not in sys.modules
    if held_back:
        sys.modules[converter] = None  # type: ignore[assignment]
    try:
        import openvino
    finally:
        if held_back:
            del sys.modules[converter]
    return openvino


@cache
def _core() -> Any:
    return import_openvino().Core()


def read_model(path: Path) -> Any:
    try:
        model = _core().read_model(path)
    except RuntimeError:
        raise ModelError(f"{path}: not a whole ONNX model. Is it cut off, or in another format?") from None
    model.set_friendly_name(str(path))  # for later messages
    return model


class Network:
    """A model at one input shape. Several threads may call it at once, each on its own share of the cores."""

    def __init__(self, model: Any, shape: tuple[int, ...], callers: int) -> None:
        self._name, copies = model.get_friendly_name(), min(callers, core_count())
        model = model.clone()
        # A copy for each caller runs on the caller's thread. OpenVINO's streams would wake a thread of their own.
        options = {
            "NUM_STREAMS": 1,
            "INFERENCE_NUM_THREADS": core_count() // copies,
            "ENABLE_CPU_PINNING": False,
            "INFERENCE_PRECISION_HINT": "f32",  # bf16 would give other masks on other processors
        }
        with reported(self._name, f"can't run on an input of shape {list(shape)}"):
            model.reshape(list(shape))
            compiled = [_core().compile_model(model, "CPU", options)]
            compiled += [_core().import_model(compiled[0].export_model(), "CPU", options) for _ in range(copies - 1)]
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for copy in compiled:
            self._idle.put(copy.create_infer_request())
        self._has_run = False

    def __call__(self, batch: Array) -> list[Array]:
        with nullcontext() if self._has_run else _first_call:
            outputs, self._has_run = self._infer(batch), True
        check_finite(outputs, self._name)
        return outputs

    def _infer(self, batch: Array) -> list[Array]:
        request = self._idle.get()
        try:
            with reported(self._name, "failed"):
                # As a tensor, the batch skips OpenVINO's slow guesses at what it was given.
                tensor = import_openvino().Tensor(np.require(batch, requirements=["C", "W"]), shared_memory=True)
                return list(request.infer(tensor).values())
        finally:
            self._idle.put(request)


def to_mask(logits: Array) -> Mask:
    return (np.tanh(logits * 0.5) * 127.5 + 128).astype(np.uint8)
