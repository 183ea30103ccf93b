"""The evaluator alone, with `cue` as its oracle."""

import json
import subprocess
from decimal import Decimal

import pytest
from deed.domain.errors import DeedError
from deed.spec.cue import CueError, export_json, limits

BIG = "{" + ", ".join(f"k{i}: n: {i}" for i in range(20)) + "}"
SHARED_WITHIN_SHARED = "a0: 1\n" + "".join(f"a{i + 1}: [{f'a{i}, ' * 16}]\n" for i in range(10))
PROGRAMS = [
    "_s: {#E, a: d: 1, ...}, #E: {}, f: _s & {a: *{x: 1} | {}, z: 1}",  # `...` opens one level only
    # Literals and operators
    'x: [1Ki, 0x1f, 0o17, 1_000, .5, 1e3, 4/2, 1/3, -7 div 2, rem(-7, 2), "a" * 2, len("é")]',
    'x: #"a\\(b)\\#(1)"#, y: """\n\ta\n\t  b\n\tc\n\t""", z: \'\\xff\', w: "\\ud83d\\ude00"',
    "x: \"\\('a\\x80\\x95a')\"",
    "x: [true == 1, 1 == 1.0, {a: 1} == {a: 1}, [1] != [2], null == 0]",
    "x: int & 4/2",
    "x: >=5 & <=5",
    "x: [1] + [2]",
    "x: [[1] == [1.0], {a: 1} != {a: 1.0}, [1.0] == [1.00]]",
    "x: [1] & ==[1.0]",
    "x: [0x_1, 0b1_1, 0.5K, 01.5K]",
    "x: 0x1_",
    "x: 0b1__1",
    "x: 01K",
    "x: 0K",
    "x: __int & __no_sharing & 1",
    "x: no_sharing & 1",
    "x: ___ & 1",
    # Closedness
    "#A: {a: int}, x: #A & {a: 1, b: 1}",
    "#A: {a: 1}, x: {#A, b: 1}",
    "#A: {a: 1}, x: {#A, b: z: 1} & {b: y: 1}",
    "#A: {a: {}}, x: #A.a & {b: 1}",
    "#A: {a: {}}, _y: #A, x: _y.a & {b: 1}",
    "#F: {in: int, out: {}}, x: (*{b: 1} | {}) & (#F & {in: 2}).out",
    "x: close({a: {}}) & {a: b: 1}",
    '#A: {[=~"^a"]: int}, x: #A & {ab: 1, b: 1}',
    "#x: {a: int} | *{b: 2}, in: k: foo: #x & {a: 1}, out: {for x in in {x}, for x in in {x}}",
    "#E: {}, x: {if true {}, e: {#E} & (*{a: 1} | {})}",  # all of x stands beside the embedding
    "#E: {}, if true {}, e: {#E} & (*{a: 1} | {})",  # but a file does not
    "#E: {}, x: {if true {e: #E}, e: a: 1}",
    "#E: {}, x: {if true {}, e: {#E, c: close({})} & {c: a: 1}}",
    "#E: {}, x: {#E, a: d: 1} & {a: {}, if a != _|_ {}} & {a: *{b: 0} | {}}",  # read before it is finished
    "#D: {...}, x: {#D, o: {}} & {o: s: 1}",
    "#D: {...}, _v: {#D, o: {}}, x: _v & {o: s: 1}",
    # A conflict in an operand counts only within another operand
    "#F: {in: bool, out: 2}, x: (#F & {in: 1}).out, y: [(#F & {in: 1}).out]",
    "#F: {in: bool, out: 2}, let L = {a: (#F & {in: 1}).out}, x: L.a",
    "#F: {in: bool, out: 2}, x: or([(#F & {in: 1}).out, 1])",
    "#F: {in: bool, out: 2}, #G: {out: (#F & {in: 1}).out}, x: (#G & {}).out",
    "#F: {in: bool, out: true}, x: [for v in [1] if (#F & {in: v}).out {v}]",
    # Disjunctions
    'x: ((*1 | "s") | (*2 | 3)) & int',  # one that is left with one value has no default
    'x: ((*1 | "s") | 2) & int',
    'x: ((*1 | "s") | 2) & (int | bool), y: ((*1 | "s" | 3) | 2) & int',
    "x: {if true {c: {d: 1} & {}}, *{r: 1} | {q: 1}, {s: 1} | *{t: 1}}",
    "x: {c: {}, if true {c: d: 1}, *{r: 1} | {q: 1}, {s: 1} | *{t: 1}}",
    "x: {*{if true {c: d: 1}} | {q: 1}, {s: 1} | *{t: 1}}",
    "x: (*{} | close({})) & (*{d: 1} | {}), y: (close({a: 1}) | *{a: 2}) & (*{d: 1} | {})",
    "x: (*1 | 2 | 3) & (2 | *3)",
    "x: (*1 | 2) & (1 | *2)",
    "a: *1 | 2, b: a | 3, c: a | *3, d: *a | 3",
    '_s: string, x: *"\\(_s)" | "b", y: *{a: "\\(_s)"} | 1, _c: {}, z: *_c.k | 2',
    'x: {k: "a", v: 1} | {k: "b", v: 2}, x: {k: string, if k == "b" {w: 3}}, x: k: "b"',
    "_c: int, x: *{a: b: _c + 1} | 1",
    'import "list"\nx: x: list.MatchN(1, x), x: y: [{}]',
    '#D: {a: "\\(b)", b: int} | null, x: *(#D & {b: 1}) | 0',  # an incomplete disjunct is back in a copy
    "x: a: {}, " + "x: [_]: f: *1 | int, " * 20 + "x: b: f: 2",  # equal choices do not multiply
    "x: (*1 | int) & (*1.0 | int), y: (*1 | >0) & (*1 | >1) & (1 | *3)",
    "#D: {n: *1 | int}, a: #D, b: #D & {n: 2}, c: #D",
    # Comprehensions
    "_a: {x: 10}, b: {x: int, if x > 3 {k: 1}, for k, v in _a {(k): v}}",
    "x: {if b == 1 {c: 1}, if true {b: 1}, b: int}",
    'for k in ["a", "b"] {p: (k): 1}\nfor k, v in p {q: (k): v}\np: _',
    'a: {x: 1, for k, v in a {(k + "q"): v}}',
    "a: {b?: 1, c!: 1}, x: [for k, _ in a {k}]",
    'names: ["US"], _p: [or(names)]: string, _p',
    "a: {b?: int, if b == _|_ {b: 1}}",
    "a: {b: int, if b == _|_ {b: 1}}",
    "#A: {b?: int, if b == _|_ {b: 1}}, a: #A & {b: 2}",
    # Cycles
    "a: b + 1, b: a - 1, a: 2",
    "a: b: a",
    "#L: {v: int, next: #L | *null}, x: #L & {v: 1, next: v: 2}",
    "#T: kids: [string]: link: #T, x: #T & {kids: a: link: kids: b: {}}",
    "e: {}, c: d: e: f: 1, c.d, c: d: c: d: e: g: 1",
    # Large values are shared, not copied
    f"big: {BIG}, a: big, b: a, c: b.k3.n, d: b & {{k1: m: 1}}, e: len(b), f: b == big, g: *b | 1",
    f"#Big: {BIG}, a: #Big, b: a & {{new: 1}}",
    f"_big: {BIG} & {{bad: _c + 1}}, _c: int, x: *{{a: _big}} | 1",
    # A loop visits fields in the order in which `cue` made them
    '_m: {a: 1}, _n: {b: 1}, x: [for k, _ in {for k, v in _n {(k): v}, _m, ("c"): 1} {k}]',
    'x: [for k, _ in {if true {if true {a: 1}}, b: 1, *{c: 1} | null, ("d"): 1} {k}]',
    # Scope
    'a: 1, x: {"a": 2, b: a}, y: {A="a": 3, b: A}, z: [K=string]: k: K, z: q: {}, w: V={a: 4, b: V.a}',
    "let x = 1",
    # matchN and matchIf see a value's data, and none of its constraints
    "x: matchN(1, [{a!: int}, {b!: int}]) & {a: 1}, y: matchIf(int, >1, string) & 2",
    "#S: matchIf({t!: true}, {c!: _}, {}) & {n!: 1, t?: bool, c?: 2}, x: #S & {n: 1}, y: x & {t: true, c: 2}",
    "#S: matchIf({t!: true}, {c!: _}, {}) & {n!: 1, t?: bool, c?: 2}, x: #S & {n: 1, t: true}",
    "#S: matchN(1, [{a!: _}, {b!: _}]) & {n!: 1, a?: 1, b?: 1}, x: #S & {n: 1, a: 1}",
    "#S: {a: 1}, x: #S & matchN(1, [{b: 2}])",
    "x: matchN(1, [{a: 2}, {a: 1}]) & {a: *1 | int}",
    "x: matchN(1, [{a: string}]) & {a?: int}",
    "x: matchN(1, [[1], []]) & [...int]",
    '#T: matchN(1, [{a?: #T}, string]), x: #T & {a: a: "s"}',
    "#T: matchN(1, [{a?: #T}, string]), x: #T & {a: a: 1}",
    # and wait for more of it in a definition or a hidden field
    "#S: matchIf({a!: 1}, {b!: _}, _) & {a: *1 | 2, b?: int}, x: #S & {b: 1}, y: #S & {a: 2}",
    "#S: matchIf({a!: 1}, {b!: _}, _) & {a: *1 | 2, b?: int}, x: #S",
    "_s: matchIf({a!: 1}, {b!: _}, _) & {a: 1}, _t: matchN(1, [{b!: _}]) & {}, x: _s & _t & {b: 1}",
    "_s: matchN(1, [{b!: _}]) & {}, x: _s == _|_, _t: *(_s & {a: 1}) | {a: 2}, y: _t.a",
    # They open the definition that they stand in, and no other
    "#S: matchN(1, [{}]) & {a?: b?: int}, x: #S & {d: 1, a: d: 1}",
    "#S: {matchN(1, [{}]), close({a?: int})}, x: #S & {d: 1}",
    "#S: matchN(1, [{}]) & close({a?: int}), x: #S & {d: 1}",
    "#S: {a?: int}, x: #S & matchN(1, [{}]) & {d: 1}",
    "x: matchIf({}, close({}), {}) & {d: 1}",
    "_c: close({}), x: matchIf({}, _c, {}) & {d: 1}",
    # Disjuncts that differ only in what they would allow are one
    '#S: {a: 1, ...} | {a: int, [=~"^z"]: int} | matchN(1, [{}]) & {a: 1}, x: #S & {a: 1}',
]


