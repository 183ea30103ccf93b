"""One message, the place, and the near name; what is refused by name; and the limits."""

import pytest
from deed.domain.errors import InvalidSpec
from deed.domain.values.value import UNKNOWN, Marked
from deed.spec.hcl import Unsupported, Var, VarFile, limits

PET = 'resource "random_pet" "p" {}\n'
PETS = 'resource "random_pet" "ps" { count = 2 }\n'


def pet(body, name="q"):
    return f'resource "random_pet" "{name}" {{\n{body}\n}}\n'


def out(value):
    return f'output "o" {{ value = {value} }}\n'


def call(body="", child='variable "name" { default = 1 }\noutput "id" { value = 1 }', more=""):
    return {"main.tf": f'module "m" {{\nsource = "./m"\n{body}\n}}\n{more}', "m/main.tf": child}


def moved(old, new):
    return f"moved {{\nfrom = {old}\nto = {new}\n}}\n"


def failure(deed, files, **inputs):
    deed.write(files)
    with pytest.raises(InvalidSpec) as raised:
        nodes = deed.declaration(**inputs).nodes
        for node in nodes.values():
            node.configure(dict.fromkeys(nodes, Marked(UNKNOWN)))
            if node.check_result:
                node.check_result(dict.fromkeys(nodes, Marked(UNKNOWN)))
    return raised.value


# The files, the line, the message, and a part of the hint.
MISTAKES = [
    ('resorce "a" "b" {}', 1, "a file takes no block named resorce", "resource"),
    ('resource "random_pet" {}', 1, "resource takes two labels, not 1", ""),
    ('resource "random_pet" "1st" {}', 1, '"1st" is not a valid name', "Start with a letter"),
    (PET + PET, 2, "resource random_pet.p is declared twice", "Rename"),
    ({"main.tf": PET, "override.tf": pet("")}, 1, "there is no resource random_pet.q to override", ""),
    (pet("count = 0\nlenght = 2"), 3, "random_pet takes no argument named lenght", "length"),
    (pet("keepers {}"), 2, "random_pet takes no block named keepers", "keepers ="),
    (pet('id = "a"'), 2, "the provider computes id, so it cannot be set", ""),
    ('resource "local_file" "f" { count = 0 }', 1, "local_file needs the argument filename", ""),
    (pet('length = "two"'), 2, "random_pet.q: length: a number is required, and this string is not one", ""),
    (pet("keepers = { a = [] }"), 2, "random_pet.q: keepers.a: a string is required, not a tuple", ""),
    (PET + out("try(random_pet.p.idd, 1)"), 2, "random_pet has no attribute idd", "id"),
    (PET + out("random_pets.p"), 2, "random_pets.p is not declared", "random_pet.p"),
    (PETS + out("random_pet.ps.id"), 2, "random_pet.ps has count, so it needs a key", "[KEY]"),
    (PETS + out("random_pet.ps[2].id"), 2, "the index 2 is not in the tuple, whose length is 2", ""),
    (PET + out("random_pet.p[0]"), 2, "random_pet.p has no count or for_each, so it takes no key", ""),
    ("locals { region = 1 }\n" + out("local.regoin"), 2, "local.regoin is not declared", "region"),
    ("locals { unused = {name = 1}.nmae }", 1, 'this object has no attribute "nmae"', "name"),
    (out('uper("a")'), 1, "there is no function named uper", "upper"),
    (out("upper()"), 1, "upper takes 1 argument, not 0", "upper(text)"),
    (out("upper([])"), 1, "invalid argument `text` of upper: a string is required, not a tuple", ""),
    (out("text"), 1, "text alone refers to nothing", "quotes"),
    (out("count.index"), 1, "count.index exists only within a block that has count", ""),
    (pet("prefix = self.id"), 2, "self exists only within a postcondition", ""),
    (pet("prefix = random_pet.q.id"), 2, "random_pet.q refers to itself", ""),
    (pet("count = -1"), 2, "invalid count: it must be a whole number, and not negative", ""),
    (pet('for_each = ["a"]'), 2, "invalid for_each: a map or a set of strings is required, not a tuple", "toset"),
    (pet("for_each = sensitive({})"), 2, "invalid for_each: it is sensitive or ephemeral, and the instances' addresses would show it", "nonsensitive"),
    (pet("count = 1\nfor_each = {}"), 3, "count and for_each cannot both be set", ""),
    (pet("lifecycle { ignore_changes = [prefx] }"), 2, "random_pet has no attribute prefx", "prefix"),
    (pet("provider = random.west"), 2, "there is no provider random.west", "alias"),
    ("locals {\na = local.b\nb = local.a\n}", 2, "dependency cycle: local.a -> local.b -> local.a", ""),
    (pet("prefix = random_pet.r.id") + pet("prefix = random_pet.q.id", "r"), 1, "dependency cycle: random_pet.q -> random_pet.r -> random_pet.q", ""),
    ("locals { n = length(random_pet.q) }\n" + pet("count = local.n"), 1, "dependency cycle: local.n -> count of random_pet.q -> local.n", ""),
    ('variable "v" {}', 1, "var.v has no value", "TF_VAR_v"),
    ('variable "v" { type = strng }', 1, "strng is not a type", "string"),
    ('variable "v" { default = upper("a") }', 1, "no function or reference is allowed here", ""),
    (call("nme = 1"), 3, "module.m has no variable named nme", "name"),
    (call(child='variable "v" {}'), 1, "module.m needs the argument v", ""),
    (call("v = [{}]", 'variable "v" { type = list(object({a = string})) }'), 3, "invalid value for module.m.var.v at [0]: the attribute a is required", ""),
    (call(more=out("module.m.idd")), 5, 'this object has no attribute "idd"', "id"),
    (call('version = "1"'), 3, "a local module has no version", ""),
    (call("count = 1", 'provider "tls" {\nproxy { from_env = false }\n}'), 1, "a module with a provider block can have no count, for_each, enabled or depends_on", ""),
    (call("name = var.e", more='variable "e" {\nephemeral = true\ndefault = 1\n}'), 3, "invalid value for module.m.var.name: it is ephemeral, and the variable is not", "ephemeral = true"),
    (PET + moved("random_pet.p", "random_pet.q"), 2, "random_pet.p is moved, and is still declared", ""),
    (moved("random_pet.a", "random_pet.b") + moved("random_pet.b", "random_pet.a"), 1, "these moves go round in a circle", ""),
    (moved("random_pet.a", "random_pet.b") + moved("random_pet.a", "random_pet.c"), 5, "these two moves have the same from or the same to", ""),
    (PET + "removed { from = random_pet.p }", 2, "random_pet.p is removed, and is still declared", ""),
    (PETS + 'import {\nto = random_pet.ps[2]\nid = "a"\n}', 3, "random_pet.ps has no such instance", ""),
]  # fmt: skip


