"""A provider's process: how it starts, what it is given, and that it ends."""

import asyncio
import fcntl
import json
import os
import signal
import stat
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from deed.domain.errors import DeedError, ProviderError
from deed.providers.plugin import process as process_module
from deed.providers.plugin.output import OutputTail
from deed.providers.plugin.process import Process, Program
from deed.providers.pool import ProviderPool
from support.driving import driving, hashicorp
from support.scripted import SOURCE, Scripted
from support.tools import tools

# Starts the time provider from a thread that then ends, and leaves it sleeping in an apply.
HOST = """if True:
    import asyncio, os, pathlib, signal, sys, threading, time
    from deed.domain.values.conform import conform
    from deed.domain.config.nodes import Requirement
    from deed.domain.values.schema import Family
    from deed.providers.install import Installer
    from deed.providers.pool import ProviderPool

    source, root = "registry.opentofu.org/hashicorp/time", pathlib.Path()
    installed = Installer(["conda-forge"], root=root).ensure(Requirement(source), None)
    pool = ProviderPool({source: installed}, root=root)
    loop, started = asyncio.new_event_loop(), []
    starter = threading.Thread(target=lambda: started.append(loop.run_until_complete(pool.start(source))))
    starter.start()
    starter.join()
    (provider,) = started
    signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))

    async def work():
        await provider.configure({})
        block = provider.schema.of_type(Family.RESOURCE, "time_sleep").block
        config = conform(block, {"create_duration": "1h"})
        planned = await provider.plan("time_sleep", None, config, config, b"")
        applying = asyncio.create_task(provider.apply("time_sleep", None, planned.object, config))
        if sys.argv[1] == "fork" and os.fork() == 0:
            os.read(0, 1)
            os._exit(0)
        print(provider._session._connection.process.pid, flush=True)
        while await asyncio.to_thread(sys.stdin.readline):
            await provider.call("unix_timestamp_parse", [0])
            print("finished" if applying.done() else "applying", flush=True)

    loop.run_until_complete(work())
"""


def is_running(pid):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True
    ).stdout.strip()
    return bool(state) and not state.startswith("Z")


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


@pytest.fixture
def sockets(monkeypatch):
    """A temporary directory that is short enough for sockets, and ours alone."""
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        monkeypatch.setenv("TMPDIR", directory)
        monkeypatch.setattr(tempfile, "tempdir", directory)
        yield Path(directory)


@pytest.fixture
def host(installed, sockets, request):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-W", "ignore", "-c", HOST, getattr(request, "param", "plain")]
    with subprocess.Popen(command, text=True, bufsize=1, start_new_session=True, **pipes) as host:
        yield host
        host.kill()


def script(tmp_path, text):
    file = tmp_path / "terraform-provider-odd"
    file.write_text(f"#!/bin/sh\n{text}\n")
    file.chmod(0o755)
    return Program("example.test/acme/odd", "1.0.0", file, tmp_path)


@pytest.mark.parametrize("host", ["plain", "fork"], indirect=True)
def test_a_provider_dies_with_deed_under_kill_9_and_leaves_no_socket(host, sockets):
    provider = int(host.stdout.readline())
    (directory,) = sockets.iterdir()
    assert is_running(provider)
    assert stat.S_IMODE(directory.stat().st_mode) == 0o700

    host.kill()

    assert eventually(lambda: not is_running(provider) and not directory.exists())


def test_ctrl_c_reaches_only_deed_and_an_exit_without_closing_leaves_nothing(host, sockets):
    provider = int(host.stdout.readline())

    os.killpg(host.pid, signal.SIGINT)
    host.stdin.write("\n")

    assert {host.stdout.readline(), host.stdout.readline()} == {"interrupted\n", "applying\n"}
    assert os.getpgid(provider) != os.getpgid(host.pid)
    host.communicate()
    assert host.returncode == 0
    assert eventually(lambda: not is_running(provider) and not any(sockets.iterdir()))


def test_closing_lets_a_real_provider_exit_by_itself_and_prints_nothing(pool, sockets, capfd, monkeypatch):
    for name in ("grpc_proxy", "https_proxy", "http_proxy"):
        monkeypatch.setenv(name, "not a proxy")
    with driving(pool, hashicorp("null")) as driver:
        process = driver.provider._session._connection.process
        driver.created("null_resource")

    assert process.fate(patience=10) == "exited with status 0"
    assert list(sockets.iterdir()) == []
    assert capfd.readouterr() == ("", "")


def test_an_old_provider_works_and_the_socket_that_it_put_elsewhere_is_removed(installed, sockets, tmp_path):
    # It is packed as .tar.bz2, has no capabilities or identities, and ignores the directory that it is given.
    old = tools.provider("null", "3.1.0")
    with driving(ProviderPool({old.source: old}, root=tmp_path), old.source) as driver:
        made = driver.created("null_resource")
        assert driver.read("null_resource", made).object == made
        assert any(path.is_socket() for path in sockets.iterdir())
        driver.provider._session._connection.process.end(grace=0)

    assert list(sockets.iterdir()) == []


