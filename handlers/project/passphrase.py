"""The passphrase: from a variable, or from a program that fetches it from a KMS, Vault or sops."""

import os
import subprocess

from ...domain.errors import KeyUnavailable

_COMMAND = "DEED_PASSPHRASE_COMMAND"


def passphrase() -> str | None:
    given, command = (os.environ.get(name) or None for name in ("DEED_PASSPHRASE", _COMMAND))
    if command is None:
        return given
    if given is not None:
        raise KeyUnavailable(f"DEED_PASSPHRASE and {_COMMAND} are both set", hint="Unset one of them.")
    # It may ask for a token on the terminal, and its errors are the user's to read. Its output never is.
    ran = subprocess.run(command, shell=True, stdout=subprocess.PIPE, check=False)
    printed = os.fsdecode(ran.stdout).removesuffix("\n").removesuffix("\r")
    if ran.returncode or not printed:
        problem = f"exited with {ran.returncode}" if ran.returncode else "printed nothing"
        raise KeyUnavailable(f"{_COMMAND} {problem}", hint="Run it by itself: it must print the passphrase.")
    return printed
