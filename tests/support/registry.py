"""A provider registry and network mirror on loopback, over real TLS, and a publisher who signs with GnuPG."""

import hashlib
import io
import ipaddress
import json
import shutil
import ssl
import subprocess
import tempfile
import threading
import zipfile
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from deed.providers.install.origin import current_platform
from support.tools import tools

PLATFORM = current_platform()
OTHER_PLATFORM = "plan9_mips"


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        for name, contents in files.items():
            opened.writestr(name if isinstance(name, zipfile.ZipInfo) else zipfile.ZipInfo(name), contents)
    return archive.getvalue()


def widget_archive(version, platform=PLATFORM):
    return zipped(
        {f"terraform-provider-widget_v{version}": f"#!/bin/sh\necho {version} {platform}\n", "LICENSE": "x"}
    )


def sha256(contents):
    return hashlib.sha256(contents).hexdigest()


class Gpg:
    def __init__(self):
        self._program = shutil.which("gpg") or tools.package("gnupg") / "bin" / "gpg"
        self._home = tempfile.mkdtemp(prefix="gpg-")  # short, because its agent's socket goes there

    def run(self, *arguments, year=None, feed=b""):
        clock = ["--faked-system-time", f"{year}0101T000000"] if year else []
        options = ["--homedir", self._home, "--batch", "--pinentry-mode", "loopback", "--passphrase=", *clock]
        return subprocess.run(
            [self._program, *options, *arguments], input=feed, capture_output=True, check=True
        ).stdout

    def new_key(self, name, algorithm="ed25519", usage="sign", expiry="never", year=2020):
        self.run("--quick-gen-key", f"{name}@example.test", algorithm, usage, expiry, year=year)
        listing = self.run("--with-colons", "--list-keys", f"{name}@example.test").decode()
        return next(line.split(":")[9] for line in listing.splitlines() if line.startswith("fpr"))

    def public(self, key):
        return self.run("--armor", "--export-options", "export-minimal", "--export", key).decode()

    def sign(self, key, document, *options, year=None):
        return self.run("--local-user", key, *options, "--detach-sign", year=year, feed=document)

    def revoke(self, key):
        prepared = Path(self._home, "openpgp-revocs.d", f"{key}.rev").read_bytes()
        self.run("--import", feed=prepared.replace(b":-----BEGIN", b"-----BEGIN"))

    def close(self):
        subprocess.run([f"{self._program}conf", "--homedir", self._home, "--kill", "gpg-agent"], check=False)
        shutil.rmtree(self._home, ignore_errors=True)


class Server:
    """`pages` maps a path to bytes or JSON. `mishaps` maps one to what happens first: a status, or "cut"."""

    def __init__(self, directory, name="deed.test"):
        self.pages = {"/.well-known/terraform.json": {"providers.v1": "/v1/", "modules.v1": "/modules/"}}
        self.redirects, self.mishaps, self.requests, self.locations = {}, {}, [], {}
        self.certificate = _write_certificate(directory, name)
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.site = self
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, directory / "key.pem")
        self._http.socket = context.wrap_socket(self._http.socket, server_side=True)
        self.host = f"127.0.0.1:{self._http.server_port}"
        self.source = f"{self.host}/acme/widget"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def publish(self, version, gpg, key, archive=None, protocols=("5.0",)):
        """Adds a release of acme/widget to the registry, and gives its download document, to be spoilt."""
        stem = f"terraform-provider-widget_{version}"
        files = {
            f"{stem}_{PLATFORM}.zip": archive or widget_archive(version),
            f"{stem}_{OTHER_PLATFORM}.zip": widget_archive(version, OTHER_PLATFORM),
            f"{stem}_manifest.json": b"{}",
        }
        sums = "".join(f"{sha256(contents)}  {name}\n" for name, contents in files.items()).encode()
        files |= {f"{version}.sums": sums, f"{version}.sig": gpg.sign(key, sums)}
        self.pages |= {f"/files/{name}": contents for name, contents in files.items()}
        system, architecture = PLATFORM.split("_")
        listing = self.pages.setdefault("/v1/acme/widget/versions", {"versions": []})
        platforms = [{"os": system, "arch": architecture}]
        listing["versions"].append({"version": version, "protocols": protocols, "platforms": platforms})
        release = {
            "protocols": protocols,
            "filename": f"{stem}_{PLATFORM}.zip",
            "download_url": f"{stem}_{PLATFORM}.zip",
            "shasum": sha256(files[f"{stem}_{PLATFORM}.zip"]),
            "shasums_url": f"{version}.sums",
            "shasums_signature_url": f"{version}.sig",
            "signing_keys": {"gpg_public_keys": [{"ascii_armor": gpg.public(key)}]},
        }
        # Its relative URLs hold only from where the redirect leads.
        self.redirects[f"/v1/acme/widget/{version}/download/{system}/{architecture}"] = (
            f"/files/{version}.json"
        )
        self.pages[f"/files/{version}.json"] = release
        return release

    def publish_module(self, name, version, location, *, in_header=False):
        """Gives its source."""
        base = f"/modules/acme/{name}/null"
        listing = self.pages.setdefault(f"{base}/versions", {"modules": [{"versions": []}]})
        listing["modules"][0]["versions"].append({"version": version})
        answers = self.locations if in_header else self.pages
        answers[f"{base}/{version}/download"] = location if in_header else {"location": location}
        return f"{self.host}/acme/{name}/null"

    def mirror(self, source, version, archive, hashes):
        """Adds a release to the network mirror at /mirror."""
        base = f"/mirror/{source}"
        self.pages.setdefault(f"{base}/index.json", {"versions": {}})["versions"][version] = {}
        self.pages[f"{base}/{version}.json"] = {
            "archives": {PLATFORM: {"url": f"{version}.zip", "hashes": hashes}}
        }
        self.pages[f"{base}/{version}.zip"] = archive

    def downloads(self):
        return [path for path, _ in self.requests if path.endswith(".zip")]

    def close(self):
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server.site
        site.requests.append((self.path, self.headers.get("Authorization")))
        mishap = site.mishaps[self.path].pop(0) if site.mishaps.get(self.path) else None
        page = site.pages.get(self.path, b"")
        body = page if isinstance(page, bytes) else json.dumps(page).encode()
        status = 302 if self.path in site.redirects else 200 if self.path in site.pages else 404
        body, status = (b"", 204) if self.path in site.locations else (body, status)
        self.send_response(mishap if isinstance(mishap, int) else status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        if self.path in site.locations:
            self.send_header("X-Terraform-Get", site.locations[self.path])
        if self.path in site.redirects:
            self.send_header("Location", site.redirects[self.path])
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if mishap == "cut" else body)

    def log_message(self, *_):
        pass


def _write_certificate(directory, host):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, host)])
    certificate = (
        x509.CertificateBuilder(
            name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1)
        )
        .add_extension(
            x509.SubjectAlternativeName(
                [x509.IPAddress(ipaddress.ip_address("127.0.0.1")), x509.DNSName(host)]
            ),
            False,
        )
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (directory / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    (directory / "certificate.pem").write_bytes(certificate.public_bytes(pem))
    return directory / "certificate.pem"
