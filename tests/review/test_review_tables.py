"""`review --export` and `--labels`, with simulated labels."""

import json
import shutil
from collections import Counter

import pytest

import editgauge
from editgauge.results.review.drawing import drawing_order
from editgauge.scoring.locate import require_scored_suite
from editgauge.study.review.sheets import read_sheet
from tests.fakes import material_suite, picture, save, write_manifest
from tests.review.reviewed_runs import exported, filled, scored, submitted, usable
from tests.study.studies import cast_votes, make_study


@pytest.fixture(autouse=True)
def verdict_for_a_page(monkeypatch):
    """Drawing the whole report at each step would take most of the time. The page's test does."""
    monkeypatch.setattr("editgauge.results.report.saving.to_html", lambda _, found: found.verdict)


@pytest.fixture
def run(tmp_path):
    return scored(tmp_path)


def test_a_sample_is_spread_shuffled_and_extended_by_a_larger_one(cli, run):
    small, large = exported(cli, run, 8), exported(cli, run, 16)
    assert list(small[0]) == ["task", "system", "seed", "output", "usable"]
    assert large[:16] == small and len(large) == 32
    assert {row["system"] for row in large[::2]} == {"a", "b"}
    assert Counter(int(row["task"]) % 4 for row in small[::2]) == dict.fromkeys(range(4), 2)


def test_labels_reach_the_report_and_the_comparison_and_travel(cli, run, tmp_path, monkeypatch):
    systems = submitted(cli, run, filled(exported(cli, run, 24))).found["systems"]
    assert [(s["mean"], s["n"]) for s in systems.values()] == [(0.75, 24), (0.25, 24)]
    assert all(0 < s["low"] < s["mean"] < s["high"] < 1 for s in systems.values())
    assert "By review, 75% of the outputs of a are usable" in (run / "report.html").read_text()
    monkeypatch.setenv("EDITGAUGE_CACHE", str(tmp_path / "another machine"))
    moved = shutil.move(run, tmp_path / "moved")
    done = cli("compare", moved, "a", "b", "--json")
    assert (done.status, json.loads(done.out)["reviewed"]["difference"]) == (1, -0.5)


def test_answers_are_read_as_people_type_and_save_them(cli, run):
    rows = exported(cli, run, 12)
    expected = submitted(cli, run, filled(rows)).found["systems"]
    sheet = run.parent / "typed.csv"
    for yes, no in [(" Y", "n "), ("1.0", "0"), ("TRUE", "FALSE"), ("✔️", "x"), ("X", "no")]:
        lines = [
            f"{int(row['task'])};{row['system'].upper()};{row['usable']};"
            for row in sorted(filled(rows, yes, no), key=lambda row: row["task"])
        ]
        text = "\r\n".join(["Task;System;Usable;Notes", *lines, ";;;", lines[0]])
        sheet.write_text(text, encoding="utf-8-sig")
        assert (
            json.loads(cli("review", run, "--labels", sheet, "--json").out)["systems"] == expected
        )
    blind = [{"output": row["output"], "usable": row["usable"]} for row in filled(rows)]
    assert submitted(cli, run, blind).found["systems"] == expected


def test_a_table_with_problems_names_its_rows_and_changes_nothing(cli, run):
    rows = filled(exported(cli, run, 12))
    opposite = rows[0] | {"usable": "no" if usable(rows[0]) else "yes"}
    odd = [rows[1] | {"usable": "7"}, rows[2] | {"task": rows[4]["task"]}]
    stranger = rows[3] | {"task": "999", "output": ""}
    done = submitted(cli, run, [*rows, opposite, *odd, stranger])
    assert done.status == 2
    for problem in (":26: contradicts filled.csv:2", ":27: usable is '7'", ":28: its output is"):
        assert problem in done.err
    assert ":29: the run has no task '999'" in done.err
    assert "marks and blanks" in submitted(cli, run, filled(rows, "x", "")).err
    assert not editgauge.load_run(run).review.labels
    again = cli("review", run, "--export", run.parent / "suite" / "tasks.csv")
    assert (again.status, "exists" in again.err) == (2, True)


def test_only_a_random_part_of_the_labels_counts(cli, run):
    rows = filled(exported(cli, run, 20))
    picked = submitted(cli, run, [row for row in rows if usable(row)])
    assert picked.found["systems"] == {} and "could bias the rate" in picked.err
    halfway = submitted(cli, run, rows[:24])
    assert "b: 2 labels cannot count yet" in halfway.err
    assert 12 <= halfway.found["systems"]["b"]["n"] < 16
    whole = submitted(cli, run, rows).found["systems"]
    last = list(editgauge.load_run(run).review.tasks)[-1]
    extra = submitted(cli, run, [{"task": last, "system": "a", "usable": "yes"}])
    assert extra.found["systems"] == whole and "not drawn at random" in extra.err


def test_labels_follow_pictures_into_later_runs(cli, run, tmp_path):
    rows = filled(exported(cli, run, 12))
    first = submitted(cli, run, rows).found["systems"]
    suite = tmp_path / "suite"
    _, new = material_suite(suite, 24, ("a", "c"))
    released = shutil.copytree(suite / "outputs" / "a", tmp_path / "released")
    later = editgauge.score(suite, [released, new], protocol="pixels", out=tmp_path / "later")
    assert later.leaderboard()["usable"]["released"] == first["a"]["mean"]
    asked = exported(cli, later.path, 12, "filled.csv")  # Its labels have been read.
    assert [(r["task"], r["system"]) for r in asked] == [(r["task"], "c") for r in rows[::2]]
    submitted(cli, later.path, filled(asked))
    across = editgauge.compare(later.path, "a", "c", baseline_run=run)
    assert (across.reviewed.n, across.reviewed.difference < 0) == (12, True)

    changed = next(row for row in rows if row["system"] == "a")
    save(suite / "outputs" / "a" / f"{changed['task']}.png", picture(99))
    editgauge.score(suite, [suite / "outputs" / "a"], protocol="pixels", out=run, overwrite=True)
    stale = submitted(cli, run, [row for row in rows if row["system"] == "a"])
    assert "changed since the export" in stale.err
    assert (stale.found["systems"]["a"]["n"], stale.found["unlabelled"]) == (11, 1)


