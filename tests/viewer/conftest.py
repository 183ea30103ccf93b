import pytest
from support.project import Project, file, pet
from support.viewer import MARKUP, Served, chromium


def spec(*, greeting="hello", more=""):
    config = file(r"out/\(name).txt", "<id.id> of <base.id>")
    worker, odd = file(r"out/w\(i)", "of <base.id>"), pet(f'prefix: "{MARKUP}"')
    return f"""
#Region: {{
    name: string
    id: {pet()}
    config: {config}
}}
base: {pet()}
regions: {{
    eu: #Region & {{name: "eu"}}
    us: #Region & {{name: "us"}}
}}
farm: {{for i in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] {{"w\\(i)": {worker}}}}}
deep: a: b: c: d: e: f: g: leaf: {pet()}
db: password: $random.#Resource.random_password & {{length: 20}}
motd: {file("out/motd", greeting)}
"{MARKUP}, too": {odd}
name_of_base: pravo.#Output & {{value: base.id}}
{more}
"""


@pytest.fixture(scope="package")
def estate(tmp_path_factory):
    """Three revisions; then a drifted file, a freeze, an orphan, a new resource, and a plan of it all."""
    project = Project(tmp_path_factory.mktemp("viewer") / "shop")
    project.apply(spec(more=f"old: {pet()}"), actor="first", reason="Start")
    project.apply(spec(greeting="howdy", more=f"orphan: {pet()}"), actor="second", reason=MARKUP)
    project.apply(spec(greeting="howdy", more=f"orphan: {pet()}\nlate: {pet()}"), actor="third")
    (project.root / "out/w3").unlink()
    project.write(spec(greeting="hi", more=f"late: {pet()}\nfresh: {pet()}"))
    project.estate.lock("db", reason="Migration")
    project.deed("plan", "--out", project.root / "next.plan", code=2)
    return project


@pytest.fixture(scope="package")
def served(estate):
    with Served(estate, "--plan", "next.plan") as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running
