import pytest
from hypothesis import given
from hypothesis import strategies as st

from critscale import Estimate


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (3.640957, 1.2e-4, "3.64096(12)"),
        (1.0, 0.0996, "1.00(10)"),
        (2269.2, 3.1, "2269.2(3.1)"),
        (22691, 310, "22690(310)"),
    ],
)
def test_printing(value, error, text):
    assert str(Estimate(value, 0.6 * error, 0.8 * error)) == text


@given(st.floats(-1e4, 1e4), st.floats(1e-9, 1e3))
def test_printing_loses_no_significant_digit(value, error):
    assert abs(float(str(Estimate(value, error)).partition("(")[0]) - value) <= 0.051 * error
