"""Putting questions to a model judge: the one pool, cap and cache of all that use one."""

import logging
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from functools import cached_property, partial
from threading import RLock, Thread
from typing import Protocol, TypeVar

from editgauge.backends.clients.messages import Declined, Part, Reply, Unanswered
from editgauge.core.cache.store import Cache
from editgauge.core.digests import digest_data
from editgauge.core.errors import InputError, ResourceError
from editgauge.core.wording import option, quantity

DEFAULT_CAP = 1000

Tag = TypeVar("Tag")
Response = Reply | Unanswered

_VERSION = 2  # Raised when cached replies must not be used.
_FAILURES_AT_START = 3  # With no reply before them, they are not about single questions.
_POLL = 0.2  # On Windows, Ctrl-C does not end a wait that has no timeout.
_log = logging.getLogger(__name__)


class Capped(Unanswered):
    """The question was not asked."""

    def __str__(self) -> str:
        return "the cap on the judge's calls was reached; run it again to go on"


class Chat(Protocol):
    """A model that can be asked: a `ChatClient`, or one in this process."""

    name: str
    address: str
    in_process: bool

    def notice(self) -> str: ...
    def loaded(self) -> str | None: ...
    def ask(self, parts: Sequence[Part]) -> Reply: ...
    def stop(self) -> None: ...
    def renewed(self) -> "Chat": ...


