"""Check with two real wheels that pip's upgrade leaves no old kernel in use, and that first compilations may race.

The second wheel differs in one function that the kernels call from another file. Everything is installed in scratch
folders. Building the wheels needs a package index. Give a source tree to check that one instead of this.
"""

import os
import shutil
import site
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

SAMPLE = "import critscale; print(critscale.sample('square', size=16, temperature=2.3, model='{}', seed=1).m.sum())"
MODELS = ("ising", "potts:q=3", "xy")
CHANGED = """

@njit(inline="always")
def draw_below(lanes, bound):
    return uint64(draw(lanes, 0) % uint64(bound))
"""
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "NUMBA_CACHE_DIR")}


def run(*command: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True, env=ENVIRONMENT).strip()


def wheel(source: Path, folder: Path, addition: str) -> Path:
    shutil.copytree(source / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(source / name, folder)
    with (folder / "src/critscale/sampling/streams.py").open("a") as stream:
        stream.write(addition)
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, folder)
    return next(folder.glob("*.whl"))


def environment(folder: Path) -> Path:
    """Return the Python of a new environment, which borrows this one's dependencies."""
    venv.create(folder)
    python = folder / "bin/python"
    packages = Path(run(python, "-c", "import site; print(site.getsitepackages()[0])"))
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    return python


def install(python: Path, built: Path) -> None:
    """The first install must leave the borrowed environment's own critscale alone."""
    mode = "--force-reinstall" if list(python.parents[1].rglob("critscale-*.dist-info")) else "--ignore-installed"
    run(python, "-m", "pip", "install", "--quiet", "--no-deps", mode, built)


def samples(python: Path) -> list[str]:
    """Sample all models at once, each in a process of its own."""
    commands = ([str(python), "-c", SAMPLE.format(model)] for model in MODELS)
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT) for command in commands]
    return [process.communicate()[0].strip() or "crashed" for process in processes]


def main(source: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        old, new = wheel(source, scratch / "old", ""), wheel(source, scratch / "new", CHANGED)
        upgraded, fresh = environment(scratch / "upgraded"), environment(scratch / "fresh")
        install(upgraded, old)
        before, cached = samples(upgraded), samples(upgraded)
        install(upgraded, new)
        install(fresh, new)
        after, wanted = samples(upgraded), samples(fresh)
    print(f"first wheel: {before}\nfrom its cache: {cached}\nupgraded: {after}\nsecond wheel alone: {wanted}")
    differ = all(first != second for first, second in zip(before, wanted, strict=True))
    if not (differ and cached == before and after == wanted and "crashed" not in before + wanted):
        sys.exit("The upgraded environment does not run the second wheel's kernels.")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1])
