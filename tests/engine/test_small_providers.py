"""Every scenario, through tofu and through deed. They share one project, because starting tofu is slow."""

import json
from collections import defaultdict

import pytest
from support.scenarios import DIFFERENCES, SCENARIOS
from support.twins import R, Step, Twins

PROVIDERS = {name: {} for name in ("random", "local", "null", "tls", "time")}


def named(value, name):
    return json.loads(json.dumps(value).replace("@", f"{name}__"))


def scenario_of(address):
    return address.rpartition(".")[2].partition("__")[0]


def resource_in(name, each):
    meta = {key: getattr(each, key) for key in ("lifecycle", "depends_on", "moved_from", "import_id")}
    settings = {
        key: value.replace("@", name)
        for key, value in each.settings.items()
        if key == "filename" and "$" not in value
    }
    return R(each.type, named(each.name, name), **named(each.settings | settings | meta, name))


def joined(number):
    """Each scenario's step of this number. One that has ended declares nothing, so it is destroyed."""
    steps = {name: steps[number] for name, steps in SCENARIOS.items() if number < len(steps)}
    return Step(
        [resource_in(name, each) for name, step in steps.items() for each in step.resources],
        [address for name, step in steps.items() for address in named(step.replace, name)],
        [address for name, step in steps.items() for address in named(step.exclude, name)],
        lambda directory: [step.drift(directory) for step in steps.values() if step.drift],
    )


def is_random(address):
    types = {each.provider for step in SCENARIOS[scenario_of(address)] for each in step.resources}
    return types != {"local"}


@pytest.fixture(scope="module", params=["cue", "hcl"])
def outcomes(tofu, pool, tmp_path_factory, request):
    """With "hcl", deed reads the very file that tofu does."""
    root = tmp_path_factory.mktemp("twins")
    twins = Twins(tofu, root, pool, PROVIDERS, is_random=is_random, language=request.param)
    actions, differences = defaultdict(dict), defaultdict(list)
    for number in range(max(map(len, SCENARIOS.values())) + 1):
        taken, found = twins.run(joined(number))
        for address, action in taken.items():
            actions[scenario_of(address), number][address] = action
        for address, each in found.items():
            differences[scenario_of(address)] += [f"step {number}: {line}" for line in each]
    return actions, differences


@pytest.mark.parametrize("name", SCENARIOS)
def test_deed_does_what_tofu_does(name, outcomes):
    actions, differences = outcomes
    steps = SCENARIOS[name]

    assert (
        named(DIFFERENCES[name], name) in differences[name]
        if name in DIFFERENCES
        else differences[name] == []
    )
    assert [actions[name, number] for number in range(len(steps))] == [
        named(each.expect, name) for each in steps
    ]


def test_the_harness_sees_a_difference(tofu, pool, tmp_path):
    twins = Twins(tofu, tmp_path, pool, {"local": {}}, is_random=lambda address: False)

    def apply_something_else():
        spec = twins.directory / "main.cue"
        spec.write_text(spec.read_text().replace('"one"', '"two"'))
        return twins.estate.apply(reveal_sensitive=True)

    step = Step([R("local_file", "f", filename="f", content="one")])
    found = twins.run(step, apply=apply_something_else)[1]["local_file.f"]

    assert "plan: local_file.f.content: tofu 'one', deed 'two'" in found
    assert any(line.startswith("state: local_file.f.content_md5") for line in found)
