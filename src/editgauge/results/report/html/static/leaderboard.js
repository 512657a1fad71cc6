// The first screen: every system's primary score, with its interval and the do-nothing floor.

function rankOf({ rank, rank_range }) {
  const [best, worst] = rank_range ?? [rank, rank];
  return rank == null ? "" : best === worst ? `${best}` : `${best}–${worst}`;
}

const rankedByReview = () => systems.every((system) => system.anchor || system.reviewed);

function leaderboardRow(system) {
  const estimate = estimateOf(system, primary);
  const doubtful = system.scores.needs_review?.mean;
  const remarks = [
    written(estimate.mean, primary),
    range(estimate, primary) && `[${range(estimate, primary)}]`,
    !rankedByReview() && rankOf(system) && `rank ${rankOf(system)}`,
    doubtful != null && `${percent(doubtful)} to review`,
    estimate.coverage < 1 && `${percent(estimate.coverage)} scored`,
  ];
  return {
    ...estimate,
    value: estimate.mean,
    label: markedName(system),
    tone: system.anchor ? "muted" : system.worse_than_nothing ? "bad" : "accent",
    symbol: system.anchor ? "diamond" : system.worse_than_nothing ? "triangle" : "circle",
    text: remarks.filter(Boolean).join("   "),
    tip: `${system.name}: ${described(estimate, primary)}`,
  };
}

function reviewedRow(system) {
  const { mean, low, high, n, agreement } = system.reviewed;
  const interval = low == null || high == null ? "" : `${percent(low)} to ${percent(high)}`;
  const score = summary.calibrated_on_suite ? "uncalibrated score" : "score";
  const remarks = [
    percent(mean),
    interval && `[${interval}]`,
    rankedByReview() && `rank ${rankOf(system)}`,
    `${count(n, "task")} reviewed`,
    agreement != null && `${score} agreed on ${percent(agreement)}`,
  ];
  const text = remarks.filter(Boolean).join("   ");
  const label = markedName(system);
  return { value: mean, low, high, label, tone: "accent", text, tip: `${system.name}: ${text}` };
}

/** The reviewer's rates, which come before the score's wherever there are any. */
function reviewedChart() {
  const reviewed = systems.filter((system) => system.reviewed);
  const title = "usable by review, with 95% intervals";
  return (
    reviewed.length > 0 && [
      chart(
        "Usable by review",
        (width) => intervalChart(reviewed.map(reviewedRow), { title }, width),
        (index) => openCases({ system: reviewed[index] }),
      ),
      note("From the reviewer's labels of a random sample, and the score on the other tasks."),
      el("h3", "By the score alone"),
    ]
  );
}

sections.push({
  id: "leaderboard",
  title: "Leaderboard",
  build() {
    const { floor } = summary;
    const hasFloor = floor != null && primary.name === "gated";
    const line = hasFloor
      ? { value: floor, label: `doing nothing: ${written(floor, primary)}` }
      : null;
    const title = `${columnName(primary)}, with 95% intervals`;
    const rows = systems.map(leaderboardRow);
    const remarks = [
      primary.description && `${primary.name}: ${primary.description.replaceAll("`", "")}.`,
      systems.some((s) => rankOf(s).includes("–")) &&
        "A range of ranks means that these tasks cannot tell the system from its neighbours.",
      columnNamed("needs_review") && "To review: the verdict is too close to trust.",
      systems.some((s) => s.anchor) &&
        "* Anchor: made by editgauge as a yardstick, and not ranked.",
      systems.some((s) => s.worse_than_nothing) && "! Worse than doing nothing.",
    ];
    return [
      reviewedChart(),
      chart(
        "Leaderboard",
        (width) => intervalChart(rows, { title, line }, width),
        (index) => openCases({ system: systems[index] }),
      ),
      note(remarks.filter(Boolean).join(" ")),
    ];
  },
});
