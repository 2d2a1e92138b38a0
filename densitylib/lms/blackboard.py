"""Blackboard: its assignment file download and its Grade Center sheet."""

import re
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

from densitylib.common.errors import UserError
from densitylib.course.assignment import Assignment
from densitylib.gradebook.attempt_store import BLACKBOARD_RECEIPT
from densitylib.lms.archives import PackedFile
from densitylib.lms.names import folded
from densitylib.lms.sheets import GradeColumn, Header, Sheet, whole
from densitylib.lms.system import PAGE, Attempt, System

FILE_NAME = re.compile(
    r"(?P<owner>[^/_]*_[^/]+?)_[^\d_/]+"  # "attempt", in any language
    r"_(?P<stamp>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>[^/]+))"
)
SENDER = re.compile(r"[^:\n]*:\s*(?P<name>.*?)\s*\((?P<user>[^()]+)\)\s*")
MAX_RECEIPT_BYTES = 100_000
COLUMN = re.compile(
    r"(?P<title>.*?) ?\[[^\[\]:]*: ?(?P<points>\d[\d.,]*)?(?P<kind>[^\[\]]*)\] ?\|(?P<id>\d+)"
)
# Blackboard reads an upload in the form in which the column is displayed.
SHOWN_AS_POINTS = ("", "score", "points", "puntuación", "pontuação", "punteggio", "punktzahl")


class Blackboard(System):
    name = "Blackboard"
    sheet_description = "a Blackboard download (Username)"
    file_name = FILE_NAME
    telltale = re.compile(r"_attempt_\d{4}-|_[^\d_]+_\d{4}(?:-\d\d){5}")
    key_is_user_id = True
    key_is_login = True
    longest_comment = 1000
    upload_steps = (
        "Blackboard takes no files in bulk, but it takes comments. In Work Offline, download the "
        "assignment's column alone, with its comments.",
        "Fill it with `densitylib export --comments --into`, and upload that in Work Offline.",
        "{zip} has each student's whole page under their username, to attach or to send.",
    )

    def attempts(
        self, files: list[PackedFile], assignment: Assignment, keys: Collection[str] = ()
    ) -> list[Attempt]:
        attempts: dict[tuple[str, str], Attempt] = {}
        titles = set()
        for packed in files:
            if not (found := FILE_NAME.fullmatch(packed.name)):
                continue
            try:
                local_time = datetime.strptime(found["stamp"], "%Y-%m-%d-%H-%M-%S")
            except ValueError:
                continue
            owner = found["owner"]
            attempt = attempts.setdefault((found["stamp"], owner), Attempt(owner, ""))
            attempt.set_time(local_time)
            attempt.files.append((found["file"] or BLACKBOARD_RECEIPT, packed))
            if not found["file"] and (user := _read_receipt(packed, attempt)):
                titles.add(owner[: -len(user) - 1])
        # Both the title and a username may hold underscores, so only a receipt can part them.
        titles = titles or _shared_title({owner for _, owner in attempts})
        if len(titles) > 1:
            raise UserError(f"The download mixes assignments: {', '.join(sorted(titles))}.")
        prefix = f"{''.join(titles)}_"
        return [
            replace(attempt, key=(key := owner.removeprefix(prefix)), address=f"{key}/{PAGE}")
            for (_, owner), attempt in sorted(attempts.items())
            if owner.startswith(prefix)
        ]

    def sheet(self, header: Header) -> Sheet | None:
        columns = [
            GradeColumn(
                index,
                cell,
                found["title"],
                found["id"],
                frozenset([found["points"] or ""]),
                folded(found["kind"]) in SHOWN_AS_POINTS,
            )
            for index, cell in enumerate(header.cells)
            if (found := COLUMN.fullmatch(cell))
        ]
        if not columns:
            return None
        # In every language, the first columns are these.
        user = header.find("Username", otherwise=2 if columns[0].index > 2 else None)
        if user is None:
            return None
        last, first = header.find("Last Name", otherwise=0), header.find("First Name", otherwise=1)
        is_translated = header.find("Username") is None and columns[0].index > 3
        number = header.find("Student ID", otherwise=3 if is_translated else None)
        get = header.table.get
        rows = [
            header.row(i, whole(get(i, user)), f"{get(i, last)}, {get(i, first)}", user, number)
            for i in header.body
            if get(i, user)
        ]
        return Sheet(
            header.table, rows, columns, header.find("Feedback to Learner", "Feedback to User")
        )


def _read_receipt(packed: PackedFile, attempt: Attempt) -> str:
    """Note the sender's name and clock on `attempt`, and return their username."""
    # Only the top lines are Blackboard's; the student wrote the rest.
    with packed.open() as file:
        lines = file.read(MAX_RECEIPT_BYTES).decode("utf-8-sig", "replace").splitlines()[:3]
    sender = SENDER.fullmatch(lines[0][:300]) if lines else None
    if not sender or not attempt.key.endswith(f"_{sender['user']}"):
        return ""
    attempt.name = sender["name"]
    if zone := re.search(r"\d.* ([A-Z]{3,4})\s*$", lines[-1][:300]):
        attempt.zone_name = zone[1]
    return sender["user"]


def _shared_title(owners: set[str]) -> set[str]:
    if any(owner.count("_") > 1 for owner in owners):
        raise UserError(
            "Without Blackboard's .txt receipts, the assignment's title cannot be told from the "
            "usernames. Collect the zip as it was downloaded."
        )
    return {owner.partition("_")[0] for owner in owners}
