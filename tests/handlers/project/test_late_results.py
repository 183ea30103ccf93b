"""Results of every operation and outcome, handed in after their transaction was closed by another."""

import pytest

pytestmark = pytest.mark.slow_on_postgres

KEEPING = "$lifecycle: create_before_destroy: true"


def web(more=""):
    return f'web: $s.#Resource.scripted_thing & {{name: "web", {more}}}'


def closed_during(project, cloud, call, meanwhile=lambda: None):
    cloud.forget_calls()
    cloud.on(call, "web", "hang")
    with project.start("apply", "--auto-approve") as applying:
        cloud.wait_for(call, "web")
        project.estate.unlock("web", force=True)
        meanwhile()
        cloud.release()
        return applying.communicate()[0]


@pytest.mark.parametrize(
    ("spec", "call", "counts", "left"),
    [
        ("", "delete", "0 added, 0 changed, 1 destroyed", []),
        (web('note: "new"'), "update", "0 added, 1 changed, 0 destroyed", []),
        (web('zone: "b"'), "delete", "0 added, 0 changed, 1 destroyed", ["create"]),
        (web('zone: "b"'), "create", "1 added, 0 changed, 1 destroyed", []),
        (web(f'zone: "b", {KEEPING}'), "create", "1 added, 0 changed, 0 destroyed", ["delete"]),
        (web(f'zone: "b", {KEEPING}'), "delete", "1 added, 0 changed, 1 destroyed", []),
    ],
)
def test_it_is_recorded_counted_and_replayed(project, cloud, spec, call, counts, left):
    cloud.write(web('zone: "a"' if "zone" in spec else ""))
    project.apply()
    cloud.write(spec)

    said = closed_during(project, cloud, call)

    assert f"Resources: {counts}" in said and "Every result is recorded" in said
    assert (project.estate.in_doubt(), [row.action for row in project.estate.plan().rows]) == ([], left)
    project.apply()
    assert len(cloud.objects()) == len(project.addresses()) == bool(spec)
    assert project.estate.replay().verdict == "same"


def test_a_late_deletion_leaves_the_record_of_what_was_made_there_since(project, cloud):
    cloud.write(web())
    project.apply()
    cloud.write("")

    def make_another():
        project.estate.declare_absent("web")
        project.estate.forget("web")
        cloud.write(web())
        project.apply()

    closed_during(project, cloud, "delete", make_another)

    assert [each["id"] for each in cloud.objects()] == [project.attributes("web")["id"]]
    assert project.actions() == {}
