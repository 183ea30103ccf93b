"""Each member opens values with a key of their own, and one who is removed opens and writes nothing more."""

import base64
import json
import shutil

import psycopg
import pytest
from deed import KeyUnavailable
from deed.handlers.project.session import Session
from deed.store.keyring import key_id_of
from support.project import pet
from support.scripted import Scripted
from support.team import Crew

on_sqlite = pytest.mark.sqlite_only


def keys_of(person):
    with person.acting(), Session(person.root) as session:
        store = session.open_existing()
        return {key for key in store.state.keys() if store.keyring.opens(key)}  # noqa: SIM118


def sealed_after(person, link):
    with person.acting(), Session(person.root) as session:
        log = session.open_existing().log
        events = (entry.event for commit in log.commits(log.position_at(link)) for entry in commit.entries)
        return {key_id_of(each.payload.token) for each in events if each.payload}


def test_a_removed_member_opens_nothing_new_and_their_stale_clone_writes_nothing(crew, monkeypatch):
    monkeypatch.setenv("DEED_NEW_PASSPHRASE", "known to all")
    crew.ann.deed("key", "wrap")
    monkeypatch.setenv("DEED_PASSPHRASE", "known to all")
    crew.eve.deed("state", "show", "password")
    shutil.copy(crew.ann.root / ".deed/key", crew.home / "old.key")
    ever_held = keys_of(crew.cai)

    said = crew.ann.deed("team", "remove", "cai").out
    link = crew.ann.deed("verify", "--json").json["link"]
    crew.write(2).ci.deed("apply", crew.approved())

    assert "keeps whatever they could read" in said and said.endswith("replace them:\n  password\n")
    written_with = sealed_after(crew.ann, link)
    assert written_with and written_with.isdisjoint(ever_held)
    monkeypatch.setenv("DEED_KEY_FILE", str(crew.home / "old.key"))
    assert keys_of(crew.cai) == keys_of(crew.eve) == set()
    head = crew.ann.deed("verify", "--json").json["head"]
    for arguments in (["plan"], ["drift"], ["apply", "--auto-approve"], ["lock", "pet", "--reason", "x"]):
        assert "cai is not in the team" in crew.cai.deed(*arguments, code=None).err
    assert crew.ann.deed("verify", "--json").json["head"] == head


def test_a_stranger_who_gave_no_name_is_told_that_it_is_the_key_that_counts(crew):
    crew.eve.variables["DEED_ACTOR"] = ""

    said = crew.eve.deed("lock", "pet", "--reason", "x", code=5).err

    assert "your signing key is not in the team" in said
    assert "ann can add" in said and "DEED_CONFIG_DIR" in said


@pytest.mark.slow_on_postgres
def test_an_estate_with_a_passphrase_and_trusted_signers_becomes_a_team(tmp_path, monkeypatch, store):
    crew = Crew(tmp_path)
    ann, bob = crew.ann, crew.bob
    signing_key = ann.deed("key", "show", "--json").json["signing_key"]
    place = 'store = "../log.db"\n' * (store == "sqlite")
    (ann.root / "deed.toml").write_text(f'{place}[[trusted_signers]]\nactor = "ann"\nkey = "{signing_key}"\n')
    monkeypatch.setenv("DEED_PASSPHRASE", "the old one")
    crew.write(1).ann.deed("apply", "--auto-approve")
    crew.share()

    ann.deed("team", "init")
    ann.deed("team", "add", "bob", bob.id, "--role", "apply")

    assert "does not pin it" in bob.deed("apply", "--auto-approve", code=7).err
    crew.write(2)
    assert keys_of(crew.eve) == set()
    monkeypatch.delenv("DEED_PASSPHRASE")
    bob.variables["DEED_ACTOR"] = ""  # his key says who he is
    bob.deed("apply", "--auto-approve")
    bob.deed("rollback", "r1", "--auto-approve")
    assert [each["actor"] for each in ann.deed("log", "--kind", "apply", "--json").json] == ["bob", "ann"]
    bob.deed("replay", "--all")
    bob.deed("verify")


@on_sqlite
def test_a_team_that_somebody_else_started_is_not_believed(crew):
    settings = crew.bob.root / "deed.toml"
    pinned = crew.ann.deed("team", "list", "--json").json["founder"]
    settings.write_text(settings.read_text().replace(pinned, "ed25519:another"))

    assert "pins ed25519:another" in crew.bob.deed("verify", code=7).err
    assert "pins ed25519:another" in crew.bob.deed("plan", code=1).err


@on_sqlite
def test_what_is_refused_of_members(crew):
    ann, eve = crew.ann, crew.eve.id

    for arguments, code, said in [
        (["add", "bobby", crew.bob.id, "--role", "read"], 5, "is bob's already"),
        (["add", "eve", eve[:-6] + "AAAAAA", "--role", "read"], 1, "mistyped"),
        (["add", "eve", eve, "--role", "aprove"], 1, "Did you mean approve?"),
        (["add", "eve", eve], 1, "needs at least one --role"),
        (["add", "e\x1b[2Jve", eve, "--role", "read"], 1, "cannot be a member's name"),
        (["add", "ann", ann.id, "--role", "read"], 5, "ann is the last admin"),
        (["remove", "ann"], 5, "ann is the last admin"),
        (["remove", "bobb"], 5, "Did you mean bob?"),
        (["init"], 5, "has a team already"),
    ]:
        assert said in ann.deed("team", *arguments, code=code).err
    assert "needs the role apply or admin" in crew.dee.deed("lock", "pet", "--reason", "x", code=5).err


