"""A folder of results. A list in it names the files that are ours, and no other is ever overwritten."""

from pathlib import Path

from critscale.errors import CritscaleError
from critscale.files import make_folder, write_whole
from critscale.report.tables import as_csv, as_json
from critscale.study.result import Result

WRITTEN = ".critscale-files"
FIGURES = ("crossing", "binder", "susceptibility", "observable", "collapse", "drift", "cuts")
NAMES = ("result.json", "report.html", *(f"{name}.{suffix}" for name in FIGURES for suffix in ("pdf", "csv")))


def claim_folder(folder: Path) -> set[str]:
    """Refuse a folder that has someone else's file under one of our names, and return the names that are ours."""
    listing = folder / WRITTEN
    ours = set(listing.read_text(errors="replace").split()) & set(NAMES) if listing.is_file() else set()
    for name in NAMES:
        if name not in ours and (folder / name).exists():
            raise CritscaleError(
                f"{folder / name} exists, and critscale did not write it; move it or choose another folder."
            )
    make_folder(folder)
    return ours


def write_folder(result: Result, folder: Path) -> None:
    from critscale.report.figures import drawings  # Matplotlib takes half a second to load
    from critscale.report.page import report_html

    earlier, figures = claim_folder(folder), drawings(result)
    files = {
        "result.json": as_json(result.to_json()).encode(),
        "report.html": report_html(result, figures).encode(),
        **{f"{drawing.name}.pdf": drawing.as_bytes("pdf") for drawing in figures},
        **{f"{name}.csv": as_csv(table) for name, table in result.tables.items()},
    }
    write_whole(folder / WRITTEN, "\n".join(sorted(earlier | set(files))).encode())
    for name, content in files.items():
        write_whole(folder / name, content)
    for name in earlier - set(files):  # an earlier result's figure would pass for this one's
        (folder / name).unlink(missing_ok=True)
    write_whole(folder / WRITTEN, "\n".join(sorted(files)).encode())
