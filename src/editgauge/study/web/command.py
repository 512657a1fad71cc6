"""Serving a study to its raters."""

import logging
import re
from collections.abc import Callable, Sequence

import uvicorn

from editgauge.core.listening import address_of, is_loopback_host, listen
from editgauge.core.paths import PathLike
from editgauge.study.folder import Study, open_study
from editgauge.study.store import Store
from editgauge.study.web.app import make_app
from editgauge.study.web.collector import VoteCollector

_ENOUGH_POWER = 0.8


_SHORTEST_NAME = 3  # Shorter ones, such as `a`, are words in any rubric.


log = logging.getLogger(__name__)


def serve_study(
    path: PathLike,
    *,
    host: str = "127.0.0.1",
    port: int = 8750,
    on_ready: Callable[[dict[str, str]], object] | None = None,
) -> None:
    """Serve a study to its raters, until interrupted. Links stay valid across restarts.

    Args:
        path: The folder that `new_study` made.
        host: The address to listen on. By default, only this machine can connect.
        port: 0 takes any free one.
        on_ready: Gets the link of each rater, and of `organiser`. By default they are printed.

    Raises:
        InputError: The protocol is incomplete, it or a picture was altered, or the port is taken.

    Example:
        >>> editgauge.serve_study("studies/a")
    """
    study = open_study(path)
    study.check_pictures()
    _log_plan(study)
    with Store(study.path) as store:
        run_server(VoteCollector(study, store), host, (port,), on_ready or _print_links)


def _log_plan(study: Study) -> None:
    protocol, plan = study.protocol, study.protocol.plan
    log.info("Plan: %d votes. Power %.2f for an effect of %g.", plan.votes, plan.power, plan.effect)
    if plan.power < _ENOUGH_POWER:
        log.warning(
            "Warning: the power is under %g, so such an effect may well be missed. Before the "
            "first vote, plan more distinct items or fewer systems.",
            _ENOUGH_POWER,
        )
    examples = [f"{example.description} {example.answer}" for example in protocol.rubric.examples]
    instructions = filter(None, map(study.instruction, study.materials.tasks))
    shown = " ".join(
        [protocol.question, protocol.rubric.text, *protocol.scale, *examples, *instructions]
    )
    for name in study.materials.systems:
        named = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", shown, re.IGNORECASE)
        if named and len(name) >= _SHORTEST_NAME:
            log.warning(
                "Warning: raters will read '%s', which is a system's name. If it means that "
                "system, reword the protocol or the instruction.",
                name,
            )


def _print_links(links: dict[str, str]) -> None:
    print("\n".join(f"{name:<10} {link}" for name, link in links.items()), flush=True)
    log.info("Send each rater one link, and keep the organiser's. Ctrl+C stops the server.")


def run_server(
    collector: VoteCollector,
    host: str,
    ports: Sequence[int],
    on_ready: Callable[[dict[str, str]], object],
) -> None:
    """Serve on the first free port until interrupted. `on_ready` gets the links once it is open."""
    with listen(host, *ports) as listener:
        if not is_loopback_host(bound := listener.getsockname()[0]):
            log.warning(
                "Warning: %s is open to the network, over plain HTTP. Unless you trust that "
                "network, put a proxy with HTTPS in front.",
                bound,
            )
        address = address_of(host, listener)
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
