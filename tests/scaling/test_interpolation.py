import numpy as np
import pytest
from exact import SQUARE_TC, covers

import critscale


@pytest.mark.parametrize("first", [2.0, 2.026, 2.05])
def test_the_error_of_a_coarse_grid_without_energies_includes_the_interpolation(first):
    series = {
        (size, t): critscale.sample("square", size=size, temperature=t, samples=20_000, seed=n).m
        for size in (6, 12, 32)
        for n, t in enumerate(first + 0.1543 * np.arange(6))
    }
    assert covers(critscale.analyze(series, dim=2).tc, SQUARE_TC, 0.1)
