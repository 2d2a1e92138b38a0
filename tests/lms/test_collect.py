import stat
import unicodedata
import zipfile
from pathlib import Path

import pytest

from densitylib.common.errors import UserError
from tests.lms.classes import (
    COIN,
    collect,
    densitylib,
    moodle,
    settings,
    tree,
    worksheet,
    zipped,
)
from tests.scenarios.courses import run

IN_UTC = '[deadlines]\ntimezone = "UTC"'


def graded_files(student):
    return tree(f"submitted/{student}/{COIN}")


def kept_work():
    return sorted(text for name, text in tree("attempts").items() if name.endswith(".ipynb"))


def blackboard(day, content):
    return {f"HW_ann_attempt_2026-10-{day}-10-00-00_coin.ipynb": content}


@pytest.mark.parametrize(
    ("name", "student", "file"),
    [
        ("doejane_12_34_02_1_coin.ipynb", "doejane-12", "02_1_coin.ipynb"),
        ("de_la_peña_12_34_coin.ipynb", "de_la_pena-12", "coin.ipynb"),
        ("王伟_12_34_coin.ipynb", "王伟-12", "coin.ipynb"),
        ("doejane_12_text.html", "doejane-12", "text.html"),
        ("anon_a1B2c_34_coin.ipynb", "anon_a1b2c", "coin.ipynb"),
        ("week 2/submissions/doejane_12_34_coin.ipynb", "doejane-12", "coin.ipynb"),
        ("Jane Doe_7_assignsubmission_file/a/coin.ipynb", "jane-doe", "a/coin.ipynb"),
        ("all\\Jane Doe_7_assignsubmission_file_\\coin.ipynb", "jane-doe", "coin.ipynb"),
        ("=<b>[J]*_7_assignsubmission_onlinetext_onlinetext.html", "b-j", "onlinetext.html"),
        ("HW_ann_attempt_2026-10-12-10-00-00_a_b.ipynb", "ann", "a_b.ipynb"),
        ("Doe, Jane/coin.ipynb", "doe-jane", "coin.ipynb"),
        (f"ann_{COIN}.ipynb", "ann", f"ann_{COIN}.ipynb"),
        (f"ann/{COIN}/coin.ipynb", "ann", "coin.ipynb"),
    ],
)
def test_each_layout_is_recognised(course, name, student, file):
    collect({name: "work", "__MACOSX/._x": "", ".DS_Store": ""})
    assert tree("submitted") == {f"{student}/{COIN}/{file}": "work"}


def test_a_plain_folder_is_not_taken_for_canvas_and_links_are_not_followed(course, tmp_path):
    source = tmp_path / "inbox" / "week"
    for name in ("ann/coin.ipynb", "bo/coin.ipynb", "cy.ipynb", "img_1_2_3.png"):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(name)
    (source / "ann" / "link.ipynb").symlink_to(course.root / "nbgrader_config.py")

    printed = densitylib("collect", COIN, source.parent)

    assert course.students(COIN) == ["ann", "bo", "cy"]
    assert "placed (2):\n  week/ann/link.ipynb\n  week/img_1_2_3.png" in printed


def test_a_name_that_looks_like_canvas_is_never_merged(course):
    files = {"ann_2026_10_coin.ipynb": "a", "bo_2026_10_coin.ipynb": "b"}
    with pytest.raises(UserError, match="--from folder"):
        collect(files)
    collect(files, "--from", "folder")
    assert len(course.students(COIN)) == 2


def test_one_students_file_name_does_not_decide_the_lms(course):
    collect({"ann_1_2_a_3_assignsubmission_file_coin.ipynb": "a", "bo_4_5_coin.ipynb": "b"})
    assert course.students(COIN) == ["ann-1", "bo-4"]


def test_accents_survive_a_zip_that_does_not_declare_its_encoding(course):
    name = unicodedata.normalize("NFD", "José").encode()
    Path("old.zip").write_bytes(zipped({moodle("??????", 7): "a"}).replace(b"??????", name))
    densitylib("collect", COIN, "old.zip")
    assert "1 unchanged" in collect({moodle("José", 7): "a"})
    assert course.students(COIN) == ["jose"]


@pytest.mark.parametrize(
    "files",
    [
        {"ann_LATE_1_20_coin-1.ipynb": "new", "ann_1_10_coin.ipynb": "old"},
        blackboard(11, "old") | blackboard(12, "new"),
    ],
)
def test_the_latest_attempt_is_graded_and_a_second_run_changes_nothing(course, files):
    settings(course, IN_UTC)
    assert "Several attempts" in collect(files)
    assert [text for name, text in tree("submitted").items() if ".ipynb" in name] == ["new"]
    assert kept_work() == ["new", "old"]
    paths = [*Path("submitted").rglob("*"), *Path("attempts").rglob("*"), Path("gradebook.db")]
    before = tree("submitted"), tree("attempts"), [path.stat().st_mtime_ns for path in paths]

    assert "1 unchanged" in collect(files)

    assert before == (tree("submitted"), tree("attempts"), [p.stat().st_mtime_ns for p in paths])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"ann_1_10_coin.ipynb": "old"}, {"ann_1_20_coin.ipynb": "new"}),
        (blackboard(11, "old"), blackboard(12, "new")),
    ],
)
def test_an_older_download_never_replaces_a_newer(course, old, new):
    collect(new)
    assert "1 older" in collect(old)
    assert "1 older" in collect(old)
    assert (list(tree("submitted").values()), kept_work()) == (["new"], ["new", "old"])


