"""Which student each sender in a download turned out to be: a table in the gradebook."""

from dataclasses import asdict, dataclass

from nbgrader.api import Gradebook

from densitylib.gradebook.tables import SENDERS


@dataclass(frozen=True)
class Sender:
    lms: str
    assignment: str
    key: str
    name: str  # as the download spelt it
    student: str  # empty for a namesake who was seen in a sheet and has handed nothing in


class Senders:
    def __init__(self, gradebook: Gradebook) -> None:
        self.session = gradebook.db
        rows = (Sender(*row) for row in self.session.execute(SENDERS.select()))
        self._known = {(row.lms, row.assignment, row.key): row for row in rows}

    def of(self, lms: str, assignment: str | None = None) -> list[Sender]:
        return [
            sender
            for sender in self._known.values()
            if sender.lms == lms and assignment in (None, sender.assignment)
        ]

    def systems(self, assignment: str) -> set[str]:
        return {sender.lms for sender in self._known.values() if sender.assignment == assignment}

    def add(self, sender: Sender) -> None:
        """Record a sender, unless it has a student already. The caller commits."""
        place = (sender.lms, sender.assignment, sender.key)
        if (known := self._known.get(place)) and (known.student or not sender.student):
            return
        if known:
            self.remove(known)
        self.session.execute(SENDERS.insert(), asdict(sender))
        self._known[place] = sender

    def remove(self, sender: Sender) -> None:
        self.session.execute(
            SENDERS.delete().filter_by(lms=sender.lms, assignment=sender.assignment, key=sender.key)
        )
        del self._known[sender.lms, sender.assignment, sender.key]
