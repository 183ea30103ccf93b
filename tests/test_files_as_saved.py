"""Each kind of file, as editors and shells save it, and under names with spaces and accents."""

import codecs
import json
import os
import tomllib

import pytest
from deed.domain.errors import DeedError
from deed.handlers.operations.capture_file import read_capture
from deed.handlers.operations.policies import read_policy_files
from deed.handlers.project.lockfile import read_pins
from deed.handlers.project.settings import read_settings, write_estate_id
from deed.highlight.theme_file import load_theme
from deed.spec import read_files
from deed.spec.cue import export_json
from deed.store.signer import Signer
from support.project import Project, file


def crlf(text):
    return text.replace("\n", "\r\n")


WAYS = {
    "crlf": lambda text: crlf(text).encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: crlf(text).encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "no final newline": lambda text: text.rstrip().encode(),
    "empty lines": lambda text: f"\n \n{text}\n\n".encode(),
}


def exported(path):
    return json.loads(export_json(read_files(path.parent)))


def embedded(path):
    (path.parent / "main.cue").write_text(f'@extern(embed)\nx: _ @embed(file="{path.name}")')
    return exported(path)["x"]


def policy(path):
    return json.loads(export_json({"a.cue": read_policy_files([path])[str(path)]}))


# Each file's text, how it is read, and what that must give. The second line holds the first accent.
FILES = {
    "main.cue": ('// a\n// é\ns: """\n\té\n\n\tb\n\t"""\n', exported, {"s": "é\n\nb"}),
    "policy.cue": ('// a\nactor: "é"\n', policy, {"actor": "é"}),
    "data.json": ('{\n"k": "é"}\n', embedded, {"k": "é"}),
    "data.yaml": ("# a\nk: é\nl: |-\n  a\n  b\n", embedded, {"k": "é", "l": "a\nb"}),
    "data.toml": ('# a\nk = "é"\n', embedded, {"k": "é"}),
    "deed.toml": ('# a\nstore = "é.db"\n', lambda path: read_settings(path.parent).store, "é.db"),
    "deed.lock.cue": (
        '// a\n// é\nformat: 1\nproviders: "a/b/c": {\n\tversion: "1.2.3"\n}\n',
        lambda path: read_pins(path.parent)["a/b/c"].version,
        "1.2.3",
    ),
    "seen.yaml": (
        "format: 1\n# é\nresources:\n- kind: k\n  id: é\n  status: present\n  declared:\n    s: |-\n      a\n      b\n",
        lambda path: read_capture(path).rows["k", "é"].declared,
        {"s": "a\nb"},
    ),
    "theme.json": (
        '{ // a\n"name": "é",\n"tokenColors": [{"scope": "s", "settings": {"foreground": "#010203"}}]}\n',
        lambda path: load_theme(path).rules[0][1].colour,
        (1, 2, 3),
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, name):
    text, read, expected = FILES[name]
    found = {}
    for way, save in WAYS.items():
        (tmp_path / name).write_bytes(save(text))
        found[way] = read(tmp_path / name)

    assert found == dict.fromkeys(WAYS, expected)


@pytest.mark.parametrize("name", sorted(FILES.keys() - {"theme.json"}))
@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_an_old_code_page_is_refused_with_its_line(tmp_path, name, mark):
    text, read, _ = FILES[name]
    (tmp_path / name).write_bytes(mark + crlf(text).encode("cp1252"))

    with pytest.raises(DeedError, match=rf"{name} is not UTF-8 text( \(see line 2\)|\s+./{name}:2:)"):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("main.cue", "a: “b”", "It is a curly quote"),
        ("main.cue", "a:\xa01", "It only looks like a space"),
        ("main.cue", "a: 1\n\ufeffb: 1", "It is invisible"),
        ("main.cue", "a: 1".encode("utf-16")[:-1], "is not UTF-8 text"),
        ("deed.toml", "\nstore = “b”", r"Line 2 has the character '\u201c'"),
        ("deed.toml", r'store = "C:\Users\log.db"', "in 'single quotes'"),
        ("deed.toml", b'store = "a"\n\0\0\0', "holds a zero byte"),
        ("seen.yaml", "format: 1\nresources:\n\t- kind: k", "Indent with spaces"),
        ("policy.cue", "\n", "policy.cue is empty"),
        ("deed.lock.cue", "", "deed.lock.cue is empty"),
        ("main.cue", 'a: """ \n\tb\n\t"""', "not even a space"),
        ("seen.yaml", "format: !!bool maybe", "is not YAML"),
    ],
)
def test_a_slip_that_is_hard_to_see_is_named(tmp_path, name, content, said):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    with pytest.raises(DeedError) as caught:
        FILES[name][1](tmp_path / name)

    assert said in str(caught.value)


