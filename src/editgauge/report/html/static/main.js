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
