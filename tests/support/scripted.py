"""A provider program that does what a test tells it to, for what real providers cannot be made to do.

    cloud = Scripted(root)                 # writes root/scripted/terraform-provider-scripted
    (root / "main.cue").write_text(cloud.spec('web: $s.#Resource.scripted_thing & {name: "web"}'))
    cloud.on("create", "web", "fail")      # the next creation of the thing named web fails
    cloud.objects()                        # [{"id": "web-3fa9", "name": "web", ...}]
    cloud.calls("create", "update")        # [{"call": "create", "name": "web", "config": {...}, ...}]

Without a spec, `cloud.pool().start(SOURCE)` gives a `Provider`, and `cloud.config` configures it.
scripted_schema.py lists its types. Its objects are files in the `directory` of its configuration.

The calls are schema, validate_provider, configure, validate, upgrade, upgrade_identity, read, plan,
plan_delete, create, update, delete, import, move, read_data, open, renew, close, call and stop.
What `on` can make of one:

    fail         answers with an error, and does nothing
    partial      does the work, and answers with its object and an error
    warn         adds a warning
    crash        exits with a panic before the work; crash_after does so after it
    hang         waits until `release()`, then works; a stop request makes it fail instead
    hang_after   does the work, then waits for `release()` or a stop request
    freeze       waits until `release()`, deaf to stop requests
    lie          does the work, and answers with `attributes` overridden (UNKNOWN is allowed)
    null         answers with a null object
    defer        defers, though nobody allowed it
    json         answers in JSON instead of msgpack
    chatter      prints a megabyte on stderr first
    twice        (import) finds two objects
"""

import json
import shutil
import sys
import time
from pathlib import Path

from deed.domain.config.nodes import Requirement
from deed.domain.values.value import UNKNOWN
from deed.providers.install import Installer
from deed.providers.install.origin import current_platform
from deed.providers.pool import ProviderPool
from support.nursery import write_script

SOURCE = "registry.opentofu.org/deed/scripted"
UNKNOWN_MARK = "<unknown>"  # how `calls` shows an unknown

_DEFAULT_BUILD = {
    "schema_version": 1,  # in version 0, `size` was `capacity`
    "identity_version": 1,  # in version 0, `id` was `key`; None for no identities
    "legacy": False,
    "plan_destroy": True,
    "schema_optional": True,
    "move": True,
}


class Scripted:
    config = {"directory": "cloud", "token": None}

    def __init__(self, root, nursery=None, **build):
        self.root = Path(root)
        self._nursery, self._origin = nursery, '$path: "scripted"'
        self.home = self.root / "scripted"
        self.executable = self.home / "terraform-provider-scripted"
        (self.home / "rules").mkdir(parents=True, exist_ok=True)
        self.rebuild(**build)

    def rebuild(self, **build):
        """Replaces the program with another release of it. See `_DEFAULT_BUILD`."""
        assert build.keys() <= _DEFAULT_BUILD.keys()
        program = self._nursery or [sys.executable, str(Path(__file__).with_name("scripted_provider.py"))]
        write_script(self.executable, [*program, str(self.home), json.dumps(_DEFAULT_BUILD | build)])

    def publish(self, monkeypatch):
        """From now on it is version 1.0.0 from a mirror. At a `$path` it counts as another build in every run."""
        package = self.home / "mirror" / SOURCE / "1.0.0" / current_platform()
        package.mkdir(parents=True)
        shutil.copy(self.executable, package)
        monkeypatch.setenv("DEED_PROVIDER_SOURCES", str(self.home / "mirror"))
        self._origin = '$version: "1.0.0"'

    def spec(self, body, config=""):
        """A whole CUE file in which the provider is `$s`."""
        return (
            'package demo\n\nimport "pravo.dev/providers/deed/scripted"\n\n'
            f'$s: scripted.#Provider & {{\n\t{self._origin}\n\tdirectory: "cloud"\n\t{config}\n}}\n'
            f"\n{body}\n"
        )

    def pool(self):
        installed = Installer([], root=self.root, cache=self.home / "cache").ensure(
            Requirement(SOURCE, path="scripted"), None
        )
        return ProviderPool({SOURCE: installed}, root=self.root)

    def on(self, call, name, do, *, times=1, message="as scripted", **attributes):
        """Changes the next calls for the object of this name, or for any if it is None. times=None: all."""
        rule = {"call": call, "name": name, "do": do, "message": message, "attributes": attributes}
        text = json.dumps(rule | {"once": times is not None}, default=lambda _: {UNKNOWN: UNKNOWN_MARK}[_])
        for _ in range(times or 1):
            draft = self.home / "rule"
            draft.write_text(text)
            draft.rename(self.home / "rules" / f"{time.monotonic_ns():020}")

    def behave(self):
        """Drops every rule."""
        for rule in (self.home / "rules").iterdir():
            rule.unlink(missing_ok=True)

    def release(self):
        """Lets every call that hangs now go on."""
        with (self.home / "releases").open("a") as releases:
            releases.write(".")

    def calls(self, *kinds):
        """The requests so far, oldest first: call, name, pid, token, and what each carried."""
        log = self.home / "calls"
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [call for call in map(json.loads, lines) if not kinds or call["call"] in kinds]

    def forget_calls(self):
        (self.home / "calls").unlink(missing_ok=True)

    def wait_for(self, call, name=None, count=1):
        """Blocks until the provider has got that many such requests."""
        deadline = time.monotonic() + 60
        while sum(name in (None, made["name"]) for made in self.calls(call)) < count:
            assert time.monotonic() < deadline, f"the provider never got {call} for {name}"
            time.sleep(0.01)

    def objects(self, directory="cloud"):
        return [json.loads(file.read_text()) for file in sorted((self.root / directory).glob("*.json"))]

    def edit(self, name, /, **attributes):
        """Changes an object behind deed's back."""
        (found,) = (found for found in self.objects() if found["name"] == name)
        (self.root / "cloud" / f"{found['id']}.json").write_text(json.dumps(found | attributes))

    def remove(self, name):
        (found,) = (found for found in self.objects() if found["name"] == name)
        (self.root / "cloud" / f"{found['id']}.json").unlink()

    def plant(self, name, **attributes):
        """Makes an object that deed does not know of, and gives its id."""
        planted = {"id": f"{name}-0000", "name": name, "note": "default", "token": "t", "revision": 1}
        (self.root / "cloud").mkdir(exist_ok=True)
        (self.root / "cloud" / f"{planted['id']}.json").write_text(json.dumps(planted | attributes))
        return planted["id"]


def thing(name, more=""):
    """The declaration of one of its objects."""
    return f'$s.#Resource.scripted_thing & {{name: "{name}", {more}}}'
