"""What a simulated judge buys, when it is asked about the verdicts nearest the threshold.

It is right with a fixed chance, whatever the picture. A real one may well find the doubtful
pictures harder than the rest.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

ACCURACIES = (0.8, 0.9, 0.95)
SHARES = (0, 0.1, 0.2, 0.6, 1)
_TRIALS = 2000


def simulated_judge(rows: pd.DataFrame) -> Iterator[str]:
    """Yield a table of the share of right verdicts, by share of calls and the judge's accuracy."""
    real = rows[(rows["planted"] == "") & rows["quality"].notna()]
    right = (real["accepted"] == real["good"]).to_numpy()
    nearness = (real["quality"] - 0.5).abs().rank(method="first", pct=True).to_numpy()
    asked = {f"{share:.0%}": nearness <= share for share in SHARES}
    doubtful = (real["needs_review"] == 1).to_numpy()
    asked[f"{doubtful.mean():.0%}, those that need review"] = doubtful
    luck = np.random.default_rng(0).random((_TRIALS, len(real)))
    yield f"| Asked, of {len(real)} | " + " | ".join(f"Judge right in {a:.0%}" for a in ACCURACIES)
    for name, those in sorted(asked.items(), key=lambda item: item[1].mean()):
        means = (np.where(those, luck < accuracy, right).mean() for accuracy in ACCURACIES)
        yield f"| {name} | " + " | ".join(f"{mean:.0%}" for mean in means)
