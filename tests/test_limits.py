"""Each input's limit, the page that states them, and the format numbers."""

import io
import json
import re

import msgpack
import pytest
from deed.domain import limits
from deed.domain.address import parse_address
from deed.domain.errors import DeedError, InvalidSpec
from deed.domain.events import LOG_FORMAT
from deed.domain.providers.versions import parse_constraint, parse_version
from deed.domain.text_input import bytes_within
from deed.domain.values.schema import DYNAMIC
from deed.domain.values.value import untyped
from deed.handlers.operations import capture_file, plan_file
from deed.handlers.project import lockfile
from deed.handlers.project.settings import read_settings
from deed.highlight import theme_file
from deed.providers import exchanges
from deed.providers.install import archive, web
from deed.providers.plugin import provider
from deed.providers.plugin.wire import Codec, Malformed
from deed.spec import read_files
from deed.spec.cue import export_json
from deed.spec.cue import limits as cue
from deed.spec.cue.stdlib import template_syntax
from deed.spec.hcl import limits as hcl_limits
from deed.store.keyring import KEYRING_FORMAT
from support.tools import REPOSITORY

MIB = 1024**2
IN_THE_CODE = {
    "One file of a spec, CUE or embedded": limits.SPEC_FILE.size,
    "A whole spec": limits.WHOLE_SPEC.size,
    "A policy file": limits.POLICY_FILE.size,
    "`deed.toml`": limits.SETTINGS_FILE.size,
    "`deed.lock.cue`": limits.LOCK_FILE.size,
    "A saved plan": limits.PLAN_FILE.size,
    "A capture": limits.CAPTURE_FILE.size,
    "Values in a capture, with its aliases spelt out": limits.CAPTURE_VALUES,
    "A Terraform state": limits.STATE_FILE.size,
    "Nesting of a Terraform state": limits.STATE_DEPTH,
    "A fixture file": limits.FIXTURE_FILE.size,
    "A key file, for sealing or signing": limits.KEY_FILE.size,
    "A module's archive, unpacked": limits.MODULE_PACKAGE.size,
    "Brackets, blocks, templates and operators within one another": hcl_limits.SYNTAX_DEPTH,
    "Nesting of an HCL value": hcl_limits.VALUE_DEPTH,
    "Parts of one HCL value, where 16 characters count as one": hcl_limits.VALUE_SIZE,
    "Characters of an HCL string": hcl_limits.TEXT_LENGTH,
    "Locals, variables and outputs that each wait for the next": hcl_limits.REFERENCE_DEPTH,
    "Templates that render one another": hcl_limits.TEMPLATE_DEPTH,
    "Modules within modules": hcl_limits.MODULE_DEPTH,
    "Module calls, before `count` and `for_each`": hcl_limits.MODULE_CALLS,
    "Instances of resources and modules": hcl_limits.INSTANCES,
    "Dependencies of all instances together": hcl_limits.DEPENDENCIES,
    "Steps of one evaluation": hcl_limits.WORK,
    "A theme": limits.THEME_FILE.size,
    "Themes that include one another": theme_file._LONGEST_CHAIN,
    "A registry's answer": web._MAX_DOCUMENT_BYTES,
    "A provider's archive": web._MAX_ARCHIVE_BYTES,
    "A provider, unpacked": archive.MAX_UNPACKED_BYTES,
    "Nesting of a node's configuration, a provider's value, a capture or `deed.toml`": limits.DATA_DEPTH,
    "Digits of a number": limits.NUMBER_DIGITS,
    "Objects of one type in a listing": provider._LIST_LIMIT,
    "Characters of an address": limits.ADDRESS_LENGTH,
    "Characters of the path of an import or an embed": cue.PATH_LENGTH,
    "Characters of a version constraint": limits.CONSTRAINT_LENGTH,
    "Characters of a version": limits.VERSION_LENGTH,
    "Characters of a time or a duration": limits.TIME_LENGTH,
    "Values worked out, for the shortest spec": cue.BASE_STEPS,
    "Values worked out, as its text, data and loops grow": cue.STEPS,
    "Further values for each node that it declares": cue.STEPS_PER_CLAIM,
    "Further values for all its nodes": cue.CLAIMED_STEPS,
    "Iterations of a comprehension, or elements of a generated list": cue.ITERATIONS,
    "Combinations of disjuncts for one value": cue.DISJUNCTS,
    "Nested brackets, in CUE or in JSON, YAML or TOML that it parses": cue.SYNTAX_DEPTH,
    "Clauses of a comprehension": cue.SYNTAX_DEPTH,
    "Values within values": cue.NESTING,
    "Uses of a definition within itself": cue.RECURSION,
    "Values that each wait for the next": cue.REFERENCE_DEPTH,
    "Characters of a string": cue.TEXT_LENGTH,
    "Characters of all the strings that one evaluation makes or exports": cue.ALL_TEXT,
    "Nesting of a `text/template`": template_syntax.DEPTH,
    "Capturing groups of a regular expression": cue.REGEXP_GROUPS,
    "The log's format": LOG_FORMAT,
    "A saved plan's format": plan_file.PLAN_FILE_FORMAT,
    "A capture's format": capture_file.FORMAT,
    "The lock file's format": lockfile.LOCK_FORMAT,
    "A key file's format": KEYRING_FORMAT,
    "A fixture file's format": exchanges.FORMAT,
}


