"""Registering outlines, and finding their faults."""

import numpy as np
import pytest
from outline_shapes import as_points, blobs, scrambled
from support import load

import shapelearn as sl
from shapelearn.preparation import RegisterOutlines, check


def kinds(X, **options):
    findings = check(sl.Specimens(X, outline=True), **options)
    return {(finding.kind, *finding.ids) for finding in findings}


def test_registration_forgets_start_direction_and_pose():
    X = blobs(12)
    step = RegisterOutlines().fit(X)
    first, again = step.transform(X), RegisterOutlines().fit_transform(scrambled(X))
    assert sl.procrustes_distances(first, again).diagonal().max() < 1e-7
    np.testing.assert_allclose(step.transform(X[3:5]), first[3:5], atol=1e-12)
    denser = step.transform(list(blobs(12, 301, start=1)))
    assert sl.procrustes_distances(first, denser).diagonal().max() < 0.01
    np.testing.assert_allclose(sl.centroid_sizes(first), sl.centroid_sizes(X), rtol=0.05)


def test_registered_points_correspond():
    registered = RegisterOutlines().fit_transform(scrambled(blobs(12, noise=0.02)))
    least = sl.procrustes_distances(registered, outline=True)
    assert sl.procrustes_distances(registered).mean() < 1.1 * least.mean()


@pytest.mark.parametrize("reflect", [False, True])
def test_mirror_images_stay_distinct_unless_reflected(reflect):
    X = blobs(8, noise=0.02)
    step = RegisterOutlines(reflect).fit(X)
    distances = sl.procrustes_distances(step.transform(X), step.transform(X * [1, -1])).diagonal()
    assert (distances < 1e-7).all() if reflect else (distances > 0.02).all()


def test_of_the_mouse_outlines_only_the_one_that_doubles_back_is_named():
    assert kinds(scrambled(load("mouse_outlines")[0])) == {("outlier", "1")}


def test_each_fault_is_named():
    X, t = blobs(20, noise=0.005), np.linspace(0, 2 * np.pi, 48, endpoint=False)
    X[1, 16:28] = X[1, 27:15:-1]
    X[2] = blobs(1, 60, noise=0.005)[0, :48]
    X[3] *= [1, -1]
    X[4] = np.nan
    X[5] = np.roll(X[6], 9, axis=0)[::-1]
    X[7] = as_points(3 * np.cos(t) + 0.5j * np.sin(t))
    found = kinds(X)
    assert found - {("outlier", "2"), ("outlier", "3")} == {
        ("crossed", "2"),
        ("open", "3"),
        ("mirrored", "4"),
        ("degenerate", "5"),
        ("duplicate", "6", "7"),
        ("outlier", "8"),
    }
    assert kinds(X[3:4], reference=(X[8:], None)) == {("mirrored", "1")}


def test_crossings_agree_with_a_test_of_every_pair_of_edges():
    from matplotlib.path import Path

    X = np.random.default_rng(0).normal(size=(60, 5, 2))

    def crosses(points):
        edges = [Path(points[[i - 1, i]]) for i in range(5)]
        return any(edges[i].intersects_path(edges[i - 2], filled=False) for i in range(5))

    expected = {str(row + 1) for row in range(60) if crosses(X[row])}
    assert 10 < len(expected) < 60
    assert {found[1] for found in kinds(X) if found[0] == "crossed"} == expected


def test_outlines_given_as_landmarks_name_the_option():
    X = load("mouse_outlines")[0]
    assert "outline" not in {finding.kind for finding in check(sl.Specimens(X))}
    (finding,) = check(sl.Specimens(scrambled(X)))
    assert finding.kind == "outline"
    assert "outline=True" in finding.message
