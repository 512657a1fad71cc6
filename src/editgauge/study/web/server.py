"""Listening on a port, and the links that lead there."""

import ipaddress
import logging
import socket
from collections.abc import Callable

import uvicorn

from editgauge.core.errors import InputError
from editgauge.core.wording import option
from editgauge.study.web.app import make_app
from editgauge.study.web.collector import VoteCollector

log = logging.getLogger(__name__)


def run_server(
    collector: VoteCollector, host: str, port: int, on_ready: Callable[[dict[str, str]], object]
) -> None:
    """Serve until interrupted. `on_ready` gets the links, once the port takes connections."""
    with _listen(host, port) as listener:
        address = _address(host, listener)
        links = {rater: f"{address}/r/{token}" for rater, token in collector.tokens.items()}
        config = uvicorn.Config(
            make_app(collector),
            log_level="warning",
            access_log=False,  # Addresses hold the raters' secrets.
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_keep_alive=60,
            timeout_graceful_shutdown=3,
        )
        on_ready(links | {"organiser": f"{address}/o/{collector.organiser_token}"})
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError, TypeError) as error:
        raise InputError(
            f"{host}:{port}: cannot listen there: {getattr(error, 'strerror', error)}. Choose "
            f"another {option('port')}, or as {option('host')} an address of this machine."
        ) from error
    # Connections inherit this. Without it, each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(host: str, listener: socket.socket) -> str:
    bound, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(bound)
    if not address.is_loopback:
        log.warning(
            "Warning: %s is open to the network, over plain HTTP. Unless you trust that network, "
            "put a proxy with HTTPS in front.",
            bound,
        )
    name = socket.gethostname() if address.is_unspecified else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}"
