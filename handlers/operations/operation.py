"""One command's run through the pipeline: what stays the same in every round."""

from collections.abc import Callable, Mapping
from typing import Any

from ...domain.events import Position
from ...domain.immutable import immutable
from ...domain.plans.plan import Plan
from ...domain.state.prior_state import PriorState
from ...store.transaction import Transaction
from ..options import AuditedCommand, Command, RunOptions
from ..project.provider_resolver import ProviderResolver
from ..project.session import Session
from .plan_result import PlanResult
from .policies import read_policy_files


@immutable
class Approval:
    """`review` sees every plan. `approve` is asked when one has work, and without it nobody is attending."""

    review: Callable[[PlanResult], None] | None = None
    approve: Callable[[PlanResult], bool] | None = None
    check: Callable[[Plan, PriorState], None] | None = None  # the command's own reasons to refuse a plan


@immutable
class Operation:
    session: Session
    kind: str  # of its transactions
    command: Command
    options: RunOptions
    resolver: ProviderResolver
    policy_texts: Mapping[str, str]  # of each --policy file
    approval: Approval

    @classmethod
    def start(
        cls, session: Session, kind: str, command: Command, approval: Approval | None = None
    ) -> "Operation":
        options = RunOptions.given_in(command)
        session.limit_waits(options.lock_timeout)
        policy_texts = read_policy_files(options.policies)
        return cls(
            session, kind, command, options, ProviderResolver(session), policy_texts, approval or Approval()
        )

    def transaction(self, started_from: Position, **fields: Any) -> Transaction:
        assert isinstance(self.command, AuditedCommand)
        return self.session.transaction(
            self.kind, self.command, started_from, self.resolver.versions(), **fields
        )
