"""A client for any OpenAI-compatible chat endpoint."""

import time
from collections.abc import Sequence

import httpx2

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

_ATTEMPTS = 5
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 120.0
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
        wait = 0.0
        for attempt in range(_ATTEMPTS):
            time.sleep(wait)
            wait = _FIRST_WAIT * 2**attempt
            try:
                response = self._http.post(self._url, json=body)
            except httpx2.HTTPError as error:
                cause = without_key(str(error), self._key) or type(error).__name__
                continue
            status, text = response.status_code, without_key(response.text, self._key)
            if response.is_success:
                return without_key(_content(response), self._key)
            cause = f"HTTP {status}: {' '.join(text.split())[:200]}"
            if status in ABOUT_THE_REQUEST:
                raise Unanswered(cause)
            if "insufficient_quota" in text or not is_transient(status):
                break
            if (asked := retry_after(response.headers)) is not None:
                wait = min(asked, _LONGEST_WAIT)
        raise ResourceError(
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