@pytest.mark.parametrize(("files", "line", "what", "hint"), MISTAKES, ids=[each[2] for each in MISTAKES])
def test_a_mistake(deed, files, line, what, hint):
    error = failure(deed, files)

    assert (error.what, error.where[0].line) == (what, line)
    assert hint in (error.hint or "")
    assert "^" in error.excerpt
    assert not isinstance(error, Unsupported)


@pytest.mark.slow
@pytest.mark.parametrize("files", [each[0] for each in MISTAKES], ids=[each[2] for each in MISTAKES])
def test_tofu_refuses_that_mistake_too(twins, files):
    twins.write(files)

    assert "Error: " in twins.tofu.error()


def test_a_whole_error(deed):
    assert str(failure(deed, 'resource "random_pett" "p" {}')).splitlines()[1:] == [
        "    ./main.tf:1:1",
        '      1 | resource "random_pett" "p" {}',
        "        | ^",
        "Hint: Did you mean random_pet?",
    ]


CHECK = 'check "c" {\n%s\nassert {\ncondition = %s\nerror_message = "No."\n}\n}\n'
REFUSALS = [
    (pet('count = 0\nprovisioner "local-exec" {}'), 3, "provisioner blocks"),
    (pet("connection {}"), 2, "connection blocks"),
    ('data "terraform_remote_state" "s" {}', 1, "terraform_remote_state"),
    ('provider "random" {\nalias = "a"\nfor_each = {}\n}', 3, "for_each on providers"),
    ("terraform { experiments = [a] }", 1, "experiments"),
    ('module "m" { source = "git::https://me:pw@example.test/m?sshkey=k" }', 1, 'the module source "example.test/m"'),
    (PET + out('[for c in split("", random_pet.p.id) : bcrypt(c)]'), 2, "the function bcrypt"),
    (PET + pet("") + "import {\nto = random_pet.q\nid = random_pet.p.id\n}", 7, "an import that reads resources or data sources"),
]  # fmt: skip


@pytest.mark.parametrize(("files", "line", "construct"), REFUSALS, ids=[each[2] for each in REFUSALS])
def test_what_is_not_supported_is_named(deed, files, line, construct):
    error = failure(deed, files)

    assert (type(error), error.what, error.where[0].line) == (
        Unsupported,
        f"deed does not support {construct}",
        line,
    )
    assert error.hint


def test_what_stops_nothing_is_a_note(deed):
    settings = 'terraform {\nrequired_version = "~> 1.5.0"\nbackend "s3" { key = "k" }\nprovider_meta "random" {}\n}\n'
    child = 'variable "name" { deprecated = "Use another." }\noutput "id" {\nvalue = 1\ndeprecated = "Gone soon."\n}'
    deed.write(call("name = 1", child, settings + out("module.m.id")))

    assert deed.declaration().notes == (
        "./main.tf:6:1: required_version excludes OpenTofu 1.11.5, whose language deed reads",
        "./main.tf:7:1: backend is ignored, since deed keeps a log of its own",
        "./main.tf:3:1: name is deprecated: Use another.",
        "./main.tf:10:22: id is deprecated: Gone soon.",
    )


