"""The Pinocchio effect, drawn on two generated faces."""

import numpy as np
from matplotlib.figure import Figure

from shapelearn._analysis import LEAST_SQUARES, RESISTANT
from shapelearn._faces import pinocchio_faces
from shapelearn._geometry import procrustes_fit, resistant_fit
from shapelearn._report.panels import svg_figure
from shapelearn.plots._internal import draw_means


def pinocchio_figure() -> tuple[str, dict[str, float]]:
    """The SVG, and for each fit the share of the squared residual that it leaves on the nose."""
    faces = pinocchio_faces(1, effect=1.3, noise=0.008, wander=0, posed=False)
    ordinary, long_nosed = faces.specimens.coordinates
    fits = {
        LEAST_SQUARES: procrustes_fit(long_nosed, ordinary),
        RESISTANT: resistant_fit(long_nosed, ordinary),
    }
    squares = {name: ((fitted - ordinary) ** 2).sum(axis=1) for name, fitted in fits.items()}
    shares = {name: float(square[faces.informative[0]] / square.sum()) for name, square in squares.items()}

    def draw(figure: Figure) -> None:
        figure.suptitle("Two generated faces that differ in the tip of the nose", y=1.08)
        for ax, (name, fitted) in zip(
            figure.subplots(1, 2, sharex=True, sharey=True), fits.items(), strict=True
        ):
            draw_means(ax, np.stack([ordinary, fitted]), list(faces.labels), faces.specimens.wireframe, 1)
            ax.set_title(f"{name}:\n{shares[name]:.1%} of the squared residual on the nose")

    return svg_figure("pinocchio", draw, (9, 3.4)), shares
