"""A CSV file that is written back byte for byte, but for the cells that were set.

The csv module cannot do that: it forgets which cells were quoted and how each line ended.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from bs4.dammit import EncodingDetector, UnicodeDammit

from densitylib.common.errors import UserError

MAX_MB = 32
MAX_ROWS = 100_000
MAX_CELLS = 3_000_000
SEPARATORS = ",;\t|"
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class CsvFile:
    def __init__(self, text: str, separator: str, encoding: str, mark: bytes) -> None:
        self.separator, self._encoding, self._mark = separator, encoding, mark
        self._raw: list[list[str]] = [[]]
        self._endings: list[str] = []
        cell = re.compile(rf'((?: *"(?:[^"]|"")*+")?[^{separator}\r\n]*)(\r\n|.|\Z)', re.DOTALL)
        for found in cell.finditer(text):
            self._raw[-1].append(found[1])
            if found[2] != separator:
                self._endings.append(found[2])
                if not found[2]:
                    break
                self._raw.append([])
        self.rows = [[_value(raw) for raw in row] for row in self._raw]

    @classmethod
    def readings(cls, path: Path) -> Iterator["CsvFile"]:
        """The file as each separator would split it."""
        if path.stat().st_size > MAX_MB * 2**20:
            raise UserError(f"{path.name} is larger than {MAX_MB} MB, which no grade sheet is.")
        data = path.read_bytes()
        if data.startswith(WORKBOOK_SIGNATURES):
            raise UserError(f"{path.name} is a workbook or a zip. Save the sheet as CSV.")
        if not data:
            raise UserError(f"{path.name} is empty.")
        cells = max(data.count(separator.encode()) for separator in SEPARATORS)
        if max(data.count(b"\n"), data.count(b"\r")) > MAX_ROWS or cells > MAX_CELLS:
            raise UserError(
                f"{path.name} has over {MAX_ROWS:,} rows or {MAX_CELLS:,} cells, which no grade "
                "sheet has. Delete any empty rows below the last student."
            )
        decoded = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
        if decoded.contains_replacement_characters:
            raise UserError(f"{path.name} has damaged text. Save it as CSV in UTF-8.")
        text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
        byte_order_mark = data[: len(data) - len(EncodingDetector.strip_byte_order_mark(data)[0])]
        for separator in SEPARATORS:
            yield cls(text, separator, encoding, byte_order_mark)

    def get(self, row: int, column: int | None) -> str:
        cells = self.rows[row]
        return cells[column] if column is not None and column < len(cells) else ""

    def set(self, row: int, column: int, text: str) -> None:
        for cells in (self._raw[row], self.rows[row]):
            cells.extend([""] * (column + 1 - len(cells)))
        is_quoted = self._raw[row][column].startswith('"') or bool(
            {self.separator, '"'} & set(text)
        )
        self._raw[row][column] = '"{}"'.format(text.replace('"', '""')) if is_quoted else text
        self.rows[row][column] = text

    def to_bytes(self) -> bytes:
        lines = zip(self._raw, self._endings, strict=True)
        text = "".join(self.separator.join(cells) + ending for cells, ending in lines)
        return self._mark + text.encode(self._encoding)


def _value(raw: str) -> str:
    text = raw.strip()
    if text.startswith('"') and text.endswith('"'):
        text = text[1:-1].replace('""', '"')
    return " ".join(text.split())
