"""Tables with a row per point: long tables, ImageJ results and bare lists."""

import re
from collections import Counter
from typing import Literal

import numpy as np
import pandas as pd

from shapelearn._core import Array, InputError, counted, warn
from shapelearn._io.batch import Batch, batch_of, scattered, text_table
from shapelearn._io.limits import MAX_LOADED_BYTES, check_size
from shapelearn._io.names import in_landmark_order
from shapelearn._io.numbers import is_number
from shapelearn._io.options import Options
from shapelearn._io.tables.columns import LANDMARK_COLUMN, bare_axes, column_position, id_rank
from shapelearn._io.tables.grid import Grid, body, counts_rows, distinct_names
from shapelearn._io.tables.wide import numbers_in
from shapelearn._io.text import place, squeezed

_IMAGEJ_MEASURES = frozenset({"area", "mean", "min", "max", "stddev", "counter", "count", "ch", "xm", "ym"})


def read_long(
    grid: Grid, start: int, header: list[str], options: Options, y_axis: Literal["down"] | None
) -> Batch:
    check_size(grid.path, MAX_LOADED_BYTES)
    axes = bare_axes(header)
    positions = [axes[axis][0] for axis in "xyz"[: options.dimensions or 3] if axis in axes]
    rows = list(body(grid, start, header, needed=max(positions) + 1))
    if not rows:
        raise InputError(f"{grid.path}: has a header but no specimens.")
    cells = np.array([row for _, row in rows], dtype=object)
    lines = np.array([line for line, _ in rows])
    names = distinct_names(header)
    columns = {
        name: np.array(grid.texts(cells[:, position]), dtype=object)
        for position, name in enumerate(names)
        if position not in positions
    }
    keys = []
    if options.id_column is not None:
        keys = [names[column_position(header, options.id_column, "--id-column", str(grid.path))]]
        if keys[0] not in columns:
            raise InputError(f"{grid.path}: --id-column names {keys[0]!r}, which holds coordinates.")
    counter = None if header[0] else columns[names[0]]
    ignored = _ignored(header, names, counter, from_imagej=y_axis is not None) - set(keys)
    columns = {name: column for name, column in columns.items() if name not in ignored}
    if y_axis:
        _part_imagej_labels(columns)
    landmark_column = next((name for name in columns if LANDMARK_COLUMN.fullmatch(squeezed(name))), None)
    keys = keys or _specimen_columns(columns, landmark_column)
    row_ids = ["_".join(parts) for parts in zip(*(columns[key] for key in keys), strict=True)]
    points = numbers_in(grid, rows, cells, np.array(positions), names, row_ids)

    if "" in row_ids:
        raise InputError(f"{place(grid.path, lines[row_ids.index('')])}: the cell for {keys[0]!r} is empty.")
    ids = list(dict.fromkeys(row_ids)) or None
    labels = columns.get(landmark_column or "")
    specimen = _codes(row_ids) if keys else _split(grid, lines, labels, counter, options)
    if not keys and labels is None and not specimen.any() and not options.landmark_count:
        _warn_of_groups(grid, columns)
    landmark_column = landmark_column or _naming_column(columns, keys, specimen)
    if landmark_column is None:
        coordinates, landmark_names = _by_order(grid, lines, points, specimen, ids), None
    else:
        coordinates, landmark_names = _by_name(grid, lines, points, specimen, ids, columns[landmark_column])
    used = [landmark_column, *(keys if len(keys) == 1 and id_rank(keys[0]) == 2 else [])]
    table = _per_specimen(grid, {name: c for name, c in columns.items() if name not in used}, specimen)
    return batch_of(grid.path, coordinates, ids, table=table, landmark_names=landmark_names, y_axis=y_axis)


def _ignored(header: list[str], names: list[str], first: Array | None, from_imagej: bool) -> set[str]:
    """Measures of points, and unnamed columns other than a first one that repeats a specimen's name."""
    ignored = {name for name, given in zip(names, header, strict=True) if not given}
    if first is not None and len(first) > 1 and first[0] == first[1] != "":
        ignored.remove(names[0])
    return ignored | {name for name in names if from_imagej and name.lower() in _IMAGEJ_MEASURES}


