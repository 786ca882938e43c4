"""Identifying new specimens, a batch at a time."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from shapelearn._core import (
    Array,
    InputError,
    PathLike,
    Specimens,
    as_text,
    counted,
    has_shape,
    listed,
    named,
    text_column,
    warn,
    written_whole,
)
from shapelearn._learning.classifier import ShapeClassifier
from shapelearn._learning.committee import Judgement
from shapelearn._learning.svc import ProcrustesSVC
from shapelearn._learning.verdicts import dissenters, judge_groups, verdict_table, with_probabilities
from shapelearn._storage import Model
from shapelearn._workflow import columns
from shapelearn._workflow.judging import OWN, SEPARATOR, Judge
from shapelearn._workflow.matching import matched, provenance_of
from shapelearn.preparation import Reference


def predict(
    model: Model,
    specimens: Specimens,
    *,
    label: str | None = None,
    group: str | None = None,
    size_column: str | None = None,
    report: PathLike | None = None,
) -> pd.DataFrame:
    """Identify specimens, after matching their landmarks to the model's and checking them for faults.

    Parameters
    ----------
    model : ShapeClassifier or ProcrustesSVC
        Fitted. A `ProcrustesSVC` gives only labels.
    specimens : Specimens
    label : str, optional
        A column of known classes, to compare with the identifications.
    group : str, optional
        A column shared by specimens of one class, such as a colony's wings. Each group gets one row.
    size_column : str, optional
        The column of measured sizes, if the model needs one and it has another name than in training.
    report : path, optional
        Where to write a page that shows each specimen against its likeliest classes.

    Returns
    -------
    pandas.DataFrame
        With the columns id, label (the likeliest class; "" if it could not be classified), probability,
        typicality, verdict, plausible, nearest and landmarks_used (for groups: specimens), note, with
        `label` also known_label and correct, and "p(CLASS)" for each class.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal([[0, 0], [4, 0], [4, 2], [0, 2]], 0.05, (41, 4, 2))
    >>> X[20:, 2:, 1] += 1
    >>> model = ShapeClassifier().fit(X[:40], ["low"] * 20 + ["tall"] * 20)
    >>> predict(model, Specimens(X[40:], ["new"]))[["id", "label"]].to_numpy().tolist()
    [['new', 'tall']]
    """
    if not isinstance(specimens, Specimens):
        raise InputError(f"Expected Specimens, as `read` returns, not a {type(specimens).__name__}.")
    if not len(specimens):
        raise InputError(f"{specimens.source}: there are no specimens.")
    if report is not None and isinstance(model, ProcrustesSVC):
        raise InputError("A report needs the probabilities of a ShapeClassifier; this is a ProcrustesSVC.")
    specimens = matched(specimens, _checked(model))
    (table,) = _tables(model, [specimens], label, group, size_column)
    if report is not None:
        from shapelearn._report import prediction_report  # Matplotlib is slow to load.

        page = prediction_report(model, specimens, table, groups=columns.group_column(specimens, group))
        with written_whole(report) as scratch:
            scratch.write_text(page, encoding="utf-8", errors="replace")
    return table


def predict_batches(
    model: Model, batches: Iterable[Specimens], label: str | None, group: str | None, size_column: str | None
) -> Iterator[pd.DataFrame]:
    """The table of `predict` in parts. Without groups, nothing is kept of a batch once it is yielded."""
    return _tables(model, (matched(batch, model) for batch in batches), label, group, size_column)


def _checked(model: Any) -> Model:
    if not isinstance(model, Model):
        raise InputError(f"Expected a fitted ShapeClassifier or ProcrustesSVC, not {model!r:.80}.")
    check_is_fitted(model)
    return model


def _tables(
    model: Model, batches: Iterable[Specimens], label: str | None, group: str | None, size_column: str | None
) -> Iterator[pd.DataFrame]:
    if not isinstance(model, ShapeClassifier):
        if group is not None or size_column is not None:
            raise InputError("--group and --size-column need a ShapeClassifier; this is a ProcrustesSVC.")
        yield from (_scored(_labels_only(model, batch), _known(batch, label)) for batch in batches)
        return
    judge = Judge(model, size_column)
    parts = []
    for batch in batches:
        groups, known = columns.group_column(batch, group), _known(batch, label)
        judgement, details = judge(batch)
        if groups is None:
            yield _table(model, batch.ids, judgement, details, known)
        else:
            parts.append((groups, np.full(len(batch), "") if known is None else known, *judgement))
    judge.warn()
    if group is not None:
        groups, known, *pooled = (np.concatenate(part) for part in zip(*parts, strict=True))
        yield _by_group(model, group, groups, Judgement(*pooled), None if label is None else known)


def _known(specimens: Specimens, label: str | None) -> Array | None:
    return None if label is None else text_column(specimens, label)


def _table(
    model: ShapeClassifier, ids: Any, judgement: Judgement, details: dict[str, Any], known: Array | None
) -> pd.DataFrame:
    table = verdict_table(judgement, model.classes_)
    table["label"] = table["label"].where(table["label"].notna(), "")
    table["plausible"] = [SEPARATOR.join(map(str, names)) for names in table["plausible"]]
    table.insert(0, "id", ids)
    return with_probabilities(_scored(table.assign(**details), known), judgement, model.classes_)


def _scored(table: pd.DataFrame, known: Array | None) -> pd.DataFrame:
    if known is None:
        return table
    correct = pd.array(np.array([*map(as_text, table["label"])], dtype=object) == known, dtype="boolean")
    correct[known == ""] = pd.NA
    return table.assign(known_label=known, correct=correct)


def _by_group(
    model: ShapeClassifier, column: str, groups: Array, judgement: Judgement, known: Array | None
) -> pd.DataFrame:
    codes, names = pd.factorize(groups)
    # How alike a group's specimens are was measured only for the kind of group that training had.
    same_kind = (provenance_of(model).group_column or "").casefold() == column.casefold()
    correlation = model._committee.group_correlation if same_kind else 1.0
    judged = np.isfinite(judgement.typicalities)
    counts, totals = np.bincount(codes, judged).astype(int), np.bincount(codes)
    notes = [
        f"{total - count} of {counted(total, 'specimen')} not classified" * (count < total)
        for count, total in zip(counts.tolist(), totals.tolist(), strict=True)
    ]
    if known is not None:
        labels = pd.Series(known, dtype=object).where(known != "").groupby(codes)
        mixed = labels.nunique().to_numpy() > 1
        if mixed.any():
            warn(f"Groups with several known labels are not scored: {listed(names[mixed])}.")
        first = labels.first()
        known = np.where(mixed | first.isna(), "", first.to_numpy(object))
    pooled = judge_groups(judgement, codes, model._committee, correlation)
    table = _table(model, names, pooled, {"specimens": counts, "note": notes}, known)
    against = dissenters(judgement, codes, pooled)
    for row in np.flatnonzero(2 * against >= np.maximum(counts, 1)):
        remark = f"{against[row]} of {counts[row]} specimens rule this class out: the group may be mixed"
        table.loc[row, "note"] = SEPARATOR.join(filter(None, [notes[row], remark]))
        if table.loc[row, "verdict"] == "identified":
            table.loc[row, "verdict"] = "unsure"
    return table


def _labels_only(model: ProcrustesSVC, specimens: Specimens) -> pd.DataFrame:
    X = specimens.coordinates
    whole = np.isfinite(X).all(axis=(1, 2)) & has_shape(X)
    labels = np.full(len(X), "", dtype=object)
    if whole.any():
        with named(specimens[whole].ids, specimens.source):
            labels[whole] = model.predict(X[whole])
    if own := int((Reference(model.specimens_).find(X) >= 0).sum()):
        warn(f"{specimens.source}: at least {own:,} of {counted(len(X), 'specimen')} {OWN}.")
    notes = "a ProcrustesSVC gives no probabilities", "not classified: a ProcrustesSVC needs a complete shape"
    return pd.DataFrame(
        {
            "id": specimens.ids,
            "label": labels,
            "probability": np.nan,
            "typicality": np.nan,
            "verdict": np.where(whole, "unsure", "unknown"),
            "note": np.where(whole, *notes),
        }
    )
