"""Damage sample files at random, read them as every command does, and report tracebacks and hangs."""

import argparse
import gzip
import io
import itertools
import json
import random
import signal
import sys
import tarfile
import tempfile
import time
import traceback
import warnings
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from critscale import CritscaleError
from critscale.io.averages import read_averages
from critscale.io.density import as_densities
from critscale.io.series import read_series

PATIENCE = 10
"""Seconds, after which the reading of one small file counts as a hang."""
TOKENS = (
    *',;\t |"#%\n\r\0-+.{}[]:=*',
    *(
        "nan",
        "inf",
        "NA",
        "null",
        "true",
        "1e999",
        "1e-320",
        "1D+00",
        "9" * 40,
        "0",
        "-1",
        "1,5",
        "²",
        "٣",
        "β",
        "\ufeff",
    ),
    *("L", "N", "T", "t", "x", "y", "m", "e", "E", "err", "dU", "L=8", "T=2", "chain", "spins", "shots", "errors", "d"),
    *("dimension", "model", "site_count", "critscale_version", "ln_g", "json_metadata", "h", "[]", "{}", '""'),
)
NAMES = [token for token in TOKENS if token[0].isalpha()] + ["8", "16", "2.5", "m_L8", "m_L16", "X", "U", "metadata"]
READERS = (
    read_averages,
    lambda path: read_averages(path, "L,T,y"),
    lambda path: read_averages(path, names={"y": "U"}, where="L=8"),
    read_series,
    lambda path: read_series(path, dim=2, keep_spins=True),
    lambda path: read_series(path, "m,e", dim=2),
    lambda path: read_series(path, "T,spins", model="potts:q=3"),
    lambda path: read_series(path, dim=2, model="xy", where="T=2.1"),
    lambda path: read_series(path, model="ising:j=-1"),
    lambda path: as_densities(path, None),
)


class HangError(BaseException):
    """Raised by the alarm, past any handler in the readers."""


