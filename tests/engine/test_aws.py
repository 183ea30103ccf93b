"""The real AWS provider against moto: one life story, told through tofu and deed side by side."""

import json
import shutil
from urllib.parse import urlsplit

import pytest
from deed import Estate
from deed.providers.pool import ProviderPool
from support.aws import REGION, Moto, estate, tamper, write_function
from support.tools import REPOSITORY, tools
from support.twins import R, Step, Tofu, Twins, cue_text

pytestmark = pytest.mark.slow

ADDRESSES = [each.address for each in estate(0, 0)]


@pytest.fixture(scope="module")
def clouds(tofu):
    """One for each tool."""
    tools.mirror(["aws"])
    servers = {"tofu": Moto(), "deed": Moto()}
    try:
        with pytest.MonkeyPatch.context() as patch:
            for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
                patch.delenv(name, raising=False)
            for name, value in servers["tofu"].environment.items():
                patch.setenv(name, value)
            for server in servers.values():
                server.wait()
            yield servers
    finally:
        for server in servers.values():
            server.close()


def objects_in(directory):
    state = json.loads(
        (directory / {"tofu": "terraform.tfstate", "deed": "state.json"}[directory.name]).read_text()
    )
    return {each["type"]: each["instances"][0]["attributes"] for each in state["resources"]}


def all_are(action, **exceptions):
    return {address: exceptions.get(address.removesuffix(".a"), action) for address in ADDRESSES}


def test_sixteen_types_through_their_whole_life(clouds, tofu, tmp_path, subtests):
    installed = tools.provider("aws")
    pool = ProviderPool({installed.source: installed}, root=tmp_path)
    settings = [{"aws": cloud.settings} for cloud in clouds.values()]
    twins = Twins(tofu, tmp_path, pool, *settings, is_random=lambda address: True)
    twins.pair(*(cloud.url for cloud in clouds.values()))
    directories = twins.tofu.directory, twins.directory
    for directory in directories:
        write_function(directory)

    def stage(name, step, expected, **how):
        actions, differences = twins.run(step, **how)
        print(
            name,
            json.dumps(actions),
            *(line for each in differences.values() for line in each),
            sep="\n",
            flush=True,
        )
        with subtests.test(name):
            assert differences == {}
            assert expected is None or actions == expected
        return actions

    stage("create", Step(estate(0, 0)), all_are("create"))
    with subtests.test("in and out"):
        take_in_and_hand_back(twins.tofu, clouds["tofu"], tmp_path / "taken")
    stage("update", Step(estate(1, 0)), all_are("update"))
    stage(
        "drift",
        Step(estate(1, 0), drift=lambda directory: tamper(clouds[directory.name], objects_in(directory))),
        all_are("update", aws_s3_object="create"),
    )
    stage(
        "rollback",
        Step(estate(0, 0)),
        all_are("update"),
        apply=lambda: twins.estate.rollback("r1", reveal_sensitive=True),
    )
    stage("replace", Step(estate(0, 1)), all_are("replace"))

    ids = {directory.name: objects_in(directory) for directory in directories}
    for each in ids.values():
        # The provider takes only AWS's form of a queue's URL. It is a name in requests to moto, no more.
        queue = each["aws_sqs_queue"]
        queue["id"] = f"https://sqs.{REGION}.amazonaws.com{urlsplit(queue['id']).path}"
    (twins.tofu.directory / "terraform.tfstate").unlink()
    twins.estate.forget(*ADDRESSES)
    importing = [
        R(each.type, each.name, import_id={tool: ids[tool][each.type]["id"] for tool in ids}, **each.settings)
        for each in estate(0, 1)
    ]
    # What AWS does not hand back, such as a function's file name, makes an import an update too.
    imported = stage("import", Step(importing), None)
    assert imported.keys() == set(ADDRESSES) and set(imported.values()) <= {"import", "update"}

    stage("destroy", Step([]), all_are("delete"), apply=lambda: twins.estate.destroy(reveal_sensitive=True))
    assert clouds["deed"].client("s3").list_buckets()["Buckets"] == []


def take_in_and_hand_back(tofu, cloud, directory):
    directory.mkdir()
    write_function(directory)
    (directory / "providers.cue").write_text(cue_text([], {"aws": cloud.settings}))
    taken = Estate(directory)

    result = taken.import_tfstate(tofu.directory / "terraform.tfstate", generate="main.cue")

    spec = (directory / "main.cue").read_text()
    assert "s3cret" not in spec and "aws_vpc.a.id" in spec and "(aws_s3_bucket.a.arn)/*" in spec
    assert [note.split()[0] for note in result.remaining] == ["aws_ssm_parameter.a.value"]
    assert taken.plan().exit_code == 0
    taken.export_tfstate(directory / "back.tfstate")
    tofu.finds_no_change(f"-state={directory / 'back.tfstate'}")


def test_the_example_applies_and_its_twin_takes_it_over(clouds, tofu, tmp_path):
    project = shutil.copytree(REPOSITORY / "examples" / "aws", tmp_path / "aws")
    settings = clouds["deed"].settings
    (project / "local.cue").write_text(f"package aws_example\n$aws: {json.dumps(settings)}\n")
    twin = Tofu(tofu, project / "twin")
    (twin.directory / "override.tf.json").write_text(json.dumps({"provider": {"aws": settings}}))
    example = Estate(project)

    assert example.apply().added == 10
    assert example.plan().exit_code == 0
    example.export_tfstate(twin.directory / "terraform.tfstate")
    twin("init")
    twin.finds_no_change()

    group = example.record("aws_security_group.web").attributes["id"]
    (other := tmp_path / "other").mkdir()
    (other / "providers.cue").write_text(cue_text([], {"aws": settings}))
    assert (
        Estate(other).import_object("web", group, type="aws_security_group", generate="web.cue").remaining
        == ()
    )
    assert Estate(other).plan().exit_code == 0

    assert example.destroy().destroyed == 10
