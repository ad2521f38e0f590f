"""Which columns a collapse uses, and what happens to a second parameter."""

import json

import numpy as np
import pandas as pd
import pytest

import critscale
from critscale import CritscaleError
from critscale.io.averages import read_averages

GRID = np.linspace(0.08, 0.12, 9).round(3)


def family(centre=0.1, grid=GRID, **settings):
    frame = pd.DataFrame([(size, x) for size in (5, 9, 13, 17) for x in grid], columns=["L", "x"]).assign(**settings)
    noise = np.random.default_rng(round(1e4 * centre)).normal(0, 1e-3, len(frame))
    return frame.assign(y=0.5 / (1 + np.exp(-10 * (frame.x - centre) * frame.L ** (2 / 3))) + noise, err=1e-3)


TWO = pd.concat([family(0.098, bias=1), family(0.102, bias=2)])


def errors_of(header, y):
    """Each column's values start with its position, which shows the one that was taken for the error."""
    frame = family()[["L", "x"]]
    columns = [frame.L, frame.x, *(n + family().y / 10 for n in range(len(header)))]
    table = read_averages(pd.concat(columns, axis=1).set_axis(["L", "T", *header], axis=1), names={"y": y})
    return None if table.error is None else round(table.error[0])


@pytest.mark.parametrize(
    ("header", "y", "position"),
    [
        ("m err chi err U err", "chi", 3),
        ("m err U", None, None),
        ("m U err", "m", None),
        ("m U err", None, 2),
        ("m chi U err err err", "chi", 4),
        ("U_err m_err m U", "m", 1),
        ("m dm U", None, None),
        ("U_mean U_std U_sem", None, 2),
        ("U sweeps error", None, 2),
        ("m U sem", "m", None),
    ],
)
def test_an_error_belongs_to_its_own_observable(header, y, position):
    assert errors_of(header.split(), y) == position


def test_errors_that_cannot_be_paired_are_asked_for():
    with pytest.raises(CritscaleError, match="which column of the data frame is the error of U"):
        errors_of(["m", "chi", "U", "err", "err"], None)


def test_a_point_without_an_error_gets_the_largest_of_its_size(tmp_path):
    frame = family()
    frame.loc[[2, 8, 20], "err"] = 0.003, np.nan, 0.005
    frame.to_csv(tmp_path / "a.csv", index=False)
    table = read_averages(tmp_path / "a.csv")
    assert table.error[8] == 0.003
    assert "1 point(s) have no error" in table.notes[0]


def test_empty_cells_of_a_wide_table_or_a_matrix_are_no_points(tmp_path):
    y = family().drop([0, 35]).pivot(index="x", columns="L", values="y")
    y.to_csv(tmp_path / "a.csv")
    np.savez(tmp_path / "a.npz", L=y.columns, x=y.index, y=y)
    for name in ("a.csv", "a.npz"):
        assert np.allclose(read_averages(tmp_path / name).y, family().y[1:35])


def test_sinters_counts_are_added_up_into_rates(tmp_path):
    lines = ["     shots,    errors,  discards, seconds,decoder,strong_id,json_metadata,custom_counts\n"]
    for d, p, *_ in family().itertuples(index=False):
        cell = json.dumps({"d": d, "p": p, "r": 3 * d}).replace('"', '""')
        lines += [
            f'{shots:10},{d:10},{lost:10},{d * p:8.3f},pymatching,{d}a{p},"{cell}",\n'
            for shots, lost in ((400, 0), (700, 100))
        ]
    (tmp_path / "stats.csv").write_text("".join(lines))
    table = read_averages(tmp_path / "stats.csv")
    assert (table.control, len(table.x)) == ("p", 36)
    assert np.allclose(table.y, table.size / 500)
    assert np.allclose(table.error, np.sqrt(table.y * (1 - table.y) / 1000))
    (tmp_path / "stats.csv").write_text("".join(lines + [line.replace("pymatching", "bposd") for line in lines[1:]]))
    with pytest.raises(CritscaleError, match=r"decoder is a second parameter \(bposd, pymatching\)"):
        read_averages(tmp_path / "stats.csv")
    assert len(read_averages(tmp_path / "stats.csv", where="decoder=bposd").x) == 36


