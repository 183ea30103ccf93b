"""Each provider configuration of a state stays one of its own, on the way in and out."""

import json

import pytest
from deed.domain.errors import DeedError, Refused
from support.twins import Tofu

ROOT = """
provider "tls" { alias = "west" }
provider "tls" {
  alias    = "by"
  for_each = toset(["x", "y"])
}
resource "tls_private_key" "root" { algorithm = "ED25519" }
resource "tls_private_key" "west" {
  provider  = tls.west
  algorithm = "ED25519"
}
resource "tls_private_key" "each" {
  for_each  = { x = 1, y = 2 }
  provider  = tls.by[each.key]
  algorithm = "ED25519"
}
module "site" { source = "./site" }
"""
SITE = """
provider "tls" {
  proxy { from_env = true }
}
resource "tls_private_key" "inner" { algorithm = "ED25519" }
"""
OWN = {
    "provider.tls": ("$tls",),
    "provider.tls.west": ("$tls_west",),
    'provider.tls.by["x"]': ("$tls_by_x",),
    'provider.tls.by["y"]': ("$tls_by_y",),
    "module.site.provider.tls": ("$site_tls",),
}
KEY = '#Resource.tls_private_key & {algorithm: "ED25519"}'


def declare(project, *providers, body=""):
    lines = [f"{each}: tls.#Provider" for each in providers]
    heading = ["package p", 'import "pravo.dev/providers/hashicorp/tls"']
    (project.root / "own.cue").write_text("\n".join([*heading, *lines, body]))


def providers_in(project, file):
    return {
        (resource["name"], each.get("index_key")): (resource.get("provider"), each.get("provider"))
        for resource in json.loads(project.read(file))["resources"]
        for each in resource["instances"]
    }


def test_each_configuration_gets_a_provider_and_is_handed_back(taken_over, tofu):
    ran = taken_over.deed("state", "import-tfstate", "terraform.tfstate", "--generate", "main.cue", code=0)

    assert "inner: $site_tls.#Resource" in taken_over.read("main.cue")
    for (address,) in OWN.values():
        assert f"{address} is declared with no settings, so it uses this machine's default cred" in ran.err
    taken_over.estate.apply(replace=["tls_private_key.each.x"])
    taken_over.estate.export_tfstate("back.tfstate")
    assert providers_in(taken_over, "back.tfstate") == providers_in(taken_over, "terraform.tfstate")
    Tofu(tofu, taken_over.root).finds_no_change("-state=back.tfstate")


def test_the_host_is_kept_and_a_new_resource_follows_its_providers_others(taken_over):
    theirs = taken_over.read("terraform.tfstate").replace("registry.opentofu.org", "registry.terraform.io")
    (taken_over.root / "terraform.tfstate").write_text(theirs)
    taken_over.estate.import_tfstate("terraform.tfstate")
    declare(taken_over, "$site_tls", "$tlsish", body=f"a: $site_tls.{KEY}\nb: $tlsish.{KEY}")
    taken_over.apply()

    taken_over.estate.export_tfstate("back.tfstate")

    assert providers_in(taken_over, "back.tfstate") == providers_in(taken_over, "terraform.tfstate") | {
        ("a", None): ('module.site.provider["registry.terraform.io/hashicorp/tls"]', None),
        ("b", None): ('provider["registry.terraform.io/hashicorp/tls"].tlsish', None),
    }


@pytest.mark.parametrize(
    ("declared", "body", "mapped", "expected"),
    [
        (["$tls"], "", None, {}),
        (
            ["$west", "site: $tls"],
            "",
            None,
            {"provider.tls.west": "$west", "module.site.provider.tls": "site.$tls"},
        ),
        (["$a"], f"tls_private_key: each: x: $a.{KEY}", None, {'provider.tls.by["x"]': "$a"}),
        (
            ["$a"],
            "",
            "provider.tls.west -> $a\nprovider.tls -> $b",
            {"provider.tls.west": "$a", "provider.tls": "$b"},
        ),
    ],
)
def test_a_declared_provider_stands_for_one_configuration(taken_over, declared, body, mapped, expected):
    declare(taken_over, *declared, body=body)
    (taken_over.root / "map").write_text(mapped or "")

    result = taken_over.estate.import_tfstate("terraform.tfstate", map=mapped and "map", dry_run=True)

    assert result.providers == OWN | {name: (address,) for name, address in expected.items()}
    assert result.warnings == ()


@pytest.mark.parametrize(
    ("mapped", "said"),
    [
        ("", r'(?s)provider.tls.by\["x"\] may be \$a in the spec.*`provider.tls.by\["x"\] -> \$a`'),
        ("provider.tls.east -> $a", "line 1: no resource in the state uses provider.tls.east"),
        ("provider.tls -> $a\nprovider.tls.west -> west", "west is not a provider from"),
    ],
)
def test_a_provider_is_never_guessed(taken_over, mapped, said):
    declare(taken_over, "$a")
    (taken_over.root / "map").write_text(mapped)

    with pytest.raises(DeedError, match=said):
        taken_over.estate.import_tfstate("terraform.tfstate", map="map" if mapped else None)

    assert not taken_over.has(".deed")


def test_two_configurations_declared_as_one_earn_a_warning(taken_over):
    declare(taken_over, "$tls", body=f"tls_private_key: {{root: $tls.{KEY}, west: $tls.{KEY}}}")

    (warning,) = taken_over.estate.import_tfstate("terraform.tfstate", dry_run=True).warnings

    assert "provider.tls and provider.tls.west are two configurations, and both become $tls" in warning


def test_one_object_needs_its_provider_named_among_several(project):
    declare(project, "$a", "$b")
    options = {"type": "tls_private_key", "generate": "key.cue"}

    with pytest.raises(Refused, match=r"key may belong to \$a or \$b"):
        project.estate.import_object("key", "1", **options)
    project.write("$other: rnd.#Provider\npet: $random.#Resource.random_pet", "own.cue")
    project.estate.import_object("n", "1,1,9", type="random_integer", provider="$other", generate="n.cue")

    assert "n: $other.#Resource.random_integer" in project.read("n.cue")


def test_an_undeclared_record_is_never_destroyed_through_another_provider(taken_over):
    declare(taken_over, "$tls")
    taken_over.estate.import_tfstate("terraform.tfstate")

    actions = taken_over.actions(taken_over.estate.plan(destroy=True))

    assert [address for address, action in actions.items() if action != "unknown"] == ["tls_private_key.root"]
