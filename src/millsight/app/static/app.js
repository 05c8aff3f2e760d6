// What HTML and htmx do not do alone. Users' text reaches the page only through textContent and value.
"use strict";

// Uploads: in an element with data-upload, a file is chosen or dropped. Its name then fills the select, or the
// browser goes on to the address in data-upload.
const MAX_UPLOAD_BYTES_UNASKED = 50e6;

async function upload(zone, file) {
  const status = zone.querySelector("[data-upload-status]");
  const say = (text, isError) => {
    status.textContent = text;
    status.className = isError ? "error" : "hint";
  };
  say(`Reading ${file.name}…`, false);
  zone.setAttribute("aria-busy", "true");
  try {
    const address = `${document.body.dataset.uploads}?name=${encodeURIComponent(file.name)}`;
    // A browser that is refused in the middle of sending does not show why, so a large file's size is sent first.
    const isLarge = file.size > MAX_UPLOAD_BYTES_UNASKED;
    let answer = isLarge ? await (await fetch(`${address}&bytes=${file.size}`)).json() : {};
    if (!answer.error) answer = await (await fetch(address, { method: "POST", body: file })).json();
    if (answer.error) return say(answer.error, true);
    if (zone.dataset.upload) return location.assign(`${zone.dataset.upload}?file=${encodeURIComponent(answer.name)}`);
    const select = zone.querySelector("select");
    if (![...select.options].some((option) => option.value === answer.name)) select.add(new Option(answer.name, answer.name), 1);
    select.value = answer.name;
    select.dispatchEvent(new Event("change", { bubbles: true }));
    say(`${answer.name} is ready.`, false);
  } catch {
    say(`${file.name} could not be sent. Close it in other programs, and check that Millsight is still running.`, true);
  } finally {
    zone.removeAttribute("aria-busy");
  }
}

// A file that misses the zone goes to the only one in sight, and never replaces the page.
function zoneFor(event) {
  const zones = [...document.querySelectorAll("[data-upload]")].filter((zone) => !zone.closest("details:not([open])"));
  return event.target.closest?.("[data-upload]") ?? (zones.length === 1 ? zones[0] : null);
}

document.addEventListener("change", (event) => {
  const input = event.target;
  if (input.type !== "file" || !input.files.length) return;
  upload(zoneFor(event), input.files[0]).then(() => (input.value = ""));
});
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    const zone = zoneFor(event);
    zone?.classList.toggle("over", type === "dragover");
    if (zone && type === "drop" && event.dataTransfer.files.length) upload(zone, event.dataTransfer.files[0]);
  });
}

// A form waits for its file, and is sent once however often its button is pressed.
const DOUBLE_CLICK_MILLISECONDS = 1000;
document.addEventListener("submit", (event) => {
  const form = event.target;
  const zone = form.querySelector("[data-upload][aria-busy]");
  if (zone) {
    event.preventDefault();
    event.stopImmediatePropagation();
    const button = event.submitter;
    new MutationObserver((_, observer) => {
      observer.disconnect();
      form.requestSubmit(button);
    }).observe(zone, { attributeFilter: ["aria-busy"] });
  } else if (!form.matches("[hx-post]:not([hx-trigger]), [hx-get]:not([hx-trigger])")) {
    if (event.timeStamp - (form.sentAt ?? -Infinity) < DOUBLE_CLICK_MILLISECONDS) event.preventDefault();
    else form.sentAt = event.timeStamp;
  }
}, true);

// Sorting: blanks stay last either way.
function sortBy(heading) {
  const table = heading.closest("table");
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const text = row.cells[heading.cellIndex].textContent.trim();
    const plain = text.replace(/^under (.*)%$/, "0.5").replace(/^over (.*)%$/, "$1.5").replace(/[,%]/g, "");
    return { row, text, number: Number(plain.replace("−", "-")) };
  });
  const isNumeric = keyed.every((one) => !Number.isNaN(one.number));
  const collator = new Intl.Collator(undefined, { numeric: true });
  const compare = (a, b) => (isNumeric ? a.number - b.number : collator.compare(a.text, b.text));
  keyed.sort((a, b) => !a.text - !b.text || direction * compare(a, b));
  table.tBodies[0].append(...keyed.map((one) => one.row));
}

document.addEventListener("click", (event) => {
  const heading = event.target.closest("[data-sortable] th button")?.parentElement;
  if (heading) sortBy(heading);
  const copier = event.target.closest("[data-copy]");
  if (copier) {
    const text = copier.closest("details").querySelector("code").textContent;
    navigator.clipboard.writeText(text).then(() => (copier.textContent = "Copied"));
  }
});

// A report's frame is as tall as the report.
function fit(frame) {
  const body = frame.contentDocument?.body;
  if (!body) return;
  new ResizeObserver(() => (frame.style.height = `${Math.ceil(body.getBoundingClientRect().height) + 4}px`)).observe(body);
}
document.addEventListener("load", (event) => event.target.matches?.("[data-fit]") && fit(event.target), true);
document.querySelectorAll("[data-fit]").forEach(fit);

// The first field that is wrong takes the focus.
function showFirstError() {
  const field = document.querySelector("[aria-invalid=true]");
  field?.closest("details")?.setAttribute("open", "");
  field?.focus();
}
showFirstError();

for (const type of ["htmx:sendError", "htmx:responseError", "htmx:afterSwap"]) {
  document.addEventListener(type, () => (document.getElementById("offline").hidden = type === "htmx:afterSwap"));
}
