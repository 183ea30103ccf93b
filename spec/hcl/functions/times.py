"""Functions on timestamps."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from fractions import Fraction
from typing import NamedTuple

from ..values.numbers import Int64, Number
from ..values.types import NUMBER, STRING
from ..values.value import Misfit, Value
from .signature import Site, function

_TIMESTAMP = re.compile(
    r"(\d{4})-(\d\d)-(\d\d)T(\d\d?):(\d\d):(\d\d)(?:([.,])(\d+))?(?:Z|([+-])(\d\d):(\d\d))", re.ASCII
)
_UNITS = {
    "ns": 1,
    "us": 10**3,
    "\u00b5s": 10**3,
    "\u03bcs": 10**3,
    "ms": 10**6,
    "s": 10**9,
    "m": 60 * 10**9,
    "h": 3600 * 10**9,
}
_SPAN = re.compile(rf"([0-9]{{1,30}}\.?[0-9]{{0,30}}|\.[0-9]{{1,30}})({'|'.join(_UNITS)})")
_FORMAT_PART = re.compile(r"''|'(?:[^']|'')*+'?|([a-zA-Z])\1*")
_MONTHS = (
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
)
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class _Time(NamedTuple):
    # Python's years start at 1 and end at 9999. The calendar repeats every 400, so this is one that it has.
    local: datetime
    years_off: int
    nanoseconds: int
    offset_minutes: int

    @property
    def year(self) -> int:
        return self.local.year + self.years_off

    def zone(self, separator: str) -> str:
        hours, minutes = divmod(abs(self.offset_minutes), 60)
        return f"{'-' if self.offset_minutes < 0 else '+'}{hours:02}{separator}{minutes:02}"

    def instant(self) -> tuple[timedelta, int]:
        shift = timedelta(days=self.years_off // 400 * 146_097, minutes=-self.offset_minutes)
        return self.local - datetime.min + shift, self.nanoseconds


def _parsed(text: str, *, strict: bool = True) -> _Time:
    found = _TIMESTAMP.fullmatch(text)
    try:
        if found is None:
            raise ValueError
        year, month, day, hour, minute, second = map(int, found.groups()[:6])
        hours, minutes = int(found[10] or 0), int(found[11] or 0)
        if (
            hours > 24
            or minutes > 60
            or (strict and (hours == 24 or minutes == 60 or found[7] == "," or len(found[4]) < 2))
        ):
            raise ValueError
        local = datetime(2000 + year % 400, month, day, hour, minute, second)
    except ValueError:
        raise Misfit(
            "the timestamp is not in RFC 3339's form", 'Write it as "2024-01-31T09:00:00Z".'
        ) from None
    offset = (hours * 60 + minutes) * (-1 if found[9] == "-" else 1)
    return _Time(local, year - local.year, int((found[8] or "")[:9].ljust(9, "0")), offset)


_VERBS: dict[str, Callable[[_Time], object]] = {
    "YYYY": lambda time: f"{'-' * (time.year < 0)}{abs(time.year):04}",
    "YY": lambda time: f"{time.year % 100:02}",
    "MMMM": lambda time: _MONTHS[time.local.month - 1],
    "MMM": lambda time: _MONTHS[time.local.month - 1][:3],
    "M": lambda time: time.local.month,
    "D": lambda time: time.local.day,
    "EEEE": lambda time: _DAYS[time.local.weekday()],
    "EEE": lambda time: _DAYS[time.local.weekday()][:3],
    "h": lambda time: time.local.hour,
    "H": lambda time: time.local.hour % 12 or 12,
    "AA": lambda time: "AM" if time.local.hour < 12 else "PM",
    "aa": lambda time: "am" if time.local.hour < 12 else "pm",
    "m": lambda time: time.local.minute,
    "s": lambda time: time.local.second,
    "ZZZZZ": lambda time: time.zone(":"),
    "ZZZZ": lambda time: time.zone(""),
    "ZZZ": lambda time: time.zone("") if time.offset_minutes else "UTC",
    "Z": lambda time: time.zone(":") if time.offset_minutes else "Z",
}


def _written(format: str, time: _Time) -> str:
    def part(found: re.Match[str]) -> str:
        text = found[0]
        if text[0] == "'":
            if len(text) == 1 or text[-1] != "'":
                raise Misfit("a quote in the format is never closed")
            return text[1:-1].replace("''", "'") or "'"
        if text in ("MM", "DD", "hh", "HH", "mm", "ss"):
            return f"{_VERBS[text[0]](time):02}"
        if text not in _VERBS:
            raise Misfit(
                f"the format has no valid verb at character {found.start() + 1}",
                "Put plain letters in single quotes.",
            )
        return str(_VERBS[text](time))

    return _FORMAT_PART.sub(part, format)


def _rfc3339(time: _Time) -> str:
    return _written("YYYY-MM-DD'T'hh:mm:ssZ", time)


@function(STRING, STRING, returns=STRING, plain=True)
def formatdate(format: str, timestamp: str) -> str:
    return _written(format, _parsed(timestamp))


def _nanoseconds(duration: str) -> int:
    spans = duration[duration.startswith(("+", "-")) :]
    total = sum(int(Fraction(amount) * _UNITS[unit]) for amount, unit in _SPAN.findall(spans))
    if (spans != "0" and (not spans or _SPAN.sub("", spans))) or total >= 2**63:
        raise Misfit(
            "the duration is not valid", 'Write it as "1h30m". The units are ns, us, ms, s, m and h.'
        )
    return -total if duration[0] == "-" else total


@function(STRING, STRING, returns=STRING, plain=True, is_never_null=False)
def timeadd(timestamp: str, duration: str) -> str:
    time = _parsed(timestamp)
    seconds = (time.nanoseconds + _nanoseconds(duration)) // 10**9
    return _rfc3339(time._replace(local=time.local + timedelta(seconds=seconds)))


@function(STRING, STRING, returns=NUMBER, plain=True)
def timecmp(first: str, second: str) -> Number:
    one, other = (_parsed(each, strict=False).instant() for each in (first, second))
    return Int64((one > other) - (one < other))


@function(returns=STRING, takes_site=True)
def timestamp(site: Site) -> Value:
    return site.scope.at_apply(site.call)


@function(returns=STRING, plain=True, takes_site=True, is_never_null=False)
def plantimestamp(site: Site) -> str:
    return _rfc3339(_parsed(site.scope.host.fact("now", site.call.pos, "plantimestamp()")))
