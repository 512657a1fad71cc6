import json
import os
import subprocess
import sys

import pytest

import editgauge
from tests.fakes import material_suite

pytestmark = pytest.mark.slow


def run_command(*arguments, **options):
    command = [sys.executable, "-m", "editgauge", *map(str, arguments)]
    return subprocess.run(command, **options)


@pytest.fixture
def run(tmp_path):
    a, b = material_suite(tmp_path)
    editgauge.score(tmp_path, {"a": a, "着物": b}, out=tmp_path / "run", protocol="pixels")
    return tmp_path / "run"


@pytest.mark.parametrize("format", ["text", "md"])
def test_a_closed_pipe_is_not_a_regression(run, format):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        arguments = ("compare", run, "着物", "a", "--margin", 1, "--format", format)
        assert run_command(*arguments, stdout=pipe, stderr=pipe).returncode == 0


def test_redirected_results_are_utf_8_whatever_the_locale(run):
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = run_command("compare", run, "a", "着物", "--json", env=env, capture_output=True)
    assert json.loads(done.stdout.decode())["candidate"] == "着物"


@pytest.mark.parametrize("error", [MemoryError, ZeroDivisionError])
def test_a_crash_is_not_a_regression(monkeypatch, cli, error):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr(editgauge, "compare", fail)
    assert cli("compare", "run", "a", "b").status == 4


def test_inputs_that_are_cut_short_are_listed_before_a_model_loads(tmp_path, backbone, cli):
    a, _ = material_suite(tmp_path)
    assert cli("check", tmp_path).status == 0
    for name in ("source/001.png", "reference/003.png"):
        os.truncate(tmp_path / name, 600)
    for result in (cli("check", tmp_path), cli("score", tmp_path, a, "--out", tmp_path / "run")):
        assert (result.status, backbone.loads) == (2, 0)
        assert "tasks.csv:3: source source/001.png is damaged" in result.err
        assert "tasks.csv:5: reference reference/003.png is damaged" in result.err
