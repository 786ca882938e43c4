import io
from functools import partial
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from support import classes_of_shapes, load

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


def overprinted(ax):
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    return [pair for pair in combinations(boxes, 2) if pair[0].fully_overlaps(pair[1])]


@pytest.mark.parametrize("inches", [3, 8])
def test_no_number_covers_another_and_none_is_lost(inches):
    outlines = load("mouse_outlines")[0]
    X, y = classes_of_shapes(per_class=3, classes=45, gap=0.02)
    X[:3] *= [1, 2]  # One odd class crowds the others together.
    for draw, count in [
        (partial(plots.aligned_specimens, outlines), 60),
        (partial(plots.scores, plots.principal_components(X), y), 45),
    ]:
        ax = draw(ax=Figure((inches, inches)).add_subplot())
        assert len(ax.texts) == count
        assert not overprinted(ax)


def test_only_class_names_become_italic():
    X, y = classes_of_shapes()
    for ordination in plots.principal_components(X), plots.principal_components(X, n_axes=1):
        ax = plots.italic_names(plots.scores(ordination, y, ax=Figure().add_subplot()))
        ax.figure.draw_without_rendering()
        assert {text.get_text() for text in ax.findobj(Text) if text.get_style() == "italic"} == set(y)
