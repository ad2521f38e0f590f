"""One table of averages, written in every layout and encoding, must read back the same."""

import csv
import gzip
import json
import tarfile
import zipfile

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from critscale.io.averages import read_averages

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]
LAYOUTS = []


@st.composite
def tables(draw):
    sizes = sorted(draw(st.sets(st.integers(2, 4096), min_size=2, max_size=4)))
    grid = sorted(draw(st.sets(st.integers(1, 9999), min_size=5, max_size=7)))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    frame = pd.DataFrame([(size, t / 1000) for size in sizes for t in grid], columns=["L", "T"])
    scale = draw(st.sampled_from([1, -1, 1e-9, 1e7]))
    return frame.assign(U=scale * rng.random(len(frame)), dU=abs(scale) * rng.uniform(0.001, 0.01, len(frame)))


def layout(write):
    """A layout takes the frame, a folder and a function that saves text, and returns the data to read."""
    LAYOUTS.append(write)
    return write


def matrix(frame, name):
    return frame.pivot(index="L", columns="T", values=name)


def wide(frame, y, error):
    pairs = ((size, part.set_index("T")) for size, part in frame.groupby("L"))
    return pd.concat([part[["U", "dU"]].set_axis([y.format(s), error.format(s)], axis=1) for s, part in pairs], axis=1)


@layout
def long_with_a_title(frame, folder, save):
    return save("a.csv", "Résumé at 20°\n\n" + frame.to_csv(index=False) + "// finished\n")


@layout
def decimal_commas(frame, folder, save):
    return save("a.csv", frame.to_csv(sep=";", decimal=","))


@layout
def gzipped(frame, folder, save):
    (folder / "a.csv.gz").write_bytes(gzip.compress(save("a.csv", frame.to_csv(index=False)).read_bytes()))
    return folder / "a.csv.gz"


@layout
def remarks_and_hosts(frame, folder, save):
    extra = {"who": [f"node{n % 3}" for n in frame.index], "why": ["", "run #2, late 3"] + [""] * (len(frame) - 2)}
    return save("a.csv", frame.assign(**extra, sweeps=1000)[["who", *frame, "sweeps", "why"]].to_csv(index=False))


@layout
def remarks_between_spaces(frame, folder, save):
    rows = (
        f"{s} {t} {u!r} {e!r} {['', 'ok', 'ran it twice'][s % 3]}\n" for s, t, u, e in frame.itertuples(index=False)
    )
    return save(
        "a.txt", "".join(["L T U dU\n", *rows]) if not (frame.L % 3).any() else "".join(["L T U dU note\n", *rows])
    )


@layout
def from_r(frame, folder, save):
    rows = frame.set_axis(map(str, frame.index + 1)).to_csv(sep=" ", quoting=csv.QUOTE_NONNUMERIC, index_label=False)
    return save("a.txt", rows)


@layout
def from_fortran(frame, folder, save):
    rows = (f"{s:6d}{t:25.16E}{u:25.16E}{e:25.16E}\n".replace("E", "D") for s, t, u, e in frame.itertuples(index=False))
    return save("fort.10", "".join([" # L  T (K)  Binder U4  error\n", *rows]))


@layout
def several_plain_errors(frame, folder, save):
    columns = [frame.L, frame["T"], frame.U + 1, 2 * frame.dU, frame.U, frame.dU, frame.U - 1, 3 * frame.dU]
    header = ["$L$", "$T$", "<|m|>", "err", "Binder", "err", "chi", "err"]
    return save("a.csv", pd.concat(columns, axis=1).to_csv(index=False, header=header))


@layout
def wide_with_named_errors(frame, folder, save):
    return save("a.csv", wide(frame, "U_L{}", "U_err_L{}").to_csv())


@layout
def wide_with_plain_errors(frame, folder, save):
    return save("a.tsv", wide(frame, "L={}", "err").to_csv(sep="\t"))


@layout
def wide_numbers_without_errors(frame, folder, save):
    return save("a.csv", matrix(frame, "U").T.to_csv())


@layout
def sizes_as_rows_without_errors(frame, folder, save):
    return save("a.csv", matrix(frame, "U").to_csv())


@layout
def pivoted_frame_without_errors(frame, folder, save):
    return matrix(frame, "U").T


@layout
def indexed_frame(frame, folder, save):
    return frame.set_index(["L", "T"])


@layout
def file_for_each_size(frame, folder, save):
    for size, part in frame.groupby("L"):
        save(f"binder_L{size}.dat", part.drop(columns="L").to_csv(sep=" ", header=False, index=False))
    save("README.txt", "Binder cumulants\n")
    return folder


@layout
def text_for_each_point(frame, folder, save):
    for size, t, y, error in frame.itertuples(index=False):
        save(f"L{size}_T{t}.txt", f"{y!r} {error!r}\n")
    return folder


@layout
def npy_for_each_point(frame, folder, save):
    for size, t, y, error in frame.itertuples(index=False):
        np.save(folder / f"{size}_{t}.npy", [y, error])
    return folder / "{L}_{x}.npy"


