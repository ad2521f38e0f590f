"""The arrays in npy, npz and HDF5 files, read some rows at a time and never unpickled."""

import math
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from critscale.arrays import Array
from critscale.errors import CritscaleError

SUFFIXES = (".npy", ".npz", ".h5", ".hdf5", ".hdf")
CELLS_PER_CHUNK = 8_000_000


@dataclass(frozen=True)
class LazyArray:
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    chunks: Callable[[], Iterator[Array]]
    """Consecutive slices along the first axis."""

    def whole(self) -> Array:
        return np.concatenate(list(self.chunks()))


Group = dict[str, LazyArray]


def lazy(array: Any) -> LazyArray:
    """For anything that has a shape and can be sliced."""
    if not array.shape:
        return lazy(np.reshape(array[()], 1))
    step = _rows_per_chunk(array.shape)
    return LazyArray(array.shape, array.dtype, lambda: (array[n : n + step] for n in range(0, array.shape[0], step)))


@contextmanager
def open_arrays(path: Path) -> Iterator[dict[str, Group]]:
    """The file's groups by name, each with its arrays by name. An npy or npz file is one group."""
    suffix = path.suffix.lower()
    try:
        if suffix == ".npy":
            yield {"": {"": _npy(path, lambda: path.open("rb"))}}
        elif suffix == ".npz":
            with zipfile.ZipFile(path) as archive:
                names = archive.namelist()
                yield {"": {name.removesuffix(".npy"): _npy(path, partial(archive.open, name)) for name in names}}
        else:
            import h5py

            with h5py.File(path, locking=False) as file:
                yield dict(_hdf5_groups(file, {}))
    except (OSError, EOFError, ValueError, zipfile.BadZipFile, zipfile.zlib.error) as error:  # type: ignore[attr-defined]
        raise CritscaleError(f"{path} is cut short, or is not a {suffix} file ({error}); save it again.") from None


def _hdf5_groups(group: Any, inherited: Group) -> Iterator[tuple[str, Group]]:
    """Attributes count as arrays of one entry, and hold for everything below."""

    def attributes(item: Any) -> Group:
        return {name: lazy(np.asarray(value)) for name, value in item.attrs.items() if np.size(value) == 1}

    inherited = inherited | attributes(group)
    datasets = {name: item for name, item in group.items() if getattr(item, "shape", None) is not None}
    labelled = {name: item for name, item in datasets.items() if item.ndim > 1 and item.attrs}
    if len(labelled) > 1:  # one array for each size or temperature, with its own attributes
        yield from ((item.name, inherited | attributes(item) | {"": lazy(item)}) for item in labelled.values())
    elif datasets:
        own = {key: value for item in datasets.values() for key, value in attributes(item).items()}
        yield group.name, inherited | own | {name: lazy(item) for name, item in datasets.items()}
    for item in group.values():
        if hasattr(item, "keys"):
            yield from _hdf5_groups(item, inherited)


def _npy(path: Path, opener: Callable[[], IO[bytes]]) -> LazyArray:
    with opener() as stream:
        old = np.lib.format.read_magic(stream) == (1, 0)
        read_header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        shape, by_columns, dtype = read_header(stream)
        start = stream.tell()

    def chunks() -> Iterator[Array]:
        if dtype.hasobject:
            raise CritscaleError(f"{path} holds pickled objects, which are never opened; save plain arrays of numbers.")
        with opener() as stream:
            if by_columns or not shape:
                yield np.atleast_1d(np.lib.format.read_array(stream, allow_pickle=False))
                return
            stream.seek(start)
            step = _rows_per_chunk(shape)
            for first in range(0, shape[0], step):
                part = (min(step, shape[0] - first), *shape[1:])
                yield np.frombuffer(stream.read(math.prod(part) * dtype.itemsize), dtype).reshape(part)

    return LazyArray(shape or (1,), dtype, chunks)


def _rows_per_chunk(shape: tuple[int, ...]) -> int:
    return 1 + CELLS_PER_CHUNK // max(1, math.prod(shape[1:]))
