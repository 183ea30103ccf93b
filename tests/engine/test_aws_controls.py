"""Order, triggers, moves and `--exclude`, with the real AWS provider against moto."""

import json
from contextlib import closing

import pytest
from deed import Estate
from support.aws import Moto
from support.tools import tools

pytestmark = pytest.mark.slow


@pytest.fixture
def moto(monkeypatch):
    tools.mirror(["aws"])
    with closing(Moto()) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        server.wait()
        yield server


@pytest.fixture
def write(moto, tmp_path):
    def write(*lines):
        provider = (
            f'import "pravo.dev/providers/hashicorp/aws"\n$aws: aws.#Provider & {json.dumps(moto.settings)}'
        )
        (tmp_path / "main.cue").write_text("\n".join(["package p", provider, *lines]))
        return Estate(tmp_path)

    return write


def topic(name, more=""):
    return f'$aws.#Resource.aws_sns_topic & {{name: "{name}", {more}}}'


def actions(estate):
    return {row.address: row.action for row in estate.plan().rows if row.action != "no-op"}


def test_an_ignored_tag_a_swap_and_an_owed_replacement(moto, write):
    def first(release, more=""):
        return topic("one", f'tags: Release: "{release}", $lifecycle: ignore_changes: ["tags.Owner"], {more}')

    def hook(on):
        return "hook: " + topic("hook", f"$lifecycle: replace_triggered_by: [{on}.tags.Release]")

    estate = write(f"a: {first(1)}", f"b: {topic('two')}", hook("a"))
    estate.apply()
    arn, sns = estate.record("a").attributes["arn"], moto.client("sns")
    sns.tag_resource(ResourceArn=arn, Tags=[{"Key": "Owner", "Value": "ann"}])
    assert (actions(estate), estate.drift().exit_code) == ({}, 0)

    swapped = "b: " + first(2, '$from: "a"'), "a: " + topic("two", '$from: "b"'), hook("b")
    result = write(*swapped).apply(exclude=["hook"])

    assert (result.added, result.changed, result.destroyed) == (0, 1, 0)
    tags = {each["Key"]: each["Value"] for each in sns.list_tags_for_resource(ResourceArn=arn)["Tags"]}
    assert (tags, actions(estate)) == ({"Owner": "ann", "Release": "2"}, {"hook": "replace"})
    estate.apply()
    assert (actions(estate), estate.replay().verdict) == ({}, "same")


def test_an_interface_lets_go_of_a_group_and_a_parameter_outlives_its_replacement(moto, write, tmp_path):
    network = (
        'vpc: $aws.#Resource.aws_vpc & {cidr_block: "10.1.0.0/16"}',
        'subnet: $aws.#Resource.aws_subnet & {vpc_id: vpc.id, cidr_block: "10.1.1.0/24"}',
        'kept: $aws.#Resource.aws_security_group & {vpc_id: vpc.id, name: "kept"}',
        'parameter: $aws.#Resource.aws_ssm_parameter & {name: "p", type: "String", value: "v", overwrite: true}',
        "parameter: $lifecycle: create_before_destroy: true",
    )
    interface = "nic: $aws.#Resource.aws_network_interface & {subnet_id: subnet.id, security_groups: [%s]}"
    going = 'going: $aws.#Resource.aws_security_group & {vpc_id: vpc.id, name: "going"}'
    write(*network, going, interface % "kept.id, going.id").apply()
    write(*network, interface % "kept.id")
    steps = []
    estate = Estate(tmp_path, progress=lambda step: steps.append((step.kind, step.address)))

    estate.apply(replace=["parameter"])

    assert steps.index(("finished", "nic")) < steps.index(("started", "going"))
    assert moto.client("ssm").get_parameter(Name="p")["Parameter"]["Value"] == "v"
    assert (actions(estate), estate.replay().verdict) == ({}, "same")
