"""Proposals, approvals and break-glass."""

import re
import shutil

import pytest
from playwright.sync_api import expect
from support.project import file
from support.team import Crew
from support.viewer import MARKUP, Served, visiting

PROPOSED = f"""
settings: db_password: "PLANTED-proposed"
config: {file("config", "is <settings.db_password>")}
motd: {file("motd", "shown-proposed")}
echo: pravo.#Output & {{value: "so \\(settings.db_password)"}}
"""


@pytest.fixture(scope="module")
def founded(tmp_path_factory):
    return Crew(tmp_path_factory.mktemp("crew")).found()


@pytest.fixture
def crew(tmp_path, founded):
    return Crew(shutil.copytree(founded.home, tmp_path / "crew"))


def test_a_proposal_is_followed_from_its_diff_to_its_apply_and_an_emergency_stands_out(browser, crew):
    proposal = crew.write(3, PROPOSED).dee.propose("plan", "--reason", MARKUP)
    crew.bob.write("")  # he has another branch checked out
    with Served(crew.bob) as served, visiting(browser, served) as visit:
        answers = served.everything()
        assert "shown-proposed" in answers and "PLANTED" not in answers

        page = visit.open("view=log").page
        line, detail = page.locator(".proposals .entry"), page.locator(".entry.open .detail")
        expect(line).to_contain_text("waiting0 of 1 approval")
        line.click()
        expect(detail.locator("blockquote")).to_have_text(MARKUP)
        expect(detail.locator('[data-name="length"] .side code')).to_have_text(["1", "3"])
        expect(detail).to_contain_text("Could approvebob, cai")

        command = detail.locator(".command code").inner_text().split()
        assert command == ["deed", "approve", proposal]
        crew.bob.deed(*command[1:], "--reason", "Looks right")
        expect(page.locator("#notices")).to_contain_text(f"bob approved proposal {proposal} (Looks right).")
        expect(detail.locator(".reviews")).to_contain_text("Looks right")
        expect(detail.locator(".command code")).to_have_text(f"deed apply {proposal}")

        crew.ci.deed("apply", proposal)
        expect(line).to_have_count(0)
        expect(page.locator(".entry", has_text=re.compile("^r2"))).to_contain_text("approved by bob")
        expect(detail).to_contain_text("Statusapplied")

        crew.ann.deed("rollback", "r1", "--break-glass", "The shop is down", "--auto-approve")
        expect(page.locator("#notices")).to_contain_text("Break-glass (The shop is down): ann's rollback")
        expect(page.locator(".entry.glass")).to_contain_text("r3rollbackbreak-glass")
        expect(page.locator(".stop:has(.alarm)")).to_contain_text("r3")
        for link in ("at=3", "sel=pet&tab=history"):
            visit.open(link)
            expect(visit.panel.locator(".callout")).to_contain_text("ann went ahead with no approvals")
        visit.open("sel=pet")
        expect(visit.panel.locator('[data-name="length"] .alarm')).to_have_text("break-glass")


def test_someone_who_is_no_member_sees_what_is_proposed_and_no_value(crew):
    proposal = crew.write(3, PROPOSED).dee.propose()

    with Served(crew.eve) as served:
        served.everything()
        record, shown = served.get("node", address="pet")["record"], served.get("proposal", id=proposal)

    assert record["sealed"] and "not a member's" in shown["trouble"]
    assert {"address": "pet", "type": "", "action": "replace", "attributes": []} in shown["changes"]


def test_what_a_proposal_marks_only_in_an_output_is_withheld_from_its_resources(crew):
    marked = 'it: pravo.#Output & {value: "PLANTED-output", sensitive: true}'
    proposal = crew.write(1, f"{marked}\nconfig: {file('config', 'is PLANTED-output')}").dee.propose()

    for person in (crew.dee, crew.bob.write("")):
        with Served(person) as served:
            changes = served.get("proposal", id=proposal)["changes"]

        assert {each["address"] for each in changes} == {"config", "it"}
        assert "PLANTED" not in str(changes), person.name
