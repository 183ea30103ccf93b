"""Which structs are nodes, and their addresses."""

import pytest
from deed.domain.config.nodes import NodeKind

PET = "$random.#Resource.random_pet"


def test_nodes_come_in_the_order_of_their_declaration(nodes):
    found = nodes(f"""
        $random: rnd.#Provider
        pet: {PET} & {{length: 1}}
        servers: [for i in [0, 1] {{$random.#Resource.random_integer & {{min: 1, max: 10 + i}}}}]
        if true {{middle: {PET}}}
        pets: {{for r in ["us", "eu-west"] {{"\\(r)": {PET} & {{prefix: r}}}}}}
        #Template: {PET}
        _hidden: {PET}
        maybe?: {PET}
        others: [string]: {PET}
        copy: pet
    """)

    assert list(found) == [
        *("$random", "pet", "servers[0]", "servers[1]", "middle"),
        *("pets.us", 'pets."eu-west"', "copy"),
    ]
    assert found["servers[1]"].configure({}).value == {"min": 1, "max": 11}
    assert str(found["pet"].position) == "./main.cue:3:1"


def test_each_family_and_each_builtin_has_its_kind(nodes):
    found = nodes("""
        d: $local.#Data.local_file & {filename: "a"}
        e: $random.#Ephemeral.random_password & {length: 3}
        c: $local.#Function.direxists & {args: ["."]}
        o: pravo.#Output & {value: c.result, sensitive: true}
        v: pravo.#Env & {name: "V", default: "x"}
        s: pravo.#SecretEnv & {name: "S"}
        r: pravo.#RemoteOutputs & {state: path: "../net"}
    """)

    assert {address: (node.kind, node.type, node.dependencies) for address, node in found.items()} == {
        "d": (NodeKind.DATA, "local_file", ("$local",)),
        "e": (NodeKind.EPHEMERAL, "random_password", ("$random",)),
        "c": (NodeKind.CALL, "direxists", ()),
        "o": (NodeKind.OUTPUT, "", ("c",)),
        "v": (NodeKind.ENV, "", ()),
        "s": (NodeKind.SECRET_ENV, "", ()),
        "r": (NodeKind.REMOTE_OUTPUTS, "", ()),
        "$random": (NodeKind.PROVIDER, "", ()),
        "$local": (NodeKind.PROVIDER, "", ()),
    }
    assert [found[address].configure({}).value for address in "cvsr"] == [
        {"args": ["."]},
        {"name": "V", "default": "x"},
        {"name": "S"},
        {"state": {"path": "../net"}},
    ]


def test_a_tag_decides_whether_a_resource_exists(nodes):
    body = f"extra: *false | bool @tag(extra,type=bool)\nif extra {{spare: {PET}}}"

    assert "spare" not in nodes(body)
    assert "spare" in nodes(body, tags={"extra": "true"})


def test_a_resource_may_be_written_in_parts(nodes):
    found = nodes(
        'logs: $local.#Resource.local_file & {filename: "logs.txt"}',
        {"content.cue": 'package demo\nlogs: content: "hello"\n'},
    )

    assert found["logs"].configure({}).value == {"filename": "logs.txt", "content": "hello"}


def test_a_disjunction_may_choose_between_modules(nodes):
    found = nodes(f"""
        #Small: {{size: "small", a: {PET}}}
        #Large: {{size: "large", a: {PET}, b: {PET} & {{prefix: a.id}}}}
        m: (#Small | #Large) & {{size: "large"}}
        optional: *({PET} & {{prefix: m.b.id}}) | null
    """)

    assert found["m.b"].dependencies == ("$random", "m.a")
    assert found["optional"].dependencies == ("$random", "m.b")


def test_a_module_may_be_a_package_of_the_project_or_a_vendored_one(nodes):
    module = """
        package NAME
        import rnd "pravo.dev/providers/hashicorp/random"
        #Pair: {p!: rnd.#Provider, n: int, a: p.#Resource.random_pet & {length: n}}
    """
    files = {
        "cue.mod/module.cue": 'module: "corp.test/app@v0"',
        "mods/own/own.cue": module.replace("NAME", "own"),
        "cue.mod/pkg/else.test/far/far.cue": module.replace("NAME", "far"),
        "main.cue": """
            package demo
            import ("corp.test/app/mods/own", "else.test/far", "pravo.dev/providers/hashicorp/random")
            $r: random.#Provider
            x: own.#Pair & {p: $r, n: 1}
            y: far.#Pair & {p: $r, n: 2}
        """,
    }

    found = nodes("", files)

    assert list(found) == ["$r", "x.a", "y.a"]
    assert found["y.a"].configure({}).value == {"length": 2}


def test_a_resource_within_a_resource_is_not_allowed(refusal):
    error = refusal(f"a: {PET} & {{length: 1}}\na: b: {PET}")

    assert error.what == "evaluating .:\na.b: field not allowed:"
    assert list(map(str, error.where)) == ["./main.cue:3:4"]


@pytest.mark.parametrize(
    ("body", "what"),
    [
        (f"a: {PET}\no: pravo.#Output & {{value: {{x: a}}}}", "o.value.x is a whole node"),
        ('x: {$kind: "resorce"}', 'x has the unknown $kind "resorce"'),
        ('x: {$kind: "resource", $type: "a", $source: "b"}', "x was not built through a provider"),
        ('x: {$kind: "output"}', "x is not made from pravo.#Output"),
        ('x: {$kind: "remote_outputs"}', "x is not made from pravo.#RemoteOutputs"),
        ('x: {$kind: "policy", rule: {}}', "x is not made from pravo.#Policy"),
        (f"n: int @tag(n,type=int)\nif n > 1 {{a: {PET}}}", "incomplete value int"),
        (f"n: int\nall: [for i in list.Range(0, n, 1) {{{PET}}}]", "incomplete value int"),
        (f"k: string\n_m: {{a: {PET}}}\nx: _m[k]", "incomplete value string"),
        (f"_m: {{web: {PET}}}\nx: _m.wbe", "undefined field: wbe"),
        (f"x: {{a: {PET}}} | {{b: {PET}}}", "incomplete value {…} | {…}"),
    ],
)
def test_nothing_that_may_hold_a_node_is_passed_over(refusal, body, what):
    error = refusal(body)

    assert what in error.what
    assert error.where
