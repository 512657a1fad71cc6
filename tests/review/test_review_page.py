"""The review page and the reviewed report, with simulated answers in a real browser."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import editgauge
from tests.browser import CHROMIUM, chromium, opened
from tests.review.reviewed_runs import scored
from tests.study.test_browser import PHONE, press, ready

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="needs Chromium: `chromium` is not on PATH"),
]


@contextmanager
def reviewing(run, port=0):
    command = [sys.executable, "-m", "editgauge", "review", str(run), "--sample", "2", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "--port", str(port)], **pipes) as process:
        try:
            yield process, process.stderr.readline().strip()
        finally:
            process.kill()


def answers(run):
    labels = editgauge.load_run(run).review.labels.values()
    return [(label.usable, label.fault) for label in labels]


def test_a_reviewer_answers_undoes_survives_a_kill_and_finishes_on_a_phone(tmp_path):
    run = scored(tmp_path, 8, ("relit", "leaked"))
    with chromium() as browser:
        page, seen = browser.new_page(), []
        page.on("response", lambda reply: "state" in reply.url and seen.append(reply.text()))
        with reviewing(run) as (_, link):
            assert urlsplit(link).hostname == "127.0.0.1"
            page.goto(link)
            page.get_by_role("button", name="Continue").click()
            ready(page, "1 of 4")
            page.keyboard.press("+")
            expect(page.locator("#outputs .pane")).to_have_class("pane zoomed")
            press(page, "4", "2 of 4")
            press(page, "n", "3 of 4")
            press(page, "u", "2 of 4")
            assert seen and not any(
                name in page.content() + seen[0] for name in ("relit", "leaked")
            )
        assert answers(run) == [(False, "seam or artefact"), (None, None)]

        with reviewing(run, urlsplit(link).port) as (process, again):
            assert again == link
            press(page, "y", "3 of 4")
            phone = browser.new_page(**PHONE)
            phone.goto(link)
            for count, button in (("3 of 4", "Pass"), ("4 of 4", "wrong edit")):
                ready(phone, count)
                assert phone.evaluate("document.documentElement.scrollWidth <= innerWidth")
                phone.get_by_role("button", name=button).tap()
            ready(phone, "Done")
            process.send_signal(signal.SIGINT)
            found = json.loads(process.communicate()[0])
        assert answers(run)[1:] == [(True, None), (True, None), (False, "wrong edit")]
        assert (process.returncode, found["unlabelled"], len(found["systems"])) == (0, 0, 2)
        assert not list(run.rglob("*.jpg"))

        with opened(browser, run / "report.html") as report:
            expect(report.locator("h1")).to_contain_text("By review")
            expect(report.locator("#leaderboard svg").first).to_contain_text("2 tasks reviewed")
