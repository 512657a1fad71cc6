"""The routes. Handlers never yield while they use the collector, so it needs no lock."""

import logging
import mimetypes
from pathlib import Path
from typing import TypeVar

import jinja2
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import (
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
)
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from editgauge.core.errors import EditgaugeError, InputError
from editgauge.study.folder import PROTOCOL_FILE
from editgauge.study.raters import admit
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
_REPLACED = (
    "The organiser has given your remaining items to another rater, so this link takes no more "
    "answers. Thank you for your time."
)
_RULES_UNFINISHED = (
    "The study is paused because its rules are being edited. Tell the organiser. Your answers are "
    "safe, and this page will go on by itself."
)
_FILES_FAILED = (
    "The study is paused because the server cannot use its files. Tell the organiser. Your answers "
    "are safe, and this page will go on by itself."
)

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
    # Windows' registry may call these plain text, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app = Starlette(
        routes=[
            Route("/", _front_page),
            Route("/r/{token}", _rater_page),
            Route("/r/{token}/state", _state),
            Route("/r/{token}/answer", _answer, methods=["POST"]),
            Route("/r/{token}/undo", _undo, methods=["POST"]),
            Route("/r/{token}/pictures/{key}/{name}", _picture),
            Route("/o/{token}", _organiser_page),
            Route("/o/{token}/raters", _add_rater, methods=["POST"]),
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
    try:
        collector, _ = _rater(request)
    except HTTPException as error:
        return _page(request, "ended.html", error.status_code, reason=error.detail)
    checked = collector.study.protocol.checks.attention > 0
    return _page(request, "rater.html", preview=_is_preview(request), checked=checked)


async def _state(request: Request) -> Response:
    state = rater_state(*_rater(request), preview=0 if _is_preview(request) else None)
    return JSONResponse(state, headers=_HEADERS)


async def _answer(request: Request) -> Response:
    body = await _read(request, _Answer)
    collector, rater = _rater(request)
    protocol = collector.study.protocol
    # An unknown key may be from before an edit to the design. That is a conflict, not an error.
    if not protocol.allows(body.answer) and collector.slot(rater, body.key):
        raise HTTPException(422, f"answer: must be one of {', '.join(protocol.answers)}.")
    return _take(request, body, body.answer, body.seconds)


async def _undo(request: Request) -> Response:
    return _take(request, await _read(request, _Undo))


async def _picture(request: Request) -> Response:
    collector, rater = _rater(request)
    slot = collector.slot(rater, request.path_params["key"])
    if not (picture := slot and slot_picture(collector.study, slot, request.path_params["name"])):
        raise HTTPException(404, _NOT_FOUND)
    # No ETag or date: either would show that two addresses hold one picture.
    headers = _HEADERS | {"Cache-Control": "private, max-age=3600"}
    return Response(picture, media_type="image/jpeg", headers=headers)


async def _organiser_page(request: Request) -> Response:
    collector = _organiser(request)
    facts = {"study": collector.study, "frozen": collector.is_frozen, "rows": rater_rows(collector)}
    return _page(request, "organiser.html", 200, token=collector.organiser_token, **facts)


async def _add_rater(request: Request) -> Response:
    collector = _organiser(request)
    try:
        admit(collector.study, request.query_params.get("replace"))
    except InputError as error:
        raise HTTPException(409, f"{error} Go back to the progress page.") from None
    return RedirectResponse(f"../{collector.organiser_token}", 303, _HEADERS)


async def _paused(request: Request, error: Exception) -> Response:
    """Tell the organiser what is wrong, and raters only its kind, since paths can name systems."""
    state = request.app.state
    if state.last_problem != str(error):  # Pages retry, and would flood the terminal.
        state.last_problem = str(error)
        log.error("Error: %s", error)
    reasons = [_RULES_UNFINISHED if PROTOCOL_FILE in str(error) else _FILES_FAILED]
    if state.collector.is_organiser(request.path_params["token"]):
        reasons = ["The study is paused until this is mended.", *str(error).splitlines()]
    if request.scope["endpoint"] in (_rater_page, _organiser_page):
        return _page(request, "paused.html", 503, reasons=reasons)
    return PlainTextResponse(" ".join(reasons), 503, _HEADERS)


def _page(request: Request, template: str, status: int = 200, **facts: object) -> Response:
    page = request.app.state.pages.get_template(template).render(facts)
    return HTMLResponse(page, status, _HEADERS)


def _organiser(request: Request) -> VoteCollector:
    collector: VoteCollector = request.app.state.collector
    if not collector.is_organiser(request.path_params["token"]):
        raise HTTPException(404, _NOT_FOUND)
    collector.refresh()
    return collector


def _is_preview(request: Request) -> bool:
    collector: VoteCollector = request.app.state.collector
    return collector.is_preview(request.path_params["token"])


def _rater(request: Request) -> tuple[VoteCollector, str]:
    collector: VoteCollector = request.app.state.collector
    collector.refresh()
    if (rater := collector.rater(token := request.path_params["token"])) is None:
        raise HTTPException(404, _REPLACED if collector.was_replaced(token) else _NOT_FOUND)
    return collector, rater


def _take(
    request: Request, body: _Undo, answer: str | None = None, seconds: float | None = None
) -> Response:
    """Record an answer, or with None an undo. In a preview, only turn the page."""
    collector, rater = _rater(request)
    if _is_preview(request):
        slot = collector.slot(rater, body.key)
        state = rater_state(collector, rater, slot.position - (answer is None) if slot else 0)
        return JSONResponse(state, headers=_HEADERS)
    recorded = collector.record(rater, body.revision, body.key, answer, seconds)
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
