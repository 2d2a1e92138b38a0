import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from densitylib.common.errors import UserError
from densitylib.lecture.table import read_table

CLEAN = "id,größe,mass\na,172.5,1061\nb,-0.25,\nc,181,70\n"
EXPECTED = {"größe": [172.5, -0.25, 181], "mass": [1061, np.nan, 70]}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(
            text.encode()
            for text in (
                CLEAN.replace("\n", "\r\n"),
                CLEAN.replace("\n", "\r"),
                CLEAN.replace(",", "\t"),
                CLEAN.replace(",", " , "),
                CLEAN.replace("\n", ",,\n"),
                CLEAN.replace("\n", "\n\n,,\n"),
                CLEAN.replace("-", "−"),
                CLEAN.replace("25,", "25,N/A"),
                CLEAN.replace("1061", '"1,061"'),
                "Class survey\nYear,2026\n\n" + CLEAN,
                CLEAN + "Total,353.25,1131\n",
                CLEAN + "id,größe,mass\n",
                EUROPEAN,
                "sep=;\n" + EUROPEAN.replace("1061", "1.061"),
            )
        ),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_columns(content):
    np.testing.assert_equal(read_table(content).columns, EXPECTED)


def test_one_column_with_decimal_commas_is_not_split():
    assert read_table(b"height\n172,5\n180\n").columns["height"].tolist() == [172.5, 180]


def test_columns_of_one_name_are_both_kept():
    assert list(read_table(b"x,x\n1,2\n3,4\n").columns) == ["x (column 1)", "x (column 2)"]


def test_a_row_of_units_joins_the_names():
    assert list(read_table(b"id,x,y\n,cm,kg\na,1,2\nb,3,4\n").columns) == ["x (cm)", "y (kg)"]


def test_whatever_is_left_out_is_reported():
    notes = read_table(b"Survey\nid,x,y\na,1,2 kg\nb,3,4 kg\nMean,2,3 kg\n").notes
    assert notes == [
        "Line 2 was taken as the header, and all above it as a title.",
        "Left out, as a total or another statistic: line 5.",
        "Left out, as not plain numbers: id, y.",
    ]


HEIGHTS = [171, 158, 183, 165, 177, 169, 190, 174]


@pytest.mark.parametrize(
    "tail",
    [
        "s,Std dev,9.4\ns,Count,8",
        ",Total,1387",
        ",,1387",
        ",Mittelwert,173.375\n,Summe,1387",
        ",Class average,173.4\n,Lowest,158\n,Highest,190",
        ",Min,158\n,Max,190\n,N,8",
    ],
)
def test_statistics_under_the_data_are_left_out_with_a_note(tail):
    rows = "".join(f"s,{name},{height}\n" for name, height in zip("abcdefgh", HEIGHTS, strict=True))
    table = read_table(f"group,name,height\n{rows}{tail}\n".encode())
    assert list(table.columns["height"]) == HEIGHTS
    assert "a total or another statistic" in table.notes[0]


@pytest.mark.parametrize("last", ["Max,181", "Max,190", "i,173", "i,250"])
def test_a_last_measurement_is_kept_whatever_it_is_called_or_equals(last):
    rows = "".join(f"s,{height}\n" for height in HEIGHTS)
    assert len(read_table(f"name,height\n{rows}{last}\n".encode()).columns["height"]) == 9


@pytest.mark.parametrize(
    ("name", "first"), [("Student ID", 90417), ("nr.", 7), ("x", 1), ("Matrícula", 2023001)]
)
def test_a_column_of_ids_is_not_the_first_choice(name, first):
    rows = "".join(f"{first + n},{height}\n" for n, height in enumerate(HEIGHTS))
    table = read_table(f"{name},height\n{rows}".encode())
    assert (list(table.columns), table.ids) == (["height", name], [name])


def test_statistics_beside_the_data_cost_no_row():
    beside = ["Mean,173.4", "Count,8", *[","] * 6]
    rows = "".join(f"{height},{more}\n" for height, more in zip(HEIGHTS, beside, strict=True))
    assert list(read_table(f"height,what,value\n{rows}".encode()).columns["height"]) == HEIGHTS


def test_a_typing_slip_costs_only_its_own_column():
    table = read_table(b"height,mass\n170,60\n18o,70\n165,80\n")
    assert list(table.columns) == ["mass"]
    assert "“18o” on line 3 is not a number" in table.notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"PK\x03\x04\x00\x00", "save it as CSV"),
        (b"height\n", "no column of numbers"),
        (b"height\n170 cm\n180 cm\n", "Put units in the header"),
        (b"170\n180\n165\n", "no header"),
        (b"170\n180\ntall\n165\n171\n", "no header"),
        (b"height\n170\ntall\n165\n171\n", "“tall” on line 3 is not a number"),
        (b"id;mass\na;1.061\nb;2.500\n", "“1.061” on line 2 may be a decimal or thousands"),
        (b"x,y\n1,2\n1,5,2\n3,4\n", "Line 3 has 3 values under 2 column names"),
        (b'id,x\na,1\n"b,2\nc,3\n', "quotation mark on line 3 is never closed"),
        (b'id,x\na,1\n"b,2\n"c",3\nd,4\n', "quotation mark on line 3 is never closed"),
        (b'id,x\r\n"a\r\nb",1\r\nc,2o\r\nd,3\r\ne,4\r\n', "“2o” on line 4 is not a number"),
        pytest.param(b"x\n" + b"1\n" * 2001, "2,001 rows", id="long"),
        pytest.param(b"x," * 300, "over 200 columns", id="wide"),
        pytest.param(b"1" * 1_000_001, "over 1 MB", id="large"),
    ],
)
def test_a_bad_file_gets_its_cause(content, message):
    with pytest.raises(UserError, match=message):
        read_table(content)


@given(
    st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=1),
    st.sampled_from(",\t|"),
)
def test_any_numbers_come_back_exactly(rows, separator):
    text = "\n".join(separator.join(map(str, row)) for row in [("x", "y"), *rows])
    assert list(zip(*read_table(text.encode()).columns.values(), strict=True)) == rows


@given(st.text('ab01.,;"\t\n -e', max_size=40))
def test_any_text_gives_columns_of_one_length_or_a_message(text):
    try:
        columns = read_table(text.encode()).columns
    except UserError as error:
        assert str(error).endswith(".")
    else:
        assert len({len(column) for column in columns.values()}) == 1
