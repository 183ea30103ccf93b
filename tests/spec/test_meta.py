"""Providers, the `$` fields and `$settings`."""

import math

import pytest
from deed.domain.config.nodes import Lifecycle
from deed.domain.values.value import UNKNOWN, Marked

PET = "$random.#Resource.random_pet"
SIGNER = '#Signer: {ca!: tlsp.#Provider, k: ca.#Resource.tls_private_key & {algorithm: "RSA"}}\n'


def test_a_key_names_the_struct_only_where_a_source_has_several(nodes):
    found = nodes(f"""
        $primary: loc.#Provider
        $secondary: loc.#Provider
        #File: $primary.#Resource.local_file
        _types: $secondary.#Resource
        a: #File & {{filename: "a"}}
        b: _types.local_file & {{filename: "b"}}
        c: {PET}
    """)

    assert [found[address].provider.key for address in "abc"] == [
        "local.$primary",
        "local.$secondary",
        "random",
    ]


def test_a_provider_has_its_kind_and_source_and_may_name_the_default_protocol(spec):
    loaded = spec('$r: rnd.#Provider & {$protocol: "tfplugin"}')

    assert list(loaded.declaration.nodes) == ["$r"]
    assert (
        loaded.evaluate('$r.$kind + " " + $r.$source', {}).text
        == '"provider registry.opentofu.org/hashicorp/random"'
    )


def test_an_alias_is_the_same_instance_and_no_node(nodes):
    found = nodes(f"{SIGNER}$corp: tlsp.#Provider\nmail: #Signer & {{ca: $corp}}")

    assert list(found) == ["$corp", "mail.k"]
    assert (found["mail.k"].provider.key, found["mail.k"].dependencies) == ("tls", ("$corp",))


def test_an_unfilled_plain_input_is_an_instance_of_its_own(nodes):
    found = nodes(SIGNER.replace("ca!", "ca") + "$corp: tlsp.#Provider\nmail: #Signer")

    assert found["mail.k"].provider.key == "tls.mail.ca"


def test_a_provider_may_read_a_node(nodes):
    found = nodes(
        f"p: {PET}\n$tls: tlsp.#Provider & {{proxy: [{{url: p.id}}]}}\nc: $tls.#Data.tls_certificate"
    )

    assert found["$tls"].dependencies == ("p",)
    assert found["$tls"].configure({}).value == {"proxy": [{"url": UNKNOWN}]}
    assert found["c"].dependencies == ("$tls",)


def test_a_providers_constraint_rejects_wrong_values_and_never_absent_ones(nodes, refusal):
    provider = '$random: rnd.#Provider & {#Resource: random_pet: {length: <5, separator: "-" | "_"}}\n'

    assert nodes(f"{provider}a: {PET}")["a"].configure({}).value == {}
    assert (
        "a.length: invalid value 9 (out of bound <5)" in refusal(f"{provider}a: {PET} & {{length: 9}}").what
    )


def test_lifecycle_and_import(nodes):
    found = nodes(f"""
        $settings: refresh: "2m"
        a: {PET}
        b: {PET} & {{$lifecycle: refresh: "never", $import: {{id: "x"}}}}
        r: {PET} & {{$import: "id-1", $lifecycle: {{
            create_before_destroy: true, prevent_destroy: false, ignore_changes: ["prefix"]
            refresh: "500ms", replace_triggered_by: [a, b.id]
        }}}}
    """)

    assert found["a"].lifecycle == Lifecycle(refresh_seconds=120)
    assert found["b"].lifecycle == Lifecycle(refresh_seconds=math.inf)
    assert found["r"].lifecycle == Lifecycle(True, False, (("prefix",),), 0.5, (("a", ()), ("b", ("id",))))
    assert found["r"].dependencies == ("$random", "a", "b")
    assert [found[address].import_id for address in "abr"] == [None, {"id": "x"}, "id-1"]


def test_ignore_changes_takes_paths(nodes):
    found = nodes(f'r: {PET} & {{$lifecycle: ignore_changes: ["keepers.Owner", #"keepers["a.b"]"#, "*"]}}')

    assert found["r"].lifecycle.ignore_changes == (("keepers", "Owner"), ("keepers", "a.b"), ())


@pytest.mark.parametrize(
    ("written", "path"),
    [
        ("a.keepers.k", ("keepers", "k")),
        ('a.keepers["x.y"]', ("keepers", "x.y")),
        ("a.keepers[_key]", ("keepers", "k")),
        ("_map.k", ("keepers", "k")),
        ("_node.keepers.k", ("keepers", "k")),
        ("_given.on", ("keepers", "k")),
        ("for each in [a] {each.keepers.k}", ("keepers", "k")),
        ("a.keepers.late", ("keepers", "late")),
        ('"\\(a.keepers.k)!"', ("keepers",)),
    ],
)
def test_a_trigger_has_the_whole_path_however_it_is_reached(nodes, written, path):
    found = nodes(f"""
        z: {PET}
        a: {PET} & {{keepers: {{k: "1", "x.y": "2", late: z.id}}}}
        _key: "k", _map: a.keepers, _node: a, _given: {{on: string}} & {{on: a.keepers.k}}
        r: {PET} & {{$lifecycle: replace_triggered_by: [{written}]}}
    """)

    assert found["r"].lifecycle.replace_triggered_by == (("a", path),)


