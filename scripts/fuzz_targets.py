"""The parsers that are fuzzed: what each starts from, and what must hold of whatever it accepts."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from random import Random
from typing import Any
from unittest.mock import patch

import cue_programs
import msgpack
from deed import Estate, spec
from deed.domain.address import address_steps, parse_address
from deed.domain.config.nodes import Snapshot
from deed.domain.errors import DeedError, NotFound
from deed.domain.events import Sealed
from deed.domain.providers.versions import in_order, parse_constraint, parse_version
from deed.domain.values.packing import pack, unpack
from deed.domain.values.schema import (
    BOOL,
    DYNAMIC,
    NUMBER,
    STRING,
    Attribute,
    Block,
    Nested,
    ProviderSchema,
    Type,
)
from deed.domain.values.shapes import implied_type
from deed.domain.values.value import UNKNOWN, Typed
from deed.handlers.operations.plan_file import PlanHeader, read_plan_file
from deed.handlers.project.session import Session
from deed.providers.plugin.wire import Codec
from deed.spec.cue import export_json, limits
from deed.spec.cue.calls import Function
from deed.spec.cue.kinds import BOOL as CUE_BOOL
from deed.spec.cue.kinds import BYTES, FLOAT, INT, LIST, STRUCT
from deed.spec.cue.kinds import STRING as CUE_STRING
from deed.spec.cue.stdlib import PACKAGES, package_members
from fuzz_hcl import Hcl
from fuzz_mutations import mutated, mutated_tree
from fuzz_target import Target, words_of


class Addresses(Target):
    seeds = words_of(r'pet a.b.c servers[0].disk pets."eu-west" $p["k"] "_é\u0000\n".x[12] ␣a["a\"b"]␣')
    words = words_of(r'. [ ] " [0] ["x"] ."y" \" \u00e9 \ud83d \ude00 _ # $ a 007')

    def parse(self, data: bytes) -> None:
        text = os.fsdecode(data)
        address = parse_address(text)
        assert address_steps(address) == address_steps(text.strip()), "printing changed the address"
        assert address.isprintable(), "a terminal would act on it"


class Constraints(Target):
    seeds = words_of("3.7.2 ~>␣3.7 >=␣3.1,␣<␣4 !=v1.0.0-rc.1+build.5 =1.2.3-alpha.10,<=2")
    words = words_of("~> >= <= != = > < , . - + v 0 1 10 rc ␣ * / ..")

    def parse(self, data: bytes) -> None:
        text = os.fsdecode(data)
        versions = ["0.0.1", "1.0.0-rc.1", "1.2.3-alpha.10", "3.7.2", "4.0.0", text]
        if parse_version(text):
            assert text.isascii() and "/" not in text and len(text) < 256, "it is no safe name for a file"
        constraint = parse_constraint(text)
        allowed = [each for each in in_order(versions) if constraint.allows(each)]
        assert in_order(filter(constraint.allows, versions)) == allowed


_CUE_SEEDS = [
    'package p\nimport "list"\n#D: {a!: int & >0, b?: *"x" | string, [=~"^c"]: _, ...}\nx: #D & {a: 1Ki}',
    "let n = 3\nl: [for i, v in [1, 2.5e3, 0x1f] if i < n {v * n}, ...number]\ns: l[1:2]\nm: n div 2",
    's: """\n\ta \\(b)\n\t\\u00e9\n\t"""\nb: \'\\x00\\(1)\'\nr: #"\\#(1)"#\nt: "ab" * 3',
    'X="a-b": {c: 1, d: X.c}\n[N=string]: {name: N}\n("k"): V={v: 1, w: V.v}\n_h: close({}) @a(b="c")',
    "#L: {v: int, next: *null | #L}\nl: #L & {v: 1, next: v: 2}\na: b + 1\nb: a - 1\nb: 1",
    '@if(!prod)\npackage p\nt: *"a" | string @tag(t,short=a|b)\nn: *1 | int @tag(n,type=int)',
    '@extern(embed)\npackage p\nd: _ @embed(file="d.json")\ng: _ @embed(glob="*.json",type=text)',
    '@extern(embed)\npackage p\nimport "m.test/m/lib"\na: lib.a\ng: _ @embed(glob="l?b/[^a-c]*",type=binary)',
    "a: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3, 4, {}]\nb: [for _ in a {a}]\nc: [b, b]\nd: c == c",
    'import "pravo.dev/pravo"\no: {pravo.#Output, value: 1, $lifecycle: refresh: "5m", $depends_on: [e]}\n'
    'e: pravo.#RemoteOutputs & {state: path: "a"}\np: pravo.#Policy & {rule: {}}\n$settings: refresh: "1h"',
    'a: and([>1, <9, 5])\nb: or([1])\nc: len("x")',
    'a: matchN(1, [int]) & 1\nif a != _|_ {e: *1 | error("no")}',
    'import "pravo.dev/pravo"\ne: pravo.#Env & {name: "HOME"}\no: pravo.#Output & {value: "\\(e.value)"}',
]
_CUE_NEIGHBOURS = {
    "d.json": '{"a": [1]}',
    "cue.mod/module.cue": 'module: "m.test/m"',
    "lib/lib.cue": "package lib\na: 1",
}
_CUE_ARGUMENTS = {
    INT: words_of("0 1 -1 2 3 10 16 36 64 -64 255 1000 1114112 55296 4294967296 -9223372036854775809"),
    FLOAT: words_of("0.0 0.5 -1.5 1e3 1e308 1e-400 1e3999 1e99999 -1e-99999"),
    CUE_BOOL: words_of("true false"),
    BYTES: words_of(r"'' 'ab' '\xff\x00'"),
    CUE_STRING: words_of(r"""
        "" "a" "é😀" "a,b\n1,\"2\"\n" "a\tb\n" "(a*)*b" "(?P<n>.)" "${n}$1" "[a-c]*" "/a/../b"
        "C:\\a" "windows" "&#x41;&amp"
        "unix" "10.0.0.1" "10.0.0.0/8" "::1" "[::1]:80" "1h2m" "2006-01-02T15:04:05Z" "Jan␣_2␣MST␣-0700␣002"
        "0001-01-01T00:00:00+23:59" "9999-12-31T23:59:59.9Z" "1e9" "-0x_f" "\"\\u00e9\"" "YQ=="
        "{\"a\":[1,2.5,null]}" "a:␣&x␣[1,{b:␣!!str␣2}]\nc:␣*x\n<<:␣{d:␣~}" "a=1\n[[b.c]]\nd=1979-05-27"
        "{{range␣$i,$e:=.}}{{printf␣\"%5.2f%q\"␣$e␣$i}}{{end}}" "{{if␣eq␣.a␣1}}{{index␣.␣0|len}}{{end}}"
        "{{define␣\"t\"}}{{slice␣.␣1}}{{end}}{{template␣\"t\"␣.}}" "6ba7b810-9dad-11d1-80b4-00c04fd430c8"
    """),
    LIST: words_of('[] [1,2,2] ["a","b"] [[1],[2,[3]]] [10,0,0,1] [1.5,-1] [{a:1}] [int] [["a"],[]] [...]'),
    STRUCT: words_of('{} {a:1} {a:{b:[null,"é"]}} {a:int} {x:_,y:_,less:x<y}'),
}


class Cue(Target):
    """Files on disk, through the scanner, the parser, the evaluator and the printer."""

    seeds = tuple(text.encode() for text in _CUE_SEEDS)
    words = (
        *words_of(r"""
            { } [ ] ( ) : ?: !: , ... . & | * + - / == != < >= =~ && || ! = _ _|_ a b x #D _h int string null
            for␣x␣in if let in close( len( and( or( div mod " ' \( # @tag(a) @embed( import package // a: [a]
            &a |a +a *a .a [0] {a} [string]: [...a]
        """),
        *(word for words in _CUE_ARGUMENTS.values() for word in words),
    )

    def __init__(self, scratch: Path) -> None:
        super().__init__(scratch)
        for path, text in _CUE_NEIGHBOURS.items():
            (scratch / path).parent.mkdir(exist_ok=True)
            (scratch / path).write_text(text)
        (scratch / "lib" / "back").symlink_to("..")
        (scratch / "lib" / "closed").symlink_to("closed")
        # At their real size the limits take longer to reach than a hang is given. Work that escapes them
        # stands out all the more against small ones.
        limits.STEPS, limits.BASE_STEPS, limits.CLAIMED_STEPS = 10_000, 3_000, 5_000
        limits.ITERATIONS, limits.DISJUNCTS = 5_000, 500
        limits.TEXT_LENGTH, limits.ALL_TEXT = 100_000, 2_000_000
        self._builtins = [
            (path, member.builtin)
            for path in PACKAGES
            for member in package_members(path).values()
            if isinstance(member, Function)
        ]

    def parse(self, data: bytes) -> None:
        (self.scratch / "main.cue").write_bytes(data)
        files = spec.read_files(self.scratch)
        with suppress(DeedError):
            spec.requirements(Snapshot(files))
        if b"pravo" in data or len(data) % 4 == 0:  # loading costs ten times what a short text does
            with suppress(DeedError):
                spec.load(Snapshot(files), _no_schema).evaluate(None, {})
        export_json(files).encode()

    def next_input(self, random: Random, kept: Sequence[bytes]) -> bytes:
        match random.randrange(6):
            case 0:
                program = str(cue_programs.program(random.getrandbits(32))).encode()
                return mutated(random, program, kept, self.words)
            case 1 | 2:
                path, builtin = random.choice(self._builtins)
                arguments = [self._argument(random, kinds) for kinds, _ in builtin.parameters]
                return f'import "{path}"\nx: {builtin.name}('.encode() + b", ".join(arguments) + b")"
            case _:
                return super().next_input(random, kept)

    def _argument(self, random: Random, kinds: int) -> bytes:
        fitting = [words for kind, words in _CUE_ARGUMENTS.items() if kind & kinds]
        words = random.choice(fitting or [self.words])
        word = random.choice(words)
        if word[:1] == b'"' and len(word) > 1 and random.random() < 0.6:
            texts = [json.loads(each).encode() for each in _CUE_ARGUMENTS[CUE_STRING]]
            text = mutated(random, json.loads(word).encode(), texts, texts)
            return json.dumps(text.decode(errors="replace"), ensure_ascii=False).encode()
        return word


def _no_schema(source: str) -> ProviderSchema:
    raise NotFound(f"there is no provider {source}")


_VALUES: list[Any] = [
    *(None, True, 0, -1, 2**63, 0.5, float("nan"), float("inf"), "", "x", "e\u0301", b"", b"\xff", [], {}),
    *("1e999999999", "1e-999999999", "sNaN", "-Infinity", "1_0", " 1", "9" * 5000, [None], {"a": 1}, [[], 1]),
    *(msgpack.ExtType(code, data) for code in range(5) for data in (b"", b"\x01", b"\x92\x01\x01")),
    msgpack.Timestamp(0),
]
_DYNAMIC_TYPES = [
    *("string", "number", "dynamic", ["set", "dynamic"], ["map", "number"], ["set", ["list", "number"]]),
    *(["object", {"a": "dynamic"}, ["a"]], ["tuple", ["bool", "string"]], [["list"], 1], ["object", []]),
]


class WireValues(Target):
    """The first byte chooses the shape and the encoding."""

    words = tuple(bytes([byte]) for byte in (*range(0xC0, 0xE0), 0x81, 0x91, 0x92, 0xA1))

    def __init__(self, scratch: Path) -> None:
        super().__init__(scratch)
        part = Block({"n": Attribute(NUMBER, optional=True), "any": Attribute(DYNAMIC, optional=True)})
        plain = Block({"s": Attribute(Type("set", STRING), optional=True)})
        nested = Nested("set", part)
        block = Block(
            {
                "pair": Attribute(Type("tuple", elements=(BOOL, STRING)), optional=True),
                "parts": Attribute(implied_type(nested), nested, optional=True),
            },
            {"list": Nested("list", part), "map": Nested("map", part), "group": Nested("group", plain)},
        )
        one = {"n": Decimal("0.1"), "any": {"k": [1, "é", UNKNOWN]}}
        two = {"n": 2**70, "any": Typed(["set", "number"], [1, 2])}
        whole = {"pair": [True, "x"], "parts": [one, two], "list": [one, two], "map": {"k": one}}
        samples: list[tuple[Any, Any]] = [
            (block, whole | {"group": {"s": ["a", "b"]}}),
            (DYNAMIC, [one, two]),
            (Type("set", NUMBER), [1, Decimal("2.5"), None]),
            (Type("map", Type("set", DYNAMIC)), {"k": [1, "a", [True], {"b": None}]}),
        ]
        self._codecs = [Codec(shape) for shape, _ in samples]
        self.seeds = [
            *(bytes([index]) + self._codecs[index].encode(value) for index, (_, value) in enumerate(samples)),
            b'\x04{"pair": [true, "x"], "parts": [{"n": 1.5e3, "any": {"type": "string", "value": "v"}}]}',
            b'\x05{"type": ["map", ["set", "number"]], "value": {"a": [1, 0.1]}}',
        ]
        types = [json.dumps(form).encode() for form in _DYNAMIC_TYPES]
        types += [b'["list",' * depth + b'"bool"' + b"]" * depth for depth in (90, 400, 900, 5000)]
        self._values = [*_VALUES, *types, *([form, value] for form in types for value in (1, [1, 1], {}))]

    def parse(self, data: bytes) -> None:
        chosen = data[0] if data else 0
        codec, encodings = self._codecs[chosen % 4], (b"", data[1:]) if chosen & 4 else (data[1:], b"")
        if chosen % 4 == 0:  # only a resource's object is salvaged
            codec.salvage(*encodings)
        value = codec.decode(*encodings)
        # Whatever a provider gave is stored, and later sent back to it.
        codec.decode(codec.encode(unpack(pack(value))))

    def next_input(self, random: Random, kept: Sequence[bytes]) -> bytes:
        data = random.choice(kept)
        if random.random() < 0.7 and (packed := _mutated_msgpack(random, data[1:], self._values)):
            return data[:1] + packed
        return data[:1] + mutated(random, data[1:], kept, self.words)


def _mutated_msgpack(random: Random, packed: bytes, values: Sequence[Any]) -> bytes | None:
    try:
        return msgpack.packb(mutated_tree(random, msgpack.unpackb(packed, strict_map_key=False), values))
    except (ValueError, TypeError):
        return None


_PLANNED_SPEC = """package p
import "pravo.dev/providers/deed/rest"
$api: rest.#Provider & {url: "http://127.0.0.1:9"}
zone: $api.#Resource.rest_object & {path: "/zones", body: {name: "é", weight: 0.5}}
www: $api.#Resource.rest_object & {path: "\\(zone.id)/records", body: ttl: 300}
"""
_PAYLOAD_FOLLOWS = b"\n--\n"


class PlanFiles(Target):
    """An input is a file's text, and then a payload, which is sealed anew so that it gets parsed."""

    words = words_of('{ } [ ] , : null true 2 1.5 "" "format" "sealed" "$SEALED" "9999-12-31T23:59:59-23:59"')

    def __init__(self, scratch: Path) -> None:
        super().__init__(scratch)
        os.environ["DEED_CONFIG_DIR"] = str(scratch / "config")
        for name in ("DEED_STORE", "DEED_ENV", "DEED_KEY_FILE"):
            os.environ.pop(name, None)
        (scratch / "main.cue").write_text(_PLANNED_SPEC)
        self._path = scratch / "saved.plan"
        Estate(scratch, actor="fuzzer").plan(out=self._path)
        self._session = Session(scratch, actor="fuzzer")
        self._store = self._session.open_existing()
        document = json.loads(self._path.read_text())
        token = document.pop("sealed")
        payload = self._store.unseal(Sealed(token, PlanHeader.model_validate(document).place))
        # Nothing of this one estate may be in an input, or it could not be replayed.
        document |= {"txn": "0" * 16, "created": "2026-03-01T14:30:00Z", "sealed": "$SEALED"}
        document["position"] |= {"estate": "$ESTATE", "hash": "0" * 64}
        self.seeds = [json.dumps(document).encode() + _PAYLOAD_FOLLOWS + pack(payload)]

    def parse(self, data: bytes) -> None:
        text, _, payload = data.partition(_PAYLOAD_FOLLOWS)
        text = text.replace(b"$ESTATE", str(self._store.log.estate).encode())
        self._path.write_bytes(text.replace(b"$SEALED", self._sealed(text, payload).encode()))
        saved = read_plan_file(self._path, self._store)
        pack([saved.options.to_data(), saved.answers, saved.warnings])
        for _place, _method, _request, answer in saved.answers:
            dict(answer)
        for text in saved.snapshot.files.values() if saved.snapshot else ():
            assert isinstance(text, str)

    def _sealed(self, text: bytes, payload: bytes) -> str:
        try:
            place = PlanHeader.model_validate(
                {k: v for k, v in json.loads(text).items() if k != "sealed"}
            ).place
        except Exception:  # the reader meets the same fault, and is judged on it
            place = ""
        with patch("deed.store.keyring.pack", bytes):
            return self._store.sealing_key().seal(payload, place)

    def next_input(self, random: Random, kept: Sequence[bytes]) -> bytes:
        text, _, payload = random.choice(kept).partition(_PAYLOAD_FOLLOWS)
        match random.randrange(6):
            case 0:
                text = mutated(random, text, [text], self.words)
            case 1:
                with suppress(ValueError, TypeError, RecursionError):
                    text = json.dumps(mutated_tree(random, json.loads(text), _VALUES), default=repr).encode()
            case 2:
                payload = mutated(random, payload, [payload], WireValues.words)
            case _:
                payload = _mutated_msgpack(random, payload, _VALUES) or payload
        return text + _PAYLOAD_FOLLOWS + payload


TARGETS: dict[str, Callable[[Path], Target]] = {
    "cue": Cue,
    "hcl": Hcl,
    "addresses": Addresses,
    "constraints": Constraints,
    "plans": PlanFiles,
    "wire": WireValues,
}
