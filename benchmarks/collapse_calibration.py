"""`collapse` on synthetic tables, half of them with strong corrections to scaling."""

import argparse
import time

import numpy as np
import pandas as pd
from measure import print_table

import critscale

SIZES = ([16, 32, 64], [16, 24, 32, 48, 64], [16, 24, 40, 64])
SHAPES = {
    "Binder": lambda x: 0.667 / (1 + np.exp(x - 1.2)),
    "order parameter": lambda x: np.logaddexp(0, -2 * x) ** 0.35 / 2 + 0.25 / np.hypot(2, x),
    "susceptibility": lambda x: 0.1 + (1 + (x - 0.5) ** 2) ** -0.8,
}


def table(rng: np.random.Generator, corrected: bool) -> tuple[pd.DataFrame, dict[str, float]]:
    shape = str(rng.choice(list(SHAPES)))
    kappa = {"Binder": 0.0, "order parameter": rng.uniform(0.1, 0.55), "susceptibility": -rng.uniform(1.5, 2)}[shape]
    truth = {"tc": rng.uniform(0.5, 5), "nu": rng.uniform(0.6, 1.4), "beta_over_nu": kappa}
    noise, count, span = 10 ** rng.uniform(-2.8, -2), rng.integers(12, 30), rng.uniform(2.5, 5)
    shared_grid, middle = rng.random() < 0.5, rng.uniform(-0.2, 0.2)
    amplitude, omega = [(2, 1.0), (-1.5, 1.0), (0.8, 0.8), (8, 1.75)][rng.integers(4)]
    frames = []
    for size in SIZES[rng.integers(len(SIZES))]:
        gain = size ** (1 / truth["nu"])
        t = (np.linspace(-1, 1, count) + middle) * span / (48 ** (1 / truth["nu"]) if shared_grid else gain)
        y = size**-kappa * SHAPES[shape](t * gain) * (1 + corrected * amplitude * size**-omega)
        error = noise * (np.abs(y) + 0.2 * np.abs(y).max())
        frames.append(pd.DataFrame({"L": size, "T": truth["tc"] * (1 + t), "y": rng.normal(y, error), "err": error}))
    return pd.concat(frames), truth


def deviations(seed: int, number: int) -> list[float]:
    """(estimate - truth) / error for Tc, nu and beta/nu; NaN where none is quoted."""
    frame, truth = table(np.random.default_rng([seed, number]), corrected=number % 2 == 1)
    result = critscale.collapse(frame, dimensionless=truth["beta_over_nu"] == 0)
    found = {"tc": result.tc, **result.exponents}
    return [(found[name].value - value) / found[name].error if found[name] else np.nan for name, value in truth.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments, started = parser.parse_args(), time.monotonic()
    z = np.array([deviations(arguments.seed, number) for number in range(arguments.tables)])
    rows = []
    for label, half in (("clean", z[::2]), ("corrected", z[1::2]), ("all", z)):
        for name, column in zip(("Tc", "nu", "beta/nu"), half.T, strict=True):
            quoted = column[np.isfinite(column)]
            figures = (
                f"{np.mean(np.abs(quoted) < 2):.0%}",
                f"{np.sqrt(np.mean(quoted**2)):.2f}",
                f"{np.abs(quoted).max():.1f}",
            )
            rows.append([label, name, str(len(quoted)), *figures])
    print_table(["tables", "estimate", "quoted", "within 2 errors", "rms z", "worst z"], rows)
    print(f"{(time.monotonic() - started) / arguments.tables:.2f} s a table")


if __name__ == "__main__":
    main()
