"""`train`: the one-parameter classifier, from a system, from the Landau free energy or from users' samples."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from time import monotonic

import numpy as np

from critscale.arrays import Floats
from critscale.classifiers.landau import landau_threshold
from critscale.classifiers.one_parameter import KIND, Classifier, Training
from critscale.classifiers.threshold import Learned
from critscale.data.roles import Columns
from critscale.data.series import Data, read_series
from critscale.errors import CritscaleError
from critscale.models.catalogue import as_model
from critscale.models.universality import WINDOW_PRIOR, Scaling
from critscale.names import unknown
from critscale.scaling.exponents import fit_power
from critscale.stats.estimate import Estimate
from critscale.stats.replicates import spread
from critscale.study import settings
from critscale.study.budget import Budget
from critscale.study.study import Progress
from critscale.study.train_on_data import learn_from_data
from critscale.study.train_on_system import learn_from_system
from critscale.systems.catalogue import SystemLike, as_magnet, names_a_system
from critscale.systems.known import known_tc

LANDAU_SIZES = [10**power for power in range(4, 9)]
LANDAU_WINDOW = (0.5, 1.5)
QUADRATURE_ERROR = 1e-9


def train(
    source: SystemLike | Data,
    *,
    tc: float | None = None,
    kind: str = KIND,
    model: str = "ising",
    sizes: Iterable[int] | None = None,
    window: Sequence[float] | None = None,
    time: float | str | None = None,
    columns: Columns = None,
    dim: int | None = None,
    temperatures: str | Path | None = None,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    overhead: float = 0.0,
) -> Classifier:
    """Train a classifier on samples that are labelled ordered below `tc` and disordered above.

    Args:
        source: A system, "landau", or data as `analyze` takes them (with `columns`, `dim` and `temperatures`).
        tc: The labels' boundary. A built-in system with a known Tc needs none.
        window: The training temperatures' range. By default it follows each size's measured width.
        time: Wall time for sampling a system. The default is a minute.
    """
    budget = Budget.of(time, None, monotonic())
    budget.reserve = overhead + 0.2
    if kind.lower() != KIND:
        raise unknown("kind of classifier", kind, [KIND])
    model, sizes = as_model(model).name, settings.size_list(sizes)
    if sizes and len(sizes) < 2:
        raise CritscaleError("The sizes have one entry, and an exponent needs two. Add a larger size.")
    tc = None if tc is None else settings.positive(tc, "Tc", "2.269")
    if isinstance(source, str) and source.strip().lower() == "landau":
        if tc not in (None, 1):
            raise CritscaleError("The Landau free energy has Tc = 1; leave out --tc.")
        return _train_landau(sizes or LANDAU_SIZES, _checked(window, 1.0) or LANDAU_WINDOW)
    if names_a_system(source):
        system, seed = as_magnet(source, model, sizes=sizes), settings.seed_or_fresh(seed)
        tc = _labels(tc or known_tc(system), system.name, "tc")
        learned = learn_from_system(system, tc, sizes, _checked(window, tc), budget, seed, workers, scheduler, progress)
        name, identity, notes = system.name, system.identity(), system.notes()
        scaling = system.scaling
    else:
        tc, seed = _labels(tc, "these data", "analyze"), None
        dataset = read_series(source, columns, dim, temperatures)
        learned, notes = learn_from_data(dataset, tc, sizes, _checked(window, tc))
        name, identity, scaling = dataset.name, {}, as_model(model).scaling(dataset.dimension)
    if len(learned) < 2:
        raise CritscaleError(
            f"A threshold was found at {len(learned)} size(s), and an exponent needs two; check that Tc = {tc:g} is "
            "right, and that two sizes have samples on both sides of it."
        )
    known = scaling.universality
    name_of_class, nu = (known.name, known.nu) if known else (None, None)
    windows = [list(entry.window) for entry in learned]
    training = Training(name, identity, model, scaling.dimension, name_of_class, nu, tc, windows, seed, notes)
    return _fitted(learned, scaling, training)


def _labels(tc: float | None, name: str, command: str) -> float:
    if tc is None:
        raise CritscaleError(
            f"No Tc is known for {name}, and labels need one; find it with critscale {command}, and give --tc."
        )
    return tc


def _checked(window: Sequence[float] | None, tc: float) -> tuple[float, float] | None:
    if window is None:
        return None
    if len(window) != 2 or not 0 < window[0] < tc < window[1] < np.inf:
        raise CritscaleError(
            f"The window must be two positive temperatures around Tc; give it like {0.8 * tc:.3g},{1.2 * tc:.3g}."
        )
    return float(window[0]), float(window[1])


def _fitted(learned: list[Learned], scaling: Scaling, training: Training) -> Classifier:
    thresholds: Floats = np.array([entry.threshold for entry in learned])
    lengths = np.array([scaling.length(entry.size) for entry in learned])
    logarithms = np.log(thresholds[:, :1]) + thresholds / thresholds[:, :1] - 1
    # A window that is even in T is slightly uneven in the scaling variable, by a share that follows its width.
    widths = [entry.window[1] - entry.window[0] for entry in learned]
    narrowing = -np.polyfit(np.log(lengths), np.log(widths), 1)[0]
    average = fit_power(logarithms, lengths, scaling, also=(max(narrowing, 0.25), WINDOW_PRIOR))
    power, amplitude = average.estimate(0), average.estimate(1)
    eps_0 = float(np.exp(amplitude.value))
    if average.p_value < 1e-4:
        training.notes.append("The thresholds follow no power of the size. Check the labels' Tc with critscale tc.")
    return Classifier(
        [entry.size for entry in learned], thresholds[:, 0].tolist(), spread(thresholds).tolist(),
        amplitude.mapped(eps_0, eps_0), power.mapped(-power.value, 1), training,
    )  # fmt: skip


def _train_landau(sizes: list[int], window: tuple[float, float]) -> Classifier:
    """There is no noise. The errors are how far the two largest sizes alone would move the fit."""
    thresholds = [landau_threshold(size, window) for size in sizes]
    (power, amplitude), last = (
        np.polyfit(np.log(sizes[part]), np.log(thresholds[part]), 1) for part in (np.s_[:], np.s_[-2:])
    )
    errors = np.hypot(last - (power, amplitude), QUADRATURE_ERROR)
    eps_0 = float(np.exp(amplitude))
    training = Training(
        "landau", {"name": "landau"}, "ising", None, "mean field", 2.0, 1.0, [list(window)] * len(sizes)
    )
    return Classifier(
        sizes, thresholds, [QUADRATURE_ERROR * threshold for threshold in thresholds],
        Estimate(eps_0, 0.0, eps_0 * float(errors[1])), Estimate(float(-power), 0.0, float(errors[0])), training,
    )  # fmt: skip
