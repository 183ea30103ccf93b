"""What is withheld hangs on neither the revision, nor how a secret was given, nor the working tree."""

import json

import pytest
from deed.domain.events.payloads import PlanInputs
from support.project import Project, file
from support.viewer import Served

# Each gives `pw` its value, which is SECRET, and needs these tags, variables or files.
WAYS = {
    "literal": 'settings: db_password: "SECRET", pw: settings.db_password',
    "hidden": '_raw: "SECRET", _api_key: _raw, pw: _api_key',
    "computed": '_half: "SECRET", token: "\\(_half)-and-more", pw: token',
    "tag": "db_password: string @tag(first), pw: db_password",
    "named_tag": "pw: string @tag(admin_password)",
    "variable": 'password: pravo.#Env & {name: "SECOND"}, pw: password.value',
    "read_variable": 'e: pravo.#Env & {name: "THIRD"}, secret: e.value, pw: secret',
    "named_variable": 'e: pravo.#Env & {name: "DB_PASSWORD"}, pw: e.value',
    "default": 'password: pravo.#Env & {name: "UNSET", default: "SECRET"}, pw: password.value',
    "embedded": '_vars: _ @embed(file="vars.json"), pw: _vars.db.password',
    "embedded_text": 'passphrase: _ @embed(file="words.txt", type=text), pw: passphrase',
}


def planted(way, edition):
    return f"PLANTED-{way}-{edition}"


def apply(project, edition):
    modules = (
        f"{way}: {{{text.replace('SECRET', planted(way, edition))}, f: {file(way, 'is <pw>')}}}"
        for way, text in WAYS.items()
    )
    project.write("\n".join([*modules, f"plain: {file('plain', f'shown-{edition}')}"]))
    (project.root / "main.cue").write_text("@extern(embed)\n" + project.read("main.cue"))
    (project.root / "vars.json").write_text(json.dumps({"db": {"password": planted("embedded", edition)}}))
    (project.root / "words.txt").write_text(planted("words", edition))
    with pytest.MonkeyPatch.context() as patch:
        for name in ("SECOND", "THIRD", "DB_PASSWORD"):
            patch.setenv(name, planted(name, edition))
        tags = {name: planted(name, edition) for name in ("first", "admin_password")}
        return project.apply(tags=tags, reason=f"Now {planted('literal', edition)}")


@pytest.fixture(scope="module")
def rotated(tmp_path_factory):
    """The first apply is stored as release 1.0 stored it, with no list of what looks secret."""
    project, to_data = Project(tmp_path_factory.mktemp("rotated")), PlanInputs.to_data
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(PlanInputs, "to_data", lambda inputs: to_data(inputs) | {"secret_looking": None})
        apply(project, "old")
    apply(project, "middle")
    return project, apply(project, "new")


@pytest.mark.parametrize(
    "tree", ["as applied", "broken", pytest.param("with nothing of it", marks=pytest.mark.slow)]
)
def test_no_secret_of_any_revision_is_sent(rotated, tree):
    project, _ = rotated
    applied = project.read("main.cue")
    texts = {"as applied": applied, "broken": applied + "x: {", "with nothing of it": "package test\nx: 1"}
    (project.root / "main.cue").write_text(texts[tree])
    try:
        with Served(project) as served:
            answers = served.everything()
    finally:
        (project.root / "main.cue").write_text(applied)

    assert "shown-old" in answers and "shown-new" in answers
    assert "PLANTED" not in answers, answers[answers.index("PLANTED") - 200 :][:400]
    assert project.attributes("literal.f", at="r1")["content_md5"] not in answers


def test_no_search_of_the_log_confirms_a_guess(rotated):
    project, _ = rotated

    with Served(project) as served:
        found = {
            text: len(served.get("log", text=text)["transactions"])
            for text in ("shown-old", "PLANTED-lit", planted("tag", "new"), "is PLANTED")
        }
        by_id = [
            served.get("log", id=project.attributes(at)["id"])["transactions"] for at in ("plain", "tag.f")
        ]

    assert list(found.values()) == [2, 0, 0, 0]
    assert [len(each) for each in by_id] == [1, 0]


def test_a_plan_warns_of_each_that_reaches_a_printed_value(rotated):
    warnings = [each for each in rotated[1].plan.warnings if "looks like a secret" in each]

    assert {each.split(" print it in ")[1].partition(".")[0] for each in warnings} == set(WAYS)
    assert any(each.startswith("literal.settings.db_password looks like a secret") for each in warnings)
    assert "sensitive: true" in warnings[0] and "PLANTED" not in "".join(warnings)


def test_a_plan_does_not_warn_of_what_is_marked_or_only_sounds_secret(project, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "PLANTED-marked")
    project.write(f"""
        password: pravo.#Env & {{name: "DB_PASSWORD", sensitive: true}}
        a: {file("a", "<password.value>")}
        api_key: "PLANTED-kept"
        b: $local.#Resource.local_sensitive_file & {{filename: "b", content: api_key}}
        token_url: "https://example.test/token"
        c: {file("c", "<token_url>")}
    """)

    assert project.estate.plan().warnings == ()
