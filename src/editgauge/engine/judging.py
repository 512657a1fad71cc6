"""Putting outputs to a model judge: each at most once, and no more of them than its cap."""

from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from threading import Lock
from typing import TYPE_CHECKING, Any

from editgauge.backbones.devices import resolve_device
from editgauge.backbones.hub import Weights
from editgauge.cache.store import Cache
from editgauge.clients.messages import Part, Reply
from editgauge.core.digests import digest_data
from editgauge.core.errors import InputError
from editgauge.engine.jobs import Outcome
from editgauge.metrics.base import Case, Reading
from editgauge.metrics.judge.metric import GRADES, URL_VARIABLE, Judge, read_reply, unjudged

if TYPE_CHECKING:
    from editgauge.backbones.vision_language import LocalChat
    from editgauge.clients.chat import ChatClient

CAPPED = "the cap on the judge's calls was reached; run it again to go on"


class Judging:
    """One judge's calls. Replies are cached as they come, unreadable ones too."""

    def __init__(self, judge: Judge, cache: Cache, device: str) -> None:
        self._judge, self._cache, self._device = judge, cache, device
        self._chat: ChatClient | LocalChat | None = None
        self._pool = ThreadPoolExecutor(1 if judge.local else judge.concurrency)
        self._asked: dict[str, Future[Reading]] = {}
        self._calls = 0
        self._failure: BaseException | None = None
        self._lock, self._loading = Lock(), Lock()

    def key(self, outcome: Outcome[Any]) -> str:
        """Return where the reply about an output is kept."""
        job = outcome.job
        content = outcome.digest or getattr(job.output, "name", None)
        return digest_data(self._judge.digest, job.task.digest, content, job.answers_for_reference)

    def known(self, outcome: Outcome[Any]) -> Reading | None:
        """Return the judge's reading, if it takes no call."""
        if not outcome.job.is_judged:
            return unjudged("anchors are not put to the judge")
        stored = self._cache.get_json(self.key(outcome))
        return None if stored is None else read_reply(Reply(*stored))

    def ask(self, outcome: Outcome[Any], case: Case) -> Callable[[], Reading]:
        """Start a call, and return what waits for its reading."""
        key = self.key(outcome)
        if known := self.known(outcome):
            return lambda: known
        if not case.scene.task.source:
            return lambda: unjudged("the task has no source")
        message = self._judge.message(case, saw_reference=outcome.job.answers_for_reference)
        with self._lock:
            if key not in self._asked:
                if self._calls >= self._judge.max_calls:
                    return lambda: unjudged(CAPPED)
                self._calls += 1
                self._asked[key] = self._pool.submit(self._call, key, message)
            return self._asked[key].result

    def settle(self) -> None:
        """Drop the calls that have not begun, and keep the replies of those that have."""
        with self._lock:
            asked, self._asked = list(self._asked.values()), {}
            self._calls -= sum(call.cancel() for call in asked)
        for call in asked:
            with suppress(CancelledError):
                call.exception()
        self._failure = None

    def _call(self, key: str, message: list[Part]) -> Reading:
        from editgauge.clients.chat import Unanswered

        if self._failure:
            raise self._failure
        try:
            reply = self._connected().ask(message, choices=GRADES)
        except Unanswered as error:
            return unjudged(f"the judge did not answer: {error}")
        except BaseException as error:
            self._failure = error
            raise
        self._cache.put_json(key, reply)
        return read_reply(reply)

    def _connected(self) -> "ChatClient | LocalChat":
        judge = self._judge
        with self._loading:
            if self._chat is not None:
                return self._chat
            if judge.local:
                from editgauge.backbones.vision_language import LocalChat

                weights = Weights(judge.model, judge.revision)
                self._chat = LocalChat(weights, resolve_device(self._device))
            elif judge.base_url:
                from editgauge.clients.chat import ChatClient

                self._chat = ChatClient(judge.base_url, judge.model)
            else:
                raise InputError(
                    f"The judge {judge.model} is served, and the cache lacks some of its answers. "
                    f"Set {URL_VARIABLE} to its endpoint."
                )
            return self._chat
