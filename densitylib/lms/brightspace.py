"""Brightspace: its download of submissions, its grade export, and "Add Feedback Files"."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from densitylib.common.errors import UserError
from densitylib.course.assignment import Assignment
from densitylib.lms.archives import PackedFile
from densitylib.lms.names import as_id
from densitylib.lms.sheets import GradeColumn, Header, Sheet, StudentRow
from densitylib.lms.system import PAGE, Attempt, System, name_and_key
from densitylib.lms.times import find_time

IDS = re.compile(r"(?P<user>\d+)-(?P<dropbox>\d+) ?- ?")
# The ids, and later a year and a clock. How the time is spelt depends on the site and the user.
FILE_NAME = re.compile(IDS.pattern + r"[^/]{1,200}?\d{4}[^/]{1,12}?\d\D{0,3}\d\d.*")
BEFORE_TIME = re.compile(r"(?P<name>.*?\S) *[-_] *(?:[^\W\d_]+\.?,? )?")  # and any weekday
AFTER_TIME = re.compile(r"(?:/| ?- ?|_)(?P<file>.+)")
NUMBERED = re.compile(r"(?:(?P<number>\w*\d\w*)[ -]+)?(?P<name>.*)")
COLUMN = re.compile(r"(?P<title>.*?) Points Grade(?: ?<[^<>]*>)?", re.I)
POINTS = re.compile(r"<[^<>:]*m[aá][xk][^<>:]*: ?(\d[\d.,]*)", re.I)  # MaxPoints, in any language


class Brightspace(System):
    name = "Brightspace"
    sheet_description = "a Brightspace grade export (End-of-Line Indicator)"
    file_name = FILE_NAME
    telltale = re.compile(r"^(?!20\d\d-)\d{4,}-\d{4,}[ _-]+\w")  # 2026-1234 is a student's number
    listings = ("index.html",)
    key_is_user_id = True
    upload_steps = (
        "In the assignment's Submissions, choose Add Feedback Files, and upload {zip}.",
        "The feedback arrives as drafts. Choose Publish All Feedback.",
        "In Grades, import the sheet that `densitylib export --into` fills. It shows at once.",
    )
    upload_warning = "Brightspace shows students their grades as soon as you import this."

    def attempts(
        self, files: list[PackedFile], assignment: Assignment, keys: Collection[str] = ()
    ) -> list[Attempt]:
        attempts: dict[str, Attempt] = {}
        dropboxes = set()
        for packed in files:
            if ids := IDS.match(packed.name):
                attempt, file = _read_name(packed.name, ids)
                attempts.setdefault(attempt.address, attempt).files.append((file, packed))
                dropboxes.add(ids["dropbox"])
        if len(dropboxes) > 1:
            raise UserError(f"The download mixes assignments: {', '.join(sorted(dropboxes))}.")
        return sorted(attempts.values(), key=lambda attempt: attempt.sequence or 0)

    def sheet(self, header: Header) -> Sheet | None:
        ids = [header.find("OrgDefinedId"), header.find("Username")]
        if header.find("End-of-Line Indicator") is None or ids == [None, None]:
            return None
        get, names = header.table.get, [header.find("Last Name"), header.find("First Name")]
        rows = []
        for i in header.body:
            name = ", ".join(filter(None, (get(i, column) for column in names)))
            row = header.row(i, "", name, *reversed(ids), header.find("Email"))
            logins = tuple(filter(None, (login.lstrip("#") for login in row.logins)))
            if logins and any(cell.startswith("#") for cell in header.table.rows[i]):
                rows.append(replace(row, logins=logins, alias=logins[0]))
        columns = [
            GradeColumn(c, cell, found["title"], "", frozenset(POINTS.findall(cell) or [""]))
            for c, cell in enumerate(header.cells)
            if (found := COLUMN.fullmatch(cell))
        ]
        return Sheet(header.table, rows, columns)

    def with_keys(self, rows: list[StudentRow], senders: Mapping[str, str]) -> list[StudentRow]:
        """The export lacks the download's ids, so go by a student number or an unshared name."""
        by_login, by_name = defaultdict(list), defaultdict(list)
        for row in rows:
            for login in {login.casefold() for login in row.logins}:
                by_login[login].append(row)
            by_name[_words(row.name or row.alias.partition("@")[0])].append(row)
        parts = {key: NUMBERED.match(name) for key, name in senders.items()}
        namesakes = Counter(_words(found["name"]) for found in parts.values() if found)
        keys: dict[int, list[str]] = defaultdict(list)
        doubtful = set()
        for key, found in parts.items():
            assert found
            words, number = _words(found["name"]), (found["number"] or "").casefold()
            fitting = by_login[number] if number else by_name[words]
            is_sure = len(fitting) == 1 and (number or namesakes[words] == 1)
            for row in fitting:
                keys[row.index] += [key] if is_sure else []
                doubtful.add(row.index)
        return [
            replace(row, key=keys[row.index][0])
            if len(keys[row.index]) == 1
            else replace(row, may_have_sent=row.index in doubtful)
            for row in rows
        ]

    def new_id(self, key: str, name: str, has_namesake: bool) -> str:
        return name_and_key(NUMBERED.sub(r"\g<name>", name, count=1), key)


def _read_name(path: str, ids: re.Match[str]) -> tuple[Attempt, str]:
    """The attempt that a path belongs to, and the student's own name for the file."""
    top, slash, inner = path[ids.end() :].partition("/")
    if found := find_time(top):
        before, local_time, after = found
        rest = after + slash + inner
        if (sender := BEFORE_TIME.fullmatch(before)) and (own := AFTER_TIME.fullmatch(rest)):
            attempt = Attempt(ids["user"], sender["name"], address=f"{path[: -len(rest)]}/{PAGE}")
            attempt.set_time(local_time)
            return attempt, own["file"]
    raise UserError(
        f"The name or the time in {path!r} is unclear, so the student's latest attempt cannot be "
        "told. In Brightspace's Account Settings, choose English and a date with the month's "
        "name, and download the work again. If this is not from Brightspace, add --from folder."
    )


def _words(name: str) -> tuple[str, ...]:
    """The words of a name or a username, in any order. jane.doe2 is a namesake of jane.doe."""
    return tuple(sorted(filter(None, map(as_id, re.split(r"[\s,._\d-]+", name)))))
