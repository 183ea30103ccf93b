"""The page behaves as a browser page, and keeps the reader's place."""

import pytest
from playwright.sync_api import expect
from support.project import Project, pet
from support.viewer import Served, visiting

LEGIBLE = 0.75
MANY = "c:many|managed|random_pet"


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """It is never applied, since only its shape matters."""
    uploads = ", ".join(f"customer_uploads_production_{number}: {pet()}" for number in range(7))
    regions = ", ".join(
        f"customer_{name}_uploads_bucket_for_production_use: {pet()}"
        for name in ("data_store_eu", "data_store_us")
    )
    teams = "\n".join(
        f"team{number}: {{a: {pet()}, b: {pet('prefix: a.id')}, inner: c: {pet()}}}" for number in range(40)
    )
    body = f"many: [for _ in {list(range(300))} {{{pet()}}}]\nlong: {{{uploads}}}\nlonger: {{{regions}}}\n{teams}"
    project = Project(tmp_path_factory.mktemp("wide")).write(f"{body}\nall: x: {pet()}\nsearch: {pet()}")
    with Served(project) as served:
        yield served


@pytest.fixture
def visit(browser, wide):
    with visiting(browser, wide) as visit:
        yield visit


class Place(list):
    """A scale and an offset in pixels, which a link rounds a little."""

    def __eq__(self, other):
        return all(abs(own - its) < most for own, its, most in zip(self, other, (0.001, 1, 1), strict=True))


def seen(visit):
    """What is open, what is selected, and where on the screen the drawing lies."""
    matrix = visit.page.evaluate("(({a, e, f}) => [a, e, f])(document.getElementById('world').getCTM())")
    return visit.keys(".lane"), visit.keys("#canvas .selected"), Place(matrix)


def settled(visit):
    visit.page.wait_for_function("page => location.hash.includes('pos=')")
    visit.page.wait_for_timeout(300)
    return seen(visit)


def is_in_sight(visit, element):
    expect(element).to_be_visible()
    box, stage = element.bounding_box(), visit.page.locator("#stage").bounding_box()
    return all(
        stage[start] <= box[start] and box[start] + box[length] <= stage[start] + stage[length]
        for start, length in (("x", "width"), ("y", "height"))
    )


def search(visit, text):
    visit.press("/")
    visit.page.keyboard.type(text)
    visit.press("Enter")


def focused(visit):
    return visit.page.evaluate("document.activeElement.dataset.key ?? document.activeElement.tagName")


def test_back_forward_reload_and_a_copied_link_restore_what_was_seen(visit):
    page = visit.open().page
    first = seen(visit)
    visit.box("team3").click()
    page.mouse.move(500, 400)
    page.mouse.wheel(0, 150)
    entered = settled(visit)
    search(visit, "team30.inner.c")
    found = settled(visit)

    for step, expected in [
        (page.go_back, entered),
        (page.go_back, first),
        (page.go_forward, entered),
        (page.go_forward, found),
    ]:
        step()
        page.wait_for_timeout(100)
        assert seen(visit) == expected
        expect(page.locator("#palette")).to_be_hidden()

    page.go_back()
    page.reload()
    expect(visit.heading).to_have_text("team3")
    assert seen(visit) == entered
    copy = type(visit)(page.context.new_page(), visit.served).open(page.url.partition("#/?")[2])
    assert seen(copy) == entered
    copy.button("Zoom out").click()
    assert seen(copy) == first


def test_back_undoes_a_view_a_tab_and_a_filter_one_at_a_time(visit):
    page = visit.open("sel=team1.a").page
    visit.press("3", "v")
    page.locator("#query").press_sequentially("team1")

    fragments = []
    for _ in range(3):
        page.go_back()
        fragments.append(
            {part.partition("=")[0] for part in page.url.partition("?")[2].split("&")} - {"pos", "scroll"}
        )

    assert fragments == [{"sel", "tab", "view"}, {"sel", "tab"}, {"sel"}]


def test_the_page_follows_back_before_any_timer_can_write_the_address(visit):
    page = visit.open().page
    page.locator("#query").press_sequentially("team1")

    filter_as_the_address_changes = page.evaluate(
        """new Promise((resolve) => {
          addEventListener("popstate", () => resolve(document.getElementById("query").value));
          history.back();
        })"""
    )

    assert filter_as_the_address_changes == ""


