"""A throw-away PostgreSQL server from conda-forge, on loopback, for tests and the crash script."""

import os
import pwd
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Self

from fetch_tools import postgresql


class Postgres:
    def __init__(self) -> None:
        self.password = f"pw-{secrets.token_hex(8)}"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = self.url_for("deed", self.password)
        self._home = Path(tempfile.mkdtemp(prefix="deed-postgres-"))
        self._prefix = postgresql()
        self._as_user: dict[str, Any] = {}

    def url_for(self, user: str, password: str) -> str:
        return f"postgresql://{user}:{password}@127.0.0.1:{self.port}/postgres"

    def __enter__(self) -> Self:
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self._as_user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self._home, nobody.pw_uid, nobody.pw_gid)
        (self._home / "password").write_text(self.password)
        (self._home / "password").chmod(0o644)
        self._run(
            "initdb",
            "--username=deed",
            "--pwfile=password",
            "--auth=scram-sha-256",
            "--set=scram_iterations=1",  # every command logs in anew
            "--no-sync",
            "--no-locale",
            "--encoding=UTF8",
        )
        with (self._home / "data/postgresql.conf").open("a") as settings:
            settings.write(
                f"listen_addresses = '127.0.0.1'\nport = {self.port}\nunix_socket_directories = ''\n"
            )
            settings.write("shared_buffers = 16MB\n")
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        if (self._home / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self._home, ignore_errors=True)

    def start(self) -> None:
        self._run("pg_ctl", "start", "--wait", "--log=server.log")

    def stop(self) -> None:
        """As a crash would: no client is told, and nothing is checkpointed."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def take_copy(self) -> None:
        """As a replica has it, that hears nothing more from now on."""
        shutil.rmtree(self._home / "copy", ignore_errors=True)
        self._run("pg_basebackup", f"--dbname={self.url}", "--checkpoint=fast", "--no-sync", data="copy")

    def fail_over(self) -> None:
        """The server dies, and the copy takes its address."""
        self.stop()
        shutil.rmtree(self._home / "data")
        (self._home / "copy").rename(self._home / "data")
        self.start()

    def _run(self, program: str, *arguments: str, data: str = "data") -> None:
        done = subprocess.run(
            [self._prefix / "bin" / program, f"--pgdata={data}", *arguments],
            cwd=self._home,
            env={"PATH": os.defpath, "LC_ALL": "C"},
            capture_output=True,
            text=True,
            **self._as_user,
        )
        if done.returncode:
            log = self._home / "server.log"
            raise RuntimeError(
                f"{program} failed:\n{done.stdout}{done.stderr}{log.read_text() if log.exists() else ''}"
            )
