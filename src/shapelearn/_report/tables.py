"""Tables, for the page and for CSV."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real

import numpy as np
import pandas as pd

from shapelearn._analysis import class_distances
from shapelearn._core import Array
from shapelearn._evaluation import Evaluation
from shapelearn._report.collection import Collection
from shapelearn.plots._internal import confusion_shares

_MOST_ROWS = 1000
_MOST_COMPARED = 60  # Classes; the pairs grow as their square.
_UNCLASSIFIED = "(unclassified)"


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    file: str = ""
    """Where all the rows are, if they were saved."""
    formats: Mapping[str, str] = field(default_factory=dict)

    @property
    def headings(self) -> list[tuple[str, bool]]:
        """Each column's title, and whether it holds numbers."""
        return [
            (str(name).replace("_", " "), dtype.kind in "iuf") for name, dtype in self.frame.dtypes.items()
        ]

    @property
    def rows(self) -> list[list[tuple[str, float | None]]]:
        """Each cell's text and, for a number, the value to sort by."""
        formats = [self.formats.get(name) for name in self.frame.columns]
        return [
            list(map(_cell, row, formats))
            for row in self.frame.head(_MOST_ROWS).itertuples(index=False, name=None)
        ]


def _cell(value: object, spec: str | None) -> tuple[str, float | None]:
    if isinstance(value, list | tuple):
        return "; ".join(map(str, value)), None
    if pd.isna(value):
        return "", None
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no", None
    if isinstance(value, Real):
        return format(value, spec or ("," if isinstance(value, Integral) else ".4g")), float(value)
    return str(value), None


def mistakes(evaluation: Evaluation) -> pd.DataFrame:
    """`label`, `taken_for` and the `share` of the label's specimens, commonest first."""
    table = confusion_shares(evaluation)
    shares = table.to_numpy(copy=True)
    np.fill_diagonal(shares, 0)
    rows, columns = shares.nonzero()
    found = {"label": table.index[rows], "taken_for": table.columns[columns], "share": shares[rows, columns]}
    return pd.DataFrame(found).sort_values("share", ascending=False, kind="stable")


def class_table(evaluation: Evaluation, classes: Array, codes: Array) -> pd.DataFrame:
    commonest = mistakes(evaluation).drop_duplicates("label").set_index("label").reindex(classes)
    return pd.DataFrame(
        {
            "class": classes.astype(str),
            "specimens": np.bincount(codes),
            "recall": evaluation.recall.reindex(classes).to_numpy(float),
            "most_often_taken_for": commonest["taken_for"].astype(object).fillna("").astype(str).to_numpy(),
            "how_often": commonest["share"].to_numpy(float),
        }
    )


def distance_table(data: Collection) -> tuple[pd.DataFrame, str]:
    """A row per pair of classes, and how its figures were found."""
    codes = data.largest_classes(_MOST_COMPARED)
    rows = np.isin(data.codes, codes)
    groups = None if data.groups is None else data.groups[rows]
    table = class_distances(
        data.X[rows], data.classes[data.codes[rows]], groups=groups, random_state=data.seed
    )
    some = "" if rows.all() else f" Only the {len(codes)} largest classes were compared."
    return table, table.attrs["method"] + some


def misidentified(evaluation: Evaluation, ids: Sequence[str], groups: Array | None) -> pd.DataFrame:
    """Specimens that were wrong in any repeat, with their commonest wrong class; the surest errors first."""
    predictions = evaluation.predictions
    predicted = predictions["predicted"].astype(object).where(predictions["predicted"].notna(), _UNCLASSIFIED)
    wrong = predictions.assign(predicted=predicted)[predicted != predictions["label"].astype(object)]
    votes = (
        wrong.groupby(["specimen", "label", "predicted"], sort=False)["probability"]
        .agg(["size", "mean"])
        .reset_index()
        .sort_values(["size", "mean"], ascending=False, kind="stable")
        .drop_duplicates("specimen")
    )
    rows = votes["specimen"].to_numpy(int)
    table = pd.DataFrame(
        {
            "id": np.array(ids, dtype=object)[rows],
            **({} if groups is None else {"group": groups[rows].astype(str)}),
            "label": votes["label"].astype(str).to_numpy(),
            "taken_for": votes["predicted"].astype(str).to_numpy(),
            "probability": votes["mean"].to_numpy(float),
            "share_of_repeats_wrong": np.bincount(wrong["specimen"])[rows]
            / np.bincount(predictions["specimen"])[rows],
        }
    )
    return table.sort_values(["share_of_repeats_wrong", "probability"], ascending=False, kind="stable")
