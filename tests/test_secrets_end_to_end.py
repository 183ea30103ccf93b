"""Secrets are planted by every route, every command is run, and all that deed says or writes is searched."""

import base64
import gzip
import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import pytest
from deed.cli.main import all_commands
from support.json_api import TOKEN, JsonApi
from support.leaks import leaks
from support.viewer import Served

COMMANDS = {" ".join(command.words) for command in all_commands().table}
PLANTED = {
    "attribute": "Qa7/in+an attribute-1",
    "next attribute": "Qb7/The+Next one, 2nd",
    "nested": "Qc7-Nested-In-A-Block",
    "write-only": "Qd7-Only-Ever-Written",
    "setting": "Qe7-Provider-Setting",
    "environment": TOKEN,
    "tag": "Qf7-Given-As-A-Tag",
    "output": "Qg7-Marked-Output",
    "drifted": "Qh7-Set-Behind-Our-Back",
    "stray": "Qi7-Held-By-A-Stranger",
    "passphrase": "Qj7-Wraps-The-Keyring",
    "wrong connection": "Qk7-Refused-By-The-Database",
    "webhook": "Ql7-Part-Of-A-Webhook",
}
SPEC = """package test

import (
	"encoding/base64"
	"strings"
	"pravo.dev/pravo"
	"pravo.dev/providers/deed/rest"
	"pravo.dev/providers/deed/scripted"
	"pravo.dev/providers/hashicorp/random"
)

_given: string @tag(given)
variable: pravo.#SecretEnv & {name: "API_CREDENTIAL"}

$s: scripted.#Provider & {$path: "scripted", directory: "cloud", token: "%(setting)s"}
$api: rest.#Provider & {url: "%(url)s", token: variable.value}
$random: random.#Provider
#Thing: $s.#Resource.scripted_thing

made: $random.#Resource.random_password & {length: 24, special: false}
lease: $s.#Ephemeral.scripted_lease & {name: "lease"}
db: #Thing & {
	name:     "db"
	secret:   "%(attribute)s"
	password: "%(write-only)s"
	rule: [{port: 1, key: "%(nested)s"}]
	tags: team: "shown-team"
}
tagged: #Thing & {name: "tagged", secret: _given, password: lease.value}
derived: #Thing & {
	name: "derived"
	zone: "user=app;word=\\(strings.ToLower(db.secret));reversed=\\(_backwards);"
	tags: encoded: base64.Encode(null, "app:\\(made.result)")
}
_backwards: strings.Join([for i, _ in strings.Split(made.result, "") {strings.Split(made.result, "")[23-i]}], "")
remote: $api.#Resource.rest_object & {path: "/things", body: {name: "remote", login: made.result}}
joined: pravo.#Output & {value: {user: "app", word: "is \\(made.result)"}}
marked: pravo.#Output & {value: "%(output)s", sensitive: true}
%(more)s
"""
TAG = ("-t", f"given={PLANTED['tag']}")
YES = "--auto-approve"


class Watched:
    """A project in which every command's output is searched, and every file before it goes."""

    def __init__(self, project, cloud, api, directories):
        self.project, self.cloud, self.api, self.directories = project, cloud, api, directories
        self.secrets, self.commands_run, self.seen = dict(PLANTED), set(), {}
        # These stand for the real world and the user's own files, which do hold secrets.
        self.exempt = [cloud.home, project.root / "cloud", project.root / "main.cue"]

    def write(self, attribute=PLANTED["attribute"], more=""):
        values = PLANTED | {"url": self.api.url, "attribute": attribute, "more": more}
        (self.project.root / "main.cue").write_text(SPEC % values)

    def run(self, command, *arguments, code=0):
        ran = self.project.deed(*command.split(), *arguments, code=code)
        self.commands_run.add(command)
        self.note(f"deed {command} {' '.join(map(str, arguments))}", ran.text)
        return ran

    def look(self, command, *arguments, code=0):
        self.run(command, *arguments, "--json", code=code)
        return self.run(command, *arguments, code=code)

    def note(self, place, content):
        self.seen.setdefault(content, place)

    def note_file(self, path):
        is_ours = any(map(path.is_relative_to, self.directories))
        if is_ours and not any(map(path.is_relative_to, self.exempt)) and path.is_file():
            with suppress(FileNotFoundError):
                self.note(str(path), path.read_bytes())

    def note_files(self):
        for directory in self.directories:
            for path in directory.rglob("*"):
                self.note_file(path)
        for (state,) in self.project.sql("SELECT state FROM EVENTS"):
            self.note("the log", bytes(state))

    def learn_generated(self):
        word = self.project.attributes("made")["result"]
        generated = [
            word,
            word[::-1],
            *(each["token"] for each in self.cloud.objects() if each["token"] != "t"),
        ]
        generated += [
            call["config"]["password"] for call in self.cloud.calls("create") if call["name"] == "tagged"
        ]
        self.secrets |= {f"generated {each}": each for each in generated}

    def found(self):
        return {
            place: names for content, place in self.seen.items() if (names := leaks(self.secrets, content))
        }


