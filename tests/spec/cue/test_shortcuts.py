"""Whatever the evaluator remembers, shares or rules out gives what working it out afresh gives."""

import json
import re
import subprocess
from random import Random

import cue_field_orders
import cue_programs
import cue_schemas
import pytest
from deed.domain.errors import DeedError
from deed.domain.values.value import Marked
from deed.spec.cue import CueError, export_json
from deed.spec.cue.evaluator import Evaluator
from deed.spec.cue.packages import Program

PACKAGES = ("list", "math", "strings", "struct", "encoding/json")


@pytest.fixture
def both_ways(monkeypatch):
    def run(function, *arguments):
        outcomes = []
        for shortcuts in (True, False):
            monkeypatch.setattr(Evaluator, "shortcuts", shortcuts)
            outcomes.append(function(*arguments))
        return outcomes

    return run


def imports(body):
    return "".join(f'import "{path}"\n' for path in PACKAGES if path.split("/")[-1] + "." in body)


def exported(body):
    try:
        return export_json({"in.cue": imports(body) + body})
    except CueError as error:
        return str(error)


@pytest.mark.parametrize(
    "write",
    [
        cue_programs.program,
        cue_schemas.program,
        cue_field_orders.program,
        cue_field_orders.program_with_reuse,
    ],
)
def test_generated_programs_give_the_same_text_or_error(both_ways, write):
    for seed in range(200):
        quick, afresh = both_ways(exported, f"x: {write(seed)}")

        assert quick == afresh, seed


@pytest.mark.parametrize(
    "body",
    [
        # A copy is spared its checks only if nothing new closes or constrains it
        "#S: {a: int}, v: #S & {a: 1}, m: {#in: #S, #in: v, out: #in.a}",
        "#S: {a: int}, v: {#S, a: 1, b: 2}, m: {#in: #S, #in: v}",
        "#S: {a: int}, #O: {v: #S}, o: {#O, v: {a: 1, b: 2}}, m: {#in: #S, #in: o.v}",
        "#S: {a: int}, #T: {a: string}, v: #S & {a: 1}, m: {#in: #T, #in: v}",
        "_s: {a: int}, v: _s & {a: 1, b: 2}, #M: {#in: _s}, m: #M & {#in: v}",
        "#S: {a: int}, _v: #S & {a: 1, b: 2}, m: {#in: #S, #in: _v}",
        "_v: {a: b + 1, b: int}, x: *{m: _v} | 1, y: _v",
        "_v: {a!: int}, x: _v, y: _v",
        "v: {z: 1}, v: {a: 1}, x: v, #M: {y: v}, m: #M & {}, n: [v][0]",
        # An operand is remembered for its scope, and a validator for the scopes that it reads
        "#F: {n: int, out: ({v: n} & {}).v}, a: #F & {n: 1}, b: #F & {n: 2}, c: a & {}",
        '#F: {n: int, s: strings.MaxRunes(n), t: strings.MinRunes(1)}, a: #F & {n: 2, s: "ab", t: "a"}, b: #F & {n: 1, s: "ab"}',
        "_f: {in: {z: 1}, out: text: json.Marshal(in)}, _x: (_f & {in: a: 1}).out, y: _x, z: _x & {}",
        # Options that are ruled out still give their reasons, in order
        '#A: "a", #B: "b", #E: #A | #B | [...] | close({}), x: #E & "a", y: #E & "c"',
        "#D: {a: b + 1, b: int} | string, x: (#D | null) & {b: 1}",
        "#V: {#on: *true | bool, if #on {1}, if !#on {[]}}, x: (#V | null) & {#on: false, []}",
        # Only the innermost definition need be asked, unless it is embedded
        "#I: {a?: int}, #O: {i: #I}, x: #O & {i: b: 1}",
        "#I: {a?: int}, #O: {i: {#I, b?: int}}, x: #O & {i: b: 1}, y: #O & {i: c: 1}",
    ],
)
def test_where_a_shortcut_could_go_wrong(both_ways, cue, body):
    done = subprocess.run([cue, "export", "-"], input=imports(body) + body, capture_output=True, text=True)
    quick, afresh = both_ways(exported, body)

    assert quick == afresh
    assert (json.loads(quick) if quick[0] == "{" else None) == json.loads(done.stdout or "null")


