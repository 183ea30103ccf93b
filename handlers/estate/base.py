"""What every method of `Estate` stands on."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, TypedDict

from ...domain.errors import DeedError, InvalidCommand
from ...domain.progress import ProgressCallback

if TYPE_CHECKING:
    from ..project.session import Session


class Revealing(TypedDict, total=False):
    reveal_sensitive: bool


class Inputs(Revealing, total=False):
    tags: Mapping[str, str]
    system_tags: bool
    variables: Mapping[str, str]  # each as `--var` takes it
    var_files: Sequence[str | os.PathLike[str]]


class Noted(Revealing, total=False):
    """Kept, readable, with the transaction."""

    reason: str | None
    meta: Mapping[str, str]


class Proposing(TypedDict, total=False):
    propose: bool
    co_author: str | None


class Running(Noted, total=False):
    parallelism: int
    policies: Sequence[str | os.PathLike[str]]
    lock_timeout: str | None
    delete_unmanaged: bool
    accept_vanished: bool
    accept_state_path: bool
    break_glass: str | None


class RunningWithInputs(Running, Inputs, total=False):
    pass


class Selecting(Running, total=False):
    only: Sequence[str]
    exclude: Sequence[str]
    allow_destroy: Sequence[str]


class Undoing(Selecting, total=False):
    reuse: Sequence[str]


class Planning(Selecting, Inputs, total=False):
    against: Literal["refreshed", "changed", "state", "live", "recorded"]
    recorded: str | os.PathLike[str] | None
    replace: Sequence[str]


class PlanningOrProposing(Planning, Proposing, total=False):
    pass


class UndoingOrProposing(Undoing, Proposing, total=False):
    pass


class Applying(Planning, total=False):
    supersede: Sequence[str]


class EstateBase:
    def __init__(
        self,
        path: str | os.PathLike[str] = ".",
        *,
        env: str | None = None,
        actor: str | None = None,
        progress: ProgressCallback | None = None,
    ) -> None:
        """`progress` may be called from another thread. Nothing is opened until a method needs it."""
        try:
            self.path = Path(os.path.realpath(os.path.expanduser(path)))
        except FileNotFoundError:
            raise DeedError(
                "the working directory has been deleted", hint="Change to the project's directory."
            ) from None
        self.env = env
        self._actor = actor
        self._progress = progress

    def at(self, path: str | os.PathLike[str]) -> Self:
        """The same caller, in another project. A relative path starts from this one."""
        other = self.path / os.path.expanduser(path)
        return type(self)(other, env=self.env, actor=self._actor, progress=self._progress)

    def __repr__(self) -> str:
        return f"Estate({str(self.path)!r})"

    @contextmanager
    def _session(self) -> Iterator["Session"]:
        from pydantic import ValidationError

        from ..project.session import Session

        try:
            with Session(self.path, env=self.env, actor=self._actor, progress=self._progress) as session:
                yield session
        except ValidationError as error:
            problem = error.errors()[0]
            raise InvalidCommand(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise file_failure(error) from error


def file_failure(error: OSError) -> DeedError:
    return DeedError(
        f"{error.filename}: {error.strerror}" if error.filename else str(error),
        hint="Check the path, its permissions and the space on its disk.",
    )
