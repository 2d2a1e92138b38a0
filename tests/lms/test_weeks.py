"""From each LMS's zip to its filled sheet, through the real grader."""

from pathlib import Path

import pytest

from tests.lms.classes import (
    COIN,
    collect,
    densitylib,
    fill,
    mark_written_answers,
    moodle,
    notebook,
    settings,
    zipped,
)
from tests.scenarios.courses import read_csv, run, standing_of

pytestmark = pytest.mark.slow
POLICY = f"""
[deadlines]
timezone = "Europe/Berlin"
percent_per_day = 10
grace_minutes = 15
[deadlines.{COIN}]
due = "2026-10-12 23:59"
"""


@pytest.fixture
def work(course):
    """A right notebook, one with a function left out, and what that one scores out of 100."""
    settings(course, POLICY)
    lesson = course.assignment(COIN).lessons[0]
    name = list(lesson.keys)[-1]
    lost = lesson.keys[name].points
    assert lost > 0
    return notebook(course), notebook(course, **{name: "pass"}), 100 - lost


def test_canvas(course, work):
    right, flawed, flawed_score = work
    collect({"núñezjosé_11_500_coin.ipynb": flawed})
    printed = collect(
        {
            "núñezjosé_11_601_coin-1.ipynb": right,
            "doejane_12_602_02_coin_final.ipynb": flawed,
            "doejane_13_603_work.zip": zipped({"homework/coin.ipynb": right}),
            "van_dyke_LATE_14_604_coin.ipynb": right,
            "excusedeve_15_605_coin.ipynb": right,
            "pdfpat_16_606_coin.pdf": "%PDF-1.7",
            "waitingwu_17_607_coin.ipynb": right,
            "Screenshot_2026_10_12.png": "",
        }
    )
    assert "Could not be placed (1):\n  Screenshot_2026_10_12.png" in printed
    densitylib("grade", COIN)
    mark_written_answers(course, but=["waitingwu-17"])
    sheet = (
        "\ufeffStudent;ID;SIS Login ID;Section;Quiz (7);02-coin-mle (8);Current Score\r\n"
        ";;;;;Manual Posting;\r\n"
        "    Points Possible;;;;5,00;20,00;(read only)\r\n"
        '"Núñez, José";11;jn;A;4,50;{};90,00\r\n'
        '"Doe, Jane";13;jd2;A;;{};\r\n'
        '"Doe, Jane";12;jd1;A;;{};\r\n'
        "van_Dyke;14;vd;A;;{};\r\n"
        '"Excused, Eve";15;ee;A;;EX;\r\n'
        '"Pdf, Pat";16;pp;A;;;\r\n'
        '"Waiting, Wu";17;ww;A;;;\r\n'
        '"Absent, Al";18;aa;A;;3,00;\r\n'
    )
    scores = "20,00", "20,00", f"{flawed_score / 5:.2f}".replace(".", ",")

    filled, printed = fill(sheet.format(*[""] * 4))

    assert filled == sheet.format(*scores, "")
    for line in (
        "van_Dyke (14): the late penalty is undecided",
        "Excused, Eve (15): the cell says 'EX'",
        "Pdf, Pat (16): under review",
        "points are still unmarked",
        "no submission (1):\n  Absent, Al (18)",
    ):
        assert line in printed

    densitylib("export", "--to", "ours.csv")
    rows = {row["student_id"]: row for row in read_csv(Path("ours.csv"))}
    assert rows["van_dyke-14"]["late_submission_penalty"] == ""
    assert (rows["pdfpat-16"]["status"], rows["pdfpat-16"]["score"]) == ("review", "")
    settings(course, POLICY + 'handed_in.van_dyke-14 = "2026-10-14 08:00"')
    assert fill(sheet.format(*[""] * 4))[0] == sheet.format(*scores, "16,00")


