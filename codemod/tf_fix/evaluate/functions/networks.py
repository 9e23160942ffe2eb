"""Functions on IP addresses."""

from __future__ import annotations

import ipaddress
import re
from ipaddress import IPv4Network, IPv6Address, IPv6Network

from tf_fix.evaluate.functions.registry import NotStatic, pure
from tf_fix.evaluate.functions.shapes import integer
from tf_fix.values.model import EvaluationError, Number
from tf_fix.values.types import BOOL, NUMBER, STRING, list_of

_Network = IPv4Network | IPv6Network


def _network(text: str) -> _Network:
    if not re.fullmatch(r"[0-9a-fA-F:.]+/[0-9]+", text):
        raise EvaluationError(f"{text!r} is not a CIDR prefix")
    # Terraform reads an octet with leading zeros as decimal, where Python refuses it.
    plain = text if ":" in text else re.sub(r"\b0+(?=\d)", "", text)
    try:
        network = ipaddress.ip_network(plain, strict=False)
    except ValueError as error:
        if ":" in text and re.search("[0-9a-fA-F]{5}|\\.", text):
            raise NotStatic from error
        raise EvaluationError(f"{text!r} is not a CIDR prefix") from error
    _address(network, int(network.network_address))
    return network


def _address(network: _Network, bits: int) -> str:
    address = type(network.network_address)(bits)
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        # Go treats these as IPv4 in some places and not in others.
        raise NotStatic
    return str(address)


def _longer(network: _Network, added: Number) -> tuple[int, int]:
    """The length of an extended prefix, and how many addresses it has."""
    length = network.prefixlen + integer(added)
    if added < 0:
        raise NotStatic
    if length > network.max_prefixlen:
        raise EvaluationError(f"{network} cannot be extended by {added} bits")
    return length, 1 << (network.max_prefixlen - length)


@pure("cidrhost", STRING, NUMBER, returns=STRING)
def cidrhost(prefix: str, host: Number) -> str:
    network = _network(prefix)
    if not isinstance(host, int) or not -network.num_addresses <= host < network.num_addresses:
        raise EvaluationError(f"{network} has no host {host}")
    return _address(network, int(network.network_address) + host % network.num_addresses)


@pure("cidrnetmask", STRING, returns=STRING)
def cidrnetmask(prefix: str) -> str:
    network = _network(prefix)
    if network.version == 6:
        raise EvaluationError("an IPv6 prefix has no netmask")
    return str(network.netmask)


@pure("cidrsubnet", STRING, NUMBER, NUMBER, returns=STRING)
def cidrsubnet(prefix: str, added: Number, position: Number) -> str:
    network = _network(prefix)
    length, size = _longer(network, added)
    if position < 0:
        raise NotStatic
    if not isinstance(position, int) or position * size >= network.num_addresses:
        raise EvaluationError(f"{network} has no subnet {position} of length {length}")
    return f"{_address(network, int(network.network_address) + position * size)}/{length}"


@pure("cidrsubnets", STRING, rest=NUMBER, returns=list_of(STRING))
def cidrsubnets(prefix: str, *additions: Number) -> list[str]:
    network = _network(prefix)
    subnets, used = [], 0
    for added in additions:
        if added < 1:
            raise EvaluationError("a prefix must be extended by at least one bit")
        if added > 32 or not int(network.network_address):
            # Engines differ on wide extensions, and wrap around below the first address.
            raise NotStatic
        length, size = _longer(network, added)
        start = used + -used % size
        used = start + size
        if used > network.num_addresses:
            raise EvaluationError(f"{network} has no room for another /{length}")
        subnets.append(f"{_address(network, int(network.network_address) + start)}/{length}")
    return subnets


@pure("cidrcontains", STRING, STRING, returns=BOOL, may_return_null=True)
def cidrcontains(prefix: str, other: str) -> bool:
    outer = _network(prefix)
    inner = _network(other if "/" in other else f"{other}/{128 if ':' in other else 32}")
    if outer.version != inner.version:
        raise EvaluationError("the addresses are of different families")
    return inner.network_address in outer and inner.broadcast_address in outer
