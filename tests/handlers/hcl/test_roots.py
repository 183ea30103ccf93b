"""A root of .tf files as a project."""

import json
import re
import tomllib

import pytest
from deed import Estate, InvalidCommand, InvalidSpec, Refused, StalePlan
from support.leaks import leaks
from support.project import Project, pet

NOTE = """
variable "text" { default = "default" }
resource "local_file" "note" {
  filename = "note.txt"
  content  = var.text
}
"""
APPLY = ("apply", "--auto-approve")


def value(expression, declarations=""):
    return f'{declarations}\nresource "terraform_data" "it" {{ input = {expression} }}\n'


def held(project, address="terraform_data.it"):
    return project.attributes(address)["output"]


def replays(project):
    return project.deed("replay", "--all", code=0)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ((), "auto"),
        (("-var", "text=a", "-var=text=b,c=d"), "b,c=d"),
        (("-var-file=given.tfvars", "--var", "text=flag"), "flag"),
        (("--var", "text=flag", "-var-file", "given.tfvars"), "given"),
    ],
)
def test_the_last_value_of_a_variable_counts(project, monkeypatch, flags, expected):
    files = {"terraform.tfvars": 'text = "usual"', "a.auto.tfvars.json": '{"text": "auto"}'}
    project.put({"main.tf": NOTE, "given.tfvars": 'text = "given"', **files})
    monkeypatch.setenv("TF_VAR_text", "environment")
    monkeypatch.chdir(project.root)

    project.deed(*APPLY, *flags, code=0)

    assert project.read("note.txt") == expected and replays(project)


def test_a_variable_that_is_forgotten_is_pointed_out_and_rolled_back_to(project, monkeypatch):
    project.put(value("var.v", 'variable "v" {\n type = map(number)\n default = {}\n}'))
    monkeypatch.setenv("TF_VAR_v", '{"$${a}" = 0.12345678901234567890123}')
    project.apply()
    first = held(project)
    monkeypatch.delenv("TF_VAR_v")

    assert "var.v is not set, and was at the last apply" in project.deed(*APPLY, code=0).err
    project.put({"main.tf": None}).estate.rollback("r1")

    assert held(project) == first and str(first["${a}"]) == "0.12345678901234567890123"


def test_an_environment_binds_variable_files_and_a_workspace(project):
    settings = '[env.dev]\n[env.prod]\nvar_files = ["vars/prod.tfvars"]\nworkspace = "live"\n'
    spec = value('"${terraform.workspace} ${var.n}"', 'variable "n" { default = 1 }')
    project.put({"main.tf": spec, "deed.toml": settings, "vars/prod.tfvars": "n = 3"})

    for env, expected in {"dev": "default 1", "prod": "live 3"}.items():
        (estate := Estate(project.root, env=env)).apply()
        assert estate.record("terraform_data.it").attributes["output"] == expected
    assert tomllib.loads(project.read("deed.toml"))["language"] == "hcl"
    project.put({".terraform/environment": "staging"})
    with pytest.raises(Refused, match='workspace here is "staging"'):
        Estate(project.root, env="dev").plan()


def test_each_language_refuses_the_others_inputs(project, tmp_path):
    with pytest.raises(InvalidCommand, match="tags are for CUE"):
        project.put(NOTE).estate.plan(tags={"text": "a"})
    assert "Use -t KEY=VALUE" in Project(tmp_path / "cue").write("").deed("plan", "-var", "a=1", code=1).err
    assert "Did you mean text?" in project.deed("plan", "-var", "txet=1", code=1).err


def test_a_stray_file_of_the_other_language_changes_no_spec(project, tmp_path):
    project.put(NOTE).apply()
    assert "the .cue files here are no part" in project.write(f"a: {pet()}").deed("plan", code=0).err

    in_cue = Project(tmp_path / "cue").put(NOTE)
    in_cue.apply(f"a: {pet()}")
    assert in_cue.addresses() == ["a"]
    assert "there is no .cue file" in in_cue.put({"main.cue": None}).deed("plan", code=1).err


