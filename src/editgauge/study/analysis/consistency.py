"""Whether raters agree with each other, and with themselves."""

import numpy as np
import pandas as pd

from editgauge.core.record import nan_to_none
from editgauge.stats.agreement import Level, fleiss_kappa, krippendorff_alpha
from editgauge.study.analysis.estimates import mean
from editgauge.study.analysis.results import Agreement, Repeats
from editgauge.study.votes import A_SHARE, Design


def agreement(rows: pd.DataFrame, design: Design) -> Agreement:
    """Compare the first answers that different raters gave to the same items."""
    firsts = _by_item(rows).drop_duplicates(["rater", "item"])
    # Neither measure asks who gave an answer, so many raters need no more rows than the overlap.
    slots = firsts.assign(slot=firsts.groupby("item").cumcount())
    ratings = slots.pivot(index="slot", columns="item", values="value").to_numpy(float)
    shared = int(((~np.isnan(ratings)).sum(axis=0) > 1).sum())
    if design == "pairwise":
        # A pair has no natural first system. Counting it both ways keeps names out of the result.
        ratings = np.hstack([ratings, 1 - ratings])
    level: Level = "ordinal" if design == "graded" else "nominal"
    return Agreement(
        alpha=nan_to_none(krippendorff_alpha(ratings, level)),
        level=level,
        kappa=nan_to_none(fleiss_kappa(ratings)),
        items=shared,
    )


def later_answers(rows: pd.DataFrame) -> pd.DataFrame:
    """Return each answer to an item that its rater had met before, with `same` and `drift`."""
    answers = _by_item(rows[rows["kind"] != "check"])
    value = answers["value"]
    first = answers.groupby(["rater", "item"])["value"].transform("first")
    # Sides are random, so a changing standard shows only in how readily a tie is called.
    drift = (value == 0.5).astype(float) - (first == 0.5) if "winner" in rows else value - first
    return answers.assign(same=value == first, drift=drift)[answers.duplicated(["rater", "item"])]


def repeats(later: pd.DataFrame) -> Repeats | None:
    """Sum up rows of `later_answers`; None if there are none."""
    if later.empty:
        return None
    return Repeats(
        same=mean(later.assign(value=later["same"]), rate=True),
        drift=mean(later.assign(value=later["drift"]), rate=False),
    )


def _by_item(rows: pd.DataFrame) -> pd.DataFrame:
    """Put answers in the order given, with an `item` and a `value` that ignore the sides."""
    rows = rows.sort_values(["kind", "position"], kind="stable")  # Items sort before repeats.
    if "winner" not in rows:
        return rows.assign(item=rows.groupby(["task", "system"]).ngroup())
    a, b, share = rows["a"], rows["b"], rows["winner"].map(A_SHARE).astype(float)
    ordered = a < b
    pair = [rows["task"], a.where(ordered, b), b.where(ordered, a)]
    return rows.assign(item=rows.groupby(pair).ngroup(), value=share.where(ordered, 1 - share))
