import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from critscale.io.text import JUDGED_BYTES, SPACE, open_text, split_row

NAMES = "source,target\nMüller,Anna\nMöller,Anna\nBob,Anna\nMöller,Bob\n"


def decoded(path, content):
    path.write_bytes(content)
    with open_text(path) as stream:
        return stream.read()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252", "latin-1"])
@pytest.mark.parametrize("text", [NAMES, "° measured at 20°\nL,T\n8,2.15\n", "-1,-1,+1;;;\n" * 9, "1", ""])
def test_text_comes_back_in_every_encoding(tmp_path, encoding, text):
    assert decoded(tmp_path / "a.csv", text.encode(encoding)) == text
    assert decoded(tmp_path / "a.csv.GZ", gzip.compress(text.encode(encoding))) == text


@given(st.text("βν±−°é漢, 1\n", min_size=1))  # noqa: RUF001
def test_utf8_is_never_taken_for_another_encoding(tmp_path_factory, text):
    assert decoded(tmp_path_factory.mktemp("text") / "a.txt", text.encode()) == text


def test_a_letter_across_the_end_of_the_judged_start_is_kept(tmp_path):
    text = "β" + "1" * (JUDGED_BYTES - 3) + "β"
    assert decoded(tmp_path / "a.txt", text.encode()) == text


@pytest.mark.parametrize("padding", [0, JUDGED_BYTES])
@pytest.mark.parametrize(
    ("names", "encoding"), [("Müller Möller", "cp1252"), ("Łoś Żoś", "cp1250"), ("東京 京都", "shift_jis")]
)
def test_two_names_never_become_one(tmp_path, padding, names, encoding):
    first, second = decoded(tmp_path / "a.txt", ("\n" * padding + names).encode(encoding)).strip("\n").split(" ")
    assert first != second


def test_a_hash_starts_a_comment_only_outside_quotes():
    assert split_row('8,"run #3",#N/A,2.1 # a "remark"\n', ",") == ["8", "run #3", "#N/A", "2.1"]
    assert split_row('"a b"\t8  2.1\n', SPACE) == ["a b", "8", "2.1"]
