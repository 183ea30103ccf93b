"""`deed serve` as a process, and a real browser to point at it."""

import json
import shutil
import subprocess
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

MARKUP = "<img src=x onerror=alert(1)>"
_BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser")  # the first takes half the CPU
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
expect.set_options(timeout=20_000)


class Served:
    def __init__(self, project, *arguments, env=None):
        self.process = project.start(
            "serve", "--json", "--no-open", *arguments, env=env, forked=True, stderr=subprocess.PIPE
        )
        line = self.process.stdout.readline()
        assert line.endswith("}\n"), line + self.process.stdout.read() + self.process.stderr.read()
        self.port, self.token, self.url = (json.loads(line)[key] for key in ("port", "token", "url"))
        self.origin = f"http://127.0.0.1:{self.port}"
        bearer = {"authorization": f"Bearer {self.token}"}
        self.client = httpx.Client(base_url=self.origin, headers=bearer, timeout=60, trust_env=False)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.client.close()
        self.process.terminate()
        _, said = self.process.communicate(timeout=30)
        assert (self.process.returncode, said) == (0, ""), said

    def get(self, route, **parameters):
        response = self.client.get(f"/api/{route}", params=parameters)
        assert response.status_code == 200, response.text
        return response.json()

    def nodes(self, **parameters):
        return {node["address"]: node for node in self.get("graph", **parameters)["nodes"]}

    def attributes(self, address, **parameters):
        record = self.get("node", address=address, **parameters)["record"]
        return {each["name"]: each for each in record["attributes"]}

    def everything(self):
        """The text of every answer that the page could ask for."""
        timeline = self.get("timeline")
        numbers = [each["revision"] for each in timeline["revisions"]]
        answers = [timeline]
        for moment in [{}, *({"at": n} for n in numbers), *({"from": n} for n in numbers)]:
            answers.append(graph := self.get("graph", **moment))
            addresses = [each["address"] for each in graph["nodes"]] + [
                each["path"] for each in graph["modules"]
            ]
            answers += [self.get("node", address=address, **moment) for address in addresses]
        answers += [self.get("timeline", window=1), log := self.get("log")]
        if log["transactions"]:
            answers.append(self.get("news", after=0))
            answers += [self.get("transaction", txn=each["txn"]) for each in log["transactions"]]
            answers.append(proposals := self.get("proposals"))
            answers += [self.get("proposal", id=each["id"]) for each in proposals["proposals"]]
            resources = {each["resource"] for each in answers if each.get("resource")}
            answers += [self.get("history", resource=each) for each in resources]
        with self.client.stream("GET", "/api/events") as events:
            answers.append(next(line for line in events.iter_lines() if line.startswith("data:")))
        return json.dumps(answers, ensure_ascii=False)


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, _BROWSERS)), None)
    if program is None:
        advice = "On Debian: apt-get install chromium-headless-shell"
        pytest.fail(f"The viewer's tests need Chromium on PATH. {advice}", pytrace=False)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        yield browser
        browser.close()


@contextmanager
def visiting(browser, served, *, excused=()):
    """A page that may log no error, and ask nothing of any other origin."""
    context = browser.new_context(viewport={"width": 1440, "height": 900}, reduced_motion="reduce")
    page, faults = context.new_page(), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("request", lambda request: request.url.startswith(served.origin) or faults.append(request.url))
    try:
        yield Visit(page, served)
    finally:
        context.close()
    assert [fault for fault in faults if not any(part in fault for part in excused)] == []


class Visit:
    def __init__(self, page, served):
        self.page, self.served = page, served
        self.panel, self.heading = page.locator(".panel"), page.locator("#inspector h2")
        self.notices = page.locator("#notices")

    def open(self, parameters=""):
        self.page.goto(f"{self.served.url}#/?{parameters}")
        expect(self.page.locator("#live")).to_have_text("live")
        expect(self.panel).to_be_visible()
        return self

    def box(self, key):
        return self.page.locator(f"#canvas .box[data-key={json.dumps(key)}]")

    def keys(self, selector):
        return sorted(self.page.locator(selector).evaluate_all("all => all.map(each => each.dataset.key)"))

    def named(self, name):
        return self.panel.locator(f'[data-name="{name}"]')

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def scale(self):
        return self.page.evaluate("document.getElementById('world').getCTM().a")
