"""The package `net`. An address is a string or a list of 4 or 16 bytes."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any
from urllib.parse import quote, quote_plus, unquote_to_bytes

from ..calls import Concrete
from .conversions import as_string

__all__ = [
    "FQDN", "IP", "IPCIDR", "URL", "AbsURL", "AddIP", "AddIPCIDR", "CompareIP", "GlobalUnicastIP", "IPString",
    "IPv4", "IPv4len", "IPv6", "IPv6len", "InCIDR", "InterfaceLocalMulticastIP", "JoinHostPort",
    "LinkLocalMulticastIP", "LinkLocalUnicastIP", "LoopbackIP", "MulticastIP", "ParseCIDR", "ParseIP",
    "PathEscape", "PathUnescape", "QueryEscape", "QueryUnescape", "SplitHostPort", "ToIP4", "ToIP16",
    "UnspecifiedIP",
]  # fmt: skip

Address = IPv4Address | IPv6Address
IPv4len, IPv6len = 4, 16


def _address(value: Any) -> Address | None:
    try:
        if isinstance(value, list):
            return ip_address(bytes(value)) if all(type(part) is int for part in value) else None
        return ip_address(as_string(value)) if isinstance(value, str | bytes) else None
    except ValueError:
        return None


def _required(value: Any) -> Address:
    if (address := _address(value)) is None:
        raise ValueError("invalid IP address")
    return address


def _unmapped(address: Address) -> Address:
    return getattr(address, "ipv4_mapped", None) or address


def _zone(address: Address) -> str:
    return "".join(str(address).partition("%")[1:])


def _text(address: Address) -> str:
    inner = _unmapped(address)
    return str(address) if inner is address else f"::ffff:{inner}{_zone(address)}"


def _prefix(value: Any) -> tuple[Address, int]:
    text = as_string(value) if isinstance(value, str | bytes) else ""
    found = re.fullmatch("([^%]*)/(0|[1-9][0-9]{0,2})", text)
    if not found or not (address := _address(found[1])) or int(found[2]) > address.max_prefixlen:
        raise ValueError("invalid CIDR: write an address, a slash and a length")
    return address, int(found[2])


def _within(value: Any, *networks: str) -> bool:
    address = _address(value)
    return address is not None and any(_unmapped(address) in ip_network(each) for each in networks)


def IP(value: Concrete) -> bool:
    return _address(value) is not None


def IPv4(value: Concrete) -> bool:
    return isinstance(_address(value), IPv4Address)


def IPv6(value: Concrete) -> bool:
    return isinstance(_address(value), IPv6Address)


def IPCIDR(value: Concrete) -> bool:
    _prefix(value)
    return True


def LoopbackIP(value: Concrete) -> bool:
    return _within(value, "127.0.0.0/8", "::1/128")


def MulticastIP(value: Concrete) -> bool:
    return _within(value, "224.0.0.0/4", "ff00::/8")


def _multicast_scope(value: Any) -> int | None:
    return _required(value).packed[1] & 15 if _within(value, "ff00::/8") else None


def InterfaceLocalMulticastIP(value: Concrete) -> bool:
    return _multicast_scope(value) == 1


def LinkLocalMulticastIP(value: Concrete) -> bool:
    return _within(value, "224.0.0.0/24") or _multicast_scope(value) == 2


def LinkLocalUnicastIP(value: Concrete) -> bool:
    return _within(value, "169.254.0.0/16", "fe80::/10")


def GlobalUnicastIP(value: Concrete) -> bool:
    special = _within(value, "0.0.0.0/32", "255.255.255.255/32") or UnspecifiedIP(value)
    return IP(value) and not (special or LoopbackIP(value) or MulticastIP(value) or LinkLocalUnicastIP(value))


def UnspecifiedIP(value: Concrete) -> bool:
    return str(_address(value)) in ("0.0.0.0", "::")


def ParseIP(text: str) -> list[int]:
    return list(_required(text).packed)


def ToIP4(value: Concrete) -> list[int]:
    if not IPv4(value):
        raise ValueError("not an IPv4 address")
    return list(_required(value).packed)


def ToIP16(value: Concrete) -> list[int]:
    return [0] * 10 + [255, 255] + ToIP4(value) if IPv4(value) else list(_required(value).packed)


def IPString(value: Concrete) -> str:
    return _text(_required(value))


def CompareIP(left: Concrete, right: Concrete) -> int:
    one, two = ((each.version, int(each), _zone(each)) for each in (_required(left), _required(right)))
    return (one > two) - (one < two)


def _moved(address: Address, offset: int) -> str:
    if not 0 <= int(address) + offset < 2**address.max_prefixlen:
        raise ValueError("IP address arithmetic resulted in out-of-range address")
    moved = address + offset
    if (_unmapped(moved) is moved) != (_unmapped(address) is address):
        raise ValueError("IP address arithmetic crossed the range of IPv4-mapped addresses")
    return _text(moved) + _zone(address)


def AddIP(value: Concrete, offset: int) -> str:
    if IP(value):
        return _moved(_required(value), offset)
    address, length = _prefix(value)
    return f"{_moved(address, offset)}/{length}"


def AddIPCIDR(value: Concrete, offset: int) -> str:
    address, length = _prefix(value)
    return f"{_moved(address, offset << (address.max_prefixlen - length))}/{length}"


def InCIDR(value: Concrete, cidr: Concrete) -> bool:
    address = _required(value)
    return address in ip_network(_prefix(cidr), strict=False) and not _zone(address)


def ParseCIDR(text: str) -> dict[str, Concrete]:
    network = ip_network(_prefix(text), strict=False)
    return {
        "prefix_mask": _text(network.netmask),
        "prefix_len": network.prefixlen,
        "prefix_addr": _text(network.network_address),
    } | ({"broadcast_addr": str(network.broadcast_address)} if network.version == 4 else {})


def SplitHostPort(text: str) -> list[str]:
    found = re.fullmatch(r"(?:\[([^\[\]]*)\]|([^:\[\]]*)):([^:\[\]]*)", text)
    if found is None:
        raise ValueError("the address is not HOST:PORT or [HOST]:PORT")
    return [found[1] or found[2] or "", found[3]]


def JoinHostPort(host: Concrete, port: int | str | bytes) -> str:
    name = as_string(host) if isinstance(host, str | bytes) else IPString(host)
    number = str(port) if isinstance(port, int) else as_string(port)
    return f"[{name}]:{number}" if ":" in name else f"{name}:{number}"


def FQDN(text: str) -> bool:
    labels = text.removesuffix(".").removesuffix(".").split(".")
    return len(text.removesuffix(".")) <= 253 and all(
        re.fullmatch(r"(?!-|..--)[\0-\x7f]{1,63}(?<!-)", label) or _is_punycode(label) for label in labels
    )


def _is_punycode(label: str) -> bool:
    try:
        return label.startswith("xn--") and len(label) < 64 and bool(label.encode("ascii").decode("idna"))
    except UnicodeError:
        return False


def PathEscape(text: str) -> str:
    return quote(text, safe="$&+=:@")


def QueryEscape(text: str) -> str:
    return quote_plus(text)


def _check_escapes(text: str) -> None:
    if re.search("%(?![0-9a-fA-F]{2})", text):
        raise ValueError("invalid URL escape")


def PathUnescape(text: str) -> str:
    _check_escapes(text)
    return as_string(unquote_to_bytes(text))


def QueryUnescape(text: str) -> str:
    return PathUnescape(text.replace("+", " "))


_SCHEME = re.compile("[A-Za-z][A-Za-z0-9+.-]*:")
_AUTHORITY = re.compile(
    r"(?:[\w.:~!$&'()*+,;=%@-]*@)?"
    r"(?:\[([^\]]*)\]|(?:[\w.~!$&'()*+,;=<>\"\]-]|[^\0-\x7f\w]|%25|%[89a-fA-F]\w)*)(?::[0-9]*)?",
    re.A,
)


def URL(text: str) -> bool:
    text, _, fragment = text.partition("#")
    _check_escapes(fragment)
    if re.search("[\0-\x1f\x7f]", text):
        raise ValueError("invalid control character in URL")
    scheme = _SCHEME.match(text)
    rest = text[scheme.end() if scheme else 0 :].partition("?")[0]
    if scheme and not rest.startswith("/"):
        return True
    if ":" in rest.partition("/")[0]:
        raise ValueError("the first segment of the URL's path has a colon")
    _check_escapes(rest)
    if rest.startswith("//"):
        found = _AUTHORITY.fullmatch(rest[2:].partition("/")[0])
        if found is None or (found[1] is not None and not IPv6(found[1])):
            raise ValueError("invalid host or port in URL")
    return True


def AbsURL(text: str) -> bool:
    if URL(text) and not _SCHEME.match(text):
        raise ValueError("URL is not absolute")
    return True
