"""Runs TFLite files with LiteRT, since OpenVINO can't read all their operations."""

import threading
from pathlib import Path
from typing import Any

import numpy as np

from hullguard.core.arrays import Array
from hullguard.core.compute import core_count
from hullguard.perception.failures import import_extra, reported


class LiteNetwork:
    """Several threads may call it at once, each on its own share of the cores."""

    def __init__(self, path: Path, callers: int) -> None:
        self._path, self._threads = path, max(core_count() // callers, 1)
        self._library = import_extra("ai_edge_litert.interpreter", "tflite", path)
        self._local = threading.local()
        with reported(path, "not a whole TFLite model"):
            self.inputs: list[dict[str, Any]] = self._interpreter().get_input_details()
            self._outputs = self._interpreter().get_output_details()

    def _interpreter(self) -> Any:
        if not hasattr(self._local, "interpreter"):
            interpreter = self._library.Interpreter(str(self._path), num_threads=self._threads)
            interpreter.allocate_tensors()
            self._local.interpreter = interpreter
        return self._local.interpreter

    def __call__(self, batch: Array) -> list[Array]:
        """The outputs as real numbers. Drop them before this thread calls again: LiteRT refuses to run otherwise.

        Callers check what they use for NaN, since a detector's unused rows may hold anything.
        """
        with reported(self._path, "failed"):
            interpreter = self._interpreter()
            interpreter.set_tensor(self.inputs[0]["index"], batch)
            interpreter.invoke()
            return [_real(interpreter.tensor(o["index"])(), *o["quantization"]) for o in self._outputs]


def _real(values: Array, step: float, zero: int) -> Array:
    return (values.astype(np.float32) - zero) * np.float32(step) if step else values
