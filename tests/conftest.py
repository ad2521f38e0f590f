import hashlib
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

# Numba's cache does not notice a changed helper in another file, so each state of the kernels gets its own.
SOURCES = sorted(path for path in (Path(__file__).parents[1] / "src").rglob("*.py") if "njit" in path.read_text())
DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in SOURCES)).hexdigest()[:16]
os.environ["NUMBA_CACHE_DIR"] = str(Path(tempfile.gettempdir()) / f"critscale-kernels-{DIGEST}")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    """A study that never comes to quote a Tc fails its test within seconds, and not after minutes."""
    monkeypatch.setattr("critscale.study.budget.PATIENCE", 8.0)
