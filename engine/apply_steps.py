"""Changing one object: the intent is durable before the provider is asked, and the result before we go on."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from ..domain.address import Address
from ..domain.config.nodes import Node
from ..domain.errors import DeedError, ProviderError, ProviderLost, SourcePosition, StalePlan
from ..domain.events import ChangeStarted, Event, Operation, Updated
from ..domain.plans.apply_events import ApplyEvents
from ..domain.plans.order import ApplyStep
from ..domain.plans.plan import Action, Change
from ..domain.progress import Progress
from ..domain.providers.contract import incompatibilities
from ..domain.providers.remote_object import RemoteObject
from ..domain.records.record import Binding, ResourceObject
from ..domain.times import age
from ..domain.values.schema import Family
from ..domain.values.schema_flags import without_write_only, write_only_paths
from ..domain.values.value import NO_PATHS, Attributes, is_known, without_unknowns
from ..providers.interface import Answer, Provider
from .configuration import Configuration
from .journal import Journal
from .objects import Decision, decide, read_data
from .run import Run, broken_contract
from .successors import Successors, is_one_object, require_survival
from .walk import Walk

_WORDS: dict[Operation, tuple[str, str, str]] = {
    "create": ("Creating...", "Created", "added"),
    "update": ("Updating...", "Updated", "changed"),
    "delete": ("Destroying...", "Destroyed", "destroyed"),
}
_IN_DOUBT = "It may or may not have happened, so it is in doubt: see `deed recover`."

# Turns a provider's answer into the events that record it, and the error if it is one.
_Recorder = Callable[[Answer], tuple[list[Event], ProviderError | None]]


def still_unknown(address: Address, position: SourcePosition | None) -> DeedError:
    return DeedError(
        f"{address}: a value that it reads is still unknown, though all that it depends on is applied",
        where=[position],
        hint="Check that each attribute and key that it reads exists: `deed state show` prints them.",
    )


class ApplySteps:
    def __init__(
        self,
        run: Run,
        walk: Walk[ApplyStep],
        apply_events: ApplyEvents,
        journal: Journal,
        counts: Counter[str],
        planner_version: int,
    ) -> None:
        self._walk = walk
        self._successors, self._guards_successors = (
            Successors(apply_events.working_state),
            planner_version > 1,
        )
        self._run, self._apply_events, self._journal, self._counts = run, apply_events, journal, counts

    async def settle(self, node: Node, change: Change) -> None:
        run = self._run
        assert change.planned is not None
        if change.action is Action.NOOP:
            self._journal.add(self._apply_events.unchanged(change, change.planned))
            return
        config = run.configuration(node)
        if not run.is_ready(config.written):
            raise still_unknown(node.address, node.position)
        with run.errors_at(node.address):
            if change.action is Action.READ:
                await self._read(node, change, config)
            else:
                await self._make_or_update(node, change, config)
        current = self._apply_events.working_state.records[node.address].current
        assert current is not None
        run.set_result(node, current.marked)

    async def delete(self, change: Change) -> None:
        run, apply_events, address, prior = self._run, self._apply_events, change.address, change.prior
        assert prior is not None
        if change.shared_with:
            self._journal.add([apply_events.working_state.forget(address)])
            self._counts["forgotten"] += 1
            return
        deposed = (
            apply_events.deposed_key
            if change.action is Action.REPLACE and change.deletes_late
            else change.deposed
        )
        subject = f"{address} deleting {change.deposed or ''}"

        def record(answer: Answer) -> tuple[list[Event], ProviderError | None]:
            if answer.object is None and not answer.errors:
                return [apply_events.deleted(change, deposed)], None
            error = _error_in(answer) or broken_contract(
                prior.binding, "deleted it", ["it gave an object back"]
            )
            if answer.object is None:
                return [], error
            block = run.schema(prior.binding.instance.source, Family.RESOURCE, prior.binding.type).block
            left = run.resource_object(
                prior.binding, block, _recordable(answer.object), configured_secret=prior.secret
            )
            return apply_events.survived(change, deposed, left), error

        with run.errors_at(address):
            if change.prior_provider:
                provider = await run.provider(change.prior_provider, subject)
            else:
                provider = await run.recorded_provider(prior.binding, subject)
            successor = self._successors.of(change) if self._guards_successors else None
            if successor and await is_one_object(provider, prior, successor):
                run.warn(
                    f"{address}: the new object took the place of the old one, so nothing was left to destroy"
                )
                self._journal.add([apply_events.deleted(change, deposed)])
                return
            doomed = (await provider.plan_delete(prior.binding.type, prior.object)).object or prior.object
            intent = apply_events.working_state.start(
                address, "delete", prior.binding, None, NO_PATHS, deposed
            )
            await self._perform(change, intent, provider, doomed, None, None, record)
            if successor:
                await require_survival(run, provider, address, prior, successor)

    async def _read(self, node: Node, change: Change, config: Configuration) -> None:
        self._run.report_progress(Progress("started", "Reading...", node.address))
        obj = await read_data(self._run, node, config)
        self._journal.add(self._apply_events.unchanged(change, obj))
        self._run.report_progress(Progress("finished", "Read", node.address))

    async def _make_or_update(self, node: Node, change: Change, config: Configuration) -> None:
        assert node.provider is not None and change.planned is not None
        run, apply_events, block = self._run, self._apply_events, config.block
        run.context.secrets.learn(config.values, write_only_paths(block, config.values))
        binding = run.binding(node.provider.address, node.type)
        provider = await run.provider(node.provider.address, node.address)
        fingerprint = config.fingerprint(node.lifecycle.ignore_changes)
        config = run.configuration(change.restoring) if change.restoring else config
        if fingerprint != change.planned.config_fingerprint or config.storable is not config.values:
            await run.validate(provider, node, config)
        prior = change.prior.object if change.prior and change.action is Action.UPDATE else None
        private = change.planned.object.private if change.action is Action.REPLACE else b""
        decision = await decide(
            run, provider, node, binding, config, prior, private=private, told=change.told
        )
        _refuse_if_other_than_planned(node, change, decision)

        def hold(found: RemoteObject) -> ResourceObject:
            return run.resource_object(
                binding,
                block,
                _recordable(found),
                configured_secret=config.secret,
                earlier=change.prior,
                config_fingerprint=fingerprint,
            )

        def record(answer: Answer) -> tuple[list[Event], ProviderError | None]:
            if answer.object is None:
                return [], _error_in(answer) or broken_contract(binding, "applied", ["it gave no object"])
            obj = hold(answer.object)
            error = _error_in(answer) or _departure_from_plan(binding, config, decision, answer)
            if prior is None:
                self._successors.add(obj)
                return [apply_events.created(change, obj, tainted=error is not None)], error
            if error and obj.object == prior:
                return [], error
            return [apply_events.updated(change, obj, complete=error is None)], error

        if prior and decision.action is Action.NOOP:
            self._journal.add(apply_events.unchanged(change, hold(prior)))
            return
        operation, sent = "update" if prior else "create", without_write_only(block, decision.config)
        intent = apply_events.working_state.start(
            node.address,
            operation,
            binding,
            sent,
            config.secret,
            moves_done=apply_events.moves_done(node.address),
        )
        await self._perform(change, intent, provider, prior, decision.planned, decision.config, record)

    async def _perform(
        self,
        change: Change,
        intent: ChangeStarted,
        provider: Provider,
        prior: RemoteObject | None,
        planned: RemoteObject | None,
        config: Attributes | None,
        record: _Recorder,
    ) -> None:
        run, address, operation = self._run, intent.address, intent.operation
        if run.context.interruption.count:
            raise NotStarted
        doing, done, counted = _WORDS[operation]
        label = f"{address} (deposed)" if intent.deposed else address
        began, is_durable = time.monotonic(), False
        triggered = [] if intent.deposed else self._apply_events.triggered(change)
        with suppress(asyncio.CancelledError):
            is_durable = await self._journal.commit([*triggered, intent])
        if not is_durable or run.context.interruption.has_stopped_providers:
            self._journal.add([self._apply_events.working_state.withdraw(intent)])
            self._journal.add(self._apply_events.not_triggered(change, triggered))
            raise NotStarted
        try:
            run.report_progress(Progress("started", doing, label))
            answer = await provider.apply(intent.type, prior, planned, config)
        except asyncio.CancelledError:
            # The last interrupt. Nothing more is written: the open intent says what is in doubt.
            raise ProviderLost(f"deed left before the {operation} had an answer", hint=_IN_DOUBT) from None
        except ProviderError as lost:
            # A provider's own errors come in its answer, so this is no answer, or one that cannot be read.
            events, error = [], ProviderLost(lost.what, excerpt=lost.excerpt, hint=_IN_DOUBT)
        else:
            events, error = record(answer)
            run.add_warnings(address, answer)
            if (
                error
                and answer.object is None
                and answer.was_sent
                and run.context.interruption.has_stopped_providers
            ):
                # The provider gave up waiting, and the request that it had made may still go through.
                error = ProviderLost(f"its {operation} was cancelled: {error.what}", hint=_IN_DOUBT)
        if error:
            message, in_doubt = run.scrubbed(error).what, isinstance(error, ProviderLost)
            if not in_doubt and all(isinstance(each, Updated) and not each.attributes for each in events):
                events += self._apply_events.not_triggered(change, triggered)
            events.append(
                self._apply_events.working_state.fail(
                    address, operation, message, intent.deposed, in_doubt=in_doubt
                )
            )
        # The next step's intent can then share this commit. After the last interrupt it is still made,
        # since the journal is drained, and nothing starts meanwhile.
        with self._walk.aside(), suppress(asyncio.CancelledError):
            await self._journal.commit(events)
        if error:
            raise error
        self._counts[counted] += 1
        run.report_progress(
            Progress("finished", f"{done} after {age(timedelta(seconds=time.monotonic() - began))}", label)
        )


class NotStarted(Exception):
    """An interrupt came, or the log failed, before the provider was asked."""


def _error_in(answer: Answer) -> ProviderError | None:
    return ProviderError("\n".join(answer.errors), hint=answer.hint) if answer.errors else None


def _recordable(found: RemoteObject) -> RemoteObject:
    if is_known(found.attributes):
        return found
    return replace(found, attributes=without_unknowns(found.attributes))


def _departure_from_plan(
    binding: Binding, config: Configuration, decision: Decision, answer: Answer
) -> ProviderError | None:
    assert answer.object is not None
    result = answer.object.attributes
    problems = [] if is_known(result) else ["a value is still unknown"]
    if not answer.legacy:
        problems += incompatibilities(
            config.block, decision.planned.attributes, without_write_only(config.block, result)
        )
    return broken_contract(binding, "applied", problems) if problems else None


def _refuse_if_other_than_planned(node: Node, change: Change, decision: Decision) -> None:
    assert change.block is not None and change.planned is not None
    problems = incompatibilities(change.block, change.planned.object.attributes, decision.planned.attributes)
    if decision.action is Action.REPLACE:
        problems = ["it would now be replaced, not updated"]
    if problems:
        raise StalePlan(
            f"{node.address}: with its inputs known, its provider plans other than was approved: "
            + "; ".join(problems[:5]),
            where=[node.position],
            hint="It was left as it is. Run `deed apply` again.",
        )
