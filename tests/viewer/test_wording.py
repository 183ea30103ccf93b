"""The page tells the truth about what happened, and when."""

import os
import subprocess

import pytest
from playwright.sync_api import expect
from support.project import Project, file, pet
from support.scripted import Scripted, thing
from support.viewer import Served, visiting

LONG = "line of text, " * 500


def write(cloud, *, gone=False, output="one", ending="first", zone='zone: "z",', team="a", size=1):
    body = f"""
        kept: {thing("kept", f'{zone} note: "{LONG}{ending}", tags: {{team: "{team}", owner: "ops"}}')}
        {"" if gone else f"old: {thing('old')}"}
        other: {thing("other", f"size: {size}")}
        shown: pravo.#Output & {{value: "{output}"}}
    """
    text = cloud.spec(body).replace("import ", 'import "pravo.dev/pravo"\nimport ', 1)
    (cloud.root / "main.cue").write_text(text)


@pytest.fixture(scope="module")
def story(tmp_path_factory, nursery):
    project = Project(tmp_path_factory.mktemp("story"))
    cloud, edits = Scripted(project.root, nursery), {}
    for more, reason in [
        ({}, "Start"),
        ({"gone": True}, "Only a deletion"),
        ({"output": "two"}, "Only an output"),
        ({"ending": "second"}, "The end of a text"),
        ({"zone": "", "team": "b"}, "No zone"),
    ]:
        write(cloud, **(edits := edits | more))
        project.apply(actor="ann", reason=reason)
    write(cloud, **edits | {"ending": "third", "size": 2})
    cloud.on("update", "other", "fail", message="out of room")
    project.deed("apply", "--auto-approve", code=1)
    project.deed("plan", "--out", project.root / "next.plan", code=2)
    with Served(project, "--plan", "next.plan") as served:
        yield project, served


@pytest.fixture
def visit(browser, story):
    with visiting(browser, story[1]) as visit:
        yield visit


def test_a_revision_shows_what_it_deleted_and_a_comparison_its_outputs(visit):
    visit.open("at=r2")
    assert visit.keys(".node.tone-delete") == ["old"]
    expect(visit.page.get_by_role("region", name="Changes")).to_contain_text("old")
    expect(visit.page.locator("#legend")).to_contain_text("2 resources")

    visit.open("at=r3&from=r2")
    expect(visit.page.get_by_role("region", name="Changed outputs").locator(".side code")).to_have_text(
        ["one", "two"]
    )
    expect(visit.panel).not_to_contain_text("differs")


def test_a_long_text_is_cut_around_its_difference(visit):
    visit.open("at=r4&sel=kept&tab=change")

    expect(visit.named("note").locator("mark")).to_have_text(["first", "second"])
    expect(visit.named("note")).to_contain_text("bytes left out")


def test_history_gives_each_changes_own_outcome(visit):
    visit.open("sel=kept&tab=history")
    expect(visit.panel.locator(".history li").first.locator(".pill")).to_have_text(["update", "succeeded"])

    visit.open("sel=other&tab=history")
    expect(visit.panel.locator(".history li").first).to_contain_text("out of room")
    expect(visit.panel.locator(".history li").first.locator(".pill").last).to_have_text("failed")


def test_blame_reaches_a_null_and_a_leaf_with_time_and_reason_in_sight(visit):
    visit.open("sel=kept")

    expect(visit.named("zone").locator(".blame")).to_have_text("Aannr5just nowNo zone")
    expect(visit.named("tags").locator(".members > div")).to_contain_text(["owner:opsAannr1", "team:bAannr5"])
    visit.named("zone").locator(".blame").click()
    expect(visit.named("zone").locator(".side code")).to_have_text(["z"])


def test_a_revision_is_compared_with_now(visit):
    visit.open("at=r1").button("Compare").click()
    visit.page.locator('.stop[data-key="now"]').click()

    expect(visit.heading).to_have_text("r1 → now")
    assert visit.keys(".node.tone-delete") == ["old"]


def test_times_advance(visit):
    visit.page.clock.install()
    visit.open()
    time = visit.page.locator('.stop[data-key="r6"] time')

    visit.page.clock.fast_forward("03:00:00")

    expect(time).to_have_text("3 hours ago")


def test_the_plan_panel_counts_as_show_does(visit, story):
    project, _ = story
    visit.open()

    assert "Graph: planned 2 of 2." in project.deed("show", project.root / "next.plan").out
    expect(visit.panel).to_contain_text("It ran 2 of 2 nodes.")


def test_the_rollback_command_works_as_pasted(project, tmp_path):
    (project.root / "deed.toml").write_text("[env.prod]\n")
    root = project.root.rename(tmp_path / "it's here")
    project = Project(root)
    for content in ("one", "two"):
        project.write(f"f: {file('f', content)}").deed("apply", "--auto-approve", "--env", "prod", code=0)

    with Served(Project(tmp_path), "-C", root.name, "--env", "prod") as served:
        command = served.get("timeline")["revisions"][0]["rollback"]

    project.shell(f"{command} --auto-approve", cwd=os.sep, stdout=subprocess.DEVNULL)
    assert project.read("f") == "one"


@pytest.fixture(params=["sqlite", "postgres"])
def either_store(request, monkeypatch):
    if request.param == "postgres":
        monkeypatch.setenv("DEED_STORE", request.getfixturevalue("postgres").url)


def test_notices_say_what_happened_to_what_and_by_whom(browser, project, either_store):
    both = f"a: {pet()}\nb: {pet()}"
    project.apply(both)
    with Served(project) as served, visiting(browser, served) as visit:
        visit.open("sel=b")

        project.write(both + "\nc: {")
        expect(visit.notices).to_contain_text("The specification changed, and does not load: see ./main.cue:")
        project.write(both)
        expect(visit.notices).to_contain_text("loads again")
        expect(visit.notices).not_to_contain_text("resource")

        project.deed("lock", "a", "--reason", "Outage", "--actor", "ann", code=0)
        expect(visit.notices).to_contain_text("A lock changed: ann froze a (Outage).")
        project.deed("apply", "--auto-approve", "--replace", "a", "--actor", "bob", code=4)
        expect(visit.notices).to_contain_text("bob's apply was refused: a is frozen by ann")
        expect(visit.notices).not_to_contain_text("The state changed")

        project.deed("destroy", "--auto-approve", "--only", "b", "--actor", "cai", code=0)
        expect(visit.notices).to_contain_text("b is gone. It was destroyed by cai in r2.")
        expect(visit.notices).to_contain_text("The state changed: 1 gone.")


@pytest.mark.slow
def test_a_page_outlives_a_first_apply_and_a_rotated_key(browser, project, tmp_path, monkeypatch):
    monkeypatch.setenv("DEED_CONFIG_DIR", str(tmp_path / "a new user"))
    first = Served(project.write(f"a: {pet()}"))
    with visiting(browser, first, excused=["net::ERR_"]) as visit:
        with first:
            visit.open()
        for happening in (project.apply, project.estate.rotate_key):
            expect(visit.page.locator("#live")).to_have_text("offline")
            happening()
            with Served(project, "--port", first.port):
                expect(visit.page.locator("#live")).to_have_text("live")
                expect(visit.page.locator('.stop[data-key="r1"]')).to_be_visible()
