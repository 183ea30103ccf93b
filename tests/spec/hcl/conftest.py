import pytest
from hcl_oracle import Oracle
from support.hcl_roots import Deed, Tofu, outputs_of, rows_of
from support.project import write_files


@pytest.fixture(scope="module")
def oracle(tofu, tmp_path_factory):
    root = tmp_path_factory.mktemp("console").resolve()
    files = {
        "hello.txt": "Hello\r\nwörld\n".encode(),
        "bytes.bin": bytes(range(256)),
        "list.tftpl": b"%{ for name in names ~}\n  - ${upper(name)}\n%{ endfor ~}\n${title} $${kept}\n",
        "outer.tftpl": b'<${templatefile("value.tftpl", {v = v})}>',
        "value.tftpl": b"${v}",
        "loop.tftpl": b'${templatefile("loop.tftpl", {})}',
        "tree/a.txt": b"",
        "tree/.hidden.txt": b"",
        "tree/b.json": b"",
        "tree/deep/c.txt": b"",
        "tree/deep/er/d[1].txt": b"",
    }
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return Oracle(tofu, root)


@pytest.fixture
def deed(tmp_path, installed):
    """`deed.write(files)` makes them its root."""
    engine = Deed(tmp_path / "deed", installed)
    engine.write = lambda files: write_files(engine.root, files)
    return engine


class Twins:
    """The same files under both tools. Each step checks that their plans say the same."""

    def __init__(self, deed, tofu):
        self.deed, self.tofu = deed, tofu

    def write(self, files):
        for tool in (self.deed, self.tofu):
            write_files(tool.root, files)

    def _step(self, verb, files, flags, env, inputs):
        self.write(files or {})
        ours, theirs = getattr(self.deed, verb)(**inputs), getattr(self.tofu, verb)(*flags, env=env)
        for mine, other in (rows_of(ours, theirs), outputs_of(ours, theirs)):
            assert mine == other
        self.last = ours, theirs
        return {each.address: each.action.value for each in ours.changes if each.action.value != "no-op"}

    def plan(self, files=None, *, flags=(), env=None, **inputs):
        """Gives the actions, by address."""
        return self._step("plan", files, flags, env, inputs)

    def apply(self, files=None, *, flags=(), env=None, **inputs):
        return self._step("apply", files, flags, env, inputs)

    @property
    def outputs(self):
        return outputs_of(*self.last)[0]


@pytest.fixture
def twins(deed, tofu, tmp_path):
    return Twins(deed, Tofu(tmp_path / "tofu", tofu))
