"""How much work one evaluation may do, and how much it has done."""

from . import limits
from .source import Pos


class Budget:
    __slots__ = ("_claimed", "_text", "allowance", "steps")

    def __init__(self) -> None:
        self.steps = 0
        self.allowance = limits.BASE_STEPS
        self._text = 0
        self._claimed = 0  # the part of the allowance that is for the host's structs

    def renew(self) -> None:
        """Nothing is spent, and the allowance that earlier evaluations earned stays."""
        self.steps = self._text = 0
        self.allow(0)

    def spend(self, steps: int, pos: Pos) -> None:
        self.steps += steps
        if self.steps > self.allowance:
            raise limits.exceeded(pos, "values in one evaluation of this spec", self.allowance)

    def spend_text(self, length: int, pos: Pos) -> None:
        self._text += length
        if self._text > limits.ALL_TEXT:
            raise limits.exceeded(pos, "characters in all the strings of one evaluation", limits.ALL_TEXT)

    def allow(self, steps: int) -> None:
        self.allowance = min(self.allowance + steps, limits.STEPS + self._claimed)

    def allow_for_claim(self) -> None:
        """The host has taken a struct for its own, so the work that led to it was no explosion."""
        if self._claimed < limits.CLAIMED_STEPS:
            self._claimed += limits.STEPS_PER_CLAIM
            self.allow(limits.STEPS_PER_CLAIM)
