"""Draw the README's figure from the example apes: python docs/images/make_figure.py"""

from pathlib import Path

from matplotlib.figure import Figure

import shapelearn as sl

HERE = Path(__file__).resolve().parent
OUTLINE = [[0, 5], [5, 6], [6, 7], [7, 1], [1, 2], [2, 3], [3, 4], [4, 0]]

apes = sl.read(HERE.parents[1] / "examples" / "data" / "apes.csv")
X, y = apes.coordinates, apes.table["label"].str.replace("_", ", ")
variates = sl.plots.canonical_variates(X, y)

figure = Figure(figsize=(9.5, 4.6), layout="constrained")
left, *others = figure.subplots(1, 3, width_ratios=[2.2, 1, 1])
sl.plots.scores(variates, y, ax=left).set_title("Ape skulls, each placed while held out")
for axis, ax in enumerate(others):
    sl.plots.shape_change(variates, axis, wireframe=OUTLINE, ax=ax).set_title(f"Shape along CV {axis + 1}")
figure.savefig(HERE / "apes.png", dpi=130)
