import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import critscale

TC, NU = 2.5, 0.8
CONVENTIONS = {"U": lambda r: 1 - r / 3, "R": lambda r: r, "Q": lambda r: 1 / r, "g": lambda r: (3 - r) / 2}


def table(shape, kappa=0.0, correction=0.0, noise=0.003, seed=1, span=(-1, 1)):
    rng, frames = np.random.default_rng(seed), []
    for size in (16, 32, 64):
        x = np.linspace(*span, 17) * 3
        y = shape(x) * size**-kappa * (1 + correction / size)
        error = noise * np.abs(y).max()
        frames.append(
            pd.DataFrame({"L": size, "T": TC + x * size ** (-1 / NU), "y": rng.normal(y, error), "err": error})
        )
    return pd.concat(frames)


def ratio(x):
    return 1 + 2 / (1 + np.exp(1 - x))


def order(x):
    return np.logaddexp(0, -x) ** 0.4


@pytest.mark.parametrize("name", CONVENTIONS)
def test_every_binder_convention_gives_the_critical_point(name):
    result = critscale.collapse(table(lambda x: CONVENTIONS[name](ratio(x))), dimensionless=True)
    assert result.tc.deviation(TC) < 3
    assert result.tc.error < 1e-3
    assert result.exponents["nu"].deviation(NU) < 3


def test_strong_corrections_are_covered():
    result = critscale.collapse(table(order, kappa=0.3, correction=2, noise=0.001))
    found = [result.tc, result.exponents["nu"], result.exponents["beta_over_nu"]]
    assert all(estimate.deviation(truth) < 3 for estimate, truth in zip(found, (TC, NU, 0.3), strict=True))
    assert result.exponents["beta_over_nu"].error < 0.1


def test_fixed_parameters_are_assumed_and_not_fitted():
    frame = table(order, kappa=0.3)
    free, fixed = critscale.collapse(frame, omega=1), critscale.collapse(frame, nu=NU, beta_over_nu=0.3, omega=1)
    assert [fixed.assumed[name] for name in ("nu", "beta_over_nu", "omega")] == [NU, 0.3, 1]
    assert not any(fixed.exponents.values())
    assert fixed.tc.error < free.tc.error


@pytest.mark.parametrize(("factor", "words"), [(0.1, "too small"), (4, "too large")])
def test_errors_that_do_not_match_the_scatter_are_noticed(factor, words):
    frame = table(ratio)
    result = critscale.collapse(frame.assign(err=factor * frame.err), dimensionless=True)
    assert words in result.warnings[0]
    assert result.tc.deviation(TC) < 3
    assert result.tc.error < 5e-3


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (table(ratio, span=(0.4, 1)), "do not cross"),
        (table(np.ones_like), "do not differ"),
        (table(ratio).query("L == 16"), "fewer than two sizes"),
    ],
)
def test_nothing_is_quoted_without_a_transition_in_range(frame, reason):
    result = critscale.collapse(frame, dimensionless=True)
    assert (result.tc, result.verdict) == (None, "undetermined")
    assert reason in result.warnings[0]


def test_names_files_and_carlo_results_give_one_answer(tmp_path):
    frame = table(ratio)
    expected = critscale.collapse(frame, dimensionless=True).tc.value
    named = frame.set_axis(["side", "heat", "a", "b"], axis=1)
    assert critscale.collapse(named, size="side", x="heat", y="a", err="b", dimensionless=True).tc.value == expected
    for size, part in frame.groupby("L"):
        np.savetxt(tmp_path / f"size{size}.dat", part[["T", "y", "err"]])
    tasks = [
        {
            "parameters": {"Lx": size, "Ly": size, "T": t, "sweeps": 10},
            "results": {"Energy": {"mean": -1, "error": 0.1}, "BinderRatio": {"mean": [y], "error": [error]}},
        }
        for size, t, y, error in frame.itertuples(index=False)
    ]
    (tmp_path / "job.results.json").write_text(json.dumps(tasks))
    assert critscale.collapse(tmp_path / "size{L}.dat", dimensionless=True).tc.value == pytest.approx(
        expected, abs=1e-7
    )
    assert critscale.collapse(tmp_path / "job.results.json").tc.value == pytest.approx(expected, abs=1e-7)


@settings(max_examples=4)
@given(st.integers(-8, 8), st.integers(-8, 8), st.sampled_from([-1, 1]))
def test_the_units_and_the_direction_of_a_table_do_not_matter(x_digits, y_digits, sign):
    frame, unit = table(ratio), sign * 10.0**x_digits
    scaled = frame.assign(T=unit * frame["T"], y=10.0**y_digits * frame.y, err=10.0**y_digits * frame.err)
    plain, other = (
        critscale.collapse(data.rename(columns={"T": "x"}), dimensionless=True).tc for data in (frame, scaled)
    )
    assert other.value / unit == pytest.approx(plain.value, abs=plain.error / 4)
    assert other.error / abs(unit) == pytest.approx(plain.error, rel=0.2)
