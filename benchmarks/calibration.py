"""Do the error bars hold? Short runs on random systems with known answers, each with a seed of its own."""

import argparse
import csv
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from families import FAMILIES
from matplotlib import rc_context
from matplotlib.figure import Figure
from measure import print_table
from scipy.stats import norm

import critscale
from critscale.report.figures import STYLE

ESTIMATES = ("Tc", "Binder's Tc", "nu", "beta/nu")


def run(job: tuple[int, str, float]) -> dict:
    """(estimate - truth) / error for each estimate; NaN where none is quoted."""
    seed, family, seconds = job
    case = FAMILIES[family](np.random.default_rng(seed))
    result = critscale.find_tc(case.system, model=case.model, time=seconds, workers=1, seed=seed)
    binder = result.estimators["binder"]
    found = (result.tc, binder and binder.tc, result.exponents["nu"], result.exponents["beta_over_nu"])
    truths = (case.tc, case.tc, case.universality.nu, case.universality.beta_over_nu)
    z = [
        (estimate.value - truth) / np.hypot(estimate.error, doubt) if estimate else np.nan
        for estimate, truth, doubt in zip(found, truths, (case.tc_error, case.tc_error, 0, 0), strict=True)
    ]
    about = {
        "family": family,
        "system": case.system.name,
        "model": case.model,
        "seed": seed,
        "transfer": result.transfer,
    }
    return about | dict(zip(ESTIMATES, z, strict=True))


def column(runs: list[dict], family: str, name: str) -> np.ndarray:
    z = np.array([entry[name] for entry in runs if family in (entry["family"], "all")])
    return z[np.isfinite(z)]


def plot(runs: list[dict], path: Path) -> None:
    with rc_context(STYLE):
        figure = Figure(figsize=(7.5, 2.8), layout="constrained")
        panels = figure.subplots(1, 3, sharey=True)
        for axes, (name, label) in zip(
            panels, {"Tc": "$T_c$", "nu": r"$\nu$", "beta/nu": r"$\beta/\nu$"}.items(), strict=True
        ):
            for family in FAMILIES:
                axes.hist(
                    column(runs, family, name), np.arange(-4.25, 4.3, 0.5), density=True, histtype="step", label=family
                )
            x = np.linspace(-4.25, 4.25, 200)
            axes.plot(x, norm.pdf(x), color="0.3", ls="--", lw=0.8, label="unit normal")
            axes.set_xlabel(f"{label}: (estimate $-$ truth) / error")
        panels[0].set_ylabel("density")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
        figure.savefig(path, dpi=150)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=80, help="in each family")
    parser.add_argument("--seconds", type=float, default=4.0, help="of one core, for each run")
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--csv", type=Path, help="a file for every run's deviations")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    jobs = [
        (arguments.first_seed + n, family, arguments.seconds) for n, family in enumerate([*FAMILIES] * arguments.runs)
    ]
    jobs = [job for job in jobs if job[1] in arguments.families]
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        runs = list(pool.map(run, jobs))
    if arguments.csv:
        with arguments.csv.open("w", newline="") as stream:
            writer = csv.DictWriter(stream, list(runs[0]))
            writer.writeheader()
            writer.writerows(runs)
    rows = []
    for name in ESTIMATES:
        for family in [*arguments.families, "all"]:
            z = column(runs, family, name)
            figures = (
                f"{np.mean(np.abs(z) < 2):.1%}",
                str(np.sum(np.abs(z) > 4)),
                f"{np.sqrt(np.mean(z**2)):.2f}",
                f"{z.mean():+.2f}",
            )
            rows.append([name, family, str(len(z)), *figures])
    print_table(["estimate", "family", "quoted", "within 2 errors", "beyond 4", "rms z", "mean z"], rows)
    print(
        f"The class was wrongly rejected in {sum(entry['transfer'] == 'fails' for entry in runs)} of {len(runs)} runs."
    )
    if arguments.plot:
        plot(runs, arguments.plot)


if __name__ == "__main__":
    main()
