"""Drawing ordinations."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull, QhullError

from shapelearn._core import Array, InputError, encode
from shapelearn.plots._ordinations import Ordination
from shapelearn.plots._stage import Stage
from shapelearn.plots._style import (
    FEW_CLASSES,
    GREY,
    add_legend,
    axes_or_new,
    class_look,
    literally,
    open_frame,
    printable,
)

MOST_NAMED_CLASSES = 60
DEVIATIONS = 2


def scores(ordination: Ordination, y: ArrayLike | None = None, *, ax: Axes | None = None) -> Axes:
    """The specimens of an ordination.

    Up to seven classes get convex hulls. Up to 60 get a number at their median, which the legend explains.
    With a single axis, each class gets a row.

    Parameters
    ----------
    ordination : Ordination
        From `principal_components` or `canonical_variates`.
    y : array of shape (n,), optional
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from shapelearn.plots import principal_components
    >>> X = np.random.default_rng(0).normal([[0, 0], [4, 0], [1, 3]], 0.1, (20, 3, 2))
    >>> ax = scores(principal_components(X), ["a", "b"] * 10, ax=Figure().add_subplot())
    """
    count, axes = ordination.scores.shape
    classes, codes = encode(np.full(count, "") if y is None else y, count, "y")
    placed = np.isfinite(ordination.scores[:, 0])
    clouds = [ordination.scores[placed & (codes == code)] for code in range(len(classes))]
    names = [printable(name) for name in classes]
    looks: list[dict[str, Any]] = [class_look(code) | {"linestyle": "none"} for code in range(len(classes))]
    dots: dict[str, Any] = {
        "markersize": 4.5 if count < 500 else 3,
        "markeredgewidth": 0,
        "alpha": 0.75 if count < 500 else 0.55,
    }
    ax = axes_or_new(ax)
    open_frame(ax)
    ax.set_xlabel(ordination.names[0])
    if axes == 1:
        jitter = np.random.default_rng(0)
        for row, (cloud, look) in enumerate(zip(clouds, looks, strict=True)):
            ax.plot(cloud[:, 0], row + jitter.uniform(-0.3, 0.3, len(cloud)), **look, **dots)
        ax.set_yticks(range(len(names)), names, **literally(names))
        ax.set_ylim(len(names) - 0.5, -0.5)
        return ax

    few = len(classes) <= FEW_CLASSES
    for cloud, look in zip(clouds, looks, strict=True):
        ax.plot(*cloud.T, **look, **dots)
        if few and y is not None:
            _draw_hull(ax, cloud, look["color"])
    if not few and len(classes) <= MOST_NAMED_CLASSES:
        _draw_badges(ax, clouds, 0.034 * np.ptp(ordination.scores[placed], axis=0).max())
    if y is not None and len(classes) <= MOST_NAMED_CLASSES:
        add_legend(ax, names if few else [f"{code} {name}" for code, name in enumerate(names, 1)], looks)
    ax.locator_params(nbins=6)
    ax.set_ylabel(ordination.names[1])
    ax.set_aspect("equal", adjustable="datalim")
    return ax


def _draw_hull(ax: Axes, cloud: Array, colour: str) -> None:
    if len(cloud) < 3:
        return
    try:
        corners = cloud[ConvexHull(cloud).vertices]
    except QhullError:  # The points lie on a line.
        return
    ax.fill(*corners.T, facecolor=(colour, 0.07), edgecolor=(colour, 0.6), linewidth=0.7)


def _draw_badges(ax: Axes, clouds: list[Array], spacing: float) -> None:
    """Each class's number, at the free place nearest to its median, to which a line leads."""
    turns = np.arange(400)
    spiral = 0.3 * spacing * np.sqrt(turns) * np.exp(2.4j * turns)
    taken = np.empty(0, dtype=complex)
    for code, cloud in enumerate(clouds):
        if len(cloud) == 0:
            continue
        median = complex(*np.median(cloud, axis=0))
        free = (np.abs(median + spiral[:, None] - taken) >= spacing).all(axis=1)
        place = median + spiral[free.argmax()]
        taken = np.append(taken, place)
        box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": class_look(code)["color"]}
        ax.plot(
            [median.real, place.real], [median.imag, place.imag], color="black", linewidth=0.6, zorder=2.5
        )
        ax.text(place.real, place.imag, str(code + 1), fontsize="x-small", ha="center", va="center", bbox=box)


def shape_change(
    ordination: Ordination,
    axis: int = 0,
    *,
    magnify: float = 1,
    wireframe: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The shapes two standard deviations below and above the mean, along one axis of an ordination.

    Parameters
    ----------
    ordination : Ordination
    axis : int
        From 0.
    magnify : float
        Multiplies the change.
    wireframe : array of shape (links, 2), optional
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from shapelearn.plots import principal_components
    >>> X = np.random.default_rng(0).normal([[0, 0], [4, 0], [1, 3]], 0.1, (20, 3, 2))
    >>> ax = shape_change(principal_components(X), 1, ax=Figure().add_subplot())
    """
    ends = axis_ends(ordination, axis, magnify)
    stage = Stage(ax, ends, wireframe)
    looks: list[dict[str, Any]] = [
        {"color": GREY, "marker": "s", "linestyle": "--"},
        {"color": "black", "marker": "o", "linestyle": "-"},
    ]
    stage.lines(ends.swapaxes(0, 1), color=class_look(1)["color"], linewidth=0.8)
    for shape, look in zip(ends, looks, strict=True):
        stage.shape(shape, **look, linewidth=1, markersize=0.8 * stage.dot)
    add_legend(stage.ax, ["low score", "high score"], looks)
    return stage.finish()


def axis_ends(ordination: Ordination, axis: int, magnify: float = 1) -> Array:
    if axis not in range(len(ordination.names)):
        raise InputError(f"axis must be from 0 to {len(ordination.names) - 1}, not {axis!r}.")
    step = magnify * DEVIATIONS * np.nanstd(ordination.scores[:, axis]) * ordination.changes[axis]
    return np.stack([ordination.mean - step, ordination.mean + step])