@pytest.fixture
def watched(project, cloud, tmp_path, monkeypatch):
    api = JsonApi()
    with tempfile.TemporaryDirectory() as temporary, monkeypatch.context() as patch:  # short, for sockets
        watching = Watched(project, cloud, api, [tmp_path, Path(temporary)])
        patch.setattr(tempfile, "tempdir", temporary)
        patch.setenv("TMPDIR", temporary)
        patch.setenv("DEED_CONFIG_DIR", str(tmp_path / "config"))
        patch.setenv("API_CREDENTIAL", TOKEN)
        patch.setenv("NO_PROXY", "127.0.0.1")

        def noting(remove):
            def noted(path, *, dir_fd=None):
                directory = Path(os.readlink(f"/dev/fd/{dir_fd}")) if dir_fd else Path.cwd()
                watching.note_file(directory / path)
                remove(path, dir_fd=dir_fd)

            return noted

        for name in ("unlink", "remove") if Path("/proc/self").exists() else ():
            patch.setattr(os, name, noting(getattr(os, name)))
        yield watching
    api.stop()


def make_the_estate(watched, files):
    watched.write()
    watched.look("init", *TAG)
    watched.look("validate", *TAG)
    watched.run("schema", "scripted_thing", *TAG)
    watched.look("eval", *TAG)
    watched.look("plan", *TAG, "--out", files / "first.plan", code=2)
    watched.look("show", files / "first.plan")
    watched.run("apply", files / "first.plan")
    watched.learn_generated()


def have_providers_repeat_secrets(watched):
    cloud, word = watched.cloud, watched.project.attributes("made")["result"]
    lower = PLANTED["next attribute"].lower()
    said = " | ".join(
        [lower, quote(lower, safe=""), word[::-1], word[:20], PLANTED["setting"], PLANTED["tag"]]
    )
    watched.write(PLANTED["next attribute"])
    cloud.on("update", "db", "warn", message=f"weak: {PLANTED['write-only']} {PLANTED['nested']}")
    cloud.on("create", "derived", "fail", message=f"refused: {said}")
    failed = watched.run("apply", *TAG, YES, code=1)
    assert "refused: (sensitive value)" in failed.text and "weak: (sensitive value)" in failed.text
    cloud.on("create", "derived", "crash", message=f"panicked: {said}")
    watched.run("apply", *TAG, YES, "--json", code=1)
    watched.look("recover")
    watched.run("recover", "derived", "--absent", *TAG)
    watched.run("apply", *TAG, YES)
    watched.learn_generated()

    watched.api.fail("GET", "/things/1", *[(403, {"error": f"bad token {TOKEN} for {word}"}, {})] * 2)
    assert "bad token (sensitive value)" in watched.look("plan", *TAG, code=1).text


