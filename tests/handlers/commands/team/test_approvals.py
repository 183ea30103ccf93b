"""No change is made without its approvals, and the log says whose they were."""

import csv
import io
import json
import sqlite3
from contextlib import closing

import pytest
from deed.cli.main import all_commands
from deed.domain import events as ev
from deed.domain.events.team import Membership
from deed.domain.state.working_state import WorkingState
from support.manual import fences, page
from support.project import pet
from support.team import Crew

on_sqlite = pytest.mark.sqlite_only


def revision(crew):
    return crew.dee.deed("verify", "--json").json["revision"]


def test_propose_approve_apply_and_the_audit_names_everyone(crew, tmp_path):
    crew.write(2)
    proposal = crew.ci.propose("plan", "--for", "cai", "--reason", "Longer")

    refusal = crew.ci.deed("apply", proposal, code=5).err
    assert "0 of the 1 approval that" in refusal and f"bob can give one: deed approve {proposal}" in refusal
    assert "pet (random_pet) must be replaced" in crew.bob.deed("show", proposal).out
    assert "waiting, with 0 of 1 approval" in crew.bob.deed("proposals").out
    crew.bob.deed("approve", proposal[:6])
    crew.ci.deed("apply", proposal)

    dee = crew.dee
    assert dee.deed("proposals", "--json").json == []
    assert "carried out already" in crew.ci.deed("apply", proposal, code=3).err
    for arguments in (["log", "--by", "cai"], ["blame", "pet", "length"]):
        assert "for cai, approved by bob" in dee.deed(*arguments).out
    assert "Approved by:   bob" in dee.deed("show", "r2").out
    rows = csv.DictReader(io.StringIO(dee.deed("log", "--csv", "--action", "replace").out))
    fed = json.loads(dee.deed("log", "--jsonl", "--action", "replace").out)
    assert [(row["actor"], row["co_author"], row["approved_by"]) for row in rows] == [("ci", "cai", "bob")]
    assert (fed["planned_by"], fed["approved_by"]) == ("ci", ["bob"])
    dee.deed("export", tmp_path / "audit.db")
    with closing(sqlite3.connect(tmp_path / "audit.db")) as exported:
        assert exported.execute("SELECT approved_by FROM transactions WHERE revision = 'r2'").fetchone() == (
            '["bob"]',
        )
    assert "cai is a member with approve" in dee.deed("log").out
    dee.deed("verify")
    dee.deed("replay", "--all")


@on_sqlite
def test_approvals_that_do_not_count(crew):
    crew.write(2).ann.deed("team", "require", "--approvals", "2")
    own, for_cai, other = crew.bob.propose(), crew.dee.propose("plan", "--for", "CAI"), crew.dee.propose()

    assert "cannot approve their own plan" in crew.bob.deed("approve", own, code=5).err
    assert "cannot approve their own plan" in crew.cai.deed("approve", for_cai, code=5).err
    assert "needs the role approve" in crew.ci.deed("approve", other, code=5).err
    assert "eve is not in the team" in crew.eve.deed("approve", other, code=5).err
    assert "this key is bob's, and not cai's" in crew.bob.deed("approve", other, "--actor", "cai", code=5).err
    crew.bob.deed("approve", other)
    assert "each member counts once" in crew.bob.deed("approve", other, code=5).err
    crew.cai.deed("approve", own)
    assert "1 of the 2" in crew.ci.deed("apply", other, code=5).err
    crew.cai.deed("approve", other)
    assert "needs the role apply" in crew.bob.deed("apply", other, code=5).err

    crew.ann.deed("team", "remove", "cai")
    assert "that of cai no longer counts" in crew.ci.deed("apply", other, code=5).err
    crew.ann.deed("team", "add", "cai", crew.cai.id, "--role", "approve", "--break-glass", "Back again")
    assert "1 of the 2" in crew.ci.deed("apply", other, code=5).err
    assert revision(crew) == "r1"


