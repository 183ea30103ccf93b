"""What the engine owes a provider, seen from the provider's side of the wire."""

import threading

import pytest
from deed import ApplyFailed, Estate
from deed.domain.errors import DeedError
from deed.domain.values.value import UNKNOWN
from support.scripted import UNKNOWN_MARK, Scripted

FIRST = "$lifecycle: create_before_destroy: true"


class World(Scripted):
    def __init__(self, root, nursery):
        super().__init__(root, nursery)
        self.estate = Estate(root)

    def write(self, *lines, config=""):
        (self.root / "main.cue").write_text(self.spec("\n".join(lines), config))
        self.forget_calls()
        return self.estate

    def changes(self):
        return [f"{call['call']} {call['name']}" for call in self.calls("create", "update", "delete")]

    def stored(self):
        """Every byte that deed keeps, and all that it can unseal of the records."""
        files = b"".join(each.read_bytes() for each in (self.root / ".deed").iterdir() if each.is_file())
        return files.decode("latin-1") + self.estate.query("resources", reveal_sensitive=True).text


@pytest.fixture
def world(tmp_path, nursery):
    return World(tmp_path, nursery)


def thing(name, *fields):
    return f'{name}: $s.#Resource.scripted_thing & {{name: "{name}", {", ".join(fields)}}}'


def actions(plan):
    return {row.address: row.action for row in plan.rows}


def failure(apply):
    with pytest.raises(ApplyFailed) as failed:
        apply()
    (only,) = failed.value.result.failures
    return only.error.what


def test_an_apply_validates_and_plans_again_once_inputs_are_known(world):
    world.write(thing("a"), thing("b", "secret: a.token")).apply()

    token = world.objects()[0]["token"]
    sent = [
        (call["call"], call["config"]["secret"])
        for call in world.calls("validate", "plan", "create")
        if call["name"] == "b"
    ]
    assert sent == [
        ("validate", UNKNOWN_MARK),
        ("plan", UNKNOWN_MARK),
        ("validate", token),
        ("plan", token),
        ("create", token),
    ]


def test_private_data_flows_from_read_through_plan_and_apply_to_the_record(world):
    world.write(thing("a")).apply()
    world.write(thing("a", "size: 1")).apply()
    assert [call["private"] for call in world.calls("read", "update")] == [
        "plan,apply",
        "plan,apply,read,plan",
    ]

    world.write("").apply()
    assert world.calls("delete")[0]["private"] == "plan,apply,read,plan_delete"


def test_a_replacement_is_planned_again_from_nothing_and_without_ignoring(world):
    world.write(thing("a", "size: 1")).apply()

    (row,) = world.write(thing("a", 'size: 2, zone: "z", $lifecycle: ignore_changes: ["size"]')).plan().rows

    first, second = world.calls("plan")
    assert (first["config"]["size"], second["config"]["size"]) == (1, 2)
    assert (second["prior"], second["private"]) == (None, first["private"] + ",plan")
    assert (row.action, row.after["id"]) == ("replace", UNKNOWN)


def test_an_update_may_turn_out_to_be_nothing(world):
    world.write(thing("a"), thing("b", "size: a.revision * 0")).apply()

    result = world.write(thing("a", "size: 1"), thing("b", "size: a.revision * 0")).apply()

    assert actions(result.plan) == {"a": "update", "b": "update"}
    assert world.changes() == ["update a"]


def test_a_change_of_sensitivity_alone_reaches_the_record_and_not_the_provider(world):
    world.write(thing("a", 'secret: "abc"'), thing("b", 'note: "abc"')).apply()

    result = world.write(thing("a", 'secret: "abc"'), thing("b", "note: a.secret")).apply()

    assert world.changes() == [] and actions(result.plan) == {"b": "amend"}  # for its new dependency
    assert world.estate.record("b").attributes["note"] == "(sensitive value)"


