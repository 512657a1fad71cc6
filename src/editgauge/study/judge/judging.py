"""A vision-language model as one more rater, asked each item in both orders."""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from threading import Event, Lock

from editgauge.clients.chat import ChatClient, Unanswered
from editgauge.clients.messages import Part, stated_answer
from editgauge.core.digests import digest_data
from editgauge.core.errors import ResourceError
from editgauge.core.record import Record
from editgauge.study.design.assignment import Item
from editgauge.study.folder import Study
from editgauge.study.judge.log import Judgement, append, log_file, read_log
from editgauge.study.judge.prompt import CAPTIONS, build_message
from editgauge.study.votes import OTHER_SIDE


class Judging(Record):
    """Where a model judge stands with a study. Its answers are model-labelled.

    Attributes:
        needed: The requests that the whole study takes: two for each item and check.
        sent: How many were sent this time; in a dry run, how many would be.
        failures: How many gave no usable answer.
        same_in_both_orders: The share of items on which turning the order changed nothing.
    """

    model: str
    needed: int
    sent: int
    answered: int
    failures: int
    same_in_both_orders: float | None


@dataclass(frozen=True)
class Question:
    """An item, with its systems as they are shown, in its first or its turned order."""

    item: Item
    turned: bool


def open_questions(study: Study, model: str, *, retry_failures: bool) -> list[Question]:
    """Return the questions whose exact request has no answer, or recorded failure, yet."""
    settled = {
        (j.task, j.systems, j.turned, j.kind, j.request)
        for j in read_log(log_file(study, model))
        if j.answer is not None or not retry_failures
    }
    return [
        q
        for q in _questions(study)
        if (q.item.task, q.item.systems, q.turned, q.item.kind, digest_data(_message(study, q)))
        not in settled
    ]


def ask_all(
    study: Study, model: str, client: ChatClient, questions: list[Question], concurrency: int
) -> Generator[None]:
    """Ask and record the questions, yielding after each. An error that would recur stops all."""
    writing, stopped, held = Lock(), Event(), list[Judgement]()

    def ask(question: Question) -> None:
        if stopped.is_set():
            return
        try:
            judgement = _judge(study, model, client, question)
            with writing:
                held.append(judgement)
                # Until one succeeds, a refusal may only mean a wrong key or model.
                while client.has_answered and held:
                    study.freeze()
                    append(log_file(study, model), held.pop(0))
        except BaseException:
            stopped.set()
            raise

    with ThreadPoolExecutor(concurrency) as pool:
        try:
            for done in as_completed([pool.submit(ask, question) for question in questions]):
                yield done.result()
        finally:
            stopped.set()
    if held:
        raise ResourceError(
            f"{model}: every request was refused, and nothing was recorded. {held[0].reply}. "
            "Check the model and the key."
        )


def standing(study: Study, model: str, sent: int) -> Judging:
    """Count what a model's log holds."""
    judgements = read_log(log_file(study, model))
    answers = {
        (j.task, j.systems, j.kind, j.turned): j.answer for j in judgements if j.answer is not None
    }
    same = [
        OTHER_SIDE.get(answer, answer) == answers[other]
        for (task, systems, kind, turned), answer in answers.items()
        if not turned and (other := (task, systems[::-1], kind, True)) in answers
    ]
    return Judging(
        model=model,
        needed=len(_questions(study)),
        sent=sent,
        answered=len(answers),
        failures=len(judgements) - len(answers),
        same_in_both_orders=sum(same) / len(same) if same else None,
    )


def _questions(study: Study) -> list[Question]:
    return [
        question
        for item in study.items()
        for question in (Question(item, turned=False), Question(item.swapped(), turned=True))
    ]


def _message(study: Study, question: Question) -> list[Part]:
    task, systems = question.item.task, question.item.systems
    return build_message(
        study.protocol,
        study.instruction(task),
        {role: picture for role in CAPTIONS if (picture := study.input_picture(task, role))},
        [study.output_picture(task, system) for system in systems],
        reverse=question.turned and len(systems) == 1,
    )


def _judge(study: Study, model: str, client: ChatClient, question: Question) -> Judgement:
    item, message = question.item, _message(study, question)
    try:
        reply = client.ask(message).text
        answer = stated_answer(reply, study.protocol.answers)
    except Unanswered as error:
        reply, answer = str(error), None
    return Judgement(
        model=model,
        task=item.task,
        systems=item.systems,
        turned=question.turned,
        kind=item.kind,
        correct=study.protocol.is_correct(answer, item.expected)
        if answer and item.expected
        else None,
        request=digest_data(message),
        answer=answer,
        reply=reply.encode(errors="replace").decode(),
    )
