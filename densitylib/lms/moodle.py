"""Moodle: its "Download all submissions" zip with its feedback, and its grading worksheet."""

import re
from collections.abc import Collection

from densitylib.common.errors import UserError
from densitylib.course.assignment import Assignment
from densitylib.gradebook.origins import Origin
from densitylib.lms.archives import PackedFile
from densitylib.lms.moodle_worksheet import read_worksheet
from densitylib.lms.names import are_alike, as_id
from densitylib.lms.sheets import Header, Sheet, StudentRow
from densitylib.lms.system import PAGE, Attempt, System, name_and_key

FILE_NAME = re.compile(
    r"(?P<name>[^/]*?)(?:_(?P<number>\d+))?_assignsubmission_[a-z]+(?:_?/|_)(?P<file>.+)"
)


class Moodle(System):
    name = "Moodle"
    sheet_description = "a Moodle grading worksheet (Identifier)"
    file_name = FILE_NAME
    telltale = re.compile("_assignsubmission_")
    key_lasts_one_assignment = True
    advice_on_times = "Collect again with --sheet."
    upload_steps = (
        "In the assignment's settings, turn on the feedback types Feedback files and Offline "
        "grading worksheet.",
        "Choose Upload grading worksheet, and upload the one that `densitylib export --into` "
        "fills. Do that first, as Moodle skips the row of anyone whose feedback is newer.",
        "Choose Upload multiple feedback files in a zip, and upload {zip}.",
    )
    keeps_old_grades = True
    longest_comment = 10_000

    def attempts(
        self, files: list[PackedFile], assignment: Assignment, keys: Collection[str] = ()
    ) -> list[Attempt]:
        attempts: dict[str, Attempt] = {}
        for packed in files:
            if found := FILE_NAME.fullmatch(packed.name):
                # The group of those who are in no group has no number.
                number, name = found["number"] or "default", found["name"]
                plain = re.sub(r"[_\\]", " ", name).lstrip(".~")  # Moodle splits at underscores
                address = f"{plain}_{number}_assignsubmission_file/{PAGE}"
                attempt = attempts.setdefault(number, Attempt(number, name, address=address))
                if attempt.name != name:
                    raise UserError(
                        f"{attempt.name} and {name} are both Moodle participant {number}."
                    )
                attempt.files.append((found["file"], packed))
        return list(attempts.values())

    def sheet(self, header: Header) -> Sheet | None:
        return read_worksheet(header)

    def team_of(self, attempt: Attempt, row: StudentRow | None, teams: Collection[str]) -> str:
        if row and row.is_called(attempt.name):
            return ""
        fitting = [team for team in teams if are_alike(team, attempt.name)]
        if len(fitting) > 1:
            raise UserError(
                f"The groups {' and '.join(fitting)} have the same name in the download."
            )
        return next(iter(fitting), "")

    def doubt_about(self, origin: Origin) -> str:
        # Some versions read the number in a file's name as a group's, and some as a person's.
        if origin.team:
            return "Moodle could give a group's file to a stranger. Use `export --comments` instead"
        if not origin.is_confirmed:
            return "no worksheet has shown that this is not a group. Collect again with --sheet"
        return ""

    def add_details(self, attempt: Attempt, row: StudentRow, sheet_name: str) -> None:
        if not row.is_called(attempt.name):
            raise UserError(
                f"Participant {row.key} is {attempt.name} in the download, but {row.name} in "
                f"{sheet_name}. Download both again, and for groups keep their column."
            )
        attempt.name = attempt.name.removeprefix(f"{row.team}-")
        attempt.is_late = row.is_late
        if row.submitted:
            attempt.set_time(row.submitted)

    def new_id(self, key: str, name: str, has_namesake: bool) -> str:
        return name_and_key(name, key) if has_namesake else as_id(name)
