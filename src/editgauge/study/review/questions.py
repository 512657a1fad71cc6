"""What a reviewer has yet to be asked, in the order of asking."""

from dataclasses import dataclass
from pathlib import Path

from editgauge.core.digests import digest_data
from editgauge.results.model import Run
from editgauge.results.review.records import Review
from editgauge.results.review.sample import drawn_outputs, reviewable
from editgauge.scoring.locate import only_system, require_scored_systems
from editgauge.suites.model import Suite


@dataclass(frozen=True)
class Question:
    """One output without a label. `key` is its `label_key`."""

    task: str
    system: str
    seed: int
    key: str


def open_questions(run: Run, review: Review, tasks: int) -> list[Question]:
    """Return the unlabelled outputs of the first tasks, with each task's systems shuffled.

    Tasks keep the drawing order, so that whoever stops halfway has still labelled a random sample.
    """
    questions = []
    for system in reviewable(run):
        outputs = drawn_outputs(run, review, system).head(tasks)
        rows = outputs.loc[outputs["usable"].isna(), ["task", "seed", "key"]].to_numpy().tolist()
        questions += [Question(task, system.name, seed, key) for task, seed, key in rows]
    places = {task: place for place, task in enumerate(review.tasks)}
    return sorted(questions, key=lambda q: (places[q.task], digest_data(q.key, q.system)))


def output_files(run: Run, suite: Suite, questions: list[Question]) -> dict[Question, Path]:
    """Return each one's file, having checked that it is the one that was scored."""
    systems = {
        name: require_scored_systems(only_system(run, name), suite)[0]
        for name in dict.fromkeys(question.system for question in questions)
    }
    return {q: systems[q.system].files[q.task, q.seed] for q in questions}
