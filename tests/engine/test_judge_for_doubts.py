"""A judge that is asked only about the verdicts that need review, against a mock endpoint."""

import json

import pytest

import editgauge
from editgauge.metrics import Judge
from tests.chat_endpoint import says
from tests.fakes import box_mask, material_suite, picture, save

SOURCE = picture(0)
PROTOCOL = """
name = "errors"
version = 1
primary = ["quality"]
quality = ["changed"]
anchors = []
doubt = 1.6
[metrics.pixels_outside]
[grader.changed]
bias = 32.7
measures.psnr_outside = {usual = 0, weight = 1}
"""
ERRORS = {"good": 15, "near good": 7, "near bad": 5, "bad": 1}


def edited(source, error):
    return source + source.dtype.type(error)


@pytest.fixture
def protocol(tmp_path):
    (tmp_path / "errors.toml").write_text(PROTOCOL)
    return tmp_path / "errors.toml"


def verdicts(protocol, endpoint=None, **settings):
    judges = [Judge(**endpoint.options, only_doubtful=True, **settings)] if endpoint else []
    outputs = [edited(SOURCE, error) for error in ERRORS.values()]
    scorer = editgauge.Scorer(protocol, metrics=judges)
    return scorer.batch(outputs, source=SOURCE, mask=box_mask())


def answer(grade):
    return lambda body: says(json.dumps({"answer": str(grade), "reason": "The hem is torn."}))


@pytest.mark.parametrize(("grade", "settled"), [(4, True), (3, False)])
def test_it_settles_the_doubtful_and_is_asked_about_no_other(protocol, endpoint, grade, settled):
    endpoint.reply = answer(grade)
    alone, judged = verdicts(protocol), verdicts(protocol, endpoint)
    assert [result.accepted for result in alone] == [True, True, False, False]
    assert [result.needs_review for result in alone] == [False, True, True, False]
    assert [result.accepted for result in judged] == [True, settled, settled, False]
    assert not any(result.needs_review for result in judged)
    assert len(endpoint.requests) == 2
    assert [r.scores["quality"] for r in judged] == [r.scores["quality"] for r in alone]
    for before, after in zip(alone[1:3], judged[1:3], strict=True):
        assert after.notes["judge"] == "The hem is torn."
        assert after.reasons == (
            () if settled else ("the judge says: The hem is torn", *before.reasons)
        )


@pytest.mark.parametrize(("calls", "cause"), [(9, "states no grade"), (0, "the cap")])
def test_a_doubt_stays_without_an_answer(protocol, endpoint, calls, cause):
    endpoint.reply = lambda body: says("I would rather not say.")
    judged = verdicts(protocol, endpoint, max_calls=calls)
    assert [result.accepted for result in judged] == [True, True, False, False]
    assert [result.needs_review for result in judged] == [False, True, True, False]
    assert cause in judged[1].notes["judge"]


def test_score_best_verify_and_inspect_follow_the_judge(protocol, endpoint, cli, tmp_path):
    material_suite(tmp_path, tasks=1, systems=[])
    for seed, error in enumerate((7, 5)):
        save(tmp_path / f"a/seed{seed}/000.png", edited(SOURCE, error))
    grades = iter((1, 5, 2))
    endpoint.reply = lambda body: answer(next(grades))(body)
    flags = "--judge", "org/vlm", "--judge-url", endpoint.options["base_url"], "--judge-doubtful"
    command = "score", tmp_path, "--protocol", protocol, *flags, "--out"
    save(tmp_path / "first/000.png", edited(SOURCE, 7))  # Alone, so that the grades come in order.
    assert cli(*command, tmp_path / "one", tmp_path / "first").status == 0
    assert cli(*command, tmp_path / "run", tmp_path / "a").status == 0
    run = editgauge.load_run(tmp_path / "run")
    assert (list(run.scores["accepted"]), len(endpoint.requests)) == ([0, 1], 2)
    assert "the judge says: The hem is torn" in set(run.notes["text"])
    assert [choice.seed for choice in editgauge.best_outputs(run).chosen] == [1]
    editgauge.release_run(tmp_path / "run", out=tmp_path / "bundle.zip", outputs=True)
    assert cli("verify", tmp_path / "bundle.zip").status == 0

    task = "--source", tmp_path / "source/000.png", "--mask", tmp_path / "mask/000.png"
    done = cli(
        "inspect", tmp_path / "first/000.png", *task, "--protocol", protocol, *flags, "--json"
    )
    assert (done.status, json.loads(done.out)["needs_review"]) == (1, False)


def test_a_protocol_without_doubts_is_refused(endpoint):
    with pytest.raises(editgauge.InputError, match="marks no verdict as doubtful"):
        editgauge.Scorer("pixels", metrics=[Judge(**endpoint.options, only_doubtful=True)])
