"""A week on AWS, against moto: every revision can be returned to, and only a change by hand is called drift."""

import json
import random
import re

import pytest
from deed import Estate
from support.aws_described import described
from support.aws_week import Week, pretend_aws

pytestmark = pytest.mark.slow

OUTSIDE_DEED = ["drifted", "gone", "refresh", "vanish"]


@pytest.fixture(scope="module")
def week(tofu, tmp_path_factory):
    """Lived through, with what AWS described after each revision and what a strict drift read found."""
    with pretend_aws() as moto:
        week = Week(moto, tofu, tmp_path_factory.mktemp("week"))
        week.revisions, week.described, week.drift = {}, {}, {}
        for day in week.days():
            revision = week.revisions[day] = next(
                each.revision for each in week.estate.log() if each.revision
            )
            week.described[revision] = described(moto)
            week.drift[day] = [row.address for row in week.estate.drift(strict=True).rows]
            if day == "take_over":
                week.generated = week.project.read("main.cue")
        week.outside = {each.revision for each in week.estate.log(actions=OUTSIDE_DEED)}
        yield week


def test_generated_cue_gives_each_thing_one_owner_and_fixes_nothing_generated(week):
    assert len(week.imported.addresses) >= 40 and week.imported.remaining == ()
    assert not re.search(r"\n\t(ingress|egress|route|default_version|ttl):", week.generated)
    assert 'name_prefix: "web-"' in week.generated and not re.search(r'"web-\d', week.generated)
    assert '"10.20.0.0/16"' in week.generated and '"eu-west-1c"' in week.generated


def test_only_the_change_by_hand_is_ever_outside_deed(week):
    assert week.drift == {day: [] for day in week.revisions}
    assert week.outside == {week.revisions["change_by_hand"]}


def test_every_revision_can_be_returned_to_in_any_order(week, subtests):
    revisions = list(week.described)
    assert revisions == [f"r{number}" for number in range(1, 12)]
    # The refactor alone changes nothing real.
    assert len({json.dumps(each, default=str) for each in week.described.values()}) == 10
    random.Random(17).shuffle(revisions)

    for revision in revisions:
        with subtests.test(revision):
            result = week.estate.rollback(revision)
            print(
                revision, result.added, result.changed, result.destroyed, result.plan.warnings, result.notes
            )
            assert described(week.moto) == week.described[revision]
            assert week.project.addresses() == week.project.addresses(at=revision)
            if advised := re.search(r"deed checkout (r\d+)", "".join(result.notes[:1])):
                week.estate.checkout(advised[1], week.project.root, force=True)
                assert week.project.actions() == {}

    assert week.estate.replay().verdict == "same"


def test_an_import_that_no_spec_explains_goes_back_by_its_values(tofu, tmp_path):
    """As every import of release 1.0 is. Its state is as provider 5 wrote it, with no `region`."""
    with pretend_aws() as moto:
        week = Week(moto, tofu, tmp_path)
        week.make_with_tofu()
        state = json.loads(week.state_file.read_text())
        for instance in (each for resource in state["resources"] for each in resource["instances"]):
            instance["attributes"].pop("region", None)
            instance.pop("identity", None), instance.pop("identity_schema_version", None)
        week.state_file.write_text(json.dumps(state))
        then = described(moto)
        week.estate.import_tfstate(week.state_file)
        (elsewhere := tmp_path / "elsewhere").mkdir()
        (elsewhere / "providers.cue").write_text(week.project.read("providers.cue"))
        assert Estate(elsewhere).import_tfstate(week.state_file, generate="main.cue").remaining == ()
        (week.project.root / "main.cue").write_text((elsewhere / "main.cue").read_text())
        for day in (
            week.first_change,
            week.tags_on_everything,
            week.refactor,
            week.replacements,
            week.deletion,
        ):
            day()

        week.estate.rollback("r1")

        assert described(moto) == then
        assert week.estate.plan_rollback("r1").status == "clean"
        assert week.estate.replay().verdict == "same"
