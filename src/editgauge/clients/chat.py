"""A client for any OpenAI-compatible chat endpoint."""

from collections.abc import Sequence

import httpx2

from editgauge.clients.retrying import LONGEST_PAUSE, Transient, retrying
from editgauge.clients.services import (
    ABOUT_THE_REQUEST,
    is_plain_url,
    is_transient,
    read_key,
    retry_after,
    without_key,
)
from editgauge.core.errors import InputError, ResourceError
from editgauge.core.wording import option

KEY_VARIABLE = "EDITGAUGE_JUDGE_KEY"
"""Its own variable, so that a key meant for one service is never sent to another."""

_RETRIES = 4
_TIMEOUT = 180.0


class Unanswered(Exception):
    """The service would not answer this one request. Others may still succeed."""


class ChatClient:
    """Holds the connection. `ask` may be called from several threads."""

    def __init__(self, base_url: str, model: str) -> None:
        if not is_plain_url(base_url):
            raise InputError(
                f"{option('base_url')}: expected an address such as http://127.0.0.1:8000/v1, "
                f"with no key in it. A key goes in the environment variable {KEY_VARIABLE}."
            )
        self._url = f"{base_url.rstrip('/')}/chat/completions"
        self._model = model
        self._key = read_key(KEY_VARIABLE)
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self._http = httpx2.Client(headers=headers, timeout=_TIMEOUT)

    def close(self) -> None:
        """Release the connection."""
        self._http.close()

    def ask(self, parts: Sequence[object]) -> str:
        """Return the reply to one message.

        Raises:
            Unanswered: It was refused, or the reply holds no text.
            ResourceError: No request is likely to succeed: a wrong key, address or model, a spent
                quota, or a service that stays down.
        """
        body = {"model": self._model, "messages": [{"role": "user", "content": parts}]}
        try:
            return retrying(_RETRIES)(self._post, body)
        except Transient as failure:
            raise self._stop(str(failure)) from None

    def _post(self, body: object) -> str:
        try:
            response = self._http.post(self._url, json=body)
        except httpx2.HTTPError as error:
            raise Transient(without_key(str(error), self._key) or type(error).__name__) from None
        if response.is_success:
            return without_key(_content(response), self._key)
        status, text = response.status_code, without_key(response.text, self._key)
        cause = f"HTTP {status}: {' '.join(text.split())[:200]}"
        if status in ABOUT_THE_REQUEST:
            raise Unanswered(cause)
        pause = retry_after(response.headers)
        if "insufficient_quota" in text or not is_transient(status) or (pause or 0) > LONGEST_PAUSE:
            raise self._stop(cause)
        raise Transient(cause, pause)

    def _stop(self, cause: str) -> ResourceError:
        return ResourceError(
            f"{self._url}: {cause}. Check the address, the model and {KEY_VARIABLE}, then run the "
            "command again: the answers so far are kept."
        )


def _content(response: httpx2.Response) -> str:
    try:
        content = response.json()["choices"][0]["message"]["content"]
    except (ValueError, LookupError, TypeError):
        content = None
    if not isinstance(content, str):
        raise Unanswered("the reply holds no text")
    return content
