"""editgauge's end of the worker protocol: one JSON object a line, on stdin and stdout."""

import json
import re
import time
from contextlib import suppress
from queue import Empty, SimpleQueue
from subprocess import Popen, TimeoutExpired
from threading import Thread
from typing import Any

from editgauge.core.errors import InputError
from editgauge.editors.own.children import describe_exit
from editgauge.editors.workers.serve import MARK, VERSION

Message = dict[str, Any]

_POLL_SECONDS = 0.05
_SECONDS_TO_EXIT = 5


class NoAnswer(Exception):
    """The worker died or hung. The text says which, as the end of a sentence."""


class Channel:
    """Messages to and from one process. Threads do the I/O, so that any wait can time out."""

    def __init__(self, child: Popen[bytes]) -> None:
        self._child = child
        self._outgoing: SimpleQueue[bytes | None] = SimpleQueue()
        self._incoming: SimpleQueue[Message] = SimpleQueue()
        self._reader = Thread(target=self._read, daemon=True)
        self._reader.start()
        Thread(target=self._write, daemon=True).start()

    def is_open(self) -> bool:
        """Say whether the process is still running."""
        return self._child.poll() is None

    def ask(self, message: Message, timeout: float) -> Message:
        """Send a message, and return the answer without the protocol's mark."""
        self._outgoing.put(f"{json.dumps({MARK: VERSION} | message)}\n".encode())
        deadline = time.monotonic() + timeout
        while time.monotonic() < deadline:
            status = self._child.poll()
            if status is not None:
                self._reader.join(1)  # Its final output may still be in the pipe.
            try:
                answer = self._incoming.get(timeout=_POLL_SECONDS)
            except Empty:
                if status is not None:
                    raise NoAnswer(describe_exit(status)) from None
                continue
            if (version := answer.pop(MARK)) != VERSION:
                raise InputError(
                    f"The worker speaks version {version!r} of the protocol, but this editgauge "
                    f"speaks {VERSION}. Update whichever is older."
                )
            # A worker may also log the request, or answer an earlier one twice.
            if answer["type"] != message["type"] and answer.pop("id", None) == message.get("id"):
                return answer
        raise NoAnswer(f"gave no answer in {timeout:g} s. If it is only slow, raise its timeouts.")

    def close(self, *, patient: bool) -> None:
        """Close its stdin, which asks it to exit, and if `patient` give it time to."""
        self._outgoing.put(None)
        with suppress(TimeoutExpired):
            self._child.wait(_SECONDS_TO_EXIT if patient else 0)

    def _write(self) -> None:
        assert self._child.stdin
        with suppress(OSError), self._child.stdin as stream:
            while line := self._outgoing.get():
                stream.write(line)
                stream.flush()

    def _read(self) -> None:
        assert self._child.stdout
        with self._child.stdout as stream:
            for line in stream:
                if message := _message_in(line.decode(errors="replace")):
                    self._incoming.put(message)


def _message_in(line: str) -> Message | None:
    """Find a message, even behind a library's unfinished line. All else is ignored."""
    if f'"{MARK}"' in line:
        for brace in re.finditer(r"\{", line):
            with suppress(ValueError, RecursionError):
                found: Message = json.JSONDecoder().raw_decode(line, brace.start())[0]
                if MARK in found and "type" in found:
                    return found
    return None
