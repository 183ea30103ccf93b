import shutil

import pytest
from support.project import Project
from support.twins import Tofu


@pytest.fixture(scope="module")
def applied(request, tofu, tmp_path_factory):
    """The test module's `ROOT`, with its `SITE` as a module, applied by tofu."""
    theirs = Tofu(tofu, tmp_path_factory.mktemp("applied"))
    (theirs.directory / "site").mkdir()
    (theirs.directory / "site" / "main.tf").write_text(getattr(request.module, "SITE", ""))
    theirs.apply(request.module.ROOT)
    return theirs


@pytest.fixture
def taken_over(applied, tmp_path, monkeypatch):
    """A project in a copy of that directory, which is the working directory. Its .tf files are not its spec."""
    monkeypatch.chdir(root := shutil.copytree(applied.directory, tmp_path / "taken", symlinks=True))
    return Project(root).put({"deed.toml": 'language = "cue"'})


@pytest.fixture
def project(project, monkeypatch):
    monkeypatch.chdir(project.root)
    return project