def test_embedded_text_keeps_its_bytes(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"a\r\n")

    assert embedded(tmp_path / "a.txt") == "a\r\n"


def test_a_spec_file_whose_name_or_kind_cannot_be_kept_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe.cue")
    with pytest.raises(DeedError, match=r"pipe\.cue: it is a pipe"):
        read_files(tmp_path)

    try:
        (tmp_path / os.fsdecode(b"caf\xe9.cue")).write_text("a: 1")
    except OSError:
        pytest.skip("this file system allows only UTF-8 names")
    with pytest.raises(DeedError, match="is not UTF-8"):
        read_files(tmp_path)


@pytest.mark.parametrize("env", [None, "prod"])
def test_settings_survive_being_rewritten(tmp_path, env):
    path = tmp_path / "deed.toml"
    for save in WAYS.values():
        path.write_bytes(save('# é\nstore = "a b.db"\n[env.prod]\n\ttags.n = 1 # last\n'))

        write_estate_id(tmp_path, env, "abc")

        text, estate = path.read_text(), {"estate": "abc"}
        prod = {"tags": {"n": 1}} | (estate if env else {})
        assert tomllib.loads(text) == {"store": "a b.db", "env": {"prod": prod}} | ({} if env else estate)
        assert "# é\n" in text and "# last" in text


def test_a_whole_round_in_odd_places_with_every_file_saved_again(tmp_path, monkeypatch):
    project = Project(tmp_path / "mön projet 日本 #1? 50%")
    elsewhere = tmp_path / "l'été [2]"
    elsewhere.mkdir()
    plan, capture, call_log, key, backup = (
        elsewhere / f"ä {name}" for name in ("plan", "seen", "tape", "key", "db")
    )
    monkeypatch.setenv("DEED_KEY_FILE", str(key))
    monkeypatch.setenv("DEED_CONFIG_DIR", str(elsewhere / "cönfig dir"))
    (project.root / "deed.toml").write_text('store = "jöurnal #1?.db"\n')
    project.write(f'"cärd 1": {file("à b.txt", "é")}', name="été 1.cue")

    def save_again(*paths):
        for path in paths:
            path.write_bytes(WAYS["powershell"](path.read_text()))

    project.deed("init", code=0)
    project.deed("plan", "--out", plan, code=2)
    pins = read_pins(project.root)
    save_again(plan, key, *(project.root / name for name in ("été 1.cue", "deed.toml", "deed.lock.cue")))
    project.deed("apply", plan, code=0)
    assert project.read("à b.txt") == "é"

    with monkeypatch.context() as recording:
        recording.setenv("DEED_RECORD", str(call_log))
        project.deed("plan", "--capture", capture, code=0)
    save_again(capture, call_log)
    project.deed("plan", "--against", "recorded", "--recorded", capture, code=0)
    with monkeypatch.context() as playing:
        playing.setenv("DEED_FIXTURES", str(call_log))
        project.deed("diff", code=0)
    project.deed("plan", "--capture", capture, "--out", plan, code=0)  # they are still known as deed's own

    project.deed("init", "--upgrade", code=0)
    assert read_pins(project.root) == pins != {}
    project.deed("checkout", "r1", elsewhere / "r 1", code=0)
    assert (elsewhere / "r 1/été 1.cue").is_file()
    assert "content" in project.deed("blame", '"cärd 1"', code=0).out
    project.deed("backup", backup, code=0)
    project.deed("restore", backup, code=0)
    project.deed("verify", code=0)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_signing_key_is_read_however_it_was_saved(tmp_path, encoding):
    mine = Signer.load("ci", None, tmp_path)
    key = tmp_path / "signing.key"

    key.write_bytes(key.read_text().replace("\n", "\r\n").encode(encoding))

    assert Signer.load("ci", str(key), tmp_path).public_key == mine.public_key
