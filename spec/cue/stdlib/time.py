"""The package `time`. Nothing here reads a clock or a table of zones."""

import re
from datetime import datetime, timedelta

from .conversions import int64
from .time_layouts import CYCLE, Moment, formatted, parsed

__all__ = [
    "ANSIC", "RFC822", "RFC822Z", "RFC850", "RFC1123", "RFC1123Z", "RFC3339", "April", "August", "December",
    "Duration", "February", "Format", "FormatDuration", "FormatString", "Friday", "Hour", "January", "July",
    "June", "Kitchen", "Kitchen24", "March", "May", "Microsecond", "Millisecond", "Minute", "Monday",
    "Nanosecond", "November", "October", "Parse", "ParseDuration", "RFC3339Date", "RFC3339Nano", "RubyDate",
    "Saturday", "Second", "September", "Split", "Sunday", "Thursday", "Time", "Tuesday", "Unix", "UnixDate",
    "Wednesday",
]  # fmt: skip

ANSIC = "Mon Jan _2 15:04:05 2006"
UnixDate = "Mon Jan _2 15:04:05 MST 2006"
RubyDate = "Mon Jan 02 15:04:05 -0700 2006"
RFC822 = "02 Jan 06 15:04 MST"
RFC822Z = "02 Jan 06 15:04 -0700"
RFC850 = "Monday, 02-Jan-06 15:04:05 MST"
RFC1123 = "Mon, 02 Jan 2006 15:04:05 MST"
RFC1123Z = "Mon, 02 Jan 2006 15:04:05 -0700"
RFC3339 = "2006-01-02T15:04:05Z07:00"
RFC3339Nano = "2006-01-02T15:04:05.999999999Z07:00"
RFC3339Date = "2006-01-02"
Kitchen = "3:04PM"
Kitchen24 = "15:04"
January, February, March, April, May, June, July, August, September, October, November, December = range(
    1, 13
)
Sunday, Monday, Tuesday, Wednesday, Thursday, Friday, Saturday = range(7)
Nanosecond, Microsecond, Millisecond, Second, Minute, Hour = 1, 10**3, 10**6, 10**9, 60 * 10**9, 3600 * 10**9

_UNITS = {"ns": 1, "us": 10**3, "µs": 10**3, "μs": 10**3, "ms": 10**6, "s": Second, "m": Minute, "h": Hour}
_AMOUNT = re.compile(rf"(?=\.?[0-9])([0-9]{{0,30}})(?:\.([0-9]*))?({'|'.join(_UNITS)})")
_CYCLE_SECONDS = 146_097 * 86_400


def Time(text: str) -> bool:
    return Format(text, RFC3339Nano)


def Format(text: str, layout: str) -> bool:
    parsed(layout, text)
    return True


def FormatString(layout: str, text: str) -> str:
    return formatted(layout, parsed(RFC3339Nano, text))


def Parse(layout: str, text: str) -> str:
    return formatted(RFC3339Nano, parsed(layout, text).in_utc())


def Unix(seconds: int, nanoseconds: int) -> str:
    seconds, nanosecond = divmod(seconds * Second + int64(nanoseconds), Second)
    if abs(seconds) >= 2**55:
        raise ValueError("the time is out of range")
    cycles, seconds = divmod(seconds, _CYCLE_SECONDS)
    clock = datetime(1970, 1, 1) + timedelta(seconds=seconds)
    return formatted(RFC3339Nano, Moment(clock, cycles * CYCLE, nanosecond))


def Split(text: str) -> dict[str, int]:
    moment = parsed(RFC3339Nano, text)
    middle = {name: getattr(moment.clock, name) for name in ("month", "day", "hour", "minute", "second")}
    return {"year": moment.clock.year + moment.years, **middle, "nanosecond": moment.nanosecond}


def Duration(text: str) -> bool:
    ParseDuration(text)
    return True


def ParseDuration(text: str) -> int:
    body = text[1:] if text[:1] in ("+", "-") else text
    if body != "0" and (not body or _AMOUNT.sub("", body)):
        raise ValueError('invalid duration; write one such as "1h30m" or "250ms"')
    total = 0
    for whole, fraction, unit in _AMOUNT.findall(body):
        # Go scales the fraction as a float.
        part = float(int(fraction[:18] or 0)) * (_UNITS[unit] / 10.0 ** len(fraction[:18]))
        total += int(whole or 0) * _UNITS[unit] + int(part)
    return int64(-total if text[0] == "-" else total)


def _scaled(amount: int, digits: int) -> str:
    whole, fraction = divmod(amount, 10**digits)
    return f"{whole}.{fraction:0{digits}}".rstrip("0").rstrip(".")


def FormatDuration(nanoseconds: int) -> str:
    sign, amount = "-" * (int64(nanoseconds) < 0), abs(nanoseconds)
    for digits, unit in ((0, "ns"), (3, "µs"), (6, "ms")):
        if 0 < amount < 10 ** (digits + 3):
            return sign + _scaled(amount, digits) + unit
    hours = f"{amount // Hour}h" * (amount >= Hour)
    minutes = f"{amount // Minute % 60}m" * (amount >= Minute)
    return f"{sign}{hours}{minutes}{_scaled(amount % Minute, 9)}s"
