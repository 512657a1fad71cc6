"""A run's notes as sentences, sorted by how much they matter to someone who reads a case."""

from collections import defaultdict
from collections.abc import Mapping

from editgauge.core.column import FLAG, JUDGED_BY, REASON, REMARK
from editgauge.results.model import Run
from editgauge.results.verdict import ACCEPTED, Verdict, alternatives, weakest_first


def case_notes(run: Run, row_numbers: Mapping[tuple[object, ...], int]) -> dict[str, object]:
    """Return the `sentences`, most of which recur, and by row the numbers of each kind.

    The kinds are `reasons` (why it was rejected, or has no verdict, the gravest first), a judge's
    `remarks`, `flags`, and `footnotes` on its scores. `faults` has the dimension of each reason
    for a rejection.
    """
    subjects: dict[tuple[int, str], list[str]] = defaultdict(list)
    rejections: dict[int, dict[str, str]] = defaultdict(dict)
    for *key, subject, text in run.notes.itertuples(index=False, name=None):
        if (row := row_numbers.get(tuple(key))) is None:
            continue
        if subject.startswith(REASON):
            rejections[row][subject.removeprefix(REASON)] = text
        else:
            subjects[row, text].append(subject)
    faults = _gravest_first(run, rejections)
    told = [(row, "reasons", rejections[row][name]) for row in faults for name in faults[row]]
    told += [(row, *_sentence(about, text)) for (row, text), about in subjects.items()]

    sentences: dict[str, int] = {}
    kinds: dict[str, dict[int, list[int]]] = {
        kind: defaultdict(list) for kind in ("reasons", "remarks", "flags", "footnotes")
    }
    for row, kind, text in told:
        sentence = text if kind == "remarks" else f"{text.rstrip('.')}."
        kinds[kind][row].append(sentences.setdefault(sentence, len(sentences)))
    return {**kinds, "faults": faults, "sentences": list(sentences)}


def _gravest_first(run: Run, rejections: Mapping[int, Mapping[str, str]]) -> dict[int, list[str]]:
    """Order each row's faults as the verdict did, since a run stores its notes by name."""
    verdict = Verdict.of_run(run.info) or Verdict((), 0)
    columns = [(d, name) for d in verdict.dimensions for name in alternatives([d])]
    values = {name: run.scores[name].tolist() for _, name in columns if name in run.scores}
    faults = {}
    for row, reasons in rejections.items():
        counted = {d: name for d, name in columns if name in reasons and name in values}
        losses = verdict.losses({name: values[name][row] for name in counted.values()}, counted)
        # A reason that is no dimension's is a judge's, who had the last word.
        faults[row] = [*(name for name in reasons if name not in losses), *weakest_first(losses)]
    return faults


def _sentence(subjects: list[str], text: str) -> tuple[str, str]:
    """Return the kind and the wording of what one text says about some subjects."""
    if "status" in subjects or ACCEPTED.name in subjects:
        return "reasons", text
    if subjects[0].startswith(FLAG):
        return "flags", f"Flagged among the outputs that {text}"
    if subjects[0] == JUDGED_BY:
        return "footnotes", f"About the judge: {text}"
    if subjects[0].startswith(REMARK):
        return "remarks", f"The judge says: {text}"
    return "footnotes", f"No {', '.join(subjects)}: {text}"
