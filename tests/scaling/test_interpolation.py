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


def test_a_grid_too_coarse_to_follow_is_named_and_its_advice_leads_to_tc():
    def sampled(temperatures):
        return {
            (size, t): critscale.sample("square", size=size, temperature=t, samples=5000, seed=round(1e4 * t)).m
            for size in (6, 16, 32)
            for t in temperatures
        }

    coarse = sampled([1.8, 2.1, 2.4, 2.7, 3.0])
    (warning,) = critscale.analyze(coarse, dim=2).warnings
    assert "the grid is too coarse" in warning
    assert "eight more temperatures between T = 2.1 and 2.4" in warning
    assert covers(critscale.analyze(coarse | sampled(np.linspace(2.1, 2.4, 10)[1:-1]), dim=2).tc, SQUARE_TC, 0.02)