def test_providers_work_from_several_event_loops_at_once(pool, caplog):
    def create_some():
        with driving(pool, hashicorp("null")) as driver:
            return [driver.created("null_resource").attributes["id"] for _ in range(50)]

    async def together():
        return await asyncio.gather(*(asyncio.to_thread(create_some) for _ in range(3)))

    assert len({id for ids in asyncio.run(together()) for id in ids}) == 150
    assert caplog.records == []


def test_what_a_provider_started_ends_with_it(tmp_path):
    process = Process(
        script(tmp_path, "trap '' TERM; sleep 600 & echo $! >child; echo '1|6|unix|/nowhere/s|grpc|'; wait")
    )
    process.handshake()
    child = int((tmp_path / "child").read_text())
    assert is_running(child)

    process.end(grace=0)

    assert eventually(lambda: not is_running(child))


def test_a_provider_gets_the_root_and_none_of_our_secrets_or_locks(tmp_path, monkeypatch):
    secrets = ("DEED_PASSPHRASE", "DEED_SIGNING_KEY", "DEED_STORE", "PLUGIN_CLIENT_CERT")
    for name in (*secrets, "CLOUD_REGION"):
        monkeypatch.setenv(name, "set")
    cloud = Scripted(tmp_path)
    with (tmp_path / "lock").open("w") as lock:
        os.set_inheritable(lock.fileno(), True)
        fcntl.flock(lock, fcntl.LOCK_EX)
        with driving(cloud.pool(), SOURCE, cloud.config):
            lock.close()
            with (tmp_path / "lock").open("w") as again:
                fcntl.flock(again, fcntl.LOCK_EX | fcntl.LOCK_NB)

    seen = json.loads((cloud.home / "environment").read_text())
    assert Path(seen["cwd"]) == tmp_path.resolve()
    assert seen["variables"].keys().isdisjoint(secrets)
    assert (seen["variables"]["CLOUD_REGION"], seen["variables"]["TF_LOG_SDK_PROTO"]) == ("set", "OFF")


@pytest.mark.parametrize("name", ["x" * 90, "a b%41"])
def test_an_awkward_temporary_directory_does_no_harm(pool, sockets, monkeypatch, name):
    (sockets / name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(sockets / name))

    with driving(pool, hashicorp("null")) as driver:
        assert driver.created("null_resource").attributes["id"]


@pytest.mark.parametrize(
    ("text", "complaint", "excerpt"),
    [
        ("echo 'no libfoo' >&2; exit 3", "exited with status 3 as it started", "no libfoo"),
        ("kill -9 $$", r"was ended by signal 9 \(Killed.*\) as it started", None),
        (r"printf 'usage: \033[2Jodd\n'; sleep 600", "did not greet deed", "usage: \\u001b[2Jodd"),
        ("echo '1|4|unix|/nowhere/s|netrpc'; sleep 600", "speaks protocol 4", None),
        ("echo '1|6|unix|/nowhere/s|grpc|MIIC'; sleep 600", "not plain and local", None),
    ],
)
def test_a_failed_start_says_how_and_leaves_nothing(tmp_path, sockets, text, complaint, excerpt):
    process = Process(script(tmp_path, text))

    with pytest.raises(ProviderError, match=complaint) as failure:
        process.handshake()

    assert failure.value.what.startswith("provider example.test/acme/odd (v1.0.0) ")
    assert failure.value.excerpt == excerpt
    assert process.fate(patience=10) and list(sockets.iterdir()) == []


def test_a_silent_start_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(process_module, "HANDSHAKE_SECONDS", 0.1)

    with pytest.raises(ProviderError, match="said nothing"):
        Process(script(tmp_path, "sleep 600")).handshake()


def test_a_file_that_is_no_program_cannot_be_started(tmp_path, sockets):
    program = script(tmp_path, "")
    program.executable.write_bytes(b"\0\0")

    with pytest.raises(ProviderError, match="cannot be started: Exec format error"):
        Process(program)
    assert list(sockets.iterdir()) == []


def test_a_timeout_must_be_a_number(pool, monkeypatch):
    monkeypatch.setenv("DEED_PROVIDER_TIMEOUT", "soon")

    with pytest.raises(DeedError, match="not a number of seconds"):
        asyncio.run(pool.start(hashicorp("null")))


def test_the_tail_keeps_the_head_of_a_long_panic_and_no_routine_logging():
    tail = OutputTail()
    tail.add(b'[DEBUG] password=hunter2\n{"@level":"trace","@message":"hunter2"}\n' * 5000)
    tail.add(b'{"@level":"error","@message":"refused"}\n')
    assert tail.excerpt() == "refused"

    tail.add(b"panic: boom\n")
    for _ in range(100):
        tail.add(b"goroutine\n" * 1000)

    assert tail.excerpt().splitlines() == ["panic: boom"] + ["goroutine"] * 24


def test_a_long_line_is_cut_between_words_so_that_no_stub_of_a_secret_is_left():
    tail = OutputTail()
    tail.add(b"x" * 285 + b" token hunter2hunter2\n" + b"[" * 50_000 + b"\n")

    assert tail.excerpt() == "x" * 285 + " token …\n…"
