"""Times and lengths of time, as people type and read them."""

import re
from datetime import UTC, datetime, timedelta

from .address import quote
from .errors import DeedError

_UNITS = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}
_UNIT_WORDS = r"w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?"
_PART = re.compile(rf"(\d{{1,7}}(?:\.\d+)?)\s*({_UNIT_WORDS})(?![a-z])\s*")
_DATE = re.compile(r"\d{4}-\d{2}-\d{2}")


def parse_duration(text: str) -> timedelta:
    """`90s`, `20m`, `1h30m`, `2 days`."""
    duration = _duration(text)
    if duration is None:
        raise DeedError(f"{quote(text)} is not a length of time", hint="Write it like 90s, 20m, 1h30m or 2d.")
    return duration


def parse_time(text: str, now: datetime, *, end_of_day: bool = False) -> datetime:
    """ISO 8601, `today`, `yesterday`, `now`, or `2h ago`. Without a zone it is local, as `now` is.

    A bare day means its first moment, or with `end_of_day` its last.
    """
    words = text.strip().lower()
    if words == "now":
        return now
    try:
        if (ago := _duration(words.removesuffix("ago"))) is not None:
            return now - ago
        if words in ("today", "yesterday"):
            words = (now - timedelta(days=words == "yesterday")).date().isoformat()
        if _DATE.match(words):
            moment = datetime.fromisoformat(re.sub(r"\s*utc$", "Z", words).upper())
            if end_of_day and _DATE.fullmatch(words):
                moment += timedelta(days=1, microseconds=-1)
            elif end_of_day and not moment.microsecond and re.search(r"[t ]\d\d:\d\d:\d\d", words):
                moment += timedelta(
                    microseconds=999_999
                )  # a time copied from `deed log` has lost its fraction
            return moment.astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise DeedError(
        f"{quote(text)} is not a time",
        hint='Write it like 2026-03-01, "2026-03-01 14:30", 2026-03-01T14:30:00Z, yesterday or "2h ago".',
    )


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
    words = text.strip().lower()
    parts = _PART.findall(words)
    if not parts or _PART.sub("", words):
        return None
    return timedelta(seconds=sum(float(count) * _UNITS[unit[0]] for count, unit in parts))
