"""Writing files whole or not at all."""

import os
import uuid
from collections.abc import Callable
from pathlib import Path

from critscale.errors import CritscaleError

PARTIAL = ".critscale-partial"


def write_whole(path: Path, content: bytes | memoryview) -> None:
    """Commit `content` under `path` by one rename."""
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL}")
    try:
        with partial.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    except OSError as error:
        raise CritscaleError(
            f"Cannot write {path} ({error.strerror}); free some space or choose another place, then run again."
        ) from None
    finally:
        partial.unlink(missing_ok=True)


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CritscaleError(f"Cannot make the folder {folder} ({error.strerror}); choose another.") from None
    if not os.access(folder, os.W_OK):
        raise CritscaleError(f"Cannot write in {folder}; choose another folder.")


def claim_file(path: Path, is_ours: Callable[[Path], bool]) -> None:
    """Make sure, before the work, that `path` can be written without destroying someone else's file."""
    if path.exists() and not (path.is_file() and is_ours(path)):
        raise CritscaleError(f"{path} exists, and this command did not write it; move it or choose another name.")
    make_folder(path.parent)


def names_format(path: Path, name: str) -> bool:
    """Whether a file starts as our JSON files of this format do."""
    with path.open("rb") as stream:
        return f'"format": "{name}"'.encode() in stream.read(100)
