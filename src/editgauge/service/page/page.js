// Sends the form to /v1/inspect, and shows the verdict, the region and each fault.

const SIDE = 640;
const FAINT = 50; // A map that stays under half of this level marks nothing.
const REGION = [0, 230, 255];
const FAULT = [255, 40, 160];

const form = document.querySelector("form");
const byId = (id) => document.getElementById(id);
let latest; // An answer counts only while the form is as it was sent.

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function say(verdict, kind = "", remarks = []) {
  Object.assign(byId("verdict"), { textContent: verdict, className: kind });
  byId("remarks").replaceChildren(...remarks.map((text) => element("li", text)));
  byId("pictures").replaceChildren();
}

function canvasOf(picture, width, height) {
  const canvas = Object.assign(element("canvas"), { width, height });
  canvas.getContext("2d").drawImage(picture, 0, 0, width, height);
  return canvas;
}

// Draws a line around the stronger half of a map, and leaves the colours within as they are.
async function outline(canvas, address, colour) {
  const map = Object.assign(new Image(), { src: address });
  await map.decode();
  const { width, height } = canvas;
  const pixels = (of) => of.getContext("2d").getImageData(0, 0, width, height);
  const [levels, picture] = [pixels(canvasOf(map, width, height)).data, pixels(canvas)];
  const half = levels.reduce((most, level, i) => (i % 4 ? most : Math.max(most, level)), FAINT) / 2;
  const inside = (x, y) => x >= 0 && x < width && levels[4 * (y * width + x)] > half;
  const nearEdge = (x, y, by) =>
    !(inside(x - by, y) && inside(x + by, y) && inside(x, y - by) && inside(x, y + by));
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      if (inside(x, y) && nearEdge(x, y, 4)) {
        picture.data.set(nearEdge(x, y, 3) ? colour : [0, 0, 0], 4 * (y * width + x));
      }
    }
  }
  canvas.getContext("2d").putImageData(picture, 0, 0);
}

async function figure(name, map, colour, ...caption) {
  const made = element("figure", element("figcaption", ...caption));
  const picture = form.elements[name].previousElementSibling;
  // A browser cannot show every format that the service reads.
  if (await picture.decode().then(() => true, () => false)) {
    const scale = SIDE / Math.max(picture.naturalWidth, picture.naturalHeight);
    const size = [picture.naturalWidth, picture.naturalHeight].map((n) => Math.ceil(n * scale));
    made.prepend(canvasOf(picture, ...size));
    if (map) await outline(made.firstChild, map, colour);
  }
  return made;
}

function headline(result) {
  if (result.accepted === null) {
    return [`Cannot tell: ${result.notes.accepted ?? "this protocol gives no verdict"}.`, ""];
  }
  const verdict = result.accepted ? "Accepted" : "Rejected";
  const doubt = result.needs_review ? " It needs review." : "";
  return [`${verdict}, with a quality of ${result.quality.toFixed(2)}.${doubt}`, verdict.toLowerCase()];
}

async function show(result, request) {
  const figures = await Promise.all([
    ...(result.region ? [figure("source", result.region, REGION, "The region judged")] : []),
    ...result.faults.map(({ code, reason }) =>
      figure("output", result.maps[code], FAULT, element("code", code), `: ${reason}`),
    ),
    ...(result.faults.length ? [] : [figure("output", null, null, "The output")]),
  ]);
  if (request !== latest) return;
  const understood = result.understood ? [`Understood: ${result.understood}`] : [];
  say(...headline(result), [...understood, ...Object.values(result.flags)]);
  byId("pictures").append(...figures);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = (latest = new FormData(form));
  body.set("maps", "true");
  const token = byId("token").querySelector("input").value.trim();
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  say("Checking…");
  try {
    const response = await fetch("v1/inspect", { method: "POST", body, headers });
    const answer = await response.json();
    if (response.ok) return await show(answer, body);
    if (response.status === 401) byId("token").hidden = false;
    const cause = response.status === 401 ? "Enter the service's token." : answer.error;
    if (body === latest) say(cause, "error");
  } catch {
    if (body === latest) say("The service did not answer. Try again.", "error");
  }
});

function preview(input, file) {
  const picture = input.previousElementSibling;
  URL.revokeObjectURL(picture.src);
  picture.hidden = !file;
  if (file) Object.assign(picture, { src: URL.createObjectURL(file), alt: file.name });
}

function forget() {
  latest = null;
  say("");
}

form.addEventListener("input", ({ target }) => {
  forget();
  if (target.type === "file") preview(target, target.files[0]);
});
form.addEventListener("reset", () => {
  forget();
  for (const input of form.querySelectorAll("[type=file]")) preview(input, null);
});

const { protocol, protocol_version } = await (await fetch("health")).json();
byId("protocol").textContent = `Protocol ${protocol}, version ${protocol_version} ·`;
