"""Groups and measured sizes from a table's columns."""

import numpy as np
import pandas as pd

from shapelearn._core import Array, InputError, Specimens, counted, listed, text_column, warn
from shapelearn._io import is_number, to_numbers


def group_column(specimens: Specimens, name: str | None) -> Array | None:
    """The column's text. A specimen with an empty cell forms a group of its own."""
    if name is None:
        return None
    groups = text_column(specimens, name)
    if (groups == "NA").sum() > 1:
        warn(f"{specimens.source}: all specimens with NA in {name!r} form one group. Empty cells would not.")
    blank = np.flatnonzero(groups == "")
    if blank.size:
        ids = [specimens.ids[row] for row in blank]
        warn(
            f"{specimens.source}: the column {name!r} is empty for {counted(len(ids), 'specimen')} "
            f"({listed(ids, 3)}), each of which is taken to be unrelated to all others."
        )
        groups[blank] = [f"(no {name}) {id_}" for id_ in ids]
    return groups


def individual_column(specimens: Specimens, name: str | None, labels: Array) -> Array | None:
    individuals = group_column(specimens, name)
    if individuals is not None:
        counts = pd.Series(labels).groupby(individuals).nunique()
        if mixed := counts.index[counts > 1].tolist():
            warn(
                f"{specimens.source}: in {name!r}, one individual has several labels: {listed(mixed)}. If "
                "the numbers start again in each class, make them unique, or the repeatability is wrong."
            )
    return individuals


def size_column(specimens: Specimens, name: str) -> Array:
    """The column's numbers, NaN where a cell holds none."""
    cells = [cell if is_number(cell) else "" for cell in text_column(specimens, name)]
    return to_numbers(cells, lambda row: f"{specimens.source}: specimen {specimens.ids[row]!r}, {name!r}")


def reference_sizes(specimens: Specimens, name: str) -> Array:
    sizes = size_column(specimens, name)
    lacking = [specimens.ids[row] for row in np.flatnonzero(~(sizes > 0))]
    if lacking:
        raise InputError(
            f"{specimens.source}: the size in {name!r} is not a positive number for "
            f"{counted(len(lacking), 'specimen')}: {listed(lacking)}. Fill it in, or use --exclude."
        )
    return sizes
