"""Critical temperatures and exponents of spin models, with error bars that hold."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from critscale.errors import CritscaleError
from critscale.version import __version__

if TYPE_CHECKING:
    from critscale.classifiers.one_parameter import Classifier, load_classifier
    from critscale.stats.estimate import Estimate
    from critscale.study.analyze import analyze
    from critscale.study.collapse import collapse
    from critscale.study.find import find_tc, replay
    from critscale.study.inspect import inspect
    from critscale.study.result import Result
    from critscale.study.sample import Series, sample
    from critscale.study.stored import status
    from critscale.study.train import train

# Imported on first use, so that --help does not wait for Numba.
_HOMES = {
    "Classifier": "classifiers.one_parameter",
    "Estimate": "stats.estimate",
    "Result": "study.result",
    "Series": "study.sample",
    "analyze": "study.analyze",
    "collapse": "study.collapse",
    "find_tc": "study.find",
    "inspect": "study.inspect",
    "load_classifier": "classifiers.one_parameter",
    "replay": "study.find",
    "sample": "study.sample",
    "status": "study.stored",
    "train": "study.train",
}

__all__ = [
    "Classifier", "CritscaleError", "Estimate", "Result", "Series", "__version__", "analyze", "collapse",
    "find_tc", "inspect",
    "load_classifier", "replay", "sample", "status", "train",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'critscale' has no attribute {name!r}")
    return getattr(import_module(f"critscale.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