@on_sqlite
def test_a_rejection_blocks_until_it_is_taken_back_and_a_rival_goes_stale(crew):
    crew.write(2)
    proposal, rival = crew.approved(), crew.dee.propose()
    crew.cai.deed("reject", proposal, "--reason", "Not today")

    assert "cai has rejected" in crew.ci.deed("apply", proposal, code=5).err
    assert "Not today" in crew.dee.deed("show", proposal).out
    crew.cai.deed("approve", proposal)
    crew.ci.deed("apply", proposal)

    assert [(each["id"], each["status"]) for each in crew.bob.deed("proposals", "--json").json] == [
        (rival, "stale")
    ]
    assert "pet was changed by ci in r2" in crew.bob.deed("approve", rival, code=3).err


@pytest.mark.slow_on_postgres
def test_a_rollback_and_a_revert_are_proposed_too(crew):
    crew.write(2, f"extra: {pet()}")
    crew.ci.deed("apply", crew.approved())
    crew.ann.deed("state", "mv", "pet", "moved")
    crew.ann.deed("state", "rm", "password")

    crew.ci.deed("apply", crew.approved("rollback", "r1"))
    assert crew.dee.deed("state", "list").out.split() == ["password", "pet"]
    assert crew.dee.deed("show", "r5", "--json").json["kind"] == "rollback"
    crew.write(1).dee.deed("plan")

    crew.ci.deed("apply", crew.approved("revert", "r5"))
    assert crew.dee.deed("state", "list").out.split() == ["extra", "moved"]
    crew.dee.deed("replay", "--all")
    crew.dee.deed("verify")


def test_a_plan_that_would_redo_a_proposed_rollback_gives_the_proposals_reason(crew):
    crew.write(2).ci.deed("apply", crew.approved())
    crew.ci.deed("apply", crew.approved("rollback", "r1", "--reason", "Too long"))

    assert "with the rollback r3 (Too long): pet" in crew.dee.deed("plan", code=2).out


def test_a_proposed_rollback_can_reuse_an_object_and_lift_a_taint(crew):
    first = crew.ann.deed("state", "show", "pet", "--json").json["attributes"]
    crew.write(2).ci.deed("apply", crew.approved())
    crew.ann.deed("state", "taint", "password")

    said = crew.ci.deed("apply", crew.approved("rollback", "r1", "--reuse", "pet")).out

    assert "deed checkout r4 . --force" in said
    assert crew.ann.deed("state", "show", "pet", "--json").json["attributes"] == first
    crew.write(1).dee.deed("plan")
    crew.dee.deed("replay", "--all")


# Every command is in one of these, so a new one fails until someone has decided which.
NEEDS_APPROVALS = {
    "apply": ["--auto-approve"],
    "destroy": ["--auto-approve"],
    "rollback": ["r0", "--auto-approve"],
    "revert": ["r1", "--auto-approve"],
}
NEEDS_AN_ADMIN = {
    "import": ["number", "AAAAAA"],
    "drift": ["--accept", "--reason", "x"],
    "recover": ["--absent"],
    "state mv": ["pet", "other"],
    "state rm": ["pet"],
    "state taint": ["pet"],
    "state untaint": ["password"],
    "state import-tfstate": ["STATE"],
    "key rotate": [],
    "key wrap": [],
    "key erase": ["--auto-approve"],
    "team add": ["eve", "EVE", "--role", "read"],
    "team remove": ["dee"],
    "team require": ["--approvals", "2"],
    "rollback": ["r0", "--records-only", "--auto-approve"],
}
CHANGES_NO_RECORD = {
    *("init", "validate", "eval", "schema", "plan", "diff", "why", "output", "serve"),
    *("state list", "state show", "state query", "state graph", "state dependents", "state export-tfstate"),
    *("log", "show", "blame", "export", "checkout", "replay", "verify", "rebuild", "backup", "key show"),
    *("locks", "lock", "unlock", "proposals", "approve", "reject", "checkpoint", "prove"),
    *("team id", "team init", "team list", "team rekey"),
    "restore",  # it only adds commits that pass verification
}
STATE = {
    "version": 4,
    "resources": [
        {
            "mode": "managed",
            "type": "random_pet",
            "name": "old",
            "provider": 'provider["registry.opentofu.org/hashicorp/random"]',
            "instances": [{"schema_version": 0, "attributes": {"id": "a-b", "length": 2, "separator": "-"}}],
        }
    ],
}


