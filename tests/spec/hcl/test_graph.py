"""What each node depends on, what is worked out for the engine to come, and what is read from where."""

import re
import subprocess
import sys
from collections import ChainMap

import pytest
from deed.domain.errors import InvalidSpec
from deed.domain.values.value import UNKNOWN, Marked, Typed
from deed.spec import hcl
from deed.spec.hcl.graph.scopes import APPLY_TIME
from deed.spec.hcl.values.printing import value_text


def pet(name, body=""):
    return f'resource "random_pet" "{name}" {{\n{body}\n}}\n'


def short(addresses):
    return " ".join(each.replace("random_pet.", "") for each in addresses if not each.startswith("$"))


def graph_of(deed, files, results=None, **inputs):
    deed.write(files)
    return deed.spec(**inputs).graph(results or {})


def dependencies(deed, files):
    return {
        short([at]): short(node.dependencies)
        for at, node in graph_of(deed, files).nodes.items()
        if short(node.dependencies)
    }


def test_an_instance_depends_on_just_the_instances_that_it_may_read(deed):
    root = pet("a", "count = 2") + pet("k", 'for_each = toset(["x", "y"])') + pet("one")
    root += "locals { first = random_pet.a[0].id }\n"
    root += pet("same", "count = length(random_pet.a)\nprefix = random_pet.a[count.index].id")
    root += pet("chained", "for_each = random_pet.k\nprefix = each.value.id")
    root += pet("computed", 'prefix = random_pet.k[lower("Y")].id')
    root += pet("through", "prefix = false ? local.first : null")
    root += pet("unknown", "prefix = random_pet.a[random_pet.one.length].id")
    root += pet("looped", 'prefix = join("", [for i in [0] : random_pet.a[i].id])')
    root += pet("counted", "count = random_pet.one == null ? 0 : 1")
    root += pet("none", "count = 0\ndepends_on = [random_pet.one]") + pet(
        "after", "depends_on = [random_pet.none]"
    )

    assert dependencies(deed, root) == {
        "same[0]": "a[0]",
        "same[1]": "a[1]",
        "chained.x": "k.x",
        "chained.y": "k.y",
        "computed": "k.y",
        "through": "a[0]",
        "unknown": "a[0] a[1] one",
        "looped": "a[0] a[1]",
        "counted[0]": "one",
        "after": "one",
    }


def test_dependencies_pass_through_modules(deed):
    child = 'variable "v" { default = null }\n' + pet("reader", "prefix = var.v") + pet("other")
    child += 'output "id" { value = random_pet.reader.id }'
    root = pet("a") + pet("b") + 'module "m" {\nsource = "./m"\nv = random_pet.a.id\n}\n'
    root += 'module "late" {\nsource = "./m"\ncount = 1\ndepends_on = [random_pet.b]\n}\n'
    root += pet("output", "prefix = module.m.id") + pet("whole", "depends_on = [module.late]")

    assert dependencies(deed, {"main.tf": root, "m/main.tf": child}) == {
        "module.m.reader": "a",
        "module.late[0].reader": "b",
        "module.late[0].other": "b",
        "output": "module.m.reader",
        "whole": "module.late[0].other module.late[0].reader b",
    }


def test_a_local_follows_the_results_that_it_is_given(deed):
    root = pet("a") + "locals { loud = upper(random_pet.a.id) }\n" + pet("b", "prefix = local.loud")
    configure = graph_of(deed, root).nodes["random_pet.b"].configure
    results = {"random_pet.a": Marked({"id": "real"})}
    imagined = ChainMap({"random_pet.a": Marked({"id": "imagined"}, frozenset({("id",)}))}, results)

    given = [configure(each) for each in ({}, results, imagined, results)]

    assert [each.value["prefix"] for each in given] == [UNKNOWN, "REAL", "IMAGINED", "REAL"]
    assert [bool(each.secret) for each in given] == [False, False, True, False]


def test_a_count_waits_for_results_before_its_error_counts(deed):
    """Unknown, the element is a string that no list unifies with. Really, there is no element."""
    root = 'resource "random_shuffle" "s" { input = [] }\n'
    root += pet(
        "a", 'count = length(length(random_shuffle.s.result) > 0 ? random_shuffle.s.result[0] : ["x"])'
    )

    assert [each.address for each in graph_of(deed, root).undecided] == ["random_pet.a"]
    assert "random_pet.a[0]" in graph_of(deed, root, {"random_shuffle.s": Marked({"result": []})}).nodes
    with pytest.raises(InvalidSpec, match="must have a type in common"):
        graph_of(deed, root, {"random_shuffle.s": Marked({"result": ["y"]})})


