// Following a link. What it names may not be in this run, and nothing else is shown in its place.

/** Return `[key, sentence]` for each thing that a link asks for and this run lacks. */
function linkProblems(asked) {
  const problems = [];
  const check = (keys, noun, known, listed = true) => {
    for (const key of keys.filter((key) => asked.has(key) && !known.includes(asked.get(key)))) {
      const some = known.slice(0, 12).join(", ") + (known.length > 12 ? " and more" : "");
      const choices = listed && known.length ? ` It has ${some}.` : "";
      problems.push([key, `This run has no ${noun} “${asked.get(key)}”.${choices}`]);
    }
  };
  const names = (list) => list.map(({ name }) => name);
  check(["system", "against", "baseline", "candidate"], "system", names(systems));
  check(["task"], "task", data.tasks.ids, false);
  check(["score", "heat", "curve"], "score", names(columns));
  check(["axis", "by", "curves"], "axis", axes);
  check(["show"], "filter", Object.keys(CASE_FILTERS));
  if (problems.length) return problems;

  const tags = parts.filter(({ axis }) => axis === asked.get("axis")).map(({ tag }) => tag);
  check(["slice"], "slice", tags);
  if (asked.has("task")) {
    const { system, rows } = linkedRows(asked);
    if (!rows.length) return [["task", noOutput(system, asked.get("task"))]];
    check(["seed"], `output of ${system.name} with the seed`, rows.map((row) => `${cases.seed[row]}`));
  }
  return problems;
}

function linkedRows(asked) {
  const system = systemNamed(asked.get("system")) ?? firstSystem;
  return { system, rows: seedsOf(system, data.tasks.ids.indexOf(asked.get("task"))) ?? [] };
}

function showProblems(problems) {
  const dismiss = () => {
    notice.remove();
    dropFromAddress([...CASE_KEYS, ...problems.map(([key]) => key)]);
  };
  const notice = el(
    "div.notice",
    { role: "alert" },
    el("p", el("b", "This link cannot be followed. "), problems.map(([, text]) => text).join(" ")),
    button("Dismiss", dismiss, { class: "action" }),
  );
  document.querySelector(".notice")?.remove();
  document.querySelector("main").prepend(notice);
}

function followLink() {
  const asked = addressed();
  const problems = linkProblems(asked);
  if (problems.length) return showProblems(problems);
  if (asked.has("task") || asked.has("system")) {
    // So that Back has a step to return to, in which the case is closed.
    if (!stepsTaken()) dropFromAddress(CASE_KEYS);
    const { system, rows } = linkedRows(asked);
    openCases({
      system,
      column: columnNamed(asked.get("score")),
      part: partOf(asked.get("axis"), asked.get("slice")),
      against: systemNamed(asked.get("against")),
      show: asked.get("show") ?? "all",
      first: rows.find((row) => `${cases.seed[row]}` === asked.get("seed")) ?? rows[0],
    });
  } else if (asked.has("baseline")) document.getElementById("comparisons")?.scrollIntoView();
}
