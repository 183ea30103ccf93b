"""Whole roots through the engine and real providers, beside tofu. `twins` compares every action and value."""

import json
import re

import pytest
from deed.domain.errors import DeedError, InvalidSpec
from deed.domain.terraform.providers import TerraformProvider
from deed.domain.values.value import UNKNOWN
from deed.spec.hcl import Var, VarFile
from support.hcl_roots import deed_address

NOTE = """
variable "name" { type = string }
variable "lines" {
  type    = list(object({ text = string, indent = optional(number, 2), more = optional(object({ end = optional(string, ".") }), {}) }))
  default = []
}
variable "mode" {
  default  = "0600"
  nullable = false
}
resource "local_file" "this" {
  filename        = "out/${var.name}.txt"
  file_permission = var.mode
  content         = templatefile("${path.module}/note.tftpl", { lines = var.lines, where = path.module })
}
output "id" { value = local_file.this.id }
output "name" { value = upper(var.name) }
"""
TEMPLATE = (
    '${where}\n%{ for l in lines ~}\n${format("%${l.indent}s", "")}${l.text}${l.more.end}\n%{ endfor ~}\n'
)


def file(name, more="", content="x"):
    return (
        f'resource "local_file" "{name}" {{\n filename = "{content}"\n content = "{content}"\n {more}\n}}\n'
    )


def test_modules_loops_and_data_from_creation_to_deletion(twins):
    root = """
        variable "names" { default = ["a", "b-c"] }
        data "local_file" "size" { filename = "size.txt" }
        locals { size = tonumber(trimspace(data.local_file.size.content)) }
        module "note" {
          for_each = toset(var.names)
          source   = "./modules/note"
          name     = each.key
          mode     = null
          lines    = [{ text = each.value }, { text = local.size, indent = null, more = { end = "!" } }]
        }
        module "counted" {
          count  = local.size
          source = "./modules/note"
          name   = "n${count.index}-${module.note["a"].name}"
        }
        resource "local_file" "index" {
          filename = "out/index.json"
          content  = jsonencode({ ids = module.counted[*].id, notes = { for k, m in module.note : k => m.id } })
        }
        resource "local_file" "off" {
          filename = "off"
          content  = "x"
          lifecycle { enabled = local.size > 5 }
        }
        output "my-index" { value = local_file.index.content }
        output "off" { value = [local_file.off == null, terraform.workspace, path.root] }
    """
    modules = {"modules/note/main.tf": NOTE, "modules/note/note.tftpl": TEMPLATE}

    assert twins.apply({"main.tf": root, "size.txt": "2\n", **modules}) == dict.fromkeys(
        [
            "module.note.a.local_file.this",
            'module.note."b-c".local_file.this',
            "module.counted[0].local_file.this",
            "module.counted[1].local_file.this",
            "local_file.index",
        ],
        "create",
    )
    assert (twins.deed.root / "out/a.txt").read_text() == "modules/note\n  a.\n  2!\n"
    assert twins.deed.values['"my-index"'] == (twins.tofu.root / "out/index.json").read_text()
    assert twins.plan() == {}
    changed = twins.apply({"size.txt": "1\n"})
    assert (changed["module.counted[1].local_file.this"], changed["local_file.index"]) == (
        "delete",
        "replace",
    )
    assert "module.counted[0].local_file.this" not in changed


def test_nested_and_dynamic_blocks_and_the_types_of_results(twins):
    twins.plan("""
        resource "tls_private_key" "key" { algorithm = "ED25519" }
        resource "tls_cert_request" "request" {
          for_each        = { one = [{ name = "a", streets = ["x", 1] }], none = [] }
          private_key_pem = tls_private_key.key.private_key_pem
          dynamic "subject" {
            for_each = each.value
            iterator = it
            content {
              common_name    = "${it.key}-${it.value.name}"
              street_address = it.value.streets
            }
          }
        }
        resource "random_shuffle" "numbers" {
          input   = toset([10, 9, 1.50])
          keepers = { third = 1 / 3, none = null, later = tls_private_key.key.id }
        }
        resource "time_static" "then" { rfc3339 = "2024-02-29T00:00:00Z" }
        output "types" {
          value = [
            random_shuffle.numbers.input == tolist(["1.5", "9", "10"]),
            tls_cert_request.request["none"].subject == [],
            tls_cert_request.request["one"].subject[0].street_address,
            tls_private_key.key.rsa_bits / 3,
          ]
        }
    """)

    assert twins.outputs["types"][:3] == [True, False, ["x", "1"]]


