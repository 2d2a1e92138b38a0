"""Synthetic downloads and sheets, and the commands run in this process."""

import io
import json
import zipfile
from pathlib import Path

from nbgrader import api
from typer.testing import CliRunner

from densitylib.cli import app
from densitylib.gradebook.registration import register
from tests.scenarios.courses import solved, standing_of

COIN, NEXT = "02-coin-mle", "03-next-week"
WORKSHEET = (
    'Identifier,"Full name","Email address",Status,Grade,"Maximum Grade","Grade can be changed",'
    '"Last modified (submission)","Last modified (grade)","Feedback comments"\n'
)


def densitylib(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def zipped(files, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def collect(files, *options, assignment=COIN):
    Path("download.zip").write_bytes(zipped(files))
    return densitylib("collect", assignment, "download.zip", *options)


def fill(sheet, *options, encoding="utf-8", assignment=COIN):
    """Returns the filled sheet's text, and what the command printed."""
    Path("sheet.csv").write_bytes(sheet.encode(encoding))
    printed = densitylib(
        "export", "--assignment", assignment, "--into", "sheet.csv", "--to", "filled.csv", *options
    )
    return Path("filled.csv").read_bytes().decode(encoding), printed


def worksheet(*people):
    """Each is (number, name, address, time). Returns the options that pass it to `collect`."""
    rows = [
        f'"Participant {number}","{name}",{email},Submitted,,10.00,Yes,"{time}",-,\n'
        for number, name, email, time in people
    ]
    Path("worksheet.csv").write_text(WORKSHEET + "".join(rows), encoding="utf-8")
    return "--sheet", "worksheet.csv"


def moodle(name, number, file="coin.ipynb"):
    return f"{name}_{number}_assignsubmission_file/{file}"


def notebook(course, **instead):
    return json.dumps(solved(course, COIN, **instead))


def settings(course, text):
    (course.root / "course.toml").write_text(text, encoding="utf-8")


def tree(folder):
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in paths}


def people(course):
    with course.gradebook() as gradebook:
        return {
            s.id: (s.first_name, s.last_name, s.email, s.lms_user_id) for s in gradebook.students
        }


def mark_written_answers(course, but=()):
    standings = standing_of(course, COIN)
    with course.gradebook() as gradebook:
        for grade in gradebook.db.query(api.Grade).filter_by(auto_score=None):
            if grade.student.id not in but and standings[grade.student.id].status != "review":
                grade.manual_score, grade.needs_manual_grade = grade.max_score, False
        gradebook.db.commit()


def award(course, scores, assignment=COIN):
    """Gives each student a score through nbgrader alone, which is quicker than grading."""
    with course.gradebook() as gradebook:
        register(gradebook, course.assignment(assignment))
        for student, score in scores.items():
            gradebook.update_or_create_student(student)
            with gradebook.db.no_autoflush:  # or SQLAlchemy warns about nbgrader's half-made rows
                grades = gradebook.add_submission(assignment, student).notebooks[0].grades
            for grade in grades:
                grade.auto_score = 0
            grades[0].extra_credit = score
        gradebook.db.commit()
