"""pravo's recipe for environments, a state for each path, must not have one destroy another."""

import pytest
from deed import Refused
from support.project import file

pytestmark = pytest.mark.sqlite_only

SPEC = """env: *"dev" | "prod" @tag(env)
$settings: pravo.#Settings & {state: path: "state/\\(env)"}
f: $local.#Resource.local_file & {filename: "\\(env).txt", content: "x"}"""


@pytest.mark.parametrize("command", [["apply", "--auto-approve"], ["destroy", "--auto-approve"], ["plan"]])
def test_another_path_is_refused(project, command):
    project.apply(SPEC)

    refused = project.deed(*command, "-t", "env=prod", code=1 if command == ["plan"] else 5)

    assert '"state/prod", and this estate was last applied under "state/dev"' in refused.err
    assert "[env.NAME]" in refused.err and project.has("dev.txt")


def test_a_saved_plan_needs_the_flag_when_it_is_applied_too(project, tmp_path):
    project.apply(SPEC)
    project.estate.plan(tags={"env": "prod"}, accept_state_path=True, out=tmp_path / "plan")

    project.deed("apply", tmp_path / "plan", code=5)
    project.deed("apply", tmp_path / "plan", "--accept-state-path", code=0)


def test_the_flag_accepts_a_new_path_for_good_though_nothing_else_changes(project):
    project.apply(f"f: {file('dev.txt', 'x')}")
    with pytest.raises(Refused):
        project.apply(SPEC)

    assert project.apply(accept_state_path=True).revision is None
    assert project.apply(SPEC.replace("state/", "./state//")).outcome == "succeeded"


def test_a_rollback_ignores_the_path(project):
    project.apply(SPEC)
    project.apply(tags={"env": "prod"}, accept_state_path=True)

    assert "--accept-state-path" in project.estate.rollback("r1").notes[-1]

    assert (project.has("dev.txt"), project.has("prod.txt")) == (True, False)
