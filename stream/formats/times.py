"""Reads the ways in which sources spell a time."""

import logging
import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import mktime_tz, parsedate_tz
from functools import cache

from dateutil import parser

from state.errors import TmrwError

_LATEST = 1e11  # Seconds. A larger number counts milli-, micro- or nanoseconds.
_TWITTER = re.compile(r"\w{3} \w{3} \d\d [\d:]{8} \S+ \d{4}")
_DAY_AND_MONTH = re.compile(r"(\d{1,2})[/-](\d{1,2})[/-]\d{2,4}\b")


def seconds(value: object) -> float:
    """Since 1970, or NaN. A time with no zone is UTC."""
    if not isinstance(value, str | int | float) or isinstance(value, bool):
        return math.nan
    try:
        number = float(value)
    except OverflowError:
        return math.nan
    except ValueError:
        return _from_text(str(value).strip()[:64])
    while _LATEST < number < 1e20:
        number /= 1000
    return number if 0 < number <= _LATEST else math.nan


def seconds_if_clear(value: object) -> float:
    """The same, but an ambiguous date counts as missing, with one warning."""
    try:
        return seconds(value)
    except TmrwError:
        _warn_of_ambiguity()
        return math.nan


@cache
def _warn_of_ambiguity() -> None:
    logging.getLogger(__name__).warning(
        "some dates could be day or month first, and count as missing: write YYYY-MM-DD"
    )


def _from_text(text: str) -> float:
    try:
        moment = _moment(text)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except ValueError, OverflowError:
        return math.nan


def _moment(text: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if _TWITTER.fullmatch(text) and (
        fields := parsedate_tz(text)
    ):  # Twitter's and Sentiment140's, with zones like PDT.
        return datetime.fromtimestamp(mktime_tz((*fields[:9], fields[9] or 0)), UTC)
    if (match := _DAY_AND_MONTH.match(text)) and int(match[1]) != int(match[2]) and max(map(int, match.groups())) <= 12:
        raise TmrwError(f"the date {text!r} could be day or month first: save the dates as YYYY-MM-DD")
    return parser.parse(text, dayfirst=bool(re.match(r"\d\d?\.\d\d?\.", text)), tzinfos=lambda _, offset: offset or 0)
