"""Functions on IP addresses."""

import re
from ipaddress import IPv4Address, IPv6Address
from typing import NamedTuple

from ..errors import Refusal
from ..values.numbers import Number, whole
from ..values.types import BOOL, NUMBER, STRING, list_type
from ..values.value import Misfit
from .signature import function, integer

_DOTTED = re.compile(r"(^|.*:)0*([0-9]{1,3})\.0*([0-9]{1,3})\.0*([0-9]{1,3})\.0*([0-9]{1,3})")


class _Network(NamedTuple):
    first: int
    length: int  # of the prefix
    bits: int  # of an address

    @property
    def size(self) -> int:
        return 1 << (self.bits - self.length)

    def address_text(self) -> str:
        return str(IPv4Address(self.first) if self.bits == 32 else _unmapped(IPv6Address(self.first)))

    def __str__(self) -> str:
        return f"{self.address_text()}/{self.length}"


def _unmapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """OpenTofu takes such an address now for one kind, and now for the other."""
    if isinstance(address, IPv6Address) and address.ipv4_mapped is not None:
        raise Refusal("an IPv4 address within IPv6", "Write it as plain IPv4.")
    return address


def _address(text: str) -> _Network | None:
    """OpenTofu takes leading zeros for decimal, and knows no zones."""
    if dotted := _DOTTED.fullmatch(text):
        text = dotted[1] + ".".join(str(int(each)) for each in dotted.groups()[1:])
    try:
        address = _unmapped(IPv6Address(text) if ":" in text else IPv4Address(text))
    except ValueError:
        return None
    return None if "%" in text else _Network(int(address), address.max_prefixlen, address.max_prefixlen)


def _network(text: str) -> _Network:
    written, _, length = text.partition("/")
    address = _address(written)
    if address is None or not re.fullmatch("0*[0-9]{1,3}", length) or int(length[-3:]) > address.bits:
        raise Misfit("the prefix is not in CIDR notation", 'Write it as "10.0.0.0/16".')
    spare = address.bits - int(length[-3:])
    return _Network(address.first >> spare << spare, address.bits - spare, address.bits)


def _whole(amount: Number, name: str) -> int:
    if (found := whole(amount)) is None:
        raise Misfit(f"{name} must be a whole number")
    return found


@function(STRING, NUMBER, returns=STRING, plain=True)
def cidrhost(prefix: str, host: Number) -> str:
    at, network = _whole(host, "the host's number"), _network(prefix)
    if not -network.size <= at < network.size:
        raise Misfit("the network has no host of that number")
    return _Network(network.first + at % network.size, network.bits, network.bits).address_text()


@function(STRING, returns=STRING, plain=True)
def cidrnetmask(prefix: str) -> str:
    if (network := _network(prefix)).bits != 32:
        raise Misfit("only an IPv4 network has a netmask")
    return _Network((1 << network.bits) - network.size, network.bits, network.bits).address_text()


@function(STRING, NUMBER, NUMBER, returns=STRING, plain=True)
def cidrsubnet(prefix: str, new_bits: Number, subnet: Number) -> str:
    more, at, network = (
        integer(new_bits, "the new bits"),
        _whole(subnet, "the subnet's number"),
        _network(prefix),
    )
    if at < 0 or more < 0:
        raise Refusal("a negative number", "OpenTofu gives an address outside the network for one.")
    if more > network.bits - network.length:
        raise Misfit("the prefix cannot be made longer by that many bits")
    if at >= 1 << more:
        raise Misfit("that many new bits give no subnet of that number")
    return str(_Network(network.first + at * (network.size >> more), network.length + more, network.bits))


@function(STRING, rest=NUMBER, returns=list_type(STRING), plain=True)
def cidrsubnets(prefix: str, *new_bits: Number) -> list[str]:
    network, subnets = _network(prefix), []
    free = network.first
    for each in new_bits:
        if not 1 <= (more := integer(each, "the new bits")) <= min(32, network.bits - network.length):
            raise Misfit("the prefix cannot be made longer by that many bits")
        size = network.size >> more
        first = -(-free // size) * size
        # OpenTofu takes the address zero for a sign that it has run past the last one.
        if (free := first + size) > network.first + network.size or not first:
            raise Misfit(f"the network has no room left for subnet {len(subnets) + 1}")
        subnets.append(str(_Network(first, network.length + more, network.bits)))
    return subnets


@function(STRING, STRING, returns=BOOL, plain=True, is_never_null=False)
def cidrcontains(prefix: str, address_or_prefix: str) -> bool:
    outer, inner = _network(prefix), (_address(address_or_prefix) or _network(address_or_prefix))
    if outer.bits != inner.bits:
        raise Misfit("one is IPv4 and the other IPv6")
    return outer.first <= inner.first and inner.first + inner.size <= outer.first + outer.size
