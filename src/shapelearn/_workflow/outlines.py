"""What the jobs do differently for closed outlines."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from shapelearn._core import InputError, Specimens, counted, listed, option, warn
from shapelearn._geometry import as_outlines
from shapelearn.preparation import RegisterOutlines
from shapelearn.preparation._internal import usable_outlines

_FLAGS = {"curves": "--curve"}


def refuse_landmark_options(specimens: Specimens, given: Mapping[str, Any]) -> None:
    """For outlines, refuse any of these arguments that is set."""
    for name, value in given.items():
        if specimens.outline and value is not None and value is not False:
            raise InputError(
                f"{specimens.source}: {option(name, flag=_FLAGS.get(name))} is for landmarks. The points of "
                "an outline have no fixed places, and are resampled and matched for you."
            )


def whole_outlines(specimens: Specimens) -> Specimens:
    """Without the specimens that have no outline, which are named."""
    usable = usable_outlines(as_outlines(specimens.coordinates, name=specimens.source))
    if not usable.any():
        raise InputError(f"{specimens.source}: no specimen has a complete outline.")
    if usable.all():
        return specimens
    ids = specimens[np.flatnonzero(~usable)].ids
    warn(f"{specimens.source}: left out {counted(len(ids), 'specimen')} without an outline: {listed(ids)}.")
    return specimens[usable]


def registration(points: int, *, reflect: bool) -> dict[str, Any]:
    """The step, under its sentence for a paper's methods."""
    sentence = (
        f"Each outline was resampled to {points} points at equal steps, anticlockwise, and started where it "
        "best fitted the mean of the training outlines, with harmonic h weighted by |h|."
    )
    if reflect:
        sentence += " It was mirrored if it then fitted better."
    return {sentence: RegisterOutlines(reflect)}
