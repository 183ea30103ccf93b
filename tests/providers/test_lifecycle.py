"""Requests and replies, where only the scripted provider can show them."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from deed.domain.errors import ProviderError, ProviderLost
from deed.domain.providers.contract import equal, forcing_paths, incompatibilities, plan_violations
from deed.domain.values.conform import BadValue
from deed.domain.values.schema import Family
from deed.domain.values.value import UNKNOWN, Typed
from support.driving import driving
from support.scripted import SOURCE, Scripted

THING = "scripted_thing"
EVERY_SHAPE = {
    "name": "web",
    "size": Decimal("1.5"),
    "tags": {"b": "2", "a": "1"},
    "ports": [443, 80, 443],
    "extra": {"list": [1, "two", None], "flag": True},
    "endpoint": {"host": "h"},
    "rule": [{"port": 443}, {"port": 22, "key": "k"}],
    "disk": [{"gb": 10}],
    "mount": {"data": {"path": "/data"}},
    "options": {"mode": "fast"},
}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    cloud = Scripted(tmp_path_factory.mktemp("scripted"))
    with driving(cloud.pool(), SOURCE, cloud.config) as provider:
        yield cloud, provider


@pytest.fixture
def cloud(running):
    cloud, _ = running
    cloud.behave()
    cloud.forget_calls()
    for file in cloud.root.glob("cloud/*"):
        file.unlink()
    return cloud


@pytest.fixture
def provider(running, cloud):
    return running[1]


def test_a_start_asks_for_schemas_then_validates_then_configures(tmp_path):
    cloud = Scripted(tmp_path)
    with driving(cloud.pool(), SOURCE, cloud.config):
        pass

    assert [call["call"] for call in cloud.calls()] == [
        *("schema", "identity_schemas", "shutdown"),
        *("validate_provider", "configure", "shutdown"),
    ]
    (configure,) = cloud.calls("configure")
    assert (configure["terraform_version"], configure["capabilities"]) == ("1.13.0", ["write_only"])


def test_an_old_provider_is_asked_for_its_schema_by_each_process_and_for_nothing_it_lacks(tmp_path):
    cloud = Scripted(tmp_path, schema_optional=False, plan_destroy=False, move=False, identity_version=None)
    pool = cloud.pool()
    assert pool.schema(SOURCE).of_type(Family.RESOURCE, THING).identity is None
    cloud.forget_calls()

    with driving(pool, SOURCE, cloud.config) as provider:
        made = provider.created(THING, name="web")
        assert provider.plan_delete(THING, made).object == made
        with pytest.raises(ProviderError, match="cannot turn a scripted_thing into a scripted_box"):
            provider.move("scripted_box", SOURCE, THING, made)
        with pytest.raises(ProviderError, match="has no identity to import by"):
            provider.import_object(THING, {"id": "x"})

    calls = [call["call"] for call in cloud.calls()]
    assert calls == ["schema", "validate_provider", "configure", "plan", "create", "shutdown"]


def test_every_shape_survives_plan_apply_read_and_upgrade(provider):
    block, config = provider.block(THING), provider.config(THING, **EVERY_SHAPE)

    planned = provider.planned(THING, **EVERY_SHAPE).object
    made = provider.apply(THING, None, planned, config).object

    assert plan_violations(block, None, config, planned.attributes) == []
    assert incompatibilities(block, planned.attributes, made.attributes) == []
    assert planned.attributes["disk"] == [{"gb": 10, "id": UNKNOWN}]
    assert made.attributes["ports"] == [80, 443]
    assert made.attributes["endpoint"] == {"host": "h", "port": 443}
    extra_type = ["object", {"flag": "bool", "list": ["tuple", ["number", "string", "dynamic"]]}]
    assert made.attributes["extra"] == Typed(extra_type, EVERY_SHAPE["extra"])
    assert provider.read(THING, made).object.attributes == made.attributes
    assert provider.upgrade(THING, made).object == made
    assert equal(block, made.attributes, provider.planned(THING, made, **EVERY_SHAPE).object.attributes)


def test_absent_blocks_reach_the_provider_as_their_nesting_demands(cloud, provider):
    provider.planned(THING, name="web")

    (plan,) = cloud.calls("plan")
    sent = {name: plan["config"][name] for name in ("rule", "disk", "mount", "options", "limits", "endpoint")}
    assert sent == {
        "rule": [],
        "disk": [],
        "mount": {},
        "options": None,
        "limits": {"most": None},
        "endpoint": None,
    }
    assert (plan["prior"], plan["meta"], plan["capabilities"]) == (None, None, ["write_only"])


def test_private_data_and_identity_pass_from_each_call_to_the_next(cloud, provider):
    read = provider.read(THING, provider.created(THING, name="web")).object
    updated = provider.applied(THING, read, name="web", size=2).object
    doomed = provider.plan_delete(THING, updated).object
    gone = provider.apply(THING, doomed, None, None)

    identity = {"id": read.attributes["id"]}
    assert updated.private == b"apply,read,plan,apply"
    assert (updated.identity, updated.identity_version) == (identity, 1)
    assert [call["identity"] for call in cloud.calls("read", "update", "plan_delete", "delete")] == [
        identity
    ] * 4
    (delete,) = cloud.calls("delete")
    assert (delete["planned"], delete["config"], delete["private"]) == (
        None,
        None,
        "read,plan,apply,plan_delete",
    )
    assert (gone.object, gone.errors, cloud.objects()) == (None, (), [])


def test_only_paths_that_changed_force_a_replacement(provider):
    made = provider.created(THING, name="web")

    def forcing(**written):
        plan = provider.planned(THING, made, **written)
        return forcing_paths(
            provider.block(THING), made.attributes, plan.object.attributes, plan.requires_replace
        )

    assert forcing(name="web", size=2) == ()
    assert forcing(name="web", zone=UNKNOWN) == (("zone",),)


def test_a_write_only_value_is_sent_and_never_comes_back(cloud, provider):
    provider.validate(Family.RESOURCE, THING, provider.config(THING, name="web", password="hunter2"))
    made = provider.created(THING, name="web", password="hunter2")

    assert [call["config"]["password"] for call in cloud.calls()] == ["hunter2"] * 3
    assert made.attributes["password"] is None


def test_a_diagnostic_names_its_attribute_and_cannot_drive_a_terminal(cloud, provider):
    with pytest.raises(ProviderError, match=r"^size: must not be negative$"):
        provider.validate(Family.RESOURCE, THING, provider.config(THING, name="web", size=-1))

    cloud.on("plan", "web", "warn", message="look\x1b[2J out")
    assert provider.planned(THING, name="web").warnings == ("look\\u001b[2J out",)


def test_an_apply_that_fails_still_hands_over_its_object(cloud, provider):
    cloud.on("create", "half", "partial", message="quota")
    cloud.on("create", "none", "fail", message="denied")

    half, none = provider.applied(THING, name="half"), provider.applied(THING, name="none")

    assert (half.errors, half.object.attributes["id"]) == (("quota",), cloud.objects()[0]["id"])
    assert (none.errors, none.object) == (("denied",), None)


@pytest.mark.parametrize(
    ("lie", "complaint"),
    [
        ({"note": UNKNOWN}, "note is still unknown"),
        ({"password": "hunter2"}, "password is write-only, but came back with a value"),
        ({"size": True}, "size is not a number"),
        ({"colour": "red"}, "colour is not in the schema"),
    ],
)
def test_a_result_that_breaks_the_protocol_is_blamed_on_the_provider_and_kept(
    cloud, provider, lie, complaint
):
    cloud.on("create", "web", "lie", **lie)
    cloud.on("read", "web", "lie", **lie)

    answer = provider.applied(THING, name="web")

    assert answer.errors == (f"provider {SOURCE} (dev) broke the protocol for {THING}: {complaint}",)
    assert answer.object.attributes["id"] == cloud.objects()[0]["id"]
    assert answer.object.attributes.get(*lie) is None
    if UNKNOWN not in lie.values():  # which a read may give, and is stored as null
        with pytest.raises(ProviderError, match=complaint):
            provider.read(THING, answer.object)


def test_a_read_gives_nothing_for_what_is_gone_and_raises_for_an_error(cloud, provider):
    made = provider.created(THING, name="web")
    cloud.on("read", "web", "fail", message="throttled")
    with pytest.raises(ProviderError, match="throttled"):
        provider.read(THING, made)

    cloud.remove("web")
    assert provider.read(THING, made).object is None


def test_a_reply_in_json_reads_as_one_in_msgpack(cloud, provider):
    made = provider.created(THING, **EVERY_SHAPE)
    cloud.on("read", "web", "json")

    assert provider.read(THING, made).object.attributes == made.attributes


@pytest.mark.parametrize(
    ("do", "complaint"), [("defer", "had not allowed"), ("null", "no object was planned")]
)
def test_a_plan_must_be_a_plan(cloud, provider, do, complaint):
    cloud.on("plan", "web", do)

    with pytest.raises(ProviderError, match=complaint):
        provider.planned(THING, name="web")


def test_a_planned_deletion_must_be_null(cloud, provider):
    made = provider.created(THING, name="web")
    cloud.on("plan_delete", "web", "lie", id="kept")

    with pytest.raises(ProviderError, match="an object was planned for a deletion"):
        provider.plan_delete(THING, made)


def test_an_upgrade_carries_state_identity_and_private_data_forward_and_never_back(tmp_path, provider):
    old = Scripted(tmp_path, schema_version=0, identity_version=0)
    with driving(old.pool(), SOURCE, old.config) as old_provider:
        stored = old_provider.created(THING, name="web", capacity=3)
        upgraded = provider.upgrade(THING, stored).object

        with pytest.raises(ProviderError, match=r"recorded with schema version 1, but .* up to 0"):
            old_provider.upgrade(THING, upgraded)
        with pytest.raises(ProviderError, match="recorded with identity version 1"):
            old_provider.upgrade(THING, replace(stored, identity_version=1))

    assert (upgraded.attributes["size"], upgraded.schema_version, upgraded.private) == (3, 1, stored.private)
    assert (upgraded.identity, upgraded.identity_version) == ({"id": stored.identity["key"]}, 1)


def test_an_upgrade_at_the_same_version_leaves_out_what_the_schema_lost(provider):
    made = provider.created(THING, name="web")

    assert provider.upgrade(THING, replace(made, attributes=made.attributes | {"lost": 1})).object == made


@pytest.mark.parametrize("by", [str, lambda id: {"id": id}])
def test_an_import_gives_a_stub_to_read(cloud, provider, by):
    stub = provider.import_object(THING, by(cloud.plant("found", size=7))).object
    read = provider.read(THING, stub).object

    assert (stub.attributes["size"], read.attributes["size"], read.private) == (None, 7, b"import,read")


def test_an_import_takes_exactly_one_object(cloud, provider):
    cloud.on("import", "none", "null")
    cloud.on("import", "two", "twice")

    with pytest.raises(ProviderError, match="found no scripted_thing"):
        provider.import_object(THING, "none")
    with pytest.raises(ProviderError, match="found 2 objects"):
        provider.import_object(THING, "two")
    with pytest.raises(BadValue, match="idd: no such attribute"):
        provider.import_object(THING, {"idd": "x"})


def test_a_move_sends_all_that_was_stored(cloud, provider):
    made = provider.created(THING, name="web")

    moved = provider.move(
        "scripted_box", SOURCE, THING, replace(made, attributes=made.attributes | {"lost": 1})
    )

    (move,) = cloud.calls("move")
    assert (move["source_provider"], move["version"], move["stored"]["lost"]) == (SOURCE, 1, 1)
    assert (move["stored_identity"], move["identity_version"]) == (made.identity, 1)
    assert moved.object.attributes == {"id": made.attributes["id"], "name": "web"}
    assert moved.object.private == b"plan,apply,move"


def test_a_lease_is_renewed_and_closed_with_its_latest_private_data(provider):
    lease = "scripted_lease"
    opened = provider.open_ephemeral(
        lease, provider.config(lease, Family.EPHEMERAL, name="l", renew_seconds=600)
    )
    renewed = provider.renew_ephemeral(lease, opened.object)

    assert abs(opened.renew_at - datetime.now(UTC) - timedelta(seconds=600)) < timedelta(seconds=120)
    assert renewed.renew_at > opened.renew_at
    assert renewed.object.attributes == opened.object.attributes
    with pytest.raises(ProviderError, match="stale"):
        provider.renew_ephemeral(lease, opened.object)
    provider.close_ephemeral(lease, renewed.object)


def test_a_renewal_that_is_due_after_the_end_of_the_calendar_is_never_due(provider):
    config = provider.config("scripted_lease", Family.EPHEMERAL, name="l", renew_seconds=2**62)
    assert provider.open_ephemeral("scripted_lease", config).renew_at is None


def test_a_lease_whose_result_is_unusable_is_closed_again(cloud, provider):
    cloud.on("open", "l", "lie", value=UNKNOWN)

    with pytest.raises(ProviderError, match="value is still unknown"):
        provider.open_ephemeral(
            "scripted_lease", provider.config("scripted_lease", Family.EPHEMERAL, name="l")
        )

    assert [call["name"] for call in cloud.calls("close")] == ["l"]


def test_each_argument_of_a_function_goes_by_its_own_parameter(cloud, provider):
    assert provider.call("join", ["+", 1, Decimal("0.1"), 2**70]).value == f"1+0.1+{2**70}"
    assert provider.call("join", ["+", UNKNOWN]).value is UNKNOWN
    assert len(cloud.calls("call")) == 1
    with pytest.raises(ProviderError, match=r"args\[2\]: a part is missing"):
        provider.call("join", ["+", 1, None])


def test_messages_may_exceed_four_megabytes_and_stderr_never_fills(cloud, provider):
    cloud.on("plan", "web", "chatter")

    assert (
        len(provider.planned(THING, name="web", zone="z" * 5_000_000).object.attributes["zone"]) == 5_000_000
    )


def test_an_interrupted_apply_still_answers(tmp_path):
    cloud = Scripted(tmp_path)
    cloud.on("create", "web", "hang_after")
    with driving(cloud.pool(), SOURCE, cloud.config) as driver:
        planned = driver.planned(THING, name="web").object

        async def interrupted():
            applying = asyncio.create_task(
                driver.provider.apply(THING, None, planned, driver.config(THING, name="web"))
            )
            await asyncio.to_thread(cloud.wait_for, "create")
            await driver.provider.interrupt()
            return await applying

        assert driver.run(interrupted()).object.attributes["id"] == cloud.objects()[0]["id"]


def test_a_crash_leaves_its_own_apply_in_doubt_and_no_later_one(tmp_path):
    cloud = Scripted(tmp_path)
    cloud.on("plan", "web", "chatter")
    cloud.on("create", "web", "crash_after", message="nil map")
    with driving(cloud.pool(), SOURCE, cloud.config) as provider:
        planned, config = provider.planned(THING, name="web").object, provider.config(THING, name="web")

        with pytest.raises(ProviderLost, match="exited with status 2 during ApplyResourceChange") as lost:
            provider.apply(THING, None, planned, config)
        later = provider.apply(THING, None, planned, config)

    assert lost.value.excerpt.splitlines()[:2] == ["panic: nil map", "goroutine 1 [running]:"]
    assert later.errors == (f"provider {SOURCE} (dev) exited with status 2 before it could be asked",)
    assert len(cloud.objects()) == 1


def test_a_hang_fails_with_the_last_output_once_the_timeout_passes(tmp_path, monkeypatch):
    monkeypatch.setenv("DEED_PROVIDER_TIMEOUT", "2")
    cloud = Scripted(tmp_path)
    cloud.on("create", "web", "freeze", message="for a lock")
    with driving(cloud.pool(), SOURCE, cloud.config) as provider, pytest.raises(ProviderLost) as lost:
        provider.applied(THING, name="web")

    assert lost.value.what.endswith("did not answer ApplyResourceChange in time")
    assert lost.value.excerpt == "waiting: for a lock"
