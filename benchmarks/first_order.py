"""Do the errors hold at first-order transitions? Short runs of the Potts model, whose Tc and latent heat are exact."""

import argparse
import itertools
import os
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from measure import print_table

import critscale
from critscale.systems.catalogue import as_magnet
from critscale.systems.known import known_tc

STATES = (6, 7, 8, 10, 12, 15)


def square_latent_heat(q: int) -> float:
    """Baxter's."""
    theta = np.arccosh(np.sqrt(q) / 2)
    return 2 * (1 + q**-0.5) * np.tanh(theta / 2) * np.prod(np.tanh(theta * np.arange(1, 200)) ** 2)


def run(job: tuple[int, tuple[int, int], float]) -> list[str]:
    seed, (q, _), seconds = job
    result = critscale.find_tc("square", model=f"potts:q={q}", time=seconds, workers=1, seed=seed)
    truths = known_tc(as_magnet("square", f"potts:q={q}")), square_latent_heat(q)
    cells = [
        f"{found}, z = {(found.value - truth) / found.error:+.1f}" if found else ""
        for found, truth in zip((result.tc, result.latent_heat), truths, strict=True)
    ]
    return [str(q), result.verdict, *cells]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="for each q")
    parser.add_argument("--seconds", type=float, default=12.0, help="of one core, for each run")
    parser.add_argument("--first-seed", type=int, default=1)
    arguments = parser.parse_args()
    cases = enumerate(itertools.product(STATES, range(arguments.runs)), arguments.first_seed)
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        rows = pool.map(run, [(seed, case, arguments.seconds) for seed, case in cases])
        print_table(["q", "verdict", "Tc", "latent heat"], rows)
