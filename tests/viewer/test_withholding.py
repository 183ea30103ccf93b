"""No secret leaves the server."""

import hashlib
import json

import pytest
from deed.domain.errors import SourcePosition
from deed.domain.values.schema import DYNAMIC, Attribute, Block
from deed.handlers.views.redaction import MASK, Side, Withholder
from deed.handlers.views.source_text import Names, SourceText
from support.project import Project, file, pet
from support.scripted import Scripted
from support.viewer import Served

THING = "$s.#Resource.scripted_thing"


def spec(cloud, secret):
    body = f"""
plain: "PLANTED-by-reference"
mod: db_password: "PLANTED-in-a-named-field"
mod: one: {THING} & {{
    name: "one"
    secret: "{secret}" // it is {secret}
    password: "PLANTED-write-only"
    tags: {{api_key: "PLANTED-by-name", team: "shown-team"}}
    rule: [{{port: 1, key: "PLANTED-nested"}}]
}}
mod: two: {THING} & {{
    name: "two"
    secret: plain
    note: "echo {secret} by hand"
    zone: "\\(mod.db_password)"
    extra: {{"key-{secret}": 1}}
    tags: made: "of \\(mod.one.token)"
}}
marked: pravo.#Output & {{value: "PLANTED-output", sensitive: true}}
echoed: pravo.#Output & {{value: "has {secret}"}}
"""
    text = cloud.spec(body, config='token: "PLANTED-provider"').replace(
        "import ", 'import "pravo.dev/pravo"\nimport ', 1
    )
    (cloud.root / "main.cue").write_text(text)


@pytest.fixture(scope="module")
def planted(tmp_path_factory, nursery):
    project = Project(tmp_path_factory.mktemp("planted"))
    cloud = Scripted(project.root, nursery)
    spec(cloud, "PLANTED-first")
    project.apply()
    spec(cloud, "PLANTED-second")
    project.apply(reason="No longer PLANTED-first")
    cloud.edit("one", secret="PLANTED-drifted", note="now PLANTED-drifted")
    spec(cloud, "PLANTED-planned")
    project.deed("plan", "--out", project.root / "next.plan", code=2)
    with Served(project, "--plan", "next.plan") as served:
        yield project, served


def test_no_answer_of_any_route_holds_a_planted_secret(planted):
    project, served = planted

    answers = served.everything()

    assert "shown-team" in answers
    assert "PLANTED" not in answers, answers[answers.index("PLANTED") - 200 :][:400]
    assert project.attributes("mod.one")["token"] not in answers
    assert not any(
        f'"{field}"' in answers for field in ("private", "config", "config_fingerprint", "binding")
    )


def test_each_withheld_value_says_why(planted):
    _, served = planted
    one, two = served.attributes("mod.one"), served.attributes("mod.two")

    assert (one["secret"]["value"], one["secret"]["type"]) == ({"withheld": "sensitive"}, "string")
    assert one["password"]["value"] == {"withheld": "write-only"}
    assert dict(one["tags"]["value"]["items"]) == {
        "api_key": {"withheld": "name"},
        "team": {"kind": "string", "text": "shown-team"},
    }
    assert two["note"]["value"] == two["extra"]["value"] == {"withheld": "derived"}
    assert [each["value"].keys() for each in served.get("graph")["outputs"]] == [{"withheld"}] * 2


def test_source_keeps_references_and_marks_masked_lines(planted):
    block = planted[1].get("node", address="mod.two")["source"][0]
    lines = {
        number: "".join(text for text, _ in line).strip()
        for number, line in enumerate(block["lines"], block["line"])
    }

    assert "secret: plain" in lines.values()
    assert [lines[number] for number in block["masked"]] == [f'note: "{MASK}"', f'extra: {{"key-{MASK}": 1}}']


def test_a_load_error_quotes_no_literal_and_a_lost_schema_hides_every_value(project, cloud):
    cloud.write(f'a: {THING} & {{name: "PLANTED-name", size: 3}}')
    project.apply()
    cloud.write(f'a: {THING} & {{name: "a", secret: "PLANTED-1" & "PLANTED-2"}}')

    with Served(project) as served:
        warning = served.get("graph")["warnings"][0]
        assert "conflicting values" in warning["what"]
        assert "PLANTED" not in json.dumps(warning)

        cloud.executable.unlink()
        cloud.write("")
        assert served.attributes("a")["size"]["value"] == {"withheld": "schema"}
        assert served.attributes("a")["zone"]["value"]["kind"] == "null"
        assert "PLANTED" not in served.everything()


def test_a_secret_is_one_before_it_is_ever_applied(project):
    project.write(f"""
mod: {{
    word: "PLANTED-early"
    id: {pet()}
    kept: $local.#Resource.local_sensitive_file & {{filename: id.id, content: word}}
    open: {file("open.txt", "it is <word>")}
    other: {file("other.txt", "shown-content")}
}}""")
    project.deed("plan", "--out", project.root / "next.plan", code=2)

    for arguments in [(), ("--plan", "next.plan")]:
        with Served(project, *arguments) as served:
            answers = served.everything()
        assert "shown-content" in answers
        assert "PLANTED" not in answers