def test_a_missing_output_is_not_shown_and_counts_against_its_system(cli, tmp_path):
    outputs = material_suite(tmp_path / "suite", 12, ("a",))
    for file in sorted(outputs[0].iterdir())[:3]:
        file.unlink()
    specs = {"=SUM(1)": outputs[0]}
    run = editgauge.score(tmp_path / "suite", specs, protocol="pixels", out=tmp_path / "run").path
    rows = exported(cli, run, 12)
    assert [row["system"] for row in rows] == ["'=SUM(1)"] * 9
    assert submitted(cli, run, filled(rows, no="yes")).found["systems"]["=SUM(1)"]["mean"] == 0.75


def test_one_folder_under_two_names_is_no_worse_than_itself(cli, tmp_path):
    [folder] = material_suite(tmp_path / "suite", 10, ("a",))
    both = {"a": folder, "same": folder}
    run = editgauge.score(tmp_path / "suite", both, protocol="pixels", out=tmp_path / "run").path
    rows = [row | {"usable": int(row["task"]) % 2} for row in exported(cli, run, 10)]
    assert [rate["mean"] for rate in submitted(cli, run, rows).found["systems"].values()] == [
        0.5
    ] * 2
    assert editgauge.compare(run, "a", "same").reviewed.verdict == "no worse"


def test_a_finished_pass_fail_study_is_a_review(cli, tmp_path):
    study = make_study(tmp_path, "catalogue-usable", 3, 24, tasks=24, systems=("a", "b"))
    run = scored(tmp_path)
    assert "is not finished" in cli("review", run, "--labels", study.path).err

    def answer(rater, item):
        row = {"task": item.task, "system": item.systems[0]}
        return item.expected or ("pass" if usable(row) != (rater == "r03") else "fail")

    cast_votes(study, answer)
    editgauge.analyze_study(study.path, run=run)
    systems = json.loads((run / "summary.json").read_text())["systems"]
    assert [(s["name"], s["reviewed"]["n"]) for s in systems[:2]] == [("a", 12), ("b", 12)]


def test_hand_picked_labels_make_no_sample(cli, tmp_path):
    run = scored(tmp_path, 15, ("a",))
    order = list(drawing_order(require_scored_suite(editgauge.load_run(run))))
    picked = [order[0], *order[5:15]]
    rows = [{"task": task, "system": "a", "usable": "no"} for task in picked]
    found = submitted(cli, run, rows).found
    assert (found["systems"], found["sample"], found["unlabelled"]) == ({}, 15, 4)


def test_labels_are_not_replaced_or_inherited_silently_and_can_be_withdrawn(cli, tmp_path):
    run = scored(tmp_path, 4)
    rows = exported(cli, run, 4)
    submitted(cli, run, filled(rows))
    assert "8 labels replaced" in submitted(cli, run, filled(rows, "no", "yes")).err
    later = scored(tmp_path, 4, out="later")
    assert "a: 4 labels come from earlier reviews" in (later / "summary.json").read_text()
    kept = shutil.copytree(run, tmp_path / "kept")
    found = editgauge.review(run, restart=True, sample=3, export=tmp_path / "again.csv")
    assert (found.sample, found.unlabelled, found.warnings) == (3, 6, ("8 labels withdrawn.",))
    assert editgauge.load_run(scored(tmp_path, 4, out="last")).review is None
    assert editgauge.review(run, labels=kept).systems["a"].n == 4


def test_a_later_run_takes_over_the_sample_with_its_gaps(cli, tmp_path):
    run = scored(tmp_path, 20, ("a",))
    rows = filled(exported(cli, run, 20))
    submitted(cli, run, rows)
    folder = tmp_path / "suite" / "outputs" / "a"
    for row in (*rows[12:15], rows[19]):
        save(folder / f"{row['task']}.png", picture(99))
    later = editgauge.score(tmp_path / "suite", {"new": folder}, protocol="pixels")
    found = editgauge.compare(later, "a", "new", baseline_run=run)
    assert later.review.sample == 19 and "Label these 4" in found.verdict + found.warnings[0]


def test_dashes_and_remarks_are_read_as_they_were_meant(cli, tmp_path):
    run = scored(tmp_path, 2)
    rows, sheet = exported(cli, run, 2), run.parent / "typed.csv"
    loaded = editgauge.load_run(run)

    def read(*cells):
        typed = [row | {"usable": cell} for row, cell in zip(rows, cells, strict=False)]
        write_manifest(sheet, typed)
        return [(v.usable, v.fault) for v in read_sheet(sheet, loaded, loaded.review)[0].values()]

    yes, no = (True, None), (False, None)
    for tick, dash in [("yes", "-"), ("+", "-"), ("✓", "\u2013"), ("1", "'-")]:
        assert read(tick, dash, "") == [yes, no]
    assert read("yes", "-", "no") == read("✓", "-", "x") == [yes, no]
    assert read("no", "-") == [no]
    assert read("no - blurry", "No, blurry", "no (blurry)") == [(False, "blurry")] * 3
    for unclear in ("no faults", "yes, no", "yes, maybe", "0,5"):
        with pytest.raises(editgauge.InputError, match="Write yes or no"):
            read(unclear)
