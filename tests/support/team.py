"""Several people on one log, each with a clone, a key and a configuration directory of their own."""

import os
import shutil
from contextlib import contextmanager
from unittest.mock import patch

from deed import Estate
from deed.domain.events import TransactionClosed
from deed.handlers.options import AuditedCommand
from deed.handlers.project.session import Session
from deed.store.keyring import Key
from support.project import Project, pet


class Person(Project):
    def __init__(self, home, name):
        super().__init__(home / name)
        self.name, self.estate = name, Estate(self.root, actor=name)
        self.variables = {"DEED_CONFIG_DIR": str(home / f"{name}.config"), "DEED_ACTOR": name}

    def acting(self):
        return patch.dict(os.environ, self.variables)

    def deed(self, *arguments, code=0):
        with self.acting():
            return super().deed(*arguments, code=code)

    def start(self, *arguments, env=None, **options):
        return super().start(*arguments, env=self.variables | (env or {}), **options)

    @property
    def id(self):
        return self.deed("team", "id").out.strip()

    def pull(self, other):
        ignored = shutil.ignore_patterns(".deed")
        shutil.copytree(other.root, self.root, ignore=ignored, dirs_exist_ok=True)

    def propose(self, *arguments):
        return self.deed(*arguments or ["plan"], "--propose", "--json", code=2).json["proposal"]

    @contextmanager
    def changed_copy_of_deed(self):
        """Gives a function that appends a transaction of any events, skipping every check."""
        with self.acting(), Session(self.root) as session:
            store, caller = session.open_existing(), session.caller

            def append(kind, events_of, **fields):
                store.catch_up()
                opened = caller.opening(
                    kind, AuditedCommand(), session.started_at, store.position(), {}, **fields
                )
                closed = TransactionClosed(txn=opened.txn, outcome="succeeded")
                key = (
                    store.sealing_key() if store.keyring.opens([*store.state.keys()][-1]) else Key.generate()
                )
                events = [opened, *events_of(opened.txn, store), closed]
                with store.commit_lock():
                    store.log.append(*store.log.prepare(events, caller.signer, key, store.position()))

            yield append


class Crew:
    """ann is the admin, bob and cai approve, ci applies, dee only reads, and eve is no member."""

    def __init__(self, home):
        self.home = home
        self.people = [Person(home, name) for name in ("ann", "bob", "cai", "ci", "dee", "eve")]
        self.ann, self.bob, self.cai, self.ci, self.dee, self.eve = self.people

    def found(self):
        ann = self.ann
        if "DEED_STORE" not in os.environ:
            (ann.root / "deed.toml").write_text('store = "../log.db"\n')
        self.write(1)
        ann.deed("apply", "--auto-approve")
        ann.deed("team", "init")
        for person, role in (
            (self.bob, "approve"),
            (self.cai, "approve"),
            (self.ci, "apply"),
            (self.dee, "read"),
        ):
            ann.deed("team", "add", person.name, person.id, "--role", role)
        ann.deed("team", "require", "--approvals", "1")
        return self.share()

    def write(self, length, more=""):
        password = "$random.#Resource.random_password & {length: 16}"
        self.ann.write(f"pet: {pet(f'length: {length}')}\npassword: {password}\n{more}")
        return self.share()

    def share(self):
        for person in self.people[1:]:
            person.pull(self.ann)
        return self

    def approved(self, *arguments):
        proposal = self.dee.propose(*arguments)
        self.bob.deed("approve", proposal)
        return proposal
