"""How well a classifier did on held-out specimens."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from shapelearn._core import InputError
from shapelearn._evaluation import Evaluation
from shapelearn.plots._style import COLOURS, GREY, PALE, axes_or_new, literally, open_frame, printable

MOST_ROWS = 60
ROOMY = 12


def confusion_matrix(evaluation: Evaluation, *, ax: Axes | None = None) -> Axes:
    """For each true class, the percentage of its specimens that went to each class.

    Of more than 60 classes, the 60 with the lowest recall are shown.

    Parameters
    ----------
    evaluation : Evaluation
        From `shapelearn.evaluate`.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> import shapelearn as sl
    >>> from matplotlib.figure import Figure
    >>> X = np.random.default_rng(0).normal([[0, 0], [4, 0], [1, 3]], 0.1, (20, 3, 2))
    >>> evaluation = sl.evaluate(sl.ProcrustesSVC(), X, ["a", "b"] * 10)
    >>> ax = confusion_matrix(evaluation, ax=Figure().add_subplot())
    """
    shares = 100 * confusion_shares(evaluation)
    if len(shares) > MOST_ROWS:
        worst = np.sort(np.argsort(np.diagonal(shares), kind="stable")[:MOST_ROWS])
        shares = shares.iloc[worst, worst]
    values = shares.to_numpy()
    ax = axes_or_new(ax)
    rows, columns = values.shape
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    ax.pcolormesh(*edges, np.ma.masked_equal(values, 0), cmap="Blues", vmin=-3, vmax=100)
    roomy = columns <= ROOMY
    size = "medium" if roomy else "x-small"
    for row, column in np.argwhere(values >= (1e-9 if roomy else 4.5)):
        value = values[row, column]
        ax.text(
            column,
            row,
            "<1" if value < 0.5 else ">99" if 99.5 <= value < 100 - 1e-9 else f"{value:.0f}",
            color="white" if value > 55 else "black",
            fontsize=size if roomy else "xx-small",
            ha="center",
            va="center",
        )
    if not roomy:  # Rules that lead the eye from a cell to its names.
        ax.hlines(edges[1][::5], -0.5, columns - 0.5, color=PALE, linewidth=0.4)
        ax.vlines(edges[0][::5], -0.5, rows - 0.5, color=PALE, linewidth=0.4)
    true, predicted = ([printable(name) for name in names] for names in shares.axes)
    text: dict[str, Any] = literally(true + predicted) | {"fontsize": size}
    slant: dict[str, Any] = {
        "rotation": 45 if roomy else 90,
        "ha": "right",
        "va": "center",
        "rotation_mode": "anchor",
    }
    ax.set_xticks(range(columns), predicted, **text, **slant)
    ax.set_yticks(range(rows), true, **text)
    ax.set(
        xlabel="Identified as (% of the row)", ylabel="True class", ylim=(rows - 0.5, -0.5), aspect="equal"
    )
    return ax


def confusion_shares(evaluation: Evaluation) -> pd.DataFrame:
    return evaluation.confusion.div(evaluation.confusion.sum(axis=1), axis=0)


def calibration(evaluation: Evaluation, *, ax: Axes | None = None) -> Axes:
    """How often held-out identifications were right, against the probability stated for them.

    A disc's area is its number of predictions. Discs below the diagonal are overconfident.

    Parameters
    ----------
    evaluation : Evaluation
        From `shapelearn.evaluate`, of a model that gives probabilities.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> import shapelearn as sl
    >>> from matplotlib.figure import Figure
    >>> X = np.random.default_rng(0).normal([[0, 0], [4, 0], [1, 3]], 0.1, (20, 3, 2))
    >>> evaluation = sl.evaluate(sl.ShapeClassifier(method="lda"), X, ["a", "b"] * 10)
    >>> ax = calibration(evaluation, ax=Figure().add_subplot())
    """
    table = evaluation.calibration
    if table is None:
        raise InputError("This model gives no probabilities, so there is no calibration to draw.")
    ax = axes_or_new(ax)
    ax.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=0.8)
    areas = np.maximum(250 * table["count"] / table["count"].max(), 4)
    ax.scatter(table["confidence"], table["accuracy"], s=areas, color=COLOURS[0], clip_on=False, zorder=3)
    ax.set(
        xlabel="Stated probability", ylabel="Share that was right", xlim=(0, 1), ylim=(0, 1), aspect="equal"
    )
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    open_frame(ax)
    return ax
