// Paired comparisons, each computed in Python, and the sections that are plain tables.

const OUTCOMES = {
  better: { tone: "accent", symbol: "circle" },
  worse: { tone: "bad", symbol: "triangle" },
};

function comparisonView({ baseline, candidate, verdict, findings, margin, rows }) {
  const drawn = rows.map((row) => {
    const label = `${partName(row)} (${row.n})`;
    const text = `${signed(row.value, primary)}   ${row.outcome}`;
    const more = row.more_tasks
      ? `. About ${count(row.more_tasks, "more task")} would settle it.`
      : "";
    const tip = `${label}: ${text}, ${range(row, primary) || "no interval"}${more}`;
    return { ...row, tone: "muted", symbol: "diamond", ...OUTCOMES[row.outcome], label, text, tip };
  });
  const open = (part) =>
    openCases({ system: systemNamed(candidate), against: systemNamed(baseline), part });
  const settings = {
    title: `difference in ${primary.name}`,
    line: { value: 0, label: baseline },
    span: [-margin, margin], // Or a negligible difference would fill the chart.
  };
  return [
    el("p.lead", verdict),
    bullets(findings),
    chart(
      "Comparison",
      (width) => intervalChart(drawn, settings, width),
      (index) => open(partOf(rows[index].axis, rows[index].tag)),
    ),
    note(
      "Triangles are worse, circles better. Verdicts allow for many tests; the intervals do not.",
    ),
    button("See the tasks where it is furthest behind", () => open(WHOLE), { class: "action" }),
  ];
}

sections.push(
  {
    id: "comparisons",
    title: "Comparisons",
    build() {
      const { comparisons } = data;
      if (!comparisons.length) return null;
      const view = el("div", comparisonView(comparisons[0]));
      const choices = comparisons.map((c) => [c, `${c.candidate} against ${c.baseline}`]);
      return [
        note(
          "Differences paired by task, in each slice (n). For another pair or score, run ",
          el("code", "editgauge compare"),
          ".",
        ),
        toolbar(menu("Pair", choices, comparisons[0], (pair) => fill(view, comparisonView(pair)))),
        view,
      ];
    },
  },
  ...data.table_sections.map(({ id, title, tables }) => ({
    id,
    title,
    build: () => tables.length > 0 && tables.map(layoutTable),
  })),
);
