"""Identifying new specimens, a batch at a time."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from shapelearn._errors import InputError, counted, listed, warn
from shapelearn._files import PathLike, written_whole
from shapelearn._learning.classifier import ShapeClassifier
from shapelearn._learning.committee import Judgement
from shapelearn._learning.steps import kept_landmarks, usable
from shapelearn._learning.svc import ProcrustesSVC
from shapelearn._learning.verdicts import judge_groups, verdict_table, with_probabilities
from shapelearn._specimens import Specimens, text_column
from shapelearn._storage.model_file import Model
from shapelearn._types import Array
from shapelearn._workflow import columns
from shapelearn._workflow.findings import Findings
from shapelearn._workflow.matching import matched, provenance_of
from shapelearn._workflow.messages import named_as
from shapelearn.preparation import MatchHandedness, Reference, check

_SEPARATOR = "; "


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
        if group is not None:
            raise InputError("Groups need the probabilities of a ShapeClassifier; this is a ProcrustesSVC.")
        yield from (_scored(_labels_only(model, batch), _known(batch, label)) for batch in batches)
        return
    judge = _Judge(model, size_column)
    parts = []
    for batch in batches:
        groups, known = columns.group_column(batch, group), _known(batch, label)
        judgement, details = judge(batch, nearest=3 if groups is None else 0)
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


class _Judge:
    """Judges batches, and keeps count of what deserves a warning."""

    def __init__(self, model: ShapeClassifier, size_column: str | None) -> None:
        self.model, known = model, provenance_of(model)
        self.ids = np.array(known.ids, dtype=object)
        self.size_column = size_column or known.size_column
        if (model._sizes is None) != (self.size_column is None):
            raise InputError(
                "The model takes no measured size, so --size-column does not apply."
                if model._sizes is None
                else "The model uses a measured size; name its column with --size-column."
            )
        self.reference = Reference(model.reference_, model.reference_labels_)
        self.findings = Findings(
            kept_landmarks(model._steps, model.reference_.shape[1]),
            reflect=any(isinstance(step, MatchHandedness) for step in model._steps),
        )
        self.findings.handled.add("scale")  # Where it matters, it has been refused.
        self.source, self.total = "", 0
        self.counts, self.examples = {"own": 0, "failed": 0}, {"own": list[str](), "failed": list[str]()}

    def __call__(self, batch: Specimens, nearest: int) -> tuple[Judgement, dict[str, Any]]:
        sizes = None if self.size_column is None else columns.size_column(batch, self.size_column)
        with named_as(batch):
            judgement, details = self.model._judge(batch.coordinates, sizes, nearest)
        self.findings.add(check(batch, reference=self.reference))
        own, notes = self.reference.find(batch.coordinates), details["note"]
        for row in np.flatnonzero(own >= 0):
            remark = f"the model's own reference specimen {self.ids[own[row]]}"
            notes[row] = _SEPARATOR.join(filter(None, [notes[row], remark]))
        self.source, self.total = batch.source, self.total + len(batch)
        for kind, chosen in ("own", own >= 0), ("failed", np.isnan(judgement.typicalities)):
            self.counts[kind] += int(chosen.sum())
            self.examples[kind] = [*self.examples[kind], *batch[chosen].ids][:3]
        details["nearest"] = [_SEPARATOR.join(self.ids[list(rows)]) for rows in details["nearest"]]
        return judgement, details

    def warn(self) -> None:
        self.findings.warn(self.source)
        faults = {
            "own": "are the model's own reference specimens, so their identifications say nothing about its "
            "accuracy; `train` gives the held-out figure",
            "failed": "could not be classified; the column 'note' says why",
        }
        for kind, fault in faults.items():
            if self.counts[kind]:
                warn(
                    f"{self.source}: {self.counts[kind]:,} of {counted(self.total, 'specimen')} "
                    f"(such as {listed(self.examples[kind])}) {fault}."
                )


def _table(
    model: ShapeClassifier, ids: Any, judgement: Judgement, details: dict[str, Any], known: Array | None
) -> pd.DataFrame:
    table = verdict_table(judgement, model.classes_)
    table["label"] = table["label"].where(table["label"].notna(), "")
    table["plausible"] = [_SEPARATOR.join(map(str, names)) for names in table["plausible"]]
    table.insert(0, "id", ids)
    return with_probabilities(_scored(table.assign(**details), known), judgement, model.classes_)


def _scored(table: pd.DataFrame, known: Array | None) -> pd.DataFrame:
    if known is None:
        return table
    correct = pd.array(table["label"].astype(str).to_numpy() == known, dtype="boolean")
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
    return _table(model, names, pooled, {"specimens": counts, "note": notes}, known)


def _labels_only(model: ProcrustesSVC, specimens: Specimens) -> pd.DataFrame:
    X = specimens.coordinates
    whole = np.isfinite(X).all(axis=(1, 2)) & usable(X)
    labels = np.full(len(X), "", dtype=object)
    if whole.any():
        with named_as(specimens[whole]):
            labels[whole] = model.predict(X[whole])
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