SECRET = "hunter2"
HIDDEN = 'variable "s" {\nsensitive = true\ntype = %s\n}\n'


@pytest.mark.parametrize(
    ("files", "given"),
    [
        (HIDDEN % "number", Var("s", SECRET)),
        (HIDDEN % "map(number)", Var("s", f'{{{SECRET} = "x"}}')),
        (HIDDEN % "list(string)", Var("s", f"[{SECRET}")),
        (HIDDEN % "number", VarFile("a.tfvars", f's = "{SECRET}"')),
        (HIDDEN % "string", VarFile("a.tfvars", f's = "{SECRET}" x')),
        (f'variable "s" {{\nsensitive = true\ntype = number\ndefault = "{SECRET}"\n}}', Var("s", "1")),
        *(
            (HIDDEN % "string" + out(value), Var("s", SECRET))
            for value in (
                "{a = 1}[var.s]",
                "tonumber(var.s)",
                "lookup({}, var.s)",
                'regex("(${var.s}", "")',
                'format("${var.s}%", 1)',
                'jsondecode("{${var.s}")',
                'yamldecode("*${var.s}")',
                "tomap({(var.s) = 1, b = []})",
                "{(var.s) = 1}.hunter",
                "{for k in [var.s, var.s] : k => 1}",
                '[for k in split(",", var.s) : {}[k]]',
                '[for k in split(",", var.s) : file(k)]',
                'templatestring("$${${var.s}}", {})',
                'templatestring("$${${var.s}()}", {})',
            )
        ),
        (
            HIDDEN % 'string\nvalidation {\ncondition = var.s == ""\nerror_message = "Not ${var.s}."\n}',
            Var("s", SECRET),
        ),
    ],
)
def test_no_error_shows_a_secret(deed, files, given):
    assert SECRET not in str(failure(deed, files, arguments=(given,)))


def chain(first, step, length):
    lines = [f"v{at} = {step.replace('@', f'local.v{at - 1}')}" for at in range(length, 0, -1)]
    return "locals {\n" + "\n".join([*lines, f"v0 = {first}"]) + "\n}\n"


@pytest.mark.parametrize(
    ("files", "limit"),
    [
        (out("[" * 100_000), "200 levels"),
        (out('"${' * 100_000), "200 levels"),
        (out("!" * 100_000 + "true"), "200 levels"),
        (out("a" + "[*]" * 100_000), "200 levels"),
        (out('"' + "%{ if true }" * 1_000 + '"'), "200 levels"),
        ("a {\n" * 100_000, "200 levels"),
        ({"main.tf.json": "[" * 100_000}, "200 levels"),
        (chain("1", "[@]", 200), "98 levels in one value"),
        (out(f'jsondecode("{"[" * 100_000}")'), "98 levels in one value"),
        (out(f'yamldecode("{"[" * 200}")'), "98 levels in one value"),
        (chain("1", "[@, @]", 60), "5,000,000 parts in one value"),
        (out("setproduct(range(1000), range(1000), range(1000))"), "5,000,000 parts in one value"),
        (chain('"ab"', '"${@}${@}"', 60), "characters in one string"),
        (out('format("%999999999999d", 1)'), "characters in one string"),
        (out('indent(999999999999, "a")'), "characters in one string"),
        (out("1e999999999"), "4,000 digits in one number"),
        (chain("10", "@ * @", 60), "4,000 digits in one number"),
        (chain("1", "@", 2_000), "1,000 values that each wait for the next"),
        (
            {"main.tf": out('templatefile("t", {})'), "t": '${try(templatefile("t", {}), 1)}'},
            "100 templates within one another",
        ),
        ('module "m" { source = "./" }', "50 levels"),
        (pet("count = 1e18"), "500,000 instances"),
    ],
    ids=lambda each: each if isinstance(each, str) and each[0].isdigit() else "",
)
def test_a_limit_is_named(deed, files, limit):
    error = failure(deed, files)

    assert "limit of " in error.what
    assert limit in error.what
    assert error.where


def test_loops_that_multiply_are_stopped(deed, monkeypatch):
    monkeypatch.setattr(limits, "WORK", 1_000_000)
    loops = "try(" + "length([for a in local.all : " * 4 + "1" + "])" * 4 + ", 0)"

    assert (
        "1,000,000 steps in one evaluation"
        in failure(deed, "locals { all = range(1000) }\n" + out(loops)).what
    )


def test_what_is_just_within_the_limits_loads(deed):
    deed.write(chain("1", "(" * 10 + "@" + ")" * 10, 990) + out("local.v990" + " + 1" * 20_000))

    assert deed.declaration().nodes["o"].configure({}).value["value"].value == 20_001
