import numpy as np
import pytest
from exact import SQUARE_TC

import critscale


@pytest.fixture(scope="module")
def data():
    places = [(size, t) for size in (8, 16, 32) for t in np.linspace(2.1, 2.45, 8).round(3)]
    series = (
        critscale.sample("square", size=size, temperature=t, samples=3000, seed=n) for n, (size, t) in enumerate(places)
    )
    return {place: (s.m, s.e) for place, s in zip(places, series, strict=True)}


@pytest.fixture(scope="module")
def clean(data):
    return critscale.analyze(data, dim=2)


def test_series_give_the_known_answers(clean):
    assert clean.tc.deviation(SQUARE_TC) < 3.5
    assert clean.tc.error < 0.008
    assert clean.exponents["nu"].deviation(1) < 3.5
    assert clean.exponents["beta_over_nu"].deviation(0.125) < 3.5
    assert clean.notes[0].endswith("reweighted as given.")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda e, size, t: e * 2 / 3, "are 2/3"),
        (lambda e, size, t: -2 * e, "are -2"),
        (lambda e, size, t: e * size**2, "read as totals"),
        (lambda e, size, t: e / size**2, "over N times"),
        (lambda e, size, t: e * size / 16, "interpolated"),
        (lambda e, size, t: np.random.default_rng(size).normal(0, 1, len(e)), "interpolated"),
    ],
)
def test_energies_on_another_scale_are_noticed_and_do_no_harm(data, clean, change, words):
    result = critscale.analyze({place: (m, change(e, *place)) for place, (m, e) in data.items()}, dim=2)
    assert words in " ".join(result.notes)
    assert abs(result.tc.value - clean.tc.value) < (2 if words == "interpolated" else 0.1) * result.tc.error


def test_without_energies_the_curves_are_interpolated(data):
    result = critscale.analyze({place: m for place, (m, _) in data.items()}, dim=2)
    assert not result.run["reweighted"]
    assert result.tc.deviation(SQUARE_TC) < 3.5
    assert result.tc.error < 0.008


def test_burn_in_and_a_frozen_chain_are_removed(data, clean):
    start = np.linspace(0, 1, 300)
    spoilt = {place: (np.r_[start * 0.2, m], np.r_[-start, e]) for place, (m, e) in data.items()}
    spoilt[32, 2.27] = (np.full(3000, 0.3), np.full(3000, -1.3))
    result = critscale.analyze(spoilt, dim=2)
    assert "Burn-in was cut from 24 series" in result.notes[0]
    assert "1 frozen chain" in result.warnings[-1]
    assert abs(result.tc.value - clean.tc.value) < clean.tc.error


@pytest.mark.parametrize(
    ("keep", "advice"), [(lambda t: t > 2.42, "at and below"), (lambda t: t < 2.16, "at and above")]
)
def test_a_range_that_misses_the_transition_gets_advice_and_no_tc(data, keep, advice):
    result = critscale.analyze({place: value for place, value in data.items() if keep(place[1])}, dim=2)
    assert (result.tc, result.verdict) == (None, "undetermined")
    assert advice in result.warnings[0]


def test_a_wrong_dimension_fails_the_class_test(data):
    result = critscale.analyze({place: m for place, (m, _) in data.items()}, dim=3)
    assert (result.transfer, result.estimators["classifier"]) == ("fails", None)


def test_one_configuration_at_each_of_many_temperatures_is_pooled():
    grid = np.linspace(1.9, 3.2, 600)
    spins = {
        (12, t): critscale.sample("square", size=12, temperature=t, samples=1, spins=True, seed=n).spins
        for n, t in enumerate(grid)
    }
    result = critscale.analyze(spins, dim=2)
    assert "pooled" in result.notes[0]
    assert sum(row["samples"] for row in result.samples) > 500
