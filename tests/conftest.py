import tracemalloc

import pytest


@pytest.fixture
def traced_peak():
    """Calls a function twice, to leave imports out, and gives the most bytes that it held, and its result."""

    def trace(function):
        function()
        tracemalloc.start()
        try:
            result = function()
            return tracemalloc.get_traced_memory()[1], result
        finally:
            tracemalloc.stop()

    return trace
