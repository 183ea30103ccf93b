"""Staging's inputs never meet production's log."""

import pytest
from deed import Estate

SETTINGS = """
[env.staging]
tags = { name = "staging", size = 1 }

[env.prod]
tags = { name = "prod", size = 3 }
"""


@pytest.fixture
def project(project):
    (project.root / "deed.toml").write_text(SETTINGS)
    resource = r'$local.#Resource.local_file & {filename: name, content: "\(size)"}'
    return project.write(f"name: string @tag(name)\nsize: int @tag(size,type=int)\nit: {resource}")


def test_each_environment_has_its_own_log_and_tags(project, monkeypatch):
    assert project.deed("--env", "prod", "apply", "--auto-approve", code=0).out.startswith(
        "Environment: prod\n"
    )
    monkeypatch.setenv("DEED_ENV", "staging")
    project.deed("plan", code=2)
    project.deed("apply", "--auto-approve", code=0)

    assert (project.read("prod"), project.read("staging")) == ("3", "1")
    assert [len(Estate(project.root, env=name).log()) for name in ("prod", "staging")] == [1, 2]
    assert project.read("deed.toml").count("estate = ") == 2


def test_one_must_be_named_and_its_tags_cannot_be_overridden(project):
    assert "staging, prod" in project.deed("state", "list", code=1).err
    assert "Did you mean prod?" in project.deed("plan", "--env", "prd", code=1).err
    assert "sets the tag name" in project.deed("apply", "--env", "prod", "-t", "name=staging", code=5).err


def test_a_plan_for_one_is_refused_by_another(project, tmp_path):
    project.deed("plan", "--env", "staging", "--out", tmp_path / "p", code=2)
    project.deed("init", "--env", "prod", code=0)

    assert (
        "is a plan for environment staging"
        in project.deed("apply", "--env", "prod", tmp_path / "p", code=5).err
    )


@pytest.mark.sqlite_only
def test_a_new_environment_cannot_be_pointed_at_anothers_log(project, monkeypatch):
    project.deed("init", "--env", "prod", code=0)
    monkeypatch.setenv("DEED_STORE", ".deed/env/prod/log.db")

    assert "environment prod's" in project.deed("apply", "--env", "staging", "--auto-approve", code=1).err
