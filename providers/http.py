"""Every HTTP client that deed makes. It trusts and is proxied as Go programs, and so providers, are."""

import ipaddress
import os
import re
import ssl
import threading
from typing import Any
from urllib.request import getproxies

import httpx
import truststore

_HOST_AND_PORT = re.compile(r"(?:\[(?P<bracketed>.+)\]|(?P<plain>[^:]+))(?::(?P<port>[0-9]{1,5}))?")


def http_client(*, transport: httpx.BaseTransport | None = None, **options: Any) -> httpx.Client:
    """Takes the options of `httpx.Client`. Settings that cannot be used give an `httpx.ConnectError`."""
    return httpx.Client(transport=transport or _EnvironmentTransport(), trust_env=False, **options)


def proxy_for(url: httpx.URL) -> str | None:
    settings = getproxies()
    if is_loopback(url.host) or any(_exempts(entry, url) for entry in settings.get("no", "").split(",")):
        return None
    # Go reads no ALL_PROXY, so desktops set it to SOCKS addresses that nobody means providers to use.
    for_all = settings.get("all", "")
    proxy = settings.get(url.scheme) or ("" if for_all.lower().startswith("socks") else for_all)
    return (proxy if "://" in proxy else f"http://{proxy}") if proxy else None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _exempts(entry: str, url: httpx.URL) -> bool:
    """Whether one entry of NO_PROXY covers the URL."""
    entry = entry.strip().lower().rpartition("://")[2]
    if parts := _HOST_AND_PORT.fullmatch(entry):
        if parts["port"] and int(parts["port"]) != (url.port or (443 if url.scheme == "https" else 80)):
            return False
        entry = parts["bracketed"] or parts["plain"]
    try:
        return ipaddress.ip_address(url.host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        domain = entry.removeprefix("*")
    if domain.startswith("."):
        return url.host.endswith(domain)
    return entry == "*" or (bool(domain) and f".{url.host}".endswith(f".{domain}"))


class _EnvironmentTransport(httpx.BaseTransport):
    def __init__(self) -> None:
        self._by_proxy: dict[str | None, httpx.HTTPTransport] = {}
        self._opening = threading.Lock()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        proxy = proxy_for(request.url)
        with self._opening:
            if proxy not in self._by_proxy:
                self._by_proxy[proxy] = _transport(proxy, request.url.scheme)
        return self._by_proxy[proxy].handle_request(request)

    def close(self) -> None:
        for transport in self._by_proxy.values():
            transport.close()


def _transport(proxy: str | None, scheme: str) -> httpx.HTTPTransport:
    trust = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if roots := os.environ.get("SSL_CERT_FILE"):  # which the stores of macOS and Windows do not read
            trust.load_verify_locations(roots)
    except OSError:
        raise httpx.ConnectError("SSL_CERT_FILE does not name a readable file of certificates") from None
    try:
        return httpx.HTTPTransport(verify=trust, proxy=proxy)
    except (ValueError, httpx.InvalidURL):
        # The setting is not quoted, since it may hold a password.
        raise httpx.ConnectError(f"{scheme.upper()}_PROXY is not an http, https or socks5 URL") from None
