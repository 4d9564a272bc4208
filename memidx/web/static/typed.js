// Keeps what was typed into a form[data-typed] while the page around it is replaced.
const fieldsOf = (form) => [...form.querySelectorAll("textarea, input:not([type=hidden]), select")];
const startOf = (field) => field.defaultValue ?? (field.querySelector("[selected]") ?? field.options[0]).value;
const textOf = (form) => JSON.stringify(fieldsOf(form).map((field) => field.value));

// The server marks as unsaved a form in which it hands refused text back.
const isUnsaved = (form) => form.hasAttribute("data-unsaved") || fieldsOf(form).some((x) => x.value !== startOf(x));
export const unsavedForms = () => [...document.querySelectorAll("form[data-typed]")].filter(isUnsaved);
export const mayDiscard = (form) => !form || !isUnsaved(form) || confirm(document.documentElement.dataset.unsavedQuestion);

// Returns a test of whether the form has been typed in since this call.
export function watchTyping(form) {
  const before = form && textOf(form);
  return () => Boolean(form) && textOf(form) !== before;
}

// Moves the form's text into the new page: into the same form if that has one, and else with the form itself.
export function carryOver(form, page, isAnswered) {
  const twin = page.getElementById(form.id);
  if (!twin) {
    const row = page.getElementById(form.closest("li[id]")?.id);
    form.classList.toggle("card", !row);
    form.classList.toggle("padded", !row);
    if (!row) return page.getElementById("main").prepend(form);
    row.classList.remove("entry", "fact", "focus");
    return row.replaceChildren(form);
  }
  // A field that the twin has unlocked keeps the twin's text.
  for (const field of fieldsOf(form)) if (!field.disabled && twin.elements[field.name]) twin.elements[field.name].value = field.value;
  if (form.hasAttribute("data-unsaved")) twin.setAttribute("data-unsaved", "");
  // The text was typed over the old version, and the server must be able to tell if that has changed.
  if (!isAnswered && form.elements.key) twin.elements.key.value = form.elements.key.value;
}

// A field that is taken out of the page loses the word that is being composed in it.
let composing = null;
export const composed = () => composing?.promise;
addEventListener("compositionstart", ({ target }) => target.closest("main") && (composing ??= Promise.withResolvers()));
for (const name of ["compositionend", "focusout"]) {
  addEventListener(name, () => {
    composing?.resolve();
    composing = null;
  });
}

addEventListener("beforeunload", (event) => unsavedForms().length && event.preventDefault());
