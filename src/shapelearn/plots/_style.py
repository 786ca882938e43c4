"""Frames, legends, and text that shows as it was typed."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.ft2font import FT2Font
from matplotlib.lines import Line2D
from matplotlib.text import Text

from shapelearn.plots._palette import FEW_CLASSES

_CLASS_NAME = "_class name"  # The label of texts that `italic_names` is to find.
_LONGEST_NAME = 48
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.figure(layout="constrained").add_subplot()


def printable(name: object) -> str:
    """A user's name on one line; if very long, without its middle."""
    text = _UNPRINTABLE.sub(" ", str(name))
    return text if len(text) <= _LONGEST_NAME else f"{text[:27]}…{text[-20:]}"


def literally(texts: Iterable[str]) -> dict[str, Any]:
    """Text properties under which nothing is read as mathematics, and each character finds a font."""
    families = list(rcParams["font.family"])
    fonts = [font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))]
    for character in sorted(set("".join(texts)) - {"\n"}):
        if not any(font.get_char_index(ord(character)) for font in fonts) and (
            found := _font_with(character)
        ):
            families.append(found.name)
            fonts.append(font_manager.get_font(found.fname))
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def as_class_names(names: Iterable[str]) -> dict[str, Any]:
    return literally(names) | {"label": _CLASS_NAME}


def italic_names(ax: Axes) -> Axes:
    """Set the class names in a finished plot in italics, as species' names are.

    .. versionadded:: 1.1

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from shapelearn.plots import class_means
    >>> houses = [[[0, 0], [2, 0], [2, 2], [0, 2], [1, top]] for top in (3, 5)]
    >>> ax = italic_names(class_means(houses, ["Domus humilis", "Domus alta"], ax=Figure().add_subplot()))
    """
    for text in ax.findobj(Text):
        if text.get_label() == _CLASS_NAME:
            text.set_fontstyle("italic")
    return ax


@cache
def _font_with(character: str) -> font_manager.FontEntry | None:
    for entry in sorted(font_manager.fontManager.ttflist, key=lambda entry: (entry.name, entry.fname)):
        if entry.style == "normal" and entry.weight == 400 and not entry.name.startswith("Last Resort"):
            with suppress(OSError, RuntimeError):  # Matplotlib's list may name fonts that have since gone.
                if FT2Font(entry.fname).get_char_index(ord(character)):
                    return entry
    return None


def add_legend(
    ax: Axes, names: Sequence[str], looks: Sequence[dict[str, Any]], *, classes: bool = True
) -> None:
    """A legend below the axes and their labels, where it hides nothing."""
    fitting = max(1, (58 if len(names) <= FEW_CLASSES else 130) // (max(map(len, names)) + 9))
    rows = -(-len(names) // fitting)
    # Matplotlib leaves out labels that start with "_", so the names go in afterwards.
    legend = ax.legend(
        [Line2D([], [], markersize=5, **look) for look in looks],
        ["name"] * len(names),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=4.8 if ax.axison and ax.name != "3d" else 0.3,
        ncols=-(-len(names) // rows),
        frameon=False,
        fontsize="small",
        columnspacing=1.2,
        handletextpad=0.5,
        handlelength=1 if looks[0]["linestyle"] == "none" else 2,
    )
    properties = as_class_names(names) if classes else {}
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **properties)


def open_frame(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
