"""The nodes that leave no record, which a plan and an apply settle in the same way."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime

from ..domain.config.nodes import Node, NodeKind
from ..domain.errors import DeedError, ProviderError
from ..domain.progress import Progress
from ..domain.providers.built_in import APPLY_FACTS, BUILT_IN
from ..domain.providers.remote_object import RemoteObject
from ..domain.records.record import Output
from ..domain.values.conform import conform_arguments
from ..domain.values.schema_flags import sensitive_paths
from ..domain.values.value import NO_PATHS, UNKNOWN, WHOLE, Marked, Typed, is_known, untyped, with_sorted_keys
from ..providers.interface import Provider
from .checks import run_check
from .configuration import at_node, refuse_misplaced_ephemeral
from .run import Run, as_attributes

_LAST_RENEWAL_SECONDS = 10
_LEAVING_SECONDS = 1
_VALUE_IS_SECRET = frozenset({("value",)})


class SecretUnset(DeedError):
    """Most likely a credential that this machine does not hold."""


async def evaluate_ephemeral_node(run: Run, node: Node, *, must_wait: bool = False) -> bool:
    """Gives the node its result, and says whether that is final or comes only with the apply."""
    if node.kind is NodeKind.PROVIDER:
        return run.take_provider(node)
    if node.kind is NodeKind.EPHEMERAL:
        return await _open(run, node, must_wait)
    if node.kind is NodeKind.CHECK:
        return await run_check(run, node, must_wait=must_wait)
    if node.kind is NodeKind.APPLY_TIME:
        return await _take_apply_time(run, node)
    written = node.configure(run.results)
    refuse_misplaced_ephemeral(node, written)
    if node.kind is NodeKind.OUTPUT:
        return _evaluate_output(run, node, written)
    if not is_known(written.value):
        set_unknown_result(run, node, secret=bool(written.secret))
        return False
    if node.kind is NodeKind.CALL:
        await _call(run, node, written)
    elif node.kind is NodeKind.REMOTE_OUTPUTS:
        outputs = run.context.external_inputs.remote_outputs(as_attributes(written)["state"])
        run.set_result(node, Marked({"outputs": outputs}))
    else:
        _read_variable(run, node, written)
    return True


def set_unknown_result(run: Run, node: Node, *, secret: bool = False) -> None:
    """A result for a node that cannot be settled now."""
    if node.kind in (NodeKind.CHECK, NodeKind.APPLY_TIME):
        return  # with no result, their readers see unknowns
    if node.kind in (NodeKind.RESOURCE, NodeKind.DATA, NodeKind.EPHEMERAL, NodeKind.PROVIDER):
        block = run.block(node)
        names = [*block.attributes, *block.blocks]
    else:
        names = [{NodeKind.CALL: "result", NodeKind.REMOTE_OUTPUTS: "outputs"}.get(node.kind, "value")]
    run.results[node.address] = Marked(dict.fromkeys(names, UNKNOWN), WHOLE if secret else NO_PATHS)


def output_of(run: Run, node: Node) -> Output:
    result = run.results[node.address]
    settings = as_attributes(result)
    secret = frozenset(path[1:] for path in result.secret)
    return Output(
        node.address, settings["value"], secret, settings.get("description", ""), type=settings.get("type")
    )


def _evaluate_output(run: Run, node: Node, written: Marked) -> bool:
    settings = as_attributes(written)
    value = with_sorted_keys(settings.get("value"))
    secret = {path for path in written.secret if path[:1] in ((), ("value",))}
    secret |= {("value", *path) for path in run.context.secrets.found_in(value)}
    known = is_known(value)
    if settings.get("sensitive") not in (None, False) or (secret and not known) or () in secret:
        secret = _VALUE_IS_SECRET
    description = settings.get("description")
    shown = {
        "value": value if known else UNKNOWN,
        "description": description if isinstance(description, str) else "",
    }
    if isinstance(typed := settings.get("value"), Typed):
        shown["type"] = typed.type
    run.results[node.address] = Marked(shown, frozenset(secret))
    return known


def _read_variable(run: Run, node: Node, written: Marked) -> None:
    settings, external_inputs = as_attributes(written), run.context.external_inputs
    name, is_secret = settings["name"], node.kind is NodeKind.SECRET_ENV
    value = (
        external_inputs.secret_variable(name) if is_secret else external_inputs.variable(node.address, name)
    )
    is_hidden = is_secret or bool(value and settings.get("sensitive"))
    if value is None and is_secret and run.context.capture:
        value = UNKNOWN  # no API will be asked, so no credential is needed
    if value is None:
        value = settings.get("default")
    if value is None:
        raise (SecretUnset if is_secret else DeedError)(
            f"{node.address}: the environment variable {name} is not set",
            where=[node.position],
            hint="Set it." if is_secret else "Set it, or give the declaration a `default`.",
        )
    result = Marked({"value": value}, _VALUE_IS_SECRET if is_hidden else NO_PATHS)
    run.context.secrets.learn(result.value, result.secret)
    run.set_result(node, result)


async def _take_apply_time(run: Run, node: Node) -> bool:
    facts = {"timestamp": UNKNOWN, "seed": UNKNOWN}
    run.context.providers.schema(BUILT_IN).function(APPLY_FACTS)  # the log keeps the schemas that a plan used
    if run.is_applying:
        provider = await run.unconfigured_provider(BUILT_IN, node.address)
        facts = as_attributes(Marked((await provider.call(APPLY_FACTS, ())).value))
    run.set_result(node, Marked({**facts, "applying": run.is_applying}))
    return run.is_applying


async def _call(run: Run, node: Node, written: Marked) -> None:
    assert node.provider is not None
    source = node.provider.source
    with at_node(node):
        function = run.context.providers.schema(source).function(node.type)
        arguments = conform_arguments(function, as_attributes(written).get("args", []))
    run.context.secrets.learn(written.value, written.secret)
    with run.errors_at(node.address):
        provider = await run.unconfigured_provider(source, node.address)
        answer = await provider.call(node.type, arguments)
    secret = frozenset({("result",)}) if written.secret else NO_PATHS
    run.set_result(node, Marked({"result": untyped(answer.value)}, secret))


async def _open(run: Run, node: Node, must_wait: bool) -> bool:
    assert node.provider is not None
    config = run.configuration(node)
    if must_wait or not run.is_ready(config.written):
        set_unknown_result(run, node)
        return False
    with run.errors_at(node.address):
        provider = await run.provider(node.provider.address, node.address)
        await run.validate(provider, node, config)
        run.report_progress(Progress("started", "Opening...", node.address))
        answer = await provider.open_ephemeral(node.type, config.values)
    assert answer.object is not None
    lease = _Lease(run, node, provider, answer.object, answer.renew_at)
    run.on_exit.push_async_callback(lease.close)
    run.report_progress(Progress("finished", "Opened", node.address))
    attributes = answer.object.attributes
    secret = sensitive_paths(config.block, attributes) | config.secret
    run.context.secrets.learn(attributes, secret)
    run.context.secrets.keep_out_of_messages(attributes)
    run.add_warnings(node.address, answer)
    run.set_result(node, Marked(attributes, secret))
    return True


class _Lease:
    """Keeps an ephemeral resource alive until the run ends."""

    def __init__(
        self, run: Run, node: Node, provider: Provider, opened: RemoteObject, renew_at: datetime | None
    ) -> None:
        self._run, self._node, self._provider, self._opened = run, node, provider, opened
        self._closing = asyncio.Event()
        self._renewing = asyncio.create_task(self._renew(renew_at))

    async def close(self) -> None:
        # A renewal that is under way may give the private data that closing needs.
        self._closing.set()
        # After the last interrupt, nothing else could end the wait for a provider that hangs.
        patience = _LEAVING_SECONDS if self._run.context.interruption.is_leaving else None
        with suppress(TimeoutError):
            await asyncio.wait_for(self._renewing, patience or _LAST_RENEWAL_SECONDS)
        try:
            await asyncio.wait_for(self._provider.close_ephemeral(self._node.type, self._opened), patience)
        except TimeoutError:
            self._run.warn(f"{self._node.address} could not be closed: its provider did not answer")
        except ProviderError as error:
            self._run.warn(f"{self._node.address} could not be closed: {error.what}")

    async def _renew(self, renew_at: datetime | None) -> None:
        while renew_at is not None:
            pause = max(0.05, (renew_at - datetime.now(UTC)).total_seconds())
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closing.wait(), pause)
                return
            try:
                answer = await self._provider.renew_ephemeral(self._node.type, self._opened)
            except ProviderError as error:
                self._run.warn(f"{self._node.address} could not be renewed: {error.what}")
                return
            self._opened, renew_at = answer.object or self._opened, answer.renew_at
