"""`Estate.diff` with real providers: each action, each reason and each sentence."""

import re
import textwrap

import pytest
from deed import ApplyFailed, DeedError, InvalidSpec
from deed.highlight import Text
from support.project import file, pet

pytestmark = pytest.mark.sqlite_only


def offset(days, more=""):
    return (
        f'$time.#Resource.time_offset & {{base_rfc3339: "2020-01-01T00:00:00Z", offset_days: {days}, {more}}}'
    )


def thing(name, more=""):
    return f'$s.#Resource.scripted_thing & {{name: "{name}", {more}}}'


def sentences(diff):
    return [
        line.strip() for line in Text.render(diff.pieces()).splitlines() if line.startswith(("  # ", "Diff:"))
    ]


def test_every_action_and_three_of_the_reasons(project):
    def spec(length, days, which):
        return f"""
            net: {pet(f"length: {length}")}
            worker: {file("worker.txt", "<net.id>")}
            asked: {pet()}
            same: {pet()}
            clock: {offset(days)}
            {which}: {pet()}
        """

    project.apply(spec(2, 1, "old"))

    diff = project.write(spec(3, 2, "new")).estate.diff(replace=["asked"])

    assert [(each.address, each.action, each.reason) for each in diff.resources] == [
        ("asked", "replace", "requested"),
        ("clock", "update", None),
        ("net", "replace", "provider"),
        ("new", "create", None),
        ("old", "delete", None),
        ("worker", "replace", "dependency"),
    ]
    assert sentences(diff)[1:] == [
        "# clock will be updated",
        "# net will be replaced, it cannot be updated in place",
        "# new will be created",
        "# old will be deleted",
        "# worker will be replaced because net is replaced",
        "Diff: 1 to create, 1 to update, 3 to replace, 1 to delete, 1 unchanged.",
    ]
    assert (diff.changed(), diff.raw["resources"][-1]["replaced_dependencies"]) == (6, ["net"])
    assert project.deed("diff", "--replace", "asked", "--json", code=2).json == diff.raw


def test_a_replacement_that_it_also_forces_itself_is_not_the_dependencys_doing(project):
    project.apply(f"net: {pet()}\nworker: {file('a.txt', '<net.id>')}")

    diff = project.write(f"net: {pet('length: 3')}\nworker: {file('b.txt', '<net.id>')}").estate.diff()

    assert (diff.resources[1].reason, diff.resources[1].replaced_dependencies) == ("provider", ())


def test_a_failed_apply_an_outside_change_and_an_update_behind_a_dependency(project, cloud):
    def spec(zone):
        return f"""
            backup: {thing("backup")}
            cache: {thing("cache", "size: 1")}
            net: {thing("net", f'zone: "{zone}"')}
            proxy: {thing("proxy", "note: net.id")}
        """

    cloud.write(spec("a"))
    cloud.on("create", "backup", "partial")
    with pytest.raises(ApplyFailed):
        project.apply()
    cloud.edit("cache", size=2)
    cloud.write(spec("b"))

    diff = project.estate.diff()

    assert sentences(diff)[:4] == [
        "# backup will be replaced, its last apply failed",
        "# cache changed outside deed and will be updated",
        "# net will be replaced, it cannot be updated in place",
        "# proxy will be updated",
    ]
    assert diff.raw["resources"][3]["dependencies"] == [{"address": "net", "action": "replace"}]
    assert next(each for each in diff.raw["resources"][3]["changes"] if each["path"] == "note")["unknown"]


def test_nothing_to_do_is_one_line(project):
    project.apply(f"a: {pet()}")

    assert project.deed("diff", code=0).out == "Diff: no changes, 1 unchanged.\n"


def test_a_secret_is_in_the_result_only_when_revealed(project):
    def spec(secret):
        return f'a: $local.#Resource.local_sensitive_file & {{filename: "a", content: "{secret}"}}'

    project.apply(spec("old-secret"))
    project.write(spec("new-secret"))

    assert "-secret" not in repr(project.estate.diff()) + project.deed("diff", "--markdown").out
    revealed = next(
        each for each in project.estate.diff(reveal_sensitive=True).resources[0].changes if each.sensitive
    )
    assert (revealed.path, revealed.before, revealed.after_value) == ("content", "old-secret", "new-secret")


def test_it_fails_where_an_apply_would_with_the_same_error(project):
    project.write(f"a: {pet('lenght: 1')}")
    errors = []

    for attempt in (project.estate.diff, project.estate.apply):
        with pytest.raises(DeedError) as raised:
            attempt()
        errors.append((type(raised.value), str(raised.value)))

    assert errors[0] == errors[1]
    assert issubclass(errors[0][0], InvalidSpec)


def test_a_theme_colours_it_and_a_damaged_one_is_a_clear_error(project, tmp_path, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    theme = tmp_path / "theme.json"
    theme.write_text(
        '{"tokenColors": [{"scope": "markup.inserted", "settings": {"foreground": "#010203"}},]} // ours'
    )

    assert "38;2;1;2;3m" in project.write(f"a: {pet()}").deed("diff", "--theme", theme, code=2).out
    theme.write_text("{")
    assert "theme.json" in project.deed("diff", "--theme", theme, code=1).err


def test_the_library_prints_nothing(project, capfd):
    project.apply(f"a: {pet()}")
    project.estate.diff(replace=["a"])
    project.estate.rollback("r0")

    assert capfd.readouterr() == ("", "")


def test_the_pages_python_examples_run(project, shared, capsys):
    page = (shared / "reference/diffs.md").read_text()
    found = re.findall(
        r"^(?:d = cfg\.diff|for resource in d\.resources)(?:.|\n)*?(?=\n\n[A-Z])", page, re.MULTILINE
    )
    body = "\n".join(found).replace('"./config", ', "").replace('"./config"', "")
    examples = {}
    exec(f"def run(cfg):\n{textwrap.indent(body, '    ')}", examples)

    examples["run"](project.write(f"a: {pet('length: 3')}").estate)

    printed = capsys.readouterr().out
    assert len(found) == 3
    assert printed.startswith("1 to create, 0 to update, 0 to replace, 0 to delete\na create\n")
    assert "   length None 3\n" in printed
