"""Times as an LMS spells them: "Montag, 12. Oktober 2026, 23:59" or "Oct 12, 2026 1159 PM"."""

import re
from datetime import datetime
from functools import cache

from babel import Locale

# No name of a month or of a part of the day means another in another of these languages.
LANGUAGES = ("en", "de", "fr", "es", "pt", "it", "nl", "sv", "da", "nb", "tr")
REGIONS = ("en_GB", "de_AT", "fr_CA", "es_MX", "es_PE")  # which spell some month in their own way
# These write a date in numbers, and may put their word for PM before the clock.
NUMERIC_LANGUAGES = ("ja", "zh", "ko")
HOURS_TO_ADD = {"am": 0, "morning": 0, "pm": 12, "afternoon": 12, "evening": 12}

DAY, YEAR, WORD = r"(?P<day>\d\d?)", r"(?P<year>\d{4})", r"(?P<month>[^\W\d_]{3,12})\.?"
DATES = (
    rf"{DAY}\.?[ -](?:de )?{WORD},?[ -](?:de )?{YEAR}",
    rf"{WORD} {DAY},? {YEAR}",
    rf"{YEAR}\.? {WORD} {DAY}",
    rf"{YEAR}[^\d ] ?(?P<month>\d\d?)[^\d ] ?{DAY}",
    rf"{DAY}\.(?P<month>\d\d?)\.{YEAR}",  # with points, the day comes first in every country
)
# A file's name cannot hold a colon.
CLOCK = r"(?P<gap>\D{1,12})(?P<hour>\d\d?)(?:[:._]| ?h ?)?(?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
AFTER_CLOCK = r"(?P<after>(?: ?[^\W\d_]++\.?){0,3})"
TIMES = [re.compile(rf"(?<![^\W_]){date}{CLOCK}(?!\d){AFTER_CLOCK}") for date in DATES]
# In any language, and as a spreadsheet saves one: a year and a clock, 12/10/26, or 46307.99.
LIKE_A_DATE = re.compile(
    r"\d{4}.{0,24}\d[:.]\d\d|\d\d?([./-])\d\d?\1\d\d|\d\d?\W+\w+\W+20\d\d|^4\d{4}(?:[.,]\d+)?$"
)


def read_time(text: str) -> datetime | None:
    """Read the time that ends `text`, or return None if it is unclear, as 01/02/2026 is."""
    found = find_time(text)
    return found[1] if found and not found[2].strip(" .") else None


def find_time(text: str) -> tuple[str, datetime, str] | None:
    """The first date and time in `text`, between what stands before and after it."""
    spaced = re.sub(r"\s", " ", text)
    matches = [found for pattern in TIMES for found in pattern.finditer(spaced)]
    for found in sorted(matches, key=re.Match.start):
        if time := _time(found):
            return text[: found.start()], time, text[found.end() :]
    return None


def _time(found: re.Match[str]) -> datetime | None:
    month = found["month"]
    hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
    before = found["gap"].rstrip().rpartition(" ")[2]
    for word in map(_plain, (before, found["after"])):
        if word in _parts_of_day():
            hour = hour % 12 + _parts_of_day()[word]
    # A word that we do not know may be another language's PM.
    if _plain(found["after"]) not in ("", "uhr", "uur", "h", *_parts_of_day()):
        return None
    try:
        number = int(month) if month.isdecimal() else _months()[_plain(month)]
        return datetime(int(found["year"]), number, int(found["day"]), hour, minute, second)
    except (KeyError, ValueError):
        return None


@cache
def _months() -> dict[str, int]:
    return {
        _plain(name): number
        for language in LANGUAGES + REGIONS
        for width in ("wide", "abbreviated")
        for number, name in Locale(language).months["format"][width].items()
    }


@cache
def _parts_of_day() -> dict[str, int]:
    """The hours that each word adds to a 12-hour clock."""
    return {
        _plain(name): HOURS_TO_ADD[part]
        for language in LANGUAGES + NUMERIC_LANGUAGES
        for period, name in Locale(language).day_periods["format"]["abbreviated"].items()
        if (part := period.rstrip("12")) in HOURS_TO_ADD
    }


def _plain(word: str) -> str:
    return re.sub(r"[\W_]", "", word.casefold())
