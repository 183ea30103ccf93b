"""Times and lengths of time, as people type and read them."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone

from .address import quote
from .errors import DeedError
from .limits import TIME_LENGTH

_UNITS = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}
_UNIT_WORDS = r"w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?"
_PART = re.compile(rf"(\d{{1,7}}(?:\.\d+)?)\s*({_UNIT_WORDS})(?![a-z])\s*")
_CLOCK = re.compile(
    r"""(?:^|(?<=\d)t|(?<=\d)_|,?\s(?:at\s)?)
    (?P<hour>\d\d?)(?=:|\s?[ap]\.?m\b|(?<=t\d\d)(?:\d\d){0,2}(?!\d))
    (?::?(?P<minute>\d\d)(?::?(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?)?
    (?:\s?(?P<half>[ap])\.?m\b\.?)?(?![\d:])""",
    re.VERBOSE,
)
_ZONE = re.compile(
    r"(?:^|\s)(?:z|(?:utc|gmt)|(?:utc|gmt)?(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>[0-5]\d)?)(?=\s|$)"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s")
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})")
_MONTHS = "january february march april may june july august september october november december"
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
    clock = _CLOCK.search(words)
    before, after = (words[: clock.start()], words[clock.end() :]) if clock else ("", words)
    zone = None
    if named := _ZONE.search(after):
        offset = timedelta(hours=int(named["hours"] or 0), minutes=int(named["minutes"] or 0))
        zone = timezone(-offset if named["sign"] == "-" else offset)
        after = after[: named.start()] + after[named.end() :]
    elif clock and (letters := re.match(r"\s?([a-z]{2,3}t)\b", after)) and not _month(letters[1]):
        # CST, IST and BST each name several zones.
        what = f"the zone {letters[1].upper()} is not known: such letters can name more than one"
        raise AmbiguousTime(
            what, hint="Write UTC or an offset such as +01:00, or leave it out for local time."
        )
    written = f"{before} {after}".strip()
    day = today if clock and not written else _day(written, today)
    if clock:
        return datetime.combine(day, _time_of_day(clock, end_of_day), zone)
    return datetime.combine(day, time.max if end_of_day else time.min, zone)


def _time_of_day(clock: re.Match[str], end_of_day: bool) -> time:
    hour = int(clock["hour"])
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError("no such hour")
        hour = hour % 12 + 12 * (clock["half"] == "p")
    # A time copied from `deed log` has lost its fraction.
    fraction = clock["fraction"] or ("999999" if end_of_day and clock["second"] else "")
    return time(hour, int(clock["minute"] or 0), int(clock["second"] or 0), int(fraction[:6].ljust(6, "0")))


def _day(words: str, today: date) -> date:
    if words in ("today", "yesterday"):
        return today - timedelta(days=words == "yesterday")
    words = _WEEKDAY.sub("", words)
    if found := _YEAR_FIRST.fullmatch(words):
        return date(int(found[1]), int(found[3]), int(found[4]))
    if found := _YEAR_LAST.fullmatch(words):
        year, (low, high) = int(found[4]), sorted((int(found[1]), int(found[3])))
        if low != high and high <= 12:
            raise AmbiguousTime(
                f"{words} could be {date(year, low, high)} or {date(year, high, low)}",
                hint="Write the one that you mean, with the year first.",
            )
        return date(year, low, high)
    match re.split(r"[\s,./-]+", re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", words)):
        case [first, second, year] if len(year) == 4 and (month := _month(first) or _month(second)):
            return date(int(year), month, int(first if _month(second) else second))
    return date.fromisoformat(words.upper())


def _month(word: str) -> int | None:
    """In English, whatever the locale, so that a script means the same on every machine."""
    numbered = enumerate(_MONTHS.split(), 1)
    return next((number for number, name in numbered if len(word) >= 3 and name.startswith(word)), None)
