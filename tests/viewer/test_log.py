"""The Log view, and a long history."""

import pytest
from playwright.sync_api import expect
from support.project import Project, file, pet
from support.viewer import MARKUP, Served, visiting

REVISIONS = 126


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("long"))
    project.apply(f"a: {pet()}\nf: {file('f', 'port 5432')}", actor="ann", reason="Start")
    project.apply(f"a: {pet()}\nf: {file('f', 'port 6543')}", actor="bob", reason=MARKUP)
    for number in range(REVISIONS - 2):
        (project.estate.untaint if number % 2 else project.estate.taint)("a")
    with Served(project) as served:
        yield project, served


@pytest.fixture
def visit(browser, long):
    with visiting(browser, long[1], excused=["400"]) as visit:
        yield visit


def numbers(visit):
    return visit.page.locator(".entry .number")


def test_it_pages_back_to_the_first_transaction_which_opens_to_its_diff(visit):
    page = visit.open().page
    visit.button("Log").click()
    expect(numbers(visit)).to_have_count(50)

    for first in ("r76", "r26"):
        visit.button("Older").click()
        expect(numbers(visit).first).to_have_text(first)
    expect(visit.button("Older")).to_be_disabled()
    page.locator(".entry > button", has_text=MARKUP).click()
    expect(page.locator('.entry [data-name="content"] .side code')).to_have_text(["port 5432", "port 6543"])

    page.wait_for_timeout(300)
    scrolled = page.locator("#log").evaluate("log => log.scrollTop")
    page.reload()
    expect(page.locator(".entry.open blockquote")).to_have_text(MARKUP)
    assert page.locator("#log").evaluate("log => log.scrollTop") == scrolled > 0
    assert page.locator("img").count() == 1  # deed's own


@pytest.mark.slow
def test_each_filter_narrows_it(visit, long):
    page = visit.open("view=log").page
    for name, text, found in [
        ("by", "ann", ["r1"]),
        ("kind", "apply", ["r2", "r1"]),
        ("type", "local_file", ["r2", "r1"]),
        ("id", long[0].attributes("f")["id"], ["r2"]),
        ("text", "6543", ["r2"]),
        ("text", "start", ["r1"]),
        ("until", "2001-01-01", []),
    ]:
        field = page.locator(f"#log [name={name}]")
        expect(numbers(visit)).to_have_count(50)
        if name in ("by", "kind"):
            field.select_option(text)
        else:
            field.fill(text)
            field.press("Enter")
        expect(numbers(visit)).to_have_text(found)
        visit.button("Clear").click()

    visit.open("view=log&since=soon")
    expect(page.locator("#log .callout")).to_contain_text("soon")


def test_a_resources_history_pages_back_to_its_beginning(visit):
    visit.open("sel=a&tab=history")

    for count in (100, 125):
        visit.page.get_by_role("button", name="Show older").click()
        expect(visit.panel.locator(".history li")).to_have_count(count)

    expect(visit.panel.locator(".history li").last).to_contain_text("Start")
    expect(visit.page.get_by_role("button", name="Show older")).to_have_count(0)


def test_an_event_leaves_the_strip_and_the_log_where_they_were(visit, long):
    page = visit.open("view=log").page
    expect(page.locator(".stop").first).to_contain_text("r1 to r")
    stop, entry = page.locator('.stop[data-key="r60"]'), page.locator(".entry", has_text="r100")
    for each in (stop, entry):
        each.scroll_into_view_if_needed()
    before = [each.bounding_box() for each in (stop, entry)]

    long[0].estate.taint("a")

    expect(numbers(visit).first).to_have_text(f"r{REVISIONS + 1}")
    assert [each.bounding_box() for each in (stop, entry)] == [pytest.approx(each, abs=1) for each in before]
