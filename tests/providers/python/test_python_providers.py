import re

import pytest
from deed.highlight import Text
from support.json_api import TOKEN
from support.tools import REPOSITORY

DOCK = """
from typing import Annotated, Literal
from pydantic import BaseModel, Field
from deed.providers.sdk import Immutable, Names, Needs, Provider, Resource, Sensitive

class Stored(Resource):
    def read(self, api):
        found = api.find(f"/things/{self.id}")
        return found and type(self)(**found | {"password": None})
    def create(self, api):
        return type(self)(**api.post("/things", self.model_dump(exclude={"id"})))
    def update(self, api, old):
        return type(self)(**api.put(f"/things/{self.id}", self.model_dump()))
    def delete(self, api):
        api.delete(f"/things/{self.id}")

class Network(Stored):
    name: str
    subnet: Immutable[str] = "a"

class Port(BaseModel):
    number: int = Field(lt=65536)
    protocol: Literal["tcp", "udp"] = "tcp"

class Container(Stored):
    network: Annotated[str | None, Needs("dock_network", key="name")] = None
    peer: Annotated[str | None, Names("dock_network")] = None
    image: str = "nginx"
    ports: list[Port] = []
    password: Sensitive[str] | None = None
    answer: str | None = None

    def decide(self, difference):
        if difference.attributes == {"image"} and self.image.lower() == difference.old.image.lower():
            return "unchanged"
        replaced = [each for each in difference.dependencies if (each.type, each.action) == ("dock_network", "replace")]
        return self.answer if replaced and self.answer else difference.usual

class Host(Stored):
    adopt_only = "order it from the data centre"
    name: str

class Dock(Provider):
    resources = [Network, Container, Host]
    url: str
    token: Sensitive[str]
    def connect(self):
        return self.http(self.url, headers={"Authorization": "Bearer " + self.token})
"""


@pytest.fixture
def dock(project, api):
    (project.root / "dock.py").write_text(DOCK)

    def write(body, found='$path: "dock.py"'):
        body = re.sub(r"<(\w+)>", r"$dock.#Resource.dock_\1 & ", body)
        provider = f'$dock: dock.#Provider & {{url: "{api.url}", token: "{TOKEN}", {found}}}'
        (project.root / "main.cue").write_text(
            f'package t\nimport "pravo.dev/providers/acme/dock"\n{provider}\n{body}\n'
        )
        return project

    return write


def test_the_tutorial_writes_a_working_provider(project, api, monkeypatch):
    page = (REPOSITORY / "docs/python-providers.md").read_text()
    python, cue = (re.search(rf"```{language}\n(.*?)```", page, re.S)[1] for language in ("python", "cue"))
    assert len(python.splitlines()) < 60
    (project.root / "notes.py").write_text(python)
    monkeypatch.setenv("NOTES_TOKEN", TOKEN)

    def apply(old="", new=""):
        (project.root / "main.cue").write_text(
            cue.replace("http://127.0.0.1:8000", api.url).replace(old, new)
        )
        return project.actions(project.apply().plan)

    assert (apply(), apply()) == ({"welcome": "create"}, {})
    assert apply("Hello", "Bye") == {"welcome": "update"}
    assert project.attributes("welcome") == {
        "id": "1",
        "board": "team",
        "text": "Bye",
        "pinned": False,
        "revision": 2,
    }
    assert apply('"team"', '"all"') == {"welcome": "replace"}
    project.estate.rollback("r2")
    assert [(each["board"], each["text"]) for each in api.objects.values()] == [("team", "Bye")]
    api.plant("/notes", board="b", text="stray")
    assert project.actions(project.estate.plan(against="live"))['$unmanaged.notes_note."4"'] == "delete"
    assert project.estate.replay().verdict == "same" and not project.has("__pycache__")

    monkeypatch.delenv("NOTES_TOKEN")  # no record holds it, though its node is named `secret`
    assert "NOTES_TOKEN is not set" in project.deed("drift", code=1).text


@pytest.mark.parametrize("against", ["refreshed", "state"])
def test_a_provider_is_told_which_dependencies_change(project, api, dock, tmp_path, against):
    body = """
        app: <network>{name: "app", subnet: "%s"}
        proxy: <container>{network: app.name, answer: "update"}
        worker: <container>{network: "app", answer: "replace"}
        idle: <container>{network: "app"}
        far: <container>{peer: "app", answer: "replace"}
    """
    dock(body % "a").apply()
    proxy = f"/things/{project.attributes('proxy')['id']}"
    dock(body % "b")

    shown = Text.render(project.estate.diff(against=against).pieces())

    assert "# proxy will be updated because app is replaced\n  ~ " in shown
    assert "# worker will be replaced because app is replaced" in shown
    assert shown.endswith("Diff: 0 to create, 1 to update, 2 to replace, 0 to delete, 2 unchanged.\n")
    project.estate.plan(against=against, out=tmp_path / "plan")
    project.estate.apply_saved(tmp_path / "plan")
    assert ("PUT", proxy) in api.writes() and project.actions() == {}
    assert project.estate.replay().verdict == "same"


