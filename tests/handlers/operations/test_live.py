import re
import shlex

import pytest
from support.aws import Moto
from support.json_api import JsonApi, thing
from support.project import pet
from support.tools import tools
from support.twins import cue_text

pytestmark = pytest.mark.sqlite_only

LIVE = ("--against", "live")


def printed_import(output):
    return shlex.split(re.search(r"deed (import .*)", output)[1])


def test_an_unmanaged_object_is_a_delete_row_and_the_printed_command_adopts_it(project, api, scope):
    api.write(thing("a") + thing("b")).apply()
    scope()
    api.plant("/things", name="stray")  # on the second page
    project.deed("plan", code=0)

    shown = project.deed("plan", *LIVE, code=2).out

    assert '$unmanaged.rest_object."/things/3" (rest_object) will be destroyed' in shown
    assert "2 declared, 2 recorded, 2 read, 3 listed, 0 not read" in shown
    project.deed(*printed_import(shown), code=0)
    project.deed("plan", *LIVE, code=0)
    assert len(api.objects) == 3


@pytest.mark.parametrize("saved", [False, True])
def test_deleting_what_is_unmanaged_needs_its_flag(project, api, scope, tmp_path, saved):
    api.write(thing("a")).apply()
    scope()
    api.plant("/things", name="stray")
    how = [tmp_path / "plan"] if saved else [*LIVE, "--auto-approve"]
    if saved:
        project.deed("plan", *LIVE, "--out", tmp_path / "plan", code=2)

    assert "--delete-unmanaged" in project.deed("apply", *how, code=5).err
    assert len(api.objects) == 2
    assert "1 destroyed" in project.deed("apply", *how, "--delete-unmanaged", code=0).out

    assert (list(api.objects), project.addresses()) == (["/things/1"], ["a"])
    assert project.estate.replay().verdict == "same"


def test_a_saved_plan_does_not_delete_what_was_adopted_since(project, api, scope, tmp_path):
    api.write(thing("a"))
    scope()
    api.plant("/things", name="a")
    project.deed("plan", *LIVE, "--only", "$unmanaged", "--out", tmp_path / "plan", code=2)
    project.estate.import_object("a", "/things/1")

    ran = project.deed("apply", tmp_path / "plan", "--delete-unmanaged", code=3)

    assert "has been recorded as a" in ran.err and api.writes() == []


def test_only_can_name_one_unmanaged_object(project, api, scope):
    api.write("")
    scope()
    api.plant("/things"), api.plant("/things")
    only = ("--only", '$unmanaged.rest_object."/things/2"')

    project.deed("apply", *LIVE, *only, "--delete-unmanaged", "--auto-approve", code=0)

    assert list(api.objects) == ["/things/1"] and project.estate.replay().verdict == "same"
    assert "matches nothing that is listed" in project.deed("plan", *LIVE, *only, code=1).err


def test_a_record_that_only_leaves_out_is_not_unmanaged(project, api, scope):
    api.write(thing("a") + thing("b")).apply()
    scope()
    api.plant("/things", name="stray")
    assert project.actions(project.estate.plan(against="live", only=["a"])) == {}
    assert project.actions(project.estate.plan(against="live", only=["a", "$unmanaged"])) == {
        '$unmanaged.rest_object."/things/3"': "delete"
    }


@pytest.mark.parametrize("page", ["/things", "/things?from=2"])
def test_a_refused_listing_is_a_note_and_an_unknown(project, api, scope, page):
    api.write(thing("a")).apply()
    scope()
    api.plant("/things"), api.plant("/things")
    api.fail("GET", page, (403, None, {}))

    ran = project.deed("plan", *LIVE, code=1)

    assert "rest_object could not be listed" in ran.err
    assert "$unmanaged.rest_object (rest_object) is unknown" in ran.out
    assert "0 listed" in ran.out and "will be destroyed" not in ran.out


def test_types_that_cannot_be_listed_are_named(project, api):
    api.write(thing("a") + f"name: {pet()}")
    ran = project.deed("plan", *LIVE, code=2)
    assert "Cannot be listed, so others may exist: random_pet, rest_object." in ran.out
    assert "set paths in [scope.filters.rest_object]" in ran.err


