"""A pretend AWS on loopback."""

import socket
import subprocess
import sys
import time

# moto keeps the tags that a launch template was made with, so no plan would be empty after a change to them.
_PROGRAM = """
from moto.ec2.models.launch_templates import LaunchTemplate
from moto.server import main

LaunchTemplate.tags = property(LaunchTemplate.get_tags, lambda template, tags: None)
main()
"""


class MotoServer:
    def __init__(self) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self._port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"
        command = [sys.executable, "-c", _PROGRAM, "-H", "127.0.0.1", "-p", str(self._port)]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def wait(self) -> None:
        while True:
            assert self._process.poll() is None, "moto did not start: install the extra named `slow`"
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self._port)) == 0:
                    return
            time.sleep(0.1)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    @property
    def environment(self) -> dict[str, str]:
        """Fake keys, and no way off loopback: whatever has no endpoint goes to this server as its proxy."""
        return {
            **dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "testing"),
            **dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), "/dev/null"),
            **dict.fromkeys(
                ("AWS_ENDPOINT_URL", "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), self.url
            ),
            **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1"),
            "AWS_EC2_METADATA_DISABLED": "true",
        }
