"""Specimens among R's objects: arrays as geomorph and Morpho keep them, data frames, and lists of both."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from shapelearn._core import Array, InputError, counted, listed, option, warn
from shapelearn._io.batch import Batch, batch_of, cells_of, merged, ragged_batch, text_table
from shapelearn._io.formats.r_objects import RArray, RList, load_r
from shapelearn._io.options import Options
from shapelearn._io.refusals import what_fits
from shapelearn._io.tables.columns import bare_axes, coordinate_columns, id_rank
from shapelearn._io.tables.frames import cell_text, frame_grid
from shapelearn._io.tables.grid import Grid, counts_rows, distinct_names
from shapelearn._io.tables.layout import read_grids
from shapelearn._io.text import NoLandmarksError

_LINKS = ("links", "wireframe", "joins")


@dataclass
class _Found:
    """An object that may hold the specimens, with the list in which it lies."""

    name: str
    value: RArray | RList
    parent: RList


def read_r(path: Path, options: Options) -> Iterable[Batch]:
    found = _chosen(path, list(_objects(load_r(path))), options)
    value = found.value
    if _is_table(value):
        batches = list(read_grids([frame_grid(_frame(value), path)], options))
        if not batches or _is_point_matrix(value):
            return batches
        batch = merged(batches)
    elif isinstance(value, RArray):
        coordinates = np.ascontiguousarray(np.moveaxis(value.values, 2, 0))
        batch = batch_of(path, coordinates, value.names[2], landmark_names=_meaningful(value.names[0]))
    else:
        batch = _from_matrices(path, value)
    if np.isinf(batch.specimens.coordinates).any():
        raise InputError(f"{path}: expected finite numbers in {found.name or 'its array'}, found Inf.")
    return [_with_neighbours(batch, found)]


def r_tables(path: Path) -> list[Grid]:
    """The file's data frames, for a sheet of labels."""
    frames = [each.value for each in _objects(load_r(path)) if _is_frame(each.value)]
    return [frame_grid(_frame(frame), path) for frame in frames]


def _objects(parent: RList, prefix: str = "") -> Iterator[_Found]:
    for number, (name, value) in enumerate(parent.items, 1):
        label = f"{prefix}${name or number}" if prefix else name
        yield _Found(label, value, parent)
        if isinstance(value, RList) and not _is_matrix_list(value):
            yield from _objects(value, label)


def _is_numeric(value: RArray | RList, ndim: int) -> bool:
    return isinstance(value, RArray) and value.values.dtype == float and value.values.ndim == ndim


def _is_point_matrix(value: RArray | RList) -> bool:
    return isinstance(value, RArray) and _is_numeric(value, 2) and value.values.shape[1] in (2, 3)


def _is_array(value: RArray | RList) -> bool:
    return isinstance(value, RArray) and _is_numeric(value, 3) and value.values.shape[1] in (2, 3)


def _is_matrix_list(value: RArray | RList) -> bool:
    if (
        not isinstance(value, RList)
        or _is_frame(value)
        or any(name.lower() in _LINKS for name, _ in value.items)
    ):
        return False
    return len(value.items) > 1 and all(_is_point_matrix(item) for _, item in value.items)


def _is_frame(value: RArray | RList) -> bool:
    return isinstance(value, RList) and value.row_names is not None


def _is_table(value: RArray | RList) -> bool:
    return _is_frame(value) or _is_numeric(value, 2)


def _names_coordinates(value: RArray | RList) -> bool:
    if not _is_table(value) or _is_point_matrix(value):
        return False
    header = list(_columns("", value))
    try:
        return {"x", "y"} <= set(bare_axes(header)) or coordinate_columns(header, Options(), "") is not None
    except InputError:  # Reading it will name the fault.
        return True


def _chosen(path: Path, objects: list[_Found], options: Options) -> _Found:
    """The object that is most clearly a set of specimens, unless several are equally so."""
    kinds: list[Callable[[RArray | RList], bool]] = [
        lambda value: _is_array(value) or _is_matrix_list(value),
        _names_coordinates,
        lambda value: _is_numeric(value, 2) and not _is_point_matrix(value),
        _is_table,
    ]
    ranked = [[each for each in objects if is_kind(each.value) and _size(each.value)] for is_kind in kinds]
    if options.markup is not None:
        wanted = str(options.markup)
        for each in (each for rank in ranked for each in rank):
            if wanted in (each.name, each.name.rpartition("$")[2]):
                return each
    best = next(filter(None, ranked), [])
    if len(best) == 1 and options.markup is None:
        return best[0]
    if not best:
        contents = listed(filter(None, map(_described, objects))) or "no data"
        advice = "Expected an array of (landmarks, 2 or 3, specimens), a list of matrices or a data frame."
        raise NoLandmarksError(what_fits(path, f"holds {contents}", advice=advice))
    if str(options.markup) in map(str, range(1, len(best) + 1)):
        return best[int(str(options.markup)) - 1]
    choices = listed((f"{number}: {_described(each)}" for number, each in enumerate(best, 1)), 20)
    raise InputError(
        f"{path}: holds {counted(len(best), 'set')} of coordinates. "
        f"Choose one by name or number with {option('markup')}: {choices}."
    )


def _size(value: RArray | RList) -> int:
    return value.values.size if isinstance(value, RArray) else len(value.items)


def _described(found: _Found) -> str:
    value = found.value
    if isinstance(value, RArray):
        size = " × ".join(map(str, value.values.shape))
    else:
        size = counted(len(value.items), "column" if _is_frame(value) else "item")
    return f"{found.name or 'one object'} ({size})"


