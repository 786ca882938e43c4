"""The report that `predict` writes: each specimen against its likeliest classes."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from shapelearn._core import Array, Specimens, has_shape
from shapelearn._geometry import rotations_by_svd
from shapelearn._report.collection import as_seen
from shapelearn._report.guides import guide_links
from shapelearn._report.page import render
from shapelearn._report.tables import Table
from shapelearn.plots._internal import upright_axes

_CANDIDATES = 3
_MOST_CARDS = 150
_MOST_LANDMARKS = 20_000  # Summed over the cards.
_MOST_MEMBERS = 200  # For a mean that is only looked at.
_DOUBT = {"unknown": 0, "unsure": 1}
_FORMATS = {"probability": ".1%", "typicality": ".3f"}
_PICTURE = 1000  # A picture's longer side, in the SVG's units.


@dataclass(frozen=True)
class Overlay:
    """A specimen fitted onto a class's mean, as SVG path data."""

    label: str
    probability: float
    distance: float
    usual_distance: float
    box: str
    mean: tuple[str, str]
    specimen: tuple[str, str]


def prediction_report(
    model: Any, specimens: Specimens, predictions: pd.DataFrame, *, groups: ArrayLike | None = None
) -> str:
    """The page, for a fitted ShapeClassifier and specimens whose landmarks are in the model's order.

    `predictions` has a row per specimen; or, given each specimen's group, a row per group, with the group as
    its id. A group is drawn as its mean shape.
    """
    predictions = predictions.reset_index(drop=True)
    columns = [f"p({name})" for name in model.classes_]
    classified = predictions[predictions[columns].notna().all(axis=1)]
    room = int(np.clip(_MOST_LANDMARKS // specimens.coordinates.shape[1], 1, _MOST_CARDS))
    doubtful_first = classified["verdict"].map(_DOUBT).fillna(len(_DOUBT)).sort_values(kind="stable")
    drawn = classified.loc[doubtful_first.index[:room]]

    def prepared(X: Array) -> Array:
        return as_seen(model.prepare(X[has_shape(X)][:_MOST_MEMBERS]), specimens)

    ranked = np.argsort(-drawn[columns].to_numpy(float), axis=1, kind="stable")[:, :_CANDIDATES]
    references = {
        code: prepared(model.reference_[np.asarray(model.reference_labels_) == model.classes_[code]])
        for code in np.unique(ranked)
    }
    cards = []
    if references:
        classes, links = _class_shapes(references, specimens)
        names = None if groups is None else np.asarray(groups).astype(str)
        for (row, result), codes in zip(drawn.iterrows(), ranked, strict=True):
            members = [row] if names is None else names == str(result["id"])
            shape = _consensus(prepared(specimens.coordinates[members]))
            overlays = [
                _overlay(str(model.classes_[code]), result[columns[code]], shape, *classes[code], links)
                for code in codes
            ]
            cards.append({"result": result.dropna().to_dict(), "overlays": overlays})
    return render(
        "prediction.html",
        source=PurePath(specimens.source).name or specimens.source,
        noun="specimen" if groups is None else "group",
        total=len(predictions),
        classified=len(classified),
        verdicts=classified["verdict"].value_counts().to_dict(),
        table=Table(predictions.drop(columns=columns), formats=_FORMATS),
        cards=cards,
        dimensions=specimens.coordinates.shape[2],
    )


def _class_shapes(
    references: dict[int, Array], specimens: Specimens
) -> tuple[dict[int, tuple[Array, float]], Array]:
    """Each class's mean, all in one upright pose, with its members' median distance to it; and the links."""
    means = np.stack([_consensus(members) for members in references.values()])
    average = _consensus(means)
    present = np.isfinite(average[:, 0])
    means = _fitted(means, average)[0] @ upright_axes(average[present])
    usual = [
        float(np.median(_fitted(members, mean)[1])) if len(members) > 1 else np.nan
        for members, mean in zip(references.values(), means, strict=True)
    ]
    own = specimens.wireframe is not None and len(average) == specimens.coordinates.shape[1]
    links = np.asarray(specimens.wireframe) if own else guide_links(average)
    return dict(zip(references, zip(means, usual, strict=True), strict=True)), links


def _fitted(X: Array, target: Array) -> tuple[Array, Array]:
    """X (n, k, d) fitted onto the target by the landmarks that both have, and the distances left."""
    shared = np.isfinite(X) & np.isfinite(target)
    with np.errstate(divide="ignore", invalid="ignore"):
        own, goal = (np.where(shared, side, 0).sum(axis=1, keepdims=True) for side in (X, target))
        own, goal = own / shared.sum(axis=1, keepdims=True), goal / shared.sum(axis=1, keepdims=True)
        U, V = np.where(shared, X - own, 0), np.where(shared, target - goal, 0)
        R, products = rotations_by_svd(U.swapaxes(1, 2) @ V)
        scales = products / (U**2).sum(axis=(1, 2))
        distances = np.sqrt(np.maximum(0, 1 - scales * products / (V**2).sum(axis=(1, 2))))
    return (X - own) @ (scales[:, None, None] * R) + goal, distances


def _consensus(X: Array) -> Array:
    """A mean of specimens that may lack landmarks; NaN where all do."""
    mean = X[np.isfinite(X).sum(axis=(1, 2)).argmax()]
    for _ in range(3):
        mean = np.ma.masked_invalid(_fitted(X, mean)[0]).mean(axis=0).filled(np.nan)
    return np.asarray(mean)


def _overlay(
    label: str, probability: float, shape: Array, mean: Array, usual: float, links: Array
) -> Overlay:
    fitted, distances = _fitted(shape[None], mean)
    both = np.stack([mean, fitted[0]])
    if both.shape[2] == 3:
        low, high = np.nanmin(both, axis=(0, 1)), np.nanmax(both, axis=(0, 1))
        drop = low[1] - high[2] - 0.08 * (high[0] - low[0])
        both = np.concatenate([both[..., :2], both[..., ::2] + np.array([0, drop])], axis=1)
        links = np.concatenate([links, links + len(mean)])
    both = both * np.array([1, -1])  # SVG's y points down.
    both -= np.nanmin(both, axis=(0, 1))
    both *= _PICTURE / np.nanmax(both)
    width, height = np.nanmax(both, axis=(0, 1)) + 60
    box = f"-30 -30 {width:.0f} {height:.0f}"
    return Overlay(
        label, probability, distances[0], usual, box, _paths(both[0], links), _paths(both[1], links)
    )


def _paths(points: Array, links: Array) -> tuple[str, str]:
    """The links, and the landmarks as strokes of no length, which round caps make into dots."""
    ends = points[links].reshape(-1, 4)
    lines = ("M{:.0f} {:.0f}L{:.0f} {:.0f}".format(*row) for row in ends[np.isfinite(ends).all(axis=1)])
    dots = ("M{:.0f} {:.0f}h0".format(*point) for point in points[np.isfinite(points[:, 0])])
    return "".join(lines), "".join(dots)
