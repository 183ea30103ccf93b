"""The made-up estates that each release keeps: how each is made, and what is asked of it."""

import base64
import hashlib
import io
import json
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, chdir, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

from deed import ApplyFailed, Estate, Refused
from deed.cli.main import run


@dataclass(frozen=True)
class KeptEstate:
    folder: str  # within the release's
    make: Callable[[Path], None]
    reading: tuple[str, ...]  # their answers must stay as they are, though they may gain keys
    changing: tuple[str, ...]  # these run in turn, and only their keys must stay
    routes: tuple[str, ...]
    member: str | None = None  # who asks, in a team


def ask(root: Path, words: str) -> tuple[int, Any]:
    """A word such as `@next.proposal` stands for that file's text."""
    arguments = [(root / word[1:]).read_text() if word[0] == "@" else word for word in words.split()]
    with chdir(root), redirect_stdout(io.StringIO()) as said:
        return run([*arguments, "--json"]), json.loads(said.getvalue())


def acting_as(member: str | None) -> AbstractContextManager[Any]:
    """A made-up member's key comes from their name."""
    if member is None:
        return patch.dict(os.environ)
    key = base64.b64encode(hashlib.sha256(member.encode()).digest()).decode()
    return patch.dict(os.environ, DEED_SIGNING_KEY=key, DEED_ACTOR=member)


def _do(root: Path, words: str, member: str | None = None) -> Any:
    with acting_as(member):
        code, answer = ask(root, words)
    if code not in (0, 2):
        raise SystemExit(f"deed {words} exited with {code}: {answer}")
    return answer


_SPEC = """package kept

import (
	"pravo.dev/pravo"
	loc "pravo.dev/providers/hashicorp/local"
	rnd "pravo.dev/providers/hashicorp/random"
)

$random: rnd.#Provider
$local:  loc.#Provider

pet: $random.#Resource.random_pet & {length: 2}
password: $random.#Resource.random_password & {length: 12}
card: $local.#Resource.local_file & {filename: "out/card.txt", content: "Hello, \\(pet.id)!"}
copy: $local.#Data.local_file & {filename: card.filename}
name: pravo.#Output & {value: pet.id}
"""


def _work_alone(root: Path) -> None:
    """With as many kinds of event as a few commands give."""
    estate, spec = Estate(root, actor="ci"), _SPEC

    def write(text: str) -> str:
        (root / "main.cue").write_text(text)
        return text

    write(spec)
    estate.apply(reason="First deploy", meta={"pr": "1"})
    spec = write(spec.replace("Hello", "Welcome"))
    estate.apply(reason="Warmer")
    write(spec + 'bad: $local.#Resource.local_file & {filename: "main.cue/x", content: ""}\n')
    with suppress(ApplyFailed):
        estate.apply()
    write(spec + "keep: pravo.#Policy & {rule: summary: destroy: 0}\n")
    with suppress(Refused):
        estate.apply(replace=["card"])
    write(spec + "port: $random.#Resource.random_integer & {min: 1, max: 9}\n")
    estate.import_object("port", "5,1,9")
    estate.forget("port")
    estate.rotate_key()
    estate.rollback("r1", reason="Too warm")
    (root / "out/card.txt").unlink()
    estate.drift()
    estate.move("pet", "named.pet")
    spec = write(_SPEC.replace("\npet:", "\nnamed: pet:").replace("pet.id", "named.pet.id"))
    estate.apply()
    Estate(root, actor="on-call").lock("password", reason="In use")
    estate.plan(capture=root / "capture.json")
    write(spec.replace("Hello", "Goodbye"))
    estate.plan(out=root / "next.plan")
    estate.backup(root / "estate.backup")


def _work_as_a_team(root: Path) -> None:
    """ann is the admin and applies, bob approves, and cai has left. One approved proposal is still open."""

    def propose(words: str, review: str) -> str:
        proposal = _do(root, f"{words} --propose", "ann")["proposal"]
        _do(root, f"{review} {proposal} --reason Read", "bob")
        return proposal

    def greet(greeting: str) -> None:
        (root / "main.cue").write_text(_SPEC.replace("Hello", greeting))

    greet("Hello")
    _do(root, "apply --auto-approve", "ann")
    _do(root, "team init --role apply", "ann")
    for member in ("ann", "bob", "cai"):
        with acting_as(member):
            (root / f"{member}.id").write_text(Estate(root).identity())
    _do(root, "team add bob @bob.id --role approve", "ann")
    _do(root, "team add cai @cai.id --role read", "ann")
    _do(root, "team require --approvals 1", "ann")
    greet("Welcome")
    _do(root, f"apply {propose('plan --meta pr=2', 'approve')}", "ann")
    with acting_as("ann"):
        (root / "kept.checkpoint").write_text(Estate(root).checkpoint().note)
    _do(root, "prove r2 card --out kept.proof", "ann")
    propose("rollback r1", "reject")
    _do(root, "team remove cai --reason Left", "ann")
    _do(root, "apply --auto-approve --replace password --break-glass Rotating", "ann")
    greet("Goodbye")
    (root / "next.proposal").write_text(propose("plan", "approve"))
    _do(root, "backup estate.backup", "ann")


