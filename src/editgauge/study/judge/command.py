"""Having a model judge a study."""

from contextlib import closing

from editgauge.clients.chat import ChatClient
from editgauge.core.errors import InputError
from editgauge.core.folders import lock_folder
from editgauge.core.paths import PathLike
from editgauge.core.progress import progress_bar
from editgauge.core.wording import option
from editgauge.study.folder import open_study
from editgauge.study.judge.judging import Judging, ask_all, open_questions, standing
from editgauge.study.judge.log import log_file


def judge_study(
    study: PathLike,
    *,
    base_url: str,
    model: str,
    concurrency: int = 4,
    retry_failures: bool = False,
    dry_run: bool = False,
    progress: bool = False,
) -> Judging:
    """Put a study's items to a vision-language model, in both orders. This freezes the protocol.

    The pictures are sent to the endpoint, with the key in `EDITGAUGE_JUDGE_KEY` if that is set.
    Nothing that has been answered is asked again.

    Args:
        study: The study's folder.
        base_url: An OpenAI-compatible endpoint, such as `http://127.0.0.1:8000/v1`.
        model: The model's name there.
        concurrency: The most requests at once.
        retry_failures: Ask again where the reply could not be read.
        dry_run: Only count the requests.
        progress: Show a bar on stderr.

    Returns:
        How many requests were sent, answered and failed.

    Raises:
        InputError: The protocol is incomplete or altered.
        EditgaugeError: The service failed. The answers so far are kept.

    Example:
        >>> editgauge.judge_study("studies/a", base_url="http://127.0.0.1:8000/v1", model="vlm")
    """
    if concurrency < 1:
        raise InputError(f"{option('concurrency')}: got {concurrency}, but it must be at least 1.")
    opened = open_study(study)
    with (
        closing(ChatClient(base_url, model)) as client,
        lock_folder(log_file(opened, model).parent),
    ):
        questions = open_questions(opened, model, retry_failures=retry_failures)
        if not dry_run:
            with closing(ask_all(opened, model, client, questions, concurrency)) as answers:
                for _ in progress_bar(answers, "Judging", len(questions), show=progress):
                    pass
    return standing(opened, model, len(questions))
