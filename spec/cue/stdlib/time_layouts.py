"""Go's time layouts, in which the reference time `Mon Jan 2 15:04:05 MST 2006` shows the form."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from .conversions import unsupported

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905
_TOKEN = re.compile(
    r"(January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|002|0[1-6]|15|2006|__2|_2(?!006)|[1-5]|PM|pm"
    r"|[-Z]07(?:0000|:00:00|00|:00)?|[.,](?:0+|9+)(?![0-9]))"
)
# The field that each numeric token sets, and its digits.
_TWO, _SHORT = "[0-9]{2}", "[0-9]{1,2}"
_NUMBERS = {
    "2006": ("year", "[0-9]{4}"), "06": ("year", _TWO), "01": ("month", _TWO), "1": ("month", _SHORT),
    "02": ("day", _TWO), "2": ("day", _SHORT), "_2": ("day", " ?" + _SHORT), "15": ("hour", _SHORT),
    "03": ("hour", _TWO), "3": ("hour", _SHORT), "04": ("minute", _TWO), "4": ("minute", _SHORT),
    "05": ("second", _TWO), "5": ("second", _SHORT), "002": ("yday", "[0-9]{3}"),
    "__2": ("yday", " {0,2}[0-9]{1,3}"),
}  # fmt: skip
_NAMES = {
    "January": _MONTHS,
    "Jan": [name[:3] for name in _MONTHS],
    "Monday": _DAYS,
    "Mon": [name[:3] for name in _DAYS],
}
_ZONE = (
    "UTC|ChST|MeST|GMT(?![+-])|WITA|[A-Z]{3,4}T(?![A-Z])|[A-Z]{3}(?![A-Z])|[+-](?:0*1?[0-9]|2[0-3])(?![0-9])"
)
CYCLE = 400  # the calendar repeats after this many years


@dataclass(frozen=True, slots=True)
class Moment:
    clock: datetime  # in its own zone, and in a year that Python can hold
    years: int = 0  # to add to the clock's
    nanosecond: int = 0
    offset: int = 0  # seconds east of UTC

    def in_utc(self) -> "Moment":
        return Moment(self.clock - timedelta(seconds=self.offset), self.years, self.nanosecond)


def formatted(layout: str, moment: Moment) -> str:
    return _TOKEN.sub(lambda token: _field(token[0], moment), layout)


def _field(token: str, moment: Moment) -> str:
    clock, year = moment.clock, moment.clock.year + moment.years
    if token in _NAMES:
        return _NAMES[token][clock.month - 1 if token[0] == "J" else clock.weekday()]
    if token in ("2006", "06"):
        return f"{year:0{4 + (year < 0)}}" if token == "2006" else f"{max(year, 0) % 100:02}"
    if token in _NUMBERS:
        name = _NUMBERS[token][0]
        number = clock.timetuple().tm_yday if name == "yday" else getattr(clock, name)
        text = str(number % 12 or 12 if token in ("3", "03") else number)
        return text.rjust(len(token), " " if token[0] == "_" else "0")
    if token in ("PM", "pm"):
        return token if clock.hour >= 12 else {"PM": "AM", "pm": "am"}[token]
    if token[0] in ".,":
        digits = f"{moment.nanosecond:09}"[: len(token) - 1]
        return token[0] + digits if token[1] == "0" else (token[0] + digits).rstrip("0").rstrip(".,")
    if not moment.offset and token[0] in "ZM":
        return "Z" if token[0] == "Z" else "UTC"
    token = "-0700" if token == "MST" else token
    seconds = abs(moment.offset)
    parts = [seconds // 3600, seconds // 60 % 60, seconds % 60][: len(token.replace(":", "")) // 2]
    return "+-"[moment.offset < 0] + (":" * (":" in token)).join(f"{part:02}" for part in parts)


def parsed(layout: str, text: str) -> Moment:
    fields = {"year": 0, "hour": 0, "minute": 0, "second": 0}
    nanosecond = offset = 0
    half, is_utc, rest = "", False, text

    def take(pattern: str, flags: int = 0) -> str:
        nonlocal rest
        if (found := re.match(pattern, rest, flags)) is None:
            raise ValueError("the time does not match the layout")
        rest = rest[found.end() :]
        return found[0]

    pieces = _TOKEN.split(layout)
    for index, token in enumerate(pieces):
        fraction = ""
        if index % 2 == 0:
            take(r"(?: +|\Z)".join(map(re.escape, re.split(" +", token))))
        elif token in _NUMBERS:
            name, pattern = _NUMBERS[token]
            number = fields[name] = int(take(pattern))
            if token == "06":
                fields[name] += 1900 if number >= 69 else 2000
            elif token in ("3", "03") and number > 12:
                raise ValueError("hour out of range")
            elif name == "second" and not "".join(pieces[index + 2 : index + 3]).startswith((".", ",")):
                fraction = take("([.,][0-9]+)?")
        elif token in _NAMES:
            word = take("|".join(_NAMES[token]), re.I | re.A).title()
            if token[0] == "J":
                fields["month"] = _NAMES[token].index(word) + 1
        elif token in ("PM", "pm"):
            half = take("AM|PM" if token == "PM" else "am|pm").lower()
        elif token == "MST":
            if re.match("GMT[+-]", rest):
                raise unsupported("a zone such as GMT+2")
            is_utc = take(_ZONE) == "UTC"
        elif token[0] in ".,":
            fraction = take(f"[.,][0-9]{{{len(token) - 1}}}" if token[1] == "0" else "([.,][0-9]+)?")
        else:
            zone = take("Z|" * (token[0] == "Z") + "[+-]" + re.sub("[0-9]", "[0-9]", token[1:]))
            hours, minutes, seconds = [*map(int, re.findall(_TWO, zone)), 0, 0, 0][:3]
            if hours > 24 or minutes > 60 or seconds > 60:
                raise ValueError("time zone offset out of range")
            offset = (hours * 3600 + minutes * 60 + seconds) * (-1 if zone[0] == "-" else 1)
        if fraction:
            nanosecond = int(fraction[1:10].ljust(9, "0"))
    take(r"\Z")
    fields["hour"] += 12 * ((half == "pm" and fields["hour"] < 12) - (half == "am" and fields["hour"] == 12))
    year = 2000 + fields["year"] % CYCLE
    if "yday" in fields:
        day = datetime(year, 1, 1) + timedelta(fields["yday"] - 1)
        if (
            year,
            fields.setdefault("month", day.month),
            fields.setdefault("day", day.day),
        ) != day.timetuple()[:3]:
            raise ValueError("the day of the year is out of range, or does not match the date")
    date = year, fields.get("month", 1), fields.get("day", 1)
    clock = datetime(*date, fields["hour"], fields["minute"], fields["second"])
    return Moment(clock, fields["year"] - year, nanosecond, 0 if is_utc else offset)
