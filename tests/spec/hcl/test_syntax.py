"""What the parsers accept and refuse, with tofu as the oracle."""

import json
import re
from random import Random

import pytest
from deed.domain.errors import InvalidSpec
from deed.spec import hcl
from deed.spec.hcl.errors import Source
from deed.spec.hcl.syntax.json_syntax import parse_json_file
from deed.spec.hcl.syntax.parser import parse_file
from support.hcl_roots import Tofu
from support.project import write_files

VALUES = [
    '<<EOT\n  plain ${1}\n\n $${kept} %%{kept} \\n $ % "\nEOT',
    "<<EOT\nEOT",
    "<<-EOT\n    four\n  two\n\n \n      ${1} six\n  EOT",
    "<<-EOT\n  a\n${1}\n  EOT",
    "<<-EOT\n\t\ta\n\t b\n\tEOT  ",
    "<<-EOT\n  %{ for x in [1, 2] ~}\n  - ${x}\n  %{ endfor ~}\n  end\nEOT",
    "<<-EOT\n  a\n  %{~ if true }\n  b\n  %{~ else ~}\n  c\n  %{~ endif }\n  EOT",
    "<<EOT\na  \n  ${~ 1 ~}  \n  b\nEOT",
    "<<EOT\n${1}EOT\nEOTX\n${<<IN\ninner\nIN\n}\nEOT",
    "<<E-1\r\nwindows\r\n\r\nE-1\r",
    "[<<A\none\nA\n, <<-B\n  two\n  B\n]",
    "upper(<<A\none\nA\n)",
    '"${\n1 +\n# why\n2\n}"',
    '"${"${"deep"}"} ${ {a = "}"}.a } $$${1} $${~ x} ${1~} "',
    '{\n  a = 1, b : 2 # comment\n  // another\n  "c d" = /* within\n lines */ 3,\n\n  for_ = 4\n  é-1 = 5\n}',
    "{\n  # comment\n  for k, v in {a = 1} :\n  k =>\n  v\n  if true\n}",
    "[\n  for x in [1]\n  : {\n    a = x\n    b = 2\n  }\n]",
    "(\n  false\n  ? 1\n  : 2\n)",
    "max(\n  [1, 2]...\n)",
    "max(1, 2,)",
    "[1e3, 1.5E-2, 007, 1-1, 2*-3, 1<2==true, 8/2/2, 8-2-2, !true||true, -[1][0], [[1]].0[0], {a=[1]}.a.0]",
    "[for in in [1] : in]",
    "{if = 1, in = 2}.if",
]

REFUSED = {
    "a = 1 b = 2": "expected the end of the line, and found a name",
    "a = 1\na = 2": "a is set twice",
    "a = 1,": "expected the end of the line, and found ,",
    "a = 'x'": 'the character "\'" cannot stand here',
    "a = \u201cx\u201d": 'the character "\u201c" cannot stand here',
    "a\u00a0= 1": 'the character "\\u00a0" cannot stand here',
    '"a" = 1': "an argument's name cannot be quoted",
    "a =\n 1": "expected an expression, and found the end of the line",
    "a = true\n ? 1 : 2": "expected an argument or a block, and found ?",
    "a = [1\n 2]": "expected a comma or ], and found a number",
    "a = {b = 1 c = 2}": "expected a comma, a new line or }, and found a name",
    "a = {b =\n 1}": "expected an expression, and found the end of the line",
    "a = {for = 1}": "expected a name after for, and found =",
    "a = [1,,]": "expected an expression, and found ,",
    "a = f(1..., 2)": "expected ), and found ,",
    "a = [for x in y : x => 1]": "expected if or ], and found =>",
    "a = {for x in y : x}": "expected =>, and found }",
    "a = x.*.*": "expected an attribute's name, and found *",
    "a = 1.2.3": "this is not a number",
    "a = 1.": "expected an attribute's name, and found the end of the line",
    "a = +1": "expected an expression, and found +",
    "a = ${x}": 'the character "$" cannot stand here',
    'a = "x\ny"': "this string is never closed",
    'a = "\\d"': "this is not an escape sequence",
    'a = "\\ud800"': "this is not an escape sequence",
    'a = "${}"': "expected an expression, and found }",
    'a = "${1': "this template sequence is never closed",
    'a = "%{ if true }"': "this if is never closed",
    'a = "%{ endfor }"': "this endfor has nothing to close",
    'a = "%{ if true }%{ else }%{ else }%{ endif }"': "this if has an else already",
    'a = "%{ iff true }"': "this is not a directive",
    "a = <<EOT\nx\nEOF": "this heredoc is never closed",
    "a = (1": "this bracket is never closed",
    "b {\n a = 1": "this bracket is never closed",
    "b { a = 1, c = 2 }": "expected }, and found ,",
    "b { c {} }": "expected =, and found {",
    "b\n{\n}": "expected = or {, and found the end of the line",
    'b "${x}" {}': "a block's label cannot hold a template",
    "b {\n a = 1 }": "expected the end of the line, and found }",
    "b {} c {}": "expected the end of the line, and found a name",
}