def outcome(text):
    return json.loads(text, parse_float=Decimal) if text else "error"


@pytest.mark.parametrize("program", PROGRAMS)
def test_cue_agrees(cue, program):
    expected = subprocess.run([cue, "export", "-"], input=program, capture_output=True, text=True).stdout
    try:
        got = export_json({"in.cue": program})
    except CueError:
        got = ""

    assert outcome(got) == outcome(expected)


@pytest.mark.parametrize(
    "body",
    [
        "x: json.Marshal({a: 1, if true {z: 1}, c: 2})",
        "x: json.Marshal({if false {r: 1}, f: 1, r: 1})",
        "x: json.Marshal({z: 1, b: 1} & {y: 1, a: 1})",
        "x: json.Marshal({z: 1, b: 1} & {b: 1, z: 1})",
        "_s: {z: 1}, _s: {a: 1}, _t: _s, x: json.Marshal(_t), y: json.Marshal(_s & {})",
        "_base: {z: 1, b: 1}, x: json.Marshal({_base, y: 1, c: 1}), y: json.Marshal({k: 1, if true {_base}})",
        '#S: {Sid?: string, Effect: *"Allow" | "Deny", Resource: _, Action: _}\n'
        'x: json.Marshal({Version: "1", Statement: [...#S] & [{Action: "a", Resource: "*"}]})',
        "#M: {out: json.Marshal({z: 1, if true {e: 1}})}, shared: #M, copied: #M & {}",
        'x: json.Marshal({z: 1, for k in ["y", "b"] {(k): 1}, a: 1})',
        'x: json.Marshal([for v in [1] {z: 1, ("k"): v, a: 1}])',
        "let L = {if true {s: 1}, f: 1}, #M: {out: json.Marshal(L)}, x: #M & {}",
        "let L = {z: 1, if true {e: 1}}, _v: L, x: json.Marshal(L), y: json.Marshal(_v)",
        # A struct that arrives twice counts where it is first named
        "j: {i: 1, p: 2}, #J: {y: 1, i: int, p: int, t: 1, r: 1}, _W: {#in: #J, out: json.Marshal(#in)}\n"
        "w: close({_V, x: #in: j}), _V: x: _W, j: #J & {y: 1}",
        "_r: n: 1, _m: {in: {_r, p: 1}, out: json.Marshal(in)}, _n: _m, x: _n, x: in: _r",
        "#D: {z: 1, ...}, #M: {in: #D, out: json.Marshal(in)}, _h: {r: 1} & #D, x: close(#M & {in: _h})",
        "_r: s: 1, _h: _r, _m: {in: _r, out: json.Marshal(in)}, x: _m, x: in: {q: 1, _h}",
        # Several names for one struct leave its order, unless a definition closes it
        "_r: z: 1, _r: p: 1, _m: {in: _r, out: json.Marshal(in)}, x: _m & {in: _r}",
        "_r: z: 1, _r: p: 1, #M: {in: _r, out: json.Marshal(in)}, x: #M & {}",
    ],
)
def test_marshalled_fields_come_in_the_order_that_cue_gives(cue, body):
    program = f'import "encoding/json"\n{body}'
    done = subprocess.run([cue, "export", "-"], input=program, capture_output=True, text=True, check=True)

    assert json.loads(export_json({"in.cue": program})) == json.loads(done.stdout)


