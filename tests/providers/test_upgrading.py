"""`deed init --upgrade`, between two real releases of a provider."""

import shutil

from deed import Estate
from deed.cli.main import run
from deed.handlers.project.lockfile import read_pins
from support.tools import tools

SOURCE = "registry.opentofu.org/hashicorp/random"


def test_only_an_upgrade_moves_the_pin_and_the_records_follow(tmp_path, monkeypatch):
    old, new = tools.provider("random", "< 3.7"), tools.newest_provider("random")
    project = tmp_path / "project"
    project.mkdir()
    (project / "main.cue").write_text("""
        package p
        import "pravo.dev/providers/hashicorp/random"
        $r: random.#Provider & {$version: "~> 3.0"}
        secret: $r.#Resource.random_password & {length: 8}
    """)
    monkeypatch.setenv("DEED_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("DEED_PROVIDER_SOURCES", str(tmp_path / "mirror"))

    def publish(release):
        folder = tmp_path / "mirror" / SOURCE / release.version / tools.current_platform()
        folder.mkdir(parents=True)
        shutil.copy(release.executable, folder)

    def pinned_by(*arguments):
        assert run(["-C", str(project), *arguments]) == 0
        return read_pins(project)[SOURCE].version

    publish(old)
    assert pinned_by("apply", "--auto-approve") == old.version
    publish(new)
    assert pinned_by("init") == old.version
    assert pinned_by("init", "--upgrade") == new.version != old.version

    assert Estate(project).apply().plan.rows == ()
    assert Estate(project).record("secret").provider_version == new.version