_ROOT = """variable "greeting" { default = "Hello" }
variable "guests" { type = set(string) }

resource "random_password" "door" { length = 12 }

module "card" {
  source   = "./card"
  for_each = var.guests
  name     = each.key
  text     = "${var.greeting}, ${each.key}!"
}

output "cards" { value = { for name, card in module.card : name => card.path } }
"""
_MODULE = """variable "name" { type = string }
variable "text" { type = string }

resource "random_pet" "host" {}

resource "local_file" "this" {
  filename = "out/${var.name}.txt"
  content  = templatefile("${path.module}/card.tftpl", { text = var.text, host = random_pet.host.id })
}

output "path" { value = local_file.this.filename }
"""
_MOVED = """
moved {
  from = random_password.door
  to   = random_password.gate
}
"""


def _work_in_terraform_files(root: Path) -> None:
    (root / "card").mkdir()
    (root / "card/main.tf").write_text(_MODULE)
    (root / "card/card.tftpl").write_text("${text}\n${host}\n")
    (root / "main.tf").write_text(_ROOT)
    (root / "terraform.tfvars").write_text('guests = ["ann", "bob"]\n')
    _do(root, "apply --auto-approve")
    _do(root, "apply --auto-approve --var greeting=Welcome")
    _do(root, "rollback r1 --auto-approve")
    (root / "main.tf").write_text(_ROOT.replace('"door"', '"gate"') + _MOVED)
    _do(root, "state taint module.card.bob.random_pet.host")
    _do(root, "apply --auto-approve")
    _do(root, "plan --var greeting=Goodbye --out next.plan")
    _do(root, "backup estate.backup")


ESTATES = (
    KeptEstate(
        ".",
        _work_alone,
        reading=(
            "log -p",
            "log --events -n 3",
            "show r2",
            "blame card",
            "state list",
            "state list --at r1",
            "state show card --at r1",
            "state show password --reveal-sensitive",
            "state query edges",
            "state graph",
            "state dependents named.pet",
            "output",
            "diff r1 r2",
            "replay --all",
            "verify",
            "locks",
            "eval -e named.pet.id",
        ),
        changing=(
            "show next.plan",
            "plan --against recorded --recorded capture.json",
            "validate",
            "schema random_pet",
            "diff",
            "why card",
            "drift",
            "apply next.plan",
            "rollback r2 --plan",
            "unlock password --actor on-call",
            "rollback r2 --auto-approve",
            "checkout r1 old",
            "state mv password kept",
            "state export-tfstate out.tfstate",
            "state rm kept",
            "backup new.backup",
            "restore new.backup",
            "rebuild",
            "key show",
            "recover",
            "init",
            "destroy --auto-approve",
            "state show nothing",
        ),
        routes=("/api/graph", "/api/node?address=card", "/api/timeline", "/api/graph?at=1"),
    ),
    KeptEstate(
        "team",
        _work_as_a_team,
        reading=(
            "team list",
            "log -p",
            "log --action replace --meta pr=2",
            "show r2",
            "blame card content",
            "state show password --reveal-sensitive",
            "replay --all",
            "verify",
            "verify --checkpoint kept.checkpoint",
            "verify --proof kept.proof --signer @ann.id",
        ),
        changing=(
            "proposals --all",
            "show @next.proposal",
            "apply @next.proposal",
            "rollback r2 --propose",
            "prove r3 --out new.proof",
            "checkpoint",
            "export new.db",
            "team add cai @cai.id --role read",
            "team remove bob",
        ),
        routes=("/api/log", "/api/proposals"),
        member="ann",
    ),
    KeptEstate(
        "terraform",
        _work_in_terraform_files,
        reading=(
            "log -p",
            "state list",
            "state query edges",
            "blame module.card.ann.local_file.this",
            "diff r1 r2",
            "output",
            "replay --all",
            "verify",
        ),
        changing=(
            "plan",
            "show next.plan",
            "apply next.plan",
            "rollback r2 --auto-approve",
            "checkout r1 old",
            "state export-tfstate out.tfstate",
            "destroy --auto-approve",
        ),
        routes=("/api/graph", "/api/node?address=random_password.gate"),
    ),
)
