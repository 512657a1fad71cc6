"""The verdict on one edit, as `Scorer`, `inspect --json` and the service all give it."""

from base64 import b64decode, b64encode
from contextlib import suppress
from typing import Annotated, Any

from pydantic import Field, PlainSerializer, computed_field

from editgauge.core.column import FLAG, REMARK
from editgauge.core.record import Record
from editgauge.core.wording import said_of_one
from editgauge.images.files import encode_png
from editgauge.metrics.base import NotMeasurable
from editgauge.metrics.protocols.columns import list_columns
from editgauge.metrics.protocols.model import Protocol
from editgauge.metrics.scene import Scene
from editgauge.metrics.understanding import understood
from editgauge.results.verdict import ACCEPTED, NEEDS_REVIEW, QUALITY, coded_reasons
from editgauge.scoring.engine.jobs import Outcome


def _data_url(png: bytes) -> str:
    return f"data:image/png;base64,{b64encode(png).decode()}"


Png = Annotated[bytes, PlainSerializer(_data_url, str, when_used="json")]


class Fault(Record):
    """One reason for a rejection.

    Attributes:
        code: What a program can rely on: a dimension's name, `blank`, `reference` or `judge`.
        reason: For people. Its wording may change.
    """

    code: str
    reason: str


class Result(Record):
    """The verdict on one edit, and its scores.

    Attributes:
        protocol: The name of the protocol that judged it, as `protocol_version` is its version.
        faults: Why the edit was rejected, the gravest first.
        understood: What the words were taken to ask for, such as `floor → dark walnut`.
        flags: What is odd about the output, as sentences, by a kind such as `blank` or `unchanged`.
        scores: By column. One that could not be computed is left out.
        notes: For each of those, why; and for `judge`, what it said.
        error: In a batch, why this edit alone could not be read. It then has no scores.
        region: On request, where the edit was taken to belong: white in a PNG of the source's size.
        maps: On request, where each dimension lost its score: coarse grey PNGs of the whole frame.
    """

    protocol: str
    protocol_version: int
    faults: tuple[Fault, ...] = ()
    understood: str | None = None
    flags: dict[str, str] = Field(default_factory=dict)
    scores: dict[str, float] = Field(default_factory=dict)
    notes: dict[str, str] = Field(default_factory=dict)
    error: str | None = None
    region: Png | None = None
    maps: dict[str, Png] = Field(default_factory=dict)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def accepted(self) -> bool | None:
        """Whether the edit is usable. None if that is unknown, or the protocol never says."""
        verdict = self.scores.get(ACCEPTED.name)
        return None if verdict is None else bool(verdict)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def needs_review(self) -> bool | None:
        """Whether the verdict is too close to trust. None if there is none, or no `doubt`."""
        doubtful = self.scores.get(NEEDS_REVIEW.name)
        return None if doubtful is None else bool(doubtful)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def quality(self) -> float | None:
        """The estimated chance that a reviewer would accept the edit, if there is a verdict."""
        return self.scores.get(QUALITY.name)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def reasons(self) -> tuple[str, ...]:
        """The faults' words alone."""
        return tuple(fault.reason for fault in self.faults)

    def as_json(self) -> dict[str, Any]:
        """Return it in JSON's types, with the verdict first and pictures as data URLs."""
        data = self.model_dump(mode="json")
        return {name: data[name] for name in type(self).model_computed_fields} | data


def failed(protocol: Protocol, error: str) -> Result:
    """Return the result of an edit that could not be read."""
    return Result(
        protocol=protocol.rules.name, protocol_version=protocol.rules.version, error=error
    )


def result_of(protocol: Protocol, outcome: Outcome[Any], scene: Scene | None = None) -> Result:
    """Return what an outcome tells a caller. With its scene, that includes region and maps."""
    if outcome.failure:
        return failed(protocol, outcome.failure)
    task, scores, notes = outcome.job.task, outcome.reading.scores, outcome.reading.notes
    names = [column.name for column in list_columns(protocol, [task])]
    request = None
    with suppress(NotMeasurable):  # The notes say why.
        request = understood(protocol, task)
    return Result(
        protocol=protocol.rules.name,
        protocol_version=protocol.rules.version,
        faults=tuple(Fault(code=code, reason=text) for code, text in coded_reasons(notes)),
        understood=request,
        flags={kind: said_of_one("The output", text) for kind, text in _under(FLAG, notes).items()},
        scores={name: scores[name] for name in names if name in scores},
        notes={name: notes[name] for name in names if name not in scores} | _under(REMARK, notes),
        region=encode_png(scene.mask) if scene and scene.has_region else None,
        maps={name: b64decode(png) for name, png in outcome.reading.maps.items() if scene},
    )


def _under(prefix: str, notes: dict[str, str]) -> dict[str, str]:
    return {key.removeprefix(prefix): text for key, text in notes.items() if key.startswith(prefix)}
