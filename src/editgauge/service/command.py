"""Running the service."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn

from editgauge.core.errors import InputError
from editgauge.core.listening import address_of, is_loopback_host, listen
from editgauge.core.paths import PathLike
from editgauge.core.wording import option
from editgauge.metrics.protocols.files import load_protocol
from editgauge.scoring.engine.inspector import Inspector
from editgauge.scoring.models import fetch_models
from editgauge.service.app import make_app
from editgauge.service.memory import share_heaps
from editgauge.service.worker import Worker

log = logging.getLogger(__name__)


def serve(
    protocol: PathLike,
    *,
    host: str = "127.0.0.1",
    port: int = 8760,
    token: str | None = None,
    queue: int = 32,
    device: str = "auto",
    batch_size: int = 8,
    on_listening: Callable[[str], object] | None = None,
) -> None:
    """Give verdicts over HTTP until SIGTERM or Ctrl-C, and then finish the requests in hand.

    Args:
        host: The address to listen on. Any but loopback needs a `token`.
        port: 0 takes any free one.
        token: What callers must send as a bearer token.
        queue: The most requests in hand. Further ones get 503.
        on_listening: Gets the service's address, before its models load. By default it is printed.

    Raises:
        InputError: The port is taken, or a token is needed.
        ResourceError: A model is absent and cannot be downloaded, or does not load.

    Example:
        >>> editgauge.serve("tryon", port=8760)
    """
    token = (token or "").strip() or None
    if not (token or is_loopback_host(host)):
        raise InputError(
            f"{option('host', host)}: other machines could connect, so callers need a token. Set "
            f"{option('token')}, which the command also reads from EDITGAUGE_TOKEN."
        )
    if queue < 1:
        raise InputError(f"{option('queue')}: got {queue}, but it must be at least 1.")
    share_heaps()
    inspector = Inspector(load_protocol(protocol).adding(()), device=device, batch_size=batch_size)
    fetch_models(inspector.protocol)
    worker = Worker(inspector, max_requests=queue, max_batch=2 * batch_size)
    config = uvicorn.Config(
        make_app(worker, token),
        log_config=None,
        log_level="error",
        access_log=False,
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_keep_alive=75,  # Longer than load balancers keep a connection idle.
    )
    server = uvicorn.Server(config)

    def stop() -> None:
        server.should_exit = True

    with listen(host, port) as listener, _calling_at_sigterm(stop), worker.running(stop):
        (on_listening or _print_address)(address_of(host, listener))
        server.run([listener])


def _print_address(address: str) -> None:
    print(address, flush=True)
    log.info("Loading the models. /health answers 200 once they are warm.")


@contextmanager
def _calling_at_sigterm(stop: Callable[[], None]) -> Iterator[None]:
    """Uvicorn raises the signal again once it has finished, which would end us as if killed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda *_: stop())
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
