import re
import subprocess

import pytest
from deed.domain.errors import InvalidSpec, SourcePosition
from deed.domain.providers.versions import in_order, parse_constraint
from deed.providers.install.origin import current_platform

OFFERED = ["0.9.0", "1.0.0", "1.2.0", "1.2.9", "1.10.0", "1.11.0-rc.1", "2.0.0-beta", "2.0.0", "2.1.0-rc.1"]
CHOICES = {
    ">= 0": "2.0.0",
    "1.2": "1.2.0",
    "= 1.2.9": "1.2.9",
    "~> 0": "0.9.0",
    "~> 1": "1.10.0",
    "~> 1.2": "1.10.0",
    "~>1.2.0": "1.2.9",
    ">= 1, < 2": "1.10.0",
    "<= 1.2": "1.2.0",
    "~> 1.0, != 1.10.0": "1.2.9",
    "2.0.0-beta": "2.0.0-beta",
    ">= 2.1.0-rc.1": None,
    "> 2": None,
}


def newest(constraint, versions):
    return next(reversed(in_order(filter(parse_constraint(constraint).allows, versions))), None)


@pytest.mark.parametrize(("constraint", "chosen"), CHOICES.items())
def test_the_newest_allowed_version_is_the_one_that_opentofu_chooses(constraint, chosen, tofu, tmp_path):
    for version in OFFERED:
        files = tmp_path / "mirror/example.test/acme/widget" / version / current_platform()
        files.mkdir(parents=True)
        (files / "terraform-provider-widget").touch()
    wanted = f'widget = {{ source = "example.test/acme/widget", version = "{constraint}" }}'
    (tmp_path / "main.tf").write_text(f"terraform {{\n required_providers {{\n {wanted}\n }}\n}}\n")

    init = subprocess.run(
        [tofu, "init", "-no-color", "-plugin-dir=mirror"], cwd=tmp_path, capture_output=True, text=True
    )

    theirs = re.search(r"Installed \S+ v(\S+)", init.stdout)
    assert newest(constraint, OFFERED) == (theirs and theirs[1]) == chosen


def test_versions_sort_by_number_with_pre_releases_first():
    ordered = ["1.0.0-2", "1.0.0-alpha", "1.0.0-alpha.2", "1.0.0-alpha.10", "1.0.0", "1.9.0", "1.10.0"]

    assert in_order([*reversed(ordered), "latest", "../1"]) == ordered
    assert newest(None, [*ordered, "2.0.0-rc"]) == "1.10.0"


@pytest.mark.parametrize("text", ["^1.2", "1.x", ">= 1 < 2", "1.2,", "=> 1", "1.2.3.4", "~>"])
def test_a_bad_constraint_is_refused_with_its_position(text):
    here = SourcePosition("main.cue", 1, 1)

    with pytest.raises(InvalidSpec, match="is not a version constraint") as refusal:
        parse_constraint(text, here)

    assert refusal.value.where == (here,)