def test_source_masks_the_literals_that_a_secret_is_made_of(project):
    project.apply(f"""
mod: {{
    half: "PLANTED-half"
    kept: $local.#Resource.local_sensitive_file & {{filename: "kept", content: "x=\\(half);"}}
}}
secrets: {{
    admin: "PLANTED-neighbour"
    for name in ["shown-name"] {{(name): {pet("prefix: name")}}}
}}""")

    with Served(project) as served:
        answers = served.everything()
        assert served.attributes('secrets."shown-name"')["prefix"]["value"]["text"] == "shown-name"
    assert "half" in answers and "admin" in answers
    assert "PLANTED" not in answers


def test_without_the_key_the_shape_and_the_history_still_show(project):
    project.apply(f"a: {pet()}")
    (project.root / ".deed/key").unlink()

    with Served(project) as served:
        node = served.get("node", address="a")
        assert served.get("graph")["warnings"][0]["title"] == "Some values cannot be opened"

    assert (node["record"]["sealed"], node["history"]["entries"][0]["actor"]) == (True, "tester")


FREE = Block({name: Attribute(DYNAMIC, optional=True) for name in ("a", "My_TOKEN")})


def test_names_count_in_any_case_and_unknown_attributes_are_withheld():
    shown = Withholder().attributes(FREE, {"My_TOKEN": 1, "stray": "x"})

    assert shown == {"My_TOKEN": {"withheld": "name"}, "stray": {"withheld": "schema"}}


def test_six_characters_make_a_secret_and_so_does_its_digest():
    withholder = Withholder()
    withholder.learn(None, {"any": ["12345", "abcdef"]})

    shown = withholder.attributes(FREE, {"a": ["-12345-", "-abcdef-", hashlib.sha1(b"abcdef").hexdigest()]})

    assert ["withheld" in item for _, item in shown["a"]["items"]] == [False, True, True]


def test_long_values_are_cut_and_say_by_how_much():
    def shown(value):
        return Withholder().attributes(FREE, {"a": value})["a"]

    assert shown("é" * 3000) == {"kind": "string", "text": "é" * 2048, "cut": 1904}
    assert (len(shown(list(range(250)))["items"]), shown(list(range(250)))["more"]) == (100, 150)
    assert shown(["x" * 3000] * 5)["more"] == 3


def test_what_is_cut_from_a_change_is_what_its_sides_share():
    def after(old, new):
        return Withholder().changes(Side(FREE, {"a": old}), Side(FREE, {"a": new}), ["a"])[0]["after"]

    middle = after("é" * 5000 + "old" + "x" * 5000, "é" * 5000 + "new" + "x" * 5000)
    assert middle == {"kind": "string", "text": "é" * 256 + "new" + "x" * 256, "skipped": 9488, "cut": 4744}
    assert [index for index, _ in after([0] * 300, [0] * 250 + [1] + [0] * 50)["items"]] == [250]
    assert [key for key, _ in after({"a": "x" * 5000, "b": 1}, {"a": "x" * 5000, "b": 2})["items"]] == ["b"]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ('x: {password: "a"}', 'x: {password: "•"}'),
        ('x: {"API_KEY"?: *"a" | "b", name: "c"}', 'x: {"API_KEY"?: *"•" | "•", name: "c"}'),
        ('x: token: #"a"b"# // "why"', 'x: token: #"•"# // "why"'),
        ('x: token: "a\\(y.z)b"', 'x: token: "•\\(y.z)•"'),
        ("x: token: 'a'", "x: token: '•'"),
        ('x: secrets: {a: ["b"], c: d: "e"}', 'x: secrets: {a: ["•"], c: d: "•"}'),
        ('x: secret: """\n\ta\n\tb\n\t"""', 'x: secret: """\n\t•\n\t•\n\t"""'),
        (
            'x: p.#Resource.hush & {content: "a", name: "b"}',
            'x: p.#Resource.hush & {content: "•", name: "b"}',
        ),
        ('x: p.#Resource.open & {content: "a"}', None),
        ('x: #Mine & {content: "a"}', 'x: #Mine & {content: "•"}'),
        ('password: p.#Resource.open & {name: "a"}', None),
        ('password: {name: "a"}', None),
        ("x: token: random_password.result", None),
        ('tokens: {made: #Mine & {name: "a"}, b: "c"}', 'tokens: {made: #Mine & {name: "a"}, b: "•"}'),
        ('tokens: {made: p.#Resource.open, b: {c: "d"}}', 'tokens: {made: p.#Resource.open, b: {c: "•"}}'),
        ('tokens: b: "c"', 'tokens: b: "•"'),
        ('tokens: made: name: "a"', None),
    ],
)
def test_masking(written, shown):
    text = SourceText(
        "a.cue",
        written + "\nnext: 1\n",
        {"hush": {"content"}, "open": set()},
        Names.of(["x", "password", "tokens.made"]),
    )

    assert text.block(SourcePosition("a.cue", 1, 1), Withholder())["text"] == (shown or written).replace(
        "•", MASK
    )


def test_a_block_of_source_is_cut_at_200_lines():
    block = SourceText("a.cue", "x: [\n" + "1,\n" * 248 + "]", {}, Names.of([])).block(
        SourcePosition("a.cue", 1, 1), Withholder()
    )

    assert (block["text"].count("\n") + 1, block["more"]) == (200, 50)
