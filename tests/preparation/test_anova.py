import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import f_oneway, permutation_test
from support import moved

import shapelearn as sl
from shapelearn.preparation import repeatability


def test_a_hand_computation(dimensions, rng):
    # Shapes on a line, at 1, 3 | 4, 6, 8 | 9, 11, around their mean of 6. Among: 2·16 + 0 + 2·16 = 64.
    # Within: 2 + 8 + 2 = 12. Mean squares 32 and 3; n₀ = (7 − 17/7) / 2 = 16/7; R = 29 / (32 + 27/7).
    start, heading = rng.normal(size=(2, 5, dimensions))
    X = start + 1e-5 * np.array([1, 3, 4, 6, 8, 9, 11])[:, None, None] * heading
    unit = sl.procrustes_distances(X[[1]], X[[2]]).item() ** 2
    result = repeatability(moved(X, rng), list("aabbbcc"))
    assert result.table["df"].tolist() == [2, 4]
    assert_allclose(result.table[["sum_of_squares", "mean_square"]] / unit, [[64, 32], [12, 3]], rtol=1e-3)
    assert result.table["F"].iloc[0] == pytest.approx(f_oneway([1, 3], [4, 6, 8], [9, 11])[0], rel=1e-3)
    assert_allclose([result.value, *result.per_landmark], 203 / 251, rtol=1e-3)
    assert str(result).startswith("Repeatability is 0.809: differences between replicates make up 19.1%")
    assert "7 digitisations of 3 individuals" in str(result)


def test_known_variances_and_a_sloppy_landmark_are_recovered(dimensions, rng):
    individuals = np.repeat(np.arange(300), 2)
    true = rng.normal(size=(12, dimensions)) + rng.normal(0, 0.02, (300, 12, dimensions))
    X = true[individuals] + rng.normal(0, 0.01, (600, 12, dimensions))
    assert repeatability(moved(X, rng), individuals).value == pytest.approx(0.8, abs=0.01)
    assert repeatability(X, rng.permutation(individuals)).value == pytest.approx(0, abs=0.04)
    X[:, 4] += rng.normal(0, 0.05, (600, dimensions))
    assert "Landmark 5 repeats least" in str(repeatability(X, individuals))


def test_exact_copies_repeat_perfectly(rng):
    assert repeatability(rng.normal(size=(3, 5, 2)).repeat(2, axis=0), list("aabbcc")).value == 1


@pytest.mark.parametrize(("individuals", "found"), [("abcd", "4 individuals"), ("aaaa", "1 individual")])
def test_it_needs_individuals_and_replicates(individuals, found, rng):
    with pytest.raises(sl.InputError, match=f"4 specimens of {found}"):
        repeatability(rng.normal(size=(4, 5, 2)), list(individuals))


def test_the_p_value_is_that_of_every_way_to_deal_out_the_digitisations(rng):
    values = np.array([1, 5, 2, 4, 9, 6, 8])
    start, heading = rng.normal(size=(2, 5, 2))
    exact = permutation_test(
        np.split(values, [2, 5]), lambda *samples: f_oneway(*samples)[0], alternative="greater"
    )
    p = repeatability(start + 1e-5 * values[:, None, None] * heading, list("aabbbcc")).table["p"]
    assert 0.1 < exact.pvalue < 0.9
    assert p["individuals"] == pytest.approx(exact.pvalue, abs=0.04)
    assert np.isnan(p["replicates"])