def test_json_override_and_tofu_files(twins):
    as_json = {
        "//": "a comment",
        "variable": {"word": {"type": "list(string)", "default": ["${not a template}"]}},
        "locals": [
            {"twice": "${var.word[0]}${var.word[0]}"},
            {"object": {'${upper("k")}': [1.50, None, "${1 + 1}"]}},
        ],
        "resource": {
            "tls_cert_request": {
                "json": {
                    "count": 1,
                    "private_key_pem": "${tls_private_key.key.private_key_pem}",
                    "dynamic": {
                        "subject": {
                            "for_each": "${var.word}",
                            "iterator": "w",
                            "content": {"locality": "${w.value}"},
                        }
                    },
                    "depends_on": ["local_file.a"],
                    "lifecycle": {"ignore_changes": ["dns_names"], "create_before_destroy": True},
                }
            }
        },
        "output": {"object": {"value": "${local.object}"}},
    }
    base = """
        resource "tls_private_key" "key" { algorithm = "ED25519" }
        resource "tls_cert_request" "native" {
          private_key_pem = tls_private_key.key.private_key_pem
          subject { country = "NL" }
          lifecycle { create_before_destroy = true }
        }
        variable "n" { default = 1 }
        locals { which = "base" }
        output "all" { value = [local.which, local.twice, local.from, var.n] }
    """
    override = {
        "resource": {
            "tls_cert_request": {
                "native": {"subject": {"locality": "here"}, "lifecycle": {"ignore_changes": "all"}}
            }
        }
    }

    twins.plan(
        {
            "main.tf": base + file("a"),
            "more.tf.json": json.dumps(as_json),
            "x.tf": 'locals { from = "tf" }',
            "x.tofu": 'locals { from = "tofu" }',
            ".hidden.tf": "not HCL",
            "a_override.tf": 'locals { which = "first" }\nvariable "n" { type = string }\nresource "local_file" "a" { content = "y" }',
            "override.tf": 'locals { which = "last" }',
            "z_override.tf.json": json.dumps(override),
        }
    )

    assert twins.outputs == {
        "all": ["last", "${not a template}" * 2, "tofu", "1"],
        "object": {"K": [1.5, None, 2]},
    }
    lifecycle = twins.last[0].nodes["tls_cert_request.native"].lifecycle
    assert (lifecycle.create_before_destroy, lifecycle.ignore_changes) == (True, ((),))


def test_where_variables_come_from_and_which_counts(twins):
    names = "default", "environment", "file", "json", "auto", "flag", "last"
    declared = "".join(f'variable "{name}" {{ default = "default" }}\n' for name in names)
    typed = """
        variable "list" { type = list(number) }
        variable "any" { type = any }
        variable "text" {}
        output "typed" { value = [var.list, var.any, var.text] }
    """

    def assigning(word):
        return dict.fromkeys(names[names.index(word) :], word)

    def as_file(word):
        return "".join(f'{name} = "{value}"\n' for name, value in assigning(word).items())

    environment = {f"TF_VAR_{name}": word for name, word in assigning("environment").items()}
    environment |= {
        "TF_VAR_list": '["1", 2]',
        "TF_VAR_any": "{a = 1}",
        "TF_VAR_text": "[1]",
        "TF_VAR_other": "x",
    }
    twins.plan(
        {
            "main.tf": declared
            + typed
            + f'output "all" {{ value = [{", ".join(f"var.{name}" for name in names)}] }}',
            "terraform.tfvars": as_file("file") + "flga = 1\n",
            "terraform.tfvars.json": json.dumps(assigning("json")),
            "a.auto.tfvars": as_file("auto"),
            "last.tfvars": as_file("last"),
        },
        flags=["-var=flag=flag", "-var=last=flag", "-var-file=last.tfvars"],
        env=environment,
        arguments=(Var("flag", "flag"), Var("last", "flag"), VarFile("last.tfvars", as_file("last"))),
        environment=environment,
    )

    assert twins.outputs == {"all": list(names), "typed": [[1, 2], {"a": 1}, "[1]"]}
    assert twins.deed.declaration(environment=environment).notes == (
        "./terraform.tfvars:6:1: there is no variable named flga. Did you mean flag?",
    )


