"""`show FILE --terraform-json`. The scenarios beside tofu compare its `resource_changes`."""

import subprocess

import pytest
from support.project import file, pet
from support.tools import tools

pytestmark = pytest.mark.sqlite_only

RULE = """
package main

deny contains message if {
    some resource in input.resource_changes
    resource.type == "local_file"
    "create" in resource.change.actions
    resource.change.after.file_permission == "0777"
    message := sprintf("%s may be written by anyone", [resource.address])
}
"""


def shown(project, body, *flags):
    project.write(body).estate.plan(out=project.root / "plan")
    return project.deed("show", project.root / "plan", "--terraform-json", *flags, code=0)


@pytest.mark.parametrize(("permission", "is_refused"), [("0777", True), ("0600", False)])
def test_conftest_judges_a_plan_by_a_rule_written_for_terraform(project, permission, is_refused):
    (project.root / "rule.rego").write_text(RULE)
    document = shown(project, "notes: " + file("f", "x", f'file_permission: "{permission}"')).out

    judged = subprocess.run(
        [
            tools.package("conftest") / "bin/conftest",
            "test",
            "--policy",
            "rule.rego",
            "--parser",
            "json",
            "-",
        ],
        cwd=project.root,
        input=document,
        capture_output=True,
        text=True,
    )

    assert judged.returncode == is_refused
    assert ("local_file.notes may be written by anyone" in judged.stdout) == is_refused


def test_secrets_are_hidden_everywhere_unless_revealed(project):
    def holding(permission):
        return f"""
            password: $random.#Resource.random_password & {{length: 20}}
            f: {file("f", "<password.result>", f'file_permission: "{permission}"')}
            out: pravo.#Output & {{value: password.result, sensitive: true}}
        """

    project.apply(holding("0600"))
    secret, digest = project.attributes("password")["result"], project.attributes("f")["content_md5"]

    hidden, revealed = (
        shown(project, holding("0640"), *flags).json for flags in ((), ("--reveal-sensitive",))
    )

    assert not any(repr(each)[1:-1] in repr(hidden) for each in (secret, digest))
    change = hidden["resource_changes"][0]["change"]
    assert (change["after"]["content"], change["after_sensitive"]["content"]) == ("(sensitive value)", True)
    assert revealed["resource_changes"][0]["change"]["after"]["content"] == secret


def test_modules_lists_and_what_is_deferred(project):
    later = f'later: {{if servers[0].id != "" {{p: {pet()}}}}}'

    document = shown(project, f"servers: [{pet()}]\nmodule: net: random_pet: a: {pet()}\n{later}").json

    addresses = [each["address"] for each in document["resource_changes"]]
    assert addresses == ["random_pet.servers[0]", "module.net.random_pet.a"]
    (child,) = document["planned_values"]["root_module"]["child_modules"]
    assert (child["address"], child["resources"][0]["values"]["length"]) == ("module.net", 2)
    assert document["complete"] is False


def test_it_needs_a_saved_plan(project):
    assert "plan --out" in project.deed("show", "r1", "--terraform-json", code=1).err
