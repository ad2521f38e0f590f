import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from critscale import CritscaleError
from critscale.io.averages import read_averages

ROWS = [[str(size), f"{2 + n / 10:.2f}", f"{0.66 - n / 100:.4f}", "0.0010"] for size in (8, 16) for n in range(7)]
CLEAN = "L,T,U,dU\n" + "".join(",".join(row) + "\n" for row in ROWS)


def read(folder, text, **options):
    path = folder / "table.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    table = read_averages(path, **options)
    return np.column_stack([table.size, table.x, table.y, table.error])


@given(
    marks=st.sampled_from(
        [(",", "."), (", ", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), ("  ", "."), (" ", ",")]
    ),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    top=st.sampled_from(["", "\ufeff", "Run 3 of 2026\n", "\ufeff# a comment\n\nBinder cumulant, square\n"]),
    header=st.sampled_from([["L", "T", "U", "dU"], ["l", "t", "u", "DU"], ["Size", "Temperature", "Binder", "error"]]),
    hashed=st.booleans(),
    empty=st.sets(st.integers(0, len(ROWS))),
    trailing=st.booleans(),
)
def test_a_table_reads_the_same_however_it_was_saved(
    tmp_path_factory, marks, ending, top, header, hashed, empty, trailing
):
    separator, decimal = marks
    lines = ["# " * hashed + separator.join(header)] + [
        separator.join(row).replace(".", decimal) + separator * trailing for row in ROWS
    ]
    text = top + "".join(line + "\n" + (separator * 3 + "\n") * (n in empty) for n, line in enumerate(lines))
    found = read(tmp_path_factory.mktemp("table"), text.replace("\n", ending))
    assert np.allclose(found, np.array(ROWS, float), rtol=1e-15, atol=0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.6400", "nan", 1), r"table.csv, line 4, column 3 has 'nan'"),
        (CLEAN.replace("0.6600", "NaN", 1), r"line 2, column 3"),
        (CLEAN.replace("0.6400", "", 1), r"line 4, column 3"),
        (CLEAN.replace("8,2.00,0.6600,0.0010", "8,2.00"), r"line 2 has 2 values"),
        (CLEAN.replace("0.6400", "0,6400", 1), r"line 4 has 5 values"),
        (CLEAN.replace("8,2.10", "#N/A,2.10"), r"line 3, column 1 has '#N/A'"),
        (CLEAN[:-10], r"line 15 has 3 values"),
        (CLEAN[:-3], r"seems cut short"),
        (CLEAN.replace("\n16,", "\nTotal,,8.8,\n16,", 1), r"line 9 has 'Total,,8.8,' among the rows"),
        ("# T L Binder U4 error\n" + "2.1 8 0.6 0.01\n" * 5, r"header .* does not fit its 4 columns"),
        (CLEAN.replace("0.6400", "******", 1), r"line 4, column 3 has '\*+'"),
        ("L\tT\tU\tdU\n" + "1,024\t2\t1\t1\n" * 5, r"decimals or thousands"),
        (b"\x80\x04\x95\x00\x00", r"pickle is never opened"),
        ("T,L=8,L=8,L=16,L=16\n2.1,0.5,0.01,0.6,0.01\n", r"two columns called L=16"),
        ("L,T,U,dU\n", r"no rows of numbers"),
        ("L,T,m,chi\n" + "".join(f"8,{n},{n / 9},{n * n}\n" for n in range(9)), r"several observables"),
    ],
)
def test_a_bad_table_is_refused_with_the_place_and_the_cause(tmp_path, text, message):
    with pytest.raises(CritscaleError, match=message):
        read(tmp_path, text)