TYPED_VALUES = [
    ("list(any)", '[1, "a"]'),
    ("map(any)", '{a = [1], b = ["x", "y"]}'),
    (
        "set(object({a = optional(number, 10), b = optional(list(string))}))",
        "[{}, {a = 9}, {a = null, extra = 1}]",
    ),
    (
        "map(object({a = optional(object({b = optional(number, 1)}), {}), c = optional(any)}))",
        '{x = {}, y = {a = {b = "2"}}}',
    ),
    ("list(object({a = optional(any, [])}))", '[{}, {a = ["x"]}]'),
    ('tuple([string, object({a = optional(bool, "true")})])', "[1, {}]"),
    ('object({a = optional(string, "d"), b = optional(number)})', 'tomap({b = "1"})'),
    ('list(object({a = optional(string, "d")}))', 'tolist([{a = null}, {a = "x"}])'),
    ("list", "toset([2, 1])"),
    ("list(string)", "null"),
]


def test_variables_convert_as_in_tofu(twins):
    """An output's JSON shows no types, so they are taken from the plan's own."""
    declared = "".join(
        f'variable "v{at}" {{ type = {type} }}\noutput "v{at}" {{ value = var.v{at} }}\n'
        for at, (type, _) in enumerate(TYPED_VALUES)
    )
    given = "".join(f"v{at} = {value}\n" for at, (_, value) in enumerate(TYPED_VALUES))

    twins.plan(
        {
            "m/main.tf": declared,
            "main.tf": f'module "m" {{\nsource = "./m"\n{given}}}\noutput "m" {{ value = module.m }}',
        }
    )

    typed = twins.last[0].nodes["m"].configure({}).value["value"]
    assert typed.type == twins.last[1]["planned_values"]["outputs"]["m"]["type"]


def test_providers_are_inherited_passed_and_named_as_in_a_state(twins):
    leaf = 'resource "random_pet" "p" {}\nresource "null_resource" "n" {}\n'
    aliased = """
        terraform {
          required_providers {
            dice = { source = "hashicorp/random", configuration_aliases = [dice.second] }
          }
        }
        resource "random_pet" "first" { provider = dice }
        resource "random_pet" "second" { provider = dice.second }
        module "leaf" { source = "../leaf" }
    """
    root = """
        provider "random" { alias = "west" }
        provider "null" { alias = "east" }
        resource "null_resource" "east" { provider = null.east }
        resource "random_pet" "west" { provider = random.west }
        module "plain" { source = "./leaf" }
        module "keyword" {
          source    = "./leaf"
          providers = { null = null.east }
        }
        module "passed" {
          source    = "./leaf"
          providers = { random = random.west }
        }
        module "aliased" {
          source    = "./aliased"
          providers = { dice.second = random.west }
        }
        module "own" { source = "./own" }
    """
    own = 'provider "tls" {\n proxy { from_env = false }\n}\nprovider "random" {}\nresource "tls_private_key" "k" { algorithm = "ED25519" }\n'
    twins.apply(
        {"main.tf": root, "leaf/main.tf": leaf, "aliased/main.tf": aliased, "own/main.tf": own + leaf}
    )

    state = json.loads((twins.tofu.root / "terraform.tfstate").read_text())
    assert {at: record.current.binding.instance.address for at, record in twins.deed.records.items()} == {
        deed_address(f"{each.get('module', '')}.{each['type']}.{each['name']}".lstrip(".")): "$"
        + TerraformProvider.parse(each["provider"]).labels[0]
        for each in state["resources"]
    }
    assert twins.deed.records["module.passed.random_pet.p"].metadata.provider_key == "random.$random_west"


