"""From a plot to SVG, for a file and for the page."""

import io
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shapelearn.plots._internal import literally

_STYLE: dict[str, Any] = {"svg.fonttype": "none", "font.size": 9.5, "axes.titlesize": 10, "savefig.dpi": 170}
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
_WIDE_INCHES = 5.5


@dataclass(frozen=True)
class Panel:
    name: str
    svg: str
    wide: bool
    """Whether it would be illegible if shrunk to a phone's width."""

    @property
    def inline(self) -> Markup:
        """Matplotlib has escaped all text. Its groups' ids would repeat from one panel to the next."""
        return Markup(re.sub('<g id="[^"]*"', "<g", self.svg[self.svg.index("<svg") :]))


@dataclass(frozen=True)
class Plate:
    """Panels that share a caption."""

    title: str
    caption: str
    panels: list[Panel]


def panel(name: str, draw: Callable[..., Axes], size: tuple[float, float], title: str = "") -> Panel:
    """What `draw(ax=...)` draws on axes of that size, in inches. Labels and legends add to it."""

    def fill(figure: Figure) -> None:
        draw(ax=figure.add_axes((0, 0, 1, 1))).set_title(title, y=1, **literally([title]))

    return Panel(name, svg_figure(name, fill, size), size[0] >= _WIDE_INCHES)


def svg_figure(name: str, fill: Callable[[Figure], None], size: tuple[float, float]) -> str:
    """Draw in the report's own style, whatever the user's settings, and leave those as they were."""
    with style.context(["default", _STYLE | {"svg.hashsalt": name}]), warnings.catch_warnings():
        # Text stays text, so it is the reader's fonts that matter.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=size)
        fill(figure)
        svg = io.StringIO()
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata=_NO_METADATA)
    return svg.getvalue()
