"""Observables of finite systems that are known exactly, as functions of the size and the control parameter."""

import numpy as np
from scipy.linalg import toeplitz
from scipy.special import gammaln, softmax

SQUARE_TC = 2 / np.log(1 + np.sqrt(2))


def _ring_modes(size: int, field: float, shift: float = 0.5):
    """The wave numbers and energies of the fermions of the transverse-field Ising ring."""
    k = 2 * np.pi * (np.arange(size) + shift) / size
    return k, 2 * np.sqrt(1 + field**2 - 2 * field * np.cos(k))


def ring_gap(size: int, field: float) -> float:
    even, odd = _ring_modes(size, field)[1], _ring_modes(size, field, 0.0)[1]
    return (even.sum() - odd.sum()) / 2 + 2 * max(field - 1, 0)


def open_chain_gap(size: int, field: float) -> float:
    return 2 * np.linalg.svd(field * np.eye(size) + np.eye(size, k=1), compute_uv=False)[-1]


def ring_order(size: int, field: float) -> float:
    """The root of the mean squared magnetisation, from the Toeplitz determinants of the correlations."""
    k, energy = _ring_modes(size, field)
    steps = np.arange(-size, size + 1)[:, None]
    pairs = np.mean(2 * (np.cos(k * steps) - field * np.cos(k * (steps + 1))) / energy, axis=1)
    matrix = toeplitz(pairs[size:-1], pairs[size:0:-1])
    correlations = np.array([np.linalg.det(matrix[:r, :r]) for r in range(size // 2 + 1)])
    return np.sqrt(correlations[np.minimum(np.arange(size), size - np.arange(size))].mean())


def ring_fidelity(size: int, field: float) -> float:
    """The fidelity susceptibility per site."""
    k, energy = _ring_modes(size, field)
    return np.sum(2 * np.sin(k) ** 2 / energy**4) / size


def _transfer_levels(size: int, temperature: float) -> np.ndarray:
    """Onsager's gamma for the waves 0 to 2 size - 1. The first one changes its sign at Tc."""
    k = 1 / temperature
    gamma = np.arccosh(np.maximum(np.cosh(2 * k) / np.tanh(2 * k) - np.cos(np.pi * np.arange(2 * size) / size), 1))
    gamma[0] = 2 * k + np.log(np.tanh(k))
    return gamma


def strip_length(size: int, temperature: float) -> float:
    """The width of a square Ising strip over its correlation length."""
    gamma = _transfer_levels(size, temperature)
    return size * (gamma[1::2].sum() - gamma[::2].sum()) / 2


def torus_heat(size: int, temperature: float) -> float:
    """The specific heat of the square Ising torus, from Kaufman's partition function."""

    def log_z(beta: float) -> float:
        half = size * _transfer_levels(size, 1 / beta) / 2
        logs = [np.logaddexp(part, -part).sum() for part in (half[1::2], half[::2])]
        parts = [
            np.exp(log - logs[0]) * (1 + np.tanh(part).prod())
            for log, part in zip(logs, (half[1::2], half[::2]), strict=True)
        ]
        return size**2 / 2 * np.log(2 * np.sinh(2 * beta)) + logs[0] + np.log(sum(parts))

    beta, step = 1 / temperature, 2e-3 / size
    return beta**2 * (log_z(beta + step) - 2 * log_z(beta) + log_z(beta - step)) / (step * size) ** 2


def curie_weiss(nodes: int, temperature: float) -> dict[str, float]:
    up = np.arange(nodes + 1)
    m = 2 * up / nodes - 1
    chances = softmax(nodes * m**2 / (2 * temperature) - gammaln(up + 1) - gammaln(nodes - up + 1))
    first, second, fourth = (chances @ np.abs(m) ** power for power in (1, 2, 4))
    return {"U": 1 - fourth / (3 * second**2), "m": first, "chi": nodes * (second - first**2) / temperature}
