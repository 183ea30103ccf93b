"""Each expression must give what the `cue` program gives, digit for digit, or fail where that fails."""

import json
import re
import subprocess
from itertools import product

import pytest
from deed.domain.errors import DeedError
from deed.domain.values.value import Marked
from deed.spec import query
from deed.spec.cue import CueError, export_json
from deed.spec.cue.stdlib import PACKAGES


def calls(functions, *arguments):
    """Every function with every combination. A string of arguments is split at spaces; a list is data."""
    columns = [
        a.split() if isinstance(a, str) else [json.dumps(v, ensure_ascii=False) for v in a] for a in arguments
    ]
    package, names = functions.split(".")
    return [f"{package}.{name}({', '.join(row)})" for name in names.split() for row in product(*columns)]


TEXTS = ["", "a b", "É ß ǆ", "<a href='x'>&\"=", "a\tb\n\x01\x7f", "😀\xa0", "a/b?c=d+e~*%41"]
NUMBERS = "0 1 2 -3 10 0.5 -2.5 2.50 0.125 1e3 123456.789"
YAML_STRINGS = [
    *TEXTS,
    "yes",
    "1",
    "1e3",
    "08",
    "0o7",
    "a: b",
    "- a",
    "#",
    "a\n",
    "a\n\n",
    " a\nb",
    "\n",
    "a \nb",
    "~",
]
YAML_STRINGS += [
    "2001-01-01",
    "1.2.3",
    "10.0.0.0/8",
    "<<",
    "80:80",
    "k" * 130,
    "w " * 90 + "w",
    "a\r\n",
    "1_0",
    "*",
]
YAML = [
    "a: 1\nb: [x, 1.50, ~, yes, True]",
    "0x1F",
    "017",
    "08",
    "0_88",
    "1_",
    "1_000",
    "1e3",
    ".5",
    "1.",
    "-0",
    "2001-01-01",
    "",
]
YAML += [
    "a: &x {k: 1, j: 1}\nb: {<<: *x, k: 2}",
    "1: a",
    "a: 1\na: 2",
    "!!str 1",
    "|\n a\n b\n",
    ">\n a\n b\n",
    "{",
]
TOML = [
    "a = 1\n[b.c]\nd = 1.50\n[[e]]\nf = 0x1f",
    "a = 1979-05-27T07:32:00Z",
    "a = 07:32:00",
    "a = 1\na = 2",
    "",
]
DATA = [
    {"b": [1, [2, {}], {"x": [], "y": None}], "a": {"c": {"d": 1.5}}},
    {"t": [{"a": 1}, {"b": {"c": True}}]},
    {},
]
ADDRESSES = [
    "10.0.0.1",
    "127.0.0.1",
    "::",
    "0.0.0.0",
    "::ffff:1.2.3.4",
    "fe80::1%e",
    "ff02::1",
    "01.2.3.4",
    [1, 2, 3, 4],
]
PATHS = [
    "",
    "/",
    "a/../..",
    "/a//b/",
    "a.b/c.d",
    "c:a",
    "ab:/",
    "a/../c:",
    "c:\\a\\..\\b",
    "\\\\h\\s\\x",
    ".",
]
TIMES = [
    "2024-02-29T13:04:05.120Z",
    "2023-02-29T00:00:00Z",
    "0001-01-01T00:00:00+05:30",
    "2024-01-01 00:00:00Z",
]
TEMPLATES = [
    "{{.}} {{.none}} {{.f}}", "a {{- /* c */ -}} b", "{{range $k, $v := .m}}{{$k}}={{$v}},{{else}}-{{end}}",
    "{{if and .n (gt .n 5)}}a{{else if eq .s `x` `é`}}b{{end}}", "{{with .m}}{{.a}}{{$.s}}{{end}}", "{{.s.x}}",
    '{{printf "%05d|%-4s|%q|%.2f|%v" .n .s .s .f .l}}', "{{.l | len}} {{index .l 1}} {{slice .l 1}}", "{{end}}",
    '{{define "t"}}<{{.}}>{{end}}{{template "t" .n}}', "{{range .l}}{{if eq . 2}}{{break}}{{end}}{{.}}{{end}}",
    "{{$x := 1}}{{range 3}}{{$x = .}}{{end}}{{$x}}", "{{print 1 2 `a` 3}}{{html `<`}}", "{{nope}}", "{{eq .n .f}}",
]  # fmt: skip

