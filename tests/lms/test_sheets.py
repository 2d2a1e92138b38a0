import csv
import io
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbgrader.plugins import CsvExportPlugin

from densitylib.common.csv_file import CsvFile
from densitylib.common.errors import UserError
from densitylib.lms.times import read_time
from tests.lms.classes import COIN, award, densitylib, fill
from tests.scenarios.courses import hand_in, read_csv


def canvas(*titles, points="10", cell="", separator=","):
    rows = [
        ["Student", "ID", "SIS Login ID", *(f"{t} ({n})" for n, t in enumerate(titles or [COIN]))],
        ["    Points Possible", "", "", *[points] * len(titles or [COIN])],
        ["Åse", "1", "ann", *[cell] * len(titles or [COIN])],
    ]
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.fixture
def ann(course):
    """She came through the exchange, and has 87.5 of 100."""
    hand_in(course, COIN, "ann", b"")
    award(course, {"ann": 87.5})


@given(
    st.lists(st.lists(st.text(' a,;"\n\r\té', max_size=4), min_size=2, max_size=4), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_setting_a_cell_changes_no_other(rows, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(rows)
    table = CsvFile(text.getvalue().encode(), separator)
    assert table.to_bytes() == text.getvalue().encode()
    table.set(len(rows) - 1, 1, "1,5")
    rows[-1][1] = "1,5"
    written = io.StringIO(table.to_bytes().decode(), newline="")
    assert list(csv.reader(written, delimiter=separator)) == rows


@pytest.mark.parametrize(
    ("separator", "points", "grade", "encoding", "above"),
    [
        (",", "10.00", "8.75", "utf-8-sig", ""),
        (",", '"10,00"', '"8,75"', "utf-8", "Grades, autumn\n\n"),
        (";", "10", "8,75", "cp1252", "sep=;\n"),
        (";", "10.00", "8.75", "mac-roman", ""),
        ("\t", "1.000,00", "875,00", "utf-16", ""),
    ],
)
def test_a_sheet_keeps_its_locale(ann, separator, points, grade, encoding, above):
    sheet = above + canvas(points=points, separator=separator)
    assert fill(sheet, encoding=encoding)[0] == f"{sheet[:-1]}{grade}\n"


@pytest.mark.parametrize("cell", ["EX", "ex", "N/A", "Befreit"])
def test_an_excusal_is_never_overwritten(ann, cell):
    filled, printed = fill(canvas(cell=cell))
    assert filled == canvas(cell=cell)
    assert f"the cell says {cell!r}" in printed


def test_an_earlier_grade_is_replaced_and_listed(ann):
    filled, printed = fill(canvas(cell="5"))
    assert filled == canvas(cell="8.75")
    assert "Åse (1): from 5 to 8.75" in printed


def test_an_earlier_grade_does_not_linger_under_review(course):
    hand_in(course, COIN, "ann", b"")
    filled, printed = fill(canvas(cell="5"))
    assert filled == canvas()
    assert "The sheet had 5." in printed


@pytest.mark.parametrize(
    ("titles", "options"),
    [
        (["02-coin-mle resit", "02-Coin-MLE"], []),
        (["Coin MLE quiz", "Homework 2: coin MLE"], []),
        (["Homework 12: coin MLE", "Coin MLE"], []),
        ([COIN, "Week 2"], ["--column", "week 2"]),
        (["Week 2", "Week 2"], ["--column", "Week 2 (1)"]),
    ],
)
def test_the_column_is_found(ann, titles, options):
    assert fill(canvas(*titles), *options)[0] == canvas(*titles)[:-1] + "8.75\n"


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (canvas("Week 2"), r"No column fits .* Week 2 \(0\)"),
        (canvas(COIN, COIN), "Several columns fit"),
        (canvas(points="0.00"), "one number above 0"),
        (canvas(points=""), "one number above 0"),
        (canvas(points="1.000"), "two readings"),
        (canvas(points="10.00", cell='"5,5"'), "--decimal"),
        (canvas().replace("Åse", "Doe, Åse").replace("ann,", "ann,5"), "more cells"),
        (f"Username,{COIN} [Total Pts: 10 Percentage] |5\nann,\n", "not shown as points"),
        ("Identifier,Username,Grade,Scale\nParticipant 1,ann,,Good\n", "one number above 0"),
        ("name,grade\nann,\n", "is not a Canvas gradebook"),
        ("", "is empty"),
        ("PK\x03\x04", "Save the sheet as CSV"),
    ],
)
def test_an_unclear_sheet_gets_a_message_and_no_file(ann, sheet, message):
    with pytest.raises(UserError, match=message):
        fill(sheet)
    assert not Path("filled.csv").exists()


def test_a_student_who_fits_two_rows_or_none_is_listed(course):
    award(course, {"ann": 10, "bo": 20, "2": 30})
    sheet = canvas() + "Other,2,ANN,\nBo,3,bo,"
    filled, printed = fill(sheet)
    assert filled == sheet + "2.00"
    assert "not one to one (2)" in printed
    assert "not found in the sheet (1):\n  2, grade 3\n" in printed


def test_the_plain_export_has_nbgraders_values_and_keeps_text_as_text(course):
    award(course, {"ann": 87.5})
    with course.gradebook() as gradebook:
        gradebook.add_student("absent", first_name="Al", email="al@example.org")
        CsvExportPlugin(to="stock.csv").export(gradebook)
        gradebook.add_student("=1+1", last_name='Doe, "Jane"')

    densitylib("export", "--to", "ours.csv")

    formula, *ours = read_csv(Path("ours.csv"))
    stock = sorted(read_csv(Path("stock.csv")), key=lambda row: row["student_id"])
    assert [list(row.items())[:-2] for row in ours] == [list(row.items()) for row in stock]
    assert [(row["status"], row["unmarked"]) for row in ours] == [
        ("missing", "0.0"),
        ("graded", "0.0"),
    ]
    assert (formula["student_id"], formula["last_name"]) == ("'=1+1", 'Doe, "Jane"')


@pytest.mark.parametrize(
    "text",
    [
        "Monday, 12 October 2026, 12:05 AM",
        "Monday, October 12, 2026, 12:05 a.m.",
        "lundi 12 octobre 2026, 00:05",
        "lunes, 12 de octubre de 2026, 00:05",
        "2026-10-12 00:05:00",
    ],
)
def test_moodles_times_are_read(text):
    assert read_time(text) == datetime(2026, 10, 12, 0, 5)


@pytest.mark.parametrize("text", ["10/12/2026 00:05", "12 October 2026", "12 October 26, 00:05"])
def test_an_unclear_time_is_not_guessed(text):
    assert read_time(text) is None
