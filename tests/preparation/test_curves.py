from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import DATA, shared

import shapelearn as sl
from shapelearn.preparation import SlideSemilandmarks, resample_curves

CORNER = np.array([[0, 0, 0], [0.5, 0, 0], [4, 0, 0], [4, 2.4, 3.2]])


def along(trace, count):
    """Equally spaced points on one polyline."""
    arcs = np.r_[0, np.linalg.norm(np.diff(trace, axis=0), axis=1).cumsum()]
    return np.column_stack([np.interp(np.linspace(0, arcs[-1], count), arcs, values) for values in trace.T])


def traced(traces, dimensions=3):
    """Specimens with landmarks at both ends of CORNER, and one away from it."""
    landmarks = np.tile([CORNER[0], [-3, 3, 3], CORNER[-1]], (len(traces), 1, 1))[..., :dimensions]
    curves = [[trace[:, :dimensions] for trace in own] for own in traces]
    return sl.Specimens(landmarks, curves=curves, landmark_names=["a", "b", "c"])


def test_points_are_equally_spaced_whichever_way_a_curve_was_traced(dimensions):
    resampled, curves = resample_curves(
        traced([[CORNER], [CORNER[[0, 2, 2, 3]]], [CORNER[::-1]]], dimensions), 5
    )
    assert curves == [[0, 3, 4, 5, 2]]
    assert_allclose(resampled.coordinates[:, curves[0]], [along(CORNER[:, :dimensions], 5)] * 3, atol=1e-12)
    assert resampled.landmark_names[2:4] == ["c", "curve 1 point 2"]
    assert resampled.curves is None


def test_free_ends_are_added_once():
    first = CORNER + np.array([9, 0, 0])
    second = np.array([first[-1], [20, 20, 20]])
    resampled, curves = resample_curves(traced([[first, second]]), [3, 4])
    assert curves == [[3, 4, 5], [5, 6, 7, 8]]
    assert_allclose(resampled.coordinates[0, 5:], along(second, 4))


def test_new_specimens_get_the_same_landmarks():
    first, curves = resample_curves(traced([[CORNER]]), 5)
    again, same = resample_curves(traced([[CORNER[::-1]]]), like=curves)
    assert same == curves
    assert_allclose(again.coordinates, first.coordinates, atol=1e-12)
    with pytest.raises(sl.InputError, match="its 4 fixed landmarks do not match"):
        resample_curves(replace(traced([[CORNER]]), coordinates=first.coordinates[:, :4]), like=curves)


def test_a_specimen_without_the_curve_has_missing_points():
    with pytest.warns(sl.DataWarning, match="expected 1 traced curve, but found another number in .* '2'"):
        resampled, _ = resample_curves(traced([[CORNER], [], [CORNER[:1]], [CORNER]]), 4)
    assert np.isnan(resampled.coordinates[..., 0]).sum(axis=1).tolist() == [0, 2, 2, 0]


def test_a_curve_traced_elsewhere_is_named():
    with pytest.warns(sl.DataWarning, match="curve 1 ends far from .* specimen '3'"):
        resample_curves(traced([[CORNER], [CORNER], [CORNER + 5]]), 4)


@pytest.mark.parametrize("points", [2, 3.5, [4, 4], "5", None])
def test_invalid_counts_are_refused(points):
    with pytest.raises(sl.InputError, match="points"):
        resample_curves(traced([[CORNER]]), points)


def test_specimens_without_curves_are_refused():
    with pytest.raises(sl.InputError, match="no traced curves"):
        resample_curves(sl.Specimens([CORNER]), 5)


@pytest.mark.filterwarnings("ignore:.*no fixed landmarks")
@pytest.mark.parametrize("name", [None, "tps_lm0_outlines.tps", "tps_lm0_curves.TPS"])
def test_outlines_without_landmarks_are_closed(name):
    specimens = sl.read(shared(f"formats/files/{name}") if name else DATA / "reported/05_outlines_only.tps")
    resampled, curves = resample_curves(specimens, 20)
    assert curves == [[*range(20), 0]]
    for points, (trace,) in zip(resampled.coordinates, specimens.curves, strict=True):
        assert_allclose(points, along(np.vstack([trace, trace[0]]), 21)[:-1])


@pytest.mark.parametrize(
    ("name", "ends"),
    [
        ("tps_curves.tps", [(9, 11), (11, 10), (10, 8), (8, 9)]),
        ("stereomorph_mug_old_curves.txt", [(0, 2), (1, 3), (1, 3)]),
    ],
)
def test_real_curves_are_resampled_between_their_landmarks(name, ends):
    specimens = sl.read(shared(f"formats/files/{name}"))
    resampled, curves = resample_curves(specimens, 10)
    assert [(curve[0], curve[-1]) for curve in curves] == ends
    fixed = specimens.coordinates.shape[1]
    assert_array_equal(resampled.coordinates[:, :fixed], specimens.coordinates)
    for points, traces in zip(resampled.coordinates, specimens.curves, strict=True):
        for curve, trace in zip(curves, traces, strict=True):
            assert_allclose(points[curve], along(np.vstack([points[curve[0]], trace, points[curve[-1]]]), 10))
    slid = SlideSemilandmarks(curves).fit_transform(resampled.coordinates)
    assert sl.procrustes_distances(slid, resampled.coordinates).diagonal().max() < 0.05
