"""What an LMS says is read in any language that the manual names, or the command stops."""

import csv
import io
from datetime import datetime
from pathlib import Path

import pytest
from babel.dates import format_datetime

from densitylib.common.errors import UserError
from densitylib.lms.recognition import read_sheet
from densitylib.lms.times import LANGUAGES, read_time
from tests.lms.classes import COIN, award, collect, fill, moodle, settings, tree

POLICY = (
    '[deadlines]\ntimezone = "Europe/Berlin"\npercent_per_day = 10\n'
    f'[deadlines.{COIN}]\ndue = "2026-10-12 23:59"\n'
)
DUE, LATE, EXTENDED = (datetime(2026, 10, day, 23, 59) for day in (12, 14, 15))
GERMAN = {
    "id": "ID",
    "name": "Vollständiger Name",
    "login": "Anmeldename",
    "email": "E-Mail-Adresse",
    "department": "Abteilung",
    "status": "Status",
    "opens": "Abgabebeginn",
    "due": "Fälligkeitsdatum",
    "closes": "Letzte Abgabemöglichkeit",
    "group": "Gruppe",
    "marker": "Bewerter/in",
    "grade": "Bewertung",
    "maximum": "Bestwertung",
    "workflow": "Bewertungsworkflow",
    "unlocked": "Bewertung kann geändert werden",
    "submitted": "Zuletzt geändert (Abgabe)",
    "text": "Texteingabe online",
    "graded": "Zuletzt geändert (Bewertung)",
    "comments": "Feedback als Kommentar",
}
# A site may reword every header.
REWORDED = {role: f"Spalte {chr(letter)}" for letter, role in enumerate(GERMAN, ord("A"))}
DATES, OPTIONAL = ("opens", "due", "closes"), ("login", "department", "marker", "workflow", "text")


def spelt(time, locale="de"):
    return format_datetime(time, "EEEE, d. MMMM y, HH:mm", locale=locale)


def worksheet(*people, titles=GERMAN, without=()):
    """Each person is what their row has that is out of the ordinary. They are numbered from 1."""
    text = io.StringIO()
    roles = [role for role in titles if role not in without]
    writer = csv.DictWriter(text, roles, extrasaction="ignore", lineterminator="\n")
    writer.writerow(titles)
    for number, own in enumerate(people, 1):
        usual = {
            "id": f"Teilnehmer/in{number}",
            "name": f"S {number}",
            "login": f"s{number}",
            "email": f"s{number}@example.org",
            "department": "Mathematik - Statistik",
            "status": "Zur Bewertung abgegeben -  -",
            "due": spelt(DUE),
            "group": "Standard-Gruppe",
            "maximum": "100,00",
            "workflow": "Nicht bewertet",
            "unlocked": "Ja",
            "submitted": spelt(LATE),
            "graded": "-",
        }
        writer.writerow(usual | own)
    return text.getvalue()


def saved(text):
    Path("worksheet.csv").write_text(text, encoding="utf-8")
    return Path("worksheet.csv")


def award_84(course):
    """To all who handed in, with their times as `grade` would store them."""
    award(course, dict.fromkeys(course.students(COIN), 84))
    with course.gradebook() as gradebook:
        for student in course.students(COIN):
            time = course.coursedir.get_existing_timestamp(
                course.folder("submitted", COIN, student)
            )
            gradebook.update_or_create_submission(COIN, student, timestamp=time)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_german_worksheet_gives_dates_groups_locks_and_comments(course):
    settings(course, POLICY)
    sheet = worksheet(
        {"due": spelt(EXTENDED)},
        {"status": "Zur Bewertung abgegeben - 2 Tage zu spät"},
        {"status": f"Entwurf (nicht abgegeben) - Verlängertes Abgabeende bis: {spelt(EXTENDED)}"},
        {"group": "Team A", "submitted": spelt(DUE)},
        {"group": "Team A", "submitted": spelt(DUE), "unlocked": "Nein"},
    )
    files = {moodle(f"S {n}", n): f"work {n}" for n in (1, 2, 3)} | {moodle("Team A", 1000): "both"}
    collect(files, "--sheet", saved(sheet))
    award_84(course)

    filled, printed = fill(sheet, "--comments")

    rows = list(csv.DictReader(io.StringIO(filled)))
    assert [row["Bewertung"] for row in rows] == ["84,00", "64,00", "84,00", "84,00", ""]
    assert rows[1]["Feedback als Kommentar"].startswith("Score: 64 / 100")
    assert "only a draft (1):\n  S 3" in printed
    assert "S 5 (5): the grade is locked" in printed


