import pytest
from support.json_api import TOKEN, JsonApi

SPEC = """package test
import "pravo.dev/pravo"
import "pravo.dev/providers/deed/rest"
{imports}
credential: pravo.#SecretEnv & {{name: "API_CREDENTIAL"}}
$api: rest.#Provider & {{url: "{url}", token: credential.value, {settings}}}
{body}
"""


@pytest.fixture
def api(project, monkeypatch):
    """`api.write(body)` gives the project a spec in which `$api` is deed/rest for this server."""
    server = JsonApi()
    monkeypatch.setenv("API_CREDENTIAL", TOKEN)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")

    def write(body, settings="", to=project):
        imports = 'import rnd "pravo.dev/providers/hashicorp/random"\n$random: rnd.#Provider' * (
            "$random." in body
        )
        text = SPEC.format(url=server.url, body=body, settings=settings, imports=imports)
        (to.root / "main.cue").write_text(text)
        return to

    server.write = write
    yield server
    server.stop()


@pytest.fixture
def scope(project):
    def write(text='[scope.filters.rest_object]\npaths = ["/things"]'):
        with (project.root / "deed.toml").open("a") as settings:
            settings.write(f"\n{text}\n")

    return write