def test_an_ephemeral_variable_is_kept_nowhere(project, monkeypatch):
    project.put(
        """
        variable "curve" { ephemeral = true }
        variable "word" {
          ephemeral = true
          default   = null
          validation {
            condition     = var.word == "open-sesame-$${1}"
            error_message = "Wrong."
          }
        }
        variable "n" { default = 1 }
        ephemeral "tls_private_key" "key" {
          algorithm   = "ECDSA"
          ecdsa_curve = substr(var.curve, 0, 4)
        }
        resource "terraform_data" "it" { input = var.n }
        """
    ).put({"terraform.tfvars": 'n = 2\nword = "open-sesame-$${1}"'})
    given = {"curve": "P256-and-a-long-secret"}
    project.estate.apply(variables=given)
    project.put({"terraform.tfvars": 'word = "open-sesame-$${1}"'}).estate.apply(variables=given)

    checked_out = project.estate.checkout("r1", project.root.parent / "r1", reveal_sensitive=True)
    shown = project.deed("show", "r1", "--json", "--reveal-sensitive", code=0).out
    assert checked_out.files == ("main.tf",) and json.loads(checked_out.var_file.read_text()) == {"n": 2}
    assert "long-secret" not in shown and "sesame" not in shown and replays(project)
    monkeypatch.setenv("TF_VAR_curve", "P256")
    assert "TF_VAR_word is not set" in project.deed("rollback", "r1", "--auto-approve", code=1).err
    monkeypatch.setenv("TF_VAR_word", "open-sesame-${1}")
    project.estate.rollback("r1")
    assert held(project) == 2


def test_a_sensitive_variable_is_shown_nowhere(project):
    secret = "correct-horse-battery"
    project.put(
        value(
            "var.word",
            'variable "word" { sensitive = true }\noutput "o" { value = terraform_data.it.output }',
        )
    )

    ran = [
        project.deed(*APPLY, "-var", f"word={secret}", code=0),
        project.deed("eval", "-var", f"word={secret}", code=0),
    ]
    ran += [
        project.deed(*words, code=0)
        for words in (["show", "r1", "--json"], ["output"], ["blame", "terraform_data.it"])
    ]

    assert leaks({"word": secret}, "".join(each.text for each in ran)) == []
    assert not any(leaks({"word": secret}, each) for each in project.bytes_of_every_file().values())
    assert held(project) == secret


def test_files_that_are_read_while_planning_are_in_the_snapshot(project):
    reading = '[for name in fileset("parts", "*") : templatefile("parts/${name}", {id = random_pet.p.id})]'
    late = '[for each in split("-", random_pet.p.id) : file("${path.module}/late.txt")]'
    spec = value(f'[{reading}, fileexists("flag"), {late}]', 'resource "random_pet" "p" {}')
    project.put({"main.tf": spec, "parts/a": "a of ${id}", "late.txt": "late"}).apply()
    first = held(project)
    project.put({"parts/a": "changed", "parts/b": "b", "flag": ""}).apply()
    assert held(project)[:2] == [["changed", "b"], True]

    project.put(dict.fromkeys(["main.tf", "parts/a", "parts/b", "flag", "late.txt"])).estate.rollback("r1")

    assert held(project) == first and first[2] == ["late", "late"] and replays(project)


@pytest.mark.parametrize("edit", ["more.tf", "m/more.tf", "parts/b", "flag", "note.txt", "b.auto.tfvars"])
def test_a_saved_plan_is_stale_once_anything_that_it_read_differs(project, edit):
    spec = value('[fileset("parts", "*"), fileexists("flag"), file("note.txt"), var.v]', 'variable "v" {}')
    project.put(
        {"main.tf": spec + 'module "m" { source = "./m" }', "m/main.tf": "", "parts/a": "", "note.txt": "a"}
    )
    project.deed("plan", "--out", plan := project.root.parent / "plan", "-var", "v=given", code=2)

    with pytest.raises(StalePlan, match=re.escape(edit.removesuffix("/b"))):
        project.put({edit: "\n"}).estate.apply_saved(plan)
    project.put({edit: "a" if edit == "note.txt" else None}).estate.apply_saved(plan)

    assert held(project) == [["a"], False, "a", "given"] and replays(project)


def test_timestamp_and_uuid_come_with_the_apply_and_replay_the_same(project):
    project.put(value("[timestamp(), uuid(), uuid(), plantimestamp()]"))
    planned = project.deed("plan", code=2).out
    assert planned.count("(known after apply)") >= 3

    project.apply()
    time, one, other, plan_time = held(project)

    assert plan_time <= time and one != other and len(one) == 36
    assert project.actions() == {"terraform_data.it": "update"} and replays(project)