def test_data_waits_for_the_resources_that_tofu_waits_for(deed, twins):
    def data(name, body):
        return f'data "local_file" "{name}" {{\n{body}\n}}\n'

    known = 'substr("f${%s}", 0, 1)'
    condition = 'lifecycle {\npostcondition {\ncondition = self.id != ""\nerror_message = "No."\n}\n}'
    root = pet("a") + "locals { length = random_pet.a.length }\n"
    root += data("direct", "filename = " + known % "random_pet.a.length")
    root += data("through", "filename = " + known % "local.length")
    root += data("checked", "filename = " + known % "local.length" + "\n" + condition)
    root += data("told", 'filename = "f"\ndepends_on = [random_pet.a]')
    root += 'module "m" {\nsource = "./m"\ndepends_on = [random_pet.a]\n}\n'
    twins.write({"main.tf": root, "m/main.tf": data("inner", 'filename = "f"'), "f": ""})

    waiting = {at: node.waits_for for at, node in deed.spec().graph({}).nodes.items() if node.waits_for}

    assert waiting == {
        row["address"]: ("random_pet.a",)
        for row in twins.tofu.plan()["resource_changes"]
        if row["mode"] == "data"
    }
    assert len(waiting) == 4


def test_terraform_data_and_paths_in_a_lifecycle_are_worked_out(deed):
    root = 'resource "terraform_data" "d" { input = toset(["b", "a"]) }\n'
    lifecycle = 'ignore_changes = [keepers["k"]]\nreplace_triggered_by = [terraform_data.d.output[0]]'
    deed.write(root + pet("a", f'prefix = join("", terraform_data.d.output)\nlifecycle {{\n{lifecycle}\n}}'))
    spec = deed.spec()

    nodes = spec.graph({}).nodes

    data, reader = nodes["terraform_data.d"], nodes["random_pet.a"]
    given = Typed(["set", "string"], ["a", "b"])
    assert (data.provider.source, data.configure({}).value) == (
        "terraform.io/builtin/terraform",
        {"input": given},
    )
    assert reader.configure({data.address: Marked({"output": given})}).value == {"prefix": "ab"}
    assert [path for path, _ in reader.lifecycle.ignore_changes] == [("keepers", "k")]
    assert [each[:2] for each in reader.triggers] == [("terraform_data.d", ("output", 0))]
    assert [each.source for each in hcl.requirements(spec.configuration)] == [
        "registry.opentofu.org/hashicorp/random"
    ]


def test_the_time_and_uuids_come_from_one_recorded_result(deed):
    root = pet(
        "a",
        "count = 2\nkeepers = { now = timestamp(), one = uuid(), two = uuid(), planned = plantimestamp() }",
    )
    nodes = graph_of(deed, root, system={"now": "2024-01-02T03:04:05.678Z"}).nodes
    applying = {APPLY_TIME: Marked({"timestamp": "2024-01-02T04:00:00Z", "seed": "s", "applying": True})}

    planned, first, again, second = (
        nodes[f"random_pet.a[{at}]"].configure(results).value["keepers"]
        for at, results in ((0, {}), (0, applying), (0, applying), (1, applying))
    )

    assert APPLY_TIME in nodes["random_pet.a[0]"].dependencies
    assert planned == {"now": UNKNOWN, "one": UNKNOWN, "two": UNKNOWN, "planned": "2024-01-02T03:04:05Z"}
    assert (first, first["now"]) == (again, "2024-01-02T04:00:00Z")
    assert len({first["one"], first["two"], second["one"], second["two"]}) == 4
    assert re.fullmatch("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", first["one"])


def test_a_check_is_worked_out(deed):
    check = 'check "c" {\ndata "local_file" "f" { filename = "f" }\n'
    check += 'assert {\ncondition = data.local_file.f.content == "up"\nerror_message = "It is ${data.local_file.f.content}."\n}\n}'

    graph = graph_of(deed, check)

    (found,) = graph.checks
    assert (graph.nodes["data.local_file.f"].check, found.dependencies) == ("check.c", ("data.local_file.f",))
    said = [
        [each.what for each in found.failures({"data.local_file.f": Marked({"content": word})})]
        for word in ("up", "down", UNKNOWN)
    ]
    assert said == [[], ["check.c: assert failed: It is down."], []]


def test_removed_forgets_only_what_is_recorded(deed):
    deed.write(
        "removed { from = module.m }\nremoved {\nfrom = random_pet.a\nlifecycle { destroy = false }\n}\n"
    )
    recorded = dict.fromkeys(
        ["module.m[0].random_pet.b", 'random_pet.a."x y"', "random_pet.ab", "from_cue"], "random_pet"
    )

    assert sorted(deed.spec().refactoring(recorded).forgets) == [
        "module.m[0].random_pet.b",
        'random_pet.a."x y"',
    ]


def test_requirements_join_every_modules_constraints(deed):
    def requiring(entry):
        return f"terraform {{\nrequired_providers {{\n{entry}\n}}\n}}\n"

    root = requiring('dice = { source = "registry.terraform.io/HashiCorp/random", version = "~> 3.1" }')
    child = (
        requiring('random = ">= 3.2, ~> 3.1"\nother = { source = "example.test/me/other" }')
        + 'data "local_file" "f" {}'
    )
    deed.write({"main.tf": root + 'module "m" { source = "./m" }', "m/main.tf": child})

    found = hcl.requirements(hcl.read(hcl.ProjectFiles.on_disk(deed.root)))

    assert [(each.source, each.constraint, str(each.position)) for each in found] == [
        ("example.test/me/other", None, "./m/main.tf:4:1"),
        ("registry.opentofu.org/hashicorp/local", None, "./m/main.tf:7:1"),
        ("registry.opentofu.org/hashicorp/random", "~> 3.1, >= 3.2", "./main.tf:3:1"),
    ]