def _part_imagej_labels(columns: dict[str, Array]) -> None:
    """ImageJ's ROI manager labels each point "image:region"."""
    labels = columns.get("Label", np.empty(0))
    if len(labels) and "name" not in columns and all(":" in label for label in labels):
        images, _, regions = np.array([label.partition(":") for label in labels], dtype=object).T
        if 3 * len(set(labels)) > len(labels):  # Otherwise the regions are slices, each a specimen.
            columns.update(Label=images, name=regions)


def _warn_of_groups(grid: Grid, columns: dict[str, Array]) -> None:
    for name, cells in columns.items():
        if 1 < len(set(cells)) <= len(cells) / 3:
            warn(
                f"{grid.path}: all {len(cells):,} points were read as one specimen. If the column {name!r} "
                f"tells specimens apart, give --id-column {name!r}; if not, --landmark-count {len(cells)}."
            )
            return


def _codes(cells: Array | list[str]) -> Array:
    """Numbers for the distinct cells, in order of first appearance."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(cell, len(numbers)) for cell in cells])


def _repeats(first: Array, second: Array) -> Array:
    return np.asarray(pd.Series(first * (second.max() + 1) + second).duplicated())


def _specimen_columns(columns: dict[str, Array], landmark_column: str | None) -> list[str]:
    """The columns whose values tell specimens apart; none if the rows do not say."""
    others = sorted((name for name in columns if name != landmark_column), key=lambda name: -id_rank(name))
    codes = {name: _codes(columns[name]) for name in others}
    grouping = [name for name in others if 3 * (codes[name].max() + 1) <= len(codes[name])]
    if landmark_column is not None:
        landmarks = _codes(columns[landmark_column])
        several = len(landmarks) > landmarks.max() + 1
        named = [
            name for name in others if id_rank(name) == 2 and 2 * codes[name].max() + 2 <= len(landmarks)
        ]
        if named and _repeats(codes[named[0]], landmarks).any():  # Such as a specimen and its replicate.
            for name in grouping:
                pairs = _codes(codes[named[0]] * len(landmarks) + codes[name])
                if (np.bincount(pairs) == landmarks.max() + 1).all() and not _repeats(pairs, landmarks).any():
                    return [named[0], name]
        fitting = [name for name in grouping if not _repeats(codes[name], landmarks).any()]
        return (named or [name for name in fitting if several or id_rank(name)])[:1]

    # Without landmark names, a specimen's rows must follow one another.
    in_runs = [name for name in grouping if (np.diff(codes[name]) >= 0).all()]
    named = [name for name in grouping if id_rank(name) == 2] or [n for n in in_runs if id_rank(n)]
    if named:
        return named[:1]
    varying = [name for name in grouping if codes[name].max()]
    if imagej := [name for name in varying if squeezed(name) in ("label", "slice", "frame")]:
        return imagej
    even = [name for name in varying if name in in_runs and np.ptp(np.bincount(codes[name])) == 0]
    return sorted(even, key=lambda name: -codes[name].max())[:1]


def _split(grid: Grid, lines: Array, labels: Array | None, counter: Array | None, options: Options) -> Array:
    """Each row's specimen where no column says: by the count given, by repetition or by blank lines."""
    rows = np.arange(len(lines))
    if options.landmark_count:
        if len(lines) % options.landmark_count:
            raise InputError(
                f"{grid.path}: {len(lines):,} points do not make specimens of "
                f"{options.landmark_count} landmarks."
            )
        return rows // options.landmark_count
    if labels is not None:
        cycle = len(set(labels))
        is_cyclic = cycle >= 3 and len(labels) % cycle == 0 and (labels == labels[rows % cycle]).all()
        return rows // cycle if is_cyclic else np.zeros_like(rows)
    starts = np.zeros(1, dtype=bool) if counter is None else counter == counter[0]
    if 1 < starts.sum() <= len(rows) / 3:  # The row numbers of several tables, pasted together.
        return np.asarray(np.cumsum(starts) - 1)
    paragraphs = np.cumsum(np.diff(lines, prepend=lines[0]) > 1)
    sizes = np.bincount(paragraphs)
    if sizes.min() == sizes.max() >= 3 or len(sizes) == 1:
        return paragraphs
    gap = place(grid.path, lines[sizes[0] - 1] + 1)
    warn(f"{gap}: skipped a row without a point. If a landmark is missing there, write NA for it.")
    return np.zeros_like(rows)