def test_the_page_states_the_codes_numbers():
    page = (REPOSITORY / "docs/limits.md").read_text()
    rows = re.findall(r"^\| (.+) \| ([\d,]+)( MiB)? \|$", page, re.MULTILINE)

    assert {what: int(n.replace(",", "")) * (MIB if unit else 1) for what, n, unit in rows} == IN_THE_CODE


@pytest.mark.parametrize(
    ("name", "limit", "command", "code"),
    [
        ("big.cue", limits.SPEC_FILE, "validate", 6),
        ("deed.toml", limits.SETTINGS_FILE, "log", 1),
        ("deed.lock.cue", limits.LOCK_FILE, "init", 1),
        ("big", limits.POLICY_FILE, "plan --policy FILE", 1),
        ("big", limits.PLAN_FILE, "show FILE", 1),
        ("big", limits.CAPTURE_FILE, "plan --against recorded --recorded FILE", 1),
        ("big", limits.STATE_FILE, "state import-tfstate FILE", 1),
        (".deed/key", limits.KEY_FILE, "plan", 1),
        ("big", limits.THEME_FILE, "diff --theme FILE", 1),
    ],
)
def test_a_file_one_byte_too_large_is_refused(project, name, limit, command, code):
    project.write("x: 1").deed("init", code=0)
    with (project.root / name).open("wb") as file:
        file.truncate(limit.size + 1)

    ran = project.deed(
        *[project.root / name if word == "FILE" else word for word in command.split()], code=code
    )

    assert f"{name} is larger than the limit of {limit.mib:,} MiB" in ran.err


def test_a_file_at_the_limit_is_read_and_an_endless_one_is_not():
    limit = limits.SizeLimit("this", 2)

    assert len(bytes_within(limit, io.BytesIO(bytes(2 * MIB)), "full")) == 2 * MIB
    with open("/dev/zero", "rb") as endless, pytest.raises(DeedError, match="limit of 2 MiB for this"):
        bytes_within(limit, endless, "endless")


def test_files_that_are_too_large_together_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("deed.spec.files.WHOLE_SPEC", limits.SizeLimit("a whole spec", 1))
    for name in "ab":
        (tmp_path / f"{name}.cue").write_text("/" * 600_000)

    with pytest.raises(InvalidSpec, match=r"with b\.cue, the spec is larger than the limit of 1 MiB"):
        read_files(tmp_path)


def test_a_plan_that_could_not_be_read_back_is_not_saved(project, monkeypatch):
    monkeypatch.setattr(plan_file, "PLAN_FILE", limits.SizeLimit("a saved plan", 0))

    ran = project.write("x: 1").deed("plan", "--out", project.root / "p", code=1)

    assert "this plan is larger than the limit" in ran.err and not project.has("p")


def nested(depth):
    return "[" * depth + "]" * depth


def settings(tmp_path, text):
    (tmp_path / "deed.toml").write_text(f"[scope.filters.t]\n{text}")
    return read_settings(tmp_path).scope.filters["t"]["a"]


def capture(tmp_path, declared):
    path = tmp_path / "seen.yaml"
    path.write_text(f"format: 1\nresources: [{{kind: k, id: i, status: present, declared: {{{declared}}}}}]")
    return capture_file.read_capture(path).rows["k", "i"].declared["a"]


def wire(depth, leaf='"bool"'):
    written = '["list",' * depth + leaf + "]" * depth
    return untyped(
        Codec(DYNAMIC).decode(msgpack.packb([written.encode(), json.loads(nested(min(depth, 200)))]))
    )


