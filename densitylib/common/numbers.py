"""Reading a number as a spreadsheet writes it, with a decimal point or a decimal comma."""

import re
from contextlib import suppress
from functools import lru_cache

from babel import Locale
from babel.numbers import parse_decimal

# For each decimal mark, a locale that uses it, and groups thousands with the other.
LOCALES = {".": Locale("en"), ",": Locale("de")}
# Babel also takes "nan" and "1_000", and takes long over a great many digits.
NUMERIC = re.compile(r"[+-]?[\d.,' ’]{1,100}(?:[eE][+-]?\d{1,3})?")


@lru_cache(maxsize=2**16)
def readings(text: str) -> dict[str, float]:
    """The value of `text` under each decimal mark that makes sense of it.

    "1,234,567" has one reading, "1,234" has two that differ, and "abc" has none.
    """
    found: dict[str, float] = {}
    for mark, locale in LOCALES.items() if NUMERIC.fullmatch(text) else ():
        grouped = re.sub("[' ’]", "," if mark == "." else ".", text.removeprefix("+"))
        with suppress(ValueError, ArithmeticError):
            found[mark] = float(parse_decimal(grouped, locale, strict=True))
    return found


def decimal_marks(texts: list[str] | tuple[str, ...]) -> list[str]:
    """The decimal marks that make sense of every number among `texts`."""
    numbers = [found for found in map(readings, texts) if found]
    return [mark for mark in LOCALES if all(mark in found for found in numbers)]


def is_ambiguous(text: str) -> bool:
    return len(set(readings(text).values())) > 1
