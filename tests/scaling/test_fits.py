import numpy as np
import pytest

from critscale.models.universality import expected_scaling
from critscale.scaling.exponents import fit_power
from critscale.stats.replicates import replicate


@pytest.mark.parametrize("amplitude", [0.15, -0.4])
def test_averaged_fits_cover_a_power_that_a_plain_fit_misses(amplitude):
    lengths, noise = np.array([6.0, 8, 12, 16, 24, 32, 48, 64]), 1e-3
    z, plain = [], []
    for seed in range(80):
        values = np.random.default_rng(seed).normal(0.5 * np.log(lengths) + np.log1p(amplitude * lengths**-0.83), noise)
        points = np.array([replicate(value, np.array([noise]), (n,)) for n, value in enumerate(values)])
        found = fit_power(points, lengths, expected_scaling(3)).estimate()
        z.append((found.value - 0.5) / found.error)
        plain.append(abs(np.polyfit(np.log(lengths), values, 1)[0] - 0.5) / found.error)
    assert 0.6 < np.sqrt(np.mean(np.square(z))) < 1.3
    assert np.mean(plain) > 3
