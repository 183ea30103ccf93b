"""Which colour and font each scope gets."""

from dataclasses import dataclass
from typing import Final


@dataclass(frozen=True, slots=True)
class Style:
    """None leaves a part to a rule for a wider scope, and in the end to the terminal."""

    colour: tuple[int, int, int] | int | None = None  # red, green and blue, or a terminal's own SGR code
    font: frozenset[str] | None = None  # of bold, italic, underline and strikethrough


@dataclass(frozen=True, slots=True)
class Theme:
    rules: tuple[tuple[str, Style], ...]  # a rule for `markup` holds for `markup.inserted` too

    def style(self, scope: str) -> Style:
        """Colour and font each come from the narrowest rule that sets them, and of equals from the last."""
        matching = [rule for rule in self.rules if scope and f"{scope}.".startswith(f"{rule[0]}.")]
        colour = font = None
        for _, style in sorted(matching, key=lambda rule: len(rule[0])):
            colour = colour if style.colour is None else style.colour
            font = font if style.font is None else style.font
        return Style(colour, font)


_RED, _GREEN, _YELLOW, _BLUE, _MAGENTA, _CYAN, _GREY = 31, 32, 33, 34, 35, 36, 90

# Values keep clear of green, red and yellow, which mean something in a diff.
TERMINAL_THEME: Final = Theme(
    (
        ("markup.inserted", Style(_GREEN)),
        ("markup.deleted", Style(_RED)),
        ("markup.changed", Style(_YELLOW)),
        ("comment", Style(_GREY)),
        ("string", Style(_CYAN)),
        ("constant", Style(_MAGENTA)),
        ("keyword.control", Style(_MAGENTA)),
        ("entity.name.type", Style(_BLUE)),
    )
)
