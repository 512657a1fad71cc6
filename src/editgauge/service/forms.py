"""Reading a multipart form into memory, within limits that name the field at fault.

Starlette's own reader would put any upload over a megabyte on the disk.
"""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header
from starlette.requests import Request

from editgauge.core.errors import InputError, Problem, suggest
from editgauge.images.files import Encoded
from editgauge.service.refusals import Refusal

MAX_FILE_BYTES = 32 * 2**20
MAX_PIXELS = 26_000_000  # Of one picture: a 24-megapixel phone's fits.
MAX_TEXT_BYTES = 4096
UPLOAD_SECONDS = 60

_MAX_BODY_BYTES = 3 * MAX_FILE_BYTES
_SECONDS_IF_TOO_LARGE = 1  # Enough to learn which field it is.
_NO_FORM = "Send a multipart form, as in curl -F output=@edit.png -F source=@photo.jpg."


@dataclass
class _Part:
    name: str
    is_upload: bool
    content: bytearray


async def read_form(
    request: Request, files: Collection[str], texts: Collection[str], hold: Callable[[int], None]
) -> dict[str, Encoded | str]:
    """Return the fields that are not blank. `hold` is told of each piece's size first."""
    kind, settings = parse_options_header(request.headers.get("content-type"))
    if kind.lower() != b"multipart/form-data" or not settings.get(b"boundary"):
        raise Refusal(415, "Content-Type", _NO_FORM)
    form, received = _Form(files, texts), 0
    is_too_large = int(request.headers.get("content-length", 0)) > _MAX_BODY_BYTES
    try:
        parser = MultipartParser(settings[b"boundary"], form.callbacks)  # type: ignore[arg-type]
        async with asyncio.timeout(_SECONDS_IF_TOO_LARGE if is_too_large else UPLOAD_SECONDS):
            async for piece in request.stream():
                if (received := received + len(piece)) > _MAX_BODY_BYTES:
                    raise _too_large(form.current, "takes the request to", _MAX_BODY_BYTES)
                hold(len(piece))
                parser.write(piece)
    except FormParserError as error:
        raise InputError(Problem(form.current, f"The form is malformed. {_NO_FORM}")) from error
    except TimeoutError:
        if is_too_large:
            raise _too_large(form.current, "takes the request to", _MAX_BODY_BYTES) from None
        raise Refusal(408, form.current, f"did not arrive in {UPLOAD_SECONDS} s.") from None
    if not form.is_whole:
        raise InputError(Problem(form.current, "The form is cut short. Send it again."))
    return form.values()


class _Form:
    """Collects what the parser finds."""

    def __init__(self, files: Collection[str], texts: Collection[str]) -> None:
        self._files, self._texts, self.is_whole = files, texts, False
        self._parts: list[_Part] = []
        self._headers = bytearray()
        self.callbacks = {
            "on_header_field": self._add_to_headers,
            "on_header_value": self._add_to_headers,
            "on_header_end": lambda: self._headers.extend(b"\n"),
            "on_headers_finished": self._begin_part,
            "on_part_data": self._add_to_part,
            "on_end": lambda: setattr(self, "is_whole", True),
        }

    @property
    def current(self) -> str:
        return self._parts[-1].name if self._parts else ""

    def values(self) -> dict[str, Encoded | str]:
        # A browser sends an empty part for an input that was left alone.
        given = (part for part in self._parts if part.content or part.is_upload)
        return {part.name: self._value(part) for part in given}

    def _add_to_headers(self, data: bytes, start: int, end: int) -> None:
        self._headers += data[start:end]
        if len(self._headers) > MAX_TEXT_BYTES:
            raise FormParserError

    def _begin_part(self) -> None:
        lines, self._headers = bytes(self._headers).split(b"\n"), bytearray()
        named = (line for line in lines if line.lower().startswith(b"content-disposition"))
        settings = parse_options_header(next(named, b""))[1]
        name = settings.get(b"name", b"")[:80].decode(errors="replace")
        if name not in (known := [*self._files, *self._texts]):
            raise InputError(Problem(name, f"is no field of this route. {suggest(name, known)}"))
        if any(part.name == name for part in self._parts):
            raise InputError(Problem(name, "is given twice. Send one request for each edit."))
        self._parts.append(_Part(name, bool(settings.get(b"filename")), bytearray()))

    def _add_to_part(self, data: bytes, start: int, end: int) -> None:
        part = self._parts[-1]
        part.content += data[start:end]
        limit = MAX_FILE_BYTES if part.name in self._files else MAX_TEXT_BYTES
        if len(part.content) > limit:
            raise _too_large(part.name, "has", limit)

    def _value(self, part: _Part) -> Encoded | str:
        if part.name in self._texts:
            try:
                return part.content.decode()
            except UnicodeDecodeError:
                raise InputError(Problem(part.name, "is not text in UTF-8.")) from None
        if not part.is_upload and part.content.isascii():
            fix = f"Upload the picture itself, as in curl -F {part.name}=@picture.png."
            raise InputError(Problem(part.name, f"is text, and no path or URL is opened. {fix}"))
        return Encoded(bytes(part.content), part.name)


def _too_large(field: str, verb: str, limit: int) -> Refusal:
    return Refusal(413, field, f"{verb} over {limit:,} bytes, which is the limit.")
