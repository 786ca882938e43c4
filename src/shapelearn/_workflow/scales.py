"""When centroid size may be trusted."""

from dataclasses import replace

import numpy as np

from shapelearn._core import (
    Array,
    InputError,
    ScaleStatus,
    Specimens,
    counted,
    listed,
    option,
    scale_status,
    warn,
)
from shapelearn._io import multiplied

_OTHER_UNITS = 2.0  # A gap between all the new sizes and all the known ones, as a ratio.


def check_reference_scale(specimens: Specimens) -> None:
    """For a model that depends on centroid size."""
    status = scale_status(specimens)
    if status == "partial":
        raise InputError(
            f"{specimens.source}: size cannot be used, because {_unscaled(specimens)}. Add the scales, leave "
            f"those specimens out with {option('exclude')}, or give a measured size with "
            f"{option('size_column')}."
        )
    if status == "unscaled":
        warn(
            f"{specimens.source}: has no scales, so size is in pixels. It is valid only if every image, "
            "now and later, has the same magnification."
        )


def with_scales_applied(specimens: Specimens) -> Specimens:
    """Once the specimens without a scale have been left out, the others' scales can be used."""
    if specimens.scales is None or specimens.scales_applied or not np.isfinite(specimens.scales).all():
        return specimens
    return replace(multiplied(specimens, specimens.scales[:, None]), scales_applied=True)


def check_new_scale(specimens: Specimens, status: ScaleStatus) -> None:
    """Refuse new specimens that are known to be in other units than a reference with that status."""
    own, source = scale_status(specimens), specimens.source
    if (own, status) in (("unscaled", "scaled"), ("partial", "scaled"), ("partial", "unstated")):
        raise InputError(
            f"{source}: the model uses size, and its reference specimens are in real units, but "
            f"{_unscaled(specimens)}. Add the scales, or train a model of shape alone."
        )
    if (own, status) == ("scaled", "unscaled"):
        raise InputError(
            f"{source}: the model uses size in pixels, since its reference specimens had no scale, but these "
            "are scaled to real units. Train with scales, or by shape alone."
        )
    if (own, status) == ("unscaled", "unstated"):
        warn(f"{source}: has no scales. The model uses size, and takes the units to be its reference's.")


def check_units(new: Array, known: Array, source: str) -> None:
    """Refuse sizes that all lie far outside the known ones."""
    new, known = new[new > 0], known[known > 0]
    if len(new) and max(new.min() / known.max(), known.min() / new.max()) > _OTHER_UNITS:
        raise InputError(
            f"{source}: the model uses size, but these specimens seem to be unscaled or in other units: "
            f"they are about {np.median(new) / np.median(known):.3g} times the size of the reference's."
        )


def _unscaled(specimens: Specimens) -> str:
    assert specimens.scales is not None
    ids = [specimens.ids[row] for row in np.flatnonzero(~np.isfinite(specimens.scales))]
    if not ids:
        return "some specimens in the file have no scale"
    return f"there is no scale for {counted(len(ids), 'specimen')} ({listed(ids, 5)})"
