"""Label sheets, joined to specimens by name and never by position."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from shapelearn._core import InputError, PathLike, Specimens, counted, find_column, listed, option, warn
from shapelearn._io.batch import Batch, cells_of, concatenate, text_table
from shapelearn._io.dispatch import parse, parser_for
from shapelearn._io.formats.r_data import r_tables, read_r
from shapelearn._io.labels.ids import Key, fingerprints, hashes, shift_remark, suggestions
from shapelearn._io.limits import MAX_LOADED_BYTES, check_size
from shapelearn._io.options import Options
from shapelearn._io.tables.columns import column_position, coordinate_columns, id_rank
from shapelearn._io.tables.frames import frame_grid
from shapelearn._io.tables.grid import (
    Grid,
    body,
    counts_rows,
    distinct_names,
    header_at,
    likely_header,
    open_grids,
)
from shapelearn._io.tables.layout import read_table
from shapelearn._io.text import Origin, squeezed, stem

Columns = dict[str, list[str]]


@dataclass
class Join:
    key: Key
    rows: dict[str, int]
    # Each ends with an empty cell, for the specimens that have no row.
    columns: Columns
    # The sheet's columns that the landmark file has too, with their names there.
    shared: dict[str, str]
    disputed: set[str] = field(default_factory=set)

    def cells(self, specimens: Specimens) -> Columns:
        rows = [self.rows.get(name, -1) for name in self.key.of(specimens)]
        return {name: [cells[row] for row in rows] for name, cells in self.columns.items()}

    def applied(self, specimens: Specimens) -> Specimens:
        table = {name: cells_of(specimens.table, name) for name in specimens.table.columns}
        for name, cells in self.cells(specimens).items():
            if name in self.disputed:
                table[f"{self.shared[name]}_in_file"] = table.pop(self.shared[name])
            elif name in self.shared:
                name = self.shared[name]
                cells = [own or cell for own, cell in zip(table[name], cells, strict=True)]
            table[name] = cells
        return replace(specimens, table=text_table(table))


def plan_join(
    sheet: PathLike | pd.DataFrame, batches: Iterable[Batch], own_columns: list[str], options: Options
) -> Join:
    """Find the column of the sheet that names the specimens, and report whatever does not fit."""
    first = next(iter(batches))
    path: Origin
    if isinstance(sheet, pd.DataFrame):
        path = "the sheet"
        tables = [_columns(frame_grid(sheet, path))]
    else:
        path = Path(sheet)
        tables = _read_sheet(path)
    key, table, id_column = _best_match(path, tables, batches, own_columns, options)
    names = list(map(stem, table[id_column])) if key.stemmed else table[id_column]
    columns = {
        f"{name}_in_sheet" if name.casefold() == "id" else name: cells
        for name, cells in table.items()
        if name != id_column or (id_rank(name) < 2 and find_column(own_columns, name) is None)
    }
    rows, merged = _merged(path, names, columns)
    shared = {name: own for name in merged if (own := find_column(own_columns, name)) is not None}
    join = Join(key, rows, merged, shared)
    _report_unmatched(path, first.specimens.source, batches, join, id_column)
    _settle_shared(path, batches, join)
    return join


def _read_sheet(path: Path) -> list[Columns]:
    parser = parser_for(path)
    check_size(path, MAX_LOADED_BYTES)
    if parser is read_table:
        return [_columns(grid) for grid in open_grids(path)]
    if parser is read_r and (grids := r_tables(path)):
        return [_columns(grid) for grid in grids]
    specimens = concatenate([batch.specimens for batch in parse(path, Options())])
    return [{"id": specimens.ids, **{name: cells_of(specimens.table, name) for name in specimens.table}}]


def _columns(grid: Grid) -> Columns:
    """A table's columns, without any coordinates."""
    index = likely_header(grid)
    header = header_at(grid, index)
    if grid.delimiter is None:
        header += [""] * (max(len(cells) for _, cells in grid.head[index:]) - len(header))
    rows = [grid.texts(cells) for _, cells in body(grid, index + 1, header)]
    try:
        found = coordinate_columns(header, Options(), str(grid.path))
    except InputError:  # How the coordinates pair up is of no interest here.
        found = None
    dropped = set(np.ravel(found.positions).tolist()) if found and len(found.positions) > 2 else set()
    dropped |= {p for p, name in enumerate(header) if squeezed(name).startswith(("rawcoord", "proccoord"))}
    columns = {}
    for position, name in enumerate(distinct_names(header)):
        cells = [row[position] for row in rows]
        if position not in dropped and (header[position] or (any(cells) and not counts_rows(cells))):
            columns[name] = cells
    return columns


