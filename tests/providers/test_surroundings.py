"""Providers among what surrounds them: variables, a terminal, and somebody who wants their logs."""

import json
import os
import pty
import re
import stat
import subprocess
import sys
import time

import pytest
from deed.domain.values.value import UNKNOWN
from support.driving import driving
from support.project import file, pet
from support.scripted import SOURCE

THING = "$s.#Resource.scripted_thing"
# Becomes the leader of a session whose terminal is its standard input, as a login shell is.
ON_A_TERMINAL = "import os, sys; os.login_tty(os.dup(0)); os.execv(sys.argv[1], sys.argv[1:])"


def failed_plan_on_a_terminal(project):
    ours, theirs = pty.openpty()
    deed = os.path.join(os.path.dirname(sys.executable), "deed")
    command = [sys.executable, "-c", ON_A_TERMINAL, "/bin/sh", "-c", f"'{deed}' plan > said 2>&1"]
    with open(ours), open(theirs):
        assert subprocess.run(command, stdin=theirs, cwd=project.root, timeout=50).returncode == 1
    return project.read("said")


def test_a_setting_with_a_default_from_the_environment_is_the_providers_to_judge(
    project, monkeypatch, tmp_path
):
    (project.root / "main.cue").write_text(
        'package t\nimport "pravo.dev/providers/hashicorp/vault"\n'
        '$vault: vault.#Provider & {$version: "3.0.1", token: "made-up", max_retries: 0}\n'
        'p: $vault.#Resource.vault_policy & {name: "p", policy: "{}"}\n'
    )
    monkeypatch.delenv("VAULT_ADDR", raising=False)
    project.deed("init", code=0)
    assert re.search(r'cannot be configured: .*"address"', project.deed("plan", code=1).text, re.DOTALL)

    monkeypatch.setenv("VAULT_ADDR", "http://127.0.0.1:1")

    assert "127.0.0.1:1/v1/auth" in project.deed("plan", code=1).text


def test_an_unknown_from_a_read_is_stored_as_null(cloud):
    with driving(cloud.pool(), SOURCE, cloud.config) as provider:
        made = provider.created("scripted_thing", name="web")
        cloud.on("read", "web", "lie", note=UNKNOWN)

        assert provider.read("scripted_thing", made).object.attributes == made.attributes | {"note": None}


@pytest.mark.parametrize("prompt", ["read answer", "stty -echo"])
def test_a_provider_that_prompts_fails_at_once_and_says_why(project, cloud, prompt):
    cloud.write(f'a: {THING} & {{name: "a"}}')
    cloud.executable.write_text(f"#!/bin/sh\n{prompt} < /dev/tty\n")

    said = failed_plan_on_a_terminal(project)

    assert "tried to prompt on the terminal" in said
    assert "Sign in or unlock the key first" in said


def test_a_credential_helper_that_prompts_in_mid_call_does_too(project):
    (project.root / "main.cue").write_text(
        'package t\nimport "pravo.dev/providers/hashicorp/kubernetes"\n'
        '$k: kubernetes.#Provider & {host: "https://127.0.0.1:1", insecure: true, exec: [{\n'
        'api_version: "client.authentication.k8s.io/v1beta1", command: "sh", args: ["-c", "read a < /dev/tty"]}]}\n'
        "n: $k.#Data.kubernetes_all_namespaces & {}\n"
    )

    said = failed_plan_on_a_terminal(project)

    assert "tried to prompt on the terminal, and was ended during ReadDataSource" in said


def test_tf_log_gives_each_providers_lines_from_a_level_up(project, monkeypatch):
    project.write(f"a: {pet()}\nb: {file('b', 'b')}")
    assert "provider." not in project.deed("plan").err

    def logged(**variables):
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, value)
            ran = project.deed("plan", "--json", code=2)
        assert ran.json
        return set(re.findall(r"^\S+ \[(\w+)\] +provider\.(\w+): ", ran.err, re.MULTILINE))

    everything = {(level, name) for level in ("TRACE", "DEBUG") for name in ("random", "local")}
    assert logged(TF_LOG="1") >= everything
    assert logged(TF_LOG="trace", TF_LOG_PROVIDER="debug") & everything == {
        ("DEBUG", "random"),
        ("DEBUG", "local"),
    }
    assert {name for _, name in logged(TF_LOG="trace", TF_LOG_PROVIDER_LOCAL="off")} == {"random"}
    assert {name for _, name in logged(TF_LOG_PROVIDER_LOCAL="trace")} == {"local"}


def test_tf_log_path_is_appended_to_and_only_its_owner_reads_it(project, monkeypatch, tmp_path):
    project.write(f"a: {pet()}")
    monkeypatch.setenv("TF_LOG", "json")
    monkeypatch.setenv("TF_LOG_PATH", str(log := tmp_path / "missing/log"))
    assert "TF_LOG_PATH cannot be written" in project.deed("plan", code=1).err
    log.parent.mkdir()

    said = [project.deed("plan", code=2).err for _ in range(2)]

    entries = [json.loads(line) for line in log.read_text().splitlines()]
    plans = [
        each
        for each in entries
        if (each.get("tf_rpc"), each["@message"]) == ("PlanResourceChange", "Received request")
    ]
    assert [each["@module"] for each in plans] == ["provider.random"] * 2
    assert "provider." not in "".join(said) and stat.S_IMODE(log.stat().st_mode) == 0o600


@pytest.mark.parametrize("form", ["debug", "json"])
def test_a_log_comes_while_a_call_hangs_and_holds_no_known_secret(
    project, cloud, monkeypatch, tmp_path, form
):
    secrets = {"SERVICE_TOKEN": "from-the-environment", "NOTE": "marked-in-the-spec"}
    body = (
        f'word: pravo.#Env & {{name: "NOTE", sensitive: true}}\na: {THING} & {{name: "a", note: word.value}}'
    )
    text = cloud.spec(body, config='token: "in-a-setting"')
    (project.root / "main.cue").write_text(text.replace("\n\n$s", '\nimport "pravo.dev/pravo"\n$s'))
    cloud.on("create", "a", "hang", message=f"\x1b[2J {' '.join(secrets.values())} in-a-setting.")
    log = tmp_path / "log"

    applying = project.start(
        "apply", "--auto-approve", env={**secrets, "TF_LOG": form, "TF_LOG_PATH": str(log)}
    )
    deadline = time.monotonic() + 60
    while not (log.exists() and "waiting" in log.read_text()):
        assert applying.poll() is None and time.monotonic() < deadline, applying.communicate()[0]
        time.sleep(0.05)
    cloud.release()

    applying.communicate()
    assert applying.returncode == 0
    assert f"waiting: \\u001b[2J {' '.join(['(sensitive value)'] * 3)}." in log.read_text()
    assert "TF_LOG_PATH" not in json.loads((cloud.home / "environment").read_text())["variables"]
