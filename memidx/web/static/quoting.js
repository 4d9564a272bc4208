// Turns text that is selected in a conversation into a new fact.
import { byId, go } from "./navigation.js";

function selectedText() {
  const selection = getSelection();
  const isInside = (node) => byId("turns")?.contains(node);
  return isInside(selection.anchorNode) || isInside(selection.focusNode) ? selection.toString().trim() : "";
}

document.addEventListener("selectionchange", () => byId("quote")?.toggleAttribute("hidden", !selectedText()));
// Pressing the button must not drop the selection.
addEventListener("mousedown", (event) => event.target.closest("#quote") && event.preventDefault());

// Opens the editor, unless it is open, and adds the selection to its text.
export async function quoteSelection(button) {
  const text = selectedText();
  const field = () => document.querySelector("#quoting [name=content]");
  if (!field()) await go(button.dataset.editor);
  if (!field()) return;
  field().value = [field().value, text].filter(Boolean).join("\n");
  getSelection().removeAllRanges();
  field().focus();
}
