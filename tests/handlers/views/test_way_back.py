"""Whatever deed recommends after a rollback or a revert gives a clean plan."""

import re

import pytest
from support.project import file

pytestmark = pytest.mark.slow_on_postgres


def extra(project, name, body):
    (project.root / name).write_text(f"package test\n{body}\n")


def test_the_recommended_checkout_removes_what_the_revision_lacks(project):
    project.apply(f"a: {file('a', '1')}")
    extra(project, "later.cue", f"b: {file('b', '1')}")
    project.apply()

    said = project.deed("rollback", "r1", "--auto-approve", code=0).out
    command, directory = re.search(r"run `(.*)` in (.*)\.", said).groups()
    project.shell(f"{command} > said", cwd=directory)

    assert "Removed later.cue, which r2 has." in project.read("said")
    project.deed("plan", code=0)


def test_a_file_that_the_log_does_not_hold_is_left_with_a_warning(project):
    project.apply(f"a: {file('a', '1')}")
    extra(project, "later.cue", f"b: {file('b', '1')}")
    project.apply()
    extra(project, "later.cue", f"b: {file('b', 'never applied')}")

    assert "move away what was never applied: later.cue" in project.estate.rollback("r1").notes[0]
    ran = project.deed("checkout", "r3", project.root, "--force", code=0)

    assert "will not be clean until you move away later.cue" in ran.err
    assert "never applied" in project.read("later.cue")


def test_nothing_is_removed_without_force(project):
    project.apply(f"a: {file('a', '1')}")
    extra(project, "later.cue", f"b: {file('b', '1')}")
    project.apply()

    assert project.estate.checkout("r1", project.root).left_over == ("later.cue",)


def test_tags_and_protection_are_mentioned(project):
    def body(flag):
        return "word: string @tag(word)\na: " + file("a", "x", f"$lifecycle: prevent_destroy: {flag}")

    project.apply(f"{body('false')}\nb: {file('b', '<word>')}", tags={"word": "one"})
    project.apply(body("true"), tags={"word": "two"})

    notes = "\n".join(project.estate.rollback("r1").notes)

    assert "-t word" in notes and "prevent_destroy is still set on a" in notes and "one" not in notes.split()


def test_a_partial_rollback_gives_the_old_text_and_claims_only_what_it_undid(project):
    old = {"a": f"a: {file('a', 'good')}", "gone": f"gone: {file('gone', 'x')}"}
    reader = f"reader: {file('reader', '<a.content>')}"
    project.apply("\n".join([*old.values(), reader, f"b: {file('b', '1')}"]))
    project.apply(f"a: {file('a', 'bad')}\nnew: {file('new', 'x')}\n{reader}\nb: {file('b', '1')}")
    project.apply(f"a: {file('a', 'bad')}\nnew: {file('new', 'x')}\n{reader}\nb: {file('b', '2')}")

    result = project.estate.rollback("r1", exclude=["b"])

    assert result.notes[1:] == (
        f"Change a (main.cue:4) back to:\n    {old['a']}",
        f"Declare gone again:\n    {old['gone']}",
        "Remove new (main.cue:5).",
    )
    assert project.estate.show(result.revision).undoes == ("r2",)
    project.write("\n".join([*old.values(), reader, f"b: {file('b', '2')}"]))
    project.deed("plan", code=0)


def test_where_the_text_is_the_same_the_values_are_given(project):
    for word in ("good", "bad"):
        project.apply(f'_word: "{word}"\na: {file("a", "<_word>")}')

    assert (
        project.estate.revert("r2").notes[1] == 'Give a (main.cue:5) these values again:\n    content: "good"'
    )


@pytest.mark.parametrize("indirect", [False, True])
def test_no_secret_is_shown(project, indirect):
    for secret in ("first-s3cret", "second-s3cret"):
        content = "_word" if indirect else f'"{secret}"'
        declared = f'$local.#Resource.local_sensitive_file & {{filename: "a", content: {content}}}'
        project.apply(f'_word: "{secret}"\na: {declared}')

    said = project.deed("revert", "r2", "--auto-approve", code=0).text

    assert "a (main.cue:5)" in said and "s3cret" not in said


def test_a_reader_that_was_left_behind_is_named(project):
    for word in ("good", "bad"):
        project.apply(f"a: {file('a', word)}\nreader: {file('reader', '<a.content>')}")

    assert project.estate.rollback("r1", only=["a"]).notes[-1].endswith("a plan may change them: reader.")
