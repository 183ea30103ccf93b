"""A project directory, driven as a user would: through the library, or through the command line."""

import contextlib
import io
import json
import os
import re
import sqlite3
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

from deed import Estate
from deed.cli.main import run
from support import forked_deed

_IMPORTS = {
    "$random": ("rnd", "random"),
    "$local": ("loc", "local"),
    "$time": ("tim", "time"),
    "$tls": ("tlsp", "tls"),
    "$null": ("nul", "null:null_"),
}


def write_files(root, files):
    """A text alone is main.tf, and None deletes a file."""
    for name, text in ({"main.tf": files} if isinstance(files, str) else files).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            (root / name).unlink()
        else:
            (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)


class Project:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.estate = Estate(self.root, actor="tester")

    def write(self, body, name="main.cue"):
        """A spec that declares whichever of $random, $local, $time, $tls and $null the body uses."""
        used = {field: each for field, each in _IMPORTS.items() if f"{field}." in body}
        imports = [f'import {alias} "pravo.dev/providers/hashicorp/{path}"' for alias, path in used.values()]
        imports += ['import "pravo.dev/pravo"'] * ("pravo.#" in body)
        providers = [f"{field}: {alias}.#Provider" for field, (alias, _) in used.items()]
        (self.root / name).write_text("\n".join(["package test", *imports, *providers, body, ""]))
        return self

    def put(self, files):
        """A text alone is main.tf, and None deletes a file."""
        write_files(self.root, files)
        return self

    def apply(self, body=None, *, actor="tester", **options):
        if body is not None:
            self.write(body)
        return Estate(self.root, actor=actor).apply(**options)

    def read(self, name):
        return (self.root / name).read_text()

    def has(self, name):
        return (self.root / name).exists()

    def attributes(self, address, **options):
        return self.estate.record(address, reveal_sensitive=True, **options).attributes

    def addresses(self, **options):
        return [record.address for record in self.estate.records(**options)]

    def actions(self, plan=None):
        """Each row's action by address, of the given plan or else of a fresh one."""
        return {row.address: row.action for row in (plan or self.estate.plan()).rows}

    def deed(self, *arguments, code=None):
        """The command line, in this process, with no terminal."""
        out, err, stdin = io.StringIO(), io.StringIO(), sys.stdin
        sys.stdin = io.StringIO()
        try:
            with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
                status = run(["-C", str(self.root), *map(str, arguments)])
        finally:
            sys.stdin = stdin
        ran = Ran(status, out.getvalue(), err.getvalue())
        assert code is None or ran.code == code, ran.text
        return ran

    def start(self, *arguments, env=None, forked=False, **options):
        """The command line, as a process of its own."""
        defaults = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(
            [
                forked_deed.program() if forked else Path(sys.executable).with_name("deed"),
                *map(str, arguments),
            ],
            cwd=self.root,
            env=os.environ | (env or {}),
            text=True,
            **(defaults | options),
        )

    @staticmethod
    def shell(command, **options):
        """As if it were pasted."""
        subprocess.run(
            command, shell=True, check=True, env=os.environ | {"PATH": forked_deed.search_path()}, **options
        )

    def sql(self, statement):
        """Runs a statement on the log, on whichever store it is. `EVENTS` and `ROW` name its table and order."""
        url = os.environ.get("DEED_STORE")
        if url is None:
            with contextlib.closing(sqlite3.connect(self.root / ".deed/log.db", isolation_level=None)) as log:
                return log.execute(
                    statement.replace("EVENTS", "stored_events").replace("ROW", "rowid")
                ).fetchall()
        import psycopg

        estate = tomllib.loads(self.read("deed.toml"))["estate"]
        with psycopg.connect(url, autocommit=True) as log:
            cursor = log.execute(
                statement.replace("EVENTS", f"deed_{estate}_events").replace("ROW", "notification_id")
            )
            return cursor.fetchall() if cursor.description else []

    def lose_log(self):
        if "DEED_STORE" in os.environ:
            self.sql("DROP TABLE EVENTS")
        else:
            (self.root / ".deed/log.db").unlink()

    def bytes_of_every_file(self):
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}


def file(name, content, more=""):
    """The declaration of a managed file. In `content`, <x> interpolates x, which an f-string cannot spell."""
    content = re.sub(r"<([\w.]+)>", r"\\(\1)", content)
    return f'$local.#Resource.local_file & {{filename: "{name}", content: "{content}", {more}}}'


def pet(more=""):
    return f"$random.#Resource.random_pet & {{{more}}}"
