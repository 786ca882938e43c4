"""The figures that show shapes."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from shapelearn._core import Array, InputError, counted, listed
from shapelearn._report.collection import LEARNT, LEAST_SQUARES, Collection
from shapelearn._report.panels import Panel, Plate, panel
from shapelearn.plots import (
    Ordination,
    canonical_variates,
    deformation_grid,
    principal_components,
    scores,
    shape_change,
)
from shapelearn.plots._internal import (
    COLOURS,
    FEW_CLASSES,
    MOST_NAMED_CLASSES,
    axis_ends,
    draw_discs,
    draw_means,
    draw_specimens,
    metric_weights,
    printable,
    separation_lost,
    superimposed,
)

_MOST_SPECIMENS = 4000
_MOST_COORDINATES = 3_000_000
_MOST_DRAWN_LANDMARKS = 50_000
_MOST_KNOTS = 150
_VISIBLE = 0.07  # A shift of this share of a shape's length is easy to see.


def magnification(shapes: Array) -> int:
    """A round factor that makes the differences among superimposed shapes visible."""
    average = shapes.mean(axis=0)
    shift = np.linalg.norm(shapes - average, axis=2).max() / np.ptp(average, axis=0).max()
    return max(factor for factor in (1, 2, 3, 5, 10) if factor == 1 or factor * shift <= _VISIBLE)


def _magnified(title: str, factor: int) -> str:
    return title if factor == 1 else f"{title} (× {factor})"


def _size(data: Collection, scale: float = 1) -> tuple[float, float]:
    return 3.2 * scale, (3.8 if data.dimensions == 2 else 5) * scale


def _sampled(rows: Array, data: Collection) -> str:
    whole = len(rows) == len(data.X)
    return "" if whole else f" From a random sample of {len(rows):,} of the {len(data.X):,} specimens."


def mean_plates(data: Collection, pair: Sequence[int]) -> list[Plate]:
    """`pair` are the two classes to compare closely if there are too many to lay over one another."""
    few = len(data.classes) <= FEW_CLASSES
    codes = list(range(len(data.classes)) if few else pair)
    fits = data.superimpositions(codes)
    factor = magnification(fits[LEAST_SQUARES])
    panels = [
        panel(
            f"means_{name.lower().replace(' ', '_')}",
            partial(
                draw_means,
                means=means,
                classes=list(data.classes[codes]),
                wireframe=data.links,
                magnify=factor,
            ),
            _size(data),
            _magnified(name, factor),
        )
        for name, means in fits.items()
    ]
    caption = (
        ("" if few else "The two classes that are hardest to tell apart. ")
        + "Least squares spreads a local difference over all landmarks. "
        + ("The learnt metric finds scale and rotation with its own weights. " if LEARNT in fits else "")
        + "The resistant fit matches the majority of landmarks and leaves the rest apart. Where a difference "
        "appears depends on the fit, so do not read the shift of a single landmark as biology."
        + (f" Differences are magnified {factor} times." if factor > 1 else "")
    )
    plates = [Plate("Class means, superimposed", caption, panels)]
    return [*([] if few else [_gallery(data)]), *plates, _grids(data, codes)]


def _gallery(data: Collection) -> Plate:
    most = min(MOST_NAMED_CLASSES, max(FEW_CLASSES + 1, _MOST_DRAWN_LANDMARKS // (4 * data.landmarks)))
    codes = data.largest_classes(most)
    means = superimposed(data.means[codes])
    factor = magnification(means)
    drawn = panel(
        "means_of_all_classes",
        lambda ax: draw_means(ax, means, list(data.classes[codes]), data.links, factor),
        (9.5, 10),
    )
    caption = (
        "Each class's mean (blue) over the average of the means (grey), fitted by least squares."
        + (f" Differences are magnified {factor} times." if factor > 1 else "")
        + (f" Only the {len(codes)} largest classes are shown." if len(codes) < len(data.classes) else "")
    )
    return Plate("Class means", caption, [drawn])


def _grids(data: Collection, codes: list[int]) -> Plate:
    knots = np.linspace(0, data.landmarks - 1, min(data.landmarks, _MOST_KNOTS)).round().astype(int)
    links = data.links if len(knots) == data.landmarks else None
    means = data.superimpositions(codes)[LEAST_SQUARES][:, knots]
    names = [printable(name) for name in data.classes[codes]]
    factor = magnification(means)
    if len(codes) == 2:
        steps = [
            (means[start], means[1 - start], f"{names[start]} →\n{names[1 - start]}") for start in (0, 1)
        ]
        origin = "one class's mean (grey) to the other's (blue)"
    else:
        steps = [(means.mean(axis=0), mean, name) for mean, name in zip(means, names, strict=True)]
        origin = "the average of the class means (grey) to each class's mean (blue)"
    panels = [
        panel(
            f"grid_{number}",
            partial(deformation_grid, start, end, magnify=factor, wireframe=links),
            _size(data, 0.95 if len(steps) == 2 else 0.72),
            _magnified(title, factor),
        )
        for number, (start, end, title) in enumerate(steps, 1)
    ]
    caption = (
        f"A square grid, bent by the thin-plate spline from {origin}. Between landmarks it is interpolation."
        + (f" Differences are magnified {factor} times." if factor > 1 else "")
        + ("" if links is not None else f" The spline uses {len(knots)} of the {data.landmarks:,} landmarks.")
    )
    return Plate("Deformation grids", caption, panels)


def landmark_table(data: Collection) -> dict[str, Array]:
    lost = {"separation_lost": separation_lost(data.metric_means, data.factor)}
    return lost if data.factor is None else lost | {"weight": metric_weights(data.factor, data.landmarks)}


def landmark_plate(data: Collection, values: dict[str, Array], tested: bool) -> Plate:
    def discs(name: str, column: str, colour: str, title: str) -> Panel:
        draw = partial(draw_discs, shape=data.average, names=data.names, wireframe=data.links, colour=colour)
        return panel(name, partial(draw, values=values[column]), _size(data, 1.25), title)

    lost = values["separation_lost"]
    panels = [discs("discriminative_landmarks", "separation_lost", COLOURS[1], "Separation lost without it")]
    leaders = [f"{data.names[index]} ({lost[index]:.0%})" for index in np.argsort(-lost, kind="stable")[:3]]
    caption = (
        "Orange: the share of the squared distances among the class means, under the "
        f"{'learnt' if 'weight' in values else 'plain'} metric, that is lost when one landmark is dropped "
        f"and the rest re-aligned. The leading landmarks are {listed(leaders)}. "
    )
    if "weight" in values:
        weights = values["weight"]
        panels.append(discs("landmark_weights", "weight", COLOURS[0], "Weight in the learnt metric"))
        caption += (
            f"Blue: how far the learnt metric trusts each landmark, from {weights.min():.2g} to "
            f"{weights.max():.2g} times the average; a steady landmark weighs much even if it "
            "separates nothing. "
        )
    caption += "Values are the discs' areas. They describe the training specimens, noise included. " + (
        "The next figure tests the landmarks on held-out specimens."
        if tested
        else "Before claiming that the classifier relies on a landmark, train with landmark selection, which "
        "tests that on held-out specimens."
    )
    return Plate("Landmarks", caption, panels)


def specimen_plate(data: Collection) -> Plate:
    rows = data.sample(max(20, _MOST_DRAWN_LANDMARKS // data.landmarks))
    labels = data.classes[data.codes[rows]]
    drawn = panel(
        "aligned_specimens",
        lambda ax: draw_specimens(ax, data.X[rows], labels, data.links, data.numbers),
        _size(data, 1.5),
    )
    caption = (
        "The landmarks after generalized Procrustes analysis, with the mean shape in black. A point far from "
        "its cloud deserves a second look." + _sampled(rows, data)
    )
    return Plate("Aligned specimens", caption, [drawn])


def ordinations(data: Collection) -> tuple[Array, dict[str, Ordination]]:
    """The rows that were ordinated, and the ordinations, by their axes' short name."""
    rows = data.sample(min(_MOST_SPECIMENS, max(100, _MOST_COORDINATES // data.X[0].size)))
    X, groups = data.X[rows], None if data.groups is None else data.groups[rows]
    found = {"PC": principal_components(X)}
    with suppress(InputError):  # Nothing in the sample can be held out.
        found["CV"] = canonical_variates(X, data.codes[rows], groups=groups, random_state=data.seed)
    return rows, found


def ordination_plate(data: Collection, rows: Array, short: str, ordination: Ordination) -> Plate:
    labels = data.classes[data.codes[rows]]
    title = "Principal components" if short == "PC" else "Held-out canonical variates"
    name = title.lower().replace("-", "_").replace(" ", "_")
    many = FEW_CLASSES < len(data.classes) <= MOST_NAMED_CLASSES
    size = (9, 7.5) if many else (3.8, 3.8) if len(ordination.names) == 2 else (3.6, 2.2)
    panels = [panel(name, partial(scores, ordination, labels), size)]
    for axis in range(len(ordination.names)):
        factor = magnification(axis_ends(ordination, axis))
        panels.append(
            panel(
                f"shape_along_{short.lower()}{axis + 1}",
                partial(shape_change, ordination, axis, magnify=factor, wireframe=data.links),
                _size(data, 0.8),
                _magnified(f"Shape along {short} {axis + 1}", factor),
            )
        )
    unseen = "it" if data.groups is None else "its group"
    unplaced = np.isnan(ordination.scores[:, 0]).sum()
    caption = (
        (
            "The main directions of shape variation, found without the labels."
            if short == "PC"
            else "The directions that best separate the classes, in within-class standard deviations. Each "
            f"specimen is placed by an analysis that did not see {unseen}, "
            "so the separation is not flattered. The classifier uses more than these axes."
        )
        + (" A number marks the median of its class." if many else "")
        + " The shapes lie two standard deviations either side of the mean; × marks a magnification."
        + (f" Left out, as they could not be held out: {counted(unplaced, 'specimen')}." if unplaced else "")
        + _sampled(rows, data)
    )
    return Plate(title, caption, panels)
