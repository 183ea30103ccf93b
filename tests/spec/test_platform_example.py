"""`examples/platform`, applied and then reorganised."""

import shutil
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "platform"


def files_of(project):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in (project.root / "out").rglob("*.*")
    }


def test_renaming_a_module_changes_no_object_and_keeps_its_history(project):
    shutil.copytree(EXAMPLE, project.root, dirs_exist_ok=True)
    first = project.apply(actor="founder")
    before = files_of(project)
    password = project.attributes("regions.eu.db.password")["result"]

    assert first.added == 95
    assert password in project.read("out/eu/orders/secrets.env")
    assert password not in project.deed("eval", code=0).text
    assert project.estate.plan().status == "clean"

    region = project.read("region.cue").replace("net.id", "vpc.id")
    moved = 'vpc: network.#Network & {\n$from: "regions.\\(name).net"'
    (project.root / "region.cue").write_text(region.replace("net: network.#Network & {", moved))
    assert set(project.actions().values()) <= {"move", "amend"}
    second = project.apply(actor="renamer")

    assert (second.added, second.changed, second.destroyed) == (0, 0, 0)
    assert files_of(project) == before
    assert project.estate.plan().status == "clean"
    assert "founder" in project.deed("blame", "regions.us.vpc.zones.b.subnet", code=0).out
