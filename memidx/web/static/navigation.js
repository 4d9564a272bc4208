// The server draws every page. This swaps one in without losing the scroll position, the focus or typed text.
const root = document.documentElement;
let loading = new AbortController();
let writing = false;

const hasUnsavedText = (except) => [...document.querySelectorAll(".editor[data-unsaved]")].some((x) => x !== except);
const mayLeave = (except) => !hasUnsavedText(except) || confirm(root.dataset.unsavedQuestion);

export async function go(url, { body, form, replace = false } = {}) {
  if (writing || !mayLeave(form)) return;
  loading.abort();
  const mine = (loading = new AbortController());
  writing = Boolean(body);
  root.setAttribute("aria-busy", "true");
  try {
    const response = await fetch(url, { method: body ? "POST" : "GET", body, signal: mine.signal });
    const text = await response.text();
    const page = new DOMParser().parseFromString(text, "text/html");
    if (page.getElementById("main")) show(page, replace || Boolean(body));
    else complain(text);
  } catch {
    if (!mine.signal.aborted) complain(root.dataset.offline);
  } finally {
    if (loading === mine) {
      writing = false;
      root.removeAttribute("aria-busy");
    }
  }
}

function show(page, replace) {
  const focused = document.activeElement;
  const item = focused.closest("main li[id]");
  const near = [focused, item, item?.nextElementSibling, item?.previousElementSibling].map((x) => x?.id);
  const { place, address } = page.getElementById("main").dataset;
  const moved = place !== document.getElementById("main").dataset.place;
  const url = new URL(address, location).href;
  history[replace || url === location.href ? "replaceState" : "pushState"](null, "", url);
  document.title = page.title;
  if (!focused.closest("#search")) document.getElementById("q").value = page.getElementById("q").value;
  document.getElementById("notices").replaceChildren(...page.getElementById("notices").children);
  for (const region of page.querySelectorAll("[data-region]")) document.getElementById(region.id).replaceWith(region);
  if (moved) scrollTo(0, 0);
  if (!focused.closest("#search")) settleFocus(moved ? near.slice(0, 1) : near);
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
  if (event.detail > 1 && event.target.closest("button[name=action]")) event.preventDefault();
  const link = event.target.closest("a[href]:not([target], [href^='#'])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  link.closest("dialog")?.close();
  go(link.getAttribute("href"), { form: link.hasAttribute("data-discards") && link.closest("form") });
});

addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  event.preventDefault();
  if (form.method === "get") return go(addressOf(form));
  const body = new URLSearchParams(new FormData(form, submitter));
  submitter?.closest("dialog")?.close();
  go(submitter?.getAttribute("formaction") ?? form.getAttribute("action"), { body, form });
});

addEventListener("input", (event) => event.target.closest(".editor")?.setAttribute("data-unsaved", ""));
addEventListener("popstate", () => go(location.href, { replace: true }));
addEventListener("beforeunload", (event) => hasUnsavedText() && event.preventDefault());
