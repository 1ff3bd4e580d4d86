"""Fits the fusion network to the examples."""

import argparse
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hullguard.mapping.features import TRAINED_VOXEL_M
from hullguard.mapping.network import TAPS, WEIGHTS, Stencils, logits
from hullguard.mapping.sparse import WIDTH
from hullguard.room.grid import Grid

EXAMPLES_A_STEP = 3
_OPPOSITE = [0, 2, 1, 4, 3, 6, 5]


def _gathered(x: Tensor, table: Tensor) -> Tensor:
    return functional.pad(x, (0, 0, 1, 0)).index_select(0, table.view(-1) + 1).view(len(x), -1)


class _Convolution(torch.autograd.Function):
    """A voxel is its neighbour's opposite neighbour, so the gradient is a gather too, and needs no slow scatter."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, table: Tensor) -> Tensor:
        context.save_for_backward(x, weight, table)
        return _gathered(x, table) @ weight

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        x, weight, table = context.saved_tensors
        around = _gathered(gradient, table)
        mirrored = weight.view(7, WIDTH, WIDTH)[_OPPOSITE].transpose(1, 2).reshape(-1, WIDTH)
        by_tap = (x.T @ around).view(WIDTH, 7, WIDTH).transpose(0, 1)[_OPPOSITE]
        return around @ mirrored, by_tap.reshape(-1, WIDTH), None


class Trainable(nn.Module):
    """The product's `Operations`, in PyTorch."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleDict({name: nn.Linear(taps * WIDTH, WIDTH) for name, taps in TAPS.items()})
        self.out = nn.Linear(WIDTH, 1)
        for name, taps in TAPS.items():
            nn.init.normal_(self.layers[name].weight, std=(0.4 if taps == 7 else 1.3) / (taps * WIDTH) ** 0.5)
            nn.init.constant_(self.layers[name].bias, 0.1)

    def pooled(self, features: SimpleNamespace) -> Tensor:
        pairs, rows, views = features.pairs, features.rows, features.views
        encoded = self.mix("camera2", self.mix("camera1", pairs))
        with torch.no_grad():
            peak = torch.zeros(len(views), WIDTH).scatter_reduce_(0, rows[:, None].expand(-1, WIDTH), encoded, "amax")
            highest = (encoded == peak.index_select(0, rows)).float()
            highest /= self.sum_into(highest, rows, len(views)).clamp(min=1).index_select(0, rows)
        mean = self.sum_into(encoded, rows, len(views)) / views.clamp(min=1)[:, None]
        return self.mix("pooled", mean, self.sum_into(encoded * highest, rows, len(views)), features.own)

    def mix(self, name: str, *parts: Tensor) -> Tensor:
        return self.layers[name](parts[0] if len(parts) == 1 else torch.cat(parts, 1)).relu()

    def convolve(self, name: str, x: Tensor, table: Tensor) -> Tensor:
        layer = self.layers[name]
        return x + (_Convolution.apply(x, layer.weight.T.contiguous(), table) + layer.bias).relu()

    def sum_into(self, x: Tensor, cells: Tensor, count: int) -> Tensor:
        return torch.zeros(count, WIDTH).scatter_add(0, cells[:, None].expand(-1, WIDTH), x)

    def merged(self, x: Tensor, context: Tensor, cells: Tensor) -> Tensor:
        return self.mix("merge", x, context.gather(0, cells[:, None].expand(-1, WIDTH)))

    def read_out(self, x: Tensor) -> Tensor:
        return self.out(x)[:, 0]

    def start_from(self, path: Path) -> None:
        with np.load(path) as saved:
            named = {key: saved[key.removeprefix("layers.")].T for key in self.state_dict()}
        self.load_state_dict(
            {key: torch.from_numpy(value).reshape(self.state_dict()[key].shape) for key, value in named.items()}
        )

    def arrays(self) -> dict[str, np.ndarray]:
        named = {key.removeprefix("layers."): value.numpy() for key, value in self.state_dict().items()}
        return {key: np.ascontiguousarray(value[0] if key == "out.weight" else value.T) for key, value in named.items()}


def load(path: Path, rng: np.random.Generator) -> tuple[SimpleNamespace, SimpleNamespace, Tensor]:
    """Mirrored and turned at random, which changes only who is whose neighbour."""
    example = np.load(path)
    indices, shape = example["indices"].astype(np.int32), example["shape"] + 1
    indices = np.where(rng.random(3) < (0.5, 0.5, 0), shape - 2 - indices, indices) + rng.integers(0, 2, 3)
    order = [1, 0, 2] if rng.random() < 0.5 else [0, 1, 2]
    grid = Grid((0, 0, 0), TRAINED_VOXEL_M, tuple(shape[order].tolist()))
    found = Stencils.of(np.ascontiguousarray(indices[:, order], np.int32), grid)
    rows = torch.from_numpy(example["rows"]).long()
    pairs, own = (torch.from_numpy(example[name]).float() for name in ("pairs", "own"))
    features = SimpleNamespace(pairs=pairs, own=own, rows=rows, views=torch.bincount(rows, minlength=len(own)))
    coarse = {step: torch.from_numpy(table) for step, table in found.coarse.items()}
    cells = torch.from_numpy(found.cells).long()
    stencils = SimpleNamespace(
        fine=torch.from_numpy(found.fine), cells=cells, coarse=coarse, cell_volume=found.cell_volume
    )
    return features, stencils, torch.from_numpy(example["true"]).float()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", type=Path)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    parser.add_argument("--steps", type=int, default=40_000, help="examples")
    parser.add_argument("--rate", type=float, default=0.01)
    parser.add_argument("--start", type=Path, help="weights to go on from")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    rng, paths, model = np.random.default_rng(0), sorted(args.examples.glob("*.npz")), Trainable()
    if args.start:
        model.start_from(args.start)
    matrices = [layer.weight for layer in model.layers.values()]
    others = [part for part in model.parameters() if not any(part is matrix for matrix in matrices)]
    optimisers = [
        torch.optim.Muon(matrices, args.rate, weight_decay=0.01, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, args.rate, betas=(0.9, 0.98), weight_decay=0, fused=True),
    ]
    losses = []
    for step in range(1, args.steps + 1):
        features, stencils, true = load(paths[rng.integers(len(paths))], rng)
        # Plain cross-entropy keeps the output a probability. Crowds count for more than one person, but not in full.
        loss = functional.binary_cross_entropy_with_logits(logits(model, features, stencils), true, reduction="sum")
        loss = loss / (len(true) * 15_000) ** 0.5
        loss.backward()
        if step % EXAMPLES_A_STEP == 0:
            nn.utils.clip_grad_norm_(model.parameters(), 0.5)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = args.rate * min(0.05 + 50 * step / args.steps, 1 - step / args.steps)
                optimiser.step()
            model.zero_grad()
        losses.append(loss.item())
        if step % 500 == 0 or step == args.steps:
            print(f"step {step}: loss {np.mean(losses[-500:]):.4f}", flush=True)
            np.savez(args.out, allow_pickle=False, **model.arrays())


if __name__ == "__main__":
    main()
