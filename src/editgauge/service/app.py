"""The service's routes."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from editgauge.core.errors import EditgaugeError, InputError, Problem, ResourceError, error_as_json
from editgauge.images.files import Encoded, check_image, image_size
from editgauge.scoring.engine.inspector import PICTURES, TEXTS
from editgauge.scoring.engine.jobs import Job
from editgauge.scoring.engine.result import Result
from editgauge.service.access import require_access
from editgauge.service.forms import MAX_PIXELS, read_form
from editgauge.service.monitoring import VERDICTS
from editgauge.service.openapi import describe
from editgauge.service.refusals import Refusal
from editgauge.service.worker import Ticket, Worker

log = logging.getLogger(__name__)

Handler = Callable[[Request], Awaitable[Response]]

_PAGE = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
}
_SWITCH = {"true": True, "1": True, "false": False, "0": False}
_HUNG_UP = 499  # As nginx logs it.
_DRAIN_SECONDS, _DRAIN_PAUSE = 2, 0.1


def make_app(worker: Worker, token: str | None) -> Starlette:
    """Return the ASGI app."""

    def route(path: str, handler: Handler, method: str = "GET") -> Route:
        return Route(path, partial(_answer, path, handler), methods=[method])

    async def refuse(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        return await _answer("other", partial(_no_route, error), request)

    app = Starlette(
        routes=[
            route("/v1/inspect", _inspect, "POST"),
            route("/v1/prepare", _prepare, "POST"),
            route("/health", _health),
            route("/metrics", _metrics),
            route("/openapi.json", _openapi),
            *(route(path, _page) for path in _PAGE),
        ],
        exception_handlers={HTTPException: refuse},
    )
    app.state.worker, app.state.token = worker, token
    return app


async def _answer(route: str, handler: Handler, request: Request) -> Response:
    """Turn any failure into JSON, and count and log the request. Nothing that it held is logged."""
    start, request.state.summary = time.perf_counter(), ""
    try:
        response = await handler(request)
    except ClientDisconnect:
        response = Response(status_code=_HUNG_UP)
    except InputError as error:
        status, headers = (error.status, error.headers) if isinstance(error, Refusal) else (400, {})
        response = JSONResponse(error_as_json(error), status, headers)
        await _drain(request)
    except Exception:
        log.exception("A request to %s failed.", route)
        failure = EditgaugeError("The service failed on this request. Its log has the cause.")
        response = JSONResponse(error_as_json(failure), 500)
    response.headers.update(_HEADERS)
    status, seconds = response.status_code, time.perf_counter() - start
    request.app.state.worker.monitor.count_request(route, status, seconds)
    log.info("%s %s %d %.3f s%s", request.method, route, status, seconds, request.state.summary)
    return response


async def _drain(request: Request) -> None:
    """Let a caller finish sending, since many report a broken pipe and never read the answer."""
    if getattr(request.state, "was_read", request.method != "POST"):
        return
    with suppress(TimeoutError):
        async with asyncio.timeout(_DRAIN_SECONDS):
            while (await asyncio.wait_for(request.receive(), _DRAIN_PAUSE)).get("more_body"):
                pass


async def _inspect(request: Request) -> Response:
    result = await _work_on(request, ("output", *PICTURES), (*TEXTS, "maps"))
    assert result
    request.app.state.worker.monitor.count_result(result)
    words = [VERDICTS[result.accepted], *(fault.code for fault in result.faults)]
    request.state.summary = " " + " ".join(words + ["needs_review"] * bool(result.needs_review))
    return JSONResponse(result.as_json())


async def _prepare(request: Request) -> Response:
    await _work_on(request, PICTURES, TEXTS)
    return JSONResponse({"prepared": True})


async def _work_on(
    request: Request, files: tuple[str, ...], texts: tuple[str, ...]
) -> Result | None:
    require_access(request, request.app.state.token)
    worker: Worker = request.app.state.worker
    with worker.admit() as ticket:
        form = await read_form(request, files, texts, partial(worker.hold, ticket))
        request.state.was_read = True
        if (maps := _SWITCH.get(str(form.pop("maps", "false")).lower())) is None:
            raise InputError(Problem("maps", "must be true or false."))
        if "output" in files and "output" not in form:
            raise InputError(Problem("output", "is missing. Upload the edited picture."))
        job = await run_in_threadpool(_read_job, worker, ticket, form)
        answer = asyncio.wrap_future(worker.submit(ticket, job, maps=maps))
        # A caller that sends its inputs ahead need not wait for the answer.
        return await (answer if job.output is None else _unless_hung_up(answer, request))


def _read_job(worker: Worker, ticket: Ticket, form: Mapping[str, Encoded | str]) -> Job[int]:
    """Find all that is wrong now, so that bad input never waits in the queue."""
    for name, file in form.items():
        if isinstance(file, Encoded):
            worker.hold(ticket, 4 * math.prod(_size_within_limit(name, file)))
    task = worker.inspector.task({name: value for name, value in form.items() if name != "output"})
    if (output := form.get("output")) is None:
        return Job(0, task, worker.inspector.protocol.measures)
    check_image(output)
    return worker.inspector.job(0, task, output, "output")


def _size_within_limit(name: str, file: Encoded) -> tuple[int, int]:
    try:
        height, width = image_size(file)
    except ResourceError as error:
        text = "is HEIC, which this service lacks the `heic` extra for. Send PNG or JPEG."
        raise Refusal(415, name, text) from error
    if height * width > MAX_PIXELS:
        text = f"is {width}x{height}, but the limit is {MAX_PIXELS:,} pixels. Scale it down."
        raise Refusal(413, name, text)
    return height, width


async def _unless_hung_up(answer: asyncio.Future[Result | None], request: Request) -> Result | None:
    # The body has been read, so the only message left is that the caller has gone.
    gone: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
    await asyncio.wait([answer, gone], return_when=asyncio.FIRST_COMPLETED)
    gone.cancel()
    if answer.cancel():
        raise ClientDisconnect
    return answer.result()


async def _health(request: Request) -> Response:
    worker: Worker = request.app.state.worker
    rules = worker.inspector.protocol.rules
    state = {"status": "ready" if worker.is_ready else "loading"}
    about = {"protocol": rules.name, "protocol_version": rules.version}
    return JSONResponse(state | about, 200 if worker.is_ready else 503)


async def _metrics(request: Request) -> Response:
    require_access(request, request.app.state.token)
    registry = request.app.state.worker.monitor.registry
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


async def _openapi(request: Request) -> Response:
    rules = request.app.state.worker.inspector.protocol.rules
    return JSONResponse(describe(rules, needs_token=bool(request.app.state.token)))


async def _page(request: Request) -> Response:
    name, kind = _PAGE[request.scope["path"]]
    return FileResponse(Path(__file__).with_name("page") / name, media_type=kind)


async def _no_route(error: HTTPException, request: Request) -> Response:
    text = f"{error.detail}. /openapi.json lists the routes."
    raise Refusal(error.status_code, "", text, error.headers)
