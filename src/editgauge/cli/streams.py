"""Standard streams that cannot change a command's exit status."""

import errno
import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, TextIO, cast

from editgauge.core.wording import harmless


class _Forgiving:
    """Drops what is written after the reader has gone, as with `| head`.

    Left alone, Typer and Rich exit with status 1 there, which means a regression.
    """

    def __init__(self, stream: TextIO) -> None:
        self._stream, self.has_written = stream, False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._unless_closed():
            self._stream.write(text)
        self.has_written |= bool(text)
        return len(text)

    def flush(self) -> None:
        with self._unless_closed():
            self._stream.flush()

    @contextmanager
    def _unless_closed(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in (
                errno.EPIPE,
                errno.EINVAL,
            ):  # The second is Windows' word for it.
                raise
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


@contextmanager
def forgiving_streams() -> Iterator[None]:
    """Outlive a closed pipe, and print any name: as UTF-8 to a file, or escaped on a terminal."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    out, err = (cast(TextIO, _Forgiving(stream)) for stream in (sys.stdout, sys.stderr))
    with redirect_stdout(out), redirect_stderr(err):
        yield


def say(text: str, *, to: TextIO | None = None) -> None:
    """Print text that may hold users' names, with what could command a terminal spelt out."""
    print(harmless(text), file=to)


class HarmlessFormatter(logging.Formatter):
    """Does the same for what is logged."""

    def format(self, record: logging.LogRecord) -> str:
        return harmless(super().format(record))
