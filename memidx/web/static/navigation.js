// The server draws every page. This swaps one in without losing the scroll position, the focus or typed text.
import { carryOver, composed, mayDiscard, unsavedForms, watchTyping } from "./typed.js";

const root = document.documentElement;
export const byId = (id) => document.getElementById(id);
let loading = new AbortController();
let writing = null;
let shownAddress = location.href;
let askedAbout = null;

// Shows the page at `url`, posting `body` if there is one. `form` is the one that is sent or given up.
// `searching` leaves the search box as it is, and asks nothing.
export async function go(url, { body, form, replace = false, searching = false } = {}) {
  if (writing && body) return;
  const keepNotice = Boolean(writing);
  const retyped = watchTyping(form);
  const searchChanged = watchTyping(byId("search"));
  loading.abort();
  const mine = (loading = new AbortController());
  root.setAttribute("aria-busy", "true");
  async function load() {
    try {
      // A write is never abandoned: its outcome must be told.
      const signal = body ? undefined : mine.signal;
      const text = await (await fetch(url, { method: body ? "POST" : "GET", body, signal })).text();
      await composed();
      if (signal?.aborted) return;
      const page = new DOMParser().parseFromString(text, "text/html");
      if (!page.getElementById("main")) return complain(text);
      if (page.querySelector("#question dialog")) return ask(page, form);
      const kept = formsToKeep(page, { form, retyped: retyped(), posted: Boolean(body), mayAsk: !body && !searching });
      if (!kept) return location.href === shownAddress || history.pushState(null, "", shownAddress);
      if (!searching && !searchChanged()) for (const id of ["q", "within"]) byId(id).value = page.getElementById(id).value;
      if (!keepNotice) byId("notices").replaceChildren(...page.getElementById("notices").children);
      show(page, kept, form, replace || Boolean(body));
    } catch (error) {
      if (error.name !== "AbortError") complain(root.dataset.offline);
    }
  }
  if (body) await (writing = load().finally(() => (writing = null)));
  else await Promise.resolve(writing).then(load);
  if (loading === mine) root.removeAttribute("aria-busy");
}

const isElsewhere = (page) => page.getElementById("main").dataset.place !== byId("main").dataset.place;

// Returns the forms whose text goes into the new page, or null if the person would rather stay.
// This is settled when the page arrives, since typing may go on until then.
function formsToKeep(page, { form, retyped, posted, mayAsk }) {
  const isHandedBack = page.querySelector("form[data-unsaved]");
  const isLost = posted && !isHandedBack && page.getElementById("main").hasAttribute("data-failed");
  const forms = unsavedForms().filter((x) => x !== form || retyped || isLost);
  const leftBehind = mayAsk && isElsewhere(page) ? forms.filter((x) => !page.getElementById(x.id)) : [];
  return mayDiscard(leftBehind[0]) ? forms.filter((x) => !leftBehind.includes(x)) : null;
}

// Puts the server's question over the page, which stays as it is.
function ask(page, form) {
  askedAbout = form;
  byId("question").replaceWith(page.getElementById("question"));
  byId("question").querySelector("dialog").showModal();
}

function show(page, keptForms, sentForm, replace) {
  const focused = document.activeElement;
  const typedIn = keptForms.find((form) => form.contains(focused));
  const { selectionStart, selectionEnd } = focused;
  const item = focused.closest("main li[id]");
  const near = [focused, item, item?.nextElementSibling, item?.previousElementSibling].map((x) => x?.id);
  const moved = isElsewhere(page);
  shownAddress = new URL(page.getElementById("main").dataset.address, location).href;
  history[replace || shownAddress === location.href ? "replaceState" : "pushState"](null, "", shownAddress);
  document.title = page.title;
  for (const form of keptForms) carryOver(form, page, form === sentForm);
  for (const box of document.querySelectorAll("[form=selection]:checked")) Object.assign(page.getElementById(box.id) ?? {}, { checked: true });
  for (const fold of moved ? [] : document.querySelectorAll("details[id][open]")) page.getElementById(fold.id)?.setAttribute("open", "");
  for (const region of page.querySelectorAll("[data-region]")) byId(region.id).replaceWith(region);
  countSelected();
  if (moved) scrollTo(0, 0);
  const field = typedIn && byId(typedIn.id).elements[focused.name];
  if (field) {
    field.focus();
    if (selectionStart != null) field.setSelectionRange(selectionStart, selectionEnd);
  } else if (!focused.closest("#search, dialog[open]")) {
    settleFocus(moved ? near.slice(0, 1) : near);
  }
  if (moved) showPassage();
}

// Brings the passage that a search found into view.
export function showPassage() {
  const passage = document.querySelector("[data-passage]");
  passage?.focus({ preventScroll: true });
  passage?.scrollIntoView({ block: passage.offsetHeight < innerHeight / 2 ? "center" : "start" });
}

export function countSelected() {
  byId("selected")?.replaceChildren(document.querySelectorAll("[form=selection]:checked").length);
}

export function settleFocus(ids = []) {
  const wanted = document.querySelector("[data-focus]");
  const former = ids.map((id) => id && document.getElementById(id)).find(Boolean);
  if (wanted || ids.length) (wanted ?? former ?? document.getElementById("main")).focus({ preventScroll: !wanted });
  if (wanted?.matches(".opened")) wanted.scrollIntoView();
  if (wanted instanceof HTMLTextAreaElement) {
    wanted.selectionStart = wanted.value.length;
    wanted.form.scrollIntoView({ block: "nearest" });
  }
}

export function complain(message) {
  const toast = document.getElementById("complaint").content.cloneNode(true);
  toast.querySelector("p").textContent = message;
  document.getElementById("notices").replaceChildren(toast);
}

export function addressOf(form) {
  const filled = [...new FormData(form)].filter(([, value]) => value);
  return `${form.getAttribute("action")}?${new URLSearchParams(filled)}`;
}

addEventListener("click", (event) => {
  // By the second half of a double click, the next entry's Delete has moved under the pointer.
  if (event.detail > 1 && event.target.closest("button:is([name=action], [name=keep], [name=choice])")) event.preventDefault();
  const link = event.target.closest("a[href]:not([target], [href^='#'])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  link.closest("dialog")?.close();
  const form = link.hasAttribute("data-cancels") ? link.closest("form") : byId(link.dataset.replaces);
  if (mayDiscard(form)) go(link.getAttribute("href"), { form });
});

addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  event.preventDefault();
  if (form.method === "get") return go(addressOf(form), { form, searching: form.id === "search" });
  const body = new URLSearchParams(new FormData(form, submitter));
  submitter?.closest("dialog")?.close();
  const address = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  go(address, { body, form: form.id === "question" ? askedAbout : form });
});

addEventListener("popstate", () => go(location.href, { replace: true }));