def test_nesting_up_to_the_limit_is_read(tmp_path):
    assert (
        settings(tmp_path, f"a = {nested(96)}")
        == capture(tmp_path, f"a: {nested(96)}")
        == json.loads(nested(96))
    )
    assert wire(100) == json.loads(nested(100))


@pytest.mark.parametrize("depth", [97, 600])
def test_deeper_nesting_is_refused(tmp_path, depth):
    for read in (
        lambda: settings(tmp_path, f"a = {nested(depth)}"),
        lambda: settings(tmp_path, "a." * depth + "a = 1"),
        lambda: capture(tmp_path, f"a: {nested(depth)}"),
        lambda: capture(tmp_path, "a: &a [*a]"),
        lambda: wire(depth + 4),
    ):
        with pytest.raises((DeedError, Malformed), match="nested deeper than the limit of 100 levels"):
            read()


def test_a_nodes_configuration_nests_no_deeper_than_what_carries_it(project):
    project.apply(f"o: pravo.#Output & {{value: {nested(99)}}}")
    assert project.deed("output", "o", code=0).out.count("[") == 99

    for depth in (100, 490):
        ran = project.write(f"o: pravo.#Output & {{value: {nested(depth)}}}").deed("apply", "--auto-approve")
        assert ran.code and "the configuration of o is nested deeper than the limit of 100" in ran.text


@pytest.mark.parametrize("doubled", ["[*a{0}, *a{0}]", "{{<<: [*a{0}, *a{0}]}}"])
def test_a_capture_whose_aliases_multiply_is_refused(tmp_path, doubled):
    steps = "".join(f", a{n + 1}: &a{n + 1} {doubled.format(n)}" for n in range(40))

    with pytest.raises(DeedError, match="limit of 50,000,000 values"):
        capture(tmp_path, "a: &a0 {k: 1}" + steps)


@pytest.mark.parametrize(
    "number", ["1e999999999", "1.0e-999999999", "9" * 4001, "!!float sNaN"], ids=lambda n: n[:14]
)
def test_a_capture_with_an_endless_number_is_refused(tmp_path, number):
    with pytest.raises(DeedError, match="limit of 4,000 digits, in line 2"):
        capture(tmp_path, f"a: {number}")


def test_what_is_typed_has_a_length():
    assert parse_address("a" * 10_000) == "a" * 10_000
    with pytest.raises(DeedError, match="limit of 10,000 characters"):
        parse_address("a" * 10_001)
    assert parse_constraint("1".rjust(1000)).allows("1.0.0")
    with pytest.raises(DeedError, match="limit of 1,000 characters"):
        parse_constraint("1".rjust(1001))
    assert parse_version("1+" + "a" * 126) and not parse_version("1+" + "a" * 127)


@pytest.mark.parametrize("made", ['"a" * 900', '"\\(_s)\\(i)"', "strings.ToUpper(_s)", "_s"])
def test_strings_that_are_too_long_together_are_refused(monkeypatch, made):
    monkeypatch.setattr(cue, "ALL_TEXT", 10_000)
    use = made if made == "_s" else f"len({made})"
    text = f'import "strings"\n_s: strings.Repeat("a", 900)\nx: [for i, _ in [%s] {{{use}}}]'

    assert len(json.loads(export_json({"a.cue": text % ("0," * 5)}))["x"]) == 5
    with pytest.raises(InvalidSpec, match="limit of 10,000 characters in all the strings"):
        export_json({"a.cue": text % ("0," * 20)})


def test_an_estate_is_allowed_more_work_the_more_it_declares(project, monkeypatch):
    monkeypatch.setattr(cue, "STEPS", 1_000)
    loops = f"_l: [{'0,' * 20}]\nfor i, _ in _l for j, _ in _l "
    project.write(loops + '{"o\\(i)_\\(j)": pravo.#Output & {value: i}}')

    project.deed("validate", code=0)
    monkeypatch.setattr(cue, "CLAIMED_STEPS", 0)
    assert "limit of 1,000 values" in project.deed("validate", code=6).err


def test_generated_lists_that_are_too_long_together_are_refused(monkeypatch):
    monkeypatch.setattr(cue, "STEPS", 5_000)

    with pytest.raises(InvalidSpec, match="limit of 5,000 values"):
        export_json({"a.cue": 'import "list"\nx: [for i in [1, 2, 3] {len(list.Range(i, 2000, 1))}]'})
