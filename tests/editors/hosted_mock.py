"""A loopback server that answers as OpenAI and Gemini do, and keeps what it is sent."""

import base64
import io
import json
import threading
import time
from dataclasses import dataclass, field
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image

from tests.fakes import picture

KEY = "sk-mock-4f9a1c7e2b8d"


def jpeg(seed):
    encoded = io.BytesIO()
    Image.fromarray(picture(seed, 48, 64)).save(encoded, "JPEG")
    return encoded.getvalue()


RESULT, DRAFT = jpeg(7), jpeg(8)


@dataclass
class Reply:
    """A status of None drops the connection. The reply is held back until `after` is set."""

    status: int | None = 200
    body: object = None
    headers: dict = field(default_factory=dict)
    after: threading.Event | None = None


@dataclass
class Received:
    time: float
    path: str
    key: str
    raw: bytes
    prompt: str
    pictures: list
    mask: Image.Image | None
    options: dict


def error(status, headers=(), /, **fields):
    return Reply(status, {"error": {"message": f"no luck with {KEY}"} | fields}, dict(headers))


def candidate(finish, *parts):
    content = {"content": {"role": "model", "parts": parts}} if parts else {}
    return Reply(
        body={"candidates": [{"finishReason": finish, **content}], "modelVersion": "m-2026"}
    )


def success(maker):
    result, draft = (base64.b64encode(content).decode() for content in (RESULT, DRAFT))
    if maker == "openai":
        body = {"created": 1, "data": [{"b64_json": result}], "model": "m-2026", "quality": "low"}
        return Reply(body=body)
    thought = {"inlineData": {"mimeType": "image/jpeg", "data": draft}, "thought": True}
    final = {"inlineData": {"mimeType": "image/jpeg", "data": result}}
    return candidate("STOP", thought, final, thought, {"text": "Done."})


class MockService(ThreadingHTTPServer):
    """Gives the replies in `script`, in order, and then images."""

    def __init__(self, maker):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.maker, self.script, self.received = maker, [], []
        self.url = f"http://127.0.0.1:{self.server_port}{'/v1' if maker == 'openai' else ''}"
        self.lock, self.release = threading.Lock(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def held(self):
        """Return an image that is not sent until `release` is set."""
        return Reply(body=success(self.maker).body, after=self.release)

    def wait_for(self, requests):
        deadline = time.monotonic() + 120
        while len(self.received) < requests:
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def close(self):
        self.release.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, raw = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        read = self._read_openai if server.maker == "openai" else self._read_gemini
        with server.lock:
            server.received.append(Received(time.monotonic(), self.path, raw=raw, **read(raw)))
            reply = server.script.pop(0) if server.script else success(server.maker)
        if reply.after:
            reply.after.wait()
        if reply.status is None:
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(body)} | reply.headers
        try:
            self.send_response_only(reply.status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:  # The client's timeout came first.
            pass

    def _read_openai(self, raw):
        form = message_from_bytes(
            f"Content-Type: {self.headers['Content-Type']}\n\n".encode() + raw
        )
        files, options = {"image[]": [], "mask": []}, {}
        for part in form.get_payload():
            name = part.get_param("name", header="content-disposition")
            if part.get_content_type() == "image/png":
                files[name].append(Image.open(io.BytesIO(part.get_payload(decode=True))))
            else:
                options[name] = part.get_payload(decode=True).decode()
        return {
            "key": self.headers["Authorization"].removeprefix("Bearer "),
            "prompt": options.pop("prompt").replace("\r\n", "\n"),
            "pictures": files["image[]"],
            "mask": next(iter(files["mask"]), None),
            "options": options,
        }

    def _read_gemini(self, raw):
        body = json.loads(raw)
        text, *images = body["contents"][0]["parts"]
        files = [base64.urlsafe_b64decode(part["inlineData"]["data"]) for part in images]
        pictures = [Image.open(io.BytesIO(content)) for content in files]
        return {
            "key": self.headers["x-goog-api-key"],
            "prompt": text["text"],
            "pictures": pictures[:1] + pictures[2:],
            "mask": pictures[1] if len(pictures) > 1 else None,
            "options": body["generationConfig"],
        }
