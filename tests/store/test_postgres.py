"""What only a shared database has: teammates, grants, passwords and restarts."""

import re
import shutil
import signal

import psycopg
import pytest
from deed import KeyUnavailable, StoreError
from postgres_server import Postgres
from support.project import Project, file, pet
from support.tools import REPOSITORY

pytestmark = pytest.mark.sqlite_only  # each test here names its store itself


@pytest.fixture(autouse=True)
def on_postgres(postgres, monkeypatch):
    monkeypatch.setenv("DEED_STORE", postgres.url)


def clone(project, where):
    return Project(shutil.copytree(project.root, where, ignore=shutil.ignore_patterns(".deed")))


def test_a_teammate_needs_only_the_repository_and_the_passphrase(project, tmp_path, monkeypatch):
    monkeypatch.setenv("DEED_PASSPHRASE", "correct horse")
    project.apply(f"a: {pet()}", actor="developer")
    teammate = clone(project, tmp_path / "teammate")

    teammate.estate.rotate_key()
    teammate.apply(replace=["a"], actor="ci")

    assert project.attributes("a") == teammate.attributes("a")
    assert not project.has(".deed/key")
    monkeypatch.delenv("DEED_PASSPHRASE")
    assert [each.actor for each in teammate.estate.log(kinds=["apply"])] == ["ci", "developer"]
    with pytest.raises(KeyUnavailable, match="DEED_PASSPHRASE"):
        teammate.attributes("a")


def test_a_bare_key_never_reaches_the_database(project, postgres):
    project.apply(f"a: {pet()}")

    with psycopg.connect(postgres.url) as database:
        estate = project.estate.verify().estate
        assert database.execute(f"SELECT count(*) FROM deed_{estate}_keyring").fetchone() == (0,)


def test_a_log_moves_between_stores_with_its_chain_intact(project, postgres, tmp_path, monkeypatch):
    monkeypatch.delenv("DEED_STORE")
    project.apply(f"a: {pet()}")
    monkeypatch.setenv("DEED_PASSPHRASE", "correct horse")
    head = project.estate.backup(tmp_path / "up").head
    monkeypatch.setenv("DEED_STORE", postgres.url)
    assert "there is no log at postgresql://" in project.deed("plan", code=1).err

    project.estate.restore(tmp_path / "up")
    clone(project, tmp_path / "teammate").apply(replace=["a"])
    project.estate.backup(tmp_path / "down")
    monkeypatch.delenv("DEED_STORE")
    project.estate.restore(tmp_path / "down")

    verified = project.estate.verify(head=head)
    assert (verified.revision, project.estate.replay().verdict) == ("r2", "same")


def test_the_manuals_grants_let_a_user_apply_and_not_rewrite(project, postgres, monkeypatch):
    monkeypatch.setenv("DEED_PASSPHRASE", "correct horse")
    project.apply(f"a: {pet()}")
    _, grants = re.findall(r"```sql\n(.*?)```", (REPOSITORY / "docs/sharing.md").read_text(), re.DOTALL)
    with psycopg.connect(postgres.url, autocommit=True) as database:
        database.execute("CREATE ROLE engineer LOGIN PASSWORD 'everyday'")
        database.execute(grants.replace("ESTATE", project.estate.verify().estate))
    monkeypatch.setenv("DEED_STORE", postgres.url_for("engineer", "everyday"))

    assert project.apply(replace=["a"]).revision == "r2"

    for statement in (
        "UPDATE EVENTS SET topic = ''",
        "DELETE FROM EVENTS",
        "TRUNCATE EVENTS",
        "DROP TABLE EVENTS",
    ):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            project.sql(statement)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE EVENTS SET state = convert_to(replace(convert_from(state, 'UTF8'), 'tester', 'intruder'), 'UTF8') WHERE topic = 'transaction.opened'",
        "DELETE FROM EVENTS WHERE topic = 'resource.created'",
        "UPDATE EVENTS SET ROW = -1 WHERE topic = 'resource.created'",
        "INSERT INTO EVENTS SELECT 'txn:x', 1, topic, state FROM EVENTS WHERE topic = 'transaction.opened'",
    ],
    ids=["edited", "removed", "reordered", "inserted"],
)
def test_tampering_is_found(project, statement):
    project.apply(f"a: {pet()}")

    project.sql(statement)

    assert "fails verification at link" in project.deed("verify", code=7).err