def test_a_worksheet_dates_and_orders_moodles_attempts(course):
    settings(course, '[deadlines]\ntimezone = "America/New_York"')

    def on(day):
        return worksheet((1, "Ann", "a@example.org", f"Monday, {day} October 2026, 1:05 PM"))

    collect({moodle("Ann", 1): "new"})
    assert "1 updated" in collect({moodle("Ann", 1): "new"}, *on(12))
    assert "1 older" in collect({moodle("Ann", 1): "old"}, *on(5))
    assert "1 unchanged" in collect({moodle("Ann", 1): "new"})
    assert graded_files("ann")["timestamp.txt"] == "2026-10-12 17:05:00.000000 UTC"
    assert "new files but the old time" in collect({moodle("Ann", 1): "newer"}, *on(12))


def test_what_was_in_submitted_is_kept_and_repairs_are_not_undone(course):
    folder = course.folder("submitted", COIN, "ann")
    folder.mkdir(parents=True)
    name = course.assignment(COIN).lessons[0].path.name
    (folder / name).write_text("by e-mail")
    files = {f"ann/{name}": "final", "ann/draft.ipynb": "draft"}
    collect(files)
    (folder / "draft.ipynb").unlink()
    collect(files)
    assert (graded_files("ann"), kept_work()) == (
        {name: "final"},
        ["by e-mail", "draft", "final", "final"],
    )


def test_the_late_flag_follows_canvas(course):
    collect({"ann_LATE_1_10_coin.ipynb": "work"})
    assert "late.txt" in graded_files("ann-1")
    assert "1 updated" in collect({"ann_1_10_coin.ipynb": "work"})
    assert "late.txt" not in graded_files("ann-1")


def test_a_students_file_cannot_pose_as_a_receipt(course):
    inner = zipped({"TIMESTAMP.TXT": "2000-01-01", "late.txt/x": "", "timestamp.txt. ": "2000"})
    collect({"ann_LATE_1_10_timestamp.txt": "2000-01-01", "ann_LATE_1_11_work.zip": inner})
    assert [name for name in graded_files("ann-1") if not name.startswith("student-")] == [
        "late.txt"
    ]
    assert len(graded_files("ann-1")) == 5


def test_times_are_not_recorded_in_a_guessed_zone(course):
    assert "Set timezone" in collect(blackboard(12, "work"))
    assert "timestamp.txt" not in graded_files("ann")
    settings(course, f"[deadlines.{COIN}]\ndue = 2026-10-12T23:59:00Z")
    with pytest.raises(UserError, match="Set timezone"):
        collect(blackboard(12, "work"))
    settings(course, IN_UTC)
    receipt = "Name: Ann A (ann)\nAssignment: HW\nDate Submitted: Monday, October 12, 2026 EDT\n"
    printed = collect(blackboard(12, "work") | {"HW_ann_attempt_2026-10-12-10-00-00.txt": receipt})
    assert "give times in EDT" in printed


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"../outside.txt": ""}, "leaves its folder"),
        ({"a/..\\..\\outside.txt": ""}, "leaves its folder"),
        ({"/outside.txt": ""}, "leaves its folder"),
        ({"C:\\outside.txt": ""}, "leaves its folder"),
        ({"zed/big": bytes(2**20)}, "more than 1 MB"),
        ({f"zed/{n}": "" for n in range(10)}, "more than 10 files"),
    ],
)
def test_a_bad_archive_is_refused_before_anything_is_written(course, extra, message):
    settings(course, "[collect]\ntotal_mb = 1\nfiles = 10")
    before = {*course.root.parent.rglob("*"), course.root / "download.zip"}
    with pytest.raises(UserError, match=message):
        collect({"ann/coin.ipynb": "work"} | extra)
    assert set(course.root.parent.rglob("*")) == before


def test_damage_in_the_last_file_collects_nobody(course):
    content = zipped({"ann/coin.ipynb": "first", "zed/coin.ipynb": "second"}, zipfile.ZIP_STORED)
    Path("download.zip").write_bytes(content.replace(b"second", b"broken"))
    done = run(course.root, "densitylib", "collect", COIN, "download.zip", succeeds=False)
    assert done.stderr.startswith("densitylib: download.zip is damaged")
    assert not [*course.root.glob("submitted"), *course.root.glob("attempts/*")]


def test_a_students_bad_zip_stops_nobody_else(course):
    settings(course, "[collect]\nstudent_zip_mb = 1")
    link = zipfile.ZipInfo("link.ipynb")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    printed = collect(
        {
            "ann.zip": zipped({"../coin.ipynb": "work"}),
            "bo.zip": zipped({"big": bytes(2**20 + 1)}),
            "cy.zip": "not a zip",
            "di.zip": zipped({"a": "file", "a/" + "x" * 300: "long", link: "../source"}),
        }
    )
    assert printed.count("It was left packed.") == 3
    assert graded_files("di") == {"a": "file", "a (2)/" + "x" * 200: "long"}


def test_a_download_of_nothing_known_says_what_it_holds(course):
    with pytest.raises(UserError, match=r"No student's work .* 'syllabus\.pdf'"):
        collect({"syllabus.pdf": ""})
