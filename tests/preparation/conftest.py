import numpy as np
import pytest


@pytest.fixture(params=[2, 3], ids=["2D", "3D"])
def dimensions(request):
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(0)