REFUSED_JSON = [
    '{"a": 1,}',
    "{'a': 1}",
    '{"a": 01}',
    '{"a": "\\x"}',
    '{"a": "\t"}',
    '{"a" 1}',
    "{} {}",
    "",
    "[1]",
    '{"a": [1',
    '{"a": True}',
]


def test_values_are_read_as_tofu_reads_them(twins):
    outputs = "".join(f'output "v{at}" {{\n  value = {each}\n}}\n' for at, each in enumerate(VALUES))

    twins.plan(
        {
            "main.tf": "\ufeff"
            + outputs
            + 'output bare { value = 1 }\r\noutput "l\\u0061bel" { value = 2 } # no line end'
        }
    )

    assert len(twins.outputs) == len(VALUES) + 2
    assert twins.outputs["v9"] == "windows\r\n\r\n"


@pytest.mark.parametrize(("text", "what"), REFUSED.items())
def test_a_syntax_error_says_what_was_expected(text, what):
    with pytest.raises(InvalidSpec) as raised:
        parse_file(Source("main.tf", text + "\n"))

    assert raised.value.what == what
    assert "^" in raised.value.excerpt


def test_a_file_with_old_mac_line_ends_is_not_taken_for_one_comment():
    with pytest.raises(InvalidSpec, match="Unix or Windows line endings"):
        parse_file(Source("main.tf", '# Pets\rresource "random_pet" "p" {}\r'))


def test_tofu_refuses_each_of_those_too(tofu, tmp_path):
    files = {f"f{at}.tf": text + "\n" for at, text in enumerate(REFUSED)}
    write_files(tmp_path, files)

    said = Tofu(tmp_path, tofu).run("fmt", "-check", check=False).stderr

    assert set(re.findall(r"on (f\d+\.tf) line", said)) == files.keys()


@pytest.mark.parametrize("text", REFUSED_JSON)
def test_what_is_not_a_json_object_is_refused(text):
    with pytest.raises(InvalidSpec, match="JSON"):
        parse_json_file(Source("main.tf.json", text))


def test_an_error_within_a_json_string_is_shown_at_that_string(deed):
    deed.write({"main.tf.json": json.dumps({"output": {"a": {"value": "x ${local.nope}"}}}, indent=1)})

    with pytest.raises(InvalidSpec) as raised:
        deed.spec()

    assert (raised.value.what, str(raised.value.where[0])) == (
        "local.nope is not declared",
        "./main.tf.json:4:13",
    )


def test_damaged_files_load_or_get_an_error(pool):
    """Anything but `InvalidSpec` fails the test."""
    whole = {
        "main.tf": "".join(f"locals {{\n v{at} = {each}\n}}\n" for at, each in enumerate(VALUES[5::3]))
        + """
            terraform {
              required_providers {
                random = { source = "hashicorp/random", version = ">= 3" }
              }
            }
            variable "v" {
              type    = map(object({ a = optional(list(number), [1]) }))
              default = { k = {} }
              validation {
                condition     = length(var.v) > 0
                error_message = "None."
              }
            }
            resource "tls_cert_request" "r" {
              for_each        = var.v
              private_key_pem = random_pet.p[each.value.a[0]].id
              dynamic "subject" {
                for_each = each.value.a
                content { country = subject.value }
              }
              lifecycle {
                ignore_changes       = [dns_names]
                replace_triggered_by = [random_pet.p[0].id]
              }
            }
            module "m" {
              source    = "./m"
              count     = length(random_pet.p)
              providers = { random = random }
            }
            moved {
              from = random_pet.q[0]
              to   = random_pet.p[1]
            }
            import {
              to = random_pet.p[0]
              id = "x"
            }
            output "o" { value = [module.m[*].o, module.m[0].o, values(tls_cert_request.r)[*].id] }
        """,
        "a.tf.json": '{"resource": {"random_pet": {"p": {"count": 2, "keepers": {"a": "${count.index}"}}}}}',
        "m/main.tf": 'output "o" { value = path.module }',
    }
    random, loaded = Random(0), 0
    for _ in range(600):
        name = random.choice(["main.tf"] * 5 + ["a.tf.json"])
        words = re.findall(r"\s*(?:\w+|\S)", whole[name])
        at = random.randrange(len(words))
        words[at : at + random.choice((0, 1, 1, 2))] = random.choices(
            [*words, " null", " []"], k=random.choice((0, 1, 1))
        )
        try:
            configuration = hcl.read(hcl.ProjectFiles.of(whole | {name: "".join(words)}))
            sources = {each.source for each in hcl.requirements(configuration)}
            if {source.rpartition("/hashicorp/")[2] for source in sources} <= {"random", "tls"}:
                for node in hcl.load(configuration, pool.schema).declaration.nodes.values():
                    node.configure({})
                loaded += 1
        except InvalidSpec:
            pass
    assert 20 < loaded < 400
