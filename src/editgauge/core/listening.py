"""Opening the port of a server."""

import ipaddress
import socket

from editgauge.core.errors import InputError
from editgauge.core.wording import option


def listen(host: str, port: int, *others: int) -> socket.socket:
    """Return a socket that takes connections on the first of those ports that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError, TypeError) as error:
        if others:
            return listen(host, *others)
        raise InputError(
            f"{host}:{port}: cannot listen there: {getattr(error, 'strerror', error)}. Choose "
            f"another {option('port')}, or as {option('host')} an address of this machine."
        ) from error
    # Connections inherit this. Without it, each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_loopback_host(host: str) -> bool:
    """Tell whether only this machine can be meant, without asking any name server."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def address_of(host: str, listener: socket.socket) -> str:
    """Return the URL at which others reach a listener."""
    bound, port = listener.getsockname()[:2]
    is_everywhere = ipaddress.ip_address(bound).is_unspecified
    name = socket.gethostname() if is_everywhere else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}"
