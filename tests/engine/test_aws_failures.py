"""Late results and a log that falls back, with the real AWS provider against moto."""

import json
import shutil
import sqlite3
from contextlib import closing
from functools import partial

import pytest
from deed import Estate, Locked, StoreError
from support.aws import Moto
from support.tools import tools

pytestmark = pytest.mark.slow

NETWORK = """
vpc: $aws.#Resource.aws_vpc & {cidr_block: "10.1.0.0/16"}
subnet: $aws.#Resource.aws_subnet & {vpc_id: vpc.id, cidr_block: "10.1.1.0/24"}
group: $aws.#Resource.aws_security_group & {vpc_id: vpc.id, name: "web", $depends_on: [subnet]}
rule: $aws.#Resource.aws_vpc_security_group_ingress_rule & {
    security_group_id: group.id, cidr_ipv4: "10.0.0.0/8", ip_protocol: "tcp", from_port: 443, to_port: 443
}
"""


@pytest.fixture
def moto(monkeypatch):
    tools.mirror(["aws"])
    with closing(Moto()) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        server.wait()
        yield server


def during(root, address, happening):
    """The estate, with something happening just as the change to the address begins."""
    return Estate(
        root, progress=lambda step: step.kind == "started" and step.address == address and happening()
    )


def fall_back(root):
    with (
        closing(sqlite3.connect(root / "older")) as older,
        closing(sqlite3.connect(root / ".deed/log.db")) as log,
    ):
        older.backup(log)


def write(root, moto, body):
    provider = (
        f'import "pravo.dev/providers/hashicorp/aws"\n$aws: aws.#Provider & {json.dumps(moto.settings)}'
    )
    (root / "main.cue").write_text(f"package p\n{provider}\n{body}")


def vpcs(moto):
    return [each["VpcId"] for each in moto.client("ec2").describe_vpcs()["Vpcs"] if not each["IsDefault"]]


def test_nothing_is_lost_or_made_twice(moto, tmp_path):
    write(tmp_path, moto, NETWORK)
    estate = Estate(tmp_path)
    estate.plan()
    estate.backup(tmp_path / "older")

    with pytest.raises(StoreError, match="fell back") as stopped:
        during(tmp_path, "group", partial(fall_back, tmp_path)).apply()
    assert (stopped.value.applied.added, estate.apply().added) == (3, 1)
    assert vpcs(moto) == [estate.record("vpc").attributes["id"]]

    with pytest.raises(Locked) as stopped:
        during(tmp_path, "subnet", lambda: estate.unlock("subnet", force=True)).destroy()
    assert (stopped.value.applied.destroyed, estate.destroy().destroyed) == (3, 1)
    assert (vpcs(moto), estate.in_doubt(), estate.replay().verdict) == ([], [], "same")


def test_a_late_creation_that_has_a_rival_is_deposed_and_then_deleted(moto, tmp_path):
    write(tmp_path, moto, NETWORK.strip().splitlines()[0])
    estate = Estate(tmp_path)

    def make_another():
        estate.unlock("vpc", force=True)
        estate.declare_absent("vpc")
        estate.apply()

    with pytest.raises(Locked):
        during(tmp_path, "vpc", make_another).apply()

    assert len(vpcs(moto)) == 2
    assert estate.apply().destroyed == 1
    assert vpcs(moto) == [estate.record("vpc").attributes["id"]]
    assert (estate.in_doubt(), estate.replay().verdict) == ([], "same")


def test_a_spill_does_not_bring_back_a_vpc_that_a_colleague_has_deleted(moto, tmp_path, monkeypatch):
    write(tmp_path, moto, NETWORK.strip().splitlines()[0])
    estate, spills = Estate(tmp_path), tmp_path / ".deed/spill"
    estate.plan()
    estate.backup(tmp_path / "older")
    with pytest.raises(StoreError, match="fell back"), monkeypatch.context() as patch:
        patch.setattr("deed.store.spill.Spills.discard", lambda spills, txn, but_in=None: None)
        during(tmp_path, "vpc", partial(fall_back, tmp_path)).apply()
    elsewhere = spills.rename(tmp_path / "elsewhere")
    with pytest.raises(StoreError, match="fell back"):
        during(tmp_path, "vpc", partial(fall_back, tmp_path)).destroy()
    shutil.copytree(elsewhere, spills, dirs_exist_ok=True)
    monkeypatch.setenv("DEED_CONFIG_DIR", str(tmp_path / "no remembered head"))

    assert [row.action for row in estate.plan().rows] == ["create"]
    assert len(estate.log(kinds=["recover"])) == 2
    assert (vpcs(moto), estate.records(), estate.in_doubt()) == ([], [], [])