def _meaningful(names: list[str] | None) -> list[str] | None:
    return None if names is None or not all(names) or counts_rows(names) else names


def _from_matrices(path: Path, matrices: RArray | RList) -> Batch:
    """A matrix for each specimen, as Momocs keeps them."""
    assert isinstance(matrices, RList)
    arrays = [item for _, item in matrices.items if isinstance(item, RArray)]
    ids, traces = [name for name, _ in matrices.items], [array.values for array in arrays]
    if len({trace.shape[1] for trace in traces}) > 1 or any(np.isinf(trace).any() for trace in traces):
        raise InputError(f"{path}: expected finite numbers, and as many columns in each matrix.")
    if len({len(trace) for trace in traces}) > 1:
        return ragged_batch(path, traces, ids)
    names = arrays[0].names[0]
    if names and len(set(names)) == len(names):
        for row, array in enumerate(arrays):
            if sorted(array.names[0] or []) == sorted(names):
                traces[row] = array.values[pd.Index(array.names[0]).get_indexer(names)]
    return batch_of(path, np.stack(traces), ids, landmark_names=_meaningful(names))


def _columns(name: str, value: RArray | RList) -> dict[str, Array]:
    """A vector, or the columns of a matrix or a data frame, named as R prints them."""
    if isinstance(value, RList):
        parts = [pair for key, item in value.items for pair in _columns(key, item).items()]
        return dict(
            zip(distinct_names([key for key, _ in parts]), (cells for _, cells in parts), strict=True)
        )
    if value.values.ndim == 1:
        return {name: value.values}
    if value.values.ndim > 2:
        return {}
    names = value.names[1] or [f"V{number + 1}" for number in range(value.values.shape[1])]
    return dict(zip(_renamed_as_in_r(names), value.values.T, strict=True))


def _renamed_as_in_r(names: list[str]) -> list[str]:
    times = pd.Series(names, dtype=object).groupby(names).cumcount()
    return [f"{name}.{count}" if count else name for name, count in zip(names, times, strict=True)]


def _row_names(value: RArray | RList) -> list[str] | None:
    return (value.row_names if isinstance(value, RList) else value.names[0]) or None


def _frame(value: RArray | RList) -> pd.DataFrame:
    columns, row_names = _columns("", value), _row_names(value)
    n_rows = len(row_names or next(iter(columns.values()), []))
    return pd.DataFrame({name: cells for name, cells in columns.items() if len(cells) == n_rows}, row_names)


def _with_neighbours(batch: Batch, found: _Found) -> Batch:
    """Labels and links from the objects beside the coordinates."""
    specimens = batch.specimens
    table = {name: cells_of(specimens.table, name) for name in specimens.table}
    ignored, wireframe = list(specimens.ignored_columns), None
    ids = next((cells_of(specimens.table, name) for name in batch.spare_ids), specimens.ids)
    ids = specimens.ids if any(specimens.ids) else ids
    for name, value in found.parent.items:
        if value is found.value:
            continue
        if name.lower() in _LINKS and isinstance(value, RArray) and _are_links(value, specimens.shape[1]):
            wireframe = value.values.astype(int) - 1
            continue
        labels = _labels(specimens.source, name, value, ids)
        for column, cells in labels.items():
            table[f"{name}.{column}" if column in table else column] = cells
        if not labels:
            ignored.append(name)
    spare = batch.spare_ids + sorted(filter(id_rank, table), key=id_rank, reverse=True)
    specimens = replace(specimens, table=text_table(table), wireframe=wireframe, ignored_columns=ignored)
    return replace(batch, specimens=specimens, spare_ids=list(dict.fromkeys(spare)))


def _are_links(value: RArray, n_landmarks: int) -> bool:
    is_pairs = _is_numeric(value, 2) and value.values.shape[1] == 2
    return is_pairs and bool(np.isin(value.values - 1, range(n_landmarks)).all())


def _labels(source: str, name: str, value: RArray | RList, ids: list[str]) -> dict[str, list[str]]:
    """An object's columns in the specimens' order: by name where it has theirs, and else as R pairs them."""
    if not (
        _is_frame(value)
        if isinstance(value, RList)
        else value.values.ndim == 1 or value.values.dtype == object
    ):
        return {}
    columns = {key: list(map(cell_text, cells.tolist())) for key, cells in _columns(name, value).items()}
    n_rows = len(next(iter(columns.values()), []))
    columns = {key: cells for key, cells in columns.items() if len(cells) == n_rows}
    # Beside specimens 1, 2, 3, ..., numbered rows only say where they stood before they were sorted.
    row_names = [] if counts_rows(ids) else _row_names(value) or []
    keys = [row_names, *(cells for key, cells in columns.items() if id_rank(key))]
    wanted = set(ids) - {""}
    names = max(keys, key=lambda cells: len(wanted.intersection(cells)))
    is_named = len(wanted.intersection(names)) > len(wanted) / 2 and len(set(names)) == len(names) == n_rows
    if not is_named or names == ids:
        return columns if n_rows == len(ids) else {}
    rows = {key: row for row, key in enumerate(names)}
    if lacking := [key for key in ids if key not in rows]:
        warn(f"{source}: {name!r} has no entry for {counted(len(lacking), 'specimen')}: {listed(lacking)}.")
    return {key: [cells[rows[id_]] if id_ in rows else "" for id_ in ids] for key, cells in columns.items()}
