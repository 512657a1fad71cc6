"""Opening a page from disk in headless Chromium, and noting all that it must not do."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)
        yield browser
        browser.close()


@contextmanager
def opened(browser, path, *, view="", size=(1280, 800), **settings):
    """Yield the page. Fail if it asks for any other file, or reports an error."""
    viewport = dict(zip(("width", "height"), size, strict=True))
    with browser.new_context(viewport=viewport, offline=True, **settings) as context:
        page, faults, requests = context.new_page(), [], []
        page.set_default_timeout(15_000)
        page.on("console", lambda m: m.type in ("error", "warning") and faults.append(m.text))
        page.on("pageerror", lambda error: faults.append(error.stack or error.message))
        page.on("request", lambda request: requests.append(request.url.partition("#")[0]))
        page.goto(path.as_uri() + (view and f"#{view}"))
        assert not faults, faults
        page.wait_for_selector("#leaderboard svg")
        yield page
        assert not faults, faults
        assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [
            path.as_uri()
        ]
