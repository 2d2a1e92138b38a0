import pytest
from hypothesis import given
from hypothesis import strategies as st

from densitylib.common.numbers import readings
from densitylib.lecture.table import read_table
from densitylib.lms.columns import read_number


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1,234,567", 1234567),
        ("1.234.567", 1234567),
        ("1 234,5", 1234.5),
        ("1'234.50", 1234.5),
        ("0,125", 0.125),
    ],
)
def test_a_sheet_and_a_lecture_read_a_number_alike(text, value):
    assert read_number(text, ".") == read_number(text, ",") == value
    assert list(read_table(f"name;x\na;{text}\nb;{text}\n".encode()).columns["x"]) == [value] * 2


@pytest.mark.parametrize(
    "text", ["", "-", ".", "nan", "inf", "1_000", "1,2,3", "12 34", "EX", "9" * 500]
)
def test_what_is_no_number_has_no_reading(text):
    assert readings(text) == {}


@given(st.integers(-(10**12), 10**12), st.integers(0, 4), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_number_is_read_back_as_any_spreadsheet_writes_it(digits, decimals, marks):
    value = digits / 10**decimals
    text = f"{value:,.{decimals}f}".translate(str.maketrans(",.", marks))
    assert readings(text)[marks[1]] == value
