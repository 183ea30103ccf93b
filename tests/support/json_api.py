"""A JSON API on loopback: collections of objects, two to a page, behind a bearer token."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "t0ken/of+the>api?9"


class JsonApi:
    def __init__(self):
        self.objects = {}  # by path
        self.requests = []  # each method and path
        self.hooks = []  # the bodies that were posted to /hook
        self.faults = {}  # by method and path: replies to give first, as (status, body, headers) or "hang"
        self.commit_lock, self.released = threading.Lock(), threading.Event()
        self._made = 0
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()

    def plant(self, collection, **fields):
        self._made += 1
        made = self.objects[f"{collection}/{self._made}"] = {"id": self._made, "revision": 1, **fields}
        return made

    def fail(self, method, path, *replies):
        self.faults[method, path] = list(replies)

    def writes(self):
        return [each for each in self.requests if each[0] != "GET"]

    def answer(self, method, target, body, authorization):
        path, query = urlsplit(target).path, parse_qs(urlsplit(target).query)
        self.requests.append((method, target))
        if waiting := self.faults.get((method, target)):
            return waiting.pop(0)
        if path == "/hook":
            self.hooks.append(body)
            return 204, None, {}
        if authorization != f"Bearer {TOKEN}":
            return 403, {"error": "who are you"}, {}
        if method == "POST":
            return 201, self.plant(path, **body), {}
        if path.count("/") % 2:
            members = [each for at, each in self.objects.items() if at.rpartition("/")[0] == path]
            start = int(query.get("from", [0])[0])
            link = (
                {"Link": f'<{self.url}{path}?from={start + 2}>; rel="next"'} if members[start + 2 :] else {}
            )
            return 200, members[start : start + 2], link
        if (old := self.objects.get(path)) is None:
            return 404, {"error": "no such thing"}, {}
        if method == "DELETE":
            del self.objects[path]
            return 204, None, {}
        if method != "GET":
            kept = old if method == "PATCH" else {}
            self.objects[path] = kept | body | {"id": old["id"], "revision": old["revision"] + 1}
        return 200, self.objects[path], {}


class _Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        api, sent = self.server.api, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with api.commit_lock:
            reply = api.answer(
                self.command, self.path, json.loads(sent or "null"), self.headers["Authorization"]
            )
        if reply == "hang":
            api.released.wait()
            return
        status, body, headers = reply
        content = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
        with suppress(OSError):
            self.send_response(status)
            for name, value in {**headers, "Content-Length": str(len(content))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = handle_any

    def log_message(self, *arguments):
        pass


def thing(name, more="", path="/things"):
    return f'{name}: $api.#Resource.rest_object & {{path: "{path}", body: {{name: "{name}", {more}}}}}\n'


REST_SPEC = """package test
import "pravo.dev/pravo"
import "pravo.dev/providers/deed/rest"
{imports}
credential: pravo.#SecretEnv & {{name: "API_CREDENTIAL"}}
$api: rest.#Provider & {{url: "{url}", token: credential.value, {settings}}}
{body}
"""
