"""The routes, called in this process."""

import io
from contextlib import contextmanager

import pytest
from PIL import Image
from starlette.testclient import TestClient

from editgauge import InputError
from editgauge.study.folder import open_study
from editgauge.study.store import Store
from editgauge.study.web.app import make_app
from editgauge.study.web.collector import VoteCollector
from tests.study.studies import SYSTEMS, edit_protocol, make_study


@contextmanager
def connected(study):
    with (
        Store(study.path) as store,
        TestClient(make_app(collector := VoteCollector(study, store))) as client,
    ):
        client.link = {rater: f"/r/{token}" for rater, token in collector.tokens.items()}
        client.link["organiser"] = f"/o/{collector.organiser_token}"
        yield client


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path)


@pytest.fixture
def client(study):
    with connected(study) as client:
        yield client


def state(client, rater="r01"):
    return client.get(f"{client.link[rater]}/state").json()


def answer(client, seen, given="a", rater="r01", **changes):
    body = {"revision": seen["revision"], "key": seen["items"][0]["key"], "answer": given}
    return client.post(f"{client.link[rater]}/answer", json=body | {"seconds": 2} | changes)


def undo(client, seen):
    body = {"revision": seen["revision"], "key": seen["undo"]}
    return client.post(f"{client.link['r01']}/undo", json=body)


def test_nothing_a_rater_receives_tells_systems_or_checks_apart(client):
    link, seen = client.link["r01"], state(client)
    replies, keys, shapes = [client.get(link)], [], set()
    while seen["items"]:
        item = seen["items"][0]
        keys.append(item["key"])
        shapes.add(str(item | {"key": len(item["key"])}))
        a, b = (client.get(f"{link}/pictures/{item['key']}/{side}") for side in "ab")
        assert a.headers == b.headers
        assert a.content != b.content
        first, second = (Image.open(io.BytesIO(reply.content)) for reply in (a, b))
        assert (first.size, first.quantization) == (second.size, second.quantization)
        assert all(key.startswith("jfif") for key in first.info)
        replies += [a, b, answer(client, seen)]
        seen = replies[-1].json()
    assert len(set(keys)) == len(keys) == seen["total"]
    assert len(shapes) == 1
    received = b"".join(reply.content + str(reply.headers).encode() for reply in replies)
    for word in (*SYSTEMS, "check", "repeat", "wrecked", "expected"):
        assert word.encode() not in received


def test_a_rater_reaches_only_their_own_items(client):
    theirs = state(client, "r02")
    assert answer(client, theirs).status_code == 409
    own_key = state(client)["items"][0]["key"]
    for path in (
        f"{client.link['r01']}/pictures/{theirs['items'][0]['key']}/a",
        f"{client.link['r01']}/pictures/{own_key}/alpha",
        client.link["r01"].replace("/r/", "/o/"),
        client.link["r01"][:-1],
        "/o/é",
    ):
        assert client.get(path).status_code == 404


def test_a_double_submit_counts_once_and_a_stale_tab_is_brought_up_to_date(client, study):
    seen = state(client)
    assert [answer(client, seen).status_code for _ in range(2)] == [200, 200]
    stale = answer(client, seen, "b")
    assert (stale.status_code, stale.json()["done"]) == (409, 1)
    assert study.history()["answer"].tolist() == ["a"]


def test_an_undo_counts_once_and_a_late_copy_does_not_bring_the_answer_back(client, study):
    first = answer(client, state(client)).json()
    second = answer(client, first, "b").json()
    assert [undo(client, second).json()["done"] for _ in range(2)] == [1, 1]
    assert answer(client, first, "b").json()["done"] == 1
    assert study.votes().table["winner"].tolist() == ["a"]
    answer(client, state(client), "tie")
    assert study.votes().table["winner"].tolist() == ["a", "tie"]
    assert study.history()["action"].tolist() == ["answer", "answer", "undo", "answer"]


def test_bad_requests_are_refused_and_freeze_nothing(client, study):
    seen = state(client)
    for changes, status in (
        ({"answer": "pass"}, 422),
        ({"seconds": -1}, 422),
        ({"revision": 2**70}, 422),
        ({"key": "x" * 5000}, 413),
        ({"key": seen["items"][1]["key"]}, 409),
    ):
        assert answer(client, seen, **changes).status_code == status
    assert client.post(f"{client.link['r01']}/answer", content=b"\xff{").status_code == 422
    edit_protocol(study.path, question="Still open?")
    assert open_study(study.path).history().empty


def test_the_assignment_follows_the_protocol_as_it_stands_at_the_first_vote(client, study):
    before = state(client)
    edit_protocol(study.path, question="")
    assert answer(client, before).status_code == 503
    edit_protocol(study.path, question="Which?", raters={"items_each": 4})
    reply = answer(client, before)
    assert (reply.status_code, reply.json()["total"]) == (409, before["total"] - 4)
    assert answer(client, reply.json()).status_code == 200

    edit_protocol(study.path, question="Changed?")
    assert state(client)["rules"]["question"] == "Which?"
    with pytest.raises(InputError, match="since the first vote"):
        open_study(study.path)


def test_a_picture_changed_under_the_server_is_not_shown(client, study):
    key = state(client)["items"][0]["key"]
    for file in (study.path / "pictures").iterdir():
        file.write_bytes(file.read_bytes() + b"\0")
    reply = client.get(f"{client.link['r01']}/pictures/{key}/a")
    assert reply.status_code == 503
    assert str(study.path) not in reply.text


def test_the_organiser_sees_progress_and_text_stays_text(client, study):
    edit_protocol(study.path, question="<b>Which?</b>")
    assert "Open to edits" in client.get(client.link["organiser"]).text
    answer(client, state(client), seconds=0.2)
    page = client.get(client.link["organiser"]).text
    for text in ("&lt;b&gt;Which?", "1 of 13", "too fast", "Frozen", client.link["r03"]):
        assert text in page