def test_sets_pair_by_what_was_configured_and_dynamic_values_keep_their_type(world):
    extra = "extra: {n: 0.1, big: 12345678901234567890123, list: [1, true]}"
    world.write(thing("a", "rule: [{port: 1}, {port: 2}], ports: [3, 4]", extra)).apply()

    assert world.write(thing("a", "rule: [{port: 2}, {port: 1}], ports: [4, 3, 4]", extra)).plan().rows == ()
    (row,) = world.write(thing("a", "rule: [{port: 2}, {port: 5}], ports: [3, 4]", extra)).plan().rows
    proposed = {rule["port"]: rule["id"] for rule in world.calls("plan")[0]["proposed"]["rule"]}
    kept = {rule["port"]: rule["id"] for rule in world.objects()[0]["rule"]}
    assert (row.action, proposed) == ("update", {2: kept[2], 5: None})


@pytest.mark.parametrize("legacy", [False, True])
def test_only_a_legacy_provider_may_plan_other_than_was_configured(world, legacy):
    world.rebuild(legacy=legacy)
    world.on("plan", "a", "lie", size=7)
    estate = world.write(thing("a", "size: 1"))

    if legacy:
        assert estate.plan().rows[0].after["size"] == 7
    else:
        with pytest.raises(DeedError, match="deed/scripted vdev broke its contract when it planned: size"):
            estate.plan()


def test_not_even_a_legacy_provider_may_change_its_plan_after_approval(world):
    world.rebuild(legacy=True)
    estate = world.write(thing("a", "size: 1"))

    said = failure(lambda: estate.apply(review=lambda plan: world.on("plan", "a", "lie", size=7)))

    assert "plans other than was approved: size" in said and world.changes() == []


@pytest.mark.parametrize("legacy", [False, True])
def test_a_result_unlike_the_plan_is_recorded_and_blamed_unless_legacy(world, legacy):
    world.rebuild(legacy=legacy)
    world.on("create", "a", "lie", size=7)
    estate = world.write(thing("a", "size: 1"))

    if legacy:
        estate.apply()
    else:
        assert "deed/scripted vdev broke its contract when it applied: size" in failure(estate.apply)

    record = estate.record("a")
    assert (record.attributes["size"], record.tainted) == (7, not legacy)


def test_a_leftover_unknown_is_an_error_and_is_stored_as_null(world):
    world.on("create", "a", "lie", note=UNKNOWN)

    assert "scripted" in failure(world.write(thing("a")).apply)
    assert world.estate.record("a").attributes["note"] is None


def test_a_failed_creation_is_tainted_and_planned_afresh(world):
    world.on("create", "a", "partial")
    failure(world.write(thing("a")).apply)

    (row,) = world.write(thing("a")).apply().plan.rows

    assert (row.action, row.reason) == ("replace", "failed")
    assert world.calls("plan")[0]["prior"] is None and "private" not in world.calls("plan")[0]
    assert world.changes() == ["delete a", "create a"] and not world.estate.record("a").tainted


@pytest.mark.parametrize(("how", "size"), [("fail", 1), ("partial", 2)])
def test_a_failed_update_keeps_whatever_came_back_and_taints_nothing(world, how, size):
    world.write(thing("a", "size: 1")).apply()
    world.on("update", "a", how)

    failure(world.write(thing("a", "size: 2")).apply)

    record = world.estate.record("a")
    assert (record.attributes["size"], record.tainted) == (size, False)


def test_deletions_follow_recorded_dependencies_and_a_failed_one_holds_its_own(world):
    world.write(thing("a"), thing("b"), thing("c")).apply()
    world.write(thing("a", "$depends_on: [b]"), thing("b", "$depends_on: [c]"), thing("c")).apply()
    assert world.changes() == []
    world.on("delete", "b", "fail")

    failure(world.write("").apply)

    assert world.changes() == ["delete a", "delete b"]
    assert len(world.calls("read")) == 3 + 2  # the two that are left are read again, for side effects
    assert world.estate.edges() == [("b", "c")]


