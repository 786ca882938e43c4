"""One data set from several files."""

from collections.abc import Iterable
from pathlib import Path

from shapelearn._io.batch import Batch
from shapelearn._io.formats import parse
from shapelearn._io.options import Options


def parse_source(source, options: Options) -> Iterable[Batch]:
    return parse(Path(source), options)
