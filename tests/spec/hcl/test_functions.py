"""Expressions and functions, with `tofu console` as the oracle."""

import base64
import json
import re
import subprocess
from collections import Counter
from pathlib import Path

import hcl_differential
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from deed.spec.hcl.errors import Unsupported
from deed.spec.hcl.functions.call import NAMES
from hcl_oracle import ERROR

LINES = Path(__file__).with_name("function_cases.txt").read_text().split("\n")
CASES = [line for line in LINES if line and not line.startswith("#")]
# The console has no plan and no apply, so these are tested with whole configurations.
NOT_IN_THE_CONSOLE = {"plantimestamp", "timestamp", "uuid"}


def test_each_case_has_tofus_answer(oracle):
    answers = oracle.compare([case.removeprefix("! ") for case in CASES])

    assert {case: ours for case, (ours, _) in zip(CASES, answers, strict=True)} == {
        case: theirs for case, (_, theirs) in zip(CASES, answers, strict=True)
    }
    assert [case for case, (ours, _) in zip(CASES, answers, strict=True) if ours == ERROR] == [
        case for case in CASES if case.startswith("! ")
    ]


def test_every_function_of_tofu_exists_and_has_a_case(tofu):
    listed = json.loads(subprocess.check_output([tofu, "metadata", "functions", "-json"]))[
        "function_signatures"
    ]
    names = {name for name in listed if "::" not in name}

    assert names - NAMES == {"bcrypt"}
    assert names >= NAMES
    assert names - set(re.findall(r"(\w+)\(", "\n".join(CASES))) == {
        *NOT_IN_THE_CONSOLE,
        "bcrypt",
        "rsadecrypt",
    }


def test_rsadecrypt(oracle):
    key, other = (rsa.generate_private_key(65537, 1024) for _ in range(2))
    secret = base64.b64encode(key.public_key().encrypt("mëssage".encode(), padding.PKCS1v15())).decode()
    forms = serialization.PrivateFormat
    pems = [
        each.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()
        for each, form in [
            (key, forms.TraditionalOpenSSL),
            (key, forms.PKCS8),
            (key, forms.OpenSSH),
            (other, forms.PKCS8),
        ]
    ]

    answers = oracle.compare([f'rsadecrypt("{secret}", {json.dumps(pem)})' for pem in [*pems, "no key"]])

    assert [ours for ours, _ in answers] == [theirs for _, theirs in answers]
    assert ["mëssage" in ours for ours, _ in answers] == [True, True, True, False, False]


def test_generated_expressions_have_tofus_answers(oracle):
    found = list(hcl_differential.outcomes(oracle, range(1500)))

    assert [each for each in found if each[0] == hcl_differential.DIFFERENT] == []
    assert Counter(outcome for outcome, *_ in found)[hcl_differential.SAME] > 900


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('bcrypt("a")', "the function bcrypt"),
        ('provider::aws::arn_parse("a")', "the provider function provider::aws::arn_parse"),
        ('file("../outside")', "file with a file outside the project"),
        ('fileexists("/etc/hostname")', "fileexists with a file outside the project"),
        ('fileset(".", "../*")', "fileset with a file outside the project"),
        ('file("~/x")', "file with a file outside the project"),
        ('file(sensitive("hello.txt"))', "file with a sensitive or ephemeral path"),
        ('urldecode("%ff")', "urldecode with a result that is not UTF-8"),
        ('textencodebase64("a", "Shift_JIS")', "textencodebase64 with this character set"),
        ('cidrsubnet("10.0.0.0/16", 8, -1)', "cidrsubnet with a negative number"),
        ('cidrhost("::ffff:10.0.0.0/112", 1)', "cidrhost with an IPv4 address within IPv6"),
    ],
)
def test_what_is_not_supported_is_named_even_within_try(oracle, text, named):
    with pytest.raises(Unsupported) as raised:
        oracle.value(f"try({text}, 1)")

    assert raised.value.what == f"deed does not support {named}"
    assert raised.value.where[0].column == 5


def test_formatlist_keeps_its_lists_in_step_past_an_unknown(oracle):
    """tofu plans "b=1" here, and then finds "b=2" when it applies."""
    rows = oracle.value('formatlist("%s=%d", [var.string, "b"], [1, 2])').data

    assert (rows[0].known, rows[1].data) == (False, "b=2")
