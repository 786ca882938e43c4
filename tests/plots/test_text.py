import io
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from support import classes_of_shapes

import shapelearn as sl
from shapelearn import plots
from shapelearn.plots._style import _font_with

NAMES = ["$\\notmath$", "_hidden", "<b>&", "Ωμέγα Жук"]


def shown(draw):
    ax = draw(Figure().add_subplot())
    svg = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    return {node.text for node in ElementTree.fromstring(svg.getvalue()).findall(".//{*}text")}


def test_names_show_as_typed():
    X, y = classes_of_shapes(per_class=5, classes=4, landmarks=4)
    y = np.repeat(NAMES, 5)
    evaluation = sl.evaluate(sl.ProcrustesSVC(), X, y, repeats=1)
    square = [[0, 0], [0, 1], [1, 1], [1, 0]]
    for draw in [
        lambda ax: plots.aligned_specimens(X, y, ax=ax),
        lambda ax: plots.class_means(X, y, ax=ax),
        lambda ax: plots.class_means(X[:8], [*NAMES, *"abcd"], ax=ax),
        lambda ax: plots.scores(plots.principal_components(X), y, ax=ax),
        lambda ax: plots.landmark_weights(square, np.ones(4), names=NAMES, ax=ax),
        lambda ax: plots.confusion_matrix(evaluation, ax=ax),
    ]:
        assert shown(draw) >= set(NAMES)
    two = plots.canonical_variates(X[:10], y[:10])
    assert shown(lambda ax: plots.scores(two, y[:10], ax=ax)) >= set(NAMES[:2])


@pytest.mark.parametrize("name", ["\N{SCRIPT SMALL G}", "蜜蜂"])
def test_characters_that_the_default_font_lacks_come_from_another_without_a_warning(name):
    if not all(map(_font_with, name)):
        pytest.skip(f"no installed font has {name}")
    X, _ = classes_of_shapes(per_class=1, classes=2)
    plots.class_means(X, [name, "b"], ax=Figure().add_subplot()).figure.savefig(io.BytesIO(), format="png")


def test_control_characters_do_not_break_the_svg():
    X, _ = classes_of_shapes(per_class=1, classes=2)
    assert "a b" in shown(lambda ax: plots.class_means(X, ["a\x01b", "c"], ax=ax))