@pytest.mark.parametrize("titles", [GERMAN, REWORDED])
@pytest.mark.parametrize("optional", [(), OPTIONAL])
@pytest.mark.parametrize("absent", [(), DATES, ("group",), (*DATES, "group", "name", "email")])
def test_columns_are_found_by_their_place(titles, optional, absent):
    without = {*optional, *absent, *(("login", "department") if "name" in absent else ())}
    text = worksheet(
        {"due": spelt(EXTENDED), "group": "1", "grade": "100,00", "unlocked": "Nein"},
        {"status": "Abgegeben - 2 Tage 3 Stunden zu spät -  -", "group": "1", "grade": "100,00"},
        titles=titles,
        without=without,
    )
    _, sheet = read_sheet(saved(text))
    one, two = sheet.rows
    assert [column.header for column in sheet.columns] == [titles["grade"]]
    assert sheet.table.get(0, sheet.comments) == titles["comments"]
    assert (one.submitted, one.is_locked, one.is_late) == (LATE, True, False)
    assert (two.submitted, two.is_locked, two.is_late) == (LATE, False, True)
    assert (one.due, two.due) == ((None, None) if "due" in without else (EXTENDED, DUE))
    assert one.team == ("" if "group" in without else "1")
    assert one.name == ("" if "name" in without else "S 1")
    logins = {"email": "s1@example.org", "login": "s1"}
    assert one.logins == tuple(logins[role] for role in logins if role not in without)


@pytest.mark.parametrize(
    ("due", "closes"), [("Date de remise", "Date limite"), ("Date limite", "Date butoir")]
)
def test_a_name_that_moodle_has_given_to_two_dates_misleads_nobody(due, closes):
    titles = GERMAN | {"due": due, "closes": closes}
    text = worksheet({"closes": spelt(EXTENDED)}, titles=titles)
    assert read_sheet(saved(text))[1].rows[0].due == DUE


def test_a_due_date_without_its_neighbours_is_known_by_name():
    text = worksheet({}, without=("opens", "closes"))
    assert read_sheet(saved(text))[1].rows[0].due == DUE


def test_a_moved_column_is_known_by_name():
    moved = ("unlocked", "submitted", "comments")
    titles = {role: GERMAN[role] for role in sorted(GERMAN, key=moved.__contains__)}
    _, sheet = read_sheet(
        saved(worksheet({"graded": spelt(DUE), "unlocked": "Nein"}, titles=titles))
    )
    assert (sheet.rows[0].submitted, sheet.rows[0].is_locked) == (LATE, True)
    assert sheet.table.get(0, sheet.comments) == GERMAN["comments"]


def test_a_worksheet_with_a_scale_gives_its_times():
    scale = {"maximum": "nicht bestanden\nbestanden"}
    text = worksheet(scale | {"grade": "bestanden"}, scale)
    sheet = read_sheet(saved(text))[1]
    assert (sheet.columns[0].header, sheet.rows[0].submitted) == ("Bewertung", LATE)


@pytest.mark.parametrize(
    ("text", "column"),
    [
        (worksheet({"due": spelt(DUE, "pl")}), "Fälligkeitsdatum"),
        (worksheet({"closes": spelt(LATE)}, titles=REWORDED, without=("opens",)), REWORDED["due"]),
        (worksheet({"due": "10/12/26 23:59"}), "Fälligkeitsdatum"),
        (worksheet({"due": "46307,99"}, titles=REWORDED), REWORDED["due"]),
        (worksheet({"due": "nächste Woche"}, {}), "Fälligkeitsdatum"),
        (worksheet({"status": f"Abgegeben - bis: {spelt(LATE, 'fi')}"}), "Status"),
        (worksheet({"submitted": spelt(LATE, "cs")}), "Zuletzt geändert (Abgabe)"),
        (worksheet({}, titles=REWORDED, without=("opens", "closes")), REWORDED["due"]),
        (worksheet({}, titles=REWORDED, without=("graded",)), REWORDED["submitted"]),
        (worksheet({"status": "a - b"}, titles=REWORDED, without=DATES), REWORDED["status"]),
    ],
)
def test_collect_names_a_column_that_it_cannot_read(course, text, column):
    with pytest.raises(UserError, match="Moodle to English") as raised:
        collect({moodle("S 1", 1): "work"}, "--sheet", saved(text))
    assert repr(column) in str(raised.value)
    assert not tree("submitted")


def test_export_stops_only_for_a_column_that_it_needs(course):
    collect({moodle("S 1", 1): "work"})
    award_84(course)
    polish = {"submitted": spelt(LATE, "pl"), "unlocked": "Tak"}
    assert '"84,00"' in fill(worksheet(polish, polish, without=DATES))[0]
    with pytest.raises(UserError, match="'Bewertung kann geändert werden' means"):
        fill(worksheet(polish, polish | {"unlocked": "Nie"}, without=DATES))


def test_export_lists_work_that_is_newer_in_the_worksheet(course):
    settings(course, POLICY)
    on_time = {"submitted": spelt(DUE)}
    files = {moodle("S 1", 1): "one", moodle("S 2", 2): "two"}
    collect(files, "--sheet", saved(worksheet(on_time, on_time)))
    award_84(course)
    printed = fill(worksheet(on_time, {}))[1]
    assert "collect again (1):\n  S 2 (2)\n" in printed


@pytest.mark.parametrize("language", [*LANGUAGES, "pt_PT", "es_MX", "fr_CA", "de_AT", "en_AU"])
def test_every_month_and_half_of_the_day_is_read(language):
    for month in range(1, 13):
        time = datetime(2026, month, 9, (0, 9, 12, 21)[month % 4], 5)
        for pattern in ("EEEE, d MMM y, HH:mm", "EEEE d. MMMM y, h:mm a", "MMM d, y hmm a"):
            assert read_time(format_datetime(time, pattern, locale=language)) == time


