"""The `name:key=value,key=value` notation of systems and models."""

import math
from collections.abc import Iterable, Mapping
from difflib import get_close_matches

from critscale.errors import CritscaleError

LARGEST = 1e6
"""No parameter of a system or a model is larger than this in size. Far beyond it, sums of energies overflow."""


def split_name(text: str) -> tuple[str, str]:
    """The lower-case name, and whatever follows its colon."""
    name, _, rest = text.strip().lower().partition(":")
    return name.strip(), rest.strip()


def parameters(name: str, text: str, defaults: Mapping[str, float]) -> dict[str, float]:
    """The defaults, overridden by `key=value` pairs. A key whose default is an int takes whole numbers."""
    example = ",".join(f"{key}={value:g}" for key, value in defaults.items())
    usage = f"write it like {name}:{example}" if defaults else f"write just {name}"
    given: dict[str, float] = {}
    for pair in filter(None, (part.strip() for part in text.split(","))):
        key, _, number = (part.strip() for part in pair.partition("="))
        if key not in defaults or key in given:
            raise CritscaleError(f"{name} cannot take {pair!r}; {usage}.")
        try:
            value = float(number)
        except ValueError:
            value = math.nan
        whole = isinstance(defaults[key], int)
        if not math.isfinite(value) or (whole and not value.is_integer()):
            raise CritscaleError(f"{key} must be a {'whole ' if whole else ''}number, not {number!r}; {usage}.")
        if abs(value) > LARGEST:
            raise CritscaleError(f"{key} must lie between {-LARGEST:g} and {LARGEST:g}; {usage}.")
        given[key] = int(value) if whole else value
    return {**defaults, **given}


def unknown(kind: str, name: str, choices: Iterable[str]) -> CritscaleError:
    """The error for a name that is not among the choices."""
    names = list(choices)
    close = get_close_matches(name, names, n=1)
    remedy = f"did you mean {close[0]}?" if close else f"choose from {', '.join(names)}."
    return CritscaleError(f"There is no {kind} called {name!r}; {remedy}")
