"""One edit's verdict in words."""

from editgauge.engine.scorer import Result


def headline(result: Result) -> str:
    """Return `Accepted`, `Rejected` or `Cannot tell`, with the quality or the cause."""
    if result.accepted is None:
        cause = result.notes.get("accepted", "this protocol gives scores and no verdict")
        return f"Cannot tell: {cause.rstrip('.')}."
    verdict = "Accepted" if result.accepted else "Rejected"
    return f"{verdict}, with a quality of {result.scores['quality']:.2f}."
