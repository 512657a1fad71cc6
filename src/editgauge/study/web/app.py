"""The routes. Handlers never yield while they use the collector, so it needs no lock."""

import logging
from pathlib import Path
from typing import TypeVar

import jinja2
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from editgauge.core.errors import EditgaugeError
from editgauge.study.web.collector import VoteCollector
from editgauge.study.web.views import rater_rows, rater_state, slot_picture

MAX_BODY_BYTES = 1024

_HERE = Path(__file__).parent
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",  # The address is the rater's secret.
    "X-Content-Type-Options": "nosniff",
}
_NOT_FOUND = "This link is not part of the study. Check that it is whole, or ask the organiser."

log = logging.getLogger(__name__)


class _Undo(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    revision: int = Field(ge=0, lt=2**31)
    key: str


class _Answer(_Undo):
    answer: str
    seconds: float = Field(ge=0, allow_inf_nan=False)


Body = TypeVar("Body", bound=_Undo)


def make_app(collector: VoteCollector) -> Starlette:
    """Return the ASGI app for an open study."""
    app = Starlette(
        routes=[
            Route("/", _front_page),
            Route("/r/{token}", _rater_page),
            Route("/r/{token}/state", _state),
            Route("/r/{token}/answer", _answer, methods=["POST"]),
            Route("/r/{token}/undo", _undo, methods=["POST"]),
            Route("/r/{token}/pictures/{key}/{name}", _picture),
            Route("/o/{token}", _organiser_page),
            Mount("/static", StaticFiles(directory=_HERE / "static")),
        ],
        exception_handlers={EditgaugeError: _paused},
    )
    app.state.collector, app.state.last_problem = collector, None
    app.state.pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return app


async def _front_page(request: Request) -> Response:
    return PlainTextResponse("Open the link that the organiser sent you.", headers=_HEADERS)


async def _rater_page(request: Request) -> Response:
    _rater(request)
    page = request.app.state.pages.get_template("rater.html")
    return HTMLResponse(page.render(), headers=_HEADERS)


async def _state(request: Request) -> Response:
    return JSONResponse(rater_state(*_rater(request)), headers=_HEADERS)


async def _answer(request: Request) -> Response:
    body = await _read(request, _Answer)
    collector, rater = _rater(request)
    answers = collector.study.protocol.answers
    # An unknown key may be from before an edit to the design. That is a conflict, not an error.
    if body.answer not in answers and collector.slot(rater, body.key):
        raise HTTPException(422, f"answer: must be one of {', '.join(answers)}.")
    return _receipt(
        collector,
        rater,
        collector.record(rater, body.revision, body.key, body.answer, body.seconds),
    )


async def _undo(request: Request) -> Response:
    body = await _read(request, _Undo)
    collector, rater = _rater(request)
    return _receipt(collector, rater, collector.record(rater, body.revision, body.key, None))


async def _picture(request: Request) -> Response:
    collector, rater = _rater(request)
    slot = collector.slot(rater, request.path_params["key"])
    if not (picture := slot and slot_picture(collector.study, slot, request.path_params["name"])):
        raise HTTPException(404, _NOT_FOUND)
    # No ETag or date: either would show that two addresses hold one picture.
    headers = _HEADERS | {"Cache-Control": "private, max-age=3600"}
    return Response(picture, media_type="image/jpeg", headers=headers)


async def _organiser_page(request: Request) -> Response:
    collector: VoteCollector = request.app.state.collector
    if not collector.is_organiser(request.path_params["token"]):
        raise HTTPException(404, _NOT_FOUND)
    collector.refresh()
    page = request.app.state.pages.get_template("organiser.html").render(
        study=collector.study, frozen=collector.is_frozen, rows=rater_rows(collector)
    )
    return HTMLResponse(page, headers=_HEADERS)


async def _paused(request: Request, error: Exception) -> Response:
    """Tell the organiser what is wrong. Raters are not told, since paths can name systems."""
    if request.app.state.last_problem != str(error):  # Pages retry, and would flood the terminal.
        request.app.state.last_problem = str(error)
        log.error("Error: %s", error)
    return PlainTextResponse("The study is paused. Tell the organiser.", 503, _HEADERS)


def _rater(request: Request) -> tuple[VoteCollector, str]:
    collector: VoteCollector = request.app.state.collector
    collector.refresh()
    if (rater := collector.rater(request.path_params["token"])) is None:
        raise HTTPException(404, _NOT_FOUND)
    return collector, rater


def _receipt(collector: VoteCollector, rater: str, recorded: bool) -> Response:
    return JSONResponse(rater_state(collector, rater), 200 if recorded else 409, _HEADERS)


async def _read(request: Request, model: type[Body]) -> Body:
    body = b""
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise HTTPException(413, f"The body is over {MAX_BODY_BYTES} bytes.")
        return model.model_validate_json(body)
    except (ValidationError, ClientDisconnect):
        raise HTTPException(422, f"Send JSON with {', '.join(model.model_fields)}.") from None
