import numpy as np
import pytest
from scipy.special import softmax

from shapelearn._decisions.groups import correlation_within_groups, pooled
from shapelearn._decisions.plausible import conformal_threshold


def test_the_conformal_threshold_is_the_finite_sample_quantile():
    assert conformal_threshold(np.arange(1, 30) / 30) == 3 / 30
    assert conformal_threshold(np.full(8, 0.9)) == 0


@pytest.mark.parametrize(("correlation", "odds"), [(0, 4**3), (1, 4), (0.5, 4**1.5)])
def test_a_groups_evidence_adds_up_as_far_as_it_is_independent(correlation, odds):
    found = pooled(np.tile([0.8, 0.2], (3, 1)), np.zeros(3, int), np.full(2, 0.5), correlation)
    assert found[0, 0] / found[0, 1] == pytest.approx(odds)


def test_the_correlation_within_groups_is_recovered():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(2000), 3)
    evidence = np.sqrt(0.3) * rng.normal(size=(2000, 2))[groups] + np.sqrt(0.7) * rng.normal(size=(6000, 2))
    found = correlation_within_groups(softmax(evidence, axis=1), groups % 2, groups)
    assert found == pytest.approx(0.3, abs=0.04)
