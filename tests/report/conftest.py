import pytest

import editgauge
from tests.browser import chromium, opened


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    def show(run, **settings):
        (tmp_path / "page.html").write_text(editgauge.render(run, "html"), encoding="utf-8")
        return opened(browser, tmp_path / "page.html", **settings)

    return show
