"""Joining a run's content, the styles and the scripts into one file."""

import hashlib
import json
from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files

from editgauge.core.wording import quantity
from editgauge.results.model import Run
from editgauge.results.report.agreement import known_agreement
from editgauge.results.report.headline import plain_findings
from editgauge.results.report.html.cases import case_pictures
from editgauge.results.report.html.content import page_content
from editgauge.results.summary.records import Summary

_LIBRARY = "vendor/echarts/echarts.min.js"
_STYLES = ("page", "tables", "viewer", "verdicts")
_SECTIONS = (
    *("leaderboard", "curves", "comparisons", "heatmap", "profiles"),
    *("rejections", "tables", "provenance"),
)
"""In the order shown."""
_SHARED = ("dom", "data", "address", "charts", "pictures", "faults", "cases")
_VIEWER = ("detail", "case_list", "csv", "viewer", "links", "losses")
_SCRIPTS = (*_SHARED, *_VIEWER, *_SECTIONS, "main")
"""They share one scope, since a file opened from disk cannot import modules."""


def to_html(run: Run, summary: Summary) -> str:
    """Return the page. It reads no file of the run's."""
    import jinja2

    own = "\n".join(['"use strict";', *(_read(f"static/{name}.js") for name in _SCRIPTS)])
    scripts = [_read(_LIBRARY), own]
    outputs = sum(key.kind == "output" for key in run.gallery.pictures)
    systems = sum(not system.anchor for system in summary.systems)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.from_string(_read("static/page.html")).render(
        summary=summary,
        findings=list(plain_findings(summary)),
        agreement=known_agreement(summary),
        counts=[quantity(summary.n, "task"), quantity(systems, "system")],
        warnings=summary.warnings and quantity(len(summary.warnings), "warning"),
        pictured=outputs and quantity(outputs, "output"),
        policy=_policy(scripts),
        style="\n".join(_read(f"static/{name}.css") for name in _STYLES),
        scripts=scripts,
        data=_embeddable(page_content(run, summary)),
        pictures=_embeddable(case_pictures(run)),
    )


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _policy(scripts: Sequence[str]) -> str:
    """Forbid every request, and every script but these."""
    digests = (b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests)
    return (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )


def _embeddable(content: object) -> str:
    """Return JSON in which no text can close the element that holds it."""
    return json.dumps(content, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