def test_moodle(course, work):
    right, flawed, flawed_score = work
    sheet = (
        'ID,"Vollständiger Name",E-Mail-Adresse,Status,Bewertung,Bestwertung,"Bewertung kann '
        'geändert werden","Zuletzt geändert (Abgabe)","Zuletzt geändert (Bewertung)",Feedback\n'
        'Teilnehmer/in71,"Zoë O\'Neil, Jr.",zo@example.org,Abgegeben,{},"10,00",Ja,'
        '"Dienstag, 13. Oktober 2026, 00:10",-,"gut,\nweiter so"\n'
        'Teilnehmer/in73,"Jane Doe",j2@example.org,Abgegeben,{},"10,00",Ja,'
        '"Mittwoch, 14. Oktober 2026, 09:00",-,\n'
        'Teilnehmer/in72,"Jane Doe",j1@example.org,Abgegeben,{},"10,00",Ja,'
        '"Montag, 12. Oktober 2026, 09:00",-,\n'
        'Teilnehmer/in74,"Al van_Absent",al@example.org,"Keine Abgabe",,"10,00",Ja,-,-,\n'
    )
    Path("worksheet.csv").write_text(sheet.format("", "", ""), encoding="utf-8")
    collect({moodle("Zoë ONeil, Jr.", 71): flawed})
    printed = collect(
        {
            moodle("Zoë ONeil, Jr.", 71): right,
            "Jane Doe_72_assignsubmission_file_/my_coin.ipynb": flawed,
            "Jane Doe_73_assignsubmission_file_coin.ipynb": right,
            "notes.txt": "",
        },
        *("--sheet", "worksheet.csv"),
    )
    assert "Could not be placed (1):\n  notes.txt" in printed
    densitylib("grade", COIN)
    mark_written_answers(course)
    third = f'"{flawed_score / 10:.2f}"'.replace(".", ",")

    filled, _ = fill(sheet.format("", "", ""), encoding="cp1252")

    assert filled == sheet.format('"10,00"', '"8,00"', third)
    assert standing_of(course, COIN)["jane-doe-73"].lateness == "It was 2 days late."
    settings(course, POLICY + "extensions.jane-doe-73 = 1")
    assert fill(sheet.format("", "", ""))[0] == sheet.format('"10,00"', '"9,00"', third)


def test_blackboard(course, work):
    right, flawed, flawed_score = work
    files = {"rubric.docx": ""}
    for user, name, stamp, content in (
        ("j_doe", "Jane Doe", "2026-10-11-10-00-00", right),
        ("j_doe", "Jane Doe", "2026-10-12-23-58-00", flawed),
        ("jdoe2", "Jane Doe", "2026-10-13-00-14-01", right),
        ("jn", "José Núñez, Jr.", "2026-10-12-10-00-00", right),
        ("eve", "Eve Exempt", "2026-10-12-10-00-00", right),
    ):
        stem = f"HW_2 Coin MLE_{user}_attempt_{stamp}"
        files[f"{stem}.txt"] = f"Name: {name} ({user})\nAssignment: HW_2 Coin MLE\n"
        files[f"{stem}_my_coin.ipynb"] = content
    assert "Could not be placed (1):\n  rubric.docx" in collect(files)
    densitylib("grade", COIN)
    mark_written_answers(course)
    sheet = (
        '\ufeff"Last Name"\t"First Name"\t"Username"\t"Total [Total Pts: up to 50 Score] |1"\t'
        '"HW_2 Coin MLE [Total Pts: 50 Score] |1344236"\r\n'
        '"Doe"\t"Jane"\t"jdoe2"\t""\t"{}"\r\n'
        '"Doe"\t"Jane"\t"j_doe"\t""\t"{}"\r\n'
        '"Núñez, Jr."\t"José"\t"jn"\t""\t"{}"\r\n'
        '"Exempt"\t"Eve"\t"eve"\t""\t"Exempt"\r\n'
    )

    filled, _ = fill(sheet.format(*["Needs Grading"] * 3), encoding="utf-16-le")

    assert filled == sheet.format("45.00", f"{flawed_score / 2:.2f}", "50.00")
    densitylib("export", "--to", "ours.csv")
    run(course.root, "nbgrader", "export")
    assert Path("grades.csv").read_bytes() == Path("ours.csv").read_bytes()
    run(
        course.root, "nbgrader", "export", "--to=one.csv", f"--assignment={COIN}", "--student=jdoe2"
    )
    assert Path("one.csv").read_text().splitlines()[1:] == [
        f"{COIN},2026-10-12 21:59:00,2026-10-12 22:14:01,jdoe2,Doe,Jane,,100.0,10.0,90.0,100.0,"
        "repaired,0.0"
    ]
