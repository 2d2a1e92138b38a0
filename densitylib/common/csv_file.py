"""A CSV file as a spreadsheet saved it. It is written back byte for byte, but for the cells set.

The csv module cannot do that: it forgets which cells were quoted and how each line ended.
"""

import re
from collections.abc import Iterator

from bs4.dammit import EncodingDetector, UnicodeDammit

SEPARATORS = ",;\t|"
LINE_BREAK = re.compile(r"\r\n?|\n")


class CsvFile:
    """`rows` holds each cell's text, without its quotes and with single spaces between words."""

    def __init__(self, data: bytes, separator: str) -> None:
        decoded = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
        self.separator, self.text = separator, decoded.unicode_markup or ""
        self.is_damaged = decoded.contains_replacement_characters
        self._encoding = decoded.original_encoding or "utf-8"
        self._byte_order_mark = data.removesuffix(EncodingDetector.strip_byte_order_mark(data)[0])
        self._raw: list[list[str]] = [[]]
        self._endings: list[str] = []
        cell = re.compile(rf'((?: *"(?:[^"]|"")*+")?[^{separator}\r\n]*)(\r\n|.|\Z)', re.DOTALL)
        for found in cell.finditer(self.text):
            self._raw[-1].append(found[1])
            if found[2] != separator:
                self._endings.append(found[2])
                if not found[2]:
                    break
                self._raw.append([])
        self.rows = [[_value(raw) for raw in row] for row in self._raw]

    def line_numbers(self) -> Iterator[int]:
        """The line on which each row ends, from 1. A quoted cell may take up several."""
        line = 0
        for cells in self._raw:
            line += 1 + len(LINE_BREAK.findall(self.separator.join(cells)))
            yield line

    def unclosed_quote(self) -> int | None:
        """The line of the first cell that opens a quotation mark and never closes it."""
        for above, cells in zip([0, *self.line_numbers()], self._raw, strict=False):
            if any(raw.lstrip().startswith('"') and raw.count('"') % 2 for raw in cells):
                return above + 1
        return None

    def get(self, row: int, column: int | None) -> str:
        cells = self.rows[row]
        return cells[column] if column is not None and column < len(cells) else ""

    def set(self, row: int, column: int, text: str) -> None:
        for cells in (self._raw[row], self.rows[row]):
            cells.extend([""] * (column + 1 - len(cells)))
        is_quoted = self._raw[row][column].startswith('"') or self.separator in text or '"' in text
        self._raw[row][column] = '"{}"'.format(text.replace('"', '""')) if is_quoted else text
        self.rows[row][column] = text

    def to_bytes(self) -> bytes:
        lines = zip(self._raw, self._endings, strict=True)
        text = "".join(self.separator.join(cells) + ending for cells, ending in lines)
        return self._byte_order_mark + text.encode(self._encoding)


def _value(raw: str) -> str:
    text = raw.strip()
    if text.startswith('"') and text.endswith('"'):
        text = text[1:-1].replace('""', '"')
    return " ".join(text.split())
