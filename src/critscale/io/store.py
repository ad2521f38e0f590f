"""A run folder: immutable, checksummed files, each committed by one rename. docs/formats.md describes it."""

import hashlib
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
from filelock import FileLock, Timeout

from critscale.data.samples import Samples
from critscale.data.task import Task
from critscale.errors import CritscaleError
from critscale.files import PARTIAL, make_folder, write_whole
from critscale.version import __version__

FORMAT = "critscale run"
FORMAT_VERSION = 3
HEADER, LOCK, SAMPLES, PLAN = "run.json", "run.lock", "samples", "plan"
COMMITTED = re.compile(r"(\d{6,})-([0-9a-f]{16})\.(h5|json)")


def is_run(path: Path) -> bool:
    return (path / HEADER).is_file()


def stored_header(folder: Path) -> dict[str, Any] | None:
    """What an existing run says of itself, or None if the folder holds no run yet."""
    return _read_header(folder) if is_run(folder) else None


def in_use(folder: Path) -> bool:
    try:
        with FileLock(folder / LOCK, timeout=0):
            return False
    except OSError as error:  # a folder that cannot be written has no run going
        return isinstance(error, Timeout)


class RunFolder:
    """Reads a run, finished or not. Damaged files are listed in `damaged`, and never used."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.header = _read_header(folder)
        self.damaged: list[str] = []
        self.plan: list[dict[str, Any]] = [json.loads(content) for _, content in self._intact(PLAN)]
        self.seconds = 0.0
        self.bytes = 0
        self.places: dict[Task, tuple[Path, str]] = {}
        self.outputs_of: dict[Task, str | None] = {}
        """The fingerprint of the networks whose outputs are stored with a task."""
        for path, content in self._intact(SAMPLES):
            with h5py.File(io.BytesIO(content)) as file:
                self.seconds += float(file.attrs["seconds"])
                self.bytes += len(content)
                for name in file:
                    task = Task(**json.loads(file[name].attrs["task"]))
                    self.places[task], self.outputs_of[task] = (path, name), file[name].attrs.get("outputs_of")

    def holds(self, task: Task, outputs_of: str | None = None) -> bool:
        return task in self.places and outputs_of in (None, self.outputs_of[task])

    def load(self, task: Task, with_outputs: bool = False) -> Samples:
        path, name = self.places[task]
        with h5py.File(path, locking=False) as file:
            group = file[name]
            sites, quenched = int(group.attrs["sites"]), bool(group.attrs["quenched"])
            m, e, controls = (group[column][()] for column in ("m", "e", "controls"))
            outputs = group["outputs"][()] if with_outputs else None
        return Samples(task.size, sites, task.temperature, m, e, quenched, controls, outputs)

    def damage_warnings(self) -> list[str]:
        return [
            f"{name} does not match its checksum (it was cut short or altered), and was not used. "
            "Running critscale tc on this folder redoes its work; the file can then be deleted."
            for name in self.damaged
        ]

    def _committed(self, kind: str) -> list[tuple[int, str, Path]]:
        matches = ((COMMITTED.fullmatch(path.name), path) for path in (self.folder / kind).glob("*"))
        return sorted((int(match[1]), match[2], path) for match, path in matches if match)

    def _intact(self, kind: str) -> Iterator[tuple[Path, bytes]]:
        for _, checksum, path in self._committed(kind):
            content = path.read_bytes()
            if _checksum(content) == checksum:
                yield path, content
            else:
                self.damaged.append(f"{kind}/{path.name}")


class RunStore(RunFolder):
    """A run folder that this process holds, and adds to."""

    def __init__(self, folder: Path, header: dict[str, Any]) -> None:
        """Open the folder, or start it with this header. The caller compares `self.header` with its own."""
        make_folder(folder)
        self._lock = FileLock(folder / LOCK, timeout=0.3, thread_local=False)
        try:
            self._lock.acquire()
        except Timeout:
            raise CritscaleError(f"Another run is using {folder}; wait for it, or choose another folder.") from None
        try:
            if not is_run(folder):
                fields = {"format": FORMAT, "format_version": FORMAT_VERSION, "version": __version__, **header}
                write_whole(folder / HEADER, _json({**fields, "checksum": _checksum(_json(fields))}))
            super().__init__(folder)
            for kind in (SAMPLES, PLAN):
                make_folder(folder / kind)
                for leftover in (folder / kind).glob(f".*{PARTIAL}"):
                    leftover.unlink()
        except BaseException:
            self._lock.release()
            raise
        self._serials = {kind: max((n for n, _, _ in self._committed(kind)), default=0) for kind in (SAMPLES, PLAN)}

    def close(self) -> None:
        self._lock.release()

    def add_round(self, entry: dict[str, Any]) -> None:
        self._commit(PLAN, "json", _json(entry))
        self.plan.append(entry)

    def add_samples(
        self, batches: list[tuple[Task, Samples]], seconds: float, device: str, outputs_of: str | None = None
    ) -> None:
        """One file for all the batches. `seconds` is the wall time spent since the last such file."""
        image = io.BytesIO()
        with h5py.File(image, "w") as file:
            file.attrs.update(format_version=FORMAT_VERSION, version=__version__, seconds=seconds, device=device)
            for number, (task, samples) in enumerate(batches):
                group = file.create_group(f"{number:06}")
                group.attrs.update(task=json.dumps(vars(task)), sites=samples.sites, quenched=int(samples.quenched))
                group.update(m=samples.m, e=samples.e, controls=samples.controls)
                self.outputs_of[task] = outputs_of if samples.outputs is not None else None
                if self.outputs_of[task]:
                    group["outputs"], group.attrs["outputs_of"] = samples.outputs, outputs_of
        path = self._commit(SAMPLES, "h5", image.getvalue())
        self.places |= {task: (path, f"{number:06}") for number, (task, _) in enumerate(batches)}
        self.seconds += seconds

    def _commit(self, kind: str, suffix: str, content: bytes) -> Path:
        self._serials[kind] += 1
        path = self.folder / kind / f"{self._serials[kind]:06}-{_checksum(content)}.{suffix}"
        write_whole(path, content)
        return path


def _json(fields: dict[str, Any]) -> bytes:
    return json.dumps(fields, indent=1).encode()


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _read_header(folder: Path) -> dict[str, Any]:
    path = folder / HEADER
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] == FORMAT and fields["format_version"] > FORMAT_VERSION:
            raise CritscaleError(f"{folder} comes from a newer critscale; upgrade to open it.")
        if fields.pop("checksum") == _checksum(_json(fields)):
            return fields
    except OSError:
        raise CritscaleError(f"{folder} is not a run folder; give one made by critscale tc -o.") from None
    except (ValueError, KeyError, TypeError):
        pass
    raise CritscaleError(f"{path} is damaged, or is not critscale's; restore it, or choose another folder.")
