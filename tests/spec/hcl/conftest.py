import pytest
from hcl_oracle import Oracle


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
