"""The tutorial and the how-tos work as printed, and the manual's links lead somewhere."""

import base64
import re
import shutil
from itertools import takewhile

import pytest
from deed import Estate
from deed.cli.main import run
from deed.domain.events import EVENT_TYPES
from ruamel.yaml import YAML
from support.manual import Step, fences, follow, matches, page, steps_of
from support.tools import REPOSITORY

LESSON, _, CLEAN_UP = page("tutorial.md").partition("## Clean up")
DATABASE = "postgresql://deed@db.example.com/infra"
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    directory = tmp_path_factory.mktemp("tutorial")
    follow(steps_of(LESSON), directory)
    return directory


@pytest.fixture
def shop(taught, tmp_path):
    return shutil.copytree(taught, tmp_path / "shop")


def test_the_tutorial_cleans_up(shop):
    follow(steps_of(CLEAN_UP), shop)

    assert list((shop / "out").iterdir()) == []


@pytest.mark.parametrize("name", ["audit", "roll-back", "recover", "work-as-a-team"])
def test_a_how_to_goes_on_from_the_tutorial(shop, name):
    follow(steps_of(page(f"how-to/{name}.md")), shop)


def test_coming_from_terraform(tmp_path, tofu):
    follow(steps_of(page("how-to/come-from-terraform.md")), tmp_path, programs=[tofu])


def test_an_object_is_not_imported_twice(tmp_path):
    follow(steps_of(page("terraform.md")), tmp_path)


def test_a_shared_log_serves_the_ci_recipe(shop, postgres, monkeypatch):
    sharing = page("how-to/share-a-log.md").replace(DATABASE, postgres.url)
    assert "example.com" not in sharing
    follow(steps_of(sharing), shop)
    monkeypatch.setenv("DEED_PASSPHRASE", re.search(r"DEED_PASSPHRASE='(.+)'", sharing)[1])
    (shop / "main.cue").write_text((shop / "main.cue").read_text().replace("400", "8"))

    keys = {name: base64.b64encode(name.encode().ljust(32)).decode() for name in ("PLAN", "APPLY", "bob")}
    recipe, setting_up = fences(page("how-to/run-in-ci.md"))
    follow(
        [Step(f"{{ {setting_up[1]}}} > /dev/null")],
        shop,
        **{f"{name}_KEY": key for name, key in keys.items()},
    )
    bob = f"DEED_SIGNING_KEY={keys['bob']} deed"
    follow(
        [
            Step(f'deed team add bob "$({bob} team id)" --role approve > /dev/null'),
            Step("deed team require --approvals 1 > /dev/null"),
        ],
        shop,
    )
    monkeypatch.delenv("DEED_PASSPHRASE")

    for name, job in YAML().load(recipe[1])["jobs"].items():
        shutil.rmtree(shop / ".deed")
        commands = [step["run"] for step in job["steps"] if step.get("run", "").startswith("deed ")]
        commands += [f'{bob} approve "$({bob} proposals | cut -c1-16)"'] * (name == "propose")
        follow(
            [Step(f"{{ {command}; }} > said 2>&1 || cat said") for command in commands],
            shop,
            DEED_SIGNING_KEY=keys[re.search(r"secrets.DEED_(\w+)_KEY", job["env"]["DEED_SIGNING_KEY"])[1]],
            PR="7",
            HEAD="abc123",
            AUTHOR="octo",
            TITLE='Fewer "workers"; $(really)',
            GITHUB_STEP_SUMMARY="summary.md",
        )

    applied = Estate(shop).log(kinds=["apply"])[0]
    assert (applied.actor, applied.co_author, applied.approved_by) == ("ci-apply", "octo", ("bob",))
    assert (applied.plan_reason, applied.plan_meta["pr"]) == ('Fewer "workers"; $(really)', "7")
    assert (shop / "out/shop.conf").read_text() == "workers = 8\n"
    assert "workers = 8" in (shop / "comment.md").read_text()
    assert "3 read" in (shop / "summary.md").read_text()


def test_output_that_differs_from_the_page_is_noticed():
    assert matches("…\nb …\n", "a\nb c\n")
    assert not matches("…\nb …\n", "a\nb c\nd\n")
    assert not matches("1 added\n", "2 added\n")


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_to_pages_and_headings(path):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", path.read_text()):
        target = path.parent / name if name else path
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), flags=re.M)
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{name}#{anchor}"


def test_the_page_on_the_log_says_what_each_event_means():
    described = re.findall(r"(?m)^(?:\| `[\w:]+` )?\| `(\w+\.\w+)` \| \w", page("log.md"))

    assert sorted(described) == sorted(EVENT_TYPES)


def test_the_page_on_architecture_names_files_that_exist():
    named = re.findall(r"`(\w+/[\w/]+\.py)`", page("architecture.md"))

    assert named and [path for path in named if not (REPOSITORY / path).exists()] == []


@pytest.mark.parametrize("command", sorted(set(re.findall(r"`deed (\w[^`]*)`", page("from-tofu.md")))))
def test_the_table_for_tofu_users_names_commands_and_flags_that_exist(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    words = list(takewhile(lambda word: word[0].islower(), command.split()))

    assert run([*words, "--help"]) == 0

    assert set(re.findall(r"(?<= )--?[\w-]+", command)) <= set(capsys.readouterr().out.split())