@pytest.mark.parametrize(
    "store_text",
    [
        "postgresql://deed:s3cr3t-pw@127.0.0.1:{port}/postgres",
        "postgresql://deed:s3cr3t-pw@127.0.0.1:{closed}/postgres",
        "postgresql://deed:s3cr3t-pw%zz@127.0.0.1:{port}/postgres",
        "postgresql://deed:a@s3cr3t-pw@127.0.0.1:{port}/postgres",
        "postgresql://127.0.0.1:s3cr3t-pw/x@127.0.0.1:{port}/postgres",
        "host=127.0.0.1 port={port} user=deed password=s3cr3t-pw dbname=postgres",
        "postgress://deed:s3cr3t-pw@127.0.0.1:{port}/postgres",
        "deed:s3cr3t-pw@127.0.0.1:{port}/postgres",
    ],
)
def test_a_store_that_cannot_be_had_is_refused_and_its_password_is_never_shown(
    project, postgres, monkeypatch, store_text
):
    monkeypatch.setenv("DEED_STORE", store_text.format(port=postgres.port, closed=Postgres().port))

    ran = project.write(f"a: {file('a.txt', 'x')}").deed("apply", "--auto-approve", code=1)

    assert "s3cr3t" not in ran.text
    assert "Hint: " in ran.err
    assert sorted(path.name for path in project.root.iterdir()) == ["main.cue"]


def test_the_password_is_stored_nowhere(project, postgres):
    project.apply(f"a: {pet()}")

    stored = [
        *project.bytes_of_every_file().values(),
        *(bytes(row[0]) for row in project.sql("SELECT state FROM EVENTS")),
    ]

    assert not any(postgres.password.encode() in each for each in stored)


@pytest.mark.parametrize("second_writer", [False, True])
def test_a_restart_in_mid_apply_loses_no_result(project, cloud, tmp_path, monkeypatch, second_writer):
    cloud.write("""
        web: $s.#Resource.scripted_thing & {name: "web"}
        dns: $s.#Resource.scripted_thing & {name: "dns", zone: web.id}
        db: $s.#Resource.scripted_thing & {name: "db"}
    """)
    monkeypatch.setenv("DEED_KEY_FILE", str(tmp_path / "key"))
    cloud.on("create", "web", "hang")
    with Postgres() as server:
        monkeypatch.setenv("DEED_STORE", server.url)
        with project.start("apply", "--auto-approve", "--only", "dns") as first:
            cloud.wait_for("create", "web")
            server.stop()
            cloud.release()
            assert any("trying again" in line for line in first.stdout)
            first.send_signal(signal.SIGSTOP)
            server.start()
            if second_writer:
                with monkeypatch.context() as elsewhere:
                    elsewhere.setenv("DEED_CONFIG_DIR", str(tmp_path / "another host"))
                    teammate = clone(project, tmp_path / "teammate")
                    assert teammate.apply(only=["db"]).added == 1
                    assert [(each.address, each.holder) for each in teammate.estate.in_doubt()] == [
                        ("web", "out of touch")
                    ]
            first.send_signal(signal.SIGCONT)
            said = first.stdout.read()

        assert first.returncode == (4 if second_writer else 0), said
        assert project.addresses() == (["db", "web"] if second_writer else ["dns", "web"])
        assert project.attributes("web")["id"] in [each["id"] for each in cloud.objects()]
        assert (project.estate.in_doubt(), list(project.root.glob(".deed/spill/*"))) == ([], [])
        project.estate.verify()


def test_a_user_who_cannot_see_the_schema_is_told_so_and_the_hints_mend_it(project, postgres, monkeypatch):
    def follow(hint):
        database.execute(re.search(r"(GRANT|ALTER) .*;", hint)[0])

    monkeypatch.setenv("DEED_PASSPHRASE", "correct horse")
    with psycopg.connect(postgres.url, autocommit=True) as database:
        database.execute("CREATE ROLE ann LOGIN PASSWORD 'a'; CREATE ROLE ben LOGIN PASSWORD 'b'")
        monkeypatch.setenv("DEED_STORE", postgres.url_for("ben", "b"))
        with pytest.raises(
            StoreError, match=r"ben may not create tables in .* in the schema public"
        ) as refusal:
            project.apply(f"a: {pet()}")
        assert "GRANT USAGE, CREATE ON SCHEMA public TO ben;" in refusal.value.hint

        database.execute("CREATE SCHEMA AUTHORIZATION ann; CREATE SCHEMA AUTHORIZATION ben")
        database.execute("ALTER DEFAULT PRIVILEGES FOR ROLE ann GRANT ALL ON TABLES TO ben")
        database.execute("ALTER DEFAULT PRIVILEGES FOR ROLE ann GRANT ALL ON SEQUENCES TO ben")
        monkeypatch.setenv("DEED_STORE", postgres.url_for("ann", "a"))
        project.apply()
        monkeypatch.setenv("DEED_STORE", postgres.url_for("ben", "b"))
        for command in (["plan"], ["init", "--new-estate"]):
            said = project.deed(*command, code=1).err
            assert "is in the schema ann, with no USAGE granted to ben" in said and "new-estate" not in said
        database.execute("GRANT USAGE ON SCHEMA ann TO ben")
        with pytest.raises(StoreError, match="not in the search_path of ben") as refusal:
            project.estate.plan()
        follow(refusal.value.hint)

    assert project.apply(replace=["a"]).revision == "r2"
