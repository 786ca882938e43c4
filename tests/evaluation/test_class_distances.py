from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import mahalanobis
from support import classes_of_shapes

from shapelearn import GeneralizedProcrustes, class_distances, procrustes_distances, procrustes_mean


def pooled_mahalanobis(points, y, first, second):
    means = {name: points[y == name].mean(axis=0) for name in set(y)}
    residuals = points - [means[name] for name in y]
    precision = np.linalg.pinv(residuals.T @ residuals / (len(y) - len(means)), rcond=1e-10)
    return mahalanobis(means[first], means[second], precision)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_distances_match_the_textbook(dimensions):
    X, y = classes_of_shapes(dimensions=dimensions)
    tangent = GeneralizedProcrustes(output="tangent").fit_transform(X)
    table = class_distances(X, y)
    assert len(table) == 3
    for row in table.itertuples():
        means = [procrustes_mean(X[y == name]) for name in (row.first, row.second)]
        assert row.procrustes == pytest.approx(procrustes_distances(means)[0, 1])
        assert row.mahalanobis == pytest.approx(pooled_mahalanobis(tangent, y, row.first, row.second))


def test_the_mahalanobis_test_equals_refitting_the_covariance_for_every_labelling():
    X, y = classes_of_shapes(per_class=5, classes=2, landmarks=3, gap=0.03, seed=2)
    tangent = GeneralizedProcrustes(output="tangent").fit_transform(X)
    distances = np.array(
        [
            pooled_mahalanobis(tangent, np.isin(range(10), rows), True, False)
            for rows in combinations(range(10), 5)
        ]
    )
    exact = np.mean(distances >= distances[0] - 1e-9)
    assert 0.05 < exact < 0.9
    assert class_distances(X, y, permutations=20000)["mahalanobis_p"][0] == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize(("landmarks", "crossed"), [(4, False), (60, False), (6, True)])
def test_false_positives_are_held_at_their_level_with_groups(landmarks, crossed):
    rng, p_values = np.random.default_rng(0), []
    for seed in range(150):
        cells = np.repeat(np.arange(18), rng.integers(1, 6, 18))
        y, groups = cells % 2, cells // 2 if crossed else cells
        spread = rng.lognormal(-4, 0.5, (landmarks, 2))
        noise = rng.normal(size=(18, landmarks, 2))[cells] + 0.5 * rng.normal(size=(len(y), landmarks, 2))
        X = rng.normal(size=(landmarks, 2)) + spread * noise
        table = class_distances(X, y, groups=groups, permutations=99, random_state=seed)
        p_values.append(table.loc[0, ["procrustes_p", "mahalanobis_p"]].to_numpy(float))
    assert (np.mean(np.array(p_values) <= 0.05, axis=0) < 0.095).all()
    assert np.mean(p_values, axis=0) == pytest.approx([0.5, 0.5], abs=0.08)


def test_one_odd_class_shows_among_780_pairs():
    X, y = classes_of_shapes(per_class=10, classes=40, gap=0)
    X[:10, 0] += 0.5 * (X[:10, 1] - X[:10, 0])
    table = class_distances(X, y)
    odd = table["first"] == "class 0"
    for column in ("procrustes_p", "mahalanobis_p"):
        assert (table[column][odd] < 0.05).all()
        assert (table[column][~odd] < 0.05).sum() < 8


def test_single_specimens_have_no_mahalanobis_distance():
    table = class_distances(*classes_of_shapes(per_class=1))
    assert table["mahalanobis"].isna().all()
    assert (table["procrustes_p"] == 1).all()
