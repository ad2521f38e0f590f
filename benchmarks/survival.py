"""Kill a stored run at random moments, and compare its end with that of a run that was left alone."""

import argparse
import json
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import critscale


def command(folder: Path, error: float) -> list[str]:
    return [
        sys.executable,
        "-m",
        "critscale",
        "tc",
        "cubic",
        "--error",
        str(error),
        "--seed",
        "1",
        "--json",
        "-o",
        str(folder),
    ]


def finish(folder: Path, error: float) -> dict:
    return json.loads(subprocess.run(command(folder, error), capture_output=True, check=True).stdout)


def interrupt(folder: Path, error: float, after: float, how: signal.Signals) -> tuple[float, float] | None:
    """The seconds that the run took to stop, and that it lost. None if it had finished."""
    kept = critscale.status(folder)["seconds"] if (folder / "run.json").exists() else 0.0
    process = subprocess.Popen(command(folder, error), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    time.sleep(after)
    if process.poll() is not None:
        return None
    sent = time.monotonic()
    process.send_signal(how)
    status = process.wait()
    delay = time.monotonic() - sent
    assert status == (-how if how == signal.SIGKILL else 130), status
    now = critscale.status(folder)["seconds"] if (folder / "run.json").exists() else 0.0
    return delay, after - (now - kept)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--error", type=float, default=1e-4)
    arguments, rng = parser.parse_args(), np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as scratch:
        whole, broken = Path(scratch, "whole"), Path(scratch, "broken")
        expected = finish(whole, arguments.error)
        signals = [signal.SIGKILL] * arguments.kills + [signal.SIGINT, signal.SIGTERM] * 2
        outcomes = [
            (how, interrupt(broken, arguments.error, rng.uniform(0.2 if how == signal.SIGKILL else 2.5, 4.5), how))
            for how in (signals[n] for n in rng.permutation(len(signals)))
        ]
        same = finish(broken, arguments.error) == expected
        print(f"An uninterrupted run took {critscale.status(whole)['seconds']:.0f} s. The same result: {same}.")
    for how in dict.fromkeys(signals):
        found = np.array([outcome for sent, outcome in outcomes if sent == how and outcome]).reshape(-1, 2)
        delay, lost = found.max(axis=0, initial=0)
        print(f"{how.name}: {len(found)} times; stopped within {delay:.2f} s; lost at most {lost:.1f} s with start-up.")


if __name__ == "__main__":
    main()