class Asker:
    """One judge's calls. A question is known by a key that covers all that it shows and asks.

    Replies are cached as they come, and an `Unanswered` never is. The threads are daemons that end
    with their work, so Ctrl-C need not wait for a server, and a fork inherits no dead pool.

    Attributes:
        calls: How many questions have been sent. Retries do not count.
        has_answered: A reply, new or stored, shows that the address, key and model are right.
    """

    def __init__(
        self,
        chat: Chat,
        cache: Cache,
        *,
        max_calls: int = DEFAULT_CAP,
        concurrency: int = 4,
        reusable: Callable[[Reply], object] = bool,
    ) -> None:
        """A cached reply that is not `reusable` is asked for again."""
        for name, value, least in (
            (option("max_calls", flag="judge_calls"), max_calls, 0),
            (option("concurrency"), concurrency, 1),
        ):
            if value < least:
                raise InputError(f"{name}: got {value}, but it must be at least {least}.")
        self.name, self.calls, self.has_answered = chat.name, 0, False
        self._cache, self._reusable = cache, reusable
        self._max_calls, self._concurrency = max_calls, concurrency
        self._round, self._failures, self._lock = _Round(chat), 0, RLock()
        self._model: str | None = None

    @cached_property
    def source(self) -> str:
        """A digest of where the replies come from, since a name alone may stand for any model."""
        chat = self._round.chat
        if notice := chat.notice():
            _log.warning("%s", notice)
        key = digest_data(_VERSION, chat.address, chat.name)
        # With a cap of 0 nothing is sent, and a server that is down is taken to be as it was.
        if self._max_calls and (loaded := chat.loaded()) is not None:
            self._cache.put_json(key, digest_data(loaded))
            return digest_data(key, digest_data(loaded))
        return digest_data(key, self._cache.get_json(key))

    @property
    def model(self) -> str:
        """What the server last said had answered, if anything."""
        if self._model is None:
            self._model = self._cache.get_json(digest_data(self.source, "model")) or ""
        return self._model

    def vouches_for(self, model: str) -> bool:
        """Return whether a stored reply by that model may stand beside new ones."""
        if model and self.model and model != self.model:
            return False
        self._model, self.has_answered = self.model or model, True
        return True

    def announce(self, questions: int, *, at_most: bool = False) -> None:
        """Say how many calls lie ahead."""
        cap = self._max_calls
        over = f" Its cap is {cap:,}: run it again for the rest." if questions > cap else ""
        calls = ("at most " if at_most else "") + quantity(questions, "call")
        _log.warning("The judge %s needs %s.%s", self.name, calls, over)

    def known(self, key: str) -> Reply | None:
        """Return the cached reply."""
        with self._lock:
            stored = self._cache.get_json(digest_data(self.source, key))
            reply = None if stored is None else Reply(*stored)
            usable = reply and self._reusable(reply) and self.vouches_for(reply.model)
            return reply if usable else None

    def start(self, key: str, message: Callable[[], Sequence[Part]]) -> Callable[[], Response]:
        """Begin a question, within `asking`, and return what waits for its response.

        A model in this process is asked by the thread that waits: PyTorch's current GPU belongs
        to a thread, and two threads on MPS can abort the process.
        """
        round_ = self._round
        if key not in round_.asked:
            if reply := self.known(key):
                return lambda: reply
            parts = message() if self.calls < self._max_calls else ()
            with self._lock:
                if key not in round_.asked:
                    if self.calls >= self._max_calls or not parts:
                        return Capped
                    self.calls += 1
                    round_.asked[key], round_.queued[key] = Future(), parts
                    if not round_.chat.in_process and round_.threads < self._concurrency:
                        round_.threads += 1
                        Thread(target=self._work, args=(round_,), daemon=True).start()
        return partial(self._wait, round_, key)

    def ask_all(
        self, questions: Iterable[tuple[Tag, str, Callable[[], Sequence[Part]]]]
    ) -> Generator[tuple[Tag, Response]]:
        """Yield each tag with its response, in order. Few messages are held at a time."""
        waiting: deque[tuple[Tag, Callable[[], Response]]] = deque()
        with self.asking():
            for tag, key, message in questions:
                waiting.append((tag, self.start(key, message)))
                if len(waiting) > 4 * self._concurrency:
                    first, response = waiting.popleft()
                    yield first, response()
            yield from ((tag, response()) for tag, response in waiting)

    @contextmanager
    def asking(self) -> Iterator[None]:
        """At the end, drop the questions that have not been sent."""
        if self._round.process != os.getpid():
            self._round, self._lock = _Round(self._round.chat.renewed()), RLock()
        round_, has_failed = self._round, False
        try:
            yield
        except Exception:
            has_failed = True
            raise
        finally:
            with self._lock:
                self.calls -= len(round_.queued)
                while round_.queued:
                    round_.asked[round_.queued.popitem()[0]].cancel()
            under_way = [call for call in round_.asked.values() if not call.done()]
            chat = round_.chat
            if under_way or round_.failure:
                chat.stop()
                chat = chat.renewed()
            self._round = _Round(chat)
            # Those replies are paid for. Only someone who interrupts does not wait for them.
            while has_failed and wait(under_way, _POLL).not_done:
                pass

    def _work(self, round_: "_Round") -> None:
        while True:
            with self._lock:
                if round_.failure or not round_.queued:
                    round_.threads -= 1
                    return
                key = next(iter(round_.queued))
                parts = round_.queued.pop(key)
            self._call(round_, key, parts)

    def _wait(self, round_: "_Round", key: str) -> Response:
        call = round_.asked[key]
        if round_.chat.in_process and key in round_.queued:
            self._call(round_, key, round_.queued.pop(key))
        while not (call.done() or round_.failure):
            wait([call], _POLL)
        if call.done() and (response := call.result()) is not None:
            return response
        assert round_.failure
        raise round_.failure

    def _call(self, round_: "_Round", key: str, parts: Sequence[Part]) -> None:
        response = None
        try:
            response = self._respond(round_.chat, key, parts)
        except Exception as error:
            with self._lock:
                round_.failure = round_.failure or error
            round_.chat.stop()
        finally:
            round_.asked[key].set_result(response)

    def _respond(self, chat: Chat, key: str, parts: Sequence[Part]) -> Response:
        try:
            reply = chat.ask(parts)
        except Unanswered as cause:
            with self._lock:
                self._failures += not isinstance(cause, Declined)
                if not self.has_answered and self._failures >= _FAILURES_AT_START:
                    raise ResourceError(
                        f"{self.name}: the judge has answered no request: {cause}. Check that the "
                        "model takes pictures, and the server's settings."
                    ) from None
            return type(cause)(*cause.args)  # Its traceback would keep the pictures alive.
        with self._lock:
            self._cache.put_json(digest_data(self.source, key), reply)
            before, self._model = self.model, reply.model or self.model
            self._cache.put_json(digest_data(self.source, "model"), self._model)
            if self.has_answered and before not in ("", self._model):
                self.has_answered = False
                raise ResourceError(
                    f"{self.name}: the server says that {reply.model} answers, but earlier replies "
                    f"came from {before}. Serve one model under the name, then run the command "
                    "again: only that model's replies will count."
                )
            self.has_answered = True
        return reply


class _Round:
    """The calls of one `asking`. Threads that outlive it touch nothing of the next."""

    def __init__(self, chat: Chat) -> None:
        self.chat, self.process, self.threads = chat, os.getpid(), 0
        self.asked: dict[str, Future[Response | None]] = {}
        self.queued: dict[str, Sequence[Part]] = {}
        self.failure: Exception | None = None