def make_mistakes(watched):
    for mistake in (
        'db: secret: "another"',
        'db: password: "another"',
        'marked: value: "another"',
        "db: size: db.secret",
        'tagged: secret: =~"^x"',
        "tagged: (made.result): 1",
        "derived: size: strings.ToUpper(made.result)",
        "$s: token: 5",
    ):
        watched.write(PLANTED["next attribute"], mistake)
        watched.run("plan", *TAG, code=1)
    watched.write(PLANTED["next attribute"])
    watched.run("plan", "-t", f"gven={PLANTED['tag']}", code=1)


def look_at_drift(watched, files):
    watched.cloud.edit("db", secret=PLANTED["drifted"], note=f"now {PLANTED['drifted'].upper()}")
    watched.look("drift", *TAG, "--webhook", f"{watched.api.url}/hook?key={PLANTED['webhook']}", code=2)
    watched.note("the webhook", json.dumps(watched.api.hooks[0]))
    watched.run("drift", *TAG, "--markdown", code=2)
    watched.look("diff", *TAG, code=2)
    watched.look("why", "derived", *TAG, "--replace", "made")
    capture = files / "seen.yaml"
    watched.run("plan", *TAG, "--against", "live", "--capture", capture, "--out", files / "next.plan", code=2)
    watched.run("plan", *TAG, "--against", "recorded", "--recorded", capture)
    with Served(watched.project, *TAG, "--plan", files / "next.plan") as served:
        watched.note("the viewer", answers := served.everything())
    assert "shown-team" in answers and "shown-team" in capture.read_text()
    watched.commands_run.add("serve")
    watched.run("apply", files / "next.plan", "--json")


def read_the_records(watched):
    for command, *arguments in [
        ("state list",),
        *(("state show", address) for address in ("db", "tagged", "derived", "remote", "made")),
        ("state query", "resources"),
        ("state graph",),
        ("state dependents", "made"),
        ("output",),
        ("eval", *TAG),
        *(("eval", *TAG, "-e", part) for part in ("db.password", "[db.password]", "marked.value", "marked")),
        ("log", "-p"),
        ("log", "--events"),
        ("log", "--value", "shown-team", "-p"),
        ("blame", "db", "rule"),
        *(("show", revision) for revision in ("r1", "r2", "r3")),
        ("blame", "db"),
        ("replay", "--all"),
        ("verify",),
        ("rebuild",),
        ("key show",),
    ]:
        watched.look(command, *arguments)
    watched.run("log", "--csv")
    watched.run("log", "--jsonl", "-p")
    watched.run("export", watched.project.root / "audit.db")
    watched.look("diff", "r1", "r3", code=2)


def write_files_that_are_meant_to_hold_secrets(watched, files):
    """Terraform needs them in clear, and a checkout is the user's own spec and tags."""
    exported, old = files / "terraform/terraform.tfstate", files / "old"
    exported.parent.mkdir()
    watched.exempt += [exported.parent, old / "main.cue", old / ".deed/inputs.json"]
    watched.look("checkout", "r1", old)
    watched.look("state export-tfstate", exported, "--force")
    for path in (*exported.parent.iterdir(), old / ".deed/inputs.json"):
        assert "tag" in leaks(watched.secrets, path.read_bytes()) and path.stat().st_mode & 0o777 == 0o600
    watched.run("state rm", "db")
    watched.look("state import-tfstate", exported, *TAG, "--dry-run", "--force")
    (db,) = (each["id"] for each in watched.cloud.objects() if each["name"] == "db")
    watched.run("import", "db", db, *TAG)


def change_the_records(watched):
    stray = watched.cloud.plant("stray", secret=PLANTED["stray"], zone=f"of {PLANTED['stray']}")
    watched.run("import", "stray", stray, "--type", "scripted_thing", "--generate", "stray.cue", *TAG)
    watched.note_files()
    (watched.project.root / "stray.cue").unlink()
    watched.run("state mv", "stray", "other")
    watched.run("state taint", "db")
    watched.run("state untaint", "db")
    watched.run("lock", "db", "--reason", "Migration")
    watched.look("locks")
    watched.run("unlock", "db")
    rolled_back = watched.run("rollback", "r1", YES, "--json").json["txn"]
    watched.look("revert", rolled_back, "--plan", code=2)
    watched.learn_generated()


