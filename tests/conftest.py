"""What every test may rely on: an environment of its own, and real programs."""

import compileall
import gc
import os
import shutil
import signal
import tempfile

import pytest
from deed.providers.pool import ProviderPool
from deed.store import keyring
from postgres_server import Postgres
from support import forked_deed
from support.json_api import REST_SPEC, TOKEN, JsonApi
from support.nursery import running_nursery
from support.project import Project
from support.scripted import Scripted
from support.tools import REPOSITORY, tools


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_configure(config):
    # Set here and not in a fixture, so that imports and subprocesses of any scope see it.
    config_directory = tempfile.mkdtemp(prefix="deed-config-")
    config.add_cleanup(lambda: shutil.rmtree(config_directory, ignore_errors=True))
    for name in [name for name in os.environ if name.startswith("DEED_")]:
        del os.environ[name]
    os.environ.update(
        DEED_PROVIDER_SOURCES="conda-forge",
        DEED_TOOLS=str(tools.TOOLS),
        DEED_CACHE=str(tools.PROVIDER_CACHE),
        DEED_CONFIG_DIR=config_directory,
        CUE_REGISTRY="none",
        TF_DISABLE_PLUGIN_TLS="1",  # making certificates is much of what a small `tofu` run costs
        GOMAXPROCS="1",  # the workers fill the cores already, and idle Go threads spin
    )
    config.add_cleanup(forked_deed.stop)
    # A script that starts the tests in the background has them ignore Ctrl-C, which some send.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # A key file names its own cost, so this one is cheap to open. `deed` as a process still writes the real one.
    keyring._SCRYPT["n"] = 2**8
    compileall.compile_dir(REPOSITORY / "tests/support", quiet=1)  # the scripted provider starts very often


def pytest_collection_finish():
    gc.freeze()
    gc.set_threshold(50_000)


def pytest_collection_modifyitems(config, items):
    slow = [item for item in items if item.get_closest_marker("slow")]
    if slow and not config.getoption("--slow"):
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
    # The longest start first, so that no run ends by waiting for them alone.
    items.sort(key=lambda item: not item.path.name.startswith("test_aws"))


def pytest_generate_tests(metafunc):
    folder = metafunc.definition.path.parent.relative_to(REPOSITORY / "tests")
    on_both = folder.parts[:1] in (("handlers",), ("store",)) and folder.name not in ("terraform", "hcl")
    if on_both and not metafunc.definition.get_closest_marker("sqlite_only"):
        marks = [pytest.mark.slow] if metafunc.definition.get_closest_marker("slow_on_postgres") else []
        stores = ["sqlite", pytest.param("postgres", marks=marks)]
        metafunc.parametrize("store", stores, indirect=True, scope="module")


@pytest.fixture(scope="module", autouse=True)
def store(request):
    """Which kind of log the test's projects get."""
    kind = getattr(request, "param", "sqlite")
    with pytest.MonkeyPatch.context() as patch:
        if kind == "postgres":
            patch.setenv("DEED_STORE", request.getfixturevalue("postgres").url)
        yield kind


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture(scope="session")
def nursery():
    with running_nursery("scripted_provider") as command:
        yield command


@pytest.fixture
def cloud(project, nursery):
    """The scripted provider, in the project. `cloud.write(body)` makes the body the project's spec."""
    scripted = Scripted(project.root, nursery)
    scripted.write = lambda body, **options: (project.root / "main.cue").write_text(
        scripted.spec(body, **options)
    )
    yield scripted
    scripted.release()


@pytest.fixture(scope="session")
def cue():
    return tools.cue()


@pytest.fixture(scope="session")
def tofu(provider_mirror, tmp_path_factory):
    """OpenTofu, which from here on finds providers in the mirror and nowhere else."""
    settings = tmp_path_factory.mktemp("tofu") / "tofurc"
    settings.write_text(
        f'provider_installation {{\n  filesystem_mirror {{\n    path = "{provider_mirror}"\n  }}\n}}\n'
    )
    os.environ["TF_CLI_CONFIG_FILE"] = str(settings)
    return tools.tofu()


@pytest.fixture(scope="session")
def provider_mirror():
    return tools.mirror()


@pytest.fixture(scope="session")
def installed():
    """The small providers by source, for a `ProviderPool` with a root of the test's own."""
    return {provider.source: provider for provider in map(tools.newest_provider, tools.PROVIDERS)}


@pytest.fixture(scope="session")
def pool(installed, tmp_path_factory):
    return ProviderPool(installed, root=tmp_path_factory.mktemp("pool"))


@pytest.fixture(scope="session")
def shared():
    directory = REPOSITORY.parent / "shared"
    if not directory.is_dir():
        pytest.skip("needs the folder ../shared beside the repository")
    return directory


@pytest.fixture
def api(project, monkeypatch):
    """`api.write(body)` gives the project a spec in which `$api` is deed/rest for this server."""
    server = JsonApi()
    monkeypatch.setenv("API_CREDENTIAL", TOKEN)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")

    def write(body, settings="", to=project):
        imports = 'import rnd "pravo.dev/providers/hashicorp/random"\n$random: rnd.#Provider' * (
            "$random." in body
        )
        text = REST_SPEC.format(url=server.url, body=body, settings=settings, imports=imports)
        (to.root / "main.cue").write_text(text)
        return to

    server.write = write
    yield server
    server.stop()


@pytest.fixture
def scope(project):
    def write(text='[scope.filters.rest_object]\npaths = ["/things"]'):
        with (project.root / "deed.toml").open("a") as settings:
            settings.write(f"\n{text}\n")

    return write
