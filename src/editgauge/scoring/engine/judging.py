"""Putting outputs to the `judge` metric's model."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from editgauge.backends.backbones.devices import resolve_device
from editgauge.backends.backbones.hub import Weights, fetch
from editgauge.backends.clients.asking import Asker, Capped, Response
from editgauge.backends.clients.messages import Part, Reply
from editgauge.core.cache.store import Cache
from editgauge.core.digests import digest_data
from editgauge.core.errors import InputError, ResourceError
from editgauge.metrics.base import Case, Reading
from editgauge.metrics.flags.panels import result_panel
from editgauge.metrics.judge.grades import FORM, read_reply, unjudged
from editgauge.metrics.judge.metric import URL_VARIABLE, Judge, digest_folder
from editgauge.metrics.scene import Scene
from editgauge.scoring.engine.jobs import Outcome

if TYPE_CHECKING:
    from editgauge.backends.backbones.vision_language import LocalChat


class Judging:
    """Turns outputs into a judge's questions, and its replies into readings."""

    def __init__(self, judge: Judge, cache: Cache, device: str) -> None:
        self._judge = judge
        model = _full_name(judge, cache)
        if judge.local:
            chat: Any = _InProcess(judge, model, device)
        elif judge.base_url:
            from editgauge.backends.clients.chat import ChatClient

            chat = ChatClient(judge.base_url, model, FORM)
        else:
            raise InputError(
                f"The judge {judge.recorded.model} is served, and no file says where. Set "
                f"{URL_VARIABLE} to its endpoint."
            )
        self._chat = chat
        self.asker = Asker(chat, cache, max_calls=judge.max_calls, concurrency=judge.concurrency)

    def load(self) -> None:
        """Load a judge that runs in this process, before its first question would."""
        if isinstance(self._chat, _InProcess):
            self._chat.model  # noqa: B018

    def key(self, outcome: Outcome[Any]) -> str:
        """Return what tells the question about an output from others."""
        job = outcome.job
        content = outcome.digest or getattr(job.output, "name", None)
        return digest_data(self._judge.digest, job.task.digest, content, job.answers_for_reference)

    def known(self, outcome: Outcome[Any]) -> Reading | None:
        """Return the judge's reading, if it takes no call."""
        if not outcome.job.is_judged:
            return unjudged("anchors are not put to the judge")
        if not outcome.job.task.source:
            return unjudged("the task has no source")
        reply = self.asker.known(self.key(outcome))
        return None if reply is None else read_reply(reply)

    def ask(self, outcome: Outcome[Any]) -> Callable[[], Reading]:
        """Start a call, and return what waits for its reading."""
        if known := self.known(outcome):
            return lambda: known
        response = self.asker.start(self.key(outcome), partial(self._message, outcome))
        return lambda: _reading(response())

    def _message(self, outcome: Outcome[Any]) -> list[Part]:
        job, scene = outcome.job, Scene(outcome.job.task)
        case = Case.of(scene, result_panel(outcome.picture(scene), scene)[0])
        return self._judge.message(case, saw_reference=job.answers_for_reference)


def _reading(response: Response) -> Reading:
    if isinstance(response, Reply):
        return read_reply(response)
    is_capped = isinstance(response, Capped)
    return unjudged(str(response) if is_capped else f"the judge did not answer: {response}")


def _full_name(judge: Judge, cache: Cache) -> str:
    """Return the model's name or path. Records hold no path, so this machine's cache keeps it."""
    key = digest_data("judge", vars(judge.recorded))
    folder = judge.folder
    if folder or judge.model != judge.recorded.model:
        cache.put_json(key, name := str(folder.resolve()) if folder else judge.model)
        return name
    return cache.get_json(key) or judge.model


class _InProcess:
    """A `Chat` whose model is loaded for the first question that no cache answers."""

    in_process, address = True, ""

    def __init__(self, judge: Judge, model: str, device: str) -> None:
        self.name = judge.recorded.model
        self._judge, self._model, self._device = judge, model, device

    def notice(self) -> str:
        return ""

    def loaded(self) -> None:
        """Nothing: the judge's digest covers its weights."""

    def stop(self) -> None:
        """Nothing runs on another thread."""

    def renewed(self) -> Self:
        return self

    def ask(self, parts: Sequence[Part]) -> Reply:
        return self.model.ask(parts, choices=FORM.choices)._replace(model=self.name)

    @cached_property
    def model(self) -> "LocalChat":
        from editgauge.backends.backbones.vision_language import LocalChat

        revision = self._judge.recorded.revision
        if re.fullmatch(r"[0-9a-f]{64}", revision):  # A folder's digest, and no name on the Hub.
            folder = Path(self._model)
            if not (self._judge.folder or (folder.is_dir() and digest_folder(folder) == revision)):
                raise InputError(
                    f"The judge {self.name} is a local folder, of which only the name and a "
                    "digest are recorded. Give the folder's path as the judge's model."
                )
            weights = Weights(self._model, revision)
        else:
            weights = Weights(self._model, self._judge.revision)
            if (folder := fetch(weights, "tokenizer_config.json")).name != revision:
                raise ResourceError(
                    f"{self.name}: {weights.revision} has moved to another commit since the work "
                    "began. Run the command again."
                )
        return LocalChat(folder, weights, resolve_device(self._device))