def give_wrong_connections(watched, postgres, monkeypatch):
    wrong = postgres.url_for("deed", PLANTED["wrong connection"])
    for url in (
        wrong,
        wrong + "?no=such",
        wrong.replace("@", "%zz@"),
        wrong.replace("@", "@/@"),
        wrong.replace("postgresql", "pg", 1),
        wrong.replace("postgresql://", "postgresql:/"),
        f"postgresql://deed@127.0.0.1:{postgres.port}/postgres?password={PLANTED['wrong connection']}",
        f"host=127.0.0.1 port={postgres.port} password={PLANTED['wrong connection']}",
    ):
        with monkeypatch.context() as patch:
            patch.setenv("DEED_STORE", url)
            watched.look("log", code=1)


def move_the_log_to_sqlite(watched, files, monkeypatch):
    monkeypatch.setenv("DEED_PASSPHRASE", PLANTED["passphrase"])
    watched.run("key wrap")
    watched.run("backup", files / "backup")
    watched.note_files()
    monkeypatch.delenv("DEED_STORE")
    watched.run("restore", files / "backup")
    watched.run("key rotate")
    watched.note_files()
    watched.run("key erase", YES)
    watched.note_files()


def work_as_a_team(watched, files, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("DEED_CONFIG_DIR", str(files / "colleague"))
        colleague = watched.run("team id").out.strip()
    watched.run("team init", "--role", "apply")
    watched.run("team add", "colleague", colleague, "--role", "approve")
    watched.run("team require", "--approvals", "1")
    watched.look("team list")
    proposal = watched.run("plan", *TAG, "--destroy", "--propose", "--json", code=2).json["proposal"]
    watched.look("proposals")
    watched.look("show", proposal)
    with monkeypatch.context() as patch:
        patch.setenv("DEED_CONFIG_DIR", str(files / "colleague"))
        watched.run("reject", proposal)
        watched.run("approve", proposal)
    applied = watched.run("apply", proposal, "--json").json["txn"]
    watched.run("destroy", *TAG, YES)
    watched.look("checkpoint")
    watched.look("prove", applied, "--out", files / "proof")
    watched.run("team remove", "colleague")
    watched.run("team rekey", colleague)
    watched.note_files()


def test_no_secret_is_in_anything_that_deed_says_or_writes(watched, postgres, tmp_path, monkeypatch):
    monkeypatch.setenv("DEED_STORE", postgres.url)
    watched.secrets["connection"] = postgres.password

    make_the_estate(watched, tmp_path)
    have_providers_repeat_secrets(watched)
    make_mistakes(watched)
    look_at_drift(watched, tmp_path)
    read_the_records(watched)
    write_files_that_are_meant_to_hold_secrets(watched, tmp_path)
    change_the_records(watched)
    give_wrong_connections(watched, postgres, monkeypatch)
    move_the_log_to_sqlite(watched, tmp_path, monkeypatch)
    work_as_a_team(watched, tmp_path, monkeypatch)

    assert watched.commands_run == COMMANDS
    assert watched.found() == {}


def test_the_search_would_find_a_leak(watched, tmp_path):
    watched.write()
    watched.run("apply", *TAG, YES)
    secret = PLANTED["attribute"].encode()
    forms = [base64.b64encode(b"a" * count + secret) for count in range(3)]
    forms += [secret.upper(), secret.hex().encode(), quote(secret, safe="").encode(), gzip.compress(secret)]
    files = [tmp_path / f"project/.deed/leak{number}" for number in range(len(forms))]
    for path, form in zip(files, forms, strict=True):
        path.write_bytes(form)
    with tempfile.TemporaryDirectory() as gone:
        files.append(Path(gone, "brief"))
        files[-1].write_bytes(secret)

    watched.run("state show", "db", "--reveal-sensitive")
    watched.note_files()

    revealed = {"deed state show db --reveal-sensitive": ["attribute", "nested"]}
    assert watched.found() == {str(path): ["attribute"] for path in files} | revealed