@pytest.mark.parametrize(("bias", "centre"), [(1, 0.098), (2, 0.102)])
def test_where_picks_one_family(bias, centre):
    result = critscale.collapse(TWO, dimensionless=True, where={"bias": bias})
    assert abs(result.tc.value - centre) < 1e-3
    assert result.tc.error < 2e-3


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (TWO, {}),
        (TWO.rename(columns={"y": "rate", "x": "g"}), {}),
        (TWO.rename(columns={"y": "rate"}), {"y": "rate"}),
        (TWO, {"columns": "L,x,_,y,err"}),
        (TWO.replace({"bias": {1: "low", 2: "high"}}), {}),
        (pd.concat([family(bias=1), family(0.2, GRID + 0.1, bias=2)]), {}),
    ],
)
def test_a_second_parameter_is_named_and_never_pooled(frame, options):
    with pytest.raises(CritscaleError, match=r"bias is a second parameter .* --where bias="):
        critscale.collapse(frame, dimensionless=True, **options)


@pytest.mark.parametrize("data", ["", "*.csv", "L{L}_h{h}.csv"])
def test_a_second_parameter_in_the_names_of_files_is_noticed(tmp_path, data):
    for (size, bias), part in TWO.groupby(["L", "bias"]):
        part[["x", "y", "err"]].to_csv(tmp_path / f"L{size}_h{bias / 10}.csv", index=False)
    with pytest.raises(CritscaleError, match=r"h is a second parameter \(0.1, 0.2\)"):
        read_averages(tmp_path / data)
    assert np.allclose(read_averages(tmp_path / data, where=["h=0.2"]).y, family(0.102).y)


def test_families_with_ranges_of_their_own_are_told_from_a_rounded_measurement():
    with pytest.raises(CritscaleError, match="eta is a second parameter"):
        read_averages(pd.concat([family(eta=1), family(0.2, GRID + 0.1, eta=2)]))
    with pytest.raises(CritscaleError, match="eta is a second parameter"):
        read_averages(pd.concat([family(eta=1), family(0.102, GRID + 0.001, eta=2)]))
    assert len(read_averages(family().assign(effort=lambda frame: 1 + (frame.x > 0.1))).x) == 36


@pytest.mark.parametrize(
    ("header", "control", "y"),
    [
        ("p P dP", "p", "P"),
        ("time S err", "time", "S"),
        ("rate count err", "rate", "count"),
        ("T tau dtau", "T", "tau"),
    ],
)
def test_names_with_a_second_meaning_serve_where_nothing_else_does(header, control, y):
    table = read_averages(family().set_axis(["L", *header.split()], axis=1))
    assert (table.control, table.observable, table.error[0]) == (control, y, 1e-3)


@pytest.mark.parametrize("names", [("P2", "P4"), ("T1", "T2")])
def test_numbered_observables_are_no_wide_table(names):
    frame = family().set_axis(["L", "g", *names], axis=1)
    assert np.allclose(read_averages(frame, names={"x": "g", "y": names[0]}).y, family().y)


def test_an_array_of_another_length_is_left_out_with_a_note(tmp_path):
    np.savez(tmp_path / "a.npz", **family(), chi=[1, 2, 3])
    assert read_averages(tmp_path / "a.npz").notes[0].startswith("chi in")


def test_repeats_are_pooled():
    assert len(read_averages(TWO.rename(columns={"bias": "seed"})).x) == 72
    assert len(read_averages(TWO.rename(columns={"bias": "host"}).astype({"host": str})).x) == 72
    assert len(read_averages(TWO, where="bias=all").x) == 72


def test_where_takes_several_names_and_values_and_can_name_a_column(tmp_path):
    TWO.to_csv(tmp_path / "a.txt", header=False, index=False)
    table = read_averages(tmp_path / "a.txt", "L,x,bias,y,err", where=["bias=2", "size=5", "size=9"])
    assert np.allclose(table.y, family(0.102).y[:18])


def test_a_fixed_temperature_leaves_the_scanned_field_as_the_control():
    table = read_averages(family(T=1.5).rename(columns={"x": "h", "y": "m"}))
    assert (table.control, table.observable) == ("h", "m")


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("bias=3", "No row has bias=3; bias is 1, 2"),
        ("eta=1", "no eta .* choose from L, x, bias"),
        ("bias", "like bias=2"),
    ],
)
def test_a_wrong_where_is_refused_with_the_choices(where, message):
    with pytest.raises(CritscaleError, match=message):
        read_averages(TWO, where=where)
