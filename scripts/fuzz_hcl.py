"""The fuzzer's target for Terraform's language."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from random import Random

from deed import spec
from deed.domain.config.nodes import NodeKind
from deed.domain.config.terraform_inputs import ModulePin, TerraformInputs
from deed.domain.errors import DeedError, NotFound
from deed.domain.providers.built_in import BUILT_IN
from deed.domain.values.packing import pack, unpack
from deed.domain.values.schema import ProviderSchema
from deed.domain.values.value import Marked
from deed.providers.built_in import BuiltInProvider
from deed.providers.install.modules.sources import parse_source
from deed.spec import hcl
from deed.spec.hcl import limits
from deed.spec.hcl.functions.call import NAMES
from fuzz_target import Target, words_of

_DATA = 'resource "terraform_data" "a" {\n%s\n}\n'
_SEEDS = [
    "locals {\n a = [for i, v in [1, 2.5e3] : v * 2 if i < 1]\n b = {for k, v in {x = 1} : k => v...}\n}",
    'output "o" { value = <<-E\n  a ${1 + 2} %{~ if true }b%{ else }c%{ endif }\n  E\n}\n',
    'variable "v" {\n type = object({ a = optional(list(string), []), b = optional(map(any)) })\n'
    ' validation {\n condition = var.v != null\n error_message = "No."\n}\n}',
    'variable "e" {\n ephemeral = true\n default = "x"\n}\nvariable "v" { sensitive = true }',
    _DATA % 'count = 2\n input = "${count.index}"\n lifecycle { ignore_changes = [input["a"]] }'
    + 'output "o" { value = terraform_data.a[*].id }',
    _DATA % 'for_each = toset(["a", "b"])\n triggers_replace = [each.key, timestamp(), uuid()]'
    + 'moved {\n from = terraform_data.old\n to = terraform_data.a["a"]\n}',
    'module "m" {\n source = "./m"\n count = 1\n in = file("m/t.tftpl")\n}\nremoved { from = module.old }\n'
    'output "o" { value = try(module.m[0].out, null) }',
    _DATA % "" + 'import {\n to = terraform_data.a\n id = "x"\n}\n'
    'check "c" {\n assert {\n condition = terraform_data.a.id != ""\n error_message = "No."\n}\n}',
    'terraform {\n required_version = ">= 1"\n backend "s3" {}\n}\nmodule "r" { source = "a/b/c//d" }',
    '{"locals": {"a": "${upper(\\"x\\")}"}, "resource": {"terraform_data": {"a": {"input": [1, null]}}}}',
]
_ARGUMENTS = words_of(r"""
    0 1 -1 2.5 16 1e400 null true "" "a" "é😀" "%5.2f%q" "(a*)*(?P<n>b)" "10.0.0.0/8" "::/0" "YQ==" "1h" "m/*"
    "2006-01-02T15:04:05Z" "YYYY" "{\"a\":[1]}" "a:␣&x␣[1]\nb:␣*x" "a,b\n1,2" "m/t.tftpl" [] [1,2] ["a","b"]
    [[1],[]] {} {a=1} {a={b=[null]}} toset(["a"]) tomap({a="b"}) sensitive("s") uuid() [uuid()]
""")
_NEIGHBOURS = {
    "m/main.tf": 'variable "in" { default = 1 }\noutput "out" { value = templatefile("m/t.tftpl", {}) }',
    "m/t.tftpl": "%{ for a in [1] }${a}%{ endfor }",
    "terraform.tfvars": 'v = { a = ["$${b}", 0.1] }',
}


class Hcl(Target):
    """A root on disk is read, loaded and configured, and must mean the same once it has been stored."""

    seeds = tuple(text.encode() for text in _SEEDS)
    words = (
        *words_of(r"""
            { } [ ] ( ) = : ? , . ... => * / % + - == != < && || ! " ${ %{ ~} <<E # /* for␣x␣in if null count
            for_each dynamic depends_on lifecycle var.v var.e local.a module.m each.value self path.module
            terraform_data.a [*] .* [0] list( any provider alias enabled
        """),
        b"\n",
        *_ARGUMENTS,
    )

    def __init__(self, scratch: Path) -> None:
        super().__init__(scratch)
        (scratch / "m").mkdir()
        for path, text in _NEIGHBOURS.items():
            (scratch / path).write_text(text)
        # At their real size the limits take longer to reach than a hang is given.
        limits.WORK, limits.VALUE_SIZE, limits.TEXT_LENGTH = 500_000, 20_000, 100_000
        limits.INSTANCES, limits.DEPENDENCIES, limits.MODULE_CALLS = 500, 20_000, 100

    def parse(self, data: bytes) -> None:
        for each in self.scratch.glob("main.tf*"):
            each.unlink()
        (self.scratch / ("main.tf.json" if data.startswith(b'{"') else "main.tf")).write_bytes(data)
        inputs = hcl.Inputs(system={"cwd": str(self.scratch), "home": "/home", "now": "2030-01-01T00:00:00Z"})
        snapshot = hcl.read_root(self.scratch, inputs, _not_installed)
        spec.requirements(snapshot)
        meant = _meaning(spec.load(snapshot, _schema))
        assert snapshot.terraform is not None
        terraform = TerraformInputs.from_data(unpack(pack(snapshot.terraform.to_data())))
        stored = type(snapshot)(dict(snapshot.files), terraform=terraform)
        try:
            assert _meaning(spec.load(stored, _schema)) == meant, "its snapshot means something else"
        except DeedError as error:
            raise AssertionError(f"its snapshot does not load: {error}") from None

    def next_input(self, random: Random, kept: Sequence[bytes]) -> bytes:
        if random.random() < 0.7:
            return super().next_input(random, kept)
        arguments = b", ".join(random.choices(_ARGUMENTS, k=random.choice((1, 1, 2, 2, 3))))
        return b'output "o" { value = %s(%s) }' % (random.choice(sorted(NAMES)).encode(), arguments)


def _meaning(loaded: spec.Spec) -> object:
    declaration = loaded.declaration
    results = {
        address: Marked({"id": address, "value": "x"})
        for address, node in declaration.nodes.items()
        if node.kind is not NodeKind.APPLY_TIME
    }
    declaration = declaration.decided_by(results)
    if declaration.refactoring:
        declaration.refactoring(dict.fromkeys(["terraform_data.a", "terraform_data.old"], "terraform_data"))
    with suppress(DeedError):
        loaded.evaluate(None, results)
    return {address: node.configure(results) for address, node in declaration.nodes.items()}


def _not_installed(request: hcl.ModuleRequest) -> ModulePin:
    parse_source(request.source)
    raise NotFound("no package is installed")


def _schema(source: str) -> ProviderSchema:
    if source != BUILT_IN:
        raise NotFound(f"there is no provider {source}")
    return BuiltInProvider.schema
