"""What a user installs."""

import os
import shutil
import subprocess
import sys
import tomllib
import venv
import zipfile
from pathlib import Path

import deed
import pytest
from support.tools import REPOSITORY

SETUPTOOLS = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["tool"]["setuptools"]


def source_files():
    for folder in REPOSITORY.iterdir():
        if (folder / "__init__.py").exists():
            found = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
            yield from (path.relative_to(REPOSITORY) for path in found)


def test_every_folder_of_source_is_a_listed_package():
    in_tree = {".".join(("deed", *path.parent.parts)) for path in source_files() if path.suffix == ".py"}

    assert {"deed", *in_tree} == set(SETUPTOOLS["packages"])


def test_every_public_name_resolves():
    assert [name for name in deed.__all__ if not hasattr(deed, name)] == []


def test_importing_deed_loads_nothing_heavy():
    probe = "import sys; from deed import Estate; print({'pydantic', 'grpc', 'typer'} & sys.modules.keys())"

    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"


@pytest.fixture(scope="module")
def clean_copy(tmp_path_factory):
    copy = tmp_path_factory.mktemp("copy")
    for name in (*source_files(), "__init__.py", "py.typed", "pyproject.toml", "README.md"):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPOSITORY / name, copy / name)
    return copy


def test_the_wheel_holds_every_file_and_nothing_outside_deed(clean_copy, tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, clean_copy]
    subprocess.run(build, check=True, capture_output=True)

    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = {name for name in wheel.namelist() if ".dist-info/" not in name}

    assert names == {f"deed/{path}" for path in (*source_files(), "__init__.py", "py.typed")}


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_a_fresh_install_applies_the_example(clean_copy, tmp_path, origin):
    def run(*command, **options):
        return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout

    venv.create(tmp_path / "venv", with_pip=True)
    programs = tmp_path / "venv/bin"
    if origin == "wheel":
        run(programs / "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, clean_copy)
    wanted = next(tmp_path.glob("*.whl")) if origin == "wheel" else f"git+{REPOSITORY.as_uri()}"
    run(programs / "pip", "install", "--constraint", REPOSITORY / "constraints.txt", wanted)
    example = Path(shutil.copytree(REPOSITORY / "examples/hello", tmp_path / "hello"))

    said = run(programs / "deed", "apply", "--auto-approve", cwd=example, env=os.environ | {"PYTHONPATH": ""})

    assert said.splitlines()[-1].startswith("Apply complete! Resources: 4 added")
    assert (example / "out/card.txt").read_text().startswith("Hello, ")