def test_needs_orders_and_names_does_not(project, dock):
    dock(
        'needs: <container>{network: "app"}\nnames: <container>{peer: "app"}\napp: <network>{name: "app"}'
    ).apply()
    assert [(row.address) for row in project.estate.plan(destroy=True).rows if row.address != "names"] == [
        "needs",
        "app",
    ]
    assert project.estate.edges() == project.estate.edges(at="r1") and len(project.estate.edges()) == 1
    described = (
        project.deed("schema", "dock_container", code=0).out + project.deed("schema", "dock_network").out
    )
    assert all(mark in described for mark in ("Needs a dock_network", "Names a dock_network", "Immutable"))


def test_a_provider_may_call_a_difference_no_change(project, dock):
    dock('web: <container>{image: "nginx"}').apply()
    assert dock('web: <container>{image: "NGINX"}').actions() == {}
    assert dock('web: <container>{image: "caddy"}').actions() == {"web": "update"}


def test_nested_models_defaults_secrets_and_validators(project, api, dock):
    ran = dock('web: <container>{ports: [{number: 80}], password: "open-sesame"}').deed(
        "apply", "--auto-approve", code=0
    )
    assert api.objects["/things/1"]["ports"] == [{"number": 80, "protocol": "tcp"}]
    assert "open-sesame" not in ran.text and project.actions() == {}
    assert (
        "ports.0.number: Input should be less than"
        in dock("web: <container>{ports: [{number: 70000}]}").deed("validate", code=6).err
    )


def test_an_adopt_only_type_is_blocked_and_names_the_route(project, api, dock):
    shown = dock('rack: <host>{name: "r1"}').deed("plan", code=1).out
    assert "is blocked: it would be created" in shown
    assert "order it from the data centre" in shown and "deed import rack ID" in shown
    project.deed("apply", "--auto-approve", code=5)

    api.plant("/things", name="r0")
    project.deed("import", "rack", "1", code=0)
    assert project.apply().changed == 1
    assert "deed state rm rack" in dock("").deed("plan", code=1).out
    project.deed("destroy", "--auto-approve", code=5)
    assert api.writes() == [("PUT", "/things/1")]


def test_a_provider_is_found_by_its_entry_point(project, dock, tmp_path, monkeypatch):
    (site := tmp_path / "site/acme_dock-2.1.0.dist-info").mkdir(parents=True)
    (site / "METADATA").write_text("Metadata-Version: 2.1\nName: acme-dock\nVersion: 2.1.0\n")
    (site / "entry_points.txt").write_text("[deed.providers]\nacme/dock = acme_dock:Dock\n")
    (project.root / "dock.py").rename(site.parent / "acme_dock.py")
    monkeypatch.syspath_prepend(site.parent)

    assert list(dock('app: <network>{name: "app"}', found="").apply().plan.providers.values()) == ["2.1.0"]
    assert "installed at v2.1.0" in dock("", found='$version: "~> 3.0"').deed("plan", code=1).err


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("class Host(Stored):", "class Host(Stored)", "does not load: SyntaxError"),
        ("class Dock(Provider)", "class Dock", "has 0 subclasses of Provider"),
        ("def delete(", "def remove(", "Network cannot be a schema: it has no `delete` method"),
        ("image: str", "image: bytes", "Container.image cannot be a schema"),
        ('found = api.find(f"/things/{self.id}")', "found = {}['oops']", "KeyError: 'oops' ("),
        ("class Port(", "raise SystemExit(0)\nclass Port(", "does not load: SystemExit"),
        ("[Network, Container, Host]", "[Network, Port]", "its `resources` must be a list of subclasses"),
        ("[Network, Container, Host]", "Network", "its `resources` must be a list of subclasses"),
        (
            "adopt_only =",
            'type_name = "dock_network"\n    adopt_only =',
            "Network has its name, dock_network",
        ),
        ('= "nginx"', "= Field(default_factory=lambda: 1 / 0)", "does not load: ZeroDivisionError"),
        ("number: int", "number: Immutable[int]", "Port.number cannot be a schema: only a field at the top"),
        ("number: int", 'number: Annotated[int, Needs("x")]', "Port.number cannot be a schema: only a field"),
        (
            'found | {"password": None})',
            'found).model_copy(update={"name": b""})',
            "Network.name must be a string",
        ),
    ],
)
def test_a_fault_in_the_provider_is_named(project, dock, old, new, said):
    dock('app: <network>{name: "app"}').apply()
    (project.root / "dock.py").write_text(DOCK.replace(old, new))
    assert said in project.deed("plan", code=1).text


