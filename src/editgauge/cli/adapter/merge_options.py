"""The options that `adapter merge` and `adapter sweep` share."""

from typing import Annotated, Literal

from typer import Option

Method = Annotated[
    Literal["exact", "svd", "ties", "dare", "dare-ties"] | None,
    Option(help="Default: exact, or svd with --rank."),
]
Rank = Annotated[
    int | None,
    Option(metavar="N", help="The most that a layer keeps. Default: the sum of the ranks."),
]
Density = Annotated[
    float | None,
    Option(metavar="X", help="The share of entries that TIES and DARE keep. Default: 0.5."),
]
Seed = Annotated[int, Option(metavar="N", help="For the merge's own random draws.")]