def test_a_resolver_places_modules_whose_source_is_not_local(deed):
    asked = []

    def resolver(request):
        asked.append(request[:3])
        return hcl.ModuleLocation(".terraform/modules/net/sub", ".terraform/modules/net")

    deed.reading = {"resolver": resolver}
    root = 'variable "v" { default = 2 }\nlocals { owner = "me" }\n'
    root += 'module "net" {\nsource = "${local.owner}/net/aws//sub"\nversion = "~> ${var.v}"\n}\n'
    inner = 'module "up" { source = "%s" }\noutput "paths" { value = [path.module, module.up.path] }'
    package = {
        ".terraform/modules/net/sub/main.tf": inner % "../",
        ".terraform/modules/net/main.tf": 'output "path" { value = path.module }',
    }
    deed.write({"main.tf": root, **package})

    shown = value_text(deed.spec().value('join(" ", module.net.paths)', {}))

    assert (asked, shown) == (
        [("net", "me/net/aws//sub", "~> 2")],
        '".terraform/modules/net/sub .terraform/modules/net"',
    )
    deed.write({".terraform/modules/net/sub/main.tf": inner % "../../other"})
    with pytest.raises(InvalidSpec, match="leaves the package"):
        deed.spec()


def test_what_was_read_is_recorded_and_answers_without_the_disk(deed, pool):
    value = '[file("a.txt"), fileexists("gone"), fileset("d", "*.txt"), module.m.bytes]'
    child = 'output "bytes" { value = filebase64("${path.module}/b.bin") }'
    root = f'module "m" {{ source = "../beside" }}\noutput "o" {{ value = {value} }}'
    files = {
        "main.tf": root,
        "a.txt": "a\r\n",
        "d/x.txt": "",
        "unread.txt": "",
        "../beside/main.tf": child,
        "../beside/b.bin": b"\xff",
    }
    deed.write(files)
    first = deed.declaration().nodes["o"].configure({})
    deed.write(dict.fromkeys(files) | {"gone": "", "d/y.txt": ""})

    again = hcl.load(hcl.read(hcl.ProjectFiles(deed.files.record)), pool.schema)

    assert again.declaration.nodes["o"].configure({}) == first
    assert first.value["value"].value == ["a\r\n", False, ["x.txt"], "/w=="]
    assert sorted(deed.files.record.contents) == ["../beside/b.bin", "../beside/main.tf", "a.txt", "main.tf"]
    with pytest.raises(hcl.Unsupported, match=r'"unread\.txt", which the snapshot does not hold'):
        again.value('try(fileexists("unread.txt"), 1)', {})


def test_a_file_first_named_during_the_apply_is_refused(deed):
    root = 'resource "random_integer" "n" {\nmin = 1\nmax = 1\n}\n' + pet(
        "a", 'prefix = file("${random_integer.n.result}.txt")'
    )
    deed.write({"main.tf": root, "1.txt": "late"})

    with pytest.raises(hcl.Unsupported, match=r'file with the path "1\.txt"'):
        deed.apply()

    deed.apply()
    assert deed.attributes("random_pet.a")["prefix"] == "late"


def test_a_file_that_cannot_be_read_is_never_passed_over(deed):
    deed.write({"main.tf": pet("a"), "latin.tf": b"# a\n# caf\xe9\n"})
    (deed.root / "broken.tf").symlink_to("nowhere")

    with pytest.raises(InvalidSpec, match=r"cannot read broken\.tf"):
        deed.spec()
    (deed.root / "broken.tf").unlink()
    with pytest.raises(InvalidSpec, match=r"latin\.tf is not UTF-8 text\n +\./latin\.tf:2"):
        deed.spec()


def test_an_ephemeral_variable_is_unknown_until_its_node_has_a_result(deed):
    deed.write(
        'variable "token" {\nephemeral = true\ndefault = "d"\n}\nprovider "tls" {\nproxy { url = var.token }\n}'
    )

    written = deed.declaration().nodes["$tls"].configure({})

    assert (written.value, written.ephemeral) == (
        {"proxy": [{"url": UNKNOWN}]},
        {("proxy", 0, "url"): "var.token"},
    )


def test_nothing_is_imported_until_it_is_used():
    probe = "import sys; from deed.spec import hcl; hcl.is_module_file('a.cue'); print([m for m in sys.modules if '.hcl.' in m])"
    heavy = "; hcl.load; print({'yaml', 'regex', 're2', 'cryptography'} & sys.modules.keys())"

    assert subprocess.check_output([sys.executable, "-c", probe + heavy], text=True) == "[]\nset()\n"
