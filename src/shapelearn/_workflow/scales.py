"""When centroid size may be trusted."""

import numpy as np

from shapelearn._errors import InputError, counted, listed, warn
from shapelearn._specimens import ScaleStatus, Specimens, scale_status


def check_reference_scale(specimens: Specimens) -> None:
    """For a model that depends on centroid size."""
    status = scale_status(specimens)
    if status == "partial":
        raise InputError(
            f"{specimens.source}: size cannot be used, because {_unscaled(specimens)}. Add the scales, leave "
            "those specimens out with --exclude, or give a measured size with --size-column."
        )
    if status == "unscaled":
        warn(
            f"{specimens.source}: has no scales, so size is in pixels. It is valid only if every image, "
            "now and later, has the same magnification."
        )


def check_new_scale(specimens: Specimens, reference: ScaleStatus) -> None:
    """Refuse new specimens whose sizes are known to be in other units than the reference's."""
    status = scale_status(specimens)
    if status in ("partial", "unscaled") and reference != "unscaled":
        raise InputError(
            f"{specimens.source}: the model uses size, and its reference specimens are in real units, but "
            f"{_unscaled(specimens)}. Add the scales, or train a model of shape alone."
        )
    if status == "scaled" and reference == "unscaled":
        raise InputError(
            f"{specimens.source}: the model uses size in pixels, since its reference specimens had no scale, "
            "but these are scaled to real units. Train with scales, or by shape alone."
        )


def _unscaled(specimens: Specimens) -> str:
    assert specimens.scales is not None
    ids = [specimens.ids[row] for row in np.flatnonzero(~np.isfinite(specimens.scales))]
    if not ids:
        return "some specimens in the file have no scale"
    return f"there is no scale for {counted(len(ids), 'specimen')} ({listed(ids, 5)})"
