// The list of columns on a table's page.
"use strict";

const choices = document.getElementById("choices");
const list = document.getElementById("columns");
const find = document.getElementById("find");
const nameOf = (row) => row.querySelector("[type=radio]").name.slice("role:".length);

// One column is the lot, and one the date.
list.addEventListener("input", ({ target }) => {
  if (target.type !== "radio" || !["data.group", "data.time"].includes(target.value)) return;
  for (const other of list.querySelectorAll(`[value="${target.value}"]:checked`)) {
    if (other !== target) other.closest(".segments").querySelector("input").checked = true;
  }
});

find.addEventListener("input", (event) => {
  event.stopPropagation(); // It changes no choice, so nothing need be checked again.
  const wanted = find.value.trim().toLowerCase();
  for (const row of list.children) row.hidden = !nameOf(row).toLowerCase().includes(wanted);
  document.getElementById("none-found").hidden = Boolean(list.querySelector("li:not([hidden])"));
});

// Enter in the list would start training before the user has finished.
choices.querySelector(".columns").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.target.tagName !== "INPUT") return;
  event.preventDefault();
  if (event.target !== find) return;
  if (!("asks" in find.dataset)) return list.querySelector("li:not([hidden]) :checked")?.focus();
  const filled = [...new FormData(choices)].filter(([, value]) => value);
  location.search = new URLSearchParams(filled);
});

// The checks say what each column on Auto has become, and which limits are wrong.
document.getElementById("findings").addEventListener("htmx:afterSwap", ({ currentTarget }) => {
  const told = currentTarget.querySelector("[data-found]")?.dataset;
  if (!told) return;
  const found = new Map(Object.entries(JSON.parse(told.found)));
  const errors = new Map(Object.entries(JSON.parse(told.errors)));
  if (found.size) document.getElementById("no-target")?.remove();
  for (const row of list.children) {
    row.querySelector(".found").textContent = found.get(nameOf(row)) ?? "";
    const limits = [...row.querySelectorAll(".limits input")];
    for (const field of limits) field.setAttribute("aria-invalid", errors.has(field.name));
    if (limits.length) row.querySelector(".error").textContent = limits.map((field) => errors.get(field.name)).find(Boolean) ?? "";
  }
});

// Results are usually the last columns, so the list opens at the first target.
const target = list.querySelector('[value="data.target"]:checked')?.closest("li");
// Rows that are out of sight have only a guessed height, so it takes a few frames to find the place.
const SETTLING_FRAMES = 6;
function showTarget(framesLeft) {
  list.scrollTop = target.offsetTop - list.clientHeight / 2;
  if (framesLeft) requestAnimationFrame(() => showTarget(framesLeft - 1));
}
if (target && !list.querySelector("[aria-invalid=true]")) showTarget(SETTLING_FRAMES);
