// The rater's page. Strings only ever become text nodes, so users' text cannot become markup.

import { fit, keepFitted } from "./layout.js";
import { pause, pictureUrl, send } from "./link.js";
import { Zoom } from "./zoom.js";

const CAPTIONS = { source: "Original", mask: "Region", reference: "Reference", a: "A", b: "B" };
// Each is an answer, its label, the key that is shown, and all the keys that give it.
const CHOICES = {
  pairwise: [
    ["a", "A is better", "←", ["arrowleft", "a"]],
    ["tie", "Tie", "↓", ["arrowdown", "t"]],
    ["b", "B is better", "→", ["arrowright", "b"]],
  ],
  "pass-fail": [
    ["fail", "Fail", "←", ["arrowleft", "f", "n"]],
    ["pass", "Pass", "→", ["arrowright", "p", "y"]],
  ],
};
const PANS = { arrowleft: [1, 0], arrowright: [-1, 0], arrowup: [0, 1], arrowdown: [0, -1] };
const ZOOMS = { "+": 1.5, "=": 1.5, "-": 1 / 1.5, 0: 0 };
// The second half of a double tap must not answer an item that has only just come into view.
const SETTLE_MS = 500;
const STALL_MS = 5000;

const byId = (id) => document.getElementById(id);
const notify = (text) => (byId("notice").textContent = text);

let state;
let shownRules;
let busy = true;
let loading = true;
let settling;
let zoom = new Zoom();
const watch = { spent: 0, since: null };

function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Return the seconds spent on this item. Time in another tab or in the rubric is left out. */
function tick() {
  const now = performance.now();
  if (watch.since != null) watch.spent += now - watch.since;
  watch.since = document.hidden || byId("rubric").open ? null : now;
  return watch.spent / 1000;
}

function choices() {
  const { design, scale } = state.rules;
  const grade = (text, number) => [number, `${number} ${text}`, number, [number]];
  return CHOICES[design] ?? scale.map((text, i) => grade(text, String(i + 1)));
}

/** Each fault is one more way to answer Fail. */
function faults() {
  const choice = (fault, number) => [`fail:${fault}`, fault, number, [number]];
  return state.rules.faults.map((fault, i) => choice(fault, String(i + 1)));
}

const answerButtons = () => [...byId("faults").children, ...byId("answers").children];

function setBusy(value) {
  busy = value;
  for (const button of answerButtons()) button.disabled = busy;
  byId("undo").disabled = busy || !state.undo;
}

/** Take no answer until the item has been in view, and the rater's hand at rest, for a moment. */
function settle() {
  clearTimeout(settling);
  setBusy(true);
  if (!loading && !byId("rubric").open) settling = setTimeout(() => setBusy(false), SETTLE_MS);
}

function showRules() {
  const { question, rubric } = state.rules;
  byId("question").textContent = byId("rubric-question").textContent = question;
  byId("rubric-text").textContent = rubric.text;
  byId("examples").replaceChildren(
    ...rubric.examples.flatMap((e) => [el("dt", {}, e.description), el("dd", {}, e.answer)]),
  );
  const button = ([value, label, key]) =>
    el(
      "button",
      { value, disabled: true, onclick: () => answer(value) },
      label,
      label.startsWith(`${key} `) ? "" : el("kbd", {}, key),
    );
  byId("answers").replaceChildren(...choices().map(button));
  byId("faults").replaceChildren(...faults().map(button));
  const legend = ([, label, key]) => [el("kbd", {}, key), ` ${label.replace(`${key} `, "")}. `];
  byId("keys").replaceChildren("Keys: ", ...choices().flatMap(legend));
  if (faults().length) byId("keys").append("A number fails it and names the fault.");
}

function openRubric() {
  byId("rubric").showModal();
  byId("rubric").scrollTop = 0;
  settle();
  tick();
}

function loadImage(item, name, attempt = 0) {
  // Another address, or the browser would go on waiting for the request that stalled.
  const src = pictureUrl(item, name) + (attempt ? `?attempt=${attempt}` : "");
  return el("img", { src, alt: CAPTIONS[name] });
}

