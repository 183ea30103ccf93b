"""`plan --out`, `show FILE` and `apply FILE`."""

import json
import shutil

import pytest
from support.project import Project, file, pet

pytestmark = pytest.mark.slow_on_postgres

SPEC = f"""
word: *"one" | string @tag(word)
pet: {pet("prefix: word")}
card: {file("card.txt", "<pet.id>")}
other: {pet()}
name: pravo.#Output & {{value: pet.id}}
"""


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "saved.plan"


def test_a_saved_plan_is_sealed_shown_and_carried_out_as_it_was_made(project, saved):
    planned = project.write(SPEC).deed("plan", "-t", "word=tagged", "--out", saved, code=2).out
    assert ("tagged" in saved.read_text(), saved.stat().st_mode & 0o777) == (False, 0o600)

    assert planned.startswith(project.deed("show", saved, code=0).out)
    project.deed("apply", saved, "-t", "word=other", code=1)
    project.deed("apply", saved, code=0)

    assert project.read("card.txt").startswith("tagged-")
    applied = project.estate.show("r1")
    assert (applied.plan, applied.whole) == (project.estate.log(kinds=["plan"])[0].txn, True)
    assert "carried out already" in project.deed("apply", saved, code=3).err
    assert project.estate.replay().verdict == "same"


def test_it_can_be_carried_out_in_parts(project, saved):
    project.apply(SPEC)
    project.estate.plan(out=saved, tags={"word": "two"}, replace=["other"])

    assert "--only card --only pet" in project.deed("apply", saved, "--only", "card", code=5).err
    project.deed("apply", saved, "--only", "nothing", code=1)
    assert project.estate.apply_saved(saved, only=["other"]).added == 1
    assert project.estate.apply_saved(saved, only=["pet"]).outputs["name"].startswith("two-")
    assert project.actions(project.estate.apply_saved(saved).plan) == {"card": "replace"}

    assert project.read("card.txt") == project.attributes("pet")["id"]
    project.deed("plan", "-t", "word=two", code=0)
    assert project.estate.replay().verdict == "same"


def test_after_a_failure_it_carries_on(project, saved):
    (project.root / "blocker").touch()
    project.write(f"a: {pet()}\nb: {file('blocker/b', '<a.id>')}").estate.plan(out=saved)
    project.deed("apply", saved, code=1)
    (project.root / "blocker").unlink()

    assert project.estate.apply_saved(saved).added == 1
    assert project.read("blocker/b") == project.attributes("a")["id"]


def test_unrelated_work_leaves_it_valid(project, saved):
    project.apply(SPEC)
    project.estate.plan(out=saved, replace=["card"])
    other = project.apply(replace=["other"], actor="ci") and project.attributes("other")
    project.estate.drift()

    project.deed("apply", saved, code=0)

    assert (project.attributes("other"), project.estate.show("r3").whole) == (other, False)


@pytest.mark.parametrize(
    ("cause", "said"),
    [
        ("a comment", "the spec has changed since this plan was made: main.cue"),
        ("a record that it writes", "card was changed by ci in r2"),
        ("a record that it reads", "pet was changed by ci in r2"),
    ],
)
def test_it_goes_stale_before_any_change_and_says_why(project, saved, cause, said):
    project.apply(SPEC)
    project.estate.plan(out=saved, replace=["card"])
    if cause == "a comment":
        project.write(SPEC + "// later")
    else:
        name = "card" if "writes" in cause else "pet"
        project.apply(only=[name], replace=[name], actor="ci")
    revision = project.estate.record("card").revision

    assert said in project.deed("apply", saved, code=3).err
    assert said in project.deed("show", saved, code=0).out
    assert project.estate.record("card").revision == revision


