"""What a file may decide about a judge, what is recorded of one, and scorers in other processes."""

import copy
import json
import multiprocessing
import pickle
import sys
import threading

import cv2
import numpy as np
import pytest

import editgauge
from editgauge.backends.backbones.hub import Weights, explaining_load
from editgauge.backends.clients.messages import Reply
from editgauge.metrics import Judge
from editgauge.scoring.rescoring import protocol_of
from tests.chat_endpoint import KEY, says, serving
from tests.fakes import box_mask, material_suite, picture

TASK = {"source": picture(0), "mask": box_mask()}


@pytest.fixture
def with_protocol(tmp_path, endpoint, cli, monkeypatch):
    """Score under a file whose judge has these lines, with the user's own endpoint set."""
    monkeypatch.setenv("EDITGAUGE_JUDGE_URL", endpoint.options["base_url"])
    endpoint.reply, outputs = lambda body: says("5"), material_suite(tmp_path)

    def score(lines, *flags):
        file = tmp_path / "p.toml"
        file.write_text(f'extends = "pixels"\n[metrics.judge]\nmodel = "m"\n{lines}')
        return cli("score", tmp_path, *outputs, "--protocol", file, "--out", tmp_path / "r", *flags)

    return score


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Return a model's folder, and the threads on which a stand-in for it is loaded and asked."""
    folder, threads = tmp_path / "private" / "my-vlm", set()
    folder.mkdir(parents=True)
    (folder / "model.safetensors").write_bytes(b"weights")

    class Chat:
        def __init__(self, given, weights, device):
            assert given == folder
            threads.add(threading.current_thread())

        def ask(self, parts, *, choices):
            threads.add(threading.current_thread())
            return Reply("5", {})

    monkeypatch.setattr("editgauge.backends.backbones.vision_language.LocalChat", Chat)
    return folder, threads