@on_sqlite
def test_a_member_replaces_their_own_key(crew):
    crew.bob.deed("team", "rekey", crew.eve.id)
    crew.eve.variables["DEED_ACTOR"] = "bob"

    assert keys_of(crew.bob) == set() and keys_of(crew.eve) == keys_of(crew.ann)
    crew.eve.deed("approve", crew.write(2).dee.propose())
    crew.dee.deed("verify")


@pytest.mark.slow_on_postgres
def test_a_backup_carries_the_wrapped_keys_and_an_erased_one_is_gone(crew, monkeypatch):
    first = crew.ann.deed("key", "show", "--json").json["older"][0]
    crew.ann.deed("key", "erase", "--auto-approve")
    crew.dee.deed("backup", crew.home / "backup.db")
    monkeypatch.setenv("DEED_STORE", str(crew.home / "restored.db"))

    crew.bob.deed("restore", crew.home / "backup.db")

    crew.bob.deed("state", "show", "password")
    assert first not in crew.ann.read(".deed/key") and first not in keys_of(crew.bob)
    with crew.eve.acting(), pytest.raises(KeyUnavailable, match="not a member's"):
        crew.eve.estate.record("password")


@pytest.mark.slow_on_postgres
def test_a_member_who_is_removed_in_mid_apply_costs_no_record(crew, nursery):
    cloud = Scripted(crew.ann.root, nursery)
    things = 'a: $s.#Resource.scripted_thing & {name: "a"}\nb: $s.#Resource.scripted_thing & {name: "b", note: a.id}'
    (crew.ann.root / "main.cue").write_text(cloud.spec(things))
    proposal = crew.share().approved()
    cloud.on("create", "a", "hang_after")
    running = crew.ci.start("apply", proposal, forked=True)
    cloud.wait_for("create", "a")

    crew.ann.deed("team", "remove", "ci")
    cloud.release()
    said = running.communicate()[0]

    assert running.returncode and "ci is not in the team" in said and "kept in" in said
    shutil.copytree(crew.ci.root / ".deed/spill", crew.dee.root / ".deed/spill")
    assert "Took in the late results" in crew.dee.deed("plan", code=2).err
    assert "a" in crew.dee.deed("state", "list").out.split() and len(cloud.objects("../ci/cloud")) == 1
    assert crew.dee.deed("verify", "--json").json["unapproved"] == []


@on_sqlite
def test_a_retired_signers_stray_link_gets_a_hint_that_mends_it(tmp_path):
    crew = Crew(tmp_path)
    (crew.ann.root / "deed.toml").write_text('store = "../log.db"\n')
    crew.write(1).ann.deed("apply", "--auto-approve")
    crew.share().bob.pull(crew.ann)
    shutil.copytree(crew.ann.root / ".deed", crew.bob.root / ".deed")
    entries = [
        f'[[trusted_signers]]\nactor = "{each.name}"\nkey = "{each.deed("key", "show", "--json").json["signing_key"]}"\n'
        for each in (crew.ann, crew.bob)
    ]
    settings = crew.ann.root / "deed.toml"
    settings.write_text(settings.read_text() + "".join(entries) + "retired_after = 1\n")
    crew.bob.deed("plan")
    crew.bob.deed("plan")

    hint = crew.ann.deed("verify", "--json", code=7).json["hint"]

    assert "restore" not in hint
    settings.write_text(settings.read_text().replace("retired_after = 1", hint.split("`")[3]))
    crew.ann.deed("verify")


@on_sqlite
def test_a_program_gives_the_passphrase_and_runs_only_when_it_is_needed(project, monkeypatch, tmp_path):
    ran = tmp_path / "ran"
    monkeypatch.setenv("DEED_PASSPHRASE_COMMAND", f"echo >> {ran}; echo 'from the vault'")
    project.apply(f"a: {pet()}")
    assert "wrapped" in json.loads(project.read(".deed/key")) and ran.read_text() == "\n"
    project.deed("log", code=0)
    assert ran.read_text() == "\n"

    monkeypatch.setenv(
        "DEED_PASSPHRASE_COMMAND", f"echo {base64.b64encode(b'leak').decode()} | base64 -d; exit 3"
    )
    failed = project.deed("state", "show", "a", code=1)
    assert "DEED_PASSPHRASE_COMMAND exited with 3" in failed.err and "leak" not in failed.text
    monkeypatch.delenv("DEED_PASSPHRASE_COMMAND")
    monkeypatch.setenv("DEED_PASSPHRASE", "from the vault")
    project.deed("state", "show", "a", code=0)


@on_sqlite
def test_the_manuals_grants_are_enough_for_each_role(tmp_path, postgres, monkeypatch):
    monkeypatch.setenv("DEED_STORE", postgres.url)
    crew = Crew(tmp_path).found()
    table = f"deed_{crew.ann.deed('verify', '--json').json['estate']}"
    with psycopg.connect(postgres.url, autocommit=True) as owner:
        for person in crew.people:
            role = f"{person.name}_{table}"
            owner.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'pw'")
            owner.execute(f"GRANT SELECT ON {table}_events, {table}_keyring TO {role}")
            if person is not crew.eve:
                owner.execute(f"GRANT INSERT ON {table}_events TO {role}")
                owner.execute(f"GRANT USAGE ON SEQUENCE {table}_events_notification_id_seq TO {role}")
            person.variables["DEED_STORE"] = postgres.url_for(role, "pw")
        owner.execute(f"GRANT INSERT, UPDATE ON {table}_keyring TO ann_{table}")

    crew.write(2).ci.deed("apply", crew.approved())
    crew.ann.deed("team", "remove", "cai")

    assert "refuses this user" in crew.bob.deed("team", "rekey", crew.eve.id, code=1).err
    crew.eve.deed("verify")
    crew.eve.deed("export", tmp_path / "audit.db")
