"""shapelearn describe"""

from pathlib import Path
from typing import Annotated

from typer import Argument

import shapelearn


def describe(
    model: Annotated[Path, Argument(metavar="MODEL", help="The model file that train wrote.")],
) -> None:
    """Print what a model is, what input it expects and how good it is."""
    from shapelearn._workflow import overview

    print(overview(shapelearn.load_model(model)))
