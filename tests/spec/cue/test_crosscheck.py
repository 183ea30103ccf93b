from deed.domain.config.nodes import Snapshot
from deed.providers.pool import ProviderPool
from deed.spec.crosscheck import cross_check
from deed.spec.cue.stdlib import package_members

SPEC = """package main
import ("strings", "pravo.dev/pravo")
env: *"dev" | string @tag(env)
later: string
word: strings.ToUpper("hunter2-\\(env)")
out: pravo.#Output & {value: [word, "\\(later)!", 1.5]}
"""


def check(cue, text=SPEC):
    return cross_check(Snapshot({"main.cue": text}, tags={"env": "prod"}), {}.__getitem__, cue)


def test_a_spec_that_is_not_wholly_concrete_is_compared(cue):
    result = check(cue)

    assert (result.compared, result.differences) == (7, ())


def test_a_difference_names_its_path_and_not_its_value(cue, monkeypatch):
    builtin = package_members("strings")["ToUpper"].builtin
    assert builtin.parameters and builtin.required
    monkeypatch.setattr(builtin, "function", str.lower)

    assert check(cue).differences == (
        "word: deed and cue give different values",
        "out.value[0]: deed and cue give different values",
    )


def test_a_refusal_by_cue_is_a_difference(cue):
    (difference,) = check(cue, SPEC + 'word: "other"\n').differences

    assert difference.startswith("cue refuses the spec at main.cue:")


def test_a_spec_with_resources_is_compared(cue, installed, tmp_path):
    text = """package main
import "pravo.dev/providers/hashicorp/random"
$r: random.#Provider
"my-pet": $r.#Resource.random_pet & {length: 1 + 2}
pets: [for n in [1, 2] {$r.#Resource.random_pet & {length: n}}]
other: $r.#Resource.random_pet & {prefix: pets[0].id}
"""
    pool = ProviderPool(installed, root=tmp_path)

    result = cross_check(Snapshot({"main.cue": text}), pool.schema, cue)

    assert result.differences == ()
    assert result.compared > 10