def error_of(program, **tags):
    with pytest.raises(CueError) as caught:
        export_json({"in.cue": program}, tags)
    return caught.value


@pytest.mark.parametrize(
    ("program", "by_cue", "what"),
    [
        ("{if true {c: d: 1}, *{} | {q: 1}, *{} | {s: 1}}", {}, "would lose this field"),
        ("{b: {if true {c: d: 1}}, *{} | {q: 1}, *{} | {s: 1}}", {"b": {}}, "would lose this field"),
        (
            "({c: {}} | 1) & {if true {c: d: 1}, close({c?: {}}) | *close({g: 2})}",
            {"c": {"d": 1}},
            "would lose this field",
        ),
        ("(close({}) | *{}) & (*{d: 1} | {})", {}, "would drop this alternative"),
    ],
)
def test_what_cue_would_silently_lose_is_refused(cue, program, by_cue, what):
    exported = subprocess.run([cue, "export", "-"], input=f"x: {program}", capture_output=True, text=True)
    error = error_of(f"x: *{{y: {program}}} | 1")  # and no default hides the refusal

    assert outcome(exported.stdout) == {"x": by_cue}
    assert what in error.what and error.where and error.hint


def test_a_conflict_shows_both_sides_and_their_lines():
    assert str(error_of("a: b: 1\nc: 2\na: b: c")).splitlines()[:7] == [
        "a.b: conflicting values 1 and 2",
        "    ./in.cue:1:7",
        "    ./in.cue:3:7",
        "      1 | a: b: 1",
        "        |       ^",
        "      3 | a: b: c",
        "        |       ^",
    ]


