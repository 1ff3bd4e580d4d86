"""Feature distillation: a pruned network learns to predict the inner maps of the wide one that it came from.

That says far more about each crop than its mask does, and keeps what the wide network learnt from other photos.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from training.crops import Batch
from training.inference import ExportedNetwork
from training.network import PersonNetwork

MATCHED_LAYERS = ("stage16", "stage32", "mix16")
Targets = dict[str, tuple[Tensor, Tensor]]


def _samples(feature_map: Tensor) -> Tensor:
    return feature_map.permute(0, 2, 3, 1).flatten(0, 2)


class Distiller:
    """The wide network runs in int8, at half the cost of bfloat16. Linear maps to it start by least squares."""

    def __init__(self, wide: Path, network: PersonNetwork, pictures: Sequence[Tensor]) -> None:
        self._wide = ExportedNetwork(wide, [f"{name}_relu" for name in MATCHED_LAYERS])
        self.projections, self._variances = nn.ModuleDict(), {}
        with torch.no_grad():
            both = [(network.feature_maps(rgb), self._run_wide(rgb)[1]) for rgb in pictures]
        for name in MATCHED_LAYERS:
            inputs = functional.pad(torch.cat([_samples(maps[name]) for maps, _ in both]), (0, 1), value=1.0)
            targets = torch.cat([_samples(wanted[name]) for _, wanted in both])
            ridge = torch.eye(inputs.shape[1], device=inputs.device)
            solution = torch.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ targets)
            self.projections[name] = nn.Linear(inputs.shape[1] - 1, targets.shape[1], device=inputs.device)
            self.projections[name].load_state_dict({"weight": solution[:-1].T, "bias": solution[-1]})
            self._variances[name] = targets.var(0).mean()

    def _run_wide(self, rgb: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """Its logits and its matched maps."""
        outputs = [self._wide.outputs(picture) for picture in rgb.permute(0, 2, 3, 1).byte().cpu().numpy()]
        logits, *maps = (torch.from_numpy(np.concatenate(parts)).to(rgb.device) for parts in zip(*outputs, strict=True))
        return logits, dict(zip(MATCHED_LAYERS, maps, strict=True))

    def targets(self, batch: Batch) -> Targets:
        """The wide network's maps, each with its trust: none where that network's mask is wrong."""
        logits, maps = self._run_wide(batch.rgb)
        mistakes = (logits.sigmoid() - batch.person).abs() * batch.known
        return {
            name: (
                _samples(target).contiguous(),
                _samples((1 - 3 * functional.adaptive_avg_pool2d(mistakes, target.shape[2:])).clamp_min(0)),
            )
            for name, target in maps.items()
        }

    def loss(self, maps: dict[str, Tensor], targets: Targets) -> Tensor:
        """The share of each map's variance left unexplained, summed."""
        return sum(
            ((self.projections[name](_samples(maps[name])).float() - target).square() * trust).mean()
            / self._variances[name]
            for name, (target, trust) in targets.items()
        )
