// Searching as you type, the project switcher, preferences and keys.
import { addressOf, complain, go, settleFocus } from "./navigation.js";

const root = document.documentElement;
const byId = (id) => document.getElementById(id);

// Calls back once typing pauses, and never in the middle of composing a Chinese word.
function whileTyping(element, callback) {
  let timer;
  const wait = (event) => {
    clearTimeout(timer);
    if (!event.isComposing) timer = setTimeout(callback, 90);
  };
  for (const name of ["input", "compositionend"]) element.addEventListener(name, wait);
}

let beforeSearch = null;
whileTyping(byId("search"), () => {
  const searching = location.pathname.endsWith("/search");
  if (!searching) beforeSearch = location.href;
  if (byId("q").value.trim()) go(addressOf(byId("search")), { replace: searching });
  else if (searching) go(beforeSearch ?? addressOf(byId("search")), { replace: true });
});

let listing = new AbortController();
async function listProjects() {
  listing.abort();
  const { signal } = (listing = new AbortController());
  try {
    const response = await fetch(`${byId("switch").dataset.list}&${new URLSearchParams({ name: byId("name").value })}`, { signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    byId("choices").replaceWith(page.getElementById("choices"));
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
  switch() {
    byId("name").value = "";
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
addEventListener("change", ({ target }) => target.matches(".filters select") && target.form.requestSubmit());

function step(event, stops) {
  const all = [...document.querySelectorAll(stops)];
  const at = all.indexOf(event.target);
  if (at < 0) return;
  event.preventDefault();
  all[at + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
}

addEventListener("keydown", async (event) => {
  const { key, target } = event;
  const modified = event.ctrlKey || event.metaKey;
  if (event.isComposing) return;
  if (key === "ArrowDown" || key === "ArrowUp") {
    step(event, byId("switcher").open ? "#name, #choices a" : "#q, .hit");
  } else if (key === "Enter" && target.id === "name") {
    await listProjects();
    document.querySelector("#choices a")?.click();
  } else if (key === "Enter" && modified && target.matches("textarea")) {
    target.form.requestSubmit();
  } else if (key === "Escape") {
    (target.closest(".editor")?.querySelector("[data-discards]") ?? document.querySelector(".toast > button"))?.click();
  } else if (!modified && !event.altKey && !target.closest("input, textarea, select, dialog")) {
    const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
    if (!control) return;
    event.preventDefault();
    control.focus({ preventScroll: true });
    if (control.select) control.select();
    else control.click();
  }
});

settleFocus();
