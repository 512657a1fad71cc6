"""Print one Markdown table of Fréchet distance, SSIM per category and occlusion.

python examples/tryon_table.py runs/comparison [--study studies/occlusion]
"""

import argparse
import json
import sys
from typing import Any

import editgauge

EMPTY = "–"


def comparison_table(run: str, study: str | None = None) -> str:
    """Return a row per system of a run, with its pass rate in a pass-fail study if one is given."""
    summary = json.loads(editgauge.render(editgauge.load_run(run), "json"))
    if "category" not in summary["axes"]:
        raise editgauge.InputError(f"{run}: its tasks have no category. Add that column.")
    systems = [system for system in summary["systems"] if not system["anchor"]]
    columns = {"System": [system["name"] for system in systems]}
    for column in summary["set_columns"]:
        if column["kind"] == "frechet":
            columns[f"{column['name']} ↓"] = [_distance(s, column["name"]) for s in systems]
    for category in summary["axes"]["category"]:
        scores = [system["slices"]["category"][category].get("ssim") for system in systems]
        columns[f"SSIM, {category or 'untagged'} ↑"] = [_mean(score, ".3f") for score in scores]
    rates = [system["scores"].get("occlusion_pass_rate") for system in systems]
    columns["Occlusion pass rate ↑"] = [_mean(rate, ".0%") for rate in rates]
    if study:
        columns["Occlusion, people ↑"] = _people(study, columns["System"])
    for warning in summary["warnings"]:
        print(f"Warning: {warning}", file=sys.stderr)
    rows = [list(columns), ["---"] * len(columns), *zip(*columns.values(), strict=True)]
    return "\n".join(f"| {' | '.join(map(_escaped, row))} |" for row in rows)


def _distance(system: dict[str, Any], metric: str) -> str:
    for score in system["set_scores"]:
        if score["metric"] == metric and score["axis"] is None and score["value"] is not None:
            return f"{score['value']:.1f} (n={score['n']})"
    return EMPTY


def _people(study: str, systems: list[str]) -> list[str]:
    results = editgauge.analyze_study(study)
    if results.design != "pass-fail":
        raise editgauge.InputError(f"{study}: is {results.design}. Give a pass-fail study.")
    if not results.means.keys() & set(systems):
        raise editgauge.InputError(f"{study}: people rated none of the run's systems.")
    for warning in results.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    rates = {
        name: rate.model_dump() | {"mean": rate.estimate} for name, rate in results.means.items()
    }
    return [_mean(rates.get(name), ".0%") for name in systems]


def _mean(score: dict[str, Any] | None, style: str) -> str:
    if not score or score["mean"] is None:
        return EMPTY
    interval = "" if score["low"] is None else f" [{score['low']:{style}}, {score['high']:{style}}]"
    return f"{score['mean']:{style}}{interval} (n={score['n']})"


def _escaped(text: str) -> str:
    return "".join(f"\\{c}" if c in "\\|<`*" else c for c in " ".join(text.split()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", help="A folder that `editgauge score --protocol tryon` wrote.")
    parser.add_argument("--study", help="A pass-fail study of occlusion, or a table of ratings.")
    arguments = parser.parse_args()
    try:
        print(comparison_table(arguments.run, arguments.study))
    except editgauge.EditgaugeError as error:
        parser.exit(error.exit_status, f"Error: {error}\n")
