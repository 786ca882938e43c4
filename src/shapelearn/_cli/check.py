"""shapelearn check"""

from typing import Annotated

from typer import Option

from shapelearn._cli.options import CurvePoints, Data, Keywords, read_with_curves, reading, with_options
from shapelearn._core import counted


@with_options(reader=reading)
def check(
    *,
    data: Data,
    label: Annotated[
        str | None, Option(metavar="COLUMN", help="The classes to check. Default: 'label', if there is one.")
    ] = None,
    curve_points: CurvePoints = None,
    reader: Keywords,
) -> None:
    """Summarise a data set, and name its probable faults."""
    from shapelearn import preparation
    from shapelearn._core import find_column
    from shapelearn.preparation._internal import LEAST_SPECIMENS, summarize

    specimens = read_with_curves(data, reader, curve_points)
    label = label or find_column(list(specimens.table.columns), "label")
    print(*summarize(specimens, label=label), sep="\n")
    findings = preparation.check(specimens, label=label)
    if len(specimens) < LEAST_SPECIMENS:
        print(f"Swapped, stray and mirrored landmarks cannot be found in under {LEAST_SPECIMENS} specimens.")
    print(
        f"\n{counted(len(findings), 'finding')}:" if findings else "\nNo faults found.", *findings, sep="\n"
    )