def test_environments_and_variables_override_the_scope(project, api, scope, monkeypatch):
    api.write(thing("a"))
    scope()
    scope('[env.dev.scope.filters.rest_object]\npaths = ["/dev"]\n[env.prod]')
    for collection in ("/things", "/dev", "/mine"):
        api.plant(collection)

    def unmanaged(env):
        rows = project.deed("plan", *LIVE, "--env", env, "--json", code=2).json["changes"]
        return [row["name"] for row in rows if row.get("unmanaged")]

    assert (unmanaged("prod"), unmanaged("dev")) == (["/things/1"], ["/dev/2"])
    monkeypatch.setenv("DEED_SCOPE_REST_OBJECT__PATHS", '["/mine"]')
    assert unmanaged("dev") == ["/mine/3"]
    monkeypatch.setenv("DEED_SCOPE_TYPES", "rest_objct")
    assert "Did you mean rest_object?" in project.deed("plan", *LIVE, "--env", "dev", code=1).err


def test_a_filter_may_be_for_a_glob_and_the_types_own_wins(project, api, scope):
    api.write("")
    api.plant("/things"), api.plant("/mine")
    scope('[scope.filters."rest_*"]\npaths = ["/things"]')
    assert list(project.actions(project.estate.plan(against="live"))) == [
        '$unmanaged.rest_object."/things/1"'
    ]
    scope('[scope.filters.rest_object]\npaths = ["/mine"]')
    assert list(project.actions(project.estate.plan(against="live"))) == ['$unmanaged.rest_object."/mine/2"']


@pytest.mark.parametrize(("variable", "text"), [("TYPES", ","), ("REST_OBJECT__PATHS", "[]")])
def test_a_scope_of_nothing_is_not_agreement(project, api, monkeypatch, variable, text):
    api.write(thing("a")).apply()
    monkeypatch.setenv(f"DEED_SCOPE_{variable}", text)
    assert re.search("names no type|at least 1 item", project.deed("plan", *LIVE, code=1).text)


def test_an_id_that_another_provider_has_recorded_is_left_alone_and_named(project, api, scope):
    api.write(thing("a") + f'$other: rest.#Provider & {{url: "{api.url}/", token: credential.value}}').apply()
    scope()
    ran = project.deed("plan", *LIVE, code=0)
    assert "$other lists 1 of rest_object with the id" in ran.err and "$api lists" not in ran.err


def test_the_printed_command_names_the_provider_where_there_are_two(project, api, scope, request):
    other = JsonApi()
    request.addfinalizer(other.stop)
    other.plant("/things", name="stray")
    api.write(f'$other: rest.#Provider & {{url: "{other.url}", token: credential.value}}')
    scope()

    project.deed(*printed_import(project.deed("plan", *LIVE, code=2).out), code=0)

    project.deed("plan", *LIVE, code=0)


@pytest.mark.slow
def test_an_unmanaged_bucket_on_moto(project, scope, monkeypatch, request):
    tools.provider("aws")
    moto = Moto()
    request.addfinalizer(moto.close)
    for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    for name, value in moto.environment.items():
        monkeypatch.setenv(name, value)
    moto.wait()
    providers = cue_text([], {"aws": moto.settings})
    declared = providers + '\nours: $aws.#Resource.aws_s3_bucket & {bucket: "ours"}\n'
    (project.root / "main.cue").write_text(declared)
    project.apply()
    s3 = moto.client("s3")

    def make(name):
        s3.create_bucket(Bucket=name, CreateBucketConfiguration={"LocationConstraint": "eu-west-1"})

    make("stray")
    shown = project.deed("plan", *LIVE, code=2).out
    assert "$unmanaged.aws_s3_bucket.stray (aws_s3_bucket) will be destroyed" in shown and "2 listed" in shown
    project.deed(*printed_import(shown), code=0)
    project.deed("plan", *LIVE, "--capture", project.root / "seen.yaml", code=0)

    make("named"), make("junk")
    (project.root / "main.cue").write_text(
        declared + 'named: $aws.#Resource.aws_s3_bucket & {bucket: "named"}\n'
    )
    shown = project.deed("plan", *LIVE, code=1).out
    assert printed_import(shown) == ["import", "named", "named"]
    project.deed(*printed_import(shown), code=0)
    project.deed("apply", *LIVE, "--delete-unmanaged", "--auto-approve", code=0)
    assert sorted(each["Name"] for each in s3.list_buckets()["Buckets"]) == ["named", "ours", "stray"]
    assert project.estate.replay().verdict == "same"

    project.deed("plan", "--capture", project.root / "seen.yaml", code=0)
    moto.close()
    project.deed("plan", "--against", "recorded", "--recorded", project.root / "seen.yaml", code=0)
