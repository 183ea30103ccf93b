"""`pravo.#TerraformModule`."""

import pytest
from deed import DeedError, InvalidSpec
from support.git import Repository
from support.leaks import leaks
from support.project import file, pet

NAMES = """
variable "prefix" {
  type = string
  validation {
    condition     = var.prefix != "bad"
    error_message = "Not that."
  }
}
variable "how_many" {
  type    = number
  default = 1
}
variable "echo" { default = null }
resource "random_pet" "this" {
  count  = var.how_many
  prefix = var.prefix
}
output "ids" { value = random_pet.this[*].id }
output "echo" { value = var.echo }
output "two" { value = 2 }
"""
KEY = """
variable "word" { sensitive = true }
resource "random_password" "this" { length = 24 }
resource "terraform_data" "told" { input = var.word }
output "password" { value = { open = "a", hidden = random_password.this.result } }
"""


def call(inputs='prefix: "p"', more="", source="./names"):
    return f'pravo.#TerraformModule & {{source: "{source}", inputs: {{{inputs}}}, {more}}}'


@pytest.fixture
def project(project):
    return project.put({"names/main.tf": NAMES, "key/main.tf": KEY})


def test_unknowns_cross_both_ways_and_history_works(project):
    spec = f"first: {pet()}\nnet: {call('prefix: first.id, how_many: NUMBER')}\nlast: {file('f', '<id>')}"
    spec += "\nlet id = net.outputs.ids[1]"
    project.write(spec.replace("NUMBER", '"2"'))
    made = ["first", "net.random_pet.this[0]", "net.random_pet.this[1]", "last"]
    assert project.actions() == dict.fromkeys(made, "create")

    project.apply()

    first = project.read("f")
    assert first.startswith(project.attributes("first")["id"]) and project.actions() == {}
    assert project.estate.eval("net.outputs.ids[1]").value == first
    assert "ids:" in project.deed("eval", code=0).out
    project.deed("validate", code=0)
    project.apply(spec.replace("NUMBER", "3"))
    project.put({"names/main.tf": None}).estate.revert("r2")
    assert (project.addresses(), project.read("f")) == (sorted(made), first)
    project.deed("replay", "--all", code=0)


def test_each_input_and_output_is_tracked_by_itself(project):
    one, other = call('prefix: "a", echo: b.outputs.ids[0]'), call("prefix: a.outputs.ids[0]")
    project.apply(
        f"a: {one}\nb: {other}\nc: {pet('prefix: a.outputs.echo')}\nd: {pet('length: a.outputs.two')}"
    )

    assert project.attributes("c")["prefix"] == project.attributes("b.random_pet.this[0]")["id"]
    assert [project.estate.record(each).dependencies for each in "cd"] == [("b.random_pet.this[0]",), ()]
    with pytest.raises(InvalidSpec, match=r"dependency cycle: .*a\.inputs\.prefix"):
        project.apply(f"a: {call('prefix: b.outputs.ids[0]')}\nb: {other}")


def test_what_hangs_on_a_result_is_planned_in_a_later_round(project):
    number = "n: $random.#Resource.random_integer & {min: 2, max: 2}"
    counted = call('prefix: "p", how_many: n.result')
    project.write(
        f'{number}\nnet: {counted}\neach: {{for i, id in net.outputs.ids {{"m\\(i)": {call("prefix: id")}}}}}\n'
        + "maybe: "
        + call('prefix: "q", if n.result == 2 {how_many: 0}')
        + "\nsum: pravo.#Output & {value: maybe.outputs.ids}"
    )

    project.apply()

    assert project.addresses() == [
        "each.m0.random_pet.this[0]",
        "each.m1.random_pet.this[0]",
        "n",
        "net.random_pet.this[0]",
        "net.random_pet.this[1]",
    ]
    assert project.actions() == {}
    project.deed("replay", "--all", code=0)


def test_a_constant_output_decides_another_modules_count_at_once(project):
    project.write(f"a: {call()}\nb: " + call('prefix: "p", how_many: a.outputs.two'))

    assert project.estate.validate().resources == 3


def test_secrets_cross_both_ways(project):
    secret = "p: $random.#Resource.random_password & {length: 24}"
    told = call('prefix: "p", echo: {a: p.result}')
    body = f"{secret}\nnames: {told}\nkey: " + call('word: "written-in-the-spec"', source="./key")
    body += f"\nf: {file('f', '<key.outputs.password.hidden> <names.outputs.echo.a>')}\ng: {file('g', '<key.outputs.password.open>')}"

    ran = [project.write(body).deed("apply", "--auto-approve", code=0), project.deed("eval", code=0)]
    ran += [
        project.deed(*words, code=0) for words in (["state", "show", "f"], ["eval", "-e", "key.inputs.word"])
    ]

    secrets = dict(enumerate([*project.read("f").split(" "), "written-in-the-spec"]))
    assert leaks(secrets, "".join(each.text for each in ran)) == []
    assert project.estate.record("g").attributes["content"] == "a"