def test_moves_chained_nested_and_implied(twins):
    module = 'variable "n" {}\n' + file("inner", content="${var.n}")

    def call(name, more="", source="m"):
        return f'module "{name}" {{\n source = "./{source}"\n n = "{name[0]}.txt"\n {more}\n}}\n'

    def moved(old, new):
        return f"moved {{\n from = {old}\n to = {new}\n}}\n"

    before = (
        file("a", "count = 2", "a${count.index}")
        + file("gains", content="g")
        + file("loses", "count = 2", "l${count.index}")
    )
    before += (
        file("keyed", "count = 1", "k")
        + file("gone", content="o")
        + file("blocked", content="b")
        + file("taken", content="t")
    )
    twins.apply(
        {
            "main.tf": before + call("m_old") + call("n") + call("p", "", "plain") + call("u"),
            "m/main.tf": module,
            "plain/main.tf": module,
        }
    )
    after = (
        file("c", "count = 2", "a${count.index}")
        + file("gains", "count = 1", "g")
        + file("loses", content="l0")
    )
    after += (
        file("keyed", 'for_each = toset(["x-y"])', "k")
        + file("taken", content="t")
        + file("out", content="u.txt")
    )
    after += (
        moved("local_file.b", "local_file.c")
        + moved("local_file.a", "local_file.b")
        + moved("local_file.blocked", "local_file.taken")
    )
    after += moved("local_file.keyed[0]", 'local_file.keyed["x-y"]') + moved(
        "module.m_old", 'module.m_new["module"]'
    )
    after += (
        moved("module.u.local_file.inner", "local_file.out")
        + "removed {\n from = local_file.gone\n lifecycle { destroy = true }\n}\n"
    )
    after += (
        call("m_new", 'for_each = toset(["module"])')
        + call("n", "count = 1")
        + call("p", "count = 1", "plain")
    )
    renamed = module.replace("inner", "renamed") + moved("local_file.inner", "local_file.renamed")

    actions = twins.apply({"main.tf": after, "m/main.tf": renamed})

    # A module that has a `moved` of its own gets no implied one when it gains `count`.
    deleted = ["local_file.loses[1]", "local_file.gone", "local_file.blocked", "module.n.local_file.inner"]
    assert actions == dict.fromkeys(deleted, "delete") | {"module.n[0].local_file.renamed": "create"}
    assert (
        twins.last[0].edits.moves["module.m_old.local_file.inner"] == "module.m_new.module.local_file.renamed"
    )
    assert len(twins.last[0].edits.moves) == 8
    twins.plan()
    assert twins.last[0].edits.moves == {}


def test_a_move_waits_for_a_count_that_reads_data(twins):
    twins.apply({"main.tf": file("a"), "one.txt": "1"})
    data = 'data "local_file" "n" { filename = "one.txt" }\n'
    data += "moved {\n from = data.local_file.old\n to = data.local_file.n\n}\n"

    assert twins.plan(data + file("a", "count = data.local_file.n.content")) == {}
    assert twins.last[0].edits.moves == {"local_file.a": "local_file.a[0]"}


def test_imports(twins):
    twins.apply(
        {
            "m/main.tf": 'resource "random_integer" "n" {\n for_each = toset(["a", "b"])\n min = 1\n max = 9\n}',
            "main.tf": """
                locals { wanted = { a = 3, b = 4 } }
                module "m" { source = "./m" }
                import {
                  for_each = local.wanted
                  to       = module.m.random_integer.n[each.key]
                  id       = "${each.value},1,9"
                }
            """,
        }
    )

    assert [twins.deed.attributes(f"module.m.random_integer.n.{key}")["result"] for key in "ab"] == [3, 4]


def test_lifecycle(twins):
    def root(edition):
        return (
            f"""
            resource "local_file" "source" {{
              count    = 2
              filename = "source${{count.index}}"
              content  = count.index == 0 ? "{edition}" : "same"
            }}
            resource "local_file" "follower" {{
              count    = 2
              filename = "follower${{count.index}}"
              content  = "x"
              lifecycle {{ replace_triggered_by = [local_file.source[count.index].content] }}
            }}
        """
            + file("any", "lifecycle { replace_triggered_by = [local_file.source] }")
            + file("deaf", 'lifecycle { ignore_changes = [content, "filename"] }', edition)
        )

    twins.apply(root("one"))

    assert twins.plan(root("two")) == dict.fromkeys(
        ["local_file.source[0]", "local_file.follower[0]", "local_file.any"], "replace"
    )


def test_two_modules_may_feed_each_other(twins):
    half = (
        'variable "other" {}\n'
        + file("first", content="${path.module}.txt")
        + 'output "id" { value = local_file.first.id }\n'
    )
    half += 'output "heard" { value = var.other }\n'
    root = 'module "a" {\n source = "./a"\n other = module.b.id\n}\nmodule "b" {\n source = "./b"\n other = module.a.id\n}\n'

    twins.apply(
        {"a/main.tf": half, "b/main.tf": half, "main.tf": root + 'output "heard" { value = module.a.heard }'}
    )

    assert twins.outputs == {"heard": UNKNOWN}
    assert twins.deed.values == {"heard": twins.deed.attributes("module.b.local_file.first")["id"]}


def test_prevent_destroy_ends_when_it_is_left_out(deed):
    deed.write(file("a", "lifecycle { prevent_destroy = true }"))
    deed.apply()
    deed.write(file("a", "lifecycle { prevent_destroy = true }", "y"))
    assert [each.obstacle.what for each in deed.plan().obstructed] == ["prevent_destroy is set on it"]

    deed.write(file("a", content="y"))

    assert deed.plan().obstructed == []


