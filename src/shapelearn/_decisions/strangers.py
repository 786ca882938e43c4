"""Whether a specimen belongs to any known class."""

import numpy as np
from scipy.special import stdtr

from shapelearn._core import Array
from shapelearn._scoring import TINY

UNKNOWN_BELOW = 0.05


def typicalities(distances: Array, known: Array) -> Array:
    """The share of the known distances, which are sorted, that exceed each new one.

    Beyond the farthest, a log-normal tail takes over; else few specimens could never call one unknown.
    """
    count = len(known)
    logs, known = np.log(distances + TINY), np.log(known + TINY)
    shares = np.interp(logs, known, np.arange(count, 0, -1) / (count + 1), left=1)
    beyond = logs > known[-1]
    if count > 1 and beyond.any():
        scale = max(known.std(ddof=1), 1e-3) * np.sqrt(1 + 1 / count)
        tail = stdtr(count - 1, (known.mean() - np.append(logs[beyond], known[-1])) / scale)
        shares[beyond] *= tail[:-1] / max(tail[-1], TINY)
    return np.asarray(shares)
