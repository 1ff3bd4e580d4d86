"""Orthogonalised momentum (Muon, by Jordan and others) for filters that a batch norm follows."""

from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM = 0.9

# A processor without instructions for it emulates bfloat16, many times more slowly than it runs float32.
FAST_BFLOAT16 = torch.cuda.is_available() or torch.ops.mkldnn._is_mkldnn_bf16_supported()


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values brought near to 1, by five Newton-Schulz steps."""
    tall = matrix.shape[0] > matrix.shape[1]
    wide = matrix.T if tall else matrix
    wide = (wide / (wide.norm() + 1e-12)).to(torch.bfloat16 if FAST_BFLOAT16 else torch.float32)
    for _ in range(5):
        gram = wide @ wide.T
        wide = torch.addmm(wide, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), wide, beta=3.4445)
    return wide.T if tall else wide


class FilterOptimiser(torch.optim.Optimizer):
    """Turns each filter by about `lr` radians a step and keeps its length, which the norm ignores anyway."""

    def __init__(self, filters: Iterable[Tensor], lr: float) -> None:
        super().__init__(filters, {"lr": lr})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                gradient, rows = weight.grad.flatten(1), weight.flatten(1)
                lengths = rows.norm(dim=1, keepdim=True)
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(gradient))
                momentum.lerp_(gradient, 1 - MOMENTUM)
                rows = rows - group["lr"] * lengths * orthogonalised(gradient.lerp(momentum, MOMENTUM))
                weight.copy_((rows * (lengths / rows.norm(dim=1, keepdim=True).clamp_min(1e-12))).view(weight.shape))
