"""Running the engine from synchronous code, and stopping it by degrees."""

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, TypeVar

from ..domain.errors import NOTHING_CHANGED, Interrupted
from ..domain.progress import Progress, ProgressCallback

Result = TypeVar("Result")

_WHAT_HAPPENS = (
    "Interrupted. Nothing new will start, and what is running will be recorded. Interrupt again to hurry it.",
    "Asking providers to stop. Interrupt again to leave at once, with what is running in doubt.",
    "Leaving. What was running is in doubt: see `deed recover`.",
)
# Evaluating a deeply nested spec recurses, and a thread's default stack is small on some systems.
_STACK_BYTES = 256 * 1024 * 1024
_WAKE_SECONDS = 0.1


class Interruption:
    """How many times the user has asked a command to stop."""

    def __init__(self) -> None:
        self.count = 0
        self.stop_providers: Callable[[], None] | None = None

    @property
    def has_stopped_providers(self) -> bool:
        return self.count >= 2

    @property
    def is_leaving(self) -> bool:
        return self.count >= len(_WHAT_HAPPENS)

    def raise_if_asked(self) -> None:
        if self.count:
            raise Interrupted("interrupted", effect=NOTHING_CHANGED)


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
            outcome.set_exception(Interrupted("interrupted", effect=NOTHING_CHANGED))
        except BaseException as error:
            outcome.set_exception(error)
        finally:
            loop.run_until_complete(loop.shutdown_default_executor())
            finished.set()

    def escalate(count: int) -> None:
        progress(Progress("note", _WHAT_HAPPENS[min(count, 3) - 1]))
        if count == 2 and interruption.stop_providers:
            interruption.stop_providers()
        elif count == 3:
            task.cancel()

    def on_signal(number: int, frame: object) -> None:
        interruption.count += 1
        loop.call_soon_threadsafe(escalate, interruption.count)

    with _instead_of_keyboard_interrupt(on_signal):
        usual_stack = threading.stack_size(_STACK_BYTES)
        try:
            threading.Thread(target=serve, name="deed engine", daemon=True).start()
        finally:
            threading.stack_size(usual_stack)
        # A signal that the system hands to another thread is seen only when this one wakes.
        while not finished.wait(_WAKE_SECONDS):
            pass
    loop.close()
    return outcome.result()


@contextmanager
def _instead_of_keyboard_interrupt(handler: Callable[[int, object], None]) -> Iterator[None]:
    """Takes over the signals that would raise it. Any handler of the caller's own stays."""
    is_main = threading.current_thread() is threading.main_thread()
    candidates = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if is_main else ()
    taken = [number for number in candidates if signal.getsignal(number) is signal.default_int_handler]
    for number in taken:
        signal.signal(number, handler)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.default_int_handler)
