// What was rejected and why, with a way into each system's list.

/** Return, by system, how many of its cases a filter lists. */
function filterCounts(show) {
  const counts = new Map(systems.map((system) => [system, 0]));
  for (const row of everyCase.filter(CASE_FILTERS[show][1])) {
    counts.set(systemOf(row), counts.get(systemOf(row)) + 1);
  }
  return counts;
}

function filterColumn(show) {
  const [heading, counts] = [CASE_FILTERS[show][0], filterCounts(show)];
  const cell = (system) => {
    const n = counts.get(system).toLocaleString("en");
    const attributes = { class: "link", "aria-label": `${n} ${heading}: ${system.name}` };
    return counts.get(system) ? button(n, () => openCases({ system, show }), attributes) : n;
  };
  return { heading, cell, key: (system) => counts.get(system) };
}

sections.push({
  id: "rejections",
  title: "Rejections",
  build() {
    if (!CASE_FILTERS.rejected) return null;
    const filters = ["rejected", "review", "unscored", "accepted"].filter((f) => CASE_FILTERS[f]);
    return [
      el("p.note.on-screen", "Choose a number to go through those outputs, or to save their list."),
      scroller(sortableTable([systemColumn, ...filters.map(filterColumn)], systems)),
      data.rejection_tables.map(layoutTable),
    ];
  },
});
