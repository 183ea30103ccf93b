"""The page, in a real browser."""

import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect
from support.viewer import MARKUP, visiting

CLUSTER = "c:farm|managed|local_file"


@pytest.fixture
def visit(browser, served):
    with visiting(browser, served) as visit:
        yield visit


def test_the_first_view_opens_what_fits_with_peers_together(visit):
    visit.open()
    opened = visit.keys(".lane")
    assert {"regions", "regions.eu", "regions.us", "farm"} <= set(opened)
    assert visit.scale() >= 0.8

    for width, height in [(1200, 760), (1000, 640)]:
        visit.page.set_viewport_size({"width": width, "height": height})
        visit.page.reload()
        expect(visit.panel).to_be_visible()
        fewer = visit.keys(".lane")
        assert ("regions.eu" in fewer) == ("regions.us" in fewer)
    assert len(fewer) < len(opened)


def test_a_card_opens_and_zoom_out_escape_and_reset_lead_back(visit):
    visit.open("collapse=all")
    cells = (
        visit.box("farm")
        .locator(".cell")
        .evaluate_all("all => all.map(each => [each.classList.value, each.getAttribute('d')])")
    )
    assert {look: squares.count("M") for look, squares in cells} == {"cell": 9, "cell marked tone-create": 1}
    expect(visit.page.locator('.edge[data-from="base"][data-to="regions"]')).to_have_count(1)
    before = visit.page.locator("#world").get_attribute("transform")

    for way_back in (visit.button("Zoom out").click, lambda: visit.press("Escape")):
        visit.box("regions").click()
        expect(visit.heading).to_have_text("regions")
        assert visit.keys(".lane") == ["regions"]
        way_back()
        assert visit.keys(".lane") == []
        expect(visit.page.locator("#world")).to_have_attribute("transform", before)

    visit.press("0")
    assert "regions.eu" in visit.keys(".lane")
    assert visit.page.url.endswith("#/")


def test_a_cluster_carries_its_members_marks_and_opens_in_place(visit):
    visit.open()
    expect(visit.box(CLUSTER)).to_contain_text("1 gone")
    expect(visit.box("farm.w3")).to_have_count(0)

    visit.box(CLUSTER).click()
    expect(visit.page.locator('.node[data-key^="farm."]')).to_have_count(10)

    visit.button("Close cluster").click()
    expect(visit.box("farm.w3")).to_have_count(0)


def test_search_opens_whatever_hides_the_resource(visit):
    visit.open("collapse=all").press("/")
    visit.page.keyboard.type("farm w3")
    visit.press("Enter")

    expect(visit.box("farm.w3")).to_have_class(re.compile("selected"))
    expect(visit.box("farm.w3")).to_be_in_viewport()
    expect(visit.panel).to_contain_text("Not found by its provider")
    expect(visit.page.locator('.lit[data-from="base"][data-to="farm.w3"]')).to_have_count(1)


def test_chips_and_text_dim_the_rest(visit):
    visit.open("expand=all")
    for chip, left in [
        ("Orphans 1", ["orphan"]),
        ("Not created 1", ["fresh"]),
        ("Drifted 1", ["farm.w3"]),
        ("Sensitive 1", ["db.password"]),
    ]:
        visit.button(chip).click()
        assert visit.keys(".box:not(.lane, .dimmed)") == left
        visit.button(chip).click()

    visit.page.locator("#query").fill("EU.")
    assert visit.keys(".node:not(.dimmed)") == ["regions.eu.config", "regions.eu.id"]


def test_a_link_restores_its_view(visit):
    visit.open("sel=regions.eu.config&tab=schema&collapse=regions.us,farm&theme=dark&zoom=0.5&help=1")

    expect(visit.named("filename")).to_contain_text("required")
    assert {"regions.us", "farm"} <= set(visit.keys(".card"))
    assert visit.scale() == 0.5
    expect(visit.page.locator("html")).to_have_css("color-scheme", "dark")
    expect(visit.page.locator("#help")).to_be_visible()

    visit.page.goto(f"{visit.served.origin}/#/?sel=regions.eu.config&collapse=regions&palette=1&pq=leaf")
    expect(visit.box("regions")).to_have_attribute("aria-expanded", "false")
    expect(visit.page.get_by_role("option")).to_contain_text("deep.a.b.c.d.e.f.g.leaf")


