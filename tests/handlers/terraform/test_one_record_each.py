"""No way in gives one object a second record, and none mistakes two objects for one."""

import json

import pytest
from deed.domain.config.nodes import ProviderInstance
from deed.domain.errors import Refused
from deed.domain.providers.remote_object import RemoteObject
from deed.domain.records.object_identity import ObjectOwners
from deed.domain.records.record import Binding, Identity, Record, RecordMetadata, ResourceObject
from support.project import Project, file, pet
from support.twins import Tofu

SPEC = f"""
web: name: {pet("length: 4")}
web: page: {file("page.txt", "same")}
web: password: $random.#Resource.random_password & {{length: 20}}
web: coin: $random.#Resource.random_integer & {{min: 1, max: 1}}
"""
ROOT = """
resource "random_pet" "web_name" { length = 4 }
resource "local_file" "web_page" {
  filename = "other.txt"
  content  = "same"
}
resource "random_password" "web_password" { length = 20 }
"""
ADDRESSES = ["web.coin", "web.name", "web.page", "web.password"]
TOKEN = "a-long-random-token"


def test_an_export_comes_back_to_its_own_records(project, tofu):
    project.apply(SPEC)
    project.estate.export_tfstate("terraform.tfstate")
    coin = 'resource "random_integer" "web_coin" {\nmin = 1\nmax = 1\n}'
    Tofu(tofu, project.root).apply(ROOT + coin)  # which replaces the file

    with pytest.raises(
        Refused, match=r"random_integer.web_coin has a record already, at web.coin, and so do 3"
    ):
        project.estate.import_tfstate("terraform.tfstate")
    result = project.estate.import_tfstate("terraform.tfstate", force=True)

    assert project.addresses() == list(result.replaced) == ADDRESSES
    assert project.attributes("web.page")["filename"] == "other.txt"


def test_an_object_is_known_under_another_name_and_lineage(project):
    project.apply(SPEC)
    project.estate.export_tfstate("out")
    state = json.loads(project.read("out").replace('"web_page"', '"renamed"'))
    (project.root / "out").write_text(json.dumps(state | {"lineage": "another"}))

    project.estate.import_tfstate("out", force=True)

    assert project.addresses() == ["local_file.renamed", "web.coin", "web.name", "web.password"]


def test_objects_that_share_an_id_and_an_address_stay_apart(applied, tmp_path):
    project = Project(tmp_path)
    project.apply(SPEC)

    result = project.estate.import_tfstate(applied.directory / "terraform.tfstate", force=True)

    assert result.replaced == () and len(project.addresses()) == len(ADDRESSES) + 3


@pytest.mark.parametrize("generating", [False, True])
def test_importing_a_recorded_object_is_refused(project, generating):
    string = "$random.#Resource.random_string & {length: 19}"
    project.write(f"a: {string}\n" + f"b: {string}" * (not generating)).estate.import_object("a", TOKEN)
    flags = ["--type", "random_string", "--generate", "b.cue"] * generating

    refused = project.deed("import", "b", TOKEN, *flags, code=5)

    assert "b: that object is recorded already, as a" in refused.err and "deed state mv a b" in refused.err
    assert project.addresses() == ["a"] and not project.has("b.cue")
    project.deed("import", "b", TOKEN, *flags, "--force", code=0)
    assert project.addresses() == ["a", "b"]


def test_passwords_are_told_apart_by_more_than_their_id(project):
    project.write('for name in ["a", "b", "c"] {(name): $random.#Resource.random_password & {length: 19}}')
    project.estate.import_object("a", TOKEN)
    project.estate.import_object("b", TOKEN.upper())

    with pytest.raises(Refused, match="recorded already, as b"):
        project.estate.import_object("c", TOKEN.upper())


def test_a_spec_cannot_import_the_object_that_it_deletes(project):
    string = f'$random.#Resource.random_string & {{length: 19, $import: "{TOKEN}"}}'
    project.apply(f"a: {string}")

    refused = project.write(f"b: {string}").deed("apply", "--auto-approve", code=5)

    assert "recorded already, as a" in refused.text and '$from: "a"' in refused.text
    assert project.addresses() == ["a"]


def held(attributes, provider="$a", **config):
    instance = ProviderInstance("host/corp/cloud", "cloud", provider)
    return ResourceObject(Binding("thing", instance, "1", config), RemoteObject(attributes))


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        (held({"id": "app", "size": 1}), held({"id": "app", "size": 2}), "same"),
        (held({"id": "app"}, host="x"), held({"id": "app"}, "$b", host="x"), "same"),
        (held({"id": "app"}, host="x"), held({"id": "app"}, "$b", host="y"), None),
        (held({"id": "app", "arn": "1"}), held({"id": "app", "arn": "2"}), None),
        (held({"id": "app", "arn": "1"}, host="x"), held({"id": "x/app", "arn": "1"}, "$b"), "same"),
        (held({"id": "app", "region": "eu"}), held({"id": "app", "region": "us"}), None),
        (held({"size": 1}), held({"size": 1}), "alike"),
        (held({"id": "-", "size": 1}), held({"id": "-", "size": 2}), None),
    ],
)
def test_what_makes_two_objects_one(one, other, expected):
    metadata = RecordMetadata(mode="managed", type="thing", provider="", provider_key="", provider_version="")

    assert ObjectOwners([Record("a", Identity("a"), metadata, one)]).of(other).get("a") == expected