def _naming_column(columns: dict[str, Array], keys: list[str], specimen: Array) -> str | None:
    """A column such as "name" that names each landmark once in each specimen."""
    for name, cells in columns.items():
        if name not in keys and squeezed(name) in ("name", "label", "id") and all(cells):
            codes = _codes(cells)
            if not _repeats(specimen, codes).any() and codes.max() < 2 * np.bincount(specimen).max() - 1:
                return name
    return None


def _by_order(grid: Grid, lines: Array, points: Array, specimen: Array, ids: list[str] | None) -> Array:
    sizes = np.bincount(specimen)
    usual = int(np.bincount(sizes).argmax())
    for odd in np.flatnonzero(sizes != usual)[:1]:
        raise InputError(
            f"{place(grid.path, lines[specimen == odd][0], ids[odd] if ids else None)}: has "
            f"{counted(sizes[odd], 'landmark')}, but {usual} were expected, as in the other specimens."
        )
    return points[np.argsort(specimen, kind="stable")].reshape(len(sizes), usual, -1)


def _by_name(
    grid: Grid, lines: Array, points: Array, specimen: Array, ids: list[str] | None, labels: Array
) -> tuple[Array, list[str] | None]:
    labels = _in_one_spelling(labels, specimen)
    names = in_landmark_order(list(dict.fromkeys(labels)))
    if "" in names:
        raise InputError(
            f"{place(grid.path, lines[labels == ''][0])}: the landmark's name or number is empty."
        )
    landmark = _codes([*names, *labels])[len(names) :]
    for row in np.flatnonzero(_repeats(specimen, landmark))[:1]:
        raise InputError(
            f"{place(grid.path, lines[row], ids[specimen[row]] if ids else None)}: landmark {labels[row]!r} "
            "appears a second time. If another column tells specimens apart, name it with --id-column."
        )
    shape = int(specimen.max()) + 1, len(names)
    coordinates = scattered(specimen, landmark, points, shape, grid.path)
    if absent := shape[0] * shape[1] - len(points):
        rarest = names[np.bincount(landmark).argmin()]
        warn(
            f"{grid.path}: {counted(absent, 'landmark')} without a row, such as {rarest!r}, read as missing."
        )
    return coordinates, None if counts_rows(names) else names


def _in_one_spelling(labels: Array, specimen: Array) -> Array:
    """Names that differ in case or punctuation as their commonest form, unless a specimen has two of them."""
    usual: dict[str, str] = {}
    spelt = {}
    for label, _ in Counter(labels).most_common():
        name = re.sub(r"^([0-9]+)\.0$", r"\1", label)
        spelt[label] = usual.setdefault(squeezed(name) or name, name)
    merged = np.array([spelt[label] for label in labels], dtype=object)
    return labels if _repeats(specimen, _codes(merged)).any() else merged


def _per_specimen(grid: Grid, columns: dict[str, Array], specimen: Array) -> pd.DataFrame:
    """The columns that describe specimens, not points. A label may stand on just one of the rows."""
    table = {}
    for name, cells in columns.items():
        given = np.flatnonzero(cells != "")
        values = np.full(specimen.max() + 1, "", dtype=object)
        values[specimen[given]] = cells[given]
        differing = given[values[specimen[given]] != cells[given]]
        if not differing.size:
            table[name] = values
        elif len(set(specimen[differing])) < len(values) and not is_number(cells[differing[0]]):
            odd = differing[0]
            warn(
                f"{grid.path}: column {name!r} was left out, because one specimen has both "
                f"{cells[odd]!r} and {values[specimen[odd]]!r} in it."
            )
    return text_table(table)
