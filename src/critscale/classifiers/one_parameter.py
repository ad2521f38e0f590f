"""The one-parameter classifier of Kim and Kim (2021), and the file that holds it.

Its input weights are +1/N and -1/N, and its two hidden neurons share the bias -eps. So it says "ordered"
when abs(m) > eps. Training makes eps a power of the size.
"""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from critscale.arrays import Floats
from critscale.errors import CritscaleError
from critscale.files import claim_file, write_whole
from critscale.models.universality import Scaling
from critscale.stats.estimate import Estimate
from critscale.version import __version__

KIND = "one-parameter"
KERNELS = ("smooth", "step")
FORMAT = "critscale classifier"
FORMAT_VERSION = 1


def output(abs_m: Floats, threshold: float, kernel: str, sites: int) -> Floats:
    """The probability of the ordered phase, which is one half at the threshold.

    The step rises across one spacing of m, so that a mean output does not jump as the threshold moves.
    """
    if kernel == "step":
        return np.clip(0.5 + (abs_m - threshold) * (sites / 2), 0, 1)
    return 1 - np.exp2(-np.square(np.square(abs_m / threshold)))


@dataclass(frozen=True)
class Training:
    """What a classifier learned from."""

    source: str
    identity: dict[str, Any]
    model: str
    dimension: int | None
    universality: str | None
    nu: float | None
    """Of that universality class."""
    tc: float
    """Assumed: it made the labels."""
    windows: list[list[float]]
    seed: int | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Classifier:
    """The threshold is eps_0 length^(-beta_over_nu), both fitted to the thresholds learned at `sizes`."""

    sizes: list[int]
    thresholds: list[float]
    threshold_errors: list[float]
    eps_0: Estimate
    beta_over_nu: Estimate
    training: Training
    kind: str = KIND

    @property
    def scaling(self) -> Scaling:
        return Scaling(self.training.dimension, None)

    def threshold(self, size: int) -> float:
        return self.eps_0.value * self.scaling.length(size) ** -self.beta_over_nu.value

    def __call__(self, spins: Floats, size: int, kernel: str = "step") -> Floats:
        """The output for configurations of +1 and -1, one along each entry of the first axis."""
        rows = np.reshape(spins, (len(spins), -1))
        return output(np.abs(rows.mean(axis=1)), self.threshold(size), kernel, rows.shape[1])

    def summary(self) -> dict[str, Any]:
        learned = zip(self.sizes, self.thresholds, self.threshold_errors, strict=True)
        return {
            "kind": self.kind,
            "trained_on": self.training.source,
            "Tc (assumed, for the labels)": f"{self.training.tc:.10g}",
            "eps0 (fitted)": self.eps_0,
            "beta/nu (fitted)": self.beta_over_nu,
            "thresholds (fitted)": [
                {"size": size, "threshold": Estimate(value, error)} for size, value, error in learned
            ],
            "notes": self.training.notes,
        }

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "version": __version__,
            **asdict(self),
            "explained": [1.0] * len(self.sizes),  # this kind sees nothing but abs(m)
            "eps_0": self.eps_0.to_json(),
            "beta_over_nu": self.beta_over_nu.to_json(),
            "assumed": {"training_tc": self.training.tc},
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Classifier":
        eps_0, exponent = (
            Estimate(*(float(fields[name][part]) for part in ("value", "statistical", "systematic")))
            for name in ("eps_0", "beta_over_nu")
        )
        training = Training(**fields["training"])
        numbers = [eps_0.value, eps_0.error, exponent.value, exponent.error, training.tc, training.nu or 1]
        if fields["kind"] != KIND or not all(map(math.isfinite, [*numbers, training.dimension or 1])):
            raise ValueError
        return cls(fields["sizes"], fields["thresholds"], fields["threshold_errors"], eps_0, exponent, training)

    def save(self, path: str | Path) -> None:
        claim_classifier_file(Path(path))
        write_whole(Path(path), json.dumps(self.to_json(), indent=2).encode())


def claim_classifier_file(path: Path) -> None:
    claim_file(path, _is_classifier_file)


def _is_classifier_file(path: Path) -> bool:
    with path.open("rb") as stream:
        return f'"format": "{FORMAT}"'.encode() in stream.read(100)


def load_classifier(path: str | Path) -> Classifier:
    """Read a file that `critscale train` or `Classifier.save` wrote."""
    try:
        fields = json.loads(Path(path).read_bytes())
        if fields["format"] == FORMAT and fields["format_version"] > FORMAT_VERSION:
            raise CritscaleError(f"{path} comes from a newer critscale; upgrade to read it.")
        return Classifier.from_json(fields)
    except OSError as error:
        raise CritscaleError(f"Cannot read the classifier {path} ({error.strerror}); check the path.") from None
    except (ValueError, KeyError, TypeError):
        raise CritscaleError(f"{path} is not a whole classifier file; make one with critscale train.") from None