def _best_match(
    path: Origin, tables: list[Columns], batches: Iterable[Batch], own_columns: list[str], options: Options
) -> tuple[Key, Columns, str]:
    """The specimens' key, the table and its column that together match the most names."""
    first = next(iter(batches))
    spare = (
        []
        if options.id_column
        else [n for n in dict.fromkeys(["image", *first.spare_ids]) if n in own_columns]
    )
    keys = [Key(column, stemmed) for column in (None, *spare) for stemmed in (False, True)]
    prints = {key: fingerprints(batches, key) for key in keys}
    if options.sheet_id is not None:
        tables = [t for t in tables if find_column(list(t), options.sheet_id) is not None] or tables[:1]
    candidates = []
    for table in tables:
        for column in _id_candidates(path, table, options):
            for stemmed in (False, True):
                names = list({stem(name) if stemmed else name for name in set(table[column])} - {""})
                digits = np.array([name.isdigit() for name in names], dtype=bool)
                sheet_prints = hashes(names)
                for key in (key for key in keys if key.stemmed == stemmed):
                    found = np.isin(sheet_prints, prints[key])
                    # Two counters match each other by accident, so a true name outweighs a number.
                    weight = found.sum() + 9 * (found & ~digits).sum() * (key.column in (None, "image"))
                    candidates.append((weight, id_rank(column), -keys.index(key), (key, table, column)))
    best = max(candidates, key=lambda candidate: candidate[:3], default=None)
    if best is None or not best[0]:
        raise _no_match(path, tables[0], first, keys, options)
    key, table, column = best[3]
    for weight, rank, _, (other_key, other_table, other) in candidates:
        if other_key == key and other_table is table and rank >= best[1] and 2 * weight > best[0]:
            _check_agreement(path, table, column, other)
    if np.isin(hashes([column, stem(column)]), prints[key]).any():
        raise InputError(
            f"{path}: expected a header row that names the columns, found the specimen {column!r}."
        )
    return key, table, column


def _check_agreement(path: Origin, table: Columns, column: str, rival: str) -> None:
    pairs = zip(table[column], table[rival], strict=True)
    if column != rival and any(one and other and stem(one) != stem(other) for one, other in pairs):
        raise InputError(
            f"{path}: the columns {column!r} and {rival!r} both name specimens, but not the same ones. "
            f"Choose one with {option('sheet_id')}."
        )


def _id_candidates(path: Origin, table: Columns, options: Options) -> list[str]:
    if options.sheet_id is not None:
        return [list(table)[column_position(list(table), options.sheet_id, "sheet_id", str(path))]]
    # A column of numbers must be named as an id, or lead the table without merely counting its rows.
    return [
        name
        for position, (name, cells) in enumerate(table.items())
        if id_rank(name)
        or not all(cell.isdigit() for cell in cells if cell)
        or (position == 0 and not counts_rows(cells))
    ]


