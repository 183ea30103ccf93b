"""The scripted provider's program: it serves protocol 6, logs each call, and misbehaves on request.

scripted.py starts it, and says how to use it.
"""

import json
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import grpc
import msgpack
from deed.providers.plugin.protocol import METHODS, SHUTDOWN, message
from scripted_cloud import Cloud, Refusal, as_json, from_json, unpack

ERROR, WARNING = 1, 2


class Server(grpc.GenericRpcHandler):
    def __init__(self, home, build):
        self.home = home
        self.cloud = Cloud(build)
        self.stopped = threading.Event()
        self.methods = {method.path(6): name for name, method in METHODS.items()}
        if build["identity_version"] is None:
            del self.methods[METHODS["identity_schemas"].path(6)]

    def service(self, handler_call_details):
        path = handler_call_details.method
        if path == SHUTDOWN:
            return grpc.unary_unary_rpc_method_handler(
                lambda *_: self.log("shutdown", None, {}) or os._exit(0)
            )
        if path in self.methods:
            return grpc.unary_unary_rpc_method_handler(partial(self.answer, self.methods[path]))
        return None

    def answer(self, method, raw, _context):
        request = message(METHODS[method].request).FromString(raw)
        carried = {field.name: describe(value) for field, value in request.ListFields()}
        call, name = kind_of(method, carried), self.name_in(carried)
        rule = self.take_rule(call, name)
        releases = self.releases()
        self.log(call, name, carried)
        do = rule.get("do")
        try:
            self.misbehave(do, rule, releases)
            fields = getattr(self.cloud, "import_" if call == "import" else call)(request)
            if do in ("crash_after", "hang_after"):
                self.misbehave(do.removesuffix("_after"), rule, releases, may_refuse=False)
            distort(fields, do, rule)
        except Refusal as refusal:
            fields = refused(call, request, *refusal.args)
        if call == "stop":
            self.stopped.set()
        if "state" in fields:
            state = fields["state"]
            as_text = {"json": json.dumps(as_json(state)).encode()}
            fields["state"] = as_text if do == "json" else {"msgpack": msgpack.packb(state)}
        return message(METHODS[method].reply)(**fields).SerializeToString()

    def misbehave(self, do, rule, releases, may_refuse=True):
        if do == "fail":
            raise Refusal(rule["message"])
        if do == "crash":
            os.write(2, f"panic: {rule['message']}\n\ngoroutine 1 [running]:\nmain.main()\n".encode())
            os._exit(2)
        if do == "chatter":
            print('{"@level":"trace","@message":"chatter"}\n' * 25_000, file=sys.stderr, flush=True)
        if do in ("hang", "freeze"):
            print(f"waiting: {rule['message']}", file=sys.stderr, flush=True)
            while self.releases() == releases:
                if do == "hang" and self.stopped.is_set():
                    if may_refuse:
                        raise Refusal("stopped on request")
                    return
                time.sleep(0.01)

    def releases(self):
        file = self.home / "releases"
        return file.stat().st_size if file.exists() else 0

    def take_rule(self, call, name):
        for file in sorted((self.home / "rules").iterdir()):
            try:
                rule = json.loads(file.read_text())
                if rule["call"] == call and rule["name"] in (None, name):
                    if rule["once"]:
                        file.unlink()
                    return rule
            except FileNotFoundError:
                continue  # another call took it
        return {}

    def name_in(self, carried):
        for field in ("config", "planned", "prior", "state", "stored"):
            if isinstance(carried.get(field), dict) and carried[field].get("name"):
                return carried[field]["name"]
        lease = self.cloud.leases.get(carried.get("private", "").partition(":")[0])
        return lease["name"] if lease else carried.get("id") or carried.get("name")

    def log(self, call, name, carried):
        entry = carried | {"call": call, "name": name, "pid": os.getpid(), "token": self.cloud.token}
        with open(self.home / "calls", "ab", buffering=0) as calls:
            calls.write(json.dumps(entry).encode() + b"\n")


def kind_of(method, carried):
    if method == "apply":
        return "delete" if carried["planned"] is None else "create" if carried["prior"] is None else "update"
    if method == "plan" and carried["proposed"] is None:
        return "plan_delete"
    return "validate" if method in ("validate_resource", "validate_data", "validate_ephemeral") else method


def describe(value):
    """A request's field, for the log."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, str | int):
        return value
    match value.DESCRIPTOR.name if hasattr(value, "DESCRIPTOR") else None:
        case None:
            return [describe(item) for item in value]
        case "Encoded":
            return as_json(unpack(value))
        case "Identity":
            return describe(value.data)
        case "Stored":
            return json.loads(value.json)
        case _:
            return [field.name for field, _ in value.ListFields()]


def distort(fields, do, rule):
    if do in ("warn", "partial"):
        fields["diagnostics"] = [{"severity": WARNING if do == "warn" else ERROR, "summary": rule["message"]}]
    elif do == "lie":
        fields["state"] = (fields["state"] or {}) | from_json(rule["attributes"])
    elif do == "null":
        fields.update({"objects": []} if "objects" in fields else {"state": None})
    elif do == "defer":
        fields["deferred"] = {}
    elif do == "twice":
        fields["objects"] *= 2


def refused(call, request, summary, attribute=None):
    if call == "call":
        return {"error": {"text": summary}}
    path = {"steps": [{"attribute": attribute}] if attribute else []}
    fields = {"diagnostics": [{"severity": ERROR, "summary": summary, "path": path}]}
    if call in ("create", "update", "delete"):
        fields |= {"state": unpack(request.prior), "private": request.private}
    return fields


def main(home, build):
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    handler = Server(Path(home), json.loads(build))
    (handler.home / "environment").write_text(json.dumps({"cwd": os.getcwd(), "variables": dict(os.environ)}))
    server = grpc.server(ThreadPoolExecutor(64), [handler], options=[("grpc.max_receive_message_length", -1)])
    socket = Path(os.environ.get("PLUGIN_UNIX_SOCKET_DIR", home), f"plugin{os.getpid()}")
    server.add_insecure_port(f"unix:{socket}")
    server.start()
    print(f"1|6|unix|{socket}|grpc|", flush=True)
    server.wait_for_termination()


if __name__ == "__main__":
    main(*sys.argv[1:])
