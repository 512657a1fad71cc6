"""The same command again leaves the run's folder alone, unless something in it would differ."""

import pytest

import editgauge
from editgauge.scoring import skip_unchanged
from tests.fakes import material_suite, picture, save

pytestmark = pytest.mark.slow


@pytest.fixture
def score(tmp_path, backbone):
    outputs = material_suite(tmp_path)
    return lambda **options: editgauge.score(tmp_path, outputs, out=tmp_path / "run", **options)


def writings(run):
    return {file.name: file.stat().st_ino for file in run.path.glob("[!.]*")}


def test_a_repeat_writes_nothing_and_returns_the_run_that_is_there(score):
    first = score(device="cpu")
    before = writings(first)
    again = score()
    assert writings(again) == before
    assert again.info == first.info == editgauge.load_run(first.path).info
    assert again.info.device == "cpu"


@pytest.mark.parametrize("name", ["report.html", "summary.json"])
@pytest.mark.parametrize("harm", [lambda file: file.unlink(), lambda file: file.write_text("{")])
def test_a_lost_or_damaged_report_is_written_again(score, name, harm):
    file = score(device="cpu").path / name
    before = file.read_bytes()
    harm(file)
    score()
    assert file.stat().st_size > 1000
    assert file.read_bytes() == before


@pytest.mark.parametrize("options", [{"by": ["room"]}, {"overwrite": True}])
def test_other_options_are_written(score, options):
    first = score(device="cpu")
    score(**options)
    assert editgauge.load_run(first.path).info.device == "none"


def test_a_changed_output_is_written(score, tmp_path):
    first = score()
    save(tmp_path / "outputs/a/000.png", picture(77))
    again = score()
    assert not again.scores.equals(first.scores)
    assert editgauge.load_run(again.path).scores["gated"].equals(again.scores["gated"])


def test_newer_code_writes_its_own_report(score, tmp_path, monkeypatch):
    monkeypatch.setattr(skip_unchanged, "_PACKAGE", tmp_path / "package")
    style = tmp_path / "package/report/html/page.css"
    style.parent.mkdir(parents=True)
    style.write_text("old")
    before = writings(score())
    style.write_text("new")
    assert writings(score())["report.html"] != before["report.html"]
