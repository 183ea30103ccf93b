"""The package `path`. Nothing here reads a disk, and the system is Unix unless an argument names another."""

import re
from typing import Any

from ..scalars import regular_expression

__all__ = [
    "Base", "Clean", "Dir", "Ext", "FromSlash", "IsAbs", "Join", "Match", "Plan9", "Rel", "Resolve", "Split",
    "SplitList", "ToSlash", "Unix", "VolumeName", "Windows",
]  # fmt: skip

Unix, Windows, Plan9 = "unix", "windows", "plan9"
_SYSTEMS = {
    Unix, Windows, Plan9, "aix", "android", "darwin", "dragonfly", "freebsd", "hurd", "illumos", "ios", "js",
    "linux", "nacl", "netbsd", "openbsd", "solaris", "zos",
}  # fmt: skip
_VOLUME = re.compile(r"[A-Za-z]:|[\\/]{2}[^\\/.][^\\/]*[\\/][^\\/.][^\\/]*")
_RESERVED = re.compile("CON|PRN|AUX|NUL|COM[1-9]|LPT[1-9]", re.I)


def _separator(system: str) -> str:
    if system not in _SYSTEMS:
        raise ValueError('unknown operating system; use "unix", "windows" or "plan9"')
    return "\\" if system == Windows else "/"


def ToSlash(path: str, system: str) -> str:
    return path.replace(_separator(system), "/")


def FromSlash(path: str, system: str) -> str:
    return path.replace("/", _separator(system))


def VolumeName(path: str, system: str = Windows) -> str:
    found = _VOLUME.match(path) if _separator(system) == "\\" else None
    return found[0] if found else ""


def _parted(path: str, system: str) -> tuple[str, str]:
    volume = VolumeName(path, system)
    return volume, ToSlash(path[len(volume) :], system)


def Clean(path: str, system: str = Unix) -> str:
    volume, rest = _parted(path, system)
    if not rest and len(volume) > 2:
        return FromSlash(volume, system)
    root = "/" * rest.startswith("/")
    steps: list[str] = []
    for step in rest.split("/"):
        if step == ".." and steps and steps[-1] != "..":
            steps.pop()
        elif step not in ("", ".") and not (step == ".." and root):
            steps.append(step)
    cleaned = root + "/".join(steps) or "."
    return FromSlash(volume + cleaned, system)


def Split(path: str, system: str = Unix) -> list[str]:
    volume, rest = _parted(path, system)
    cut = len(volume) + rest.rfind("/") + 1
    return [path[:cut], path[cut:]]


def SplitList(paths: str, system: str) -> list[str]:
    if not paths:
        return []
    if _separator(system) == "/":
        return paths.split("\0" if system == Plan9 else ":")
    return [part.replace('"', "") for part in re.findall(r'(?:^|;)((?:"[^"]*"?|[^;"])*)', paths)]


def Join(parts: list[str], system: str = Unix) -> str:
    separator, parts = _separator(system), [part for part in parts if part]
    if not parts:
        return ""
    if system == Windows and re.fullmatch("[A-Za-z]:", parts[0]):
        return Clean(parts[0] + separator.join(parts[1:]), system)
    joined, head = Clean(separator.join(parts), system), Clean(parts[0], system)
    if len(VolumeName(joined, system)) > 2 >= len(VolumeName(head, system)):
        # Parts that are no network share do not join into one.
        return head.removesuffix(separator) + separator + Clean(separator.join(parts[1:]), system)
    return joined


def Ext(path: str, system: str = Unix) -> str:
    name = ToSlash(path, system).rpartition("/")[2]
    return name[name.rfind(".") :] if "." in name else ""


def Base(path: str, system: str = Unix) -> str:
    separator = _separator(system)
    return (Split(path.rstrip("/" + separator), system)[1] or separator) if path else "."


def Dir(path: str, system: str = Unix) -> str:
    volume = VolumeName(path, system)
    directory = Clean(Split(path, system)[0][len(volume) :], system)
    return volume if directory == "." and len(volume) > 2 else volume + directory


def IsAbs(path: str, system: str = Unix) -> bool:
    volume, rest = _parted(path, system)
    if system == Windows:
        return bool(_RESERVED.fullmatch(path)) or (bool(volume) and rest.startswith("/"))
    return path.startswith(("/", "#") if system == Plan9 else "/")


def Resolve(directory: str, path: str, system: str = Unix) -> str:
    return Clean(path, system) if IsAbs(path, system) else Join([Clean(directory, system), path], system)


def Rel(base: str, target: str, system: str = Unix) -> str:
    fold = str.lower if system == Windows else str
    (volume, start), (other, end) = (_parted(Clean(each, system), system) for each in (base, target))
    if fold(volume + start) == fold(other + end):
        return "."
    ups = [step for step in start.split("/") if step not in ("", ".")]
    downs = [step for step in end.split("/") if step]
    while ups and downs and fold(ups[0]) == fold(downs[0]):
        del ups[0], downs[0]
    if fold(volume) != fold(other) or start.startswith("/") != end.startswith("/") or ".." in ups:
        raise ValueError("the target cannot be made relative to the base")
    return _separator(system).join([".."] * len(ups) + downs)


def Match(pattern: str, name: str, system: str = Unix) -> bool:
    return compiled_glob(pattern, system).fullmatch(name) is not None


def compiled_glob(pattern: str, system: str = Unix) -> Any:
    other = f"[^{_code(_separator(system))}]"
    member = r"[^\]\-]" if system == Windows else r"(?:\\.|[^\\\]\-])"
    plain = r"[^\[]" if system == Windows else r"\\.|[^\[\\]"
    token = re.compile(rf"\[(\^?+)((?:{member}(?:-{member})?)+)\]|\*+|{plain}", re.S)
    pieces, at = [], 0
    while at < len(pattern):
        found = token.match(pattern, at)
        if found is None or found[0].startswith("**"):
            raise ValueError("syntax error in pattern")
        at = found.end()
        if found[2]:
            spans = re.findall(f"({member})(?:-({member}))?", found[2], re.S)
            pieces.append(_one_of([(low[-1], (high or low)[-1]) for low, high in spans], bool(found[1])))
        else:
            pieces.append({"*": other + "*", "?": other}.get(found[0]) or _code(found[0][-1]))
    return regular_expression("".join(pieces))


def _one_of(spans: list[tuple[str, str]], negated: bool) -> str:
    ranges = "".join(f"{_code(low)}-{_code(high)}" for low, high in spans if low <= high)
    if not ranges:  # RE2 has no empty class
        ranges, negated = r"\s\S", not negated
    return f"[{'^' * negated}{ranges}]"


def _code(char: str) -> str:
    return f"\\x{{{ord(char):x}}}"
