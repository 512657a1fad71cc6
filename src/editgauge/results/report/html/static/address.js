// The view, kept in the address after the #, so that a link opens it again. Each open dialog is
// a step in the history, so that Back closes it.

const inAddress = () => new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");

let currentView = inAddress();
const openDialogs = [];
let goingBack = false;

const addressed = () => new URLSearchParams(currentView);
const stepsTaken = () => history.state?.dialogs ?? 0;

/** Put values in the address, and take out those that are null. It adds no step to the history. */
function keepInAddress(values) {
  for (const [key, value] of Object.entries(values)) {
    if (value == null) currentView.delete(key);
    else currentView.set(key, value);
  }
  updateHistory();
}

/** Make the history match the page. Going back takes a moment, and this is called again after. */
function updateHistory() {
  if (goingBack) return;
  const [dialogs, steps] = [openDialogs.length, stepsTaken()];
  if (steps > dialogs) {
    goingBack = true;
    return history.go(dialogs - steps);
  }
  // The step that is left gets a state, which tells it from a link that is pasted.
  if (steps < dialogs) history.replaceState({ dialogs: steps }, "");
  const address = location.href.split("#")[0] + (`${currentView}` && `#${currentView}`);
  history[steps < dialogs ? "pushState" : "replaceState"]({ dialogs }, "", address);
}

/** Show a dialog until Back, Escape or a click beside it. `keys` leave the address with it. */
function showDialog(dialog, keys = []) {
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  dialog.addEventListener("close", () => {
    dialog.remove();
    openDialogs.splice(openDialogs.indexOf(dialog), 1);
    dropFromAddress(keys);
  });
  document.body.append(dialog);
  dialog.showModal();
  openDialogs.push(dialog);
  updateHistory();
}

const dropFromAddress = (keys) => keepInAddress(Object.fromEntries(keys.map((key) => [key, null])));

addEventListener("popstate", ({ state }) => {
  if (goingBack) {
    goingBack = false;
    updateHistory();
  } else if (state && state.dialogs < openDialogs.length) {
    for (const dialog of openDialogs.slice(state.dialogs).reverse()) dialog.close();
  } else if (state?.dialogs) {
    // Forward leads to a case that was closed, or to a picture that was enlarged.
    currentView = inAddress();
    if (openDialogs.length || !currentView.has("system")) updateHistory();
    else followLink();
  } else if (location.hash.includes("=") && `${inAddress()}` !== `${currentView}`) {
    // A link that is pasted over this page's address changes only what follows the #.
    location.reload();
  }
});
