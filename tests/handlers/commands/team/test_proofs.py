"""An outsider can check one change, and that the log still begins as it did."""

import base64
import hashlib
import json
import shutil

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from deed.domain import events as ev
from support.project import Project, pet

on_sqlite = pytest.mark.sqlite_only


@pytest.fixture
def proof(crew):
    crew.write(2, f"other: {pet()}")
    crew.ci.deed("apply", crew.approved())
    assert "Other addresses:" in crew.dee.deed("prove", "r2", "pet", "--out", crew.home / "proof").out
    return crew.home / "proof"


@pytest.mark.slow_on_postgres
def test_a_proof_needs_no_log_project_or_secret(crew, proof, tmp_path, monkeypatch):
    signer, stranger, outsider = crew.dee.id, crew.eve.id, Project(tmp_path / "empty")
    monkeypatch.setenv("DEED_STORE", "postgresql://127.0.0.1:1/none")

    proven = outsider.deed("verify", "--proof", proof, "--signer", signer, "--json", code=0).json

    assert (proven["actor"], proven["planned_by"], proven["approved_by"]) == ("ci", "dee", ["bob"])
    assert [(each["address"], each["action"]) for each in proven["changes"]] == [
        ("pet", "delete"),
        ("pet", "replace"),
    ]
    assert "Approved by:" in outsider.deed("verify", "--proof", proof, "--signer", signer, code=0).out
    assert (
        "not signed by that key"
        in outsider.deed("verify", "--proof", proof, "--signer", stranger, code=7).err
    )
    assert "--proof needs --signer" in outsider.deed("verify", "--proof", proof, code=1).err
    assert list(outsider.root.iterdir()) == []


@on_sqlite
def test_an_edited_proof_is_refused(crew, proof):
    text = proof.read_text()
    document = json.loads(text)
    commits = document["commits"]
    swapped = {**commits[-1], "path": commits[0]["path"]}
    edits = [
        text.replace('\\"approve\\"', '\\"reject\\"'),
        text.replace('\\"actor\\":\\"ci\\"', '\\"actor\\":\\"ann\\"'),
        text[: len(text) // 2],
        *(json.dumps(document | {"commits": commits[:at] + commits[at + 1 :]}) for at in range(len(commits))),
        json.dumps(document | {"commits": [*commits[:-1], swapped]}),
        json.dumps(document | {"addresses": ["other"]}),
        "[]",
    ]

    for edited in edits:
        assert edited != text
        proof.write_text(edited)
        crew.eve.deed("verify", "--proof", proof, "--signer", crew.dee.id, code=7)
    for saved in (
        json.dumps(document, indent=2).replace("\n", "\r\n").encode("utf-16"),
        text.encode("utf-8-sig"),
    ):
        proof.write_bytes(saved)
        crew.eve.deed("verify", "--proof", proof, "--signer", crew.dee.id)


@on_sqlite
def test_a_proof_shows_a_deletion_in_doubt_beside_another_change_at_its_address(crew):
    def events(txn, store):
        pet = {"txn": txn, "resource": store.history.resource_at("pet"), "address": "pet"}
        return [
            ev.GlassBroken(txn=txn, reason="Test"),
            ev.ChangeStarted(**pet, operation="delete", type="random_pet", deposed="0a1b2c3d"),
            ev.ChangeStarted(**pet, operation="update", type="random_pet"),
            ev.ChangeFailed(**pet, operation="update"),
        ]

    with crew.ann.changed_copy_of_deed() as append:
        append("apply", events)
    with crew.ann.acting():
        txn = crew.ann.estate.log()[0].txn
    crew.ann.deed("prove", txn, "--out", crew.home / "proof")

    proven = crew.eve.deed("verify", "--proof", crew.home / "proof", "--signer", crew.ann.id, "--json").json

    told = [(each["action"], each["outcome"]) for each in proven["changes"]]
    assert told == [("update", "failed"), ("delete", "in doubt")]


@on_sqlite
def test_a_checkpoint_shows_a_log_that_was_cut_off_or_rewritten(crew):
    shutil.copy(crew.home / "log.db", crew.home / "older.db")
    crew.dee.deed("plan")
    kept = crew.home / "checkpoint"
    kept.write_text(crew.bob.deed("checkpoint").out)
    crew.dee.deed("plan")

    assert "begins with bob's checkpoint" in crew.eve.deed("verify", "--checkpoint", kept).out
    shutil.copy(crew.home / "older.db", crew.home / "log.db")
    assert "has been cut off" in crew.cai.deed("verify", "--checkpoint", kept, code=7).err
    crew.cai.deed("plan")
    assert "has been rewritten" in crew.cai.deed("verify", "--checkpoint", kept, code=7).err
    origin, size, rest = kept.read_text().split("\n", 2)
    kept.write_text(f"{origin}\n{int(size) - 1}\n{rest}")
    assert "was edited" in crew.cai.deed("verify", "--checkpoint", kept, code=7).err


@on_sqlite
def test_a_checkpoint_is_a_signed_note_and_an_estate_needs_no_team_for_it(project, tmp_path):
    project.apply(f"a: {pet()}")
    key = project.deed("key", "show", "--json").json["signing_key"]
    raw = base64.b64decode(key.partition(":")[2])

    text, _, line = project.deed("checkpoint").out.partition("\n\n")

    dash, name, signature = line.split()
    signature = base64.b64decode(signature)
    assert (dash, name) == ("—", text.splitlines()[0])
    assert signature[:4] == hashlib.sha256(name.encode() + b"\n\x01" + raw).digest()[:4]
    Ed25519PublicKey.from_public_bytes(raw).verify(signature[4:], f"{text}\n".encode())
    project.deed("prove", "r1", "--out", tmp_path / "proof", code=0)
    assert (
        "Approved by:  nobody"
        in project.deed("verify", "--proof", tmp_path / "proof", "--signer", key, code=0).out
    )
