"""The paper's experiment on small files: 100 configurations at each of 100 temperatures, and no energies."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from measure import print_table

import critscale

SIZES = (10, 20, 30, 40)
TRIANGULAR_TC = 3.6409569


def write(folder: Path, name: str, low: float, high: float, seed: int) -> Path:
    grid = np.linspace(low, high, 100)
    for size in SIZES:
        draws = (
            critscale.sample(name, size=size, temperature=t, samples=500, spins=True, seed=1000 * seed + n).spins[::5]
            for n, t in enumerate(grid)
        )
        np.savez(
            folder / f"{name}_{size}.npz", X=np.concatenate(list(draws)), T=np.repeat(grid, 100).astype(np.float32)
        )
    return folder / f"{name}_{{L}}.npz"


def row(seed: int) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        classifier = critscale.train(write(Path(scratch), "square", 1.0, 3.5, seed), tc=2.269185)
        result = critscale.analyze(write(Path(scratch), "triangular", 2.5, 5.0, seed), classifier=classifier)
    own = result.estimators["classifier"]
    z = f"{(own.tc.value - TRIANGULAR_TC) / own.tc.error:+.1f}" if own else ""
    return [str(seed), str(classifier.beta_over_nu), str(own and own.tc), z, str(result.tc), result.transfer]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    header = ["seed", "learned beta/nu", "classifier's Tc", "z", "headline", "transfer"]
    print_table(header, map(row, range(1, parser.parse_args().repeats + 1)))
