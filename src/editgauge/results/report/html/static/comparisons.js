// One system against another. Python computed the verdicts, for the pairs in `comparisons.py`.

const OUTCOMES = {
  better: { tone: "accent", symbol: "circle" },
  worse: { tone: "bad", symbol: "triangle" },
};

/** For a pair without a verdict, the differences of the means. */
function plainComparison(baseline, candidate) {
  const rows = [WHOLE, ...parts].map((part) => {
    const [before, after] = [baseline, candidate].map((s) => estimateOf(s, primary, part).mean);
    return { ...part, value: before == null || after == null ? null : after - before, outcome: "" };
  });
  const verdict = `${candidate.name} against ${baseline.name}, by their means alone.`;
  const quoted = ({ name }) => (/^[\w.+-]+$/.test(name) ? name : `'${name.replaceAll("'", "'\\''")}'`);
  const command = el("code", `editgauge compare RUN ${quoted(baseline)} ${quoted(candidate)}`);
  const why = baseline.anchor || candidate.anchor ? "One is an anchor" : "The run has many systems";
  const findings = [[`${why}, so this pair was not judged. For its verdict, run `, command, "."]];
  return { rows, verdict, margin: 0.02, findings };
}

function comparisonView(baseline, candidate) {
  if (baseline === candidate) return note("Choose two different systems.");
  const { verdict, findings, margin, rows } =
    data.comparisons.find((c) => c.baseline === baseline.name && c.candidate === candidate.name) ??
    plainComparison(baseline, candidate);
  const drawn = rows.map((row) => {
    const metric = (row.metric ?? primary.name) === primary.name ? "" : `${row.metric}, `;
    const label = `${metric}${partName(row)} (${row.n})`;
    const text = `${signed(row.value, primary)}   ${row.outcome}`;
    const more = row.more_tasks
      ? `. About ${count(row.more_tasks, "more task")} would settle it.`
      : "";
    const tip = `${label}: ${text}, ${range(row, primary) || "no interval"}${more}`;
    const mark = { tone: row.suspect ? "bad" : "muted", symbol: "diamond", ...OUTCOMES[row.outcome] };
    return { ...row, ...mark, label, text, tip };
  });
  const open = (part) => openCases({ system: candidate, against: baseline, part });
  const metrics = new Set(rows.map((row) => row.metric ?? primary.name));
  const settings = {
    title: `difference in ${[...metrics].join(" and ")}`,
    line: { value: 0, label: "baseline" },
    span: [-margin, margin], // Or a negligible difference would fill the chart.
  };
  return [
    el("p.lead", verdict),
    bullets(findings),
    chart(
      `${candidate.name} against ${baseline.name}`,
      (width) => intervalChart(drawn, settings, width),
      (index) => open(partOf(rows[index].axis, rows[index].tag)),
    ),
    note(
      "Paired by task, in each slice (n). Triangles are worse, circles better. Verdicts allow for " +
        "many tests; the intervals do not.",
    ),
    lossesView(baseline, candidate),
    button("See the tasks where it is furthest behind", () => open(WHOLE), { class: "action" }),
  ];
}

sections.push({
  id: "comparisons",
  title: "Comparisons",
  build() {
    const [usual] = data.comparisons;
    if (!usual) return null;
    const asked = (role) => systemNamed(addressed().get(role)) ?? systemNamed(usual[role]);
    const pair = { baseline: asked("baseline"), candidate: asked("candidate") };
    const view = el("div", comparisonView(pair.baseline, pair.candidate));
    const update = (change) => {
      const { baseline, candidate } = Object.assign(pair, change);
      keepInAddress({ baseline: baseline.name, candidate: candidate.name });
      const menus = controls.querySelectorAll("select");
      [baseline, candidate].forEach((s, i) => (menus[i].selectedIndex = systems.indexOf(s)));
      fill(view, comparisonView(baseline, candidate));
    };
    const swap = () => update({ baseline: pair.candidate, candidate: pair.baseline });
    const controls = toolbar(
      systemMenu("Baseline", pair.baseline, (baseline) => update({ baseline })),
      button("Swap", swap, { class: "action" }),
      systemMenu("Candidate", pair.candidate, (candidate) => update({ candidate })),
    );
    return [controls, view];
  },
});
