"""The same estates for deed and for OpenTofu: half `random_pet`, half `local_file` reading its pet.

OpenTofu gets each written out in full, which is its fastest form. `edited` changes one file's content.
"""

from collections.abc import Callable
from typing import NamedTuple

_CUE = """package bench

import (
	"list"
	loc "pravo.dev/providers/hashicorp/local"
	rnd "pravo.dev/providers/hashicorp/random"
)

$random: rnd.#Provider
$local:  loc.#Provider
"""
_PAIRS_A_MODULE = 5


class Estate(NamedTuple):
    cue: str
    hcl: dict[str, str]  # by path


def flat(resources: int, edited: bool) -> Estate:
    pairs = resources // 2
    cue = f"""{_CUE}
for i in list.Range(0, {pairs}, 1) {{
	pets: "p\\(i)": $random.#Resource.random_pet & {{length: 3}}
	files: "f\\(i)": $local.#Resource.local_file & {{
		filename: "out/\\(i).txt"
		content:  "\\(pets["p\\(i)"].id)\\([if i == 0 {{"{_mark(edited)}"}}, ""][0])"
	}}
}}
"""
    return Estate(cue, {"main.tf": "".join(_pair(i, f"{i}", _mark(edited and i == 0)) for i in range(pairs))})


def modules(resources: int, edited: bool) -> Estate:
    """Instances of one module of ten resources."""
    count = max(1, resources // (2 * _PAIRS_A_MODULE))
    members = "".join(
        f"\tp{i}: $random.#Resource.random_pet & {{length: 3}}\n"
        f'\tf{i}: $local.#Resource.local_file & {{filename: "out/\\(name)-{i}.txt"}}\n'
        f'\tf{i}: content: "\\(p{i}.id){"" if i else _CUE_MARK}"\n'
        for i in range(_PAIRS_A_MODULE)
    )
    cue = f"""{_CUE}
#Service: {{
	name: string
	mark: *"" | string
{members}}}
for i in list.Range(0, {count}, 1) {{services: "s\\(i)": #Service & {{name: "s\\(i)"}}}}
services: s0: mark: "{_mark(edited)}"
"""
    pairs = (_pair(i, f"${{var.name}}-{i}", "" if i else "${var.mark}") for i in range(_PAIRS_A_MODULE))
    calls = (
        f'module "s{i}" {{\n source = "./service"\n name = "s{i}"\n mark = "{_mark(edited and i == 0)}"\n}}\n'
        for i in range(count)
    )
    service = 'variable "name" {}\nvariable "mark" {}\n' + "".join(pairs)
    return Estate(cue, {"main.tf": "".join(calls), "service/main.tf": service})


def chain(resources: int, edited: bool) -> Estate:
    """Each pet reads the file before it, so nothing can run side by side. The edit is to the last file."""
    pairs = resources // 2
    cue = f"""{_CUE}
for i in list.Range(0, {pairs}, 1) {{
	pets: "p\\(i)": $random.#Resource.random_pet & {{
		length: 3
		if i > 0 {{keepers: after: files["f\\(i-1)"].id}}
	}}
	files: "f\\(i)": $local.#Resource.local_file & {{
		filename: "out/\\(i).txt"
		content:  "\\(pets["p\\(i)"].id)\\([if i == {pairs - 1} {{"{_mark(edited)}"}}, ""][0])"
	}}
}}
"""
    links = (
        _pair(
            i,
            f"{i}",
            _mark(edited and i == pairs - 1),
            f"keepers = {{ after = local_file.f{i - 1}.id }}" if i else "",
        )
        for i in range(pairs)
    )
    return Estate(cue, {"main.tf": "".join(links)})


def aws(resources: int, edited: bool) -> Estate:
    """Half SNS topics, half SSM parameters that hold their ARNs. The endpoint comes from the environment."""
    pairs = resources // 2
    settings = {"region": '"eu-west-1"', "skip_credentials_validation": "true"}
    settings |= {"skip_requesting_account_id": "true", "skip_metadata_api_check": '"true"'}
    cue = f"""package bench

import "list"
import amazon "pravo.dev/providers/hashicorp/aws"

$aws: amazon.#Provider & {{{", ".join(f"{name}: {value}" for name, value in settings.items())}}}
for i in list.Range(0, {pairs}, 1) {{
	topics: "t\\(i)": $aws.#Resource.aws_sns_topic & {{name_prefix: "t\\(i)"}}
	parameters: "p\\(i)": $aws.#Resource.aws_ssm_parameter & {{
		name:  "/\\(topics["t\\(i)"].name)"
		type:  "String"
		value: "\\(topics["t\\(i)"].arn)\\([if i == 0 {{"{_mark(edited)}"}}, ""][0])"
	}}
}}
"""
    provider = "".join(f" {name} = {value}\n" for name, value in settings.items())
    blocks = (
        f'resource "aws_sns_topic" "t{i}" {{\n name_prefix = "t{i}"\n}}\n'
        f'resource "aws_ssm_parameter" "p{i}" {{\n name = "/${{aws_sns_topic.t{i}.name}}"\n type = "String"\n'
        f' value = "${{aws_sns_topic.t{i}.arn}}{_mark(edited and i == 0)}"\n}}\n'
        for i in range(pairs)
    )
    return Estate(cue, {"main.tf": f'provider "aws" {{\n{provider}}}\n' + "".join(blocks)})


SHAPES: dict[str, Callable[[int, bool], Estate]] = {"flat": flat, "modules": modules, "chain": chain}
_CUE_MARK = "\\(mark)"


def _mark(edited: bool) -> str:
    return " edited" if edited else ""


def _pair(number: int, name: str, mark: str, more: str = "") -> str:
    return (
        f'resource "random_pet" "p{number}" {{\n length = 3\n {more}\n}}\n'
        f'resource "local_file" "f{number}" {{\n filename = "out/{name}.txt"\n'
        f' content = "${{random_pet.p{number}.id}}{mark}"\n}}\n'
    )
