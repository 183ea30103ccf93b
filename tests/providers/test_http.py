"""Whom deed's HTTP clients trust, and how they are proxied."""

import re
import subprocess

import httpx
import pytest
from deed.providers.http import http_client, proxy_for
from support.proxy import Tunnel, without_proxies
from support.registry import Server
from support.tools import REPOSITORY

PAGE = "/.well-known/terraform.json"
AWKWARD = "fd00::/8,[::1],[fe11::1]:8443,10.0.0.0/8,.inner.test,*.star.test,whole.test,port.test:8443,,[,:"


@pytest.fixture
def server(tmp_path, monkeypatch):
    without_proxies(monkeypatch)
    server = Server(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(server.certificate))
    yield server
    server.close()


def test_the_systems_directory_of_roots_is_trusted_beside_a_file(server, tmp_path, monkeypatch):
    (tmp_path / "other").mkdir()
    other = Server(tmp_path / "other", "other.test")
    other.close()
    monkeypatch.setenv("SSL_CERT_FILE", str(other.certificate))
    with http_client() as client, pytest.raises(httpx.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
        client.get(f"https://{server.host}{PAGE}")

    name = subprocess.check_output(
        ["openssl", "x509", "-hash", "-noout", "-in", server.certificate], text=True
    )
    (tmp_path / f"{name.strip()}.0").write_bytes(server.certificate.read_bytes())
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))

    with http_client() as client:
        assert client.get(f"https://{server.host}{PAGE}").status_code == 200


@pytest.mark.parametrize("scheme", ["http", "socks5", "socks5h"])
def test_a_proxy_is_used_whatever_else_the_environment_holds(server, monkeypatch, scheme):
    with Tunnel({"deed.test": server.host}, monkeypatch, scheme):
        monkeypatch.setenv("NO_PROXY", AWKWARD)
        monkeypatch.setenv("ALL_PROXY", "socks://127.0.0.1:1/")
        with http_client() as client:
            assert client.get(f"https://deed.test{PAGE}").json() == server.pages[PAGE]
            assert client.get(f"https://{server.host}{PAGE}").status_code == 200


def test_no_proxy_is_read_as_go_reads_it(monkeypatch):
    without_proxies(monkeypatch)
    monkeypatch.setenv("HTTPS_PROXY", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", AWKWARD)
    direct = "[fd00::5] [fe11::1]:8443 10.1.2.3 a.inner.test a.star.test whole.test a.whole.test port.test:8443 localhost"
    proxied = "[fe00::5] [fe11::1] 11.1.2.3 inner.test star.test awhole.test port.test"

    found = {host: proxy_for(httpx.URL(f"https://{host}/")) for host in f"{direct} {proxied}".split()}

    assert found == dict.fromkeys(direct.split()) | dict.fromkeys(proxied.split(), "http://proxy.test:3128")


@pytest.mark.parametrize(("setting", "used"), [("socks5://proxy.test", None), ("http://proxy.test",) * 2])
def test_all_proxy_counts_unless_it_is_socks(monkeypatch, setting, used):
    without_proxies(monkeypatch)
    monkeypatch.setenv("ALL_PROXY", setting)

    assert proxy_for(httpx.URL("https://deed.test/")) == used


@pytest.mark.parametrize(
    ("name", "setting"), [("HTTPS_PROXY", "ftp://me:hunter2@127.0.0.1"), ("SSL_CERT_FILE", "/")]
)
def test_a_setting_that_cannot_be_used_is_named_and_not_quoted(server, monkeypatch, name, setting):
    monkeypatch.setenv("HTTPS_PROXY", f"http://{server.host}")
    monkeypatch.setenv(name, setting)

    with http_client() as client, pytest.raises(httpx.ConnectError, match=name) as failure:
        client.get("https://deed.test/")

    assert "hunter2" not in str(failure.value)


def test_no_client_is_made_elsewhere():
    making = re.compile(r"httpx\.(\w*Client|HTTPTransport|get|post|put|request|stream)\(")
    packages = [each.parent for each in REPOSITORY.glob("*/__init__.py")]
    files = [
        file for package in packages for file in package.rglob("*.py") if making.search(file.read_text())
    ]

    assert files == [REPOSITORY / "providers/http.py"]
