"""What the spins sit on: lattices as unit-cell data, and random graphs."""