@on_sqlite
def test_every_command_that_can_change_an_object_or_a_record_is_covered(crew, monkeypatch):
    assert {" ".join(each.words) for each in all_commands().table} == {
        *NEEDS_APPROVALS,
        *NEEDS_AN_ADMIN,
        *CHANGES_NO_RECORD,
    }
    crew.ann.deed("state", "taint", "password")
    crew.write(2, "number: $random.#Resource.random_id & {byte_length: 4}")
    (crew.home / "old.tfstate").write_text(json.dumps(STATE))
    monkeypatch.setenv("DEED_NEW_PASSPHRASE", "for recovery")
    crew.ci.deed("plan", "--out", crew.home / "p.plan", code=2)
    words = {"STATE": crew.home / "old.tfstate", "EVE": crew.eve.id}

    for person in (crew.ci, crew.ann):
        for name, arguments in (*NEEDS_APPROVALS.items(), ("apply", [crew.home / "p.plan"])):
            said = person.deed(name, *arguments, code=5).err
            assert "needs 1 approval" in said and "bob or cai can give one" in said, name
    for name, arguments in NEEDS_AN_ADMIN.items():
        refused = crew.ci.deed(*name.split(), *(words.get(each, each) for each in arguments), code=None)
        assert refused.code in (1, 5) and "needs the role admin" in refused.err, (name, refused.text)

    assert revision(crew) == "r2"


@on_sqlite
def test_an_apply_with_nothing_to_do_needs_nobody(crew):
    assert "0 added" in crew.ci.deed("apply").out
    assert crew.dee.deed("plan", "--propose", "--json").json["proposal"] is None


@on_sqlite
def test_one_admin_alone_cannot_grant_approve_or_lower_the_rule(crew):
    ann, grant = crew.ann, ("team", "add", "eve", crew.eve.id, "--role", "approve")

    assert "granting approve needs 1 approval" in ann.deed(*grant, code=5).err
    assert "granting approve" in ann.deed("team", "add", "bob", crew.eve.id, "--role", "approve", code=5).err
    assert "lowering the rule needs" in ann.deed("team", "require", "--approvals", "0", code=5).err
    assert "could never be given" in ann.deed("team", "require", "--approvals", "3", code=5).err

    proposal = ann.deed(*grant, "--propose", "--json").json["proposal"]
    ann.deed("apply", proposal, code=5)
    assert "eve is a member with approve" in crew.bob.deed("show", proposal).out
    crew.bob.deed("approve", proposal)
    assert "needs the role admin" in crew.ci.deed("apply", proposal, code=5).err
    ann.deed("apply", proposal)
    crew.eve.deed("state", "show", "password")
    ann.deed("team", "remove", "eve")
    assert "has been carried out" in ann.deed("apply", proposal, code=5).err


@on_sqlite
def test_only_an_admin_breaks_glass_and_it_stands_out(crew):
    crew.write(2)
    urgent = ("apply", "--auto-approve", "--break-glass", "Outage 7")

    assert "may not break glass" in crew.ci.deed(*urgent, code=5).err
    crew.ann.deed(*urgent)

    for arguments in (["log"], ["show", "r2"], ["blame", "pet", "length"]):
        said = crew.dee.deed(*arguments).out
        assert "BREAK-GLASS" in said and "Outage 7" in said
    assert "broke glass: Outage 7" in crew.dee.deed("verify").out


