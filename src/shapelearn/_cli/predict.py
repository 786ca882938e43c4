"""shapelearn predict"""

from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import shapelearn
from shapelearn._cli import parsing
from shapelearn._cli.console import check_output, tell
from shapelearn._cli.options import Data, Keywords, reading, source, with_options
from shapelearn._cli.streams import output_is_lost
from shapelearn._core import InputError


@with_options(reader=reading)
def predict(
    *,
    model: Annotated[Path, Argument(metavar="MODEL", help="The model file that train wrote.")],
    data: Data,
    label: Annotated[
        str | None, Option(metavar="COLUMN", help="Known classes, to score against. A:B crosses two columns.")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Give one verdict for the specimens that share this.")
    ] = None,
    size_column: Annotated[
        str | None, Option(metavar="COLUMN", help="The measured size, if named otherwise than in training.")
    ] = None,
    priors: Annotated[
        str | None,
        Option(
            metavar="equal|proportional|A=3,B=1", help="How common the classes are. Default: the model's."
        ),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="CSV or XLSX. Default: standard output.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Show each specimen against its likeliest classes.")
    ] = None,
    reader: Keywords,
) -> None:
    """Identify new specimens with a trained model."""
    from shapelearn._core import track
    from shapelearn._io import write_parts
    from shapelearn._workflow import (
        Request,
        Tally,
        batch_size,
        predict_batches,
        predictor_for,
        read_batches,
    )

    for path in filter(None, [output, report]):
        check_output(path)
    if report and output and report.resolve() == output.resolve():
        raise InputError(f"{report}: is named by both --report and -o.")
    predictor = predictor_for(shapelearn.load_model(model), parsing.priors(priors))
    reader["outline"] |= predictor.expected.outline
    request = Request(label=label, group=group, size_column=size_column, report=report)
    batches: Iterable[shapelearn.Specimens]
    if report is None:
        size = batch_size(predictor)
        batches = track(read_batches(source(data), size, **reader), None, f"Batches of {size:,}")
    else:
        batches = [shapelearn.read(source(data), **reader)]
    if output is None and report is None:
        batches = takewhile(lambda _: not output_is_lost(), batches)
    tables = predict_batches(predictor, batches, request)
    tally = Tally(predictor.classes, "specimen" if group is None else "group")
    write_parts(map(tally.counting, tables), output, decimals=8)
    if not output_is_lost():  # Or it would count only some of the specimens.
        (tell if output is None else print)(tally)
        for line in *predictor.accuracy, *(f"Warning: {caveat}" for caveat in predictor.caveats):
            tell(line)
