"""Train a network on PHOTOS, starting from WEIGHTS. It writes RUN/person.safetensors, and resumes if run again."""

import argparse
import time
from pathlib import Path

import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from hullguard.io.sources.prefetch import prefetched
from training.crops import Batch, Crops
from training.distil import Distiller, Targets
from training.layers import STEM
from training.loss import mask_loss
from training.network import PersonNetwork, logits_of
from training.optimiser import FAST_BFLOAT16, FilterOptimiser
from training.photos import find_photos

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# Small crops give more people for the same work; large ones hold someone near the lens.
CROP_SIDES_PX = (224, 320, 256, 384)
WARM_UP_STEPS = 60
IMITATION_WEIGHT = 0.5
NORM_RATE_SHARE = 0.25  # AdamW's rate for all but the filters, as a share of theirs
# A few crops give noisy statistics, so the later steps use the fixed ones that the export will have.
FIXED_NORMS_FROM = 0.3


def half_precision() -> torch.autocast:
    return torch.autocast(DEVICE, torch.bfloat16, enabled=FAST_BFLOAT16)


def rate_share(step: int, steps: int) -> float:
    """A warm-up, a plateau, and a straight fall to nothing over the last 70%."""
    return min((step + 1) / WARM_UP_STEPS, 1.0, (1 - step / steps) / 0.7)


class Trainer:
    def __init__(self, network: PersonNetwork, train_stem: bool, distiller: Distiller | None = None) -> None:
        self.network, self._distiller = network.to(DEVICE).train(), distiller
        if not train_stem:  # edge filters need no more teaching, and their backward pass is slow on a CPU
            network.convs[STEM.name].requires_grad_(False)
            network.norms[STEM.name].requires_grad_(False).eval()
        self.average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.99), use_buffers=True).eval()
        self.step = 0
        self._filters = FilterOptimiser([p for p in network.convs.parameters() if p.requires_grad], lr=0.0)
        others = [*network.norms.parameters(), *(distiller.projections.parameters() if distiller else [])]
        self._norms = torch.optim.AdamW(others, lr=0.0, weight_decay=0.0, fused=True)
        self._parts = {"network": network, "average": self.average, "filters": self._filters, "norms": self._norms}
        if distiller:
            self._parts["projections"] = distiller.projections

    def learn(self, batch: Batch, targets: Targets, rate: float) -> float:
        with half_precision():
            maps = self.network.feature_maps(batch.rgb)
            imitation = self._distiller.loss(maps, targets) if self._distiller else 0.0
        loss = mask_loss(logits_of(maps), batch)
        (loss + IMITATION_WEIGHT * imitation).backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 2.0, error_if_nonfinite=True)
        for optimiser, share in ((self._filters, 1.0), (self._norms, NORM_RATE_SHARE)):
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()
            optimiser.zero_grad()
        self.average.update_parameters(self.network)
        self.step += 1
        return loss.item()

    @torch.no_grad()
    def validation_loss(self, batches: list[Batch]) -> float:
        with half_precision():
            return sum(mask_loss(self.average(batch.rgb), batch).item() for batch in batches) / len(batches)

    def save(self, checkpoint: Path) -> None:
        partial = checkpoint.with_suffix(".partial")
        torch.save({"step": self.step} | {name: part.state_dict() for name, part in self._parts.items()}, partial)
        partial.replace(checkpoint)

    def resume(self, checkpoint: Path) -> None:
        state = torch.load(checkpoint, DEVICE)
        self.step = state.pop("step")
        if state.keys() != self._parts.keys():
            raise SystemExit(
                f"{checkpoint}: resume with the --distil-from that the run began with, or in a new folder."
            )
        for name, part in self._parts.items():
            part.load_state_dict(state[name])


def source_weight(text: str) -> tuple[str, float]:
    source, weight = text.split("=")
    return source, float(weight)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("weights", type=Path)
    parser.add_argument("run", type=Path)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--rate", type=float, default=0.001, help="radians that a filter turns in a step, at most")
    parser.add_argument("--batch-pixels", type=int, default=1_000_000)
    parser.add_argument("--save-every", type=int, default=250, metavar="STEPS")
    parser.add_argument("--train-stem", action="store_true", help="for weights that were never trained on people")
    parser.add_argument("--distil-from", type=Path, help="a network to stay close to, written by training.export")
    parser.add_argument("--favour", type=source_weight, nargs="+", default=[], metavar="SOURCE=WEIGHT")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    photos, favoured = find_photos(args.photos, "train"), dict(args.favour)
    if unknown := favoured.keys() - (sources := {photo.source for photo in photos}):
        raise SystemExit(f"--favour: no source {sorted(unknown)} in {args.photos}. Choose from {sorted(sources)}.")
    network, checkpoint = PersonNetwork.load(args.weights).to(DEVICE), args.run / "checkpoint.pt"
    distiller = None
    if args.distil_from:
        samples = Crops(photos, seed=0)
        distiller = Distiller(args.distil_from, network, [samples.batch(8, 256, DEVICE).rgb for _ in range(10)])
    trainer = Trainer(network, args.train_stem, distiller)
    args.run.mkdir(parents=True, exist_ok=True)
    if checkpoint.exists():
        trainer.resume(checkpoint)
    crops = Crops(photos, seed=trainer.step, source_weights=favoured)
    validation_crops = Crops(find_photos(args.photos, "validation"), seed=0)
    validation = [validation_crops.batch(8, 256, DEVICE) for _ in range(32)]

    def lesson(step: int) -> tuple[Batch, Targets]:
        side = CROP_SIDES_PX[step % len(CROP_SIDES_PX)]
        batch = crops.batch(max(round(args.batch_pixels / side**2), 2), side, DEVICE)
        return batch, distiller.targets(batch) if distiller else {}

    losses = []
    for batch, targets in prefetched(map(lesson, range(trainer.step, args.steps))):
        if trainer.step >= FIXED_NORMS_FROM * args.steps:
            network.eval()
        losses.append(trainer.learn(batch, targets, args.rate * rate_share(trainer.step, args.steps)))
        if trainer.step % args.save_every == 0 or trainer.step == args.steps:
            trainer.average.module.save(args.run / "person.safetensors")
            trainer.save(checkpoint)
            scores = f"loss {sum(losses) / len(losses):.4f}, validation {trainer.validation_loss(validation):.4f}"
            print(f"{time.strftime('%T')} step {trainer.step} of {args.steps}: {scores}", flush=True)
            losses.clear()


if __name__ == "__main__":
    main()
