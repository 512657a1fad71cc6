"""The service's routes, limits and queue."""

import io
import json
import logging
import signal
import socket
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

import editgauge
from editgauge.images.files import encode_png
from editgauge.metrics.standard.similarity import psnr
from tests.fakes import box_mask, picture, save
from tests.service.running import in_process, own_process, uploads, wait_until

pytestmark = pytest.mark.slow

SOURCE, MASK = picture(0), box_mask()
TASK = {"source": SOURCE, "mask": MASK}


def edit(number=1):
    return np.where(MASK[..., None], picture(number), SOURCE + np.uint8(number))


def post(service, route="/v1/inspect", data=None, headers=None, **pictures):
    given = {"output": edit(), **TASK} | pictures
    files = uploads(**{name: value for name, value in given.items() if value is not None})
    return service.client.post(route, files=files, data=data, headers=headers)


def raw_request(service, **pictures):
    request = service.client.build_request("POST", "/v1/inspect", files=uploads(**TASK | pictures))
    lines = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    return f"POST /v1/inspect HTTP/1.1\r\n{lines}\r\n".encode() + request.read()


def samples(service):
    families = text_string_to_metric_families(service.client.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def in_hand(service):
    return samples(service)[("editgauge_requests_in_hand",)]


@pytest.fixture(scope="module")
def pixels():
    with in_process("pixels") as service:
        yield service


def test_it_answers_what_inspect_prints(backbone, cli, tmp_path, caplog):
    caplog.set_level(logging.INFO, "editgauge.service")
    pictures = {"output": SOURCE, **TASK, "reference": picture(9, 48, 48)}
    files = {name: save(tmp_path / f"{name}.png", image) for name, image in pictures.items()}
    flags = [word for name in [*files][1:] for word in (f"--{name}", files[name])]
    flags += ["--label", "secret oak", "--protocol", "material", "--json", "--maps"]
    printed = json.loads(cli("inspect", files["output"], *flags).out)
    with in_process("material") as service:
        words = {"label": "secret oak", "instruction": ""}
        ahead = post(service, "/v1/prepare", words, **pictures | {"output": None})
        backbone.seen.clear()
        answer = post(service, data=words | {"maps": "true"}, **pictures)
        counted, described = samples(service), service.client.get("/openapi.json").json()
    assert (ahead.status_code, answer.json(), printed["accepted"]) == (200, printed, False)
    assert not backbone.seen  # The output is the source, so no pass at all was left.
    assert counted["editgauge_faults_total", "surface_coverage"] == 1
    assert counted["editgauge_requests_total", "/v1/inspect", "200"] == 1
    assert described["components"]["schemas"]["Result"]["properties"].keys() == printed.keys()
    [line] = [text for text in caplog.messages if text.startswith("POST /v1/inspect")]
    assert (" 200 " in line, " rejected " in line, "secret" in caplog.text) == (True, True, False)


def huge_frame():
    Image.new("1", (6000, 5000)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("changes", "status", "field", "words"),
    [
        ({"output": None}, 400, "output", "is missing"),
        ({"source": None}, 400, "source", "is missing"),
        ({"output": b""}, 400, "output", "empty file"),
        ({"source": b"no picture"}, 400, "source", "not an image"),
        ({"output": encode_png(edit())[:900]}, 400, "output", "cut short"),
        ({"mask": MASK.T}, 400, "mask", "aspect ratio"),
        ({"mask": picture(3)}, 400, "mask", "photo"),
        ({"refrence": SOURCE}, 400, "refrence", "Did you mean 'reference'"),
        ({"output": None, "data": {"output": "edit.png"}}, 400, "output", "no path or URL"),
        ({"data": {"label": ["oak", "ash"]}}, 400, "label", "twice"),
        ({"data": {"label": b"\xff"}}, 400, "label", "UTF-8"),
        ({"data": {"maps": "perhaps"}}, 400, "maps", "true or false"),
        ({"data": {"instruction": "x" * 5000}}, 413, "instruction", "4,096 bytes"),
        ({"reference": bytes(40 * 2**20)}, 413, "reference", "33,554,432 bytes"),
        ({"output": huge_frame()}, 413, "output", "6000x5000"),
        ({"headers": {"Content-Type": "application/json"}}, 415, "Content-Type", "multipart"),
        ({"headers": {"Host": "shop.example"}}, 403, "Host", "token"),
        ({"headers": {"Origin": "https://shop.example"}}, 403, "Origin", "another site"),
        ({"route": "/v2/inspect"}, 404, None, "openapi.json"),
    ],
    ids=lambda value: "" if isinstance(value, dict) else None,
)
def test_bad_input_is_named_without_waiting_for_the_networks(pixels, changes, status, field, words):
    pixels.batches.clear()
    answer = post(pixels, **changes)
    [problem] = answer.json()["problems"]
    assert (answer.status_code, problem["field"], pixels.batches) == (status, field, [])
    assert words in problem["message"]
    assert post(pixels).status_code == 200


def test_a_body_that_is_too_large_malformed_or_stalled_is_not_waited_for(pixels, monkeypatch):
    monkeypatch.setattr("editgauge.service.forms.UPLOAD_SECONDS", 0.2)
    whole = raw_request(pixels, output=edit())
    endless = whole.replace(b"-length: ", b"-length: 99999")
    malformed = whole.replace(b"boundary=", b"boundary=other")
    for request, status in (whole, 408), (endless, 413), (malformed, 400):
        with socket.create_connection(("127.0.0.1", pixels.port), timeout=30) as caller:
            caller.sendall(request[:-100])
            assert caller.recv(12) == b"HTTP/1.1 %d" % status


def test_heic_without_its_extra_is_the_callers_to_mend(pixels, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    answer = post(pixels, source=b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    assert (answer.status_code, answer.json()["problems"][0]["field"]) == (415, "source")


def test_no_upload_reaches_the_disk(pixels, monkeypatch, private_cache):
    noise = np.random.default_rng(0).integers(0, 256, (900, 1200, 3), np.uint8)
    post(pixels, output=noise[:90, :120])  # Numba tries out its own folder when it first loads.
    monkeypatch.setattr(tempfile, "_get_candidate_names", None)
    monkeypatch.setattr(tempfile, "TemporaryFile", None)
    assert post(pixels, output=noise).status_code == 200
    assert not [*private_cache.iterdir()]


def test_waiting_requests_share_a_batch_and_the_next_is_told_to_retry():
    expected = editgauge.Scorer("pixels").batch([edit(n) for n in range(1, 5)], **TASK)
    with in_process("pixels", queue=4) as service, ThreadPoolExecutor(4) as callers:
        service.gate.clear()
        answers = [callers.submit(post, service, output=edit(1))]
        wait_until(lambda: service.batches)
        answers += [callers.submit(post, service, output=edit(n)) for n in (2, 3, 4)]
        wait_until(lambda: len(service.worker._waiting) == 3)
        refused = post(service)
        service.gate.set()
        assert [each.result().json() for each in answers] == [one.as_json() for one in expected]
        assert (refused.status_code, int(refused.headers["Retry-After"]) > 0) == (503, True)
        assert (post(service).status_code, service.batches) == (200, [1, 3, 1])


def test_pictures_in_hand_are_bounded_by_their_memory(monkeypatch):
    monkeypatch.setattr("editgauge.service.worker._MAX_BYTES", 90_000)
    with in_process("pixels") as service, ThreadPoolExecutor() as callers:
        service.gate.clear()
        first = callers.submit(post, service)
        wait_until(lambda: service.batches)
        assert post(service).status_code == 503
        service.gate.set()
        assert first.result().status_code == 200


def test_the_work_of_a_caller_that_hangs_up_is_dropped():
    with in_process("pixels") as service, ThreadPoolExecutor() as callers:
        service.gate.clear()
        first = callers.submit(post, service)
        wait_until(lambda: service.batches)
        for end in (None, -100):
            with socket.create_connection(("127.0.0.1", service.port)) as caller:
                caller.sendall(raw_request(service, output=edit(2))[:end])
                wait_until(lambda: in_hand(service) == 2)
            wait_until(lambda: in_hand(service) == 1)
        service.gate.set()
        assert (first.result().status_code, post(service).status_code) == (200, 200)
        assert service.batches == [1, 1]
        assert samples(service)["editgauge_requests_total", "/v1/inspect", "499"] == 2


def test_an_edit_that_breaks_a_metric_fails_alone(monkeypatch):
    def fragile(source, output, where):
        assert not np.array_equal(output, edit(3))
        return psnr(source, output, where)

    monkeypatch.setattr("editgauge.metrics.standard.pixels.psnr", fragile)
    with in_process("pixels") as service, ThreadPoolExecutor() as callers:
        service.gate.clear()
        answers = [callers.submit(post, service)]
        wait_until(lambda: service.batches)
        answers += [callers.submit(post, service, output=edit(n)) for n in (2, 3)]
        wait_until(lambda: len(service.worker._waiting) == 2)
        service.gate.set()
        assert [each.result().status_code for each in answers] == [200, 200, 500]


def test_it_is_not_ready_until_it_is_warm():
    warm = threading.Event()
    with in_process("pixels", warm=warm.wait) as service:
        early = service.client.get("/health"), post(service)
        warm.set()
        assert [answer.status_code for answer in early] == [503, 503]
        wait_until(lambda: service.client.get("/health").json()["status"] == "ready")


def test_a_token_guards_all_but_health_and_the_page(cli):
    refused = cli("serve", "--protocol", "pixels", "--host", "0.0.0.0")
    assert (refused.status, "need a token" in refused.err) == (2, True)
    with in_process("pixels", token="sesame") as service:
        for given, status in (None, 401), ("Bearer sesam", 401), ("Bearer sesame", 200):
            headers = {"Host": "shop.example"} | ({"Authorization": given} if given else {})
            assert post(service, headers=headers).status_code == status
            assert service.client.get("/metrics", headers=headers).status_code == status
        assert service.client.get("/health").is_success


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_at_sigterm_it_finishes_the_request_in_hand():
    with own_process("--protocol", "pixels") as (process, client):
        service = SimpleNamespace(client=client)
        request = raw_request(service, output=edit())
        with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=60) as caller:
            caller.sendall(request[:-100])
            wait_until(lambda: in_hand(service) == 1)
            process.send_signal(signal.SIGTERM)
            wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", client.base_url.port)))
            caller.sendall(request[-100:])
            assert caller.recv(12) == b"HTTP/1.1 200"
        assert process.wait(60) == 0
