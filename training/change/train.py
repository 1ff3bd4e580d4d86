"""Train the change network on one core, and write it as int8 ONNX."""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
import onnx
import torch
from torch import Tensor
from torch.nn import functional

from training.change.network import WIDTHS, ChangeNetwork
from training.change.pairs import Pairs
from training.crops import Batch
from training.export import calibrate, quantise
from training.optimiser import FAST_BFLOAT16, FilterOptimiser
from training.photos import find_photos

BATCH = 16
FILTER_RATE, NORM_RATE = 0.02, 0.01


def change_loss(logits: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy, plus a Dice term for each crop, so that a glimpse of someone counts too."""
    entropy = functional.binary_cross_entropy_with_logits(logits, batch.person, batch.known)
    found, true = logits.sigmoid() * batch.known, batch.person * batch.known
    overlap, total = (plane.sum((1, 2, 3)) for plane in (found * true, found.square() + true.square()))
    return 4 * entropy + (1 - (2 * overlap + 25) / (total + 25)).mean()


def train(network: ChangeNetwork, pairs: Pairs, minutes: float, rate_share: float, checkpoint: Path) -> None:
    """`minutes` is processor time, so that a busy machine trains as far as an idle one."""
    optimisers = {
        FilterOptimiser(network.convs.parameters(), FILTER_RATE): FILTER_RATE,
        torch.optim.AdamW(network.norms.parameters(), weight_decay=0, fused=True): NORM_RATE,
    }
    start_s, losses = time.process_time(), []
    network.train()
    while (done := (time.process_time() - start_s) / (60 * minutes)) < 1:
        batch = pairs.batch(BATCH)
        with torch.autocast("cpu", torch.bfloat16, enabled=FAST_BFLOAT16):
            logits = network(batch.rgb)
        loss = change_loss(logits.float(), batch)
        network.zero_grad()
        loss.backward()
        for optimiser, rate in optimisers.items():
            optimiser.param_groups[0]["lr"] = rate * rate_share * min(0.05 + 100 * done, 1 - done)
            optimiser.step()
        losses.append(loss.item())
        if len(losses) % 500 == 0:
            print(f"step {len(losses)}, {done:.0%}: loss {np.mean(losses[-500:]):.3f}", flush=True)
            network.save(checkpoint)
    network.eval().save(checkpoint)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="as for the person network")
    parser.add_argument("out", type=Path, help="the ONNX file; the float weights are written beside it")
    parser.add_argument("--minutes", type=float, default=25, help="0 only exports")
    parser.add_argument("--start", type=Path, help="float weights to go on from")
    parser.add_argument("--rate", type=float, default=1, help="as a share of the usual learning rate")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--renders", type=Path, help="a file that training.change.renders wrote")
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    torch.set_num_threads(1)
    cv2.setNumThreads(1)

    network = ChangeNetwork.load(args.start) if args.start else ChangeNetwork(WIDTHS)
    pairs = Pairs(find_photos(args.photos, "train"), args.seed, list(np.load(args.renders)) if args.renders else [])
    if args.minutes:
        train(
            network.to(memory_format=torch.channels_last),
            pairs,
            args.minutes,
            args.rate,
            args.out.with_suffix(".safetensors"),
        )
    batches = [pairs.batch(BATCH) for _ in range(40)]
    calibrate(network.eval(), batches)
    onnx.save(quantise(network, batches[:16]), args.out)


if __name__ == "__main__":
    main()
