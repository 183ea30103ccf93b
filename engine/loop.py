"""Running the engine from synchronous code, and stopping it by degrees."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from ..domain.errors import Interrupted
from ..domain.progress import Progress, ProgressCallback

Result = TypeVar("Result")

_WHAT_HAPPENS = (
    "Interrupted. Nothing new will start, and what is running will be recorded. Interrupt again to hurry it.",
    "Asking providers to stop. Interrupt again to leave at once, with what is running in doubt.",
    "Leaving. What was running is in doubt: see `deed recover`.",
)
# Evaluating a deeply nested spec recurses, and a thread's default stack is small on some systems.
_STACK_BYTES = 256 * 1024 * 1024


class Interruption:
    """How many times the user has asked a command to stop."""

    def __init__(self) -> None:
        self.count = 0
        self.stop_providers: Callable[[], None] | None = None

    def raise_if_asked(self) -> None:
        if self.count:
            raise Interrupted("interrupted", hint="Nothing was changed.")


def run_to_end(
    main: Coroutine[Any, Any, Result], interruption: Interruption, progress: ProgressCallback
) -> Result:
    """Runs it on a thread of its own, so the caller may be inside an event loop, and takes the signals."""
    loop = asyncio.new_event_loop()
    outcome: Future[Result] = Future()
    task = loop.create_task(main)
    finished = threading.Event()

    def serve() -> None:
        try:
            outcome.set_result(loop.run_until_complete(task))
        except asyncio.CancelledError:
            outcome.set_exception(Interrupted("interrupted", hint="Nothing was changed."))
        except BaseException as error:
            outcome.set_exception(error)
        finally:
            loop.run_until_complete(loop.shutdown_default_executor())
            finished.set()

    def escalate() -> None:
        progress(Progress("note", _WHAT_HAPPENS[min(interruption.count, 3) - 1]))
        if interruption.count == 2 and interruption.stop_providers:
            interruption.stop_providers()
        elif interruption.count == 3:
            task.cancel()

    usual_stack = threading.stack_size(_STACK_BYTES)
    try:
        threading.Thread(target=serve, name="deed engine", daemon=True).start()
    finally:
        threading.stack_size(usual_stack)
    while not finished.is_set():
        try:
            finished.wait()
        except KeyboardInterrupt:
            interruption.count += 1
            loop.call_soon_threadsafe(escalate)
    loop.close()
    return outcome.result()
