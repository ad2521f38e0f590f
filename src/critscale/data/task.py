"""The unit of sampling work."""

from dataclasses import dataclass, replace

PILOT_CHAINS = 2**40
"""The chains of the search for the window are numbered from here, and never enter an estimate."""
EXAMPLE_CHAINS = 2**41
"""And from here those that make examples for a classifier."""
BOX_CHAINS = 2**42
"""And from here those that measure the correlation lengths."""


@dataclass(frozen=True)
class Task:
    """Whole chains at one size and temperature, numbered from `first_chain`.

    Each warms up, discards `burn_in` measurements and keeps `samples`. With the run's seed, a task determines
    its samples. `reach` is how far in 1/T they will be reweighted; None leaves that to their own energies.
    """

    size: int
    temperature: float
    first_chain: int
    chains: int
    samples: int
    burn_in: int
    reach: float | None = None

    @property
    def is_pilot(self) -> bool:
        return self.first_chain >= PILOT_CHAINS

    @property
    def chain_numbers(self) -> range:
        return range(self.first_chain, self.first_chain + self.chains)

    def split(self, parts: int) -> list["Task"]:
        edges = [self.chains * part // parts for part in range(parts + 1)]
        return [
            replace(self, first_chain=self.first_chain + edges[part], chains=edges[part + 1] - edges[part])
            for part in range(parts)
        ]


@dataclass(frozen=True)
class Round:
    """Work that is planned at one time: each order is cut into its number of parts."""

    orders: tuple[Task, ...]
    parts: tuple[int, ...]

    def tasks(self) -> list[Task]:
        """Interleaved, so that a round cut short keeps its proportions, and ends on its smallest tasks."""
        placed = [
            ((index + 0.5 * (parts > 4)) / parts, -order.size, task.first_chain, task)
            for order, parts in zip(self.orders, self.parts, strict=True)
            for index, task in enumerate(order.split(parts))
        ]
        return [entry[-1] for entry in sorted(placed, key=lambda entry: entry[:-1])]

    def to_json(self) -> list[dict[str, float]]:
        return [vars(order) | {"parts": parts} for order, parts in zip(self.orders, self.parts, strict=True)]

    @classmethod
    def from_json(cls, rows: list[dict]) -> "Round":
        orders = (Task(**{key: value for key, value in row.items() if key != "parts"}) for row in rows)
        return cls(tuple(orders), tuple(row["parts"] for row in rows))