@pytest.mark.sqlite_only
def test_another_provider_version_makes_it_stale(project, saved, installed, monkeypatch, tmp_path):
    real = installed["registry.opentofu.org/hashicorp/random"]
    project.write(f"a: {pet()}").estate.plan(out=saved)
    newer = tmp_path / "mirror/registry.opentofu.org/hashicorp/random/99.0.0" / real.executable.parent.name
    from deed.providers.install.origin import current_platform

    shutil.copytree(real.executable.parent, newer.with_name(current_platform()))
    monkeypatch.setenv("DEED_PROVIDER_SOURCES", str(tmp_path / "mirror"))
    monkeypatch.setenv("DEED_CACHE", str(tmp_path / "cache"))

    assert (
        f"is v99.0.0, and this plan was made with v{real.version}" in project.deed("apply", saved, code=3).err
    )


def test_ephemerals_are_opened_again_and_never_saved(project, cloud, saved):
    cloud.write("""
        lease: $s.#Ephemeral.scripted_lease & {name: "lease"}
        web: $s.#Resource.scripted_thing & {name: "web", password: lease.value}
    """)
    project.estate.plan(out=saved)
    cloud.forget_calls()

    project.estate.apply_saved(saved)

    assert [call["call"] for call in cloud.calls("open", "create", "close")] == ["open", "create", "close"]
    assert cloud.calls("create")[0]["config"]["password"].startswith("leased-")


def test_it_does_only_its_own_rows_and_lists_the_rest(project, saved):
    project.write(f"a: {pet()}\nbyname: {{(a.id): {pet()}}}").estate.plan(out=saved)

    assert "left for the next plan: byname" in project.deed("apply", saved, code=2).out
    assert project.addresses() == ["a"]


def test_a_damaged_edited_newer_or_foreign_file_is_refused(project, saved, tmp_path):
    project.write(SPEC).estate.plan(out=saved)
    whole = saved.read_text()
    Project(tmp_path / "other").write(SPEC).estate.plan(out=saved)
    assert "this is another estate" in project.deed("apply", saved, code=5).err

    for text in (whole[:200], "", "[]", whole.replace('"create"', '"read"'), whole.replace("tester", "boss")):
        saved.write_text(text)
        assert "is damaged" in project.deed("apply", saved, code=1).err
    saved.write_text(json.dumps(json.loads(whole) | {"format": 9}))
    assert "format 9" in project.deed("apply", saved, code=1).err
    assert project.addresses() == []
    saved.write_bytes(whole.replace("\n", "\r\n").encode("utf-16"))
    project.deed("apply", saved, code=0)


def test_a_part_that_moves_a_dependency_leaves_its_dependents_row_to_do(project, saved):
    project.apply(f"a: {pet()}\nb: {file('b.txt', 'one <a.id>')}")
    renamed = pet('$from: "a"')
    project.write(f"a2: {renamed}\nb: {file('b.txt', 'two <a2.id>')}").estate.plan(out=saved)

    project.estate.apply_saved(saved, only=["a2"])
    project.estate.apply_saved(saved)

    assert project.read("b.txt").startswith("two ")


def test_applying_it_again_never_repeats_a_creation_in_doubt(project, cloud, saved):
    cloud.write('web: $s.#Resource.scripted_thing & {name: "web"}')
    project.estate.plan(out=saved)
    cloud.on("create", "web", "crash_after")
    project.deed("apply", saved, code=1)

    assert "web is in doubt" in project.deed("apply", saved, code=5).err
    assert len(cloud.objects()) == 1


def test_it_carries_on_after_failing_to_restore_what_was_gone(project, cloud, saved):
    cloud.write('web: $s.#Resource.scripted_thing & {name: "web"}')
    project.apply()
    cloud.remove("web")
    project.estate.plan(out=saved)
    cloud.on("create", "web", "fail")
    project.deed("apply", saved, code=1)

    assert project.estate.apply_saved(saved).added == 1


@pytest.mark.sqlite_only
@pytest.mark.parametrize("name", [".deed/log.db", ".deed/key", "deed.toml", "main.cue"])
def test_no_command_writes_its_file_over_one_of_another_kind(project, name):
    project.apply(SPEC)
    before = (project.root / name).read_bytes()

    project.deed("plan", "--out", project.root / name, code=1)
    project.deed("backup", project.root / name, "--force", code=5)

    assert (project.root / name).read_bytes() == before