def test_a_check_only_warns_before_and_after_the_apply(project):
    check = """
    check "readable" {
      data "local_file" "seen" { filename = %s }
      assert {
        condition     = data.local_file.seen.content == "right"
        error_message = "It says ${data.local_file.seen.content}."
      }
    }"""
    project.put(NOTE + check % "local_file.note.filename")
    assert "failed" not in project.deed("plan", code=2).err

    assert "check.readable: assert failed: It says default." in project.deed(*APPLY, code=0).err
    assert "It says default." in project.deed("plan", code=0).err
    assert "failed" not in project.deed(*APPLY, "-var", "text=right", code=0).err
    ran = project.put(NOTE + check % '"absent"').deed("plan", "-var", "text=right", code=0)
    assert "Warning: data.local_file.seen: " in ran.err
    assert project.addresses() == ["local_file.note"] and replays(project)


def test_a_data_source_behind_a_local_is_read_at_once(project):
    spec = """
    resource "local_file" "first" {
      filename = "count.txt"
      content  = "%s"
    }
    locals { name = local_file.first.filename }
    data "local_file" "through" { filename = local.name }
    data "local_file" "direct" { filename = local_file.first.filename }
    resource "terraform_data" "it" { count = data.local_file.through.content }
    """
    project.put({"main.tf": spec % 1, "count.txt": "1"})

    assert project.actions() == {
        "local_file.first": "create",
        "data.local_file.direct": "read",
        "terraform_data.it[0]": "create",
    }


@pytest.mark.parametrize("command", ["apply", "destroy"])
def test_removed_forgets_a_record_and_a_rollback_takes_it_back(project, command):
    project.put(NOTE).apply()
    project.put("removed {\n from = local_file.note\n lifecycle { destroy = false }\n}")

    assert "local_file.note" in project.deed(command, "--auto-approve", code=0).out
    assert project.addresses() == [] and project.has("note.txt")
    project.deed("plan", code=0)
    assert project.estate.rollback("r1").added == 0
    assert project.addresses() == ["local_file.note"] and replays(project)


def test_a_move_is_rolled_back(project):
    project.put(NOTE).apply()

    done = project.put(NOTE.replace('"note" {', '"note" {\n count = 1')).apply()

    assert (done.added, done.destroyed, project.addresses()) == (0, 0, ["local_file.note[0]"])
    assert project.estate.rollback("r1").added == 0
    assert project.addresses() == ["local_file.note"] and replays(project)


def test_a_null_resource_can_move_to_a_terraform_data(project):
    project.put('resource "null_resource" "old" { triggers = { a = "1" } }').apply()
    first = project.attributes("null_resource.old")["id"]
    moved = "moved {\n from = null_resource.old\n to = terraform_data.new\n}\n"

    project.put(moved + 'resource "terraform_data" "new" { triggers_replace = { a = "1" } }').apply()

    assert project.attributes("terraform_data.new")["id"] == first and replays(project)


def test_a_precondition_that_only_the_new_object_meets_stops_nothing(project):
    spec = """
    resource "random_pet" "p" { prefix = "%s" }
    resource "null_resource" "n" {
      triggers = { id = random_pet.p.id }
      lifecycle {
        precondition {
          condition     = random_pet.p.prefix == "%s"
          error_message = "No."
        }
      }
    }"""
    project.put(spec % ("a", "a")).apply()

    assert project.put(spec % ("b", "b")).actions() == {
        "random_pet.p": "replace",
        "null_resource.n": "replace",
    }


def test_commands_take_terraforms_spelling_of_an_address(project):
    call = 'module "my-net" {\n source = "./m"\n for_each = toset(["eu-west"])\n}'
    project.put({"main.tf": call, "m/main.tf": 'resource "random_pet" "_p" {}'}).apply()
    typed = 'module.my-net["eu-west"].random_pet._p'

    assert project.addresses() == ['module."my-net"."eu-west".random_pet."_p"']
    project.deed("blame", typed, code=0)
    assert "1 to destroy" in project.deed("plan", "--replace", typed, "--only", "module.my-net", code=2).out


