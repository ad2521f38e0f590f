"""Critical temperatures and exponents of spin models, with error bars that hold."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from critscale.errors import CritscaleError
from critscale.version import __version__

if TYPE_CHECKING:
    from critscale.classifiers.classifier import Classifier, load_classifier
    from critscale.io.density import DensityOfStates
    from critscale.stats.estimate import Estimate
    from critscale.study.account import Account
    from critscale.study.analyze import analyze
    from critscale.study.collapse import collapse
    from critscale.study.dos import dos
    from critscale.study.find import find_tc, replay
    from critscale.study.inspect import inspect
    from critscale.study.paper import paper
    from critscale.study.result import Result
    from critscale.study.sample import Series, sample
    from critscale.study.stored import status
    from critscale.study.training.explain import Explanation, explain
    from critscale.study.training.labels import confusion
    from critscale.study.training.train import train

# Imported on first use, so that --help does not wait for Numba.
_HOMES = {
    "Account": "study.account",
    "Classifier": "classifiers.classifier",
    "DensityOfStates": "io.density",
    "Estimate": "stats.estimate",
    "Explanation": "study.training.explain",
    "Result": "study.result",
    "Series": "study.sample",
    "analyze": "study.analyze",
    "collapse": "study.collapse",
    "confusion": "study.training.labels",
    "dos": "study.dos",
    "explain": "study.training.explain",
    "find_tc": "study.find",
    "inspect": "study.inspect",
    "load_classifier": "classifiers.classifier",
    "paper": "study.paper",
    "replay": "study.find",
    "sample": "study.sample",
    "status": "study.stored",
    "train": "study.training.train",
}

__all__ = [
    "Account",
    "Classifier",
    "CritscaleError",
    "DensityOfStates",
    "Estimate",
    "Explanation",
    "Result",
    "Series",
    "__version__",
    "analyze",
    "collapse",
    "confusion",
    "dos",
    "explain",
    "find_tc",
    "inspect",
    "load_classifier",
    "paper",
    "replay",
    "sample",
    "status",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'critscale' has no attribute {name!r}")
    return getattr(import_module(f"critscale.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
