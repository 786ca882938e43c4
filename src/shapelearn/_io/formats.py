"""Telling a file's format from its content."""

from collections.abc import Iterable
from pathlib import Path

from shapelearn._io.batch import Batch
from shapelearn._io.options import Options
from shapelearn._io.tables import read_table
from shapelearn._io.text import open_text
from shapelearn._io.tps import RECORD_START, read_tps


def parse(path: Path, options: Options) -> Iterable[Batch]:
    with open_text(path) as file:
        head = file.read(65_536)
    return (read_tps if RECORD_START.search(head) else read_table)(path, options)
