"""`$depends_on`, `$lifecycle`, `$from`, `$import` and `$settings`, through real plans and applies."""

import pytest
from deed.domain.errors import DeedError


def thing(name, more=""):
    return f'$s.#Resource.scripted_thing & {{name: "{name}", {more}}}'


def changes(cloud):
    return [(call["call"], call["name"]) for call in cloud.calls("create", "update", "delete")]


def test_depends_on_a_container_orders_creation_and_deletion(project, cloud):
    cloud.write(f"last: {thing('last', '$depends_on: [group]')}\ngroup: {{a: {thing('a')}, b: {thing('b')}}}")

    project.apply()
    project.estate.destroy()

    assert changes(cloud)[2:4] == [("create", "last"), ("delete", "last")]


def test_create_before_destroy_removes_the_old_object_last(project, cloud):
    def write(name):
        reader = thing("reader", "note: web.id")
        cloud.write(f"web: {thing(name, '$lifecycle: create_before_destroy: true')}\nreader: {reader}")

    write("old")
    project.apply()
    write("new")
    project.apply()

    assert changes(cloud)[2:] == [("create", "new"), ("update", "reader"), ("delete", "old")]


@pytest.mark.parametrize("command", [["destroy"], ["apply", "--replace", "db"]])
def test_prevent_destroy_refuses_replacing_and_destroying(project, cloud, command):
    cloud.write(f"db: {thing('db', '$lifecycle: prevent_destroy: true')}")
    project.apply()

    ran = project.deed(*command, "--auto-approve")

    assert ran.code != 0 and "prevent_destroy" in ran.text
    assert changes(cloud) == [("create", "db")]


@pytest.mark.parametrize(("ignored", "action"), [("size", {}), ("*", {}), ("note", {"web": "update"})])
def test_ignore_changes_keeps_prior_values(project, cloud, ignored, action):
    lifecycle = f'$lifecycle: ignore_changes: ["{ignored}"]'
    cloud.write(f"web: {thing('web', f'size: 1, {lifecycle}')}")
    project.apply()

    cloud.write(f"web: {thing('web', f'size: 2, {lifecycle}')}")

    assert project.actions() == action


@pytest.mark.parametrize(("trigger", "action"), [("a", "replace"), ("a.size", "replace"), ("a.zone", None)])
def test_replace_triggered_by_a_node_or_one_attribute(project, cloud, trigger, action):
    follower = thing("b", f"$lifecycle: replace_triggered_by: [{trigger}]")
    cloud.write(f"a: {thing('a', 'size: 1')}\nb: {follower}")
    project.apply()

    cloud.write(f"a: {thing('a', 'size: 2')}\nb: {follower}")

    assert project.actions().get("b") == action


def test_a_refresh_age_spares_a_read_and_a_resources_own_beats_the_default(project, cloud):
    always = '$lifecycle: refresh: "always"'
    cloud.write(f'$settings: refresh: "1h"\nspared: {thing("spared")}\nread: {thing("read", always)}')
    project.apply()

    project.estate.plan()

    assert [call["name"] for call in cloud.calls("read")] == ["read"]


def test_a_resource_past_its_refresh_age_is_read(project, cloud):
    age = '$lifecycle: refresh: "0ms"'
    cloud.write(f'$settings: refresh: "never"\nspared: {thing("spared")}\nstale: {thing("stale", age)}')
    project.apply()

    project.estate.plan()

    assert [call["name"] for call in cloud.calls("read")] == ["stale"]


def test_from_moves_a_record_and_is_harmless_afterwards(project, cloud):
    cloud.write(f"old: {thing('web')}")
    project.apply()
    cloud.write("new: " + thing("web", '$from: "old"'))

    assert project.actions() == {"new": "move"}
    assert project.addresses() == ["old"]
    project.apply()

    assert (project.addresses(), project.actions()) == (["new"], {})
    assert changes(cloud) == [("create", "web")]


@pytest.mark.parametrize(
    "body",
    [
        "b: " + thing("b", '$from: "a"'),
        f"b: {thing('b')}\n" + 'c: $s.#Data.scripted_thing & {name: "b", $from: "a"}',
    ],
    ids=["both recorded", "mode differs"],
)
def test_a_move_that_cannot_be_made_is_refused(project, cloud, body):
    cloud.write(f"a: {thing('a')}\nb: {thing('b')}")
    project.apply()
    cloud.write(body)

    with pytest.raises(DeedError, match=r"\ba\b"):
        project.apply()

    assert project.addresses() == ["a", "b"]


@pytest.mark.parametrize("form", ['"ID"', '{id: "ID"}'])
def test_import_by_id_or_identity_may_update_and_is_ignored_once_recorded(project, cloud, form):
    planted = cloud.plant("web", size=1)
    cloud.write(f"web: {thing('web', 'size: 2, $import: ' + form.replace('ID', planted))}")

    project.apply()

    assert project.attributes("web")["id"] == planted
    assert changes(cloud) == [("update", "web")]
    assert project.actions() == {}


def test_from_on_a_provider_relabels_its_records_and_touches_no_object(project, cloud):
    cloud.write("web: " + thing("web"))
    project.apply()
    forked = cloud.spec("web: " + thing("web"), config='$from: "deed/scripted"')
    (project.root / "main.cue").write_text(forked.replace("providers/deed/", "providers/fork/"))
    cloud.forget_calls()

    assert project.actions(project.apply().plan) == {"web": "amend"}

    assert project.estate.record("web").provider == "registry.opentofu.org/fork/scripted"
    assert cloud.calls("create", "update", "delete", "move") == []
    assert (project.estate.plan().status, project.estate.replay().verdict) == ("clean", "same")
