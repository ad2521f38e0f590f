"""One problem of the calibration."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Case:
    """What is given to a command, and the truth that its result is held against."""

    label: str
    command: str
    given: Any
    options: dict[str, Any]
    tc: float
    exponents: dict[str, float] = field(default_factory=dict)
    tc_error: float = 0.0
    continuous: bool = True


def exponents_of(universality) -> dict[str, float]:
    return {"nu": universality.nu, "beta_over_nu": universality.beta_over_nu}


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
