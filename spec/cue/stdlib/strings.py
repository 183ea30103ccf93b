"""The package `strings`. As in Go, indexes count bytes unless a name says runes."""

import re

from .conversions import as_bytes, check_length

__all__ = [
    "ByteAt", "ByteSlice", "Compare", "Contains", "ContainsAny", "Count", "Fields", "HasPrefix", "HasSuffix",
    "Index", "IndexAny", "Join", "LastIndex", "LastIndexAny", "MaxRunes", "MinRunes", "Repeat", "Replace",
    "Runes", "SliceRunes", "Split", "SplitAfter", "SplitAfterN", "SplitN", "ToCamel", "ToLower", "ToTitle",
    "ToUpper", "Trim", "TrimLeft", "TrimPrefix", "TrimRight", "TrimSpace", "TrimSuffix",
]  # fmt: skip

_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_WORD = re.compile(f"[^{_SPACE}]+")


def _one_for_one(char: str, changed: str) -> str:
    """Go maps each character to one, so ß has no upper case."""
    return changed if len(changed) == 1 else char


def ByteAt(text: str | bytes, index: int) -> int:
    if not 0 <= index < len(as_bytes(text)):
        raise ValueError("index out of range")
    return as_bytes(text)[index]


def ByteSlice(text: str | bytes, start: int, end: int) -> bytes:
    if not 0 <= start <= end <= len(as_bytes(text)):
        raise ValueError("index out of range")
    return as_bytes(text)[start:end]


def Runes(text: str) -> list[int]:
    return [ord(char) for char in text]


def MinRunes(text: str, count: int) -> bool:
    return len(text) >= count


def MaxRunes(text: str, count: int) -> bool:
    return len(text) <= count


def SliceRunes(text: str, start: int, end: int) -> str:
    if not 0 <= start <= end <= len(text):
        raise ValueError("index out of range")
    return text[start:end]


def Compare(left: str, right: str) -> int:
    return (left > right) - (left < right)


def Contains(text: str, part: str) -> bool:
    return part in text


def ContainsAny(text: str, chars: str) -> bool:
    return any(char in text for char in chars)


def Count(text: str, part: str) -> int:
    return text.count(part)


def HasPrefix(text: str, prefix: str) -> bool:
    return text.startswith(prefix)


def HasSuffix(text: str, suffix: str) -> bool:
    return text.endswith(suffix)


def Index(text: str, part: str) -> int:
    return text.encode().find(part.encode())


def LastIndex(text: str, part: str) -> int:
    return text.encode().rfind(part.encode())


def IndexAny(text: str, chars: str) -> int:
    return min((Index(text, char) for char in chars if char in text), default=-1)


def LastIndexAny(text: str, chars: str) -> int:
    return max((LastIndex(text, char) for char in chars), default=-1)


def Fields(text: str) -> list[str]:
    return _WORD.findall(text)


def Join(parts: list[str], separator: str) -> str:
    check_length(sum(map(len, parts)) + len(separator) * len(parts))
    return separator.join(parts)


def Repeat(text: str, count: int) -> str:
    if count < 0:
        raise ValueError("negative Repeat count")
    check_length(len(text) * count)
    return text * count


def Replace(text: str, old: str, new: str, count: int) -> str:
    check_length(len(new) * (text.count(old) if count < 0 else min(count, text.count(old))))
    return text.replace(old, new, max(count, -1))


def SplitN(text: str, separator: str, count: int) -> list[str]:
    if not count:
        return []
    if separator:
        return text.split(separator, max(count - 1, -1))
    return list(text) if count < 0 or count >= len(text) else [*text[: count - 1], text[count - 1 :]]


def Split(text: str, separator: str) -> list[str]:
    return SplitN(text, separator, -1)


def SplitAfterN(text: str, separator: str, count: int) -> list[str]:
    parts = SplitN(text, separator, count)
    return [part + separator for part in parts[:-1]] + parts[-1:]


def SplitAfter(text: str, separator: str) -> list[str]:
    return SplitAfterN(text, separator, -1)


def ToLower(text: str) -> str:
    return text.lower() if text.isascii() else "".join(char.lower()[0] for char in text)


def ToUpper(text: str) -> str:
    return text.upper() if text.isascii() else "".join(_one_for_one(char, char.upper()) for char in text)


def ToTitle(text: str) -> str:
    return _WORD.sub(lambda word: _one_for_one(word[0][0], word[0][0].title()) + word[0][1:], text)


def ToCamel(text: str) -> str:
    return _WORD.sub(lambda word: ToLower(word[0][0]) + word[0][1:], text)


def Trim(text: str, chars: str) -> str:
    return text.strip(chars)


def TrimLeft(text: str, chars: str) -> str:
    return text.lstrip(chars)


def TrimRight(text: str, chars: str) -> str:
    return text.rstrip(chars)


def TrimSpace(text: str) -> str:
    return text.strip(_SPACE)


def TrimPrefix(text: str, prefix: str) -> str:
    return text.removeprefix(prefix)


def TrimSuffix(text: str, suffix: str) -> str:
    return text.removesuffix(suffix)
