"""Collecting garbage over a growing tree would cost more than building it."""

import gc


class collection_paused:
    def __enter__(self) -> None:
        self.was_collecting = gc.isenabled()
        gc.disable()

    def __exit__(self, *_: object) -> None:
        if self.was_collecting:
            gc.enable()