def test_the_keyboard_reaches_the_graph_the_tabs_and_the_tree(visit):
    visit.open("sel=regions.eu.id").press("g", "ArrowRight", "Enter")
    expect(visit.heading).to_have_text("config")

    visit.press("2")
    expect(visit.panel.locator(".source")).to_contain_text(["config: $local", "eu: #Region", "#Region: {"])

    visit.press("v", "g", "ArrowDown", "Enter")
    expect(visit.heading).to_have_text("id")
    visit.press("ArrowLeft", "ArrowLeft")
    expect(visit.page.locator('.row[data-key="regions.eu"]')).to_have_attribute("aria-expanded", "false")


def test_the_state_tab_withholds_and_says_why_on_focus(visit, estate):
    visit.open("sel=db.password")
    expect(visit.panel).to_contain_text("frozen by tester")
    expect(visit.panel.locator(".cells")).to_contain_text("in sync")

    visit.named("result").locator(".withheld").focus()

    expect(visit.page.get_by_role("tooltip")).to_contain_text("Reason: sensitive")
    assert estate.attributes("db.password")["result"] not in visit.page.content()


def test_the_plan_shows_its_numbers_and_each_change(visit):
    visit.open("tab=change")
    expect(visit.page.get_by_role("region", name="Plan").locator(".figures b")).to_have_text(
        ["3", "0", "2", "0"]
    )

    visit.box("motd").click()

    expect(visit.named("content").locator(".side code")).to_have_text(["howdy", "hi"])
    expect(visit.named("content")).to_contain_text("forces replacement")


def test_the_timeline_goes_back_and_offers_the_rollback(visit):
    visit.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    visit.open().page.locator('.stop[data-key="r1"]').click()

    expect(visit.box("old")).to_be_visible()
    expect(visit.box("late")).to_have_count(0)
    expect(visit.panel.locator("blockquote")).to_have_text("Start")
    visit.button("Copy the command").click()
    assert visit.page.evaluate("navigator.clipboard.readText()") == "deed rollback r1"

    visit.box("motd").click()
    expect(visit.named("content")).to_contain_text("hello")
    visit.press("]")
    expect(visit.named("content")).to_contain_text("howdy")
    expect(visit.named("content").locator(".blame")).to_contain_text("secondr2")
    expect(visit.named("filename").locator(".blame")).to_contain_text("firstr1")
    visit.press("4")
    expect(visit.panel.locator(".history .pill")).to_have_text(["replace", "create"])
    visit.page.get_by_role("slider").press("End")
    expect(visit.box("fresh")).to_be_visible()


def test_two_revisions_are_compared_on_the_graph(visit):
    visit.open("at=r3").button("Compare").click()
    visit.page.locator('.stop[data-key="r1"]').click()

    expect(visit.heading).to_have_text("r1 → r3")
    assert [visit.keys(f".node.tone-{tone}") for tone in ("create", "replace", "delete")] == [
        ["late", "orphan"],
        ["motd"],
        ["old"],
    ]


def test_markup_in_a_name_a_value_or_a_reason_stays_text(visit):
    address = f'"{MARKUP}, too"'
    visit.open(f"sel={quote(address)}")

    expect(visit.heading).to_have_text(f"{MARKUP}, too")
    expect(visit.named("prefix")).to_contain_text(MARKUP)
    expect(visit.page.locator('.stop[data-key="r2"]')).to_contain_text(MARKUP)
    visit.press("2")
    expect(visit.panel.locator(".source")).to_contain_text(MARKUP)
    assert visit.page.locator("img").count() == 1  # deed's own
