import numpy as np
import pytest
from exact import SQUARE_TC, square_8x8_states
from hypothesis import given
from hypothesis import strategies as st

from critscale.scaling.curves import ReweightedCurve, binder, m_squared
from critscale.stats.replicates import spread
from critscale.stats.tally import GROUPS, NODES, tally
from critscale.study.observables import moments

ENERGY, MAGNETISATION, COUNT = square_8x8_states().T


def shares(temperature):
    weights = COUNT * np.exp(-(ENERGY + 128) / temperature)
    return weights / weights.sum()


def exact_binder(temperature):
    return binder(shares(temperature) @ moments(np.abs(MAGNETISATION) / 64))


def drawn(temperature, shape, seed, **options):
    states = np.random.default_rng(seed).choice(len(COUNT), shape, p=shares(temperature))
    return tally(MAGNETISATION[states] / 64, ENERGY[states], temperature, moments, **options)


def test_reweighted_values_and_slopes_scatter_around_the_exact_ones_as_their_errors_say():
    slope = (exact_binder(2.4001) - exact_binder(2.3999)) / 2e-4
    z = []
    for seed in range(150):
        tallies = [drawn(t, (1, 3000), [seed, n], blocks=(1, 64)) for n, t in enumerate((SQUARE_TC, 2.6))]
        reading = ReweightedCurve(8, 64, tallies).read(2.4)
        pairs = (reading.value(binder), exact_binder(2.4)), (reading.slope(binder), slope)
        z.append([(found[0] - truth) / spread(found) for found, truth in pairs])
    assert np.all(np.abs(np.mean(z, axis=0)) < 0.3)
    assert np.std(z, axis=0) == pytest.approx([1, 1], abs=0.2)


def test_a_curve_does_not_cover_what_its_samples_do_not_overlap():
    curve = ReweightedCurve(8, 64, [drawn(SQUARE_TC, (1, 5000), 1)])
    assert list(curve.covers(np.array([1.5, 2.2, 2.4, 3.5]))) == [False, True, True, False]


@given(st.integers(1, 300), st.integers(0, 1000))
def test_merging_equals_summing_at_once_in_bounded_memory(first, seed):
    states = np.random.default_rng(seed).choice(len(COUNT), (301, 20), p=shares(SQUARE_TC))

    def summed(rows):
        return tally(MAGNETISATION[rows] / 64, ENERGY[rows], SQUARE_TC, moments, reach=0.05, blocks=(1, 1))

    merged, whole = summed(states[:first]).merged(summed(states[first:])), summed(states)
    assert len(merged.sums) == GROUPS
    assert np.allclose(merged.means()[0], whole.means()[0], rtol=1e-12)
    assert np.allclose(merged.overlap(), whole.overlap(), rtol=1e-12)


def test_controls_remove_the_disorder_that_they_explain():
    rng = np.random.default_rng(4)
    disorder = rng.standard_normal((400, 1))
    m = np.sqrt(0.5 + 0.05 * disorder + 0.02 * rng.standard_normal((400, 100)))
    means, contributions = tally(m, None, 1.0, moments, controls=disorder).means()
    error = np.linalg.norm(m_squared(contributions[:, len(NODES) // 2]))
    assert error == pytest.approx(0.02 / np.sqrt(m.size), rel=0.25)
    assert abs(m_squared(means[len(NODES) // 2]) - 0.5) < 4 * error


def test_many_short_chains_on_separate_graphs_reweight_without_bias():
    short = drawn(SQUARE_TC, (6000, 40), 5, controls=np.empty((6000, 0)))
    found = ReweightedCurve(8, 64, [short]).read(2.45).value(m_squared)
    assert abs(found[0] - shares(2.45) @ (MAGNETISATION / 64) ** 2) < 4 * spread(found)