@pytest.mark.parametrize(
    "text",
    [
        "segunda-feira, 12 out. 2026, 21:05",
        "segunda-feira, 12 de outubro de 2026 às 21:05",
        "Pazartesi, 12 Ekim 2026, 9:05 ÖS",
        "Pazartesi, 12 Ekim 2026, 9:05 Öğleden Sonra",
        "mandag 12. oktober 2026, kl. 21.05",
        "12 octobre 2026 21 h 05",
        "12.10.2026 21:05 Uhr",
        "2026年10月12日 下午9:05",
    ],
)
def test_a_time_is_read_as_its_language_writes_it(text):
    assert read_time(text) == datetime(2026, 10, 12, 21, 5)


@pytest.mark.parametrize(
    "text", ["12 November 2026, 9:05 μ.μ.", "12 October 2026, 21:05 +02:00", "31 Nov 2026, 9:05"]
)
def test_no_part_of_a_time_is_passed_over(text):
    assert read_time(text) is None


@pytest.mark.parametrize(
    "name",
    [
        "Bo Two- Oct {}, 2026 930 AM - ",
        "Bo Two -Oct {}, 2026 9_30 AM- ",
        "Bo Two - Saturday, October {}, 2026 9:30\u202fAM/",
        "N0123456 - Bo Two- {} October 2026 0930 - ",
        "Bo Two - {} de octubre de 2026 930 a. m./",
        "Bo Two - {} okt. 2026 930 - ",
        "Bo Two - 2026-10-{} 09h30/",
    ],
)
def test_brightspaces_attempts_are_one_students(course, name):
    settings(course, POLICY)
    file = "coin - 1 May 2026 1200.ipynb"
    collect({f"41020-77001 - {name.format(day)}{file}": f"day {day}" for day in (11, 10)})
    assert tree("submitted") == {
        f"bo-two-41020/{COIN}/{file}": "day 11",
        f"bo-two-41020/{COIN}/timestamp.txt": "2026-10-11 07:30:00.000000 UTC",
    }


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("41020-77001 - Bo Two - 1{} paź 2026 930 - coin.ipynb", "Brightspace"),
        ("41020-77001 - Bo Two - 10-1{}-2026 930 AM/coin.ipynb", "Brightspace"),
        ("41020-77001_Bo_Two_{}/coin.ipynb", "Brightspace"),
        ("Coin_bo_attempt_2026-10-1{}-09-30-00/coin.ipynb", "Blackboard"),
        ("Bo Two_7{}_assignsubmission_file.zip", "Moodle"),
        ("twobo_LATE_4102_7700{}_coin/coin.ipynb", "Canvas"),
    ],
)
def test_a_download_with_unreadable_names_is_no_plain_folder(course, name, message):
    files = {name.format(n): f"attempt {n}" for n in (0, 1)}
    with pytest.raises(UserError, match=f"{message}.*--from folder"):
        collect(files)
    assert not tree("submitted")
    collect(files, "--from", "folder")
    assert len(course.students(COIN)) == 2


def test_a_folder_of_student_numbers_is_no_download(course):
    collect({"2026-10001 - Ann One/coin.ipynb": "a", "2026-10002 - Bo Two - late.ipynb": "b"})
    assert len(course.students(COIN)) == 2


def test_blackboards_receipt_is_read_in_another_language(course):
    settings(course, POLICY)
    stem = "Coin_bo_fo\u0308rso\u0308k_2026-10-12-09-30-00"  # as a Mac spells "försök"
    receipt = "Namn: Bo Two (bo)\nUppgift: Coin\nInlämnad: den 12 oktober 2026 09:30:00 EDT\n"
    printed = collect({f"{stem}.txt": receipt, f"{stem}_coin.ipynb": "work"})
    assert course.students(COIN) == ["bo"]
    assert "times in EDT" in printed


@pytest.mark.parametrize(
    "sheet",
    [
        f"OrgDefinedId,{COIN} Points Grade <Numeriek MaxAantalPunten:10 Gewicht:5>,"
        "End-of-Line Indicator\n#900,{},#\n",
        f"Achternaam,Voornaam,Gebruikersnaam,Student-ID,{COIN} [Totaal: 10 Score] |5\n"
        "Two,Bo,bo,900.0,{}\n",
        f"Student,ID,SIS User ID,{COIN} (5)\n,,,Manuell\nMögliche Punkte,,,10\nBo,7,900,{{}}\n",
    ],
)
def test_other_systems_translated_headers_are_read(course, sheet):
    award(course, {"900": 84})
    assert fill(sheet.format(""))[0] == sheet.format("8.40")


def test_canvass_groups_have_names_in_another_language():
    text = 'Nom,canvas_user_id,login_id,group_name\n"Two, Bo",7,bo,Team A\n'
    (row,) = read_sheet(saved(text))[1].rows
    assert (row.name, row.team) == ("Two, Bo", "Team A")