PUBLIC_KEY = 'hex.Decode("03a107bff3ce10be1d70dd18e74bc09967e4d6309ba50d5f1ddc8664125531b8")'
SIGNATURE = 'hex.Decode("9d9316b34dc4f91307a65b041191c8baa7d092ceca23e1907d26b91994f718c1c97f6baba63a03468ad8ea374d0e63e43e1bdcd0da69c37d767001fdb6b5a405")'
CASES = {
    "crypto": calls("md5.Sum", TEXTS[:3]) + calls("sha1.Sum", TEXTS[:3]) + calls("sha256.Sum224 Sum256", TEXTS[:3])
    + calls("sha512.Sum384 Sum512 Sum512_224 Sum512_256", TEXTS[:3])
    + calls("hmac.Sign", 'hmac.MD5 hmac.SHA256 hmac.SHA512_224 "x"', ["k"], ["d"])
    + calls("ed25519.Valid", f"{PUBLIC_KEY} '{'k' * 32}' ''", ["deed", "dead"], f"{SIGNATURE} ''")
    + ["ed25519.PublicKeySize", f'{PUBLIC_KEY} & ed25519.Valid("deed", {SIGNATURE})'],
    "encodings": calls("base64.Encode Decode", "null", [*TEXTS, "YQ==", "YQ", "Y\nWJj"])
    + calls("base64.EncodedLen DecodedLen", "null", "0 7") + calls("hex.Encode Decode Dump", [*TEXTS, "0aF1", "x" * 25])
    + calls("csv.Encode", [[TEXTS, [1, None]]]) + calls("csv.Decode", ['a,"b""\n"\r\n\nc,', "a,b\nc", 'a"', ""])
    + calls("html.Escape Unescape", [*TEXTS, "&lt;&amp &notit; &#65;&#x80;&#1;&zz;"])
    + calls("json.UnmarshalStream", [" 1 [2]\n{} ", "1\xa02", ""]) + calls("json.Indent", ['{"a": [1, {}], "b": "]"} '], ["p"], [" "])
    + calls("json.Marshal", [*TEXTS, *DATA]) + calls("json.Unmarshal Compact Valid", ['{"a": [1.0, 1e2]}', "[1,]", "-0.0", '{"a":1,"a":2}', '{"a":1,"a":1.0}', '"\\ud800"']),
    "yaml": calls("yaml.Marshal", [*DATA, *YAML_STRINGS, *({text: [text]} for text in YAML_STRINGS)])
    + calls("yaml.MarshalStream", [[], ["a\n\n", 1, *DATA]]) + calls("yaml.Unmarshal UnmarshalStream", YAML),
    "toml": calls("toml.Marshal", [*DATA, *({text: text} for text in TEXTS)]) + calls("toml.Unmarshal", TOML),
    "math": calls("math.Floor Ceil Round RoundToEven Trunc Abs Cbrt Ilogb", NUMBERS)
    + calls("math.Sqrt Logb Log Log2 Log10", "1 2 10 0.5 2.50 1e3 1024 123456.789") + calls("math.Pow", "2 2.5 10 4", "2 -2 0.5 0")
    + calls("math.Exp Exp2", "0 1 -3 0.5 10") + calls("math.Jacobi", "5 -4 21", "7 -9")
    + calls("math.Mod Remainder Hypot Dim Copysign MultipleOf", "2 -3 2.5 10", "2 -2 0.5")
    + calls("bits.And Or Xor Clear Lsh Rsh At", "12 -5", "3 70") + calls("bits.Len OnesCount", "0 -5 255"),
    "list": calls("list.Sum Product Avg Max Min", "[] [1.5,1.5] [1,2.0] [0.10,0.20] [1,2,2]")
    + calls("list.Range", "0 0.5", "2", "1 0.5") + calls("list.UniqueItems", "[1,1] [1,2] [1,1.0] [1.0,1.00] [[1],[1.0]] [1,true]")
    + calls("list.Contains", "[1] [1.0] [{a:1}]", "1 1.00 true {a:1.0}"),
    "trigonometry": calls("math.Sin Cos Tan Atan", [round(n * 0.37, 2) for n in range(-40, 40)] + [1e-5, 123456.7])
    + calls("math.Asin Acos", [n / 25 for n in range(-25, 26)]) + calls("math.Atan2", "0 1 -2.5", "0 3 -1"),
    "struct": calls("struct.MinFields MaxFields", "{} {a:1,b?:2,_c:3}", "0 1 2") + calls("list.MatchN", "[1,2.0]", "1 2", "int"),
    "strconv": calls("strconv.Quote QuoteToASCII QuoteToGraphic", TEXTS) + calls("strconv.QuoteRune IsPrint", "39 7 233")
    + calls("strconv.ParseInt ParseUint", ["-12", "+7", "0x1f", "017", "1_0", "", " 1"], "0 10 16", "8")
    + calls("strconv.FormatFloat", "0.1 1e21 1234567.0 100", "101 102 103", "-1 2", "32 64")
    + calls("strconv.ParseFloat", ["1e2", "1.10", "x", "1e999"], "64") + calls("strconv.Unquote", ['"a\\n"', "`a`", "'a'"]),
    "strings": calls("strings.ToUpper ToLower ToTitle ToCamel Fields TrimSpace", TEXTS),
    "regexp": calls("regexp.FindAll FindAllSubmatch FindAllNamedSubmatch", ["a*", "(?P<n>é)|b", "^.", "("], ["baéa"], "-1 1")
    + calls("regexp.ReplaceAll", ["a*", "(?P<n>é)"], ["baéa"], ["<$1>", "$1x${n}$$", "$"]) + calls("regexp.QuoteMeta", TEXTS),
    "net": calls("net.IP IPv4 IPv6 IPString ToIP4 ToIP16 LoopbackIP GlobalUnicastIP UnspecifiedIP LinkLocalMulticastIP", ADDRESSES)
    + calls("net.ParseCIDR IPCIDR", ["10.1.2.3/20", "::1/127", "1.2.3.4/33"]) + calls("net.AddIP AddIPCIDR", ["10.0.0.9/30"], "1 300")
    + calls("net.PathEscape QueryEscape QueryUnescape FQDN URL AbsURL", [*TEXTS, "a.b.", "a..", "http://a:b", "s3://a b", "x://[::1]:1/"]),
    "path": calls("path.Clean Base Dir Ext Split IsAbs VolumeName", PATHS, ["unix", "windows"])
    + calls("path.Rel Resolve", PATHS[:5], PATHS[:5]) + calls("path.Match", ["*", "[a-c]?", "[z-a]", "[^z-a]", "[z-aa]b", "[", "**", "\\*"], ["ab", "a/b", "*"]),
    "time": calls("time.Time Split", TIMES) + calls("time.Parse", "time.RFC3339", TIMES)
    + calls("time.FormatString", ["Monday Jan _2 002 3:04pm 06 .000 .999 MST Z07:00 -07"], TIMES)
    + calls("time.ParseDuration", ["1h1.5m", "-.5ms", "0", "1", "1d", "9999999h"])
    + calls("time.FormatDuration", "0 1500 -61000000001") + calls("time.Unix", "-1 999999999999", "0 -5"),
    "text": calls("template.Execute", TEMPLATES, [{"n": 3, "f": 1e6 + 0.5, "s": "é", "l": [1, 2], "m": {"b": 1, "a": 2}}])
    + calls("template.HTMLEscape JSEscape", TEXTS) + calls("tabwriter.Write", ["a\tb\n\té\tc\nd", "a\t\nbbb\t", ["x\ty"]]),
    "uuid": calls("uuid.Parse Version Variant URN ToInt", ["{123E4567-e89b-12d3-c456-426655440000}", "x"]),
}  # fmt: skip


