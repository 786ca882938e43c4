"""From the user's choices, in the file's landmark numbers, to preparation steps in their fixed order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from shapelearn import preparation
from shapelearn._errors import InputError, counted, listed, warn
from shapelearn._specimens import Specimens
from shapelearn._types import Array
from shapelearn._validation import MIN_LANDMARKS, check_landmarks, missing_landmarks
from shapelearn.preparation._step import landmark_indices, refuse_repeats
from shapelearn.preparation._tracks import checked_sliders

Missing: TypeAlias = Literal["spline", "regression", "drop-specimens", "drop-landmarks"]
Slide: TypeAlias = Literal["bending", "procrustes", "none"]

_ESTIMATES = {"spline": "thin-plate spline", "regression": "regression on the other landmarks"}
_CRITERIA = {"bending": "bending energy", "procrustes": "Procrustes distance"}


@dataclass(frozen=True)
class Protocol:
    """The keywords of `train` that concern landmarks; it describes them."""

    landmarks: ArrayLike | None = None
    reflect: bool = False
    missing: Missing = "spline"
    curve_points: int | Sequence[int] | None = None
    curves: Sequence[Sequence[int]] | None = None
    sliders: ArrayLike | None = None
    slide: Slide = "bending"
    pairs: ArrayLike | None = None
    remove_allometry: bool = False

    def __post_init__(self) -> None:
        for name, allowed in ("missing", get_args(Missing)), ("slide", get_args(Slide)):
            if getattr(self, name) not in allowed:
                raise InputError(f"{name} must be one of {listed(allowed)}, not {getattr(self, name)!r}.")


class Prepared(NamedTuple):
    specimens: Specimens  # Those that can be used, with all their landmarks and resampled curves.
    kept: Array  # The landmarks that the steps keep.
    steps: list[Any]  # Not yet fitted.
    traced: list[list[int]] | None
    sentences: list[str]  # What the steps do, for a paper's methods.


def prepare(specimens: Specimens, protocol: Protocol) -> Prepared:
    traced = None
    if protocol.curve_points is not None:
        specimens, traced = preparation.resample_curves(specimens, protocol.curve_points)
    count = specimens.coordinates.shape[1]
    kept = np.arange(count)
    if protocol.landmarks is not None:
        kept = np.sort(landmark_indices(protocol.landmarks, count, "landmarks"))
        refuse_repeats(kept, "landmarks", "is listed more than once")
    pairs = None if protocol.pairs is None else _checked_pairs(protocol.pairs, kept, count)
    specimens, kept = _without_the_unusable(specimens, kept, pairs, protocol.missing)
    place = np.full(count, -1)
    place[kept] = np.arange(len(kept))

    steps: dict[str, Any] = {}
    if len(kept) < count:
        sentence = f"Of the {count:,} landmarks, {len(kept):,} were used ({listed(kept + 1, 30)})."
        steps[sentence] = preparation.SelectLandmarks(kept)
    if protocol.reflect:
        steps["Specimens were reflected to one handedness."] = preparation.MatchHandedness()
    if gaps := _gaps(specimens, kept):
        method: Any = protocol.missing
        warn(f"{specimens.source}: {gaps} will be estimated by {_ESTIMATES[method]}; see --missing.")
        steps[f"We estimated {gaps} by {_ESTIMATES[method]}."] = preparation.EstimateMissing(method)
    sliders = _sliders(protocol, traced, place)
    if protocol.slide != "none" and len(sliders):
        sentence = f"{len(sliders):,} semilandmarks were slid to minimise {_CRITERIA[protocol.slide]}."
        steps[sentence] = preparation.SlideSemilandmarks(sliders=sliders, criterion=protocol.slide)
    if pairs is not None:
        symmetry = preparation.Symmetrize(place[pairs][(place[pairs] >= 0).all(axis=1)])
        steps["Only the symmetric component of shape was used."] = symmetry
    if protocol.remove_allometry:
        sentence = "Allometry was removed by pooled within-class regression on log centroid size."
        steps[sentence] = preparation.RemoveAllometry()
    return Prepared(specimens, kept, list(steps.values()), traced, list(steps))


def _checked_pairs(pairs: ArrayLike, kept: Array, count: int) -> Array:
    table = landmark_indices(pairs, count, "pairs", columns=2)
    refuse_repeats(table, "pairs", "is paired more than once, or with itself")
    for pair in table[np.isin(table, kept).sum(axis=1) == 1]:
        raise InputError(f"pairs: --landmarks keeps only one of {listed(pair + 1)}; keep both or neither.")
    return table


def _without_the_unusable(
    specimens: Specimens, kept: Array, pairs: Array | None, missing: Missing
) -> tuple[Specimens, Array]:
    source = specimens.source
    X = check_landmarks(specimens.coordinates, name=source, ids=specimens.ids, allow_missing=True)
    absent = np.isnan(X[:, kept, 0])
    if absent.all(axis=0).any() and missing != "drop-landmarks":
        raise InputError(
            f"{source}: landmark {listed(kept[absent.all(axis=0)] + 1)} is missing in every specimen. "
            "Leave it out with --landmarks or --missing drop-landmarks."
        )
    needed = len(kept) if missing == "drop-specimens" else min(MIN_LANDMARKS, len(kept))
    enough = (~absent).sum(axis=1) >= needed
    if not enough.all():
        cause = "lacking landmarks" if missing == "drop-specimens" else "having under three landmarks"
        if not enough.any():
            raise InputError(f"{source}: every specimen would be left out for {cause}; see --missing.")
        ids = specimens[~enough].ids
        warn(f"{source}: left out {counted(len(ids), 'specimen')} for {cause}: {listed(ids)}.")
        specimens, absent = specimens[enough], absent[enough]
    if missing == "drop-landmarks" and absent.any():
        lost = kept[absent.any(axis=0)]
        if pairs is not None:
            lost = np.union1d(lost, pairs[np.isin(pairs, lost).any(axis=1)])
        kept = np.setdiff1d(kept, lost)
        if len(kept) < MIN_LANDMARKS:
            raise InputError(
                f"{source}: dropping the landmarks that some specimen lacks leaves {len(kept)}, and a shape "
                "needs three. Estimate them instead, with --missing spline."
            )
        warn(f"{source}: left out landmark {listed(lost + 1, 30)}, since not every specimen has it.")
    return specimens, kept


def _gaps(specimens: Specimens, kept: Array) -> str:
    absent = missing_landmarks(specimens.coordinates)[:, kept]
    landmarks, damaged = int(absent.sum()), int(absent.any(axis=1).sum())
    return f"{counted(landmarks, 'missing landmark')} in {counted(damaged, 'specimen')}" if damaged else ""


def _sliders(protocol: Protocol, traced: list[list[int]] | None, place: Array) -> Array:
    """Rows (before, slider, after) among the kept landmarks. A curve closes over one that is dropped."""
    curves = protocol.curves
    if curves is None and protocol.sliders is None:
        if traced is None:
            return np.empty((0, 3), dtype=int)
        curves = traced
    rows = {row[1]: row for row in checked_sliders(curves, protocol.sliders, len(place)).tolist()}

    def neighbour(start: int, side: int) -> int:
        behind, here = start, rows[start][side]
        for _ in rows:
            if place[here] >= 0 or here not in rows:
                break
            behind, here = here, rows[here][2] if rows[here][0] == behind else rows[here][0]
        return int(place[here])

    table = [(neighbour(slider, 0), place[slider], neighbour(slider, 2)) for slider in rows]
    return np.array([row for row in table if min(row) >= 0 and len(set(row)) == 3], dtype=int).reshape(-1, 3)
