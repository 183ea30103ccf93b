"""An open page follows the project."""

import re

import pytest
from playwright.sync_api import expect
from support.project import pet
from support.viewer import Served, Visit, visiting


def test_it_says_what_changed_and_outlives_its_server(browser, project):
    project.apply(f"a: {pet()}\nb: {pet()}")
    first = Served(project)
    with visiting(browser, first, excused=["net::ERR_"]) as visit:
        with first:
            visit.open("sel=b")
            project.write(f"a: {pet()}\nb: {pet()}\nc: {pet()}")
            expect(visit.notices).to_have_text("The specification changed: 1 new.")
            assert visit.keys(".flash") == ["c"]

            project.estate.lock("a", reason="Wait")
            expect(visit.notices).to_contain_text("A lock changed: tester froze a (Wait).")

            project.apply(f"a: {pet()}\nc: {pet()}")
            expect(visit.notices).to_contain_text("b is gone.")
            expect(visit.heading).to_have_text("project")
            expect(visit.page.locator('.stop[data-key="r2"]')).to_be_visible()

        expect(visit.page.get_by_role("alert")).to_contain_text("not answering")
        assert visit.keys(".node") == ["a", "c"]
        project.apply(f"a: {pet()}\nd: {pet()}")
        with Served(project, "--port", first.port):
            expect(visit.box("d")).to_be_visible()
            expect(visit.page.get_by_role("alert")).to_have_count(0)


def test_an_apply_beside_it_shows_its_locks_and_then_its_doubt(browser, project, cloud):
    cloud.write('web: $s.#Resource.scripted_thing & {name: "web"}')
    cloud.on("create", "web", "hang")
    with Served(project) as served, visiting(browser, served) as visit:
        visit.open()
        with project.start("apply", "--auto-approve") as apply:
            try:
                cloud.wait_for("create", "web")
                expect(visit.box("web")).to_have_attribute("aria-label", re.compile("locked"))
            finally:
                apply.kill()

        expect(visit.panel).to_contain_text("In doubt: web")
        expect(visit.panel.locator(".command code")).to_have_text("deed recover web")
        visit.box("web").click()
        expect(visit.panel.locator(".cells")).to_contain_text("in doubt")


def test_an_apply_ends_while_the_page_shows_it_running(browser, project, cloud):
    cloud.write('web: $s.#Resource.scripted_thing & {name: "web"}')
    cloud.on("create", "web", "hang")
    with Served(project) as served, visiting(browser, served) as visit:
        visit.open("sel=web")
        with project.start("apply", "--auto-approve", "--actor", "ci", forked=True) as apply:
            try:
                cloud.wait_for("create", "web")
                expect(visit.panel).to_contain_text("locked by ci")
            finally:
                cloud.release()
            said = apply.communicate(timeout=60)[0]

        assert (apply.returncode, "Waiting" in said) == (0, False), said
        expect(visit.panel.locator(".cells")).to_contain_text("in sync")


def test_a_long_cluster_shows_200_members_and_then_the_rest(browser, project):
    project.write(f"many: [for _ in {list(range(210))} {{{pet()}}}]")
    with Served(project) as served, visiting(browser, served) as visit:
        visit.open("expand=c:many|managed|random_pet")
        expect(visit.page.locator("#canvas .node")).to_have_count(200)

        visit.button("Show 10 more").press("Enter")

        expect(visit.page.locator("#canvas .node")).to_have_count(210)


@pytest.mark.slow
def test_hidden_tabs_leave_the_browser_a_connection_and_catch_up_when_shown(browser, project):
    def show(page, is_shown):
        page.evaluate(
            """hidden => {
                Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
                document.dispatchEvent(new Event("visibilitychange"));
            }""",
            not is_shown,
        )

    project.write(f"a: {pet()}")
    with Served(project) as served, visiting(browser, served) as visit:
        show(visit.open().page, False)
        for _ in range(6):  # a browser opens at most six connections to a server
            show(Visit(visit.page.context.new_page(), served).open().page, False)
        project.write(f"a: {pet()}\nb: {pet()}")

        show(visit.page, True)

        expect(visit.notices).to_have_text("The specification changed: 1 new.")
