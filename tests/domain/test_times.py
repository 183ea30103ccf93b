import re
import time
from datetime import UTC, datetime, timedelta

import pytest
from deed.domain.errors import DeedError
from deed.domain.times import parse_duration, parse_time
from support.tools import REPOSITORY


@pytest.fixture
def now():
    """Noon in summer, in a zone that is then two hours ahead of UTC, and in winter one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield datetime(2026, 7, 10, 12).astimezone()
    time.tzset()


MEANINGS = {
    "2026-02-28 23:00": ["2026-03-01", "2026/3/1", "2026.03.01", "20260301", "1 March 2026", "Mar 1st, 2026", "01-Mar-2026", " Sunday, 1. March 2026\n"],
    "2026-03-01 00:00": ["2026-03-01 UTC", "1 Mar 2026 12am GMT"],
    "2026-12-24 23:00": ["25.12.2026", "12/25/2026", "25/12/2026"],
    "2026-03-02 23:00": ["3/3/2026"],
    "2026-03-01 13:30": ["2026-03-01 14:30", "2026-03-01  2:30 PM", "2026-03-01\u00a02:30\u202fp.m.", "March 1, 2026 at 14:30", "Sun Mar 1 14:30:00 2026 +0100", "2026-03-01 14:30:00 +0100", "2026-03-01T14:30+01", "2026-03-01 14:30 UTC+1", "2026-03-01T1430"],
    "2026-03-01 14:30": ["2026-03-01T14:30:00Z", "2026-03-01t14:30z", "2026-03-01 14:30:00 UTC", "Sun Mar  1 14:30:00 UTC 2026", "Sun, 01 Mar 2026 14:30:00 GMT", "2026-03-01T09:00:00-05:30", "20260301T143000Z"],
    "2026-03-01 14:30:00.123456": ["2026-03-01T14:30:00.123456789Z", "2026-03-01 14:30:00,123456+00:00"],
    "2026-03-01 11:00": ["2026-03-01 12pm", "2026-03-01T12"],
    "2026-07-09 12:00": ["yesterday at 2pm", "Yesterday 14:00"],
    "2026-07-10 07:05": ["9:05", "today 09:05", "8:05 +01:00"],
    "2026-07-10 08:30": ["1h30m", "90 minutes ago", "1.5h ago", "an hour and 30 min ago", "1 hour, 30 minutes ago"],
}  # fmt: skip


@pytest.mark.parametrize("meant", MEANINGS)
def test_a_time_is_read_however_it_is_typed(now, meant):
    read = {typed: parse_time(typed, now) for typed in MEANINGS[meant]}

    assert read == dict.fromkeys(read, datetime.fromisoformat(meant).replace(tzinfo=UTC))


def test_the_end_of_a_day_or_of_a_printed_second(now):
    def end_of(typed):
        return parse_time(typed, now, end_of_day=True).isoformat()

    assert end_of("1 Mar 2026") == "2026-03-01T22:59:59.999999+00:00"
    assert end_of("2026-03-01 14:30:05 UTC") == "2026-03-01T14:30:05.999999+00:00"
    assert end_of("2026-03-01 14:30 UTC") == "2026-03-01T14:30:00+00:00"


@pytest.mark.parametrize(
    "typed",
    ["", "soon", "2026-02-30", "13/13/2026", "3/1/26", "1 Mar", "2026-03-01 25:00", "2026-03-01 13pm", "2026-03-01 14:3", "2026-03-01+01:00", "2026-03-01 14:30 +99", "0001-01-01", "2 months ago", "9999999w", "1s" * 51],
)  # fmt: skip
def test_what_is_no_time_is_refused(now, typed):
    with pytest.raises(DeedError, match="is not a time"):
        parse_time(typed, now)


@pytest.mark.parametrize(
    ("typed", "said"),
    [("01/02/2026", "could be 2026-01-02 or 2026-02-01"), ("Sun Mar 1 14:30:00 CST 2026", "the zone CST")],
)
def test_a_time_that_could_be_either_of_two_is_not_guessed(project, typed, said):
    project.apply("x: 1")

    assert said in project.deed("log", "--since", typed, code=1).err
    assert said in project.deed("state", "list", "--at", typed, code=1).err


def test_a_duration_too_long_to_count_is_refused():
    assert parse_duration("2 days, 4h") == timedelta(days=2, hours=4)
    with pytest.raises(DeedError, match="is not a length of time"):
        parse_duration("9" * 101 + "w")


def test_the_manuals_examples_are_times(now):
    section = (REPOSITORY / "docs/limits.md").read_text().partition("## Times")[2].partition("\n## ")[0]
    examples = re.findall("`(.+?)`", "".join(re.findall(r"^\|.*?\|(.*)", section, re.MULTILINE)))

    assert len(examples) > 10
    assert {parse_time(each, now).year for each in examples} == {2026}
