from types import SimpleNamespace

import pytest

import editgauge
from tests.fakes import material_suite


@pytest.fixture
def work(tmp_path, monkeypatch):
    """A suite, the command that scores it, and the scores that an undisturbed run gives."""
    suite, out = tmp_path / "suite", tmp_path / "run"
    outputs = material_suite(suite)
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("EDITGAUGE_CACHE", str(tmp_path / "another cache"))
        undisturbed = editgauge.score(suite, outputs, protocol="pixels").scores
    return SimpleNamespace(
        suite=suite,
        outputs=outputs,
        out=out,
        command=["score", suite, *outputs, "--protocol", "pixels", "--out", out],
        is_undisturbed=lambda folder=out: editgauge.load_run(folder).scores.equals(undisturbed),
    )
