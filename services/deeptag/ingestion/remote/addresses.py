"""Which addresses the server may connect to on a caller's word."""

import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from deeptag.core.errors import InvalidInput

Address = IPv4Address | IPv6Address
Resolver = Callable[[str], Sequence[str]]

# `is_global` passes these, in some versions of Python or in all. The last is Azure's host agent.
_NOT_PUBLIC = [ip_network(block) for block in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32")]
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
_ISATAP = (b"\x00\x00\x5e\xfe", b"\x02\x00\x5e\xfe")


class FetchFailed(InvalidInput):
    """The message is the cause alone; whoever knows what the URL stands for puts that in front."""


def is_public(address: Address) -> bool:
    if isinstance(address, IPv4Address):
        special = address.is_multicast or any(address in block for block in _NOT_PUBLIC)
        return address.is_global and not special
    last_four = IPv4Address(address.packed[-4:])
    if address.ipv4_mapped or address in _NAT64:
        return is_public(last_four)
    # A tunnel delivers these to an IPv4 address that is written inside them.
    tunnelled = address.sixtofour or address.teredo or address.packed[8:12] in _ISATAP
    return address in _GLOBAL_UNICAST and address.is_global and not tunnelled


def system_resolver(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


class AddressRule:
    def __init__(self, allowed: Sequence[str], resolve: Resolver = system_resolver) -> None:
        """`allowed` holds names, addresses and networks; a name or an address may end in `:port`."""
        self._resolve = resolve
        self._names = {entry.lower().rstrip(".") for entry in allowed}
        self._networks: list[IPv4Network | IPv6Network] = []
        for entry in allowed:
            with suppress(ValueError):
                self._networks.append(ip_network(entry.strip("[]"), strict=False))

    def addresses(self, host: str, port: int) -> list[str]:
        """Connect to one of these and never to the name, which may resolve differently the next time."""
        try:
            found = list(dict.fromkeys(self._resolve(host)))
        except (OSError, UnicodeError):
            raise FetchFailed(f"the name {host} cannot be resolved") from None
        name = f"[{host}]" if ":" in host else host.lower().rstrip(".")
        if {name, f"{name}:{port}"} & self._names:
            return found
        if permitted := [address for address in found if self._permits(ip_address(address))]:
            return permitted
        raise FetchFailed(
            f"{host} is refused because it is a private, loopback or link-local address; "
            "the operator can allow it in DEEPTAG_FETCH_ALLOWED_HOSTS"
        )

    def _permits(self, address: Address) -> bool:
        return is_public(address) or any(address in network for network in self._networks)
