"""A review through the study app: a pass-fail study with one rater and a fixed queue."""

import logging
import shutil
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import tomli_w

from editgauge.core.atomic import filling, write_atomically
from editgauge.core.errors import InputError, ResourceError
from editgauge.core.folders import lock_folder
from editgauge.core.toml import read_toml
from editgauge.core.updates import write_together
from editgauge.results.files import REVIEW_FILE, load_review, load_run
from editgauge.results.model import OUTPUT_DIGEST_LENGTH, Run
from editgauge.results.report.saving import save_run
from editgauge.results.review.keeping import remember
from editgauge.results.review.records import Label, Review, label_key
from editgauge.scoring.locate import require_scored_suite
from editgauge.study.design.materials import MATERIALS_FILE, Materials
from editgauge.study.design.pictures import write_tasks
from editgauge.study.design.protocol import MAX_ITEMS_EACH, split_answer
from editgauge.study.folder import PROTOCOL_FILE, Study, open_study
from editgauge.study.review.questions import Question, open_questions, output_files
from editgauge.study.store import Store, create_store
from editgauge.study.web.collector import VoteCollector
from editgauge.study.web.command import run_server
from editgauge.suites.model import System

PAGE_FOLDER = "review-page"

_STUDY_FOLDER = f"{PAGE_FOLDER}/study"
_PROTOCOL = Path(__file__).with_name("protocol.toml")

log = logging.getLogger(__name__)


def page_labels(folder: Path) -> dict[str, Label]:
    """Return all that was answered on a run's page, which a kill may have kept from its review."""
    if not (folder / _STUDY_FOLDER / MATERIALS_FILE).exists():
        return {}
    return _labels(open_study(folder / _STUDY_FOLDER))


def serve_page(
    run: Run,
    review: Review,
    folder: Path,
    tasks: int,
    *,
    host: str,
    ports: Sequence[int],
    on_ready: Callable[[str], object],
    progress: bool,
) -> None:
    """Ask the open questions of the first tasks until interrupted, if there are any."""
    questions = open_questions(run, review, tasks)
    by_picture = list({question.key: question for question in questions}.values())
    if not by_picture and not (folder / PAGE_FOLDER).exists():
        return
    with lock_folder(folder / PAGE_FOLDER):
        if by_picture:
            study = _study(run, review, folder, by_picture[:MAX_ITEMS_EACH], progress)
            with Store(study.path) as store, suppress(KeyboardInterrupt):
                collector = _Collector(study, store, folder, run.info.suite.digest)
                (rater,) = collector.slots
                run_server(collector, host, ports, lambda links: on_ready(links[rater]))
            _store(folder, _labels(study), run.info.suite.digest, report=True)
            review = review.with_labels(_labels(study))
        if not open_questions(run, review, tasks):  # It holds copies of the pictures.
            _discard(folder)


class _Collector(VoteCollector):
    """Passes each answer on to the run at once, so that other commands see it."""

    def __init__(self, study: Study, store: Store, folder: Path, suite_digest: str) -> None:
        super().__init__(study, store)
        self._folder, self._suite_digest = folder, suite_digest

    def record(
        self, rater: str, revision: int, key: str, answer: str | None, seconds: float | None = None
    ) -> bool:
        recorded = super().record(rater, revision, key, answer, seconds)
        finished = self.progress(rater)[1] == len(self.slots[rater])
        # If another command holds the run, the next answer brings this one along.
        with suppress(ResourceError):
            _store(self._folder, _labels(self.study), self._suite_digest, report=finished)
        if recorded and finished:
            log.info("That was the last one. Ctrl+C shows the results.")
        return recorded


def _store(folder: Path, labels: dict[str, Label], suite_digest: str, *, report: bool) -> None:
    with lock_folder(folder):
        if review := load_review(folder):
            review = review.with_labels(labels)
            write_together(folder, {REVIEW_FILE: review.model_dump_json()})
            remember(review, suite_digest)
        if report:
            save_run(load_run(folder), folder)


def _key(materials: Materials, task: str, system: str) -> str:
    return label_key(task, materials.tasks[task].files[system][:OUTPUT_DIGEST_LENGTH])


def _labels(study: Study) -> dict[str, Label]:
    labels = {}
    for event in study.history().fillna({"answer": ""}).to_dict("records"):
        answer, fault = split_answer(event["answer"])
        labels[_key(study.materials, event["task"], event["a"])] = Label(
            usable=answer == "pass" if answer else None,
            fault=fault or None,
            time=datetime.fromisoformat(event["time"]),
        )
    return labels


def _discard(folder: Path) -> None:
    # Its index goes first, so that a kill leaves no half of a study that looks whole.
    (folder / _STUDY_FOLDER / MATERIALS_FILE).unlink(missing_ok=True)
    shutil.rmtree(folder / _STUDY_FOLDER, ignore_errors=True)


def _study(
    run: Run, review: Review, folder: Path, questions: list[Question], progress: bool
) -> Study:
    """Return the study that was under way, if just these questions are left in it, or a new one."""
    path = folder / _STUDY_FOLDER
    with suppress(InputError):
        study = open_study(path)
        study.check_pictures()
        left = study.materials.queue[len(study.votes().table) :]
        if [_key(study.materials, *item) for item in left] == [q.key for q in questions]:
            return study

    suite, systems = require_scored_suite(run), defaultdict(list)
    for question, file in output_files(run, suite, questions).items():
        systems[question.task].append(
            System(question.system, file, (0,), {(question.task, 0): file})
        )
    tasks = [
        replace(task, instruction=task.instruction or (task.label and f"Asked for: {task.label}"))
        for task in suite.tasks
        if task.id in systems
    ]
    _discard(folder)
    with filling(path) as staged:
        made = write_tasks(staged, [(task, systems[task.id]) for task in tasks], progress=progress)
        # Tasks are named by their content, so that the answers outlast any new scoring.
        materials = Materials(
            suite=suite.name,
            seed=0,
            systems=tuple(dict.fromkeys(question.system for question in questions)),
            axes=(),
            tasks={review.tasks[t.id]: each for t, (each, _) in zip(tasks, made, strict=True)},
            queue=tuple((review.tasks[q.task], q.system) for q in questions),
        )
        # An outline would only distract where words, or a garment, say what was to change.
        plain = all(t.instruction or (t.reference and not t.label) for t in suite.tasks)
        protocol = read_toml(_PROTOCOL)
        protocol["show"] = sorted(materials.roles - ({"mask"} if plain else set()))
        protocol["raters"]["items_each"] = len(questions)
        create_store(staged)
        write_atomically(staged / PROTOCOL_FILE, tomli_w.dumps(protocol))
        write_atomically(staged / MATERIALS_FILE, materials.model_dump_json())
    return open_study(path)
