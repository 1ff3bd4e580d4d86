"""What training minimises, and pruning tries not to raise."""

from torch import Tensor
from torch.nn import functional

from training.crops import Batch

DICE_SMOOTHING_PX = 25
TILE_PX = 32  # of the logits
THIN_PX, THIN_EXTRA = 7, 1.5  # an outstretched hand has few pixels, and is the first thing that a robot would meet


def _dice(overlap: Tensor, total: Tensor) -> Tensor:
    return (1 - (2 * overlap + DICE_SMOOTHING_PX) / (total + DICE_SMOOTHING_PX)).mean()


def _thin(person: Tensor) -> Tensor:
    """The parts of people in which no square of THIN_PX fits."""
    cores = -functional.max_pool2d(-person, THIN_PX, 1, THIN_PX // 2)
    return (person - functional.max_pool2d(cores, THIN_PX + 2, 1, THIN_PX // 2 + 1)).clamp_min(0)


def mask_loss(logits: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy, plus Dice terms for each crop and each tile, so that a glimpse of someone counts too."""
    logits = logits.float()
    weights = batch.known * (1 + THIN_EXTRA * _thin(batch.person))
    entropy = functional.binary_cross_entropy_with_logits(logits, batch.person, weights)
    found, true = logits.sigmoid() * batch.known, batch.person * batch.known
    overlap, total = (
        functional.avg_pool2d(plane, TILE_PX, ceil_mode=True, divisor_override=1)
        for plane in (found * true, found.square() + true.square())
    )
    return 3 * entropy + 0.5 * _dice(overlap.sum((1, 2, 3)), total.sum((1, 2, 3))) + 2 * _dice(overlap, total)
