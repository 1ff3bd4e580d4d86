"""The built-in network on PyTorch, for a GPU: all views of one shape in one batch, whole."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from hullguard.core.arrays import Mask, read_only
from hullguard.core.compute import in_parallel
from hullguard.core.observation import Frame
from hullguard.errors import ModelError
from hullguard.geometry.resize import resized
from hullguard.perception.failures import not_finite, reported
from hullguard.perception.inference import Network, read_model
from hullguard.perception.silhouettes.builtin import UprightViews
from hullguard.perception.silhouettes.torch_graph import TorchGraph
from hullguard.room.camera import Camera
from hullguard.room.grid import Grid

TOLERANCE = 0.5  # the mean difference from OpenVINO's logits that rounding explains
Answers = tuple[Tensor, Tensor, Tensor]  # masks, logits, and whether those are finite
log = logging.getLogger("hullguard")


class _Batch:
    """A slot for each camera of one shape. A CUDA graph replays on fixed memory, so the slots never move."""

    def __init__(self, graph: TorchGraph, shape: tuple[int, ...], device: torch.device) -> None:
        self._graph, cuda = graph, device.type == "cuda"
        self._host = torch.zeros(shape, dtype=torch.uint8, pin_memory=cuda)
        self.slots, self._pictures = self._host.numpy(), self._host.to(device)
        self._run = _recorded(self._answer, device) if cuda else self._answer

    def _answer(self) -> Answers:
        logits = self._graph(self._pictures)[:, 0].float()
        return (logits.sigmoid() * 255 + 0.5).to(torch.uint8), logits, logits.isfinite().all()

    def answers(self) -> Answers:
        """For the pictures in the slots. The next call overwrites them."""
        self._pictures.copy_(self._host, non_blocking=True)
        return self._run()


class BatchedSegmenter:
    def __init__(self, cameras: Sequence[Camera], grid: Grid, weights: Path, device_name: str) -> None:
        self._upright, self._name = UprightViews(cameras, grid), f"{weights} on {device_name}"
        self._places: dict[str, tuple[_Batch, int]] = {}
        with reported(self._name, 'can\'t start. For the CPU, set device = "cpu" under [silhouettes]'):
            device = torch.device(device_name)
            graph = TorchGraph(weights, device, torch.float16 if device.type == "cuda" else torch.float32)
            for shape in set(self._upright.shapes.values()):
                names = [name for name, its in self._upright.shapes.items() if its == shape]
                batch = _Batch(graph, (len(names), *shape), device)
                self._prove(batch, Network(read_model(weights), (1, *shape), 1))
                self._places |= {name: (batch, slot) for slot, name in enumerate(names)}
        where = torch.cuda.get_device_name(device) if device.type == "cuda" else "the CPU"
        log.info("The person network runs on %s, with PyTorch.", where)

    def segment(self, frames: Sequence[Frame]) -> list[Mask]:
        places = [self._places[frame.camera] for frame in frames]
        in_parallel(self._load, frames)
        masks = {batch: self._masks(batch) for batch in {batch for batch, _ in places}}
        return [
            read_only(self._upright.undone(frame.camera, masks[batch][slot]))
            for frame, (batch, slot) in zip(frames, places, strict=True)
        ]

    def _load(self, frame: Frame) -> None:
        batch, slot = self._places[frame.camera]
        batch.slots[slot] = self._upright.picture(frame)

    def _masks(self, batch: _Batch) -> Mask:
        with reported(self._name, "failed"):
            masks, _, finite = batch.answers()
            if not finite:
                raise not_finite(self._name)
            return masks.cpu().numpy()

    def _prove(self, batch: _Batch, reference: Network) -> None:
        """A driver that answers wrongly, or with an old answer, would show an empty room."""
        _, height, width, _ = batch.slots.shape
        for seed in range(2):
            batch.slots[:] = resized(
                np.random.default_rng(seed).integers(256, size=(9, 9, 3), dtype=np.uint8), (width, height)
            )
            difference = np.abs(batch.answers()[1].cpu().numpy() - reference(batch.slots[:1])[0][0]).mean()
            if not difference <= TOLERANCE:
                raise ModelError(
                    f'{self._name}: its answers differ from the CPU\'s. Set device = "cpu" under [silhouettes].'
                )


def _recorded(function: Callable[[], Answers], device: torch.device) -> Callable[[], Answers]:
    """The same function, launched as one CUDA graph."""
    with torch.cuda.device(device):
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(3):  # cuDNN sets itself up in the first calls, and may not while it is recorded
                function()
        torch.cuda.synchronize()
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            results = function()

    def replay() -> Answers:
        graph.replay()
        return results

    return replay