@layout
def json_for_each_point(frame, folder, save):
    for number, record in enumerate(frame.to_dict("records")):
        save(f"task{number}.json", json.dumps(record, indent=1))
    return folder


@layout
def appended_rows(frame, folder, save):
    with (folder / "a.npy").open("wb") as stream:
        for row in frame.to_numpy():
            np.save(stream, row)
    return folder / "a.npy"


@layout
def matrices(frame, folder, save):
    y = matrix(frame, "U")
    np.savez(folder / "a.npz", Ls=y.index, Ts=y.columns, U=y.to_numpy().T, U_err=matrix(frame, "dU").to_numpy().T)
    return folder / "a.npz"


@layout
def arrays_named_by_size(frame, folder, save):
    named = {f"{name}_L{size}": part[name] for size, part in frame.groupby("L") for name in ("U", "dU")}
    np.savez(folder / "a.npz", T=frame["T"].unique(), **named)
    return folder / "a.npz"


@layout
def groups_named_by_size(frame, folder, save):
    with h5py.File(folder / "a.h5", "w") as file:
        file["T"], file["metadata/seeds"], file["metadata/author"] = frame["T"].unique(), [1, 2, 3], "me"
        for size, part in frame.groupby("L"):
            file[f"L={size}/binder"], file[f"L={size}/error"] = part.U, part.dU
    return folder / "a.h5"


@layout
def records_named_by_bare_size(frame, folder, save):
    with h5py.File(folder / "a.h5", "w") as file:
        for size, part in frame.groupby("L"):
            file[str(size)] = part.drop(columns="L").to_records(index=False)
    return folder / "a.h5"


@layout
def group_for_each_point(frame, folder, save):
    with h5py.File(folder / "a.h5", "w") as file:
        for size, t, y, error in frame.itertuples(index=False):
            file[f"{size}/{t}/mean"], file[f"{size}/{t}/error"] = y, error
    return folder / "a.h5"


@layout
def json_lines(frame, folder, save):
    return save("a.jsonl", "".join(json.dumps(record) + "\n" for record in frame.to_dict("records")))


@layout
def nested_json_records(frame, folder, save):
    rows = frame.itertuples(index=False)
    return save("a.json", json.dumps([{"run": {"L": s, "T": t}, "U": {"mean": u, "error": e}} for s, t, u, e in rows]))


@layout
def json_by_size(frame, folder, save):
    return save("a.json", json.dumps({s: part.drop(columns="L").to_dict("list") for s, part in frame.groupby("L")}))


@layout
def carlo_tempering(frame, folder, save):
    tasks = [
        {
            "parameters": {"Lx": size, "parallel_tempering": {"parameter": "T", "values": list(part["T"])}},
            "results": {
                "BinderRatio": {"mean": list(part.U), "error": list(part.dU)},
                "Energy": {"mean": list(part.U - 1), "error": None},
                "Correlation": {"mean": [[1, 0.5]] * len(part), "error": [[0, 0.1]] * len(part)},
            },
        }
        for size, part in frame.groupby("L")
    ]
    return save("job.results.json", json.dumps(tasks))


@layout
def sheet_for_each_size(frame, folder, save):
    book = openpyxl.Workbook()
    book.active["A1"] = "About these runs"
    for size, part in frame.groupby("L"):
        sheet = book.create_sheet(f"L={size}")
        for row in (["Binder cumulant"], [], ["T", "U", "dU"], *part.drop(columns="L").to_numpy().tolist()):
            sheet.append([None, *row])
    book.save(folder / "a.xlsx")
    return folder / "a.xlsx"


@layout
def tar_archive(frame, folder, save):
    with tarfile.open(folder / "a.tar.gz", "w:gz") as archive:
        for size, part in frame.groupby("L"):
            archive.add(save("part", part.drop(columns="L").to_csv(index=False)), f"./runs/L{size}/binder.csv")
    return folder / "a.tar.gz"


@layout
def zip_archive(frame, folder, save):
    with zipfile.ZipFile(folder / "a.zip", "w") as archive:
        archive.write(save("a.csv", frame.to_csv(index=False)), "a.csv")
    return folder / "a.zip"


@pytest.mark.parametrize("write", LAYOUTS)
@settings(max_examples=8)
@given(frame=tables(), encoding=st.sampled_from(ENCODINGS), ending=st.sampled_from(["\n", "\r\n"]))
def test_every_layout_gives_the_same_table(tmp_path_factory, write, frame, encoding, ending):
    folder = tmp_path_factory.mktemp("layout")

    def save(name, text):
        (folder / name).write_text(text, encoding, newline=ending)
        return folder / name

    table = read_averages(write(frame, folder, save))
    assert np.allclose(np.column_stack([table.size, table.x, table.y]), frame[["L", "T", "U"]], rtol=1e-12, atol=0)
    if write.__name__.endswith("without_errors"):
        assert table.error is None
    else:
        assert np.allclose(table.error, frame.dU, rtol=1e-12, atol=0)
