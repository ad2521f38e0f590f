"""A number with its error."""

import math
from dataclasses import dataclass, is_dataclass
from typing import Any

import numpy as np

from critscale.arrays import Floats


@dataclass(frozen=True)
class Estimate:
    """`statistical` is the noise of the samples, and `systematic` the choice of fit. It prints as 3.64096(12)."""

    value: float
    statistical: float
    systematic: float = 0.0

    @property
    def error(self) -> float:
        """One standard deviation, all included."""
        return math.hypot(self.statistical, self.systematic)

    @classmethod
    def from_replicates(cls, values: Floats) -> "Estimate":
        """Entry 0 is the value, and the others are its resampled replicates."""
        return cls(float(values[0]), float(np.std(values[1:])))

    def mapped(self, value: float, derivative: float) -> "Estimate":
        """The estimate of a function that has this value and derivative here."""
        return Estimate(value, abs(derivative) * self.statistical, abs(derivative) * self.systematic)

    def reciprocal(self) -> "Estimate":
        """With the error of its wider side, as it is two errors from the value."""
        size = abs(self.value)
        return self.mapped(1 / self.value, 1 / (size * max(size - 2 * self.error, size / 2)))

    def deviation(self, other: float, other_error: float = 0.0) -> float:
        """How many errors lie between this and another number."""
        return abs(self.value - other) / math.hypot(self.error, other_error)

    def to_json(self) -> dict[str, float]:
        return {
            "value": self.value,
            "error": self.error,
            "statistical": self.statistical,
            "systematic": self.systematic,
        }

    def __repr__(self) -> str:
        if not 0 < self.error < math.inf:
            return f"{self.value:.8g}"
        decimals = 1 - math.floor(math.log10(float(f"{self.error:.1e}")))
        if decimals <= 0:
            return f"{round(self.value, decimals):.0f}({round(self.error, decimals):.0f})"
        error = f"{self.error:.1f}" if decimals == 1 else f"{self.error * 10**decimals:.0f}"
        return f"{self.value:.{decimals}f}({error})"


def plain(value: Any) -> Any:
    """For JSON: with every estimate and record in it as a dictionary."""
    if isinstance(value, Estimate):
        return value.to_json()
    if is_dataclass(value):
        return plain(vars(value))
    if isinstance(value, dict):
        return {key: plain(entry) for key, entry in value.items()}
    return [plain(entry) for entry in value] if isinstance(value, list) else value