def written(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_no_file_chooses_the_host(tmp_path, with_protocol, endpoint):
    with serving() as theirs:
        url = theirs.options["base_url"]
        done = with_protocol(f'base_url = "{url}"')
        assert (done.status, "a file cannot choose" in done.err) == (2, True)
        assert not endpoint.requests

        assert endpoint.options["base_url"].split("/")[2] in with_protocol("").err
        run = editgauge.load_run(tmp_path / "r")
        run.info.protocol["metrics"]["judge"]["base_url"] = url
        with pytest.raises(editgauge.InputError, match="a file cannot choose"):
            protocol_of(run)
    assert not theirs.requests


def test_a_file_can_only_lower_the_cap(tmp_path, with_protocol, endpoint):
    with_protocol("max_calls = 99999")
    file = editgauge.Scorer(tmp_path / "p.toml")._inspector.protocol
    assert file.measures.judge.max_calls == 1000
    for lines, flag, sent in ("max_calls = 9", 0, 0), ("", 2, 2), ("max_calls = 1", 5, 1):
        endpoint.requests.clear()
        with_protocol(f'rubric = "Be {flag}."\n{lines}', "--judge-calls", flag, "--overwrite")
        assert len(endpoint.requests) == sent


def test_a_scorer_names_the_host_before_its_first_call(endpoint, caplog):
    told = []
    endpoint.reply = lambda body: told.append(caplog.text) or says("5")
    editgauge.Scorer("pixels", metrics=[Judge(**endpoint.options)])(picture(1), **TASK)
    assert endpoint.options["base_url"].split("/")[2] in told[0]


def test_no_secret_or_served_path_is_stored_or_printed(tmp_path, endpoint, cli, private_cache):
    url, outputs = endpoint.options["base_url"], material_suite(tmp_path)
    endpoint.reply = lambda body: says(f"5 - {KEY} for {body['model']}", model=body["model"])
    command = ("score", tmp_path, *outputs, "--protocol", "pixels", "--out", tmp_path / "r")
    command += ("--judge", "/private/qwen", "--judge-url")
    done = cli(*command, with_password := url.replace("//", "//ann:hunter2@"))
    assert done.status == 2
    assert "hunter2" not in done.err + repr(Judge(model="m", base_url=with_password))
    done = cli(*command, f"{url}/hunter2")
    stored = written(tmp_path / "r")
    assert done.status == 0 and b"qwen" in stored and b"/private/qwen" not in stored
    for secret in ("hunter2", KEY):
        assert secret.encode() not in stored + written(private_cache) + done.err.encode()


def test_a_local_judge_runs_on_the_callers_thread_and_is_recorded_without_its_path(
    tmp_path, stand_in, private_cache
):
    (folder, threads), outputs = stand_in, material_suite(tmp_path)
    judge = Judge(model=str(folder))
    run = editgauge.score(tmp_path, outputs, protocol="pixels", metrics=[judge], out=tmp_path / "r")
    assert threads == {threading.current_thread()}
    recorded = run.info.protocol["metrics"]["judge"]
    assert (recorded["model"], len(recorded["revision"])) == ("my-vlm", 64)
    assert str(folder.parent).encode() not in written(tmp_path / "r")
    assert protocol_of(run).digest == run.info.protocol_digest

    # On this machine the record still finds the folder. Elsewhere, its name is not sought online.
    again = Judge(**{key: value for key, value in recorded.items() if key != "version"})
    cache = private_cache
    assert editgauge.Scorer("pixels", metrics=[again], cache=cache)(picture(9), **TASK).scores[
        "judge"
    ]
    with pytest.raises(editgauge.InputError, match="Give the folder's path"):
        editgauge.Scorer("pixels", metrics=[again])(picture(9), **TASK)
    (folder / "chat_template.jinja").write_text("changed")
    assert Judge(model=str(folder)).digest != judge.digest


def test_a_run_is_not_extended_by_another_model_of_the_same_name(tmp_path, endpoint):
    first, second = material_suite(tmp_path)

    def score(server, model, *outputs):
        server.reply, judge = lambda body: says("5", model=model), Judge(**server.options)
        editgauge.score(tmp_path, outputs, protocol="pixels", metrics=[judge], out=tmp_path / "r")

    score(endpoint, "small", first)
    score(endpoint, "small", second)
    with serving() as other:
        with pytest.raises(editgauge.InputError, match="another judge graded a"):
            score(other, "large", second)
        score(other, "large", first, second)
        assert len(other.requests) == 8


def test_a_models_own_code_is_never_run(tmp_path, monkeypatch):
    (tmp_path / "model.safetensors").write_bytes(b"weights")
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    own = dict.fromkeys(("AutoConfig", "AutoProcessor"), "own.Own")
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": own}))
    (tmp_path / "processor_config.json").write_text(json.dumps({"auto_map": own}))
    monkeypatch.setattr("builtins.input", lambda *_: "y")
    scorer = editgauge.Scorer("pixels", metrics=[Judge(model=str(tmp_path))], device="cpu")
    with pytest.raises(editgauge.ResourceError, match="never run"):
        scorer(picture(1), **TASK)
    assert not (tmp_path / "ran").exists()


def test_a_missing_package_is_named_with_the_extra(tmp_path):
    with (
        pytest.raises(editgauge.ResourceError, match=r"requires the Torchvision.*\[judge\]"),
        explaining_load(tmp_path, Weights(str(tmp_path), "")),
    ):
        raise ImportError("\nA processor requires the Torchvision library.\nSee its page.")


def brightness(output):
    return float(output.mean())


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))])
def test_a_used_scorer_can_be_copied(endpoint, duplicate):
    endpoint.reply = lambda body: says("4")
    for metrics in ([], [brightness, Judge(**endpoint.options)]):
        scorer = editgauge.Scorer("pixels", metrics=metrics)
        result = scorer(picture(1), **TASK)
        assert duplicate(scorer)(picture(1), **TASK) == result
        assert KEY.encode() not in pickle.dumps(scorer)
    assert {"brightness", "judge"} <= result.scores.keys()


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:This process.*multi-threaded")
def test_a_used_scorer_works_after_a_fork(endpoint):
    endpoint.reply = lambda body: says("4")
    scorer = editgauge.Scorer("pixels", metrics=[Judge(**endpoint.options)])
    scorer(picture(1), **TASK)
    threads = cv2.getNumThreads()
    cv2.GaussianBlur(np.zeros((2000, 2000), np.uint8), (9, 9), 2)  # It starts OpenCV's threads.
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(int(100 * scorer(picture(2), **TASK).scores["judge"]))
    )
    child.start()
    child.join(120)
    child.kill()
    assert (child.exitcode, cv2.getNumThreads()) == (75, threads)
