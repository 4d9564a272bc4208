// Searching as you type, the project switcher, preferences and keys.
import { addressOf, byId, complain, countSelected, go, settleFocus, showPassage } from "./navigation.js";
import { quoteSelection } from "./quoting.js";

const root = document.documentElement;

// Calls back once typing pauses, and never in the middle of composing a Chinese word.
function whileTyping(element, callback) {
  let timer;
  const wait = (event) => {
    clearTimeout(timer);
    if (!event.isComposing) timer = setTimeout(callback, 90);
  };
  for (const name of ["input", "compositionend"]) element.addEventListener(name, wait);
  for (const name of ["popstate", "submit"]) addEventListener(name, () => clearTimeout(timer));
}

let beforeSearch = null;
whileTyping(byId("search"), () => {
  const searching = location.pathname.endsWith("/search");
  if (!searching) beforeSearch = location.href;
  if (byId("q").value.trim()) go(addressOf(byId("search")), { replace: searching, searching: true });
  else if (searching) go(beforeSearch ?? addressOf(byId("search")), { replace: true, searching: true });
});
addEventListener("popstate", () => (beforeSearch = null));

let listing = new AbortController();
let chosenName = null; // what stood in the field when Enter was pressed
async function listProjects() {
  listing.abort();
  const { signal } = (listing = new AbortController());
  const name = byId("name").value;
  try {
    const response = await fetch(`${byId("switch").dataset.list}&${new URLSearchParams({ name })}`, { signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    byId("choices").replaceWith(page.getElementById("choices"));
    if (name === chosenName && byId("switcher").open) document.querySelector("#choices a")?.click();
  } catch {
    if (signal.aborted) return;
    byId("switcher").close();
    complain(root.dataset.offline);
  }
}
whileTyping(byId("name"), listProjects);

// Cookies, unlike local storage, outlast a change of port.
function prefer(name, value) {
  document.cookie = `memidx_${name}=${value}; path=/; max-age=31536000; samesite=strict`;
}

const commands = {
  ask: (button) => button.nextElementSibling.showModal(),
  close: (button) => button.closest("dialog").close(),
  dismiss: () => byId("notices").replaceChildren(),
  language(button) {
    prefer("language", button.value);
    location.reload();
  },
  quote: quoteSelection,
  selectAll() {
    for (const box of document.querySelectorAll("[form=selection]")) box.checked = true;
    countSelected();
  },
  switch() {
    byId("name").value = "";
    chosenName = null;
    byId("choices").replaceChildren();
    byId("switcher").showModal();
    listProjects();
  },
  theme() {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    prefer("theme", (root.dataset.theme = dark ? "light" : "dark"));
  },
};

addEventListener("click", ({ target }) => {
  const button = target.closest("[data-command]");
  if (button) commands[button.dataset.command](button);
});
addEventListener("change", countSelected);
addEventListener("change", ({ target }) => target.matches(".filters select") && target.form.requestSubmit());

// The review's item that keys act on: the one with the focus, or else the first.
const currentItem = () => document.activeElement.closest(".item") ?? document.querySelector(".item");

function step(event, stops, from = event.target) {
  const all = [...document.querySelectorAll(stops)];
  const at = all.indexOf(from);
  if (at < 0) return;
  event.preventDefault();
  all[at + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  const modified = event.ctrlKey || event.metaKey;
  if (event.isComposing || event.keyCode === 229) return; // Safari ends a composition before its last key
  const typing = target.closest("input:not([type=checkbox]), textarea, select, dialog");
  if (key === "ArrowDown" || key === "ArrowUp") {
    if (!typing && currentItem()) step(event, ".item", currentItem());
    else step(event, byId("switcher").open ? "#name, #choices a" : "#q, .hit");
  } else if (key === "Enter" && target.id === "name") {
    chosenName = target.value;
    listProjects();
  } else if (key === "Enter" && modified && target.form?.matches("[data-typed]")) {
    event.preventDefault();
    target.form.requestSubmit();
  } else if (key === "Escape" && !target.closest("dialog")) {
    (target.closest(".editor")?.querySelector("[data-cancels]") ?? document.querySelector(".toast > button"))?.click();
  } else if (!modified && !event.altKey && !typing) {
    const choice = currentItem()?.querySelector(`[data-key="${CSS.escape(key)}"]`);
    const control = choice ?? document.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
    if (!control || event.repeat) return; // a key that is held down must not settle one item after another
    event.preventDefault();
    control.focus({ preventScroll: true });
    if (control.select) control.select();
    else control.click();
  }
});

settleFocus();
showPassage();
