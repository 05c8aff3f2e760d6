// What the Use pages need beyond app.js.
"use strict";

// A search box narrows the list after it.
document.addEventListener("input", (event) => {
  if (!event.target.matches("[data-find]")) return;
  const wanted = event.target.value.trim().toLowerCase();
  for (const item of event.target.parentElement.nextElementSibling.children) {
    item.hidden = !item.dataset.name.toLowerCase().includes(wanted);
  }
});

document.addEventListener("change", (event) => {
  const field = event.target;
  if (field.name === "aim" && field.value === "cheapest") document.getElementById("prices").open = true;
  if (field.name === "file") document.querySelector("[data-sheet]")?.remove(); // Those were another file's sheets.
  // An upload fills the list by script, and the sheet then opens at once. The keyboard can still look through the list.
  if (field.name === "file" && !event.isTrusted) field.closest("[data-send-on-upload]")?.submit();
});

// The results' fields behave as a spreadsheet's cells do.
function fieldNear(field, down, right) {
  const cell = field.closest("td");
  return cell.closest("tbody").rows[cell.parentElement.sectionRowIndex + down]?.cells[cell.cellIndex + right]?.querySelector("input");
}

document.addEventListener("keydown", (event) => {
  const field = event.target;
  if (event.isComposing) return;
  if (event.key === "Enter" && field.matches("[data-find]")) event.preventDefault();
  const down = { Enter: 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
  const next = down && field.matches("[data-entry] input") && fieldNear(field, down, 0);
  if (!next) return;
  event.preventDefault();
  next.focus();
  next.select();
});

document.addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text/plain").replace(/\r?\n$/, "");
  if (!event.target.matches("[data-entry] input") || !/[\t\n]/.test(text)) return;
  event.preventDefault();
  text.split(/\r?\n/).forEach((line, down) => line.split("\t").forEach((value, right) => {
    const field = fieldNear(event.target, down, right);
    if (field) field.value = value.trim();
  }));
});

// Results that were typed and not sent are worth a question.
let isSending = false;
document.addEventListener("submit", (event) => (isSending = event.target.method === "post"));
window.addEventListener("beforeunload", (event) => {
  const fields = [...document.querySelectorAll("[data-entry] input")];
  if (!isSending && fields.some((field) => field.value !== field.defaultValue || field.ariaInvalid)) event.preventDefault();
});

document.querySelector("[data-focus] input")?.focus();