def test_meta_fields_and_settings_that_read_a_node_wait_for_it(declare):
    first = declare(f"""
        e: pravo.#Env & {{name: "E"}}
        $settings: refresh: e.value
        r: {PET} & {{$import: e.value}}
    """)
    second = first.decide({"e": Marked({"value": "3s"})})

    assert {each.address: each.dependencies for each in first.undecided} == {
        "r": ("$random", "e"),
        "": ("e",),
    }
    assert (second.nodes["r"].import_id, second.nodes["r"].lifecycle.refresh_seconds) == ("3s", 3)


def test_from_moves_a_resource_or_a_module(declare):
    declaration = declare(f"""
        #Module: {{pravo.#Movable, p: {PET}}}
        a: {PET} & {{$from: #"pets["eu-west"]"#}}
        m: #Module & {{$from: "old"}}
    """)

    assert [(move.old, move.new) for move in declaration.moves] == [('pets."eu-west"', "a"), ("old", "m")]


def test_a_local_state_path_earns_a_note(declare):
    (note,) = declare('$settings: pravo.#Settings & {state: {backend: "local", path: "x"}}').notes

    assert "$settings.state.path is ignored" in note


@pytest.mark.parametrize(
    ("body", "what", "hint"),
    [
        (f"r: {PET} & {{lenght: 1}}", "r.lenght: field not allowed", "Did you mean length?"),
        (f"r: {{{PET}, lenght: 1}}", "r.lenght: field not allowed", "Did you mean length?"),
        (
            "_t: $random.#Resource\nr: _t.random_pet & {lenght: 1}",
            "field not allowed",
            "Did you mean length?",
        ),
        (f"if true {{r: {PET}}}\nr: $lifecylce: {{}}", "r.$lifecylce: field not allowed", "$lifecycle?"),
        (f"if true {{r: {PET}}}\nr: $lifecycle: prevent_destory: true", "not allowed", "prevent_destroy?"),
        (
            'r: {$tls.#Resource.tls_cert_request, subject: [{contry: "x"}]}',
            "r.subject[0].contry: field not allowed",
            "Did you mean country?",
        ),
        ("r: $random.#Resource.random_pett", "undefined field: random_pett", "Did you mean random_pet?"),
        ("r: $random.#Resources.random_pet", "undefined field: #Resources", "Did you mean #Resource?"),
        ("r: $tls.#Resource.tls_certificate", "undefined field", "It is in #Data"),
        ("r: $random.#Discovery.x", "undefined field", "does not support #Discovery"),
        (f"a: {PET}\nr: {PET} & {{prefix: a.idd}}", "undefined field: idd", "Did you mean id?"),
        (f"c: name: 1\nr: {PET} & {{prefix: c.nmae}}", "undefined field: nmae", "Did you mean name?"),
        (
            'r: $tls.#Resource.tls_cert_request & {subject: [{contry: "x"}]}',
            "not allowed",
            "Did you mean country?",
        ),
        (f'r: {PET} & {{length: "2"}}', 'r.length: conflicting values "2" and number', ""),
        (f"r: {PET} & {{prefix: null}}", "r.prefix: conflicting values null and string", ""),
        ("r: $local.#Function.direxists & {args: [1]}", "r.args[0]: conflicting values", ""),
        ("r: $local.#Function.direxists & {args: []}", "incompatible list lengths", ""),
        ("r: $local.#Data.local_file & {$lifecycle: {}}", "field not allowed", "not for a node of kind data"),
        (f"r: {PET} & {{$lifecycle: prevent_destory: true}}", "not allowed", "Did you mean prevent_destroy?"),
        (
            f'r: {PET} & {{$lifecycle: ignore_changes: ["prefx"]}}',
            'no attribute "prefx"',
            "Did you mean prefix?",
        ),
        (
            f'r: {PET} & {{$lifecycle: ignore_changes: ["prefix.x"]}}',
            "prefix is a string",
            "Name all of prefix",
        ),
        (
            f'r: {PET} & {{$lifecycle: ignore_changes: ["keepers.*"]}}',
            '"keepers.*" is not a path',
            "tags.Owner",
        ),
        (f'r: {PET} & {{$lifecycle: refresh: "soon"}}', 'r.$lifecycle.refresh: "soon" is not one of', ""),
        (
            f'a: {PET}\nr: {PET} & {{$depends_on: ["a"]}}',
            "r.$depends_on[0]: this names no node",
            "without quotes",
        ),
        (f"a: {PET}\nr: {PET} & {{$depends_on: a}}", "r.$depends_on: conflicting values", ""),
        (f'r: {PET} & {{$from: "r"}}', "this is its own address", ""),
        (f'r: {PET} & {{$from: "a b"}}', "is not an address", ""),
        (f'a: {PET} & {{$from: "old"}}\nb: a', "a and b both say that they were old", ""),
        ('m: {$from: "old", x: 1}', "holds no resource", ""),
        ("$settings: refersh: 1", "$settings.refersh: field not allowed", "Did you mean refresh?"),
        ('$settings: state: bucket: "b"', "back ends are not supported", "PostgreSQL"),
        (
            's: pravo.#SecretEnv & {name: "S"}\n$settings: refresh: s.value',
            "cannot read an ephemeral value",
            "",
        ),
        ('r: pravo.#RemoteOutputs & {state: backend: "s3"}', "back ends are not supported", ""),
        ('$r: rnd.#Provider & {$protocol: "tfplugin+reattach"}', "reattached providers", "$path"),
        ('$r: rnd.#Provider & {$address: "unix:///run/p"}', "reattached providers", "$path"),
        ('$r: rnd.#Provider & {$protocol: "grpc"}', '$r.$protocol: "grpc" is not one of', ""),
        ('$r: rnd.#Provider & {$source: "a/b/c"}', "$r.$source: conflicting values", ""),
        ('$settings: state: {backend: "http", url: "u"}', "back ends are not supported", "PostgreSQL"),
        ('$settings: state: {backend: "local", bucket: "b"}', "back ends are not supported", ""),
        (
            f"a: {PET}\no: pravo.#Output & {{value: {{a: a.id}}}}",
            "o.value.a: the value depends on itself",
            "Rename one",
        ),
        ('$r: rnd.#Provider & {$from: "random"}', "is not a provider's source", ""),
        (f"{SIGNER}mail: #Signer", "mail.ca: field is required but not present", ""),
        ('$a: rnd.#Provider\n$b: $a & {$version: "3"}', "an alias of $a cannot set what $a leaves out", ""),
        ("$a: rnd.#Provider\n$b: rnd.#Provider\n$c: $a & $b", "built from two providers", ""),
        (
            "x: rnd.#Provider.#Resource.random_pet & {length: 2}",
            "x was not built through a provider. Declare a provider, for example\n"
            "\t$aws: awsp.#Provider & {...}\n"
            "and build the resource through it: $aws.#Resource.random_pet & {...}",
            "",
        ),
    ],
)
def test_one_mistake_gives_one_message_at_the_users_line(refusal, body, what, hint):
    error = refusal(body)

    assert what in error.what
    assert hint in error.hint
    assert {position.file for position in error.where} == {"main.cue"}