@on_sqlite
def test_a_policy_asks_for_approvals_and_cannot_be_taken_out_without_them(crew):
    policy = "two: pravo.#Policy & {rule: approvals: min: 2}"
    crew.ann.deed("team", "require", "--approvals", "0", "--break-glass", "Setting up")
    crew.write(2, policy)
    assert "needs 2 approvals" in crew.ci.deed("apply", "--auto-approve", code=5).err
    proposal = crew.approved()
    assert "1 of the 2" in crew.ci.deed("apply", proposal, code=5).err
    crew.cai.deed("approve", proposal)
    crew.ci.deed("apply", proposal)

    for length in (2, 3):
        assert "needs 2 approvals" in crew.write(length).ci.deed("apply", "--auto-approve", code=5).err
    assert "needs 2 approvals" in crew.ci.deed("destroy", "--auto-approve", code=5).err


@on_sqlite
def test_without_a_team_such_a_policy_refuses(project):
    project.write(f"a: {pet()}\ntwo: pravo.#Policy & {{rule: approvals: min: 2}}")

    assert "has no team" in project.deed("apply", "--auto-approve", code=5).err
    assert "has no team" in project.deed("plan", "--propose", code=1).err


def change(kind, address="pet"):
    def events(txn, store):
        state = WorkingState(txn, store.prior_state().records)
        return [ev.LocksTaken(txn=txn, writes=(address,), reads=()), state.put(kind, state.records[address])]

    return events


def approval(proposal, digest=None):
    def events(txn, store):
        named = digest or store.team_state.proposal(proposal).digest
        return [ev.Reviewed(txn=txn, proposal=proposal, digest=named, verdict="approve")]

    return events


def joining(person):
    member = Membership(change="member", name=person.name, identity=person.id, roles=("admin",))
    return lambda txn, store: [ev.TeamChanged(txn=txn, to=member)]


FORGERIES = {
    "it was not proposed": lambda crew, p: (crew.ci, "apply", change(ev.Updated), {}),
    "0 of the 1 approval that": lambda crew, p: (
        crew.ci,
        "apply",
        change(ev.Created),
        {"plan": crew.dee.propose()},
    ),
    "does not list the update of password": lambda crew, p: (
        crew.ci,
        "apply",
        change(ev.Updated, "password"),
        {"plan": p},
    ),
    "does not list the create of pet": lambda crew, p: (
        crew.ci.deed("apply", p) and crew.ci,
        "apply",
        change(ev.Created),
        {"plan": p},
    ),
    "may change only records": lambda crew, p: (crew.ann, "move", change(ev.Updated), {}),
    "changed pet with no authority": lambda crew, p: (
        crew.dee,
        "recover",
        change(ev.Updated),
        {"results_of": p},
    ),
    "cannot approve their own": lambda crew, p: (crew.dee, "review", approval(p), {}),
    "needs the role approve": lambda crew, p: (crew.ci, "review", approval(p), {}),
    "reviewed another plan": lambda crew, p: (crew.cai, "review", approval(p, "0" * 64), {}),
    "may not change the team": lambda crew, p: (crew.bob, "team", joining(crew.eve), {}),
    "cai is not in the team": lambda crew, p: (
        crew.ann.deed("team", "remove", "cai") and crew.cai,
        "review",
        approval(p),
        {},
    ),
}


@on_sqlite
@pytest.mark.parametrize("problem", FORGERIES)
def test_events_appended_by_hand_fail_verification_and_stop_every_writer(crew: Crew, problem):
    forger, kind, events, fields = FORGERIES[problem](crew, crew.write(2).approved())

    with forger.changed_copy_of_deed() as append:
        append(kind, events, **fields)

    assert problem in crew.dee.deed("verify", code=7).err
    assert problem in crew.ann.deed("key", "rotate", code=7).err
    crew.dee.deed("log")


@on_sqlite
def test_the_manuals_policy_asks_for_more_only_of_a_plan_that_destroys(crew):
    (policy,) = (text for info, text in fences(page("team.md")) if info == "cue")

    def needed(length):
        return (
            crew.write(length, policy + f"more: {pet()}")
            .dee.deed("plan", "--json", code=2)
            .json["approvals_needed"]
        )

    assert (needed(1), needed(2)) == (1, 2)