def source(body):
    used = [path for path in PACKAGES if re.search(rf"(?<![\w\"]){path.rpartition('/')[2]}\.[A-Z]", body)]
    return "".join(f'import "{path}"\n' for path in used) + body


def exact(text):
    return json.loads(
        text, parse_float=lambda digits: ("number", digits), parse_int=lambda digits: ("number", digits)
    )


def by_deed(expression):
    try:
        return exact(export_json({"in.cue": source(f"x: [{expression}]")}))["x"]
    except CueError:
        return []


@pytest.mark.parametrize("group", CASES)
def test_builtins_give_what_cue_gives(cue, group):
    body = "".join(f"[if ({each}) != _|_ {{{each}}}],\n" for each in CASES[group])
    command = [cue, "export", "cue:", "-"]
    done = subprocess.run(command, input=source(f"x: [\n{body}]"), capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr

    pairs = zip(CASES[group], map(by_deed, CASES[group]), exact(done.stdout)["x"], strict=True)

    wrong = [f"{each}: deed {ours}, cue {theirs}" for each, ours, theirs in pairs if ours != theirs]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("math.Gamma(2.5)", "math.Gamma.*does not support"),
        ("math.Sqrt(-1)", "math.Sqrt"),
        ("bits.Lsh(1, 1000000000000)", "bits.Lsh.*limit"),
        ('template.Execute("{{define `a`}}{{template `a`}}{{end}}{{template `a`}}", 1)', "limit"),
        ('yaml.Unmarshal("[" * 600)', "limit"),
        ("list.Range(1e40, 10000000000000000000000000000000000000001, 0.5)", "lost in rounding"),
        ('json.Indent("[" + "1," * 100000 + "1]", " " * 10000000, "")', "json.Indent.*limit"),
    ],
)
def test_what_cannot_be_matched_or_would_run_away_is_refused(expression, words):
    with pytest.raises(CueError, match=words):
        export_json({"in.cue": source(f"x: {expression}")})


