"""How far two cameras disagree about the people whom both see.

Two planes through both lenses just touch the people, one on either side. Each camera's outline says where those planes
lie, and with a true calibration both say the same. This needs no map, so a wrong camera can't hide in a ruined one.
"""

import numpy as np

from hullguard.core.arrays import Floats
from hullguard.tools.check.outlines import Outlines

_IN_FRONT_M = 0.1  # a solid that is nearer than the body by more than this may hide its end
_WIDEST = np.radians(140)  # beyond it, the line between the lenses passes through the people


def misses_deg(first: Outlines, second: Outlines, turn: Floats | None = None) -> Floats:
    """(times, 2), signed; NaN where a view is cut off or empty. `turn` rotates the first camera in its own frame."""
    baseline = second.camera.position_m - first.camera.position_m
    length_m = max(float(np.linalg.norm(baseline)), 1e-9)
    along = baseline / length_m
    axes = np.vstack([along, np.linalg.svd(along[None])[2][1:]]).T
    rotation = first.camera.rotation if turn is None else turn @ first.camera.rotation
    round_a, off_a, cut_a_m = _touching(first, rotation @ axes)
    round_b, off_b, cut_b_m = _touching(second, second.camera.rotation @ axes)
    sin_a, sin_b = np.sin(off_a), np.sin(off_b)
    # The law of sines gives each ray's length to where they meet. Rays that never meet are hidden by no furniture.
    scale_m = np.where(off_b > off_a, length_m / np.maximum(np.sin(off_b - off_a), 1e-3), 0)
    whole = (cut_a_m > np.maximum(scale_m * sin_b - _IN_FRONT_M, 0)) & (
        cut_b_m > np.maximum(scale_m * sin_a - _IN_FRONT_M, 0)
    )
    lever = sin_a * sin_b / np.sqrt((sin_a**2 + sin_b**2) / 2 + 1e-12)
    return np.where(whole, np.degrees(np.angle(round_a * round_b.conj())) * lever, np.nan)


def _touching(outlines: Outlines, to_axes: Floats) -> tuple[Floats, Floats, Floats]:
    """For both touching rays: the direction round the baseline as a complex number, the angle from the baseline, and
    the range from which the body may be cut off."""
    rays = np.einsum("tdi,ij->tdj", outlines.rays, to_axes)
    around = rays[..., 1] + 1j * rays[..., 2]
    angles = np.angle(around * around.mean(axis=1, keepdims=True).conj())
    ends = np.arange(len(rays))[:, None], np.column_stack([angles.argmin(axis=1), angles.argmax(axis=1)])
    cut_m = outlines.points[..., 2][ends] / outlines.rays[..., 2][ends]
    cut_m[~(np.ptp(angles, axis=1) < _WIDEST)] = 0
    return around[ends], np.arccos(rays[..., 0][ends].clip(-1, 1)), cut_m
