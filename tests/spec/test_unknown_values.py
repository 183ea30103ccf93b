"""What is not known at plan never gives way to a default, and never hides a resource."""

from deed.domain.values.value import UNKNOWN
from support.project import file, pet

COUNT = 'n: $random.#Resource.random_integer & {min: 2, max: 2, keepers: round: "ROUND"}\n'
FILES = 'files: {for i in [0, 1, 2] if i < n.result {"f\\(i)": ' + file("f\\(i).txt", "x") + "}}\n"


def test_a_default_does_not_stand_in_for_an_unknown(project):
    project.write(f"a: {pet()}\nb: " + pet('prefix: *"\\(a.id)" | "x"'))

    row = next(row for row in project.estate.plan().rows if row.address == "b")
    project.apply()

    assert row.after["prefix"] is UNKNOWN
    assert project.attributes("b")["prefix"] == project.attributes("a")["id"]


def test_a_read_with_an_unknown_input_waits_for_apply(project):
    body = (
        f"p: {pet()}\nf: {file('f.txt', '<p.id>')}\nd: $local.#Data.local_file & {{filename: f.filename}}\n"
    )
    project.write(body + "o: pravo.#Output & {value: d.content}")

    assert project.actions()["d"] == "read"
    assert project.apply().outputs == {"o": project.attributes("p")["id"]}


def test_resources_behind_an_unknown_are_deferred_to_a_further_round_that_is_approved_again(project):
    project.write(COUNT + FILES)
    rounds = []

    assert "files is deferred" in project.deed("plan", code=2).out
    project.apply(approve=lambda plan: rounds.append(project.actions(plan)) or True)

    assert rounds == [{"n": "create"}, {"files.f0": "create", "files.f1": "create"}]
    assert project.estate.plan().status == "clean"


def test_records_under_an_undecided_struct_are_never_planned_for_deletion(project):
    project.apply(COUNT + FILES + f"reader: {file('r.txt', '<files.f0.id>')}")

    project.write(COUNT.replace("ROUND", "2") + FILES + f"reader: {file('r.txt', '<files.f0.id>')}")
    plan = project.estate.plan()

    assert "files" in plan.undecided
    assert "delete" not in project.actions(plan).values()
    assert project.apply().destroyed == 1  # the number alone is replaced
    assert project.addresses() == ["files.f0", "files.f1", "n", "reader"]


def test_a_further_round_deletes_what_is_no_longer_declared(project):
    project.apply(COUNT + FILES)

    project.apply(COUNT.replace("2", "1") + FILES)

    assert (project.has("f0.txt"), project.has("f1.txt")) == (True, False)


def test_a_further_round_is_judged_by_policies(project):
    rule = project.root.parent / f"{project.root.name}-rule.cue"
    rule.write_text('changes: [...{type: !="local_file"}]')
    project.write(COUNT + FILES)

    ran = project.deed("apply", "--auto-approve", "--policy", rule, code=5)

    assert "files.f0" in ran.text
    assert project.addresses() == ["n"]


def test_a_saved_plan_does_its_own_rows_and_lists_the_rest(project):
    project.write(COUNT + FILES)
    project.deed("plan", "--out", project.root / "saved.plan", code=2)

    ran = project.deed("apply", project.root / "saved.plan", code=2)

    assert "files" in ran.text
    assert project.addresses() == ["n"]


def test_a_condition_on_env_is_decided_within_the_plan(project, monkeypatch):
    project.write(f'e: pravo.#Env & {{name: "STAGE"}}\nif e.value == "prod" {{p: {pet()}}}')
    monkeypatch.setenv("STAGE", "prod")

    plan = project.estate.plan()

    assert (project.actions(plan), plan.undecided) == ({"p": "create"}, ())
