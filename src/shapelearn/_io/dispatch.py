"""Telling a file's format from its content."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from shapelearn._core import InputError
from shapelearn._io.batch import Batch
from shapelearn._io.formats.morphologika import read_morphologika
from shapelearn._io.formats.nts import is_nts, read_nts
from shapelearn._io.formats.point_lists import read_amira, read_ibug, read_idav, read_stereomorph
from shapelearn._io.formats.slicer import read_fcsv, read_markups
from shapelearn._io.formats.tps import read_tps
from shapelearn._io.formats.xml_points import read_xml
from shapelearn._io.labels.ids import OWN_ID_COLUMN, Key
from shapelearn._io.options import Options
from shapelearn._io.outlines.chain_codes import is_chain_code, read_chain_codes
from shapelearn._io.outlines.images import is_image
from shapelearn._io.outlines.silhouettes import read_silhouette
from shapelearn._io.outlines.traces import as_traces
from shapelearn._io.tables.columns import column_position
from shapelearn._io.tables.layout import read_table
from shapelearn._io.text import first_bytes, first_text

Parser = Callable[[Path, Options], Iterable[Batch]]

_SIGNATURES: list[tuple[str, Parser]] = [
    (r"\A#.{0,3}(AmiraMesh|Avizo|HyperMesh|Amira) ", read_amira),
    (r"\A\"?# *(Markups fiducial|Fiducial List|CoordinateSystem *=|columns *=)", read_fcsv),
    (r"\A<shapes\b", read_stereomorph),
    (r"\A<[?!a-z]", read_xml),
    (r"\A\{", read_markups),
    (r"\AVersion[ \t]+1\.0[ \t]*$", read_idav),
    (r"^[ \t]*n_points[ \t]*:", read_ibug),
    (r"^[ \t]*\[ *(individuals|rawpoints) *\][ \t]*$", read_morphologika),
    (r"^[ \t]*LM3?[ \t]*=(?![^\s,;]*[,;]+[^\s,;])", read_tps),  # Not the first cell of a table's row.
]


def parser_for(path: Path) -> Parser:
    if is_image(path, first_bytes(path)):
        return read_silhouette
    head = first_text(path).lstrip()
    if head.startswith("PK\x03\x04"):
        return read_table
    for signature, parser in _SIGNATURES:
        found = re.search(signature, head, re.IGNORECASE | re.MULTILINE)
        if found and head.count('"', 0, found.start()) % 2 == 0:  # Not a line inside a quoted cell.
            return parser
    if is_chain_code(path, head):
        return read_chain_codes
    return read_nts if is_nts(path, head) else read_table


def parse(path: Path, options: Options) -> Iterator[Batch]:
    parser = parser_for(path)
    count = 0
    for batch in parser(path, options):
        count += len(batch.specimens)
        if options.outline:
            batch = as_traces(batch, options.code)
        # Tables need the id column to find their layout, and have used it already.
        yield batch if options.id_column is None or parser is read_table else _named(batch, options.id_column)
    if not count:
        raise InputError(f"{path}: has a header but no specimens.")


def _named(batch: Batch, id_column: str) -> Batch:
    specimens = batch.specimens
    columns = ["id", *specimens.table.columns]
    position = column_position(columns, id_column, "id_column", specimens.source)
    if not position:
        return batch
    ids = Key(columns[position], stemmed=columns[position] == "image").of(specimens)
    table = (
        specimens.table.assign(**{OWN_ID_COLUMN: specimens.ids}) if any(specimens.ids) else specimens.table
    )
    return replace(batch, specimens=replace(specimens, ids=ids, table=table))