def test_a_conflict_in_a_sensitive_attribute_shows_neither_value(refusal):
    error = refusal('f: $local.#Resource.local_sensitive_file & {content: "hunter2"}\nf: content: "hunter3"')

    assert "hunter" not in str(error)
    assert [position.line for position in error.where] == [2, 3]


@pytest.mark.parametrize("mistake", ["filename: 1", "filename: nmae", "filename: ", "filenmae: 1"])
def test_an_excerpt_hides_a_sensitive_literal_on_the_same_line(refusal, mistake):
    error = refusal(f'f: $local.#Resource.local_sensitive_file & {{content: "hunter2", {mistake}}}')

    assert 'content: "*******"' in error.excerpt


@pytest.mark.parametrize(
    ("made_from", "field", "what"),
    [
        (
            "$random.#Resource.random_pet",
            "$lifecycle: prevent_destory: true",
            "prevent_destory: field not allowed",
        ),
        ("$random.#Resource.random_pet", "$lifecyle: prevent_destroy: true", "$lifecyle: field not allowed"),
        ("pravo.#Output, value: 1", '$lifecycle: refresh: "5x"', '"5x" is not one of'),
        ("pravo.#Output, value: 1", "$lifecycle: ignore_changes: 3", "mismatched types int and list"),
        ("pravo.#Output, value: 1", "$depends_on: {}", "x.$depends_on: this must be a list"),
    ],
)
def test_embedding_a_type_lets_no_mistaken_dollar_field_through(refusal, made_from, field, what):
    error = refusal(f"x: {{{made_from}, {field}}}")

    assert what in error.what
    assert error.where


def test_dollar_fields_may_stand_beside_an_embedded_type(nodes):
    found = nodes("""
        a: $random.#Resource.random_pet
        x: {$random.#Resource.random_pet, $lifecycle: prevent_destroy: true, $depends_on: [a]}
    """)

    assert found["x"].lifecycle.prevent_destroy
    assert "a" in found["x"].dependencies