NODES = """
pet: $random.#Resource.random_pet
two: $random.#Resource.random_integer & {min: 0, max: 9}
word: $random.#Resource.random_password & {length: 8}
"""
READS = {'"x"': "pet.id", "2": "two.result", '"y"': "word.result"}


def results(name, number):
    secret = Marked({"result": "y"}, frozenset({("result",)}))
    return {"pet": Marked({"id": name}), "two": Marked({"result": number}), "word": secret}


def reading_nodes(text, random):
    """The program with some of its atoms read from nodes, and each of its fields an output."""
    text = re.sub(
        r'(?<![\w.>=~])(?:"[xy]"|2)(?![\w.])', lambda atom: random.choice([atom[0], READS[atom[0]]]), text
    )
    fields = sorted(set(re.findall(r"\b([fg]\d):", text)))
    return f"{NODES}p: {text}\n" + "".join(
        f"out_{each}: pravo.#Output & {{value: p.{each}}}\n" for each in fields
    )


@pytest.mark.parametrize("write", [cue_programs.program, cue_schemas.program])
def test_dependencies_unknowns_and_secrets_are_the_same_as_results_change(both_ways, nodes, write):
    def configured(node, given):
        try:
            return node.configure(given)
        except DeedError:
            return "refused"

    def outcome(body):
        try:
            outputs = [node for address, node in nodes(body).items() if address.startswith("out_")]
        except DeedError as error:
            return error.where
        rounds = [{}, results("x", 2), results("q", 5), {}]
        return [(node.dependencies, [configured(node, given) for given in rounds]) for node in outputs]

    bodies = [reading_nodes(str(write(seed)), Random(seed)) for seed in range(120)]
    bodies.append(
        reading_nodes("{#S: {e: 2 & int}, f0: (#S & {e: two.result}) != _|_, g0: {v: f0}.v}", Random(1))
    )
    pairs = [both_ways(outcome, body) for body in bodies if not re.search(r"\b(?:math|struct)\.", body)]

    assert [quick for quick, _ in pairs] == [afresh for _, afresh in pairs]
    assert sum("secret=frozenset({(" in repr(quick) for quick, _ in pairs) >= 3


def steps(body):
    program = Program({"in.cue": imports(body) + body})
    with program.evaluator.running():
        assert program.evaluator.validate(program.root) is None
    return program.evaluator.budget.steps


FIELDS = ", ".join(f"k{i}: {{n: *{i} | int, m: n + 1}}" for i in range(12))
OPTIONS = " | ".join(f"#O{i}" for i in range(30))
USES = "x: [for i in list.Range(0, 40, 1) {%s}]"


@pytest.mark.parametrize(
    "body",
    [
        f"#C: {{{FIELDS}}}, c: #C & {{k1: n: 2}}, #M: {{#in: #C}}, " + USES % "#M & {#in: c}",
        f"#W: {{{FIELDS}}} | null, #k: (#W & {{}}).k1, " + USES % "#k & {n: i}",
        "".join(f"#O{i}: [{i}], " for i in range(30)) + f"#E: {OPTIONS} | {{...}}, " + USES % "#E & {e: i}",
        f"#S: {{v: matchN(1, [int, {{{FIELDS}}} | null])}}, _d: {{w: #S & {{v: 1}}}}, "
        + USES % "#S & {v: i}",
    ],
    ids=["a module's input", "an operand", "ruled-out options", "a validator's schemas"],
)
def test_each_shortcut_spares_most_of_the_work(both_ways, body):
    quick, afresh = both_ways(steps, body)

    assert quick * 2 < afresh


def test_a_part_cut_from_a_schema_of_disjunctions_can_be_used_many_times():
    body = """
    #Pipeline: stages: [string]: {call: string} | {
        runner: string | [string] | {pool?: string | [...string], ...}
        steps?: [...({image: string, ...} | {script: string, ...}) & {
            image?: string, script?: string, id?: int, env?: {[string]: bool | number | string} | string
        }]
    }
    #Pipeline: stages?: [string]: steps?: [...({image?: _|_} | {script?: _|_})]
    #stage: ((#Pipeline & {}).stages & {any: _}).any
    #step: ((#stage & {steps: _}).steps & [_])[0]
    p: #Pipeline & {stages: s: {runner: "r", steps: [for i in list.Range(0, 200, 1) {#step & {id: i, image: "a"}}]}}
    """

    assert json.loads(exported(body))["p"]["stages"]["s"]["steps"] == [
        {"id": i, "image": "a"} for i in range(200)
    ]
