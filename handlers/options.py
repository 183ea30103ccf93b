"""What commands have in common."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from ..domain.address import parse_address
from ..domain.errors import DeedError, InvalidCommand
from ..domain.model import Model
from ..domain.plans.plan import PlanOptions
from ..domain.times import parse_timeout

_SURROGATE = re.compile("[\\ud800-\\udfff]")

TypedAddress = Annotated[str, AfterValidator(parse_address)]  # as a person typed it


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
    reveal_sensitive: bool = False

    @model_validator(mode="before")
    @classmethod
    def _is_text(cls, given: Mapping[str, object]) -> Mapping[str, object]:
        for name, value in given.items():
            require_text(name, value)
        return given

    @classmethod
    def of(cls, options: Mapping[str, object], **more: object) -> Self:
        return cls.model_validate({**options, **more})


class WritingCommand(Command):
    """One that appends a transaction."""

    reason: str | None = None
    meta: dict[str, str] = {}


class SpecInputs(Model):
    tags: dict[str, str] = {}
    system_tags: bool = False


class PlanningCommand(WritingCommand):
    parallelism: int = Field(default=10, ge=1, le=1000)
    policies: tuple[Path, ...] = ()
    lock_timeout: Annotated[str | None, AfterValidator(_checked_timeout)] = None
    delete_unmanaged: bool = False
    accept_vanished: bool = False
    accept_state_path: bool = False


class Selection(Model):
    """Which rows a plan has, and which of them may destroy what is protected."""

    only: tuple[str, ...] = ()
    allow_destroy: tuple[TypedAddress, ...] = ()


class Converging(PlanningCommand, SpecInputs, Selection):
    """What `plan`, `diff` and `apply` share."""

    against: Literal["refreshed", "state", "live", "recorded"] = "refreshed"
    recorded: Path | None = None
    replace: tuple[TypedAddress, ...] = ()
    destroy: bool = False

    def options(self) -> PlanOptions:
        if self.destroy and self.replace:
            raise DeedError("--replace and --destroy cannot be used together", hint="Drop one of them.")
        if (self.against == "recorded") != (self.recorded is not None):
            raise InvalidCommand("--against recorded and --recorded FILE go together", hint="Give both.")
        if self.destroy and self.against == "live":
            raise InvalidCommand("a destroy deletes only what is recorded", hint="Drop --against live.")
        if self.delete_unmanaged and self.against != "live":
            raise InvalidCommand("--delete-unmanaged needs --against live", hint="Give both, or neither.")
        return PlanOptions(
            purpose="destroy" if self.destroy else "converge",
            refresh=self.against != "state",
            replace=frozenset(self.replace),
            only=self.only,
            allow_destroy=frozenset(self.allow_destroy),
        )
