"""A real server in another process, on loopback, and simulated raters who use its links."""

import http.client
import json
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit


@contextmanager
def served(folder, port=0):
    """Yield the process and its links."""
    command = [sys.executable, "-m", "editgauge", "study", "serve", str(folder), "--json"]
    with subprocess.Popen([*command, "--port", str(port)], stdout=subprocess.PIPE) as process:
        try:
            yield process, json.loads(process.stdout.readline())
        finally:
            process.kill()


class SimulatedRater:
    """Makes the page's requests on one connection, and notes what the server acknowledged."""

    def __init__(self, link):
        address = urlsplit(link)
        self.connection = http.client.HTTPConnection(address.hostname, address.port, timeout=30)
        self.path = address.path
        self.acknowledged = {}
        self.times = {}

    def request(self, route, body=None):
        start = time.perf_counter()
        payload = body and json.dumps(body).encode()
        self.connection.request("POST" if body else "GET", f"{self.path}/{route}", payload)
        reply = self.connection.getresponse()
        content = reply.read()
        self.times.setdefault(route.partition("/")[0], []).append(time.perf_counter() - start)
        assert reply.status == 200, (reply.status, content)
        return content

    def vote_to_the_end(self, *, submits=1, pictures=False, think=lambda: 0):
        """Stop early if the server goes away."""
        try:
            state = json.loads(self.request("state"))
            while state["items"]:
                item, revision = state["items"][0], state["revision"]
                for name in (item["inputs"] + item["outputs"]) if pictures else ():
                    self.request(f"pictures/{item['key']}/{name}")
                time.sleep(think())
                answer = ("a", "tie", "b")[int(item["key"], 16) % 3]
                body = {"revision": revision, "key": item["key"], "answer": answer, "seconds": 2}
                for _ in range(submits):
                    state = json.loads(self.request("answer", body))
                    self.acknowledged[revision + 1] = answer
        except (ConnectionError, http.client.HTTPException):
            pass
        finally:
            self.connection.close()


def stored_answers(study):
    """Return each rater's answers by position, having checked that none is there twice."""
    history = study.history()
    assert not history.duplicated(["rater", "position"]).any()
    return {
        rater: dict(zip(own["position"], own["answer"], strict=True))
        for rater, own in history.groupby("rater")
    }