def test_eval_shows_values_as_tofu_console_does(project):
    data = 'data "local_file" "n" { filename = "n" }\nresource "random_pet" "p" { count = data.local_file.n.content }'
    project.put({"main.tf": data + '\nlocals { tags = toset(["b", "a"]) }', "n": "2"})
    assert project.deed("eval", "-e", "random_pet.p[*].id", code=0).out == "(known after apply)\n"
    project.apply()

    assert project.deed("eval", "-e", "local.tags", code=0).out == 'toset([\n  "a",\n  "b",\n])\n'
    assert project.estate.eval("random_pet.p[1].id").value == project.attributes("random_pet.p[1]")["id"]
    assert project.estate.eval().value["local.tags"] == ["a", "b"]


def test_versions_come_from_tofus_lock_file_until_deed_has_one(project):
    lock = 'provider "registry.terraform.io/hashicorp/null" {\n version = "%s"\n hashes = ["h1:x"]\n}'
    project.put({"main.tf": 'resource "null_resource" "n" {}', ".terraform.lock.hcl": lock % "0.0.1"})
    assert "v0.0.1" in project.deed("plan", code=1).err

    project.put({".terraform.lock.hcl": lock % "3.2.4"}).deed("init", code=0)

    assert 'version: "3.2.4"' in project.read("deed.lock.cue") and not project.has("cue.mod")
    project.put({".terraform.lock.hcl": lock % "0.0.1"}).deed("plan", code=2)


def test_a_checkout_writes_nothing_outside_its_directory(tmp_path):
    project = Project(tmp_path / "repository/envs/prod")
    shared = "../../modules/note/main.tf"
    project.put({"main.tf": 'module "m" { source = "../../modules/note" }', shared: NOTE}).apply()
    project.put({shared: NOTE.replace('"default"', '"edited"'), "extra.tf": ""})

    with pytest.raises(Refused, match="files outside the project differ"):
        project.estate.checkout("r1", project.root, force=True)
    written = project.estate.checkout("r1", tmp_path / "out")

    assert written.directory == tmp_path / "out/envs/prod"
    assert written.files == ("envs/prod/main.tf", "modules/note/main.tf")
    assert (written.directory / shared).read_text() == NOTE
    assert project.put({shared: NOTE}).estate.checkout("r1", project.root).left_over == ("extra.tf",)


def test_emptied_files_destroy_nothing(project):
    project.put({"main.tf": NOTE, "terraform.tfvars": 'text = "a"'}).apply()

    with pytest.raises(InvalidSpec, match="the spec's files are empty"):
        project.put("").apply()


def test_validate_and_eval_need_no_variables_and_a_plan_does(project):
    project.put(
        'variable "n" { type = number }\nresource "random_pet" "p" { length = var.n }\n'
        'resource "terraform_data" "it" { count = var.n }'
    )

    assert "hangs on a later value: terraform_data.it" in project.deed("validate", code=0).err
    assert project.deed("eval", "-e", "var.n", code=0).out == "(known after apply)\n"
    assert "var.n has no value" in project.deed("plan", code=1).err
    assert "Check --var n and TF_VAR_n" in project.deed("plan", "-var", "n=x", code=1).err


def test_an_object_is_imported_under_a_count_that_reads_data(project):
    data = 'data "local_file" "n" { filename = "n" }\n'
    project.put(
        {"main.tf": data + 'resource "terraform_data" "it" { count = data.local_file.n.content }', "n": "1"}
    )
    assert "an `import` block" in project.deed("import", "terraform_data.it[0]", "mine").err
    project.estate.apply(only=["data.local_file.n"])

    project.deed("import", "terraform_data.it[0]", "mine", code=0)

    assert project.attributes("terraform_data.it[0]")["id"] == "mine" and replays(project)
    project.deed("plan", code=0)


def test_the_move_that_a_plan_suggests_is_in_terraforms_language_and_works(project):
    project.put(NOTE).apply()
    renamed = NOTE.replace('"note" {', '"my-note" {\n for_each = toset(["a"])')

    suggested = re.search(r"moved \{.*?\}", project.put(renamed).deed("plan", code=2).out, re.DOTALL)[0]

    done = project.put(renamed + suggested).apply()
    assert (done.added, done.destroyed) == (0, 0)
