"""Who may use the service."""

from secrets import compare_digest

from starlette.requests import Request

from editgauge.core.listening import is_loopback_host
from editgauge.service.refusals import Refusal


def require_access(request: Request, token: str | None) -> None:
    """Ask for the token. Without one, keep out web pages that a browser here has open."""
    headers = request.headers
    if token:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        is_right = compare_digest(given.encode("latin-1"), token.encode())
        if scheme.lower() != "bearer" or not is_right:
            text = "is missing or wrong. Send `Bearer` and the service's token."
            raise Refusal(401, "Authorization", text, {"WWW-Authenticate": "Bearer"})
    elif not is_loopback_host(request.url.hostname or ""):
        raise Refusal(403, "Host", "is not this machine. Give the service a token to serve others.")
    elif "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host"):
        raise Refusal(403, "Origin", "is another site. Call the service from a backend.")
