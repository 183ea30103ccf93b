"""A parser with one fault of each kind, to show that the fuzzer sees them."""

import os
import signal

from fuzz_target import Target


class Faulty(Target):
    seeds = (b"fine", b"raise", b"spin", b"grow", b"die")

    def parse(self, data):
        if data == b"raise":
            raise IndexError
        while data == b"spin":
            pass
        if data == b"grow":
            bytearray(1 << 30)
        if data == b"die":
            os.kill(os.getpid(), signal.SIGKILL)
