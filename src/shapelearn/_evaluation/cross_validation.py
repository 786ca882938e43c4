"""Cross-validation with everything refitted in each fold."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from shapelearn._core import whole_number
from shapelearn._evaluation.comparisons import rivals
from shapelearn._evaluation.parallel import Workers
from shapelearn._evaluation.permutation import permutation_test
from shapelearn._evaluation.result import Evaluation
from shapelearn._evaluation.routing import seeded
from shapelearn._evaluation.summary import summarise
from shapelearn._evaluation.trial import as_finally_fitted, make_trial


def evaluate(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    sizes: ArrayLike | None = None,
    individuals: ArrayLike | None = None,
    cv: Any = 5,
    repeats: int | None = None,
    compare: bool | Literal["size"] | Mapping[str, Any] = True,
    permutations: int = 0,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> Evaluation:
    """Estimate how well a classifier identifies specimens that it has not seen.

    Parameters
    ----------
    model : scikit-learn classifier of arrays (n, k, d)
        Pipelines and searches included. It is copied for each fold, and never fitted itself.
    X : array of shape (n, k, d)
    y : array of shape (n,)
        Specimens labelled None, NaN or "" are left out. Classes with fewer than three specimens, or with a
        single group, stay in training but are not scored.
    groups : array of shape (n,), optional
        Specimens that are not independent, such as a colony's. A group is never split between training and
        test, nor in the model's inner folds.
    sizes : array of shape (n,), optional
        Measured sizes, for a `ShapeClassifier` to use in place of centroid size.
    individuals : array of shape (n,), optional
        Replicates of one individual. They stay together like a group, and count as one specimen.
    cv : int, "loo", "logo", scikit-learn splitter or list of (train, test) rows
        The number of stratified folds, or leave-one-out, or leave-one-group-out. With groups, "loo" is
        "logo", and a splitter that divides a group is refused.
    repeats : int, optional
        Of the stratified folds. By default 5 up to 300 specimens, falling to 1 above 2,000, or
        where landmarks or damaged specimens are so many that a repeat is slow.
    compare : bool, "size" or dict
        Other models to score on the same folds. For a `ShapeClassifier`, True means Q = I and LDA; and also
        shape alone, size alone and both, if it uses size or `sizes` are given. "size" asks for those in any
        case, and so vouches for the scale of X. A dict maps names to classifiers of your own.
    permutations : int
        How many times to relabel whole groups at random and validate again, for a p-value.
    random_state : int or None
        Decides the folds, the permutations, and any `random_state` that the model leaves at None.
    n_jobs : int, optional
        Worker processes; -1 for all cores. By default they are started if the work proves long.
    scheduler : str, optional
        The address of a Dask scheduler to run on instead. Results do not depend on where they are computed.

    Returns
    -------
    Evaluation
        With `balanced_accuracy`, `interval`, `confusion`, `predictions` and more. Print it for a summary.

    Examples
    --------
    >>> from shapelearn import ProcrustesSVC
    >>> wide, tall = [[0, 0], [2, 0], [1, 1]], [[0, 0], [2, 0], [1, 3]]
    >>> X = np.array([wide, tall] * 10) + np.random.default_rng(0).normal(0, 0.05, (20, 3, 2))
    >>> evaluate(ProcrustesSVC(), X, ["wide", "tall"] * 10, repeats=1)
    <Evaluation: balanced accuracy 100.0% (78.7% to 100.0%)>
    """
    permutations = whole_number(permutations, "permutations", 0)
    trial, notes = make_trial(
        model,
        X,
        y,
        groups=groups,
        sizes=sizes,
        individuals=individuals,
        cv=cv,
        repeats=repeats,
        random_state=random_state,
    )
    workers = Workers(n_jobs, scheduler, trial.X.nbytes)
    model = as_finally_fitted(model, trial)
    others = rivals(model, compare, trial)
    models = [seeded(each, trial.plan.seed) for each in (model, *others.values())]
    folds = trial.plan.checked_folds(trial.design, trial.X)
    outcomes = workers.map(trial.held_out, [(each, fold) for fold in folds for each in models], "Validating")
    (predicted, probabilities), *rest = (
        [np.concatenate(parts) for parts in zip(*outcomes[first :: len(models)], strict=True)]
        for first in range(len(models))
    )
    others_predicted = {name: codes for name, (codes, _) in zip(others, rest, strict=True)}
    result = summarise(trial, folds, predicted, probabilities, others_predicted, notes)
    if not permutations:
        return result
    p_value, limits = permutation_test(trial, models[0], permutations, workers)
    return replace(result, p_value=p_value, permutations=permutations, notes=[*result.notes, *limits])
