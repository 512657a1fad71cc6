"""The service on loopback: in this process, where a test can hold its worker, or in its own."""

import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import httpx2
import uvicorn

from editgauge.core.listening import address_of, listen
from editgauge.images.files import encode_png
from editgauge.metrics.protocols.files import load_protocol
from editgauge.scoring.engine.inspector import Inspector
from editgauge.service.app import make_app
from editgauge.service.worker import Worker


def uploads(**pictures):
    return {
        name: ("picture.png", given if isinstance(given, bytes) else encode_png(given))
        for name, given in pictures.items()
    }


def wait_until(holds, seconds=120):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def in_process(protocol, *, token=None, queue=32, warm=None):
    """Its worker scores only while `gate` is set, and notes each batch's size in `batches`."""
    inspector = Inspector(load_protocol(protocol))
    service = SimpleNamespace(gate=threading.Event(), batches=[], inspector=inspector)
    service.gate.set()
    score = inspector.outcomes

    def gated(jobs):
        service.batches.append(len(jobs))
        assert service.gate.wait(60)
        return score(jobs)

    inspector.warm, inspector.outcomes = warm or (lambda: None), gated
    worker = Worker(inspector, max_requests=queue, max_batch=16)
    service.worker = worker
    config = uvicorn.Config(make_app(worker, token), log_config=None, lifespan="off")
    server = uvicorn.Server(config)
    with listen("127.0.0.1", 0) as listener, worker.running(lambda: None):
        service.port, service.url = listener.getsockname()[1], address_of("127.0.0.1", listener)
        (thread := threading.Thread(target=server.run, args=([listener],), daemon=True)).start()
        with httpx2.Client(base_url=service.url, timeout=120, trust_env=False) as service.client:
            try:
                wait_until(lambda: server.started and (warm or worker.is_ready))
                yield service
            finally:
                service.gate.set()
                server.should_exit = True
        thread.join()


@contextmanager
def own_process(*arguments, **options):
    """Yield the command's process and a client, once it says that it is ready."""
    command = [sys.executable, "-m", "editgauge", "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            address = process.stdout.readline().strip()
            with httpx2.Client(base_url=address, timeout=600, trust_env=False) as client:
                wait_until(lambda: client.get("/health").is_success or time.sleep(0.2))
                yield process, client
        finally:
            process.kill()
