"""The values are from tests/data/r_analyses.R."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.cluster.hierarchy import cophenet
from scipy.spatial.distance import squareform
from support import DATA, load

R = json.loads((DATA / "r_analyses.json").read_text())
SETS = pytest.mark.parametrize("name", ["apes", "macaques"])
FIGURES = ["df", "residual_df", "r_squared", "F"]


@pytest.fixture(scope="module")
def analyses(analysed):
    found = {}
    for name in R:
        X, y = load(name)
        threes = pd.Series(y) + (pd.Series(y).groupby(y).cumcount() // 3).astype(str)
        found[name] = {"specimens": analysed(X, y), "groups": analysed(X, y, threes)}
    return found


@SETS
def test_sizes_and_regression_scores(analyses, name):
    analysis = analyses[name]["specimens"]
    assert_allclose(analysis.size.table[["mean", "sd"]].T, [R[name]["mean_size"], R[name]["sd_size"]])
    assert_allclose(analysis.allometry.scores[:5], R[name]["regression_scores"], atol=1e-7)


@SETS
@pytest.mark.parametrize("unit", ["specimens", "groups"])
def test_the_tests_of_size_and_allometry(analyses, name, unit):
    size, allometry, expected = (
        analyses[name][unit].size.test,
        analyses[name][unit].allometry.test,
        R[name][unit],
    )
    assert_allclose(size.loc["classes", FIGURES], expected["size"][:4])
    assert_allclose(allometry[FIGURES], [expected["overall"], expected["within"]], rtol=1e-6)
    error = np.sqrt(expected["within_p"] * (1 / 1000 + 1 / 5000))  # Of two samples of permutations.
    assert allometry.loc["within classes", "p"] == pytest.approx(expected["within_p"], abs=3 * error + 0.001)


def test_three_groups_against_three_cannot_do_better_than_one_in_ten(analyses):
    assert analyses["macaques"]["groups"].size.test["p"].item() == pytest.approx(2 / 20, abs=0.025)
    assert analyses["macaques"]["specimens"].size.test["p"].item() < 0.005


@SETS
def test_every_axis_of_the_ordinations(analyses, name):
    analysis, first = analyses[name]["specimens"], load(name)[0][:1]
    components, variates = analysis.principal_components, analysis.canonical_variates
    assert_allclose(components.shares, R[name]["pc_shares"], atol=1e-7)
    assert_allclose(np.abs(components.scores[0, :8]), np.abs(R[name]["pc_scores"]), atol=1e-7)
    assert_allclose(variates.shares, R[name]["cv_shares"], atol=1e-6)
    assert_allclose(np.abs(variates.transform(first)[0]), np.abs(R[name]["cv_scores"]), atol=1e-5)


def test_distances_and_the_tree(analyses):
    analysis = analyses["apes"]["specimens"]
    matrix = analysis.distance_matrices["procrustes"]
    assert matrix.index.tolist() == matrix.columns.tolist() == sorted(set(load("apes")[1]))
    assert_allclose(squareform(matrix), R["apes"]["distances"], atol=1e-7)
    assert_allclose(analysis.phenogram.table["distance"], R["apes"]["heights"], atol=1e-7)
    assert analysis.phenogram.cophenetic_correlation == pytest.approx(R["apes"]["cophenetic"])


@pytest.mark.parametrize(("unit", "key"), [("specimens", "support"), ("groups", "group_support")])
def test_bootstrap_support(analyses, unit, key):
    support = analyses["apes"][unit].phenogram.table.set_index("classes")["support"]
    assert support.to_dict() == pytest.approx(R["apes"][key], abs=0.05)  # Two standard errors.


def test_the_newick_text_is_the_tree(analyses):
    tree = analyses["apes"]["specimens"].phenogram
    open_clusters, between, labels = [[]], {}, []
    for opening, name, label, length in re.findall(r"(\()|(?:'(\w+)'|\)(\d*))(?::([\d.e-]+)|;)", tree.newick):
        if opening:
            open_clusters.append([])
            continue
        depths = {name: 0}
        if not name:
            left, right = open_clusters.pop()
            between |= {tuple(sorted([a, b])): left[a] + right[b] for a in left for b in right}
            depths = left | right
            labels.append(label)
        open_clusters[-1].append({tip: depth + float(length or 0) for tip, depth in depths.items()})
    assert_allclose([between[pair] for pair in sorted(between)], cophenet(tree.linkage), rtol=1e-6)
    assert sorted(map(int, labels[:-1])) == sorted(np.round(100 * tree.support[:-1]))