/** Wait for pictures, a little longer at each attempt, so that a slow line gets there too. */
async function decoded(images, attempt) {
  const stalled = new Promise((_, fail) => setTimeout(fail, STALL_MS * (1 + attempt)));
  try {
    await Promise.race([Promise.all(images.map((image) => image.decode())), stalled]);
  } catch (error) {
    for (const image of images) image.removeAttribute("src"); // Frees its connection.
    throw error;
  }
}

/** Show all of an item's pictures at the same moment, so that neither side comes first. */
async function showItem(item, attempt) {
  const names = [...item.inputs, ...item.outputs];
  const images = Object.fromEntries(names.map((n) => [n, loadImage(item, n, attempt)]));
  await decoded(Object.values(images), attempt);

  zoom = new Zoom();
  const figure = (name) => {
    const pane = el("div", { className: "pane" }, images[name]);
    (name === "reference" ? new Zoom() : zoom).attach(pane);
    const caption = name === "a" && item.outputs.length === 1 ? "Result" : CAPTIONS[name];
    return el("figure", {}, el("figcaption", {}, caption), pane);
  };
  byId("instruction").textContent = item.instruction ?? "";
  for (const id of ["inputs", "outputs"]) byId(id).replaceChildren(...item[id].map(figure));
}

async function exchange(route, body, attempt = 0) {
  loading = true;
  const reply = await send(route, body, notify);
  const rules = JSON.stringify(reply.state.rules);
  const mustRead = rules !== shownRules && !reply.state.done;
  state = reply.state;
  const [item, next] = state.items;
  try {
    if (item) await showItem(item, attempt);
  } catch {
    notify("A picture did not load. Trying again.");
    await pause();
    return exchange("state", undefined, attempt + 1);
  }
  showRules();
  shownRules = rules;
  notify(reply.conflict ? "That was not saved: the study had moved on, as in another tab." : "");
  for (const id of ["item", "faults", "answers"]) byId(id).hidden = !item;
  byId("finished").hidden = Boolean(item);
  byId("count").textContent = item ? `${state.done + 1} of ${state.total}` : "Done";
  Object.assign(byId("progress"), { max: state.total, value: state.done });
  for (const id of ["inputs", "outputs"]) fit(byId(id));
  if (next) [...next.inputs, ...next.outputs].forEach((name) => loadImage(next, name));
  scrollTo(0, 0);
  if (mustRead) openRubric();
  tick();
  watch.spent = 0;
  loading = false;
  settle();
}

function answer(value) {
  const [item] = state.items;
  if (busy || !item) return;
  setBusy(true);
  for (const button of answerButtons()) button.classList.toggle("chosen", button.value === value);
  exchange("answer", { revision: state.revision, key: item.key, answer: value, seconds: tick() });
}

function undo() {
  if (busy || !state.undo) return;
  setBusy(true);
  exchange("undo", { revision: state.revision, key: state.undo });
}

function onKey(event) {
  // A held Enter or space would go on to press whichever button gets the focus next.
  if (event.repeat && ["Enter", " "].includes(event.key)) return event.preventDefault();
  if (!state || byId("rubric").open || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const choice = [...choices(), ...faults()].find(([, , , keys]) => keys.includes(key));
  if (key in ZOOMS) zoom.by(ZOOMS[key]);
  else if (event.shiftKey && key in PANS) zoom.move(...PANS[key].map((step) => step / 5));
  else if (event.repeat) return; // A held key must not answer item after item.
  else if (choice) answer(choice[0]);
  else if (key === "u" || key === "backspace") undo();
  else if (key === "?") openRubric();
  else return;
  event.preventDefault();
}

document.addEventListener("keydown", onKey);
document.addEventListener("visibilitychange", tick);
byId("rubric").addEventListener("close", () => {
  tick();
  settle();
});
for (const id of ["faults", "answers"]) {
  byId(id).addEventListener("pointerdown", () => busy && settle());
}
byId("help").addEventListener("click", openRubric);
byId("undo").addEventListener("click", undo);
for (const id of ["inputs", "outputs"]) keepFitted(byId(id));
exchange("state");
