"""Whatever ends a later round, the command still says what the earlier ones did."""

import pytest
from deed import ApplyFailed, Declined, Refused
from support.project import file, pet

pytestmark = pytest.mark.slow_on_postgres


def two_rounds(name="<w>.txt"):
    return f"pet: {pet()}\ncards: {{for w in [pet.id] {{(w): {file(name, 'x')}}}}}"


def test_declining_the_second_round(project):
    answers = iter([True, False])
    with pytest.raises(Declined) as declined:
        project.apply(two_rounds(), approve=lambda plan: next(answers))

    assert (declined.value.applied.added, declined.value.applied.revision) == (1, "r1")
    assert declined.value.hint == "Earlier rounds are applied (1 added, 0 changed, 0 destroyed), up to r1."


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_policy_that_refuses_the_second_round(project, flags):
    project.write(f'{two_rounds()}\np: pravo.#Policy & {{rule: changes: [...{{type: "random_pet"}}]}}')

    refused = project.deed("apply", "--auto-approve", *flags, code=5)

    assert "Nothing was" not in refused.text
    if flags:
        assert (refused.json["result"]["added"], refused.json["result"]["revision"]) == (1, "r1")
    else:
        assert refused.out.splitlines()[-1].startswith("Apply stopped. Resources: 1 added, 0 changed")


def test_a_failure_in_the_second_round(project):
    with pytest.raises(ApplyFailed) as failed:
        project.apply(two_rounds("main.cue/<w>"))

    assert (failed.value.result.added, failed.value.result.revision) == (1, "r1")


def test_a_rollback_that_is_refused_in_its_second_round(project):
    project.apply(two_rounds())
    project.apply(
        'p: pravo.#Policy & {rule: changes: [...{action: string, if action == "create" {type: "random_pet"}}]}'
    )

    with pytest.raises(Refused) as refused:
        project.estate.rollback("r2")

    assert (refused.value.applied.added, refused.value.applied.revision) == (1, "r4")
    assert "Nothing was" not in str(refused.value)
