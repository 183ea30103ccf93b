import hashlib
import random
import string

import pytest
from deed.domain.secrets.detection import Secrets
from deed.domain.secrets.redaction import HIDDEN
from deed.domain.values.value import WHOLE


def knowing(*texts):
    secrets = Secrets()
    secrets.learn(list(texts), WHOLE)
    return secrets


@pytest.mark.parametrize(
    ("secret", "message", "shown"),
    [
        ("Hunter2X", "İ: bad hunter2x, HUNTER2X.", "İ: bad •, •."),
        ("p@ss w/rd", "GET /?a=p%40ss+w%2Frd&b=p%40ss%20w%2frd", "GET /?a=•&b=•"),
        ("pw=0123456789abcdefgh;host=db", 'bad password "0123456789abcdefgh"', 'bad password "•"'),
        ("a-long-secret-that-is-cut", "got a-long-secret-that... instead", "got • instead"),
        ("a-long-secret-in-a-url", "at /x/a-long-secret-in-a-url/y", "at /x/•/y"),
        ("password=hunter2", "the password is wrong", "the password is wrong"),
        ("hunter2", f"id x{hashlib.sha1(b'hunter2').hexdigest()}y", "id x•y"),
        ("abc", "abc in abcd", "• in abcd"),
        ("hunter22\n", "bad token hunter22", "bad token •"),
        ("two\t words", "bad: two words.", "bad: •."),
        ('a"b\x1bcdef', 'bad: a"b\\u001bcdef.', "bad: •."),
        ("one\r\ntwo", "bad: one\ntwo.", "bad: •."),
    ],
)
def test_a_message_is_scrubbed(secret, message, shown):
    assert knowing(secret).scrub(message) == shown.replace("•", HIDDEN)


def test_any_sixteen_characters_of_a_secret_are_scrubbed():
    secret = "".join(random.Random(1).choices(string.ascii_letters, k=60))
    secrets = knowing(secret)
    assert {secrets.scrub(f"bad {secret[at : at + 16]} here") for at in range(45)} == {f"bad {HIDDEN} here"}


def test_secrets_that_overlap_leave_nothing_over():
    assert knowing("abcdefgh", "efghijkl").scrub("<abcdefghijkl>") == f"<{HIDDEN}>"


def test_an_echo_counts_in_any_case_but_a_plain_part_of_a_secret_does_not():
    secrets = knowing("Hunter2X", "postgres://app:hunter2x@db.internal.example.com")
    assert secrets.found_in({"echo": "it is hunter2x", "host": "db.internal.example.com"}) == {("echo",)}


def test_a_search_for_beginnings_finds_what_a_walk_of_the_text_does(monkeypatch):
    draw = random.Random(1)
    words = ["".join(draw.choices("abİΣς", k=draw.randint(4, 9))) for _ in range(400)]
    secrets = knowing(*words[:5])
    texts = ["".join(draw.choices(words[:40], k=3)).upper() for _ in range(200)] + words

    searched = [secrets.scrub(each) for each in texts]
    monkeypatch.setattr("deed.domain.secrets.detection._WORTH_SEARCHING_FOR", 0)

    assert searched == [secrets.scrub(each) for each in texts]
    assert 20 < sum(HIDDEN in each for each in searched) < len(texts) - 20
