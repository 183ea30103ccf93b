"""`#RemoteOutputs` finds the other estate by an environment, or with no checkout."""

import os
import shutil
import tomllib

import pytest
from deed import Estate
from deed.domain.errors import DeedError
from support.project import Project

OUTPUTS = 'cidr: pravo.#Output & {value: "10.0.0.0/8"}\nhidden: pravo.#Output & {value: "s", sensitive: true}'


def reading(state):
    return f"net: pravo.#RemoteOutputs & {{state: {{{state}}}}}\nseen: pravo.#Output & {{value: net.outputs}}"


@pytest.fixture
def network(tmp_path):
    """A project whose checkout is then taken away. Gives its store, its id and its key."""
    other = Project(tmp_path / "net")
    other.apply(OUTPUTS)
    estate = tomllib.loads(other.read("deed.toml"))["estate"]
    kept = shutil.move(other.root / ".deed", tmp_path / "kept")
    shutil.rmtree(other.root)
    return os.environ.get("DEED_STORE", str(kept / "log.db")), estate, kept / "key"


@pytest.mark.sqlite_only
def test_prod_reads_a_stack_that_has_no_environment_of_that_name(project, tmp_path):
    other = Project(tmp_path / "net").write(OUTPUTS)
    (other.root / "deed.toml").write_text("[env.shared]\n")
    Estate(other.root, env="shared").apply()
    (project.root / "deed.toml").write_text("[env.prod]\n")
    prod = Estate(project.root, env="prod")

    project.write(reading('path: "../net"'))
    with pytest.raises(DeedError, match="Name one in `state: env:`: shared"):
        prod.plan()
    project.write(reading('path: "../net", env: "shared"'))
    assert prod.apply().outputs == {"seen": {"cidr": "10.0.0.0/8"}}


def test_a_store_and_an_id_need_no_checkout(project, network, monkeypatch):
    store, estate, key = network
    monkeypatch.setenv("NET_STORE", store)

    result = project.apply(reading(f'store_env: "NET_STORE", estate: "{estate}", key_file: "{key}"'))

    assert result.outputs == {"seen": {"cidr": "10.0.0.0/8"}}
    monkeypatch.delenv("NET_STORE")
    assert project.estate.replay().verdict == "same"


@pytest.mark.sqlite_only
def test_the_key_of_a_file_log_is_beside_it(project, network):
    store, estate, key = network
    project.write(reading(f'store: "{store}", estate: "{estate}"'))

    assert project.estate.plan().outputs[0].value == {"cidr": "10.0.0.0/8"}
    key.unlink()
    with pytest.raises(DeedError, match="key_file"):
        project.estate.plan()


def test_a_wrapped_keyring_opens_with_its_own_passphrase(project, tmp_path, monkeypatch):
    other = Project(tmp_path / "net")
    with monkeypatch.context() as patch:
        patch.setenv("DEED_PASSPHRASE", "the network team's")
        other.apply(OUTPUTS)
    estate = tomllib.loads(other.read("deed.toml"))["estate"]
    monkeypatch.setenv("NET_STORE", os.environ.get("DEED_STORE", "../net/.deed/log.db"))
    monkeypatch.setenv("NET_PASSPHRASE", "the network team's")

    project.write(reading(f'store_env: "NET_STORE", estate: "{estate}", passphrase_env: "NET_PASSPHRASE"'))

    assert project.estate.plan().outputs[0].value == {"cidr": "10.0.0.0/8"}


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("state", "said"),
    [
        ('store: "../kept/log.db"', "go together"),
        ('store: "../kept/log.db", estate: "0123"', "has no log of estate 0123"),
        ('store: "../nothing.db", estate: "0123"', "has no log of estate 0123"),
        ('store: "../kept/log.db", estate: "NO ID"', "not an estate's id"),
        ('store_env: "UNSET", estate: "0123"', "UNSET, which a #RemoteOutputs names, is not set"),
        ('store: "postgresql://u:hunter2@localhost/d", estate: "0123"', "holds a password"),
        ('path: "../net", store: "x"', "or else one of"),
    ],
)
def test_a_slip_says_what_to_write(project, network, state, said):
    with pytest.raises(DeedError, match=said):
        project.write(reading(state)).estate.plan()
