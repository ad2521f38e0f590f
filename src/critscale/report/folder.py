"""A folder of results. A list in it names the files that are ours, and no other is ever overwritten."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from critscale.errors import CritscaleError
from critscale.files import make_folder, write_whole
from critscale.report.tables import as_csv, as_json

if TYPE_CHECKING:
    from critscale.study.account import Account
    from critscale.study.result import Result

WRITTEN = ".critscale-files"
FIGURES = {
    "result": "crossing binder susceptibility observable collapse drift cuts decay histogram",
    "explanation": "output thresholds units weights",
    "confusion": "confusion",
    "paper": "large-network two-node thresholds same-function fine-grid coarse-grid triangular-large triangular "
    "cuts cubic scale-free",
}


def _names(figures: Iterable[str]) -> list[str]:
    return ["result.json", "report.html", *(f"{name}.{suffix}" for name in figures for suffix in ("pdf", "csv"))]


def claim_folder(folder: Path, figures: Iterable[str]) -> set[str]:
    """Refuse a folder that has someone else's file under a name that we need, and return the names that are ours."""
    listing, known = folder / WRITTEN, _names(" ".join(FIGURES.values()).split())
    ours = set(listing.read_text(errors="replace").split()) & set(known) if listing.is_file() else set()
    for name in _names(figures):
        if name not in ours and (folder / name).exists():
            raise CritscaleError(
                f"{folder / name} exists, and critscale did not write it; move it or choose another folder."
            )
    make_folder(folder)
    return ours


def write_folder(subject: "Result | Account", folder: Path) -> None:
    from critscale.report.page import figures_of, report_html  # Matplotlib takes half a second to load

    figures = figures_of(subject)
    earlier = claim_folder(folder, [drawing.name for drawing in figures])
    files = {
        "result.json": as_json(subject.to_json()).encode(),
        "report.html": report_html(subject, figures).encode(),
        **{f"{drawing.name}.pdf": drawing.as_bytes("pdf") for drawing in figures},
        **{f"{drawing.name}.csv": as_csv(drawing.table) for drawing in figures},
    }
    write_whole(folder / WRITTEN, "\n".join(sorted(earlier | set(files))).encode())
    for name, content in files.items():
        write_whole(folder / name, content)
    for name in earlier - set(files):  # an earlier result's figure would pass for this one's
        (folder / name).unlink(missing_ok=True)
    write_whole(folder / WRITTEN, "\n".join(sorted(files)).encode())
