"""Tables that are hard in the ways that published ones are. All are synthetic or exactly solved."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import critscale

TABLES = Path(__file__).parent / "tables"


def collapsed(name, **options):
    return critscale.collapse(TABLES / f"{name}.csv", **options)


def covers(estimate, truth, cap):
    return estimate.deviation(truth) < 3 and estimate.error < cap


@pytest.mark.parametrize(("name", "power"), [("exact-gap", 1), ("exact-order", 1 / 8), ("exact-chi", -7 / 4)])
def test_wide_tables_without_noise_are_covered(name, power):
    result = collapsed(name)
    assert covers(result.tc, 1, 0.03)
    assert covers(result.exponents["nu"], 1, 0.4)
    if result.exponents["beta_over_nu"]:
        assert covers(result.exponents["beta_over_nu"], power, 0.3)
    else:
        assert "power is withheld" in result.warnings[0]


def test_a_power_that_grows_is_called_gamma_over_nu():
    result = collapsed("exact-chi", range=(0.8, 1.3))
    assert covers(result.exponents["gamma_over_nu"], 7 / 4, 0.3)
    assert result.rows()[-1][0] == "gamma/nu"
    assert {row["control"] for row in result.tables["observable"]} <= set(np.round(np.arange(0.8, 1.31, 0.05), 2))
    fixed = collapsed("exact-chi", range=(0.8, 1.3), gamma_over_nu=1.75)
    assert covers(fixed.tc, 1, result.tc.error)


def test_bad_ranges_and_two_powers_are_refused():
    with pytest.raises(critscale.CritscaleError, match="No row lies from 5 to 6"):
        collapsed("exact-chi", range=(5, 6))
    with pytest.raises(critscale.CritscaleError, match="only one of"):
        collapsed("exact-chi", gamma_over_nu=1.75, dimensionless=True)


@pytest.mark.parametrize("name", ["bkt", "bkt-outliers"])
def test_merging_curves_are_bkt_and_have_no_nu(name):
    result = collapsed(name, dimensionless=True)
    assert (result.verdict, result.exponents["nu"]) == ("bkt", None)
    assert covers(result.tc, 1, 0.05)
    assert any("lie far from" in note for note in result.notes) == (name == "bkt-outliers")


def test_merging_curves_of_unknown_dimension_are_ambiguous():
    result = collapsed("bkt")
    assert result.tc is None
    assert "BKT" in result.warnings[0]
    assert "--dimensionless" in result.warnings[0]


def test_a_logarithm_on_a_background_is_covered():
    assert covers(collapsed("energy-spread").tc, 2.269185, 0.04)


def test_a_drifting_exponent_is_withheld():
    result = collapsed("logarithm", dimensionless=True)
    assert covers(result.tc, 1, 1e-5)
    assert result.exponents["nu"] is None
    assert "drift" in result.warnings[0]


def test_bad_far_points_do_not_veto_a_crossing():
    assert covers(collapsed("cold-tail", dimensionless=True).tc, 0.9, 0.08)


def test_a_weak_signal_is_refused():
    result = collapsed("weak-signal")
    assert result.tc is None
    assert "clearly" in result.warnings[0]


def test_late_runs_that_stop_short_do_not_veto():
    rng, frames = np.random.default_rng(1), []
    for size in [*range(20, 85, 5), 100, 120, 160, 200]:
        x = np.linspace(0.9, 1.1, 41) if size < 100 else np.linspace(0.97, 0.998, 6)
        y = size**1.75 * (1 + 1 / size) * (1 + ((x - 1) * size + 0.5) ** 2) ** -0.8
        frames.append(pd.DataFrame({"L": size, "beta": x, "chi": y * rng.normal(1, 0.005, len(x)), "err": 0.005 * y}))
    result = critscale.collapse(pd.concat(frames))
    assert covers(result.tc, 1, 3e-4)
    assert covers(result.exponents["gamma_over_nu"], 1.75, 0.04)
