"""The answers that are no verdict."""

from collections.abc import Mapping

from editgauge.core.errors import InputError, Problem


class Refusal(InputError):
    """A request that is turned away with a status of its own. Other bad input gets 400."""

    def __init__(
        self, status: int, field: str, text: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(Problem(field, text))
        self.status, self.headers = status, headers


def busy(cause: str, seconds: int) -> Refusal:
    """Return the refusal of a request that may be sent again."""
    return Refusal(503, "", f"{cause} Try again in {seconds} s.", {"Retry-After": str(seconds)})