def test_a_dependent_is_deleted_before_its_dependency_is_updated(world):
    world.write(thing("a"), thing("b", "note: a.id")).apply()

    world.write(thing("a", "size: 1")).apply()

    assert world.changes() == ["delete b", "update a"]


def test_creating_first_spreads_down_and_deletes_last(world):
    def spec(zone):
        return thing("a", f'zone: "{zone}"'), thing("b", "zone: a.id", FIRST), thing("c", "note: b.id")

    world.write(*spec(1)).apply()
    world.write(*spec(2)).apply()

    assert world.changes() == ["create a", "create b", "update c", "delete b", "delete a"]


def test_a_recorded_create_before_destroy_delays_a_plain_deletion(world):
    world.write(thing("a", FIRST), thing("b", "note: a.id")).apply()

    world.write(thing("b", 'note: "alone"')).apply()

    assert world.changes() == ["update b", "delete a"]


def test_the_old_object_stays_current_when_its_successor_is_never_made(world):
    world.write(thing("a", FIRST)).apply()
    world.on("create", "a", "fail")

    failure(world.write(thing("a", 'zone: "z"', FIRST)).apply)

    record = world.estate.record("a")
    assert (record.attributes["id"], record.deposed) == (world.objects()[0]["id"], {})


def test_deposed_objects_pile_up_are_read_and_are_deleted_later(world):
    world.write(thing("a", FIRST)).apply()
    world.on("delete", "a", "fail", times=None)
    for zone in "yz":
        with pytest.raises(ApplyFailed):
            world.write(thing("a", f'zone: "{zone}"', FIRST)).apply()
    assert len(world.estate.record("a").deposed) == 2
    world.behave()

    world.write(thing("a", 'zone: "z"', FIRST)).apply()

    # The plan reads all three, and each deletion is followed by a read of the object that must outlive it.
    assert len(world.calls("read")) == 3 + 2 and world.changes() == ["delete a"] * 2
    assert [each["zone"] for each in world.objects()] == ["z"] and world.estate.record("a").deposed == {}


def test_a_failed_read_is_not_a_missing_object(world):
    world.write(thing("a")).apply()
    world.on("read", "a", "fail")
    assert actions(world.estate.plan()) == {"a": "unknown"}

    world.remove("a")
    assert actions(world.estate.plan()) == {"a": "create"}


def test_a_data_source_waits_for_a_pending_change_to_what_it_reads(world):
    lookup = "d: $s.#Data.scripted_thing & {name: a.name}"
    world.write(thing("a", "size: 1"), lookup).apply()

    world.write(thing("a", "size: 2"), lookup).apply()

    assert [call["call"] for call in world.calls("update", "read_data")] == ["update", "read_data"]
    assert world.estate.record("d").attributes["size"] == 2


def test_a_record_is_upgraded_with_its_identity_and_never_downgraded(world):
    world.rebuild(schema_version=0, identity_version=0)
    world.write(thing("a", "capacity: 3")).apply()
    world.rebuild()

    result = world.write(thing("a", "size: 3")).apply()

    assert result.plan.rows == () and len(world.calls("upgrade_identity")) == 1
    record = world.estate.record("a")
    assert (record.schema_version, record.attributes["size"]) == (1, 3)

    world.rebuild(schema_version=0, identity_version=0)
    with pytest.raises(DeedError, match="knows only version 0"):
        world.write(thing("a", "capacity: 3")).plan()


def test_a_move_across_types_asks_the_provider_in_place_of_an_upgrade(world):
    world.write(thing("a")).apply()

    world.write('box: $s.#Resource.scripted_box & {name: "a", $from: "a"}').apply()

    assert [call["call"] for call in world.calls("move", "upgrade")] == ["move"] and world.changes() == []
    assert [(record.address, record.type) for record in world.estate.records()] == [("box", "scripted_box")]
    assert world.estate.plan().rows == ()


