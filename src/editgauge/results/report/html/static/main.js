// Puts the sections on the page, and switches between light and dark.

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const themeButton = document.getElementById("theme");

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  themeButton.ariaPressed = dark;
  document.dispatchEvent(new Event("themechange"));
}

setTheme(prefersDark.matches);
prefersDark.addEventListener("change", (event) => setTheme(event.matches));
themeButton.addEventListener("click", () => setTheme(themeButton.ariaPressed !== "true"));

for (const { id, title, build } of sections) {
  const content = build();
  if (!content) continue;
  document.querySelector("main").append(el("section", { id }, el("h2", title), content));
  document.querySelector("nav").append(el("a", { href: `#${id}` }, title));
}

document.addEventListener("click", (event) => {
  // Following the link would wipe the view from the address.
  const section = event.target.hash && document.querySelector(event.target.hash);
  if (!section || !location.hash.includes("=")) return;
  event.preventDefault();
  Object.assign(section, { tabIndex: -1 }).focus();
  section.scrollIntoView();
});

document.querySelector("[role=search]").addEventListener("submit", (event) => {
  event.preventDefault();
  const search = event.target.firstChild.value.trim().toLowerCase();
  openCases({ system: firstSystem, search });
});

// Paper is white.
let darkOnScreen = false;
addEventListener("beforeprint", () => {
  darkOnScreen = themeButton.ariaPressed === "true";
  setTheme(false);
});
addEventListener("afterprint", () => setTheme(darkOnScreen));

followLink();
