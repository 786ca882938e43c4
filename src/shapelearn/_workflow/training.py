"""From labelled specimens to a validated model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from shapelearn._core import (
    Array,
    InputError,
    Specimens,
    as_text,
    counted,
    landmark_indices,
    listed,
    named,
    noted,
    scale_status,
    text_column,
    warn,
    whole_number,
)
from shapelearn._evaluation import evaluate, make_design, validatable_classes
from shapelearn._evaluation import select_landmarks as selected
from shapelearn._learning.classifier import ShapeClassifier
from shapelearn._learning.priors import Priors
from shapelearn._learning.provenance import Provenance
from shapelearn._learning.sizes import refuse_constant_size, size_is_constant
from shapelearn._learning.steps import applied, kept_landmarks
from shapelearn._workflow import columns
from shapelearn._workflow.findings import check_reference
from shapelearn._workflow.protocol import Missing, Protocol, Slide, prepare
from shapelearn._workflow.scales import check_reference_scale, with_scales_applied
from shapelearn._workflow.study import Sources, Study
from shapelearn.preparation import RemoveAllometry, allometry, repeatability


def train(
    specimens: Specimens,
    label: str,
    *,
    group: str | None = None,
    individual: str | None = None,
    size: bool = False,
    size_column: str | None = None,
    method: Literal["ensemble", "paper", "procrustes", "lda"] = "ensemble",
    priors: Priors = None,
    approximate: bool | None = None,
    landmarks: ArrayLike | None = None,
    reflect: bool = False,
    missing: Missing = "spline",
    curve_points: int | Sequence[int] | None = None,
    curves: Sequence[Sequence[int]] | None = None,
    sliders: ArrayLike | None = None,
    slide: Slide = "bending",
    pairs: ArrayLike | None = None,
    remove_allometry: bool = False,
    wireframe: ArrayLike | None = None,
    cv: int | Literal["loo", "logo"] = 5,
    repeats: int | None = None,
    compare: bool = True,
    permutations: int = 0,
    select_landmarks: bool = False,
    random_state: int = 0,
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> Study:
    """Check the specimens, measure held-out accuracy, and fit a `ShapeClassifier` to them all.

    Landmark indices count from 0, and always refer to the specimens as given.

    Parameters
    ----------
    specimens : Specimens
    label : str
        The column of classes. Specimens with an empty cell are left out, and counted.
    group : str, optional
        A column shared by specimens that are not independent, such as a colony's. They stay in one fold.
    individual : str, optional
        A column shared by repeated digitisations. They stay in one fold, and show the metric what is noise.
    size : bool
        Whether to use centroid size as well as shape.
    size_column : str, optional
        A column of measured sizes to use instead.
    method, priors, approximate
        As in `ShapeClassifier`, but priors go by class name, not by position.
    landmarks : sequence of int, optional
        The only landmarks to use.
    reflect : bool
        Whether to mirror specimens to one handedness.
    missing : {"spline", "regression", "drop-specimens", "drop-landmarks"}
        What to do about landmarks that training specimens lack.
    curve_points : int or sequence of int, optional
        Resample the file's traced curves to so many points each, and slide them.
    curves, sliders : optional
        Which landmarks are semilandmarks, as in `preparation.SlideSemilandmarks`.
    slide : {"bending", "procrustes", "none"}
        What sliding minimises.
    pairs : array of shape (pairs, 2), optional
        Left and right landmarks. Only the symmetric component is then used.
    remove_allometry : bool
    wireframe : array of shape (links, 2), optional
        Lines for the figures, in place of the file's own.
    cv, repeats, permutations, random_state, n_jobs, scheduler
        As in `evaluate`.
    compare : bool
        Whether to score Q = I, LDA and, where it is valid, size on the same folds.
    select_landmarks : bool
        Whether to measure accuracy as landmarks are dropped.

    Returns
    -------
    Study

    Examples
    --------
    >>> X = np.random.default_rng(0).normal([[0, 0], [4, 0], [4, 2], [0, 2]], 0.05, (20, 4, 2))
    >>> X[10:, 2:, 1] += 1
    >>> study = train(Specimens(X, table={"kind": ["low"] * 10 + ["tall"] * 10}), "kind", repeats=1)
    >>> study.evaluation.balanced_accuracy
    1.0
    """
    if not isinstance(specimens, Specimens):
        raise InputError(f"Expected Specimens, as `read` returns, not a {type(specimens).__name__}.")
    if size and size_column is not None:
        raise InputError("Give either --size, for centroid size, or --size-column, not both.")
    seed = whole_number(random_state, "The seed", 0)
    protocol = Protocol(
        landmarks, reflect, missing, curve_points, curves, sliders, slide, pairs, remove_allometry
    )
    heard: list[str] = []
    with noted(heard):
        labelled = _labelled(specimens, label)
        prepared = prepare(labelled, protocol, label)
        used = with_scales_applied(prepared.specimens)
        X, y = used.coordinates, text_column(used, label).astype(str)
        if wireframe is not None:
            used = replace(used, wireframe=landmark_indices(wireframe, X.shape[1], "wireframe", columns=2))
        data: dict[str, Any] = {
            "groups": columns.group_column(used, group),
            "individuals": columns.individual_column(used, individual, y),
            "sizes": None if size_column is None else columns.reference_sizes(used, size_column),
        }
        if size or remove_allometry:
            check_reference_scale(used)
            with named(used.ids, used.source):
                refuse_constant_size(X, None)
        check_reference(used, label, prepared.kept, reflect, [data["groups"], data["individuals"]])

    model = ShapeClassifier(
        size or size_column is not None,
        prepared.steps or None,
        method=method,
        priors=_by_text(priors),
        approximate=approximate,
        random_state=seed,
    )
    sized = size_column is not None or size or scale_status(used) in ("scaled", "unstated")
    sized = sized and not size_is_constant(X, data["sizes"])
    running: dict[str, Any] = {"cv": cv, "random_state": seed, "n_jobs": n_jobs, "scheduler": scheduler}
    with noted(heard), named(used.ids, used.source):
        # Whatever can refuse the job comes before the long cross-validation.
        validatable_classes(make_design(len(X), y, data["groups"], data["individuals"]))
        model.fit(X, y, **data)
        selection = None
        if select_landmarks:
            selection = selected(model, X, y, **data, **running)
        rivals: Any = compare and ("size" if sized else True)
        evaluation = evaluate(
            model, X, y, repeats=repeats, compare=rivals, permutations=permutations, **data, **running
        )
        notes, tables = _variation(model, data["individuals"], data["sizes"], sized)

    model._provenance = Provenance(
        used.ids,
        used.landmark_names,
        specimens.coordinates.shape[1],
        used.wireframe,
        scale_status(used),
        used.y_axis,
        group or individual,
        size_column,
        prepared.traced,
    )
    predictions = evaluation.predictions
    predictions.insert(0, "id", [used.ids[row] for row in predictions["specimen"]])
    return Study(
        model,
        replace(evaluation, unlabelled=len(specimens) - len(labelled)),
        used,
        selection,
        [*filter(None, [model._approximation()]), *notes],
        heard,
        Sources(label, group, individual, data["groups"], data["individuals"], prepared.sentences, tables),
    )


def _by_text(priors: Priors) -> Priors:
    """Classes are text here, and sort as text, so priors must go by name."""
    if priors is None or isinstance(priors, str):
        return priors
    if not isinstance(priors, Mapping | pd.Series):
        raise InputError("priors must be 'equal', 'proportional' or a dict with a number for each class.")
    return {as_text(name): share for name, share in priors.items()}


def _labelled(specimens: Specimens, label: str) -> Specimens:
    known = text_column(specimens, label) != ""
    if not known.any():
        raise InputError(f"{specimens.source}: no specimen has a label in the column {label!r}.")
    if known.all():
        return specimens
    ids = specimens[~known].ids
    warn(f"{specimens.source}: left out {counted(len(ids), 'specimen')} without a label: {listed(ids, 5)}.")
    return specimens[known]


def _variation(
    model: ShapeClassifier, individuals: Array | None, sizes: Array | None, sized: bool
) -> tuple[list[str], dict[str, pd.DataFrame]]:
    """Sentences and tables on what size and digitising add to the variation in shape."""
    X = applied([step for step in model._steps if not isinstance(step, RemoveAllometry)], model.reference_)
    notes, tables = [], {}
    try:
        if sized:
            notes.append(str(allometry(X, model.reference_labels_, sizes=sizes)))
    except InputError as error:
        notes.append(str(error))
    if individuals is not None and len(np.unique(individuals)) == len(individuals):
        warn("No individual was digitised more than once, so repeatability is unknown.")
    elif individuals is not None:
        found = repeatability(X, individuals)
        # Spread over the file's landmarks, so that the sentence names the worst by its number there.
        shares = np.full(model.reference_.shape[1], np.inf)
        shares[kept_landmarks(model._steps, len(shares))] = found.per_landmark
        notes.append(str(replace(found, per_landmark=shares)))
        tables["Procrustes ANOVA"] = found.table.rename_axis("source")
    return notes, tables
