"""Files that cannot be read get a message that names the cause and, for a known layout, the Python that converts it."""

import errno
import pickle
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io

import critscale
from critscale import CritscaleError
from critscale.io.averages import read_averages

FRAME = pd.DataFrame([(size, t, size * t) for size in (8, 16) for t in range(1, 6)], columns=["L", "T", "U"])
COMMANDS = [critscale.analyze, critscale.collapse, critscale.inspect]


@pytest.mark.parametrize(
    ("name", "write", "words", "converted"),
    [
        ("a.pkl", lambda path: path.write_bytes(pickle.dumps(FRAME)), "a pickle, which is never opened", "table.csv"),
        ("a.csv.xz", lambda path: FRAME.to_csv(path, index=False), "not with gzip", "table.csv"),
        ("a.mat", lambda path: scipy.io.savemat(path, FRAME.to_dict("list")), "a MATLAB file", "arrays.npz"),
    ],
)
def test_the_python_in_a_refusal_converts_the_file(tmp_path, monkeypatch, name, write, words, converted):
    monkeypatch.chdir(tmp_path)
    write(Path(name))
    with pytest.raises(CritscaleError, match=words) as refusal:
        read_averages(name)
    exec(textwrap.dedent(str(refusal.value).partition("\n")[2]), {"numpy": np, "pandas": pd, "scipy": scipy})
    assert list(read_averages(converted).y) == list(FRAME.U)


def test_a_square_matrix_is_refused_since_its_axes_could_be_swapped(tmp_path):
    np.savez(tmp_path / "a.npz", L=[4, 8, 12, 16], T=[1.0, 2.0, 3.0, 4.0], U=np.eye(4))
    with pytest.raises(CritscaleError, match=r"fit several axes(.|\n)*meshgrid"):
        read_averages(tmp_path / "a.npz")


def test_samples_of_each_point_are_not_taken_for_averages(tmp_path):
    np.save(tmp_path / "8_0.1.npy", np.arange(100) / 100)
    with pytest.raises(CritscaleError, match=r"samples of one point(.|\n)*mean\(\)"):
        read_averages(tmp_path / "{L}_{x}.npy")


def test_blocks_under_comments_are_not_taken_for_one_size(tmp_path):
    (tmp_path / "a.dat").write_text("".join(f"# L = {size}\n1 0.5\n2 0.4\n\n" for size in (8, 16)))
    with pytest.raises(CritscaleError, match="changes L for the rows below it; give L a column"):
        read_averages(tmp_path / "a.dat")


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("path", ["a" * 5000 + ".csv", "a" * 300, "b/" * 3000 + "{L}.csv"], ids=len)
def test_an_overlong_path_is_refused(command, path):
    with pytest.raises(CritscaleError, match="too long"):
        command(path)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("name", ["a.csv", "a.npz", "a.h5", "a.json", "a.xlsx"])
def test_a_file_without_permission_is_refused(tmp_path, monkeypatch, command, name):
    def forbidden(path, *arguments, **options):
        raise PermissionError(errno.EACCES, "Permission denied", str(path))

    (tmp_path / name).write_text("L,T,U\n8,2.1,0.5\n")
    with monkeypatch.context() as patch:  # file modes do not bind root
        patch.setattr(Path, "open", forbidden)
        patch.setattr("critscale.io.text.open", forbidden, raising=False)
        with pytest.raises(CritscaleError, match=rf"Cannot read .*{name} \(Permission denied\)"):
            command(tmp_path / name)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("name", ["a.csv.gz", "a.npy", "a.npz", "a.h5", "a.json", "a.xlsx", "a.tar.gz", "a.zip"])
def test_a_damaged_file_is_refused_by_name(tmp_path, command, name):
    (tmp_path / name).write_bytes(b"PK\3\4 and no more" if name == "a.xlsx" else b"[ and no more")
    with pytest.raises(CritscaleError, match=rf"{name}.*(whole|cut short)"):
        command(tmp_path / name)
