"""How well each protocol is known to agree with people. `docs/validation.md` has the method."""

from editgauge.results.summary.records import Summary

_KNOWN: dict[tuple[str, int | str], str] = {
    ("edit", 1): "Experimental: it hardly follows people's ratings of real edits (Spearman 0.2).",
    ("edit", 2): (
        "It follows people's ratings of real edits in part (Spearman 0.28, where raters reach "
        "0.68). Experimental for plain inpainting: 81% of pairs of systems were in people's order."
    ),
    ("edit", 3): (
        "It follows people's ratings of real edits in part (Spearman 0.42, cross-validated, where "
        "raters reach 0.68)."
    ),
    ("material", 2): (
        "Experimental: of 169 model-labelled real edits, it accepted 21% of the good and 10% of "
        "the bad."
    ),
    ("material", 3): (
        "Of 58 model-labelled real edits from unseen repositories, it accepted 63% of the good and "
        "10% of the bad (AUC 0.80); 76% and 20% after mends that they led to."
    ),
    ("tryon", 1): "Experimental: it put people's favourite of four systems first in 7 of 12 tasks.",
    ("tryon", 2): (
        "Experimental: it put people's favourite of four systems first in 6 of 12 tasks. Of 253 "
        "model-labelled real outputs, it accepted 68% of the good and 30% of the bad."
    ),
    ("tryon", 3): (
        "Of 104 model-labelled real outputs from unseen repositories, it accepted 78% of the good "
        "and 41% of the bad (AUC 0.78)."
    ),
}


def known_agreement(summary: Summary) -> str:
    """Return a sentence for beside the headline. A changed protocol inherits no figure."""
    known = _KNOWN.get((summary.protocol.name, summary.protocol.version))
    unknown = "measured only by this review" if summary.reviewed else "not measured"
    return f"How far to trust it. {known}" if known else f"Agreement with people: {unknown}."
