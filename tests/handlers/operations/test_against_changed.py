"""`--against changed` reads what a change rests on, and says that it left the rest unread."""

import pytest
from deed import InvalidCommand
from support.scripted import thing

pytestmark = pytest.mark.sqlite_only


def estate(size=1, without=""):
    """`net` is under `host`, which is under `app`; `dns` reads `app`; `other` has nothing to do with them."""
    lines = {
        "net": thing("net"),
        "host": thing("host", "zone: net.id"),
        "app": thing("app", f"size: {size}, tags: on: host.note"),
        "dns": thing("dns", "size: app.size"),
        "other": thing("other"),
    }
    return "\n".join(f"{address}: {text}" for address, text in lines.items() if address != without)


@pytest.fixture
def applied(project, cloud, monkeypatch):
    cloud.publish(monkeypatch)
    cloud.write(estate())
    project.apply()
    cloud.forget_calls()
    return project


def read(cloud):
    names = sorted({call["name"] for call in cloud.calls("read")})
    cloud.forget_calls()
    return names


def test_nothing_is_read_when_nothing_changed(applied, cloud):
    said = applied.deed("plan", "--against", "changed", code=0).out

    assert read(cloud) == []
    assert "0 read, 0 listed, 5 not read (last read up to" in said


def test_an_edit_reads_the_resource_all_that_it_depends_on_and_what_changes_with_it(applied, cloud):
    cloud.write(estate(size=2))

    plan = applied.estate.plan(against="changed")

    assert read(cloud) == ["app", "dns", "host", "net"]
    assert applied.actions(plan) == applied.actions() == {"app": "update", "dns": "update"}
    assert (plan.against, plan.stats.refreshed, plan.stats.not_read) == ("changed", 4, 1)


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("by_hand", ["edited", "removed"])
def test_a_dependency_that_changed_by_hand_gives_the_plan_that_reading_everything_does(
    applied, cloud, by_hand, saved
):
    cloud.edit("host", note="by hand") if by_hand == "edited" else cloud.remove("net")
    cloud.write(estate(size=2))
    whole = applied.actions(applied.estate.plan(record=False))

    if saved:
        applied.deed("plan", "--against", "changed", "--out", applied.root / "plan", code=2)
        applied.deed("apply", applied.root / "plan", code=0)
    else:
        assert applied.actions(applied.apply(against="changed").plan) == whole

    (host,) = (each for each in cloud.objects() if each["name"] == "host")
    assert applied.attributes("app")["tags"] == {"on": host["note"]}
    assert applied.actions() == {}
    applied.deed("replay", "--all", code=0)


def test_what_last_had_drift_is_read(applied, cloud):
    cloud.edit("other", size=7)
    assert applied.actions(applied.estate.plan(against="changed")) == {}
    applied.estate.drift()
    cloud.forget_calls()

    assert applied.actions(applied.apply(against="changed").plan) == {"other": "update"}
    assert read(cloud) == ["other"]
    applied.deed("replay", "--all", code=0)


def test_what_is_deleted_or_replaced_is_read(applied, cloud):
    cloud.write(estate(without="other"))
    assert applied.actions(applied.estate.plan(against="changed", replace=["dns"])) == {
        "dns": "replace",
        "other": "delete",
    }
    assert read(cloud) == ["app", "dns", "host", "net", "other"]


def test_other_provider_settings_read_all_of_that_providers_resources(applied, cloud):
    cloud.write(estate(), config='token: "another"')
    assert applied.estate.plan(against="changed").stats.not_read == 0


def test_deed_toml_makes_it_the_default_but_not_for_going_back_drift_or_destroy(applied, cloud):
    applied.put({"deed.toml": 'against = "changed"\n' + applied.read("deed.toml")})
    cloud.write(estate(size=2))

    def unread(*arguments):
        return applied.deed(*arguments, "--json").json["stats"]["not_read"]

    assert unread("plan") == 1
    assert unread("plan", "--against", "refreshed") == unread("plan", "--refresh=true") == 0
    assert (
        unread("plan", "--destroy")
        == unread("plan", "--capture", applied.root / "capture")
        == unread("drift")
        == 0
    )
    assert applied.apply().plan.stats.not_read == 1
    assert applied.estate.rollback("r1").plan.stats.not_read == 0


def test_a_capture_cannot_be_of_a_part(applied):
    with pytest.raises(InvalidCommand, match="holds every resource"):
        applied.estate.plan(against="changed", capture=applied.root / "capture")
