"""Times and lengths of time, as people type and read them."""

import re
from datetime import UTC, date, datetime, timedelta, timezone

from .address import quote
from .errors import DeedError
from .limits import TIME_LENGTH

_UNITS = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}
_UNIT_WORDS = r"w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?"
_PART = re.compile(rf"(\d{{1,7}}(?:\.\d+)?)\s*({_UNIT_WORDS})(?![a-z])\s*")
_YEAR_LAST = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d{4}")
# dateutil would read these too, by guessing: a century, a minute's first digit, an offset for a time of day.
_DOUBTFUL = re.compile(r"^\d\d?[-/.]\d\d?[-/.]\d\d?\b|:\d(?!\d)|^[\d/.-]{8,10}[+-]\d|^0\d{3}\b")
_FIRST, _LAST = datetime(2000, 1, 1), datetime(2004, 12, 28, 23, 59, 59, 999999)
_HINT = 'Write it like 2026-03-01, "2026-03-01 14:30", 2026-03-01T14:30:00Z, yesterday or "2h ago".'


class AmbiguousTime(DeedError):
    """It is a time, but could be either of two."""


def parse_duration(text: str) -> timedelta:
    """`90s`, `20m`, `1h30m`, `2 days`."""
    duration = _duration(text)
    if duration is None:
        raise DeedError(f"{quote(text)} is not a length of time", hint="Write it like 90s, 20m, 1h30m or 2d.")
    return duration


def parse_timeout(text: str) -> float:
    """In seconds, which a bare number is."""
    return parse_duration(f"{text}s" if text.strip().isdecimal() else text).total_seconds()


def parse_time(text: str, now: datetime, *, end_of_day: bool = False) -> datetime:
    """A day, a time of day or both; `now`; or `2h ago`. Without a zone it is local, as `now` is.

    A bare day means its first moment, or with `end_of_day` its last.
    """
    words = " ".join(text.lower().split())
    if words == "now":
        return now
    try:
        if (ago := _duration(words.removesuffix("ago"))) is not None:
            return now - ago
        if 0 < len(words) <= TIME_LENGTH:
            return _moment(words, now.date(), end_of_day).astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise DeedError(f"{quote(text[:TIME_LENGTH])} is not a time", hint=_HINT)


def age(elapsed: timedelta) -> str:
    """Its two largest units: `45s`, `3m 20s`, `2d 4h`."""
    seconds, parts = max(0, int(elapsed.total_seconds())), []
    for unit in "dhms":
        count, seconds = divmod(seconds, _UNITS[unit])
        if count or parts:
            parts.append(f"{count}{unit}")
    return " ".join(part for part in parts[:2] if part[0] != "0") or "0s"


def format_time(moment: datetime) -> str:
    """Always in UTC, so that two people reading one log see the same times."""
    return moment.astimezone(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


def _duration(text: str) -> timedelta | None:
    if len(text) > TIME_LENGTH:
        return None
    words = re.sub(r"\ban?\s", "1 ", re.sub(r",\s|\sand\s", " ", text.strip().lower()))
    parts = _PART.findall(words)
    if not parts or _PART.sub("", words):
        return None
    seconds = sum(float(count) * _UNITS[unit[0]] for count, unit in parts)
    return timedelta(seconds=seconds) if seconds < timedelta.max.total_seconds() else None


def _moment(words: str, today: date, end_of_day: bool) -> datetime:
    from dateutil.parser import parse

    words = words.replace("today", str(today)).replace("yesterday", str(today - timedelta(days=1)))
    words = re.sub(r"(utc|gmt)(?=[+-])", "", words)  # dateutil reads UTC+1 as POSIX does, as west
    words = words.replace(".m.", "m").upper()
    if (day := re.fullmatch(r"([^:]*\d) (?:UTC|GMT)", words)) is not None:  # dateutil's zones follow a clock
        return _moment(day[1], today, end_of_day).replace(tzinfo=UTC)
    if _DOUBTFUL.search(words):
        raise ValueError(words)
    # What was left out is what differs between two readings with different defaults.
    first, last = (parse(words, default=default, tzinfos=_zone) for default in (_FIRST, _LAST))
    has_clock, has_seconds = first.hour == last.hour, first.second == last.second
    if has_clock and (first.date(), last.date()) == (_FIRST.date(), _LAST.date()):
        first = datetime.combine(today, first.timetz())
    elif first.date() != last.date():
        raise ValueError(words)
    if (typed := _YEAR_LAST.search(words)) and first.month != first.day <= 12:
        one, other = sorted((first.date(), date(first.year, first.day, first.month)))
        raise AmbiguousTime(
            f"{typed[0]} could be {one} or {other}", hint="Write the one that you mean, with the year first."
        )
    if end_of_day and not has_clock:
        return last
    # A time copied from `deed log` has lost its fraction.
    return first.replace(microsecond=first.microsecond or 999999) if end_of_day and has_seconds else first


def _zone(name: str | None, offset: int | None) -> timezone | None:
    if offset is not None or name == "GMT":
        return timezone(timedelta(seconds=offset or 0))
    if name:  # CST, IST and BST each name several zones
        raise AmbiguousTime(
            f"the zone {name} is not known: such letters can name more than one",
            hint="Write UTC or an offset such as +01:00, or leave it out for local time.",
        )
    return None
