"""Commands as pydantic models, and the options that several of them share.

An option is a field. If it has a `Flag`, the command line gets it from there.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from ..domain.address import parse_address
from ..domain.errors import DeedError, InvalidCommand
from ..domain.model import Model
from ..domain.plans.plan import PlanOptions
from ..domain.times import parse_timeout

_SURROGATE = re.compile("[\\ud800-\\udfff]")

TypedAddress = Annotated[str, AfterValidator(parse_address)]  # as a person typed it


@dataclass(frozen=True)
class Flag:
    """How a field is typed on the command line. A switch whose field defaults to true turns it off."""

    help: str
    metavar: str | None = None
    names: tuple[str, ...] = ()  # by default, the field's own with dashes
    completes_addresses: bool = False


def require_text(name: str, value: object) -> None:
    """Bytes from the shell that are not UTF-8 arrive as lone surrogates, which no store can hold."""
    if isinstance(value, Mapping | list | tuple):
        for part in value.items() if isinstance(value, Mapping) else value:
            require_text(name, part)
    elif isinstance(value, str | Path) and _SURROGATE.search(str(value)):
        raise InvalidCommand(f"{name} is not UTF-8 text", hint="Check the encoding of the shell or script.")


def _checked_timeout(text: str | None) -> str | None:
    try:
        parse_timeout(text or "0")
    except DeedError as error:
        raise InvalidCommand(f"--lock-timeout: {error.what}", hint=error.hint) from None
    return text


class Command(Model):
    # Release 1.0 accepted these shared options and did nothing with them, so they are still accepted.
    IGNORED_FLAGS: ClassVar[tuple[str, ...]] = ()
    IGNORED_KEYWORDS: ClassVar[tuple[str, ...]] = ()  # only in the library

    @model_validator(mode="before")
    @classmethod
    def _is_text(cls, given: Mapping[str, object]) -> Mapping[str, object]:
        for name, value in given.items():
            require_text(name, value)
        return given

    @classmethod
    def of(cls, options: Mapping[str, object], **more: object) -> Self:
        ignored = {"reveal_sensitive", *cls.IGNORED_FLAGS, *cls.IGNORED_KEYWORDS} - cls.model_fields.keys()
        return cls.model_validate(
            {name: each for name, each in {**options, **more}.items() if name not in ignored}
        )


class Reveal(Model):
    reveal_sensitive: bool = False


class Reason(Model):
    reason: str | None = None


class Audited(Reason):
    """For a command that appends a transaction."""

    meta: Annotated[
        dict[str, str], Flag("Note a pull request, an approver or a run. Not sealed.", "KEY=VALUE")
    ] = {}


class At(Model):
    at: Annotated[str | None, Flag("As it was then.", "REV|TXN|TIME")] = None


class SpecInputs(Model):
    NEEDS_VARIABLES: ClassVar[bool] = True  # or else one that has no value is unknown

    tags: Annotated[dict[str, str], Flag("Set a @tag.", "KEY=VALUE", ("-t", "--tag"))] = {}
    system_tags: Annotated[
        bool, Flag("Fill @tag(…,var=now) and its like.", names=("-T", "--system-tags"))
    ] = False
    # The log's copy of the command leaves these out: the snapshot has those values that may be kept.
    variables: Annotated[
        dict[str, str], Field(exclude=True), Flag("Set a Terraform variable.", "NAME=VALUE", ("--var",))
    ] = {}
    var_files: Annotated[tuple[Path, ...], Flag("Set those in this file.", "FILE", ("--var-file",))] = ()
    # How many of those files follow a variable on the command line, and so may override it.
    var_files_after: Annotated[dict[str, int], Field(exclude=True)] = {}


class OptionalSpecInputs(SpecInputs):
    """For a command that only looks at the spec."""

    NEEDS_VARIABLES = False


class Parallelism(Model):
    parallelism: Annotated[int, Field(ge=1, le=1000), Flag("Provider operations at once.", "N")] = 10


class Only(Model):
    only: Annotated[
        tuple[str, ...],
        Flag("Only these addresses, modules, types or globs.", "WHAT", completes_addresses=True),
    ] = ()
    exclude: Annotated[
        tuple[str, ...],
        Flag("Leave these out, with what depends on them.", "WHAT", completes_addresses=True),
    ] = ()


class AllowDestroy(Model):
    allow_destroy: Annotated[
        tuple[TypedAddress, ...],
        Flag("Destroy it despite prevent_destroy.", "ADDR", completes_addresses=True),
    ] = ()


class Policies(Model):
    policies: Annotated[
        tuple[Path, ...], Flag("A rule that the plan must satisfy.", "FILE", ("--policy",))
    ] = ()


class LockTimeout(Model):
    lock_timeout: Annotated[
        str | None,
        AfterValidator(_checked_timeout),
        Flag("Wait so long for a lock, then plan again.", "DURATION"),
    ] = None


class AcceptVanished(Model):
    accept_vanished: Annotated[bool, Flag("Go on though most of a provider's objects are gone.")] = False


class AcceptStatePath(Model):
    accept_state_path: Annotated[bool, Flag("Go on though $settings.state.path has changed.")] = False


class ApplyGuards(Model):
    """What only an apply can be allowed."""

    delete_unmanaged: Annotated[bool, Flag("Delete what --against live finds undeclared.")] = False
    supersede: Annotated[tuple[str, ...], Flag("Redo what this rollback undid.", "REV")] = ()


def _given_reason(text: str | None) -> str | None:
    if text is not None and not text.strip():
        raise InvalidCommand("--break-glass needs a reason", hint="Say why this cannot wait for approvals.")
    return text


class BreakGlass(Model):
    break_glass: Annotated[
        str | None, AfterValidator(_given_reason), Flag("As an admin, go ahead with no approvals.", "REASON")
    ] = None


class Propose(Model):
    propose: Annotated[bool, Flag("Keep it in the log, for the team to approve.")] = False
    co_author: Annotated[str | None, Flag("With --propose: whose change it is.", "NAME", ("--for",))] = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.co_author is not None and not (self.propose and self.co_author.strip()):
            raise InvalidCommand("--for takes a name, and goes with --propose", hint="Give both.")
        if self.propose and getattr(self, "break_glass", None):
            raise InvalidCommand(
                "--propose and --break-glass cannot be used together", hint="Drop one of them."
            )
        return self


class Comparing(SpecInputs, Only, AllowDestroy, Parallelism, AcceptStatePath, Reveal):
    """For a command that compares the working tree with the estate."""

    against: Annotated[
        Literal["refreshed", "changed", "state", "live", "recorded"] | None,
        Flag(
            "What to read first: every resource (refreshed, unless deed.toml says otherwise), those that"
            " change (changed), none (state), unmanaged objects too (live), or a capture (recorded).",
            "WHAT",
        ),
    ] = None
    recorded: Annotated[Path | None, Flag("The capture to plan against.", "FILE")] = None
    replace: Annotated[
        tuple[TypedAddress, ...], Flag("Replace it, whatever differs.", "ADDR", completes_addresses=True)
    ] = ()
    destroy: Annotated[bool, Flag("As if nothing were declared.")] = False

    def plan_options(self) -> PlanOptions:
        if self.destroy and self.replace:
            raise DeedError("--replace and --destroy cannot be used together", hint="Drop one of them.")
        if (self.against == "recorded") != (self.recorded is not None):
            raise InvalidCommand("--against recorded and --recorded FILE go together", hint="Give both.")
        if self.destroy and self.against == "live":
            raise InvalidCommand("a destroy deletes only what is recorded", hint="Drop --against live.")
        return PlanOptions(
            purpose="destroy" if self.destroy else "converge",
            refresh=self.against != "state",
            reads_only_changed=self.against == "changed" and not self.destroy,
            replace=frozenset(self.replace),
            only=self.only,
            exclude=self.exclude,
            allow_destroy=frozenset(self.allow_destroy),
        )


class RunOptions(
    Audited,
    Policies,
    LockTimeout,
    AcceptVanished,
    ApplyGuards,
    Parallelism,
    AcceptStatePath,
    BreakGlass,
    Reveal,
):
    """Every option that the pipeline reads. Those that a command lacks are at their defaults."""

    @classmethod
    def given_in(cls, command: Model) -> Self:
        shared: dict[str, Any] = {name: each for name, each in command if name in cls.model_fields}
        return cls.model_construct(**shared)


class AuditedCommand(Command, Audited):
    """One that appends a transaction."""


class UsingProviders(AuditedCommand, SpecInputs, Parallelism, Reveal):
    """One that asks providers about objects, and changes none."""

    IGNORED_KEYWORDS = ("lock_timeout", "delete_unmanaged", "accept_vanished")

    policies: tuple[Path, ...] = ()  # this and the next have no flag
    accept_state_path: bool = False