@pytest.mark.parametrize("form", ["x: *({}) | 7", "x: [if ({}) == _|_ {{7}}]"])
@pytest.mark.parametrize(
    "expression",
    [
        "math.Gamma(2.5)",
        "math.Sqrt(-1)",
        "math.Log(0)",
        "math.Ldexp(1, 5000)",
        "bits.Lsh(1, 20000)",
        'strconv.ParseFloat("0x1p-2", 64)',
        'strconv.ParseFloat("1_0", 64)',
        'json.Valid("[" * 600 + "]" * 600)',
        '("[" * 600 + "]" * 600) & json.Valid',
        'json.Unmarshal(#"{"a": {"b": 1}, "a": {"c": 1}}"#)',
        'yaml.Unmarshal("a: {b: 1}\\na: {c: 1}")',
        "toml.Marshal({a: 1180591620717411303424})",
        'regexp.Match("()" * 251, "")',
    ],
)
def test_no_fallback_stands_in_for_a_result_that_only_deed_lacks(expression, form):
    with pytest.raises(CueError, match=r"does not support|limit of"):
        export_json({"in.cue": source(form.format(expression))})


@pytest.mark.parametrize("text", ["1.2.3", "0xZ", "ten", "1e999"])
def test_a_fallback_stands_in_for_what_cue_refuses_too(text):
    assert export_json({"in.cue": source(f'x: *strconv.ParseFloat("{text}", 64) | 7')}) == '{"x":7}'


@pytest.mark.parametrize(
    "expression", ["strconv.Atoi(s)", 'template.Execute("{{\\(s)}}", 1)', 'regexp.Find("(" + s, "")']
)
def test_a_secret_argument_is_not_quoted(expression):
    def message(secret):
        with pytest.raises(DeedError) as caught:
            query(expression, Marked({"s": "hunter2"}, secret))
        return str(caught.value)

    assert "hunter2" in message(frozenset())
    assert "hunter2" not in message(frozenset({("s",)}))
