// The viewer's list of cases, and the buttons that step through it.

const PAGE_OF_CASES = 50;

const verdictMark = (row) => verdictOf(row) && el(`span.mark.${verdictTone(row)}`, verdictOf(row));

function caseItem(row, value, onclick) {
  const { output } = picturesOf("rows", row);
  const remarks = [seedName(row), statusOf(row) === "ok" && !output && "no picture"];
  const details = el("small", remarks.filter(Boolean).join(", "));
  const content = [
    output ? el("img", { src: output, alt: "" }) : el("span.blank"),
    el("span.name", taskOf(row).id, details, verdictMark(row), reviewBadge(row)),
    el("b", value),
  ];
  return button(content, onclick, { class: "case", tabindex: -1 });
}

/**
 * Return the list, which grows a page at a time and is one tab stop, and `mark(row)`, which makes
 * a row the current one and returns its item. A row that is not listed marks none.
 */
function caseList(rows, valueOf, onselect) {
  const list = el("div.cases", { role: "group", "aria-label": "Cases" });
  const items = [];
  const more = button("Show more", () => onselect(rows[items.length], true), { class: "action" });
  const mark = (row) => {
    const index = rows.indexOf(row);
    const stop = Math.max(index, 0);
    while (stop >= items.length && items.length < rows.length) {
      const page = rows.slice(items.length, items.length + PAGE_OF_CASES);
      items.push(...page.map((row) => caseItem(row, valueOf(row), () => onselect(row))));
      fill(list, items, items.length < rows.length && more);
    }
    items.forEach((item, i) => {
      item.tabIndex = i === stop ? 0 : -1;
      item.ariaCurrent = i === index ? "true" : null;
    });
    if (items[index]) scrollWithin(list, items[index]);
    return items[index];
  };
  return { list, mark };
}

/** Bring an item into view in its list. `scrollIntoView` would also move a phone's whole dialog. */
function scrollWithin(list, item) {
  const [outer, inner] = [list, item].map((node) => node.getBoundingClientRect());
  const beyond = (start, end) =>
    Math.min(inner[start] - outer[start] - 8, 0) + Math.max(inner[end] - outer[end] + 8, 0);
  list.scrollBy(beyond("left", "right"), beyond("top", "bottom"));
}

/** Return Previous, "3 of 16" and Next, and `show(index, total)`. An unlisted case has index -1. */
function pager(onstep) {
  const place = el("span.place", { "aria-live": "polite" });
  const [previous, next] = [
    button("Previous", () => onstep(-1), { class: "action", title: "Left arrow" }),
    button("Next", () => onstep(1), { class: "action", title: "Right arrow" }),
  ];
  const show = (index, total) => {
    const [nth, all] = [index + 1, total].map((n) => n.toLocaleString("en"));
    fill(place, index >= 0 ? `${nth} of ${all}` : total ? `not among the ${all}` : "none listed");
    // A button that is truly disabled would drop the keyboard's focus.
    previous.ariaDisabled = index <= 0;
    next.ariaDisabled = index >= total - 1;
  };
  return { controls: el("div.pager", previous, place, next), show };
}