def test_the_selection_is_in_sight_and_legible_whatever_happens(visit):
    box, row = visit.box("many[250]"), visit.page.locator('.row[data-key="many[250]"]')
    visit.open("zoom=0.1")

    search(visit, "many[250]")
    assert is_in_sight(visit, box) and visit.scale() >= LEGIBLE
    visit.press("v")
    assert is_in_sight(visit, row)
    visit.page.wait_for_timeout(300)
    visit.page.reload()
    assert is_in_sight(visit, row)
    visit.page.locator('.row[data-key="team39"]').click()
    visit.page.locator('.row[data-key="team39.b"]').click()
    visit.press("v")
    assert is_in_sight(visit, visit.box("team39.b")) and visit.scale() >= LEGIBLE
    visit.page.set_viewport_size({"width": 800, "height": 500})
    visit.page.wait_for_timeout(400)
    assert is_in_sight(visit, visit.box("team39.b")) and visit.scale() >= LEGIBLE


def test_a_match_and_a_large_cluster_are_legible(visit):
    visit.open().page.locator("#query").fill("many[299]")
    assert is_in_sight(visit, visit.box("many[299]")) and visit.scale() >= LEGIBLE

    visit.open("collapse=all").box("many").click()
    visit.box(MANY).click()
    assert is_in_sight(visit, visit.box("many[0]")) and visit.scale() >= LEGIBLE


def test_closing_a_module_changes_nothing_else(visit):
    visit.open("expand=team1,team2&sel=search&zoom=fit").box("team3").click()
    for key in ("team1", "team2.a"):
        search(visit, key)
    visit.box("team1").dispatch_event("keydown", {"key": "Backspace"})
    lanes, selected, place = seen(visit)

    visit.box("team3").locator(".fold").dispatch_event("click")

    assert seen(visit) == ([each for each in lanes if each != "team3"], selected, place)
    assert selected == ["team2.a"]


def test_siblings_keep_their_places_when_one_opens(visit):
    corners = "all => all.map(each => [each.dataset.key, each.transform.baseVal[0].matrix.e, each.transform.baseVal[0].matrix.f])"
    outermost = visit.open().page.locator(".box.outermost")
    before = {key: place for key, *place in outermost.evaluate_all(corners)}

    visit.box("team17").click()

    after = {key: place for key, *place in outermost.evaluate_all(corners)}
    assert after["team17"] == before["team17"] and after != before
    for axis in (0, 1):
        assert all(
            after[one][axis] <= after[other][axis]
            for one in before
            for other in before
            if before[one][axis] <= before[other][axis]
        )


@pytest.mark.parametrize(("module", "count"), [("long", 7), ("longer", 2)])
def test_long_names_stay_distinct(visit, module, count):
    names = (
        visit.open(f"expand={module}").page.locator(f'.node[data-key^="{module}."] .name').all_text_contents()
    )

    assert len(set(names)) == count and all("…" in name for name in names)


def test_the_trees_arrows_work_under_a_filter(visit):
    row = visit.open("view=tree&q=inner").page.locator('.row[data-key="team0"]')

    row.locator(".twist").click()
    expect(row).to_have_attribute("aria-expanded", "false")
    row.press("ArrowRight")
    expect(row).to_have_attribute("aria-expanded", "true")


def test_the_focus_is_never_lost(visit):
    visit.open().box("team3").click()
    steps = {
        "a button that is then disabled": lambda: visit.button("Zoom out").press("Enter"),
        "a dialog that closes": lambda: visit.press("/", "a", "Escape"),
        "a box that is hidden": lambda: (search(visit, "team5.a"), visit.press("v")),
        "a panel that is replaced": lambda: visit.button("Clear the selection").press("Enter"),
        "a stage that is hidden": lambda: visit.press("g", "l"),
    }

    for name, step in steps.items():
        step()
        visit.page.wait_for_timeout(150)
        assert focused(visit) != "BODY", name


def test_no_name_is_special(visit):
    visit.open("collapse=all").box("all").click()
    assert visit.keys(".lane") == ["all"]
    visit.page.reload()
    expect(visit.heading).to_have_text("all")
    assert visit.keys(".lane") == ["all"]

    search(visit, "search")
    visit.press("Enter", "t")
    assert visit.page.evaluate("document.activeElement.closest('#canvas .box').dataset.key") == "search"