def test_an_ephemeral_value_stays_one(project, monkeypatch):
    monkeypatch.setenv("WORD", "open-sesame")
    project.put(
        {
            "pass/main.tf": 'variable "v" { ephemeral = true }\noutput "v" {\n value = var.v\n ephemeral = true\n}'
        }
    )
    word = 'word: pravo.#SecretEnv & {name: "WORD"}\n'

    with pytest.raises(InvalidSpec, match="it is ephemeral, and the variable is not"):
        project.apply(word + f"m: {call('prefix: word.value')}")
    with pytest.raises(DeedError, match="ephemeral values may only be used"):
        project.apply(word + f"m: {call('v: word.value', source='./pass')}\nf: {file('f', '<m.outputs.v>')}")


@pytest.mark.parametrize(
    ("inputs", "what", "hint"),
    [
        ('prefx: "p"', 'has no variable named "prefx"', "Did you mean prefix?"),
        ("", "needs the input prefix", "inputs: prefix"),
        ("prefix: [1]", "invalid value for m.var.prefix", None),
        ('prefix: "bad"', "validation failed: Not that.", None),
        ("prefix: string", "not concrete", None),
    ],
)
def test_a_mistake_in_an_input_is_shown_at_its_line_of_cue(project, inputs, what, hint):
    with pytest.raises(DeedError, match=what) as raised:
        project.write(f"m: {call(inputs)}").estate.plan()

    assert (raised.value.where[0].file, raised.value.where[0].line) == ("main.cue", 3)
    assert hint is None or hint in raised.value.hint


def test_a_misspelt_output_is_named(project):
    with pytest.raises(DeedError, match="idz") as raised:
        project.write(f"m: {call()}\np: {pet('prefix: m.outputs.idz[0]')}").estate.plan()

    assert "ids" in raised.value.hint


def test_a_provider_with_settings_is_never_guessed(project):
    aliases = 'terraform {\n required_providers {\n tls = {\n source = "hashicorp/tls"\n configuration_aliases = [tls.other]\n}\n}\n}'
    keys = "".join(
        f'resource "tls_private_key" "{name}" {{\n provider = {via}\n algorithm = "ED25519"\n}}\n'
        for name, via in (("a", "tls"), ("b", "tls.other"))
    )
    project.put({"keys/main.tf": f"{aliases}\n{keys}"})
    two = "_t: $tls.#Resource\n$second: tlsp.#Provider & {proxy: [{from_env: false}]}\n"

    for spec, what in [
        (f"m: {call('', source='./keys')}", "needs the provider tls, and none of hashicorp/tls is declared"),
        (f"{two}m: {call('', source='./keys')}", "needs the provider tls, and 2 of"),
        (f"{two}m: {call('', 'providers: tls: $tls', './keys')}", 'needs the provider "tls.other"'),
        (f"{two}m: {call('', 'providers: tsl: $tls', './keys')}", "the module's tsl is hashicorp/tsl"),
    ]:
        with pytest.raises(InvalidSpec, match=what):
            project.apply(spec)
    project.apply(two + "m: " + call("", 'providers: {tls: $tls, "tls.other": $second}', "./keys"))

    assert [each.provider_key for each in project.estate.records()] == ["tls.$tls", "tls.$second"]


def test_depends_on_goes_both_ways_and_puts_a_read_off(project):
    project.put(
        {"reader/main.tf": 'data "local_file" "f" { filename = "f" }\nresource "terraform_data" "d" {}'}
    )

    project.apply(
        f"f: {file('f', 'a')}\nm: {call('', '$depends_on: [f]', './reader')}\np: {pet('$depends_on: [m]')}"
    )

    assert project.estate.record("m.terraform_data.d").dependencies == ("f",)
    assert "m.terraform_data.d" in project.estate.record("p").dependencies


def test_a_root_moves_to_cue_and_its_modules_own_moves_still_count(project, tmp_path):
    repository = Repository(tmp_path / "names")
    repository.release("v1", NAMES)
    renamed = NAMES.replace("this", "pet") + "moved {\n from = random_pet.this\n to = random_pet.pet\n}"
    repository.release("v2", renamed)
    project.put(f'module "net" {{\n source = "{repository.url}?ref=v1"\n prefix = "p"\n}}').apply()
    made = project.attributes("module.net.random_pet.this[0]")["id"]
    project.put({"deed.toml": project.read("deed.toml").replace('"hcl"', '"cue"')})

    project.apply("net: " + call(more='$from: "module.net"', source=f"{repository.url}?ref=v1"))
    project.write("net: " + call(more='$from: "module.net"', source=f"{repository.url}?ref=v2"))
    project.deed("plan", "--out", tmp_path / "plan", code=2)
    project.estate.apply_saved(tmp_path / "plan")

    assert project.attributes("net.random_pet.pet[0]")["id"] == made and "ref=v2" in project.read(
        "deed.lock.cue"
    )
    project.estate.rollback("r1")
    assert project.attributes("module.net.random_pet.this[0]")["id"] == made
    project.deed("replay", "--all", code=0)
