"""Judging a plan by `--policy` files and `#Policy` nodes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from ...domain.address import Address
from ...domain.config.nodes import Judgement, Policy
from ...domain.errors import NOTHING_APPLIED, DeedError, InvalidSpec, NotFound, Refused
from ...domain.events import Event, PolicyChanged, PolicyViolated
from ...domain.events.payloads import ErrorMessage
from ...domain.limits import POLICY_FILE
from ...domain.plans.document import BLANK_DOCUMENT, plan_document
from ...domain.plans.plan import WRITING, Plan
from ..documents import to_document
from ..project.text_files import read_text
from .plan_result import PlanResult, PolicyViolation


def read_policy_files(paths: Iterable[Path]) -> dict[str, str]:
    texts = {}
    for path in paths:
        if (text := read_text(path, POLICY_FILE)) is None:
            raise NotFound(f"there is no policy file {path}", hint="Check the path after --policy.")
        if not text.strip():  # as a failed download leaves it, and it would pass every plan
            raise DeedError(f"the policy file {path} is empty", hint="Write its rule, or leave out --policy.")
        texts[str(path)] = text
    return texts


def policies_in(texts: Mapping[str, str]) -> list[Policy]:
    from ... import spec

    return [spec.policy_from_file(name, text) for name, text in texts.items()]


def check_fields(policies: Iterable[Policy]) -> list[str]:
    """Raises for a field that must be a mistake, and gives a warning for each other that no plan has."""
    return [warning for policy in policies for warning in _warnings(policy, policy.judge(BLANK_DOCUMENT))]


def judged(policies: Sequence[Policy], plan: Plan, result: PlanResult, git_commit: str | None) -> PlanResult:
    """Each policy judges alone. A plan that changes no resource is not judged."""
    warnings = check_fields(policies)
    if not policies or not any(change.action in WRITING or change.imported for change in plan.changes):
        return replace(result, warnings=(*result.warnings, *warnings))
    created = to_document(result.created)
    about = {
        "created": created,
        "now": created,
        "actor": result.actor,
        "reason": result.reason,
        "git_revision": git_commit,
        "environment": result.environment,
        "stats": {name: count for name, count in asdict(result.stats).items() if isinstance(count, int)},
        "providers": {source.rpartition("/")[2]: version for source, version in result.providers.items()},
    }
    document, changes = plan_document(plan, about)

    def address_of(path: tuple[str | int, ...]) -> Address | None:
        match path:
            case ("changes", int(number), *_) if number < len(changes):
                return changes[number].address
        return None

    violations, needed = [], result.approvals_needed
    for policy in policies:
        judgement = policy.judge(document)
        needed = max(needed, judgement.approvals)
        warnings += _warnings(policy, judgement)  # a field under a condition shows only now
        violations += [
            PolicyViolation(
                policy.name, policy.description, address_of(each.path), each.message, each.position
            )
            for each in judgement.violations
        ]
    return replace(
        result,
        approvals_needed=needed,
        violations=tuple(violations),
        warnings=(*result.warnings, *dict.fromkeys(warnings)),
    )


def approvals_asked(policy: Policy) -> int:
    """Whatever the plan."""
    return policy.judge(BLANK_DOCUMENT).approvals


def _warnings(policy: Policy, judgement: Judgement) -> Iterator[str]:
    for stray in judgement.stray_fields:
        what = f"policy {policy.name}: {stray.error.what}"
        if stray.is_mistake and not policy.is_stored:
            raise InvalidSpec(what, where=stray.error.where, hint=stray.error.hint)
        yield f"{what}. {stray.error.hint}"


def refuse_violations(violations: Sequence[PolicyViolation]) -> None:
    if violations:
        raise Refused(
            "\n".join(map(str, violations)),
            where=dict.fromkeys(each.position for each in violations),
            effect=NOTHING_APPLIED,
            hint="Change the spec, or the rule.",
        )


def violation_events(txn: str, result: PlanResult) -> list[Event]:
    return [
        PolicyViolated(txn=txn, policy=each.policy, address=each.address, payload=ErrorMessage(each.message))
        for each in result.violations
    ]


def policy_events(txn: str, result: PlanResult) -> list[Event]:
    return [PolicyChanged(txn=txn, policy=each.policy, change=each.change) for each in result.policy_changes]