@pytest.mark.parametrize(
    "then", ['api.get("/things/404")', 'api.find("/empty")', 'list(api.pages("/things/1"))', "1 / 0"]
)
def test_a_creation_that_fails_after_its_write_is_in_doubt(project, api, dock, then):
    dock('app: <network>{name: "app"}')
    steps = f'def create(self, api):\n        api.post("/things", {{}}), {then}'
    (project.root / "dock.py").write_text(DOCK.replace("def create(self, api):", steps))

    project.deed("apply", "--auto-approve", code=1)

    assert project.actions() == {"app": "unknown"} and len(api.objects) == 1


@pytest.mark.parametrize(("method", "command"), [("read", "plan"), ("connect", "plan"), ("read", "import")])
def test_a_secret_is_taken_out_of_a_providers_hint(project, dock, method, command):
    dock('app: <network>{name: "app"}').apply()
    failing = f"""
from deed.providers.sdk import ProviderError
def fail(self, *api):
    raise ProviderError("refused", hint="Renew {TOKEN} soon.")
{"Stored" if method == "read" else "Dock"}.{method} = fail
"""
    (project.root / "dock.py").write_text(DOCK + failing)
    if command == "import":
        project.estate.forget("app")

    said = project.deed(command, *(["app", "1"] if command == "import" else []), code=1).text

    assert "Renew (sensitive value) soon." in said and TOKEN not in said


@pytest.mark.parametrize(
    ("raised", "said"),
    [
        ("Quota(3, 2)", "3 is over 2"),
        ("ProviderError(OSError('no way'))", "no way"),
        ("SystemExit(0)", "SystemExit"),
    ],
)
@pytest.mark.parametrize("method", ["read", "decide"])
def test_whatever_a_provider_raises_is_an_error_about_its_resource(project, dock, method, raised, said):
    dock('app: <network>{name: "app"}').apply()
    failing = f"""
from deed.providers.sdk import ProviderError
class Quota(ProviderError):
    def __init__(self, used, limit):
        super().__init__(f"{{used}} is over {{limit}}")
def fail(self, given):
    raise {raised}
Stored.{method} = fail
"""
    (project.root / "dock.py").write_text(DOCK + failing)

    assert said in dock('app: <network>{name: "other"}').deed("plan", code=1).text


@pytest.mark.parametrize(
    ("annotation", "written"),
    [
        ("list[Sensitive[str]] | None", '["open-sesame"]'),
        ("dict[str, list[Sensitive[str]]] | None", '{a: ["open-sesame"]}'),
        ("Login | Port | None", '{word: "open-sesame"}'),
        ("list[Login | Port] | None", '[{word: "open-sesame"}]'),
    ],
)
def test_a_field_is_hidden_wherever_in_its_type_the_mark_is(project, dock, annotation, written):
    login = "class Login(BaseModel):\n    word: Sensitive[str]\nclass Container("
    python = DOCK.replace("class Container(", login).replace("answer: str | None", f"answer: {annotation}")
    (project.root / "dock.py").write_text(python)

    shown = dock(f"web: <container>{{answer: {written}}}").deed("plan", code=2).text

    assert "(sensitive value)" in shown and "open-sesame" not in shown


LEDGER = """
from decimal import Decimal
from pydantic import BaseModel
from deed.providers.sdk import Provider, ProviderError, Resource

class Line(BaseModel):
    amount: Decimal
    share: float

class Account(Resource):
    balance: Decimal
    lines: list[Line] = []
    more: dict = {}
    def read(self, api):
        return self
    def create(self, api):
        raise ProviderError(repr([self.balance, self.lines, self.more]), hint="Ask the bank.")
    def delete(self, api):
        pass

class Bank(Provider):
    resources = [Account]
    def connect(self):
        return None
"""


def test_a_decimal_field_gets_every_digit_and_an_applys_hint_is_shown(project):
    exact = "0.12345678901234567890123"
    (project.root / "bank.py").write_text(LEDGER)
    (project.root / "main.cue").write_text(
        'package t\nimport "pravo.dev/providers/acme/bank"\n$b: bank.#Provider & {$path: "bank.py"}\n'
        f"a: $b.#Resource.bank_account & {{balance: {exact}, lines: [{{amount: {exact}, share: 0.5}}], more: x: 0.25}}"
    )

    said = project.deed("apply", "--auto-approve", code=1).text

    assert f"[Decimal('{exact}'), [Line(amount=Decimal('{exact}'), share=0.5)], {{'x': 0.25}}]" in said
    assert "Ask the bank." in said