def samples() -> list[tuple[str, bytes]]:
    """Sound files of each kind, with their suffixes."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(itertools.product((8, 16), (2.1, 2.2, 2.3, 2.4)), columns=["L", "T"])
    table = table.assign(U=rng.random(8).round(4), dU=0.01)
    series = pd.DataFrame({"t": range(20), "m": rng.random(20).round(3), "e": -rng.random(20).round(3)})
    spins = pd.DataFrame(rng.choice([-1, 1], (6, 16))).add_prefix("spin_")
    own = series.assign(chain=[0, 1] * 10, L=8, dimension=2, site_count=64, model="ising", critscale_version="1.0.0")
    counts = table.assign(shots=100, errors=7, json_metadata=table[["L", "T"]].apply(pd.Series.to_json, axis=1))
    chain = {"parameter": "T", "values": [2.1, 2.2]}
    results = {"U": {"mean": [0.5, 0.4], "error": [0.1, None]}}
    wide = table.pivot(index="T", columns="L", values="U")
    tables = [frame.to_csv(index=False) for frame in (table, series, spins, own, counts.iloc[:, 4:])]
    tables += [wide.to_csv(), wide.add_prefix("L=").to_csv(sep="\t"), table.to_csv(sep=";", decimal=",")]
    tables += [f"# run 3\n{series.to_string()}\n// done\n", spins.to_csv(sep=" ", header=False, index=False)]
    tables += ["E,M,ln_g,error\n-1,-2,0,0\n-1,2,0,0\n1,0,0.693147,0\n"]
    records = [table.to_json(orient=orient) for orient in ("records", "columns", "values")]
    records += [table.to_json(orient="records", lines=True), json.dumps({"8": series.to_dict("list")})]
    records += [json.dumps([{"parameters": {"L": 8, "parallel_tempering": chain}, "results": results}])]
    images = {suffix: io.BytesIO() for suffix in (".npy", ".npz", ".xlsx", ".tar")}
    for row in spins.to_numpy(np.int8):
        np.save(images[".npy"], row)
    np.savez_compressed(images[".npz"], L=wide.columns, T=wide.index, U=wide)
    table.to_excel(images[".xlsx"], engine="openpyxl")
    with tarfile.open(fileobj=images[".tar"], mode="w") as archive:
        member = tarfile.TarInfo("L8/table.csv")
        member.size = len(tables[0])
        archive.addfile(member, io.BytesIO(tables[0].encode()))
    files = [(".csv", text.encode()) for text in tables] + [(".json", text.encode()) for text in records]
    files += [(".csv", tables[0].encode("utf-16")), (".csv.gz", gzip.compress(tables[0].encode()))]
    return files + [(suffix, image.getvalue().rstrip(b"\0" * (suffix == ".tar"))) for suffix, image in images.items()]


def damaged(content: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        at = rng.randint(0, rng.choice([min(40, len(content)), len(content)]))
        end, token = at + rng.choice([0, 1, 1, 3, 20]), rng.choice(TOKENS).encode()
        content = rng.choice([
            content[:at] + token + content[end:],
            content[:at] + rng.randbytes(end - at) + content[end:],
            content[:at] + content[at:end] * rng.choice([0, 2, 3000]) + content[end:],
            content.replace(rng.choice(TOKENS).encode(), token, rng.choice([1, -1])),
            content[:end] if rng.random() < 0.3 else content,
        ])[:100_000]  # fmt: skip
    return content


def odd_arrays(rng: random.Random, in_groups: bool) -> bytes:
    """A sound npz or HDF5 file, whose arrays have any names, shapes and types."""
    arrays, image = {}, io.BytesIO()
    for name in rng.sample(NAMES, rng.randint(0, 3)) + rng.sample(["L", "T", "m", "U", "spins"], rng.randint(0, 3)):
        shape = [rng.choice([0, 1, 2, 4, 4, 4, 16]) for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 3]))]
        values = rng.choice([[1, -1], [2, 4, 8], [0.1, 0.5, 0.7], [np.nan, 2.0], [True], [b"a"], [1j], [1e308]])
        arrays[name] = np.resize(values, shape)
    if not in_groups:
        np.savez(image, **arrays)
        return image.getvalue()
    with h5py.File(image, "w") as file:
        for name, array in arrays.items():
            group = file.require_group(rng.choice(["/", "/", "L8", "L16/T2.1", "4/2.2", "parameters"]))
            (group.attrs if rng.random() < 0.2 and array.nbytes < 2**15 else group)[name] = array  # HDF5 limits those
    return image.getvalue()


def fuzz(seconds: float, seed: int, kept: Path) -> int:
    """The number of distinct faults. The first file that shows each is saved in `kept`."""

    def alarm(*_: object) -> None:
        raise HangError

    signal.signal(signal.SIGALRM, alarm)
    rng, sound, faults, count = random.Random(seed), samples(), set(), 0
    deadline = time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as scratch:
        while time.monotonic() < deadline:
            suffix, content = rng.choice(sound)
            content, count = damaged(content, rng), count + 1
            if rng.random() < 0.3:
                suffix = rng.choice([".npz", ".h5"])
                content = odd_arrays(rng, in_groups=suffix == ".h5")
            path = Path(scratch, rng.choice(["a", "L8_T2.1", "L4_T2.1"]) + suffix)
            path.write_bytes(content)
            for number, reader in rng.sample(list(enumerate(READERS)), 3):
                signal.alarm(PATIENCE)
                try:
                    with suppress(CritscaleError):
                        reader(path)
                except (Exception, HangError) as error:
                    place = [
                        frame for frame in traceback.extract_tb(error.__traceback__) if "critscale" in frame.filename
                    ][-1]
                    if (fault := f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}") not in faults:
                        faults.add(fault)
                        kept.mkdir(parents=True, exist_ok=True)
                        (copy := kept / f"{len(faults)}-{path.name}").write_bytes(content)
                        print(f"{fault}, reader {number}, {copy}: {str(error)[:150]}", flush=True)
                finally:
                    signal.alarm(0)
    print(f"{count} files, {len(faults)} distinct fault(s)")
    return len(faults)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--keep", type=Path, default=Path(tempfile.gettempdir(), "critscale-fuzz"), help="for the faults"
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    sys.exit(bool(fuzz(options.seconds, options.seed, options.keep)))