@pytest.mark.parametrize(
    ("program", "what"),
    [
        ('x: "dev" | "prod", x: "prd"', 'x: "prd" is not one of "dev" | "prod"'),
        ("#A: {a: int} | null, x: #A & {a: true}", "x.a: conflicting values"),
        ("a: {\nb: 1", "this '{' is never closed"),
        ('a: "x', "string literal not terminated"),
        ("a: <-1", "cue reads '<-' as one token"),
        ("a = 1", "found '='"),
        ("name: 1, b: nmae", 'reference "nmae" not found'),
        ("#A: {}, a: #A...", "postfix ... is an experiment"),
        ("a~X: 1", "the ~ alias is an experiment"),
        ("a: self", "self is an experiment"),
        ("a: {try {b: 1}}", "try is an experiment"),
        ("@experiment(try)\npackage a", "@experiment(try) is not supported"),
        ('import "tool/exec"\na: exec.Run', 'the standard package "tool/exec"'),
        ('import "corp.test/net@v1"\na: net.x', "Module registries are not supported"),
        ("a: *1 | int, if a == 1 {b: 1}, b: int, if b == 1 {a: 2}", "reads a field that a later one changes"),
        (
            "_a: {if b.x == _|_ {y: 1}}, b: {if _a.y == _|_ {z: 1}}",
            "a condition that tests whether it is there",
        ),
    ],
)
def test_an_error_names_its_cause_and_place(program, what):
    error = error_of(program)

    assert what in str(error)
    assert error.where and error.hint