def test_a_count_that_is_known_only_after_apply_takes_a_second_round(deed):
    deed.write(
        'resource "random_integer" "n" {\n min = 2\n max = 2\n}\n'
        + file("each", "count = random_integer.n.result", "f${count.index}")
        + file("reader", content="${length(local_file.each)}")
    )

    first = deed.apply()
    assert {each.address: each.dependencies for each in first.undecided} == {
        "local_file.each": ("random_integer.n",),
        "local_file.reader": ("$local", "random_integer.n"),
    }
    assert deed.apply().undecided == ()
    assert sorted(deed.records) == [
        "local_file.each[0]",
        "local_file.each[1]",
        "local_file.reader",
        "random_integer.n",
    ]
    assert (deed.root / "2").exists()


def test_secrets_are_marked_and_ephemeral_values_stay_out_of_records(deed):
    deed.write("""
        variable "word" { sensitive = true }
        variable "size" { ephemeral = true }
        ephemeral "tls_private_key" "key" {
          algorithm   = "ECDSA"
          ecdsa_curve = "P${var.size}"
        }
        ephemeral "tls_public_key" "key" {
          private_key_pem = ephemeral.tls_private_key.key.private_key_pem
          lifecycle {
            postcondition {
              condition     = self.algorithm == "ECDSA"
              error_message = "Wrong key."
            }
          }
        }
        resource "null_resource" "n" { triggers = { open = "a", hidden = "<${var.word}>" } }
        resource "null_resource" "reader" { triggers = { all = jsonencode(null_resource.n.triggers), open = null_resource.n.triggers.open } }
        output "hidden" { value = { a = null_resource.n.triggers.hidden, b = ephemeralasnull(var.size) } }
    """)

    plan = deed.apply(arguments=(Var("word", "pw"), Var("size", "256")))

    assert plan.opened == 2
    assert sorted(deed.records) == ["null_resource.n", "null_resource.reader"]
    assert deed.records["null_resource.n"].current.secret == {("triggers", "hidden")}
    assert deed.records["null_resource.reader"].current.secret == {("triggers", "all")}
    assert [(each.after.value, each.after.secret) for each in plan.outputs] == [
        ({"a": "<pw>", "b": None}, {("a",)})
    ]


def test_an_ephemeral_value_cannot_reach_a_record(deed):
    deed.write('variable "word" {\n ephemeral = true\n default = "x"\n}\n' + file("a", content="${var.word}"))

    with pytest.raises(DeedError, match=r"local_file\.a\.filename: references var\.word, but ephemeral"):
        deed.plan()


def condition(kind, expression):
    return f'{kind} {{\n condition = {expression}\n error_message = "Not ${{upper("so")}}."\n}}\n'


CHILD = 'variable "v" {\n' + condition("validation", 'var.v != "x"') + "}\n"


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (
            file("a", "lifecycle {\n" + condition("precondition", "path.module == 1") + "}"),
            "local_file.a: precondition",
        ),
        (
            file("a", "lifecycle {\n" + condition("postcondition", 'self.content != "x"') + "}"),
            "local_file.a: postcondition",
        ),
        # Nothing reads these, and they still stop the plan.
        (
            {
                "m/main.tf": CHILD,
                "main.tf": file("a")
                + 'module "m" {\n source = "./m"\n count = length(local_file.a.content)\n v = local_file.a.content\n}',
            },
            "module.m[0].var.v: validation",
        ),
        (
            {
                "m/main.tf": CHILD,
                "main.tf": file("a") + 'module "m" {\n source = "./m"\n v = local_file.a.content\n}',
            },
            "module.m.var.v: validation",
        ),
        (
            {
                "m/main.tf": file("a")
                + 'output "o" {\n value = 1\n'
                + condition("precondition", 'local_file.a.content != "x"')
                + "}",
                "main.tf": 'module "m" { source = "./m" }',
            },
            "module.m.output.o: precondition",
        ),
    ],
)
def test_a_condition_that_fails_stops_both(twins, files, said):
    twins.write(files)

    with pytest.raises(InvalidSpec) as raised:
        twins.deed.plan()

    assert raised.value.what == f"{said} failed: Not SO."
    assert "Not SO." in twins.tofu.error()


def test_a_condition_on_an_unknown_is_enforced_during_the_apply(deed):
    checked = file("b", "lifecycle {\n" + condition("precondition", 'local_file.a.id == ""') + "}", "b")
    deed.write(file("a") + checked)

    with pytest.raises(InvalidSpec, match=re.escape("local_file.b: precondition failed")):
        deed.apply()

    assert list(deed.records) == ["local_file.a"]
    assert not (deed.root / "b").exists()
