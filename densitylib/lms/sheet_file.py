"""Opening a grade sheet, and refusing a file that cannot be one."""

from collections.abc import Iterator
from pathlib import Path

from densitylib.common.csv_file import SEPARATORS, CsvFile
from densitylib.common.errors import UserError

MAX_MB = 32
MAX_ROWS = 100_000
MAX_CELLS = 3_000_000
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def possible_tables(path: Path) -> Iterator[CsvFile]:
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
    for separator in SEPARATORS:
        table = CsvFile(data, separator)
        if table.is_damaged:
            raise UserError(f"{path.name} has damaged text. Save it as CSV in UTF-8.")
        yield table