@pytest.mark.parametrize(
    ("program", "limit"),
    [
        ("#F: {n: int, out: (#F & {n: 1}).out}, x: (#F & {n: 1}).out", "definitions used one within another"),
        ("m: t1: {y: [string]: m: y, x: y, x, c: y}", "values in one evaluation"),
        ("x: " + "[" * 5000, "nested brackets"),
        ('x: "' + '\\("' * 5000, "nested brackets"),
        ('x: "a" * 1000000000000', "characters in a string"),
        ("l: [0,1,2,3,4,5,6,7,8,9], x: [" + "for _ in l " * 9 + "if false {1}]", "iterations"),
        ("x: " + " & ".join(f"({{a{i}: 1}} | {{b{i}: 1}})" for i in range(40)), "combinations"),
        ("".join(f"a{i}: a{i + 1} + 1\n" for i in range(9000)) + "a9000: 1", "values that each wait"),
        ("".join(f"a{i + 1}: a{i} * a{i}\n" for i in range(40)) + "a0: 10", "digits"),
        ("a0: 1\n" + "".join(f"a{i + 1}: [a{i}, a{i}]\n" for i in range(40)), "values in one evaluation"),
        (SHARED_WITHIN_SHARED, "values in one evaluation"),
    ],
    ids=lambda value: value[:24],
)
def test_what_would_never_finish_meets_a_limit(monkeypatch, program, limit):
    monkeypatch.setattr(limits, "ITERATIONS", 5_000)
    monkeypatch.setattr(limits, "STEPS", 20_000)
    monkeypatch.setattr(limits, "DISJUNCTS", 300)

    assert limit in error_of(program).what


def test_values_that_share_each_other_meet_the_limit_in_a_spec_too(refusal):
    assert "values in one evaluation" in refusal(SHARED_WITHIN_SHARED).what


def test_tags_have_types_shorthands_and_files():
    files = {
        "a.cue": "package a\nn: int @tag(n,type=int)\nf: number @tag(f,type=number)\n"
        "b: bool @tag(b,type=bool)\nenv: string @tag(env,short=prod|dev)",
        "b.cue": "@if(prod && !debug)\npackage a\nextra: true",
        "c.cue": "@if(debug)\npackage a\nextra: false",
    }

    exported = export_json(files, {"n": "-3", "f": "1.5", "b": "false", "prod": ""})

    assert json.loads(exported) == {"n": -3, "f": 1.5, "b": False, "env": "prod", "extra": True}


def test_a_bad_tag_is_refused_without_its_value():
    assert error_of("size: int @tag(size,type=int)", sise="1").hint == "Did you mean size?"
    assert "hunter2" not in str(error_of("size: int @tag(size,type=int)", size="hunter2"))


def test_system_variables_fill_tags(spec):
    body = 'os: *"none" | string @tag(os,var=os)'

    assert spec(body).evaluate("os", {}).value == "none"
    assert spec(body, system={"os": "linux"}).evaluate("os", {}).value == "linux"
    assert spec(body, system={"os": "linux"}, tags={"os": "mine"}).evaluate("os", {}).value == "mine"


def test_another_programs_tag_variable_is_an_error_only_where_it_would_be_used(spec):
    body, system = 'version: *"none" | string @tag(version,var=moduleVersion)', {"os": "linux"}

    assert spec(body).evaluate("version", {}).value == "none"
    assert spec(body, system=system, tags={"version": "1"}).evaluate("version", {}).value == "1"
    with pytest.raises(DeedError, match='no tag variable "moduleVersion"'):
        spec(body, system=system)
