import json

import pytest
from deed.domain.diff import Dependency, Diff, DiffSummary, ResourceDiff, attribute_changes
from deed.domain.values.value import UNKNOWN

NETWORK = Dependency("net.app", "replace")


def text(diff):
    return "".join(piece.text for piece in diff.pieces())


def every_action():
    api = attribute_changes(
        {"ports": [{"host": 8080}, {"host": 22}], "env": {"DB_PASSWORD": "a"}},
        {"ports": [{"host": 9090}, {"host": 22}, {"host": 443, "local": 8443}], "env": {"DB_PASSWORD": "b"}},
        secret=frozenset({("env", "DB_PASSWORD")}),
    )
    web = attribute_changes(None, {"image": "nginx", "db_host": UNKNOWN})
    network = attribute_changes({"subnet": "10.42.0.0/24"}, {"subnet": "10.42.0.0/23"}, forcing=[("subnet",)])
    resources = [
        ResourceDiff("old", "postgres", "delete"),
        ResourceDiff("net.app", "network", "replace", "provider", (NETWORK,), ("x",), network),
        ResourceDiff("box.worker", "container", "replace", "dependency", replaced_dependencies=("net.app",)),
        ResourceDiff("box.web", "container", "create", changes=web),
        ResourceDiff("box.proxy", "container", "update", dependencies=(NETWORK,)),
        ResourceDiff("box.api", "container", "update", changes=api),
    ]
    return Diff.of(resources, unchanged=4)


def test_a_diff_counts_its_actions():
    assert every_action().summary == DiffSummary(create=1, update=2, replace=2, delete=1, unchanged=4)
    assert every_action().changed() == 6


def test_the_layout():
    assert text(every_action()).splitlines() == [
        "  # box.api will be updated",
        '  ~ container "box.api" {',
        "      ~ ports[0].host      = 8080 -> 9090",
        "      + ports[2]           = { host = 443, local = 8443 }",
        '      ~ env["DB_PASSWORD"] = (sensitive value)',
        "    }",
        "",
        "  # box.proxy will be updated because net.app is replaced",
        '  ~ container "box.proxy" {}',
        "",
        "  # box.web will be created",
        '  + container "box.web" {',
        '      + image   = "nginx"',
        "      + db_host = (known after apply)",
        "    }",
        "",
        "  # box.worker will be replaced because net.app is replaced",
        '-/+ container "box.worker" {}',
        "",
        "  # net.app will be replaced, it cannot be updated in place",
        '-/+ network "net.app" {',
        '      ~ subnet = "10.42.0.0/24" -> "10.42.0.0/23" # forces replacement',
        "    }",
        "",
        "  # old will be deleted",
        '  - postgres "old" {}',
        "",
        "Diff: 1 to create, 2 to update, 2 to replace, 1 to delete, 4 unchanged.",
    ]


def test_the_json_form_leaves_out_what_is_absent():
    document = json.loads(json.dumps(every_action().raw))

    assert document["summary"] == {"create": 1, "update": 2, "replace": 2, "delete": 1, "unchanged": 4}
    assert document["resources"][1:] == [
        {
            "address": "box.proxy",
            "action": "update",
            "dependencies": [{"address": "net.app", "action": "replace"}],
        },
        {
            "address": "box.web",
            "action": "create",
            "changes": [{"path": "image", "after": "nginx"}, {"path": "db_host", "unknown": True}],
        },
        {
            "address": "box.worker",
            "action": "replace",
            "reason": "dependency",
            "replaced_dependencies": ["net.app"],
        },
        {
            "address": "net.app",
            "action": "replace",
            "reason": "provider",
            "changes": [{"path": "subnet", "before": "10.42.0.0/24", "after": "10.42.0.0/23"}],
        },
        {"address": "old", "action": "delete"},
    ]


@pytest.mark.parametrize(
    ("resource", "sentence"),
    [
        (ResourceDiff("x", "t", "update"), "changed outside deed and will be updated"),
        (ResourceDiff("x", "t", "replace", "failed"), "will be replaced, its last apply failed"),
        (ResourceDiff("x", "t", "replace", "requested"), "will be replaced, as requested"),
        (
            ResourceDiff("x", "t", "replace", "dependency", replaced_dependencies=("b", "a")),
            "will be replaced because a, b are replaced",
        ),
        (
            ResourceDiff(
                "x", "t", "update", None, (Dependency("c", "update"), NETWORK, Dependency("a", "replace"))
            ),
            "will be updated because a, net.app are replaced and c is updated",
        ),
    ],
)
def test_the_sentence_says_why(resource, sentence):
    assert text(Diff.of([resource], unchanged=0)).splitlines()[0] == f"  # x {sentence}"


def test_no_changes_is_one_line():
    assert text(Diff.of([], unchanged=9)) == "Diff: no changes, 9 unchanged.\n"
