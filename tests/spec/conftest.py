"""Loading specs against the schemas of real providers."""

import textwrap

import pytest
from deed.domain.config.nodes import Snapshot
from deed.domain.errors import InvalidSpec
from deed.spec import load

PROVIDERS = {"random": "rnd", "local": "loc", "tls": "tlsp", "time": "tm", "kubernetes": "k8sp"}
LIBRARY = ("list", "strings", "encoding/json")


def main_file(body):
    """The body, with the imports that it uses and a provider `$NAME` for each that it names but lacks."""
    body = textwrap.dedent(body).strip("\n")
    for name, alias in PROVIDERS.items():
        if f"${name}." in body and f"${name}:" not in body:
            body += f"\n${name}: {alias}.#Provider"
    imports = [f'{a} "pravo.dev/providers/hashicorp/{n}"' for n, a in PROVIDERS.items() if f"{a}.#" in body]
    imports += [f'"{path}"' for path in ("pravo.dev/pravo", *LIBRARY) if path.split("/")[-1] + "." in body]
    return f"package demo, import ({', '.join(imports)})\n{body}\n"


@pytest.fixture
def snapshot():
    def make(body, files=None, **inputs):
        return Snapshot({"main.cue": main_file(body), **(files or {})}, **inputs)

    return make


@pytest.fixture
def spec(pool, snapshot):
    return lambda body, files=None, **inputs: load(snapshot(body, files, **inputs), pool.schema)


@pytest.fixture
def declare(spec):
    return lambda body, files=None, **inputs: spec(body, files, **inputs).declaration


@pytest.fixture
def nodes(declare):
    return lambda body, files=None, **inputs: declare(body, files, **inputs).nodes


@pytest.fixture
def refusal(spec):
    def refused(body, files=None, **inputs):
        with pytest.raises(InvalidSpec) as caught:
            spec(body, files, **inputs)
        assert caught.value.hint
        return caught.value

    return refused
