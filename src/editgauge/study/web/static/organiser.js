// The organiser's buttons. A rater's link is never a link here, so nobody votes by mistake.

const field = document.getElementById("link");

for (const button of document.querySelectorAll("[data-link]")) {
  button.onclick = () => {
    Object.assign(field, { hidden: false, value: new URL(button.dataset.link, location).href });
    field.select();
    // `navigator.clipboard` needs HTTPS, which a study on a local network lacks.
    button.textContent = document.execCommand("copy") ? "Copied" : "Copy it below";
  };
}

for (const form of document.querySelectorAll("[data-confirm]")) {
  form.onsubmit = () => confirm(form.dataset.confirm);
}
