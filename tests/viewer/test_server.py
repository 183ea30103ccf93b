"""The routes, and their guards."""

import httpx
import pytest
from deed.viewer.guard import Pass
from support.project import pet
from support.viewer import Served


def test_spec_records_and_plan_are_joined_by_address(served):
    nodes = served.nodes()

    said = {
        address: (nodes[address]["presence"], nodes[address]["action"])
        for address in ("base", "fresh", "orphan", "motd")
    }
    assert said == {
        "base": ("both", "no-op"),
        "fresh": ("spec", "create"),
        "orphan": ("state", "delete"),
        "motd": ("both", "replace"),
    }
    assert nodes["farm.w3"]["mark"] == "gone"
    assert [address for address, node in nodes.items() if "lock" in node] == ["db.password"]


def test_modules_have_parents_counts_and_both_places(served, estate):
    graph = served.get("graph")
    modules = {each["path"]: each for each in graph["modules"]}
    lines = estate.read("main.cue").split("\n")

    eu = modules["regions.eu"]
    assert (eu["parent"], eu["count"], modules["regions"]["count"]) == ("regions", 2, 4)
    assert lines[eu["instance"]["line"] - 1].strip().startswith("eu: #Region")
    assert lines[eu["definition"]["line"] - 1] == "#Region: {"
    assert modules["regions"]["definition"] is None
    assert {each["from"] for each in graph["edges"] if each["to"] == "regions.eu.config"} == {
        "base",
        "regions.eu.id",
    }


def test_blame_agrees_with_the_command(served, estate):
    shown = {name: each["blame"]["txn"] for name, each in served.attributes("motd").items() if each["blame"]}

    assert shown == {line.path: line.txn for line in estate.estate.blame("motd")}
    assert len(set(shown.values())) == 2


def test_a_comparison_agrees_with_the_command(served, estate):
    actions = {
        address: node["action"]
        for address, node in served.nodes(**{"from": "r1", "at": "r3"}).items()
        if "action" in node
    }

    told = estate.deed("diff", "r1", "r3", "--json", code=2).json["resources"]
    assert actions == {each["address"]: each["action"] for each in told}
    assert actions == {"old": "delete", "orphan": "create", "late": "create", "motd": "replace"}


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("GET", "/api/graph", {"authorization": ""}, 401),
        ("GET", "/api/events", {"authorization": "Bearer wrong"}, 401),
        ("GET", "/?token=wrong", {"authorization": ""}, 401),
        ("GET", "/api/graph", {"host": "example.test"}, 421),
        ("GET", "/", {"host": "127.0.0.1:1"}, 421),
        ("GET", "/api/graph", {"origin": "http://example.test"}, 403),
        ("GET", "/api/graph", {"sec-fetch-site": "cross-site"}, 403),
        ("GET", "/api/graph", {"sec-fetch-site": "same-site"}, 403),
        *[(method, "/api/graph", {}, 405) for method in ("POST", "PUT", "DELETE", "OPTIONS")],
        ("HEAD", "/api/graph", {}, 200),
        ("HEAD", "/api/events", {}, 200),
        ("GET", "/%2e%2e/guard.py", {}, 404),
        ("GET", "/api/node?address=nowhere", {}, 404),
        ("GET", "/api/node?address=a..b", {}, 400),
        ("GET", "/api/graph?at=r99", {}, 404),
        ("GET", "/api/graph?at=soon", {}, 400),
    ],
)
def test_each_request_gets_its_status_and_the_policy(served, method, path, headers, status):
    response = served.client.request(method, path, headers=headers)

    assert response.status_code == status
    assert response.headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")


def test_the_link_trades_its_token_for_a_cookie(served):
    with httpx.Client(trust_env=False) as client:
        response = client.get(served.url)

        assert (response.status_code, response.headers["location"]) == (303, "/")
        assert "HttpOnly" in response.headers["set-cookie"]
        assert served.token not in response.headers["set-cookie"]
        assert client.get(f"{served.origin}/api/graph").status_code == 200


def test_a_cookie_holds_for_its_estate_and_port_until_it_runs_out():
    cookie = Pass(7000, b"estate").cookie()

    assert Pass(7000, b"estate").is_cookie(cookie)
    assert not Pass(7001, b"estate").is_cookie(cookie)
    assert not Pass(7000, b"another").is_cookie(cookie)
    assert not Pass(7000, b"estate").is_cookie(Pass(7000, b"estate").cookie(until=1))


def test_bad_flags_say_what_to_do(served, project):
    assert "pass --port 0" in project.deed("serve", "--port", served.port, code=1).err
    assert "never sends a secret" in project.deed("serve", "--reveal-sensitive", code=1).err


def test_a_plan_brings_its_tags_goes_stale_and_may_be_damaged(project):
    body = f'size: *"small" | string @tag(size)\na: {pet()}\nb: {pet()}\nif size == "big" {{c: {pet()}}}'
    project.apply(body)
    plan = project.root / "next.plan"
    project.deed("plan", "-t", "size=big", "--only", "a,c", "--out", plan, code=2)

    with Served(project, "--plan", plan) as served:
        assert {at: node["action"] for at, node in served.nodes().items()} == {
            "a": "no-op",
            "b": "not read",
            "c": "create",
        }
        assert served.get("node", address="c")["source"]
        assert served.get("graph")["plan"]["stale"] == []

        project.write(body + "\n// edited")
        assert "main.cue" in served.get("graph")["plan"]["stale"][0]

        plan.write_text(plan.read_text()[:100])
        graph = served.get("graph")
        assert (graph["plan"], len(graph["nodes"])) == (None, 2)
        assert "damaged" in graph["warnings"][0]["what"]


def test_a_spec_that_does_not_load_gives_the_records_alone(project):
    project.apply(f"a: {pet()}\nb: {pet('prefix: a.id')}")
    project.write("a: {")

    with Served(project) as served:
        graph = served.get("graph")
        assert {node["presence"] for node in graph["nodes"]} == {"state"}
        assert graph["edges"] == [{"from": "a", "to": "b"}]
        assert graph["warnings"][0]["where"][0].startswith("./main.cue:")
        assert served.attributes("b")["prefix"]["value"]["text"] == project.attributes("a")["id"]