@pytest.mark.parametrize("by", ['"a-0000"', '{id: "a-0000"}'])
def test_an_imported_stub_is_read_with_its_private_data_and_then_planned(world, by):
    estate = world.write(thing("a", "size: 2", f"$import: {by}"))
    with pytest.raises(DeedError, match="finds no scripted_thing"):
        estate.plan()
    world.plant("a", size=1)

    estate.apply()

    assert world.calls("read")[-1]["private"] == "import" and world.changes() == ["update a"]


LEASE = 'lease: $s.#Ephemeral.scripted_lease & {name: "lease", renew_seconds: 0.05}'


def test_a_write_only_value_is_sent_each_time_never_kept_and_no_change(world):
    world.write(LEASE, thing("a", "password: lease.value")).apply()

    planned, applied = (
        call["config"]["password"] for call in (world.calls("plan")[0], *world.calls("create"))
    )
    assert planned != applied and applied.startswith("leased-")  # opened once for each phase
    assert len(world.calls("open")) == len(world.calls("close")) == 2
    assert "leased-" not in world.stored() and world.estate.plan().rows == ()


def test_a_lease_is_renewed_while_it_is_used_and_closed_on_failure_too(world):
    world.on("create", "a", "hang")
    world.on("create", "b", "fail")
    estate = world.write(LEASE, thing("a", "password: lease.value"), thing("b", "note: a.id"))

    def release_once_renewed():
        try:
            world.wait_for("create", "a")
            world.wait_for("renew", count=len(world.calls("renew")) + 2)
        finally:
            world.release()

    threading.Thread(target=release_once_renewed).start()
    with pytest.raises(ApplyFailed) as failed:
        estate.apply()

    calls = [call["call"] for call in world.calls("create", "renew", "close")]
    assert calls[calls.index("create") :][1:3] == ["renew", "renew"] and calls[-1] == "close"
    assert failed.value.result.warnings == ()  # the provider refuses stale private data


def test_an_ephemeral_value_may_not_reach_a_record(world):
    with pytest.raises(DeedError, match="ephemeral values may only be used in"):
        world.write(LEASE, thing("a", "secret: lease.value")).plan()


def second_provider(token):
    return (
        f'$t: scripted.#Provider & {{$path: "scripted", directory: "other", token: {token}}}',
        'b: $t.#Resource.scripted_thing & {name: "b"}',
    )


def test_a_provider_is_never_configured_with_an_unknown(world):
    estate = world.write(thing("a"), *second_provider("a.token"))
    assert actions(estate.plan()) == {"a": "create", "b": "deferred"}

    estate.apply()

    assert {call["token"] for call in world.calls() if call["name"] == "b"} == {world.objects()[0]["token"]}
    assert len(world.objects("other")) == 1


def test_a_record_whose_provider_is_gone_uses_its_recorded_configuration(world):
    world.write(*second_provider('"mine"')).apply()

    world.write("", config='token: "default"').apply()

    assert [call["token"] for call in world.calls("read", "delete")] == ["mine", "mine"]
    assert world.objects("other") == []


def test_such_a_record_is_blocked_if_that_configuration_was_ephemeral(world):
    world.write(LEASE, *second_provider("lease.value")).apply()

    with pytest.raises(DeedError, match="held an ephemeral value"):
        world.write("").apply()

    assert world.calls("read", "delete") == [] and "leased-" not in world.stored()


def test_a_function_needs_no_configuration_and_waits_for_unknowns(world):
    estate = world.write(
        thing("a"), 'f: $s.#Function.join & {args: ["-", a.revision, 2]}', thing("b", "note: f.result")
    )

    assert estate.plan().rows[1].after["note"] is UNKNOWN and world.calls("call") == []
    estate.apply()

    assert [call["token"] for call in world.calls("call")] == [None]
    assert estate.record("b").attributes["note"] == "1-2"