def _no_match(path: Origin, table: Columns, first: Batch, keys: list[Key], options: Options) -> InputError:
    source = first.specimens.source
    own = [name for key in keys if not key.stemmed for name in key.of(first.specimens) if name]
    if not own:
        return InputError(
            f"{source}: the specimens have no ids or image names by which to join {path}, and rows are never "
            f"joined by position. If a column names them, give {option('id_column')}."
        )
    column = max(_id_candidates(path, table, options) or table, key=id_rank, default="")
    names = table.get(column, [])
    return InputError(
        f"{path}: no row matches a specimen of {source}, which has ids such as {listed(map(repr, own[:3]))}. "
        f"The column {column!r} has {listed(map(repr, names[:3])) or 'no rows'}.{suggestions(own, names)} "
        f"{option('sheet_id')} and {option('id_column')} choose the columns to join."
    )


def _merged(path: Origin, names: list[str], columns: Columns) -> tuple[dict[str, int], Columns]:
    """One row for each name. Where repeated rows disagree, the cell is left empty."""
    rows: dict[str, int] = {}
    merged = {column: [*cells, ""] for column, cells in columns.items()}
    conflicts: dict[tuple[str, str], str] = {}
    for row, name in enumerate(names):
        if name and (first := rows.setdefault(name, row)) != row:
            for column, cells in merged.items():
                if cells[first] and cells[row] and cells[first] != cells[row]:
                    conflicts.setdefault(
                        (name, column), f"{name} ({column}: {cells[first]!r} or {cells[row]!r})"
                    )
                cells[first] = cells[first] or cells[row]
    for name, column in conflicts:
        merged[column][rows[name]] = ""
    if conflicts:
        warn(f"{path}: repeated ids have conflicting values, left empty: {listed(conflicts.values())}.")
    return rows, merged


def _report_unmatched(
    path: Origin, source: str, batches: Iterable[Batch], join: Join, id_column: str
) -> None:
    used: Counter[str] = Counter()
    rowless, lacking, total = list[str](), 0, 0
    for batch in batches:
        names = join.key.of(batch.specimens)
        used.update(name for name in names if name in join.rows)
        unmatched = [name or "(no id)" for name in names if name not in join.rows]
        rowless += unmatched[: 10_000 - len(rowless)]
        lacking, total = lacking + len(unmatched), total + len(names)
    spare = [name for name in join.rows if name not in used]
    sentences = []
    if lacking:
        examples = listed(rowless[:8]) + (", ..." if lacking > 8 else "")
        sentences.append(
            f"Without a row, and so without labels: {counted(lacking, 'specimen')} ({examples})."
        )
    if spare:
        sentences.append(f"Without a specimen: {counted(len(spare), 'id')} ({listed(spare)}).")
    if lacking == len(rowless) and (remark := shift_remark([*used, *rowless], list(join.rows))):
        sentences.insert(0, f"{remark} If so, every specimen has its neighbour's labels.")
    if sentences:
        warn(
            f"{path}: the column {id_column!r} matches {total - lacking:,} of {total:,} specimens "
            f"of {source} by {join.key.column or 'id'}. {' '.join(sentences)}{suggestions(rowless, spare)}"
        )
    if (shared := [name for name, count in used.items() if count > 1]) and join.key.column in (None, "image"):
        warn(f"{path}: one row labels several specimens with the same name: {listed(shared)}.")


def _settle_shared(path: Origin, batches: Iterable[Batch], join: Join) -> None:
    """A column that both files have is merged if they agree; otherwise both are kept, with a warning."""
    for batch in batches if join.shared else ():
        specimens = batch.specimens
        from_sheet = join.cells(specimens)
        for name, own in join.shared.items():
            cells = zip(join.key.of(specimens), cells_of(specimens.table, own), from_sheet[name], strict=True)
            clash = next((triple for triple in cells if all(triple) and triple[1] != triple[2]), None)
            if clash and name not in join.disputed:
                join.disputed.add(name)
                warn(
                    f"{path}: the column {name!r} is in {specimens.source} too, and they disagree: "
                    f"{clash[0]!r} has {clash[2]!r} here and {clash[1]!r} there. "
                    f"{name!r} is now the sheet's; the other is '{own}_in_file'."
                )
