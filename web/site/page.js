// The controls, the address and the sheets. All mathematics, and all HTML that holds a user's text, is the engine's.
import { Engine, Stopped } from "./engine.js";

const $ = (id) => document.getElementById(id);
const VIEWS = ["derive", "check", "gallery"];
const STYLE = { lang: "en", detail: "full" };
const TYPESETTING = { strict: false, maxSize: 20, throwOnError: false, errorColor: "inherit" };
const MAX_BYTES = { table: 200e6, notes: 5e6 };
const INSTALL =
  "This model needs SciPy, which this copy of the page does not have. Install symest in Python " +
  "(<code>pip install .</code> in its folder) and run <code>symest derive</code>; or build the page with " +
  "Pyodide’s full distribution (<code>web/build.py --pyodide</code>).";

const site = await (await fetch("site.json", { cache: "no-cache" })).json();
const engine = new Engine(site, showProgress);
const shown = {}; // the request and the answer on each sheet
let view, table;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Progress and errors

function showProgress(progress) {
  const bar = $("progress");
  $("status").hidden = !progress;
  if (!progress) return;
  const fetching = progress.fetched < 1;
  const words = fetching ? `Loading the engine, ${Math.round(progress.bytes / 1e6) || 1} MB` : "Starting the engine";
  const doing = progress.loading ? words : "Working";
  if ($("doing").textContent !== doing) $("doing").textContent = doing;
  if (fetching) bar.value = progress.fetched;
  else bar.removeAttribute("value");
}

function select(field, line, column = 0) {
  const lines = field.value.split("\n");
  const letters = [...(lines[line - 1] ?? "")]; // Python counts characters, and a field UTF-16 units
  const before = letters.slice(0, Math.max(column - 1, 0)).join("");
  const rest = letters.join("").slice(before.length);
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, before.length);
  field.focus();
  field.setSelectionRange(start, start + (column ? word(rest) : rest).length);
}

const word = (text) => text.match(/^[\p{L}\p{N}_.]+|^./u)?.[0] ?? "";

function showError(job, { error, file, line, column, excerpt }) {
  const words = element("p", { innerHTML: error });
  const box = $(`${job}-error`);
  if (file || line) words.prepend(element("b", {}, file ? `${file}. ` : `Line ${line}. `));
  box.replaceChildren(words);
  if (file) offerOptions(words);
  if (file || !line || !excerpt) return box.scrollIntoView({ block: "nearest" });
  const before = [...excerpt].slice(0, Math.max(column - 1, 0)).join("");
  const culprit = word(excerpt.slice(before.length));
  const after = excerpt.slice(before.length + culprit.length);
  box.append(element("pre", {}, before.slice(-60), element("mark", {}, culprit || " "), after.slice(0, 60)));
  select($(job === "derive" ? "model" : "reference"), line, column);
}

// An option that a message advises is one click away.
function offerOptions(words) {
  for (const code of words.querySelectorAll("code")) {
    const [, option, value] = code.textContent.match(/^(--column|--decimal) (.+)/) ?? [];
    if (!option) continue;
    const onclick = () => {
      const quoted = /[\s'"\\]/.test(value) ? JSON.stringify(value) : value;
      $("reading").value = `${$("reading").value} ${option} ${quoted}`.trim();
      derive();
    };
    code.replaceWith(element("button", { type: "button", onclick }, code.cloneNode(true)));
  }
}

// The sheets

function show(request, answer) {
  const sheet = $(`${request.job}-sheet`);
  const macros = { "\\bm": "\\boldsymbol", "\\mathbbm": "\\mathbb", "\\eqref": "(\\text{#1})" };
  shown[request.job] = { request, answer };
  sheet.innerHTML = answer.html;
  sheet.lang = request.lang ?? "en";
  sheet.classList.remove("stale");
  for (const cell of sheet.querySelectorAll("table:not(:has(th .maths)) td")) {
    cell.dataset.heading = cell.closest("table").rows[0].cells[cell.cellIndex].textContent;
    cell.replaceChildren(element("span", {}, ...cell.childNodes));
  }
  for (const formula of sheet.querySelectorAll(".maths")) {
    const [tex, displayMode] = [formula.textContent, formula.classList.contains("display")];
    try {
      katex.render(tex, formula, { ...TYPESETTING, displayMode, macros });
    } catch {
      formula.textContent = tex; // nested too deeply
    }
  }
  for (const button of $(request.job).querySelectorAll("[data-format]")) button.disabled = false;
  fit(sheet);
  document.fonts.ready.then(() => fit(sheet));
}

// A table of words that is too wide is set row by row. A display that cannot break is set a little smaller, and past
// that it scrolls.
function fit(sheet) {
  for (const table of sheet.querySelectorAll(".wide:has([data-heading])")) {
    table.classList.remove("stacked");
    table.classList.toggle("stacked", table.scrollWidth > table.clientWidth + 1);
  }
  const displays = [...sheet.querySelectorAll(".display")];
  for (const display of displays) display.style.fontSize = "";
  const scales = displays.map((display) => display.clientWidth / display.scrollWidth);
  for (const [k, scale] of scales.entries()) if (scale < 1) displays[k].style.fontSize = `${Math.max(0.98 * scale, 0.75)}em`;
}

async function run(request, bytes, reveal) {
  const { job } = request;
  const sheet = $(`${job}-sheet`);
  $(`${job}-error`).replaceChildren();
  sheet.classList.add("stale");
  for (const button of $(job).querySelectorAll("[data-format]")) button.disabled = true;
  try {
    const answer = await engine.run(request, bytes);
    if (!answer.html) return showError(job, answer.needs ? { error: INSTALL } : answer);
    show(request, answer);
    if (reveal && sheet.getBoundingClientRect().top > innerHeight / 2) sheet.scrollIntoView();
    if (reveal && sheet.getBoundingClientRect().top < 0) scrollTo(0, 0);
    $("said").textContent = sheet.querySelector(".tally, h1")?.textContent ?? "Done";
  } catch (error) {
    if (error instanceof Stopped) return;
    complain(job, `The engine failed: ${error.message}. Try again, or reload the page.`);
  }
}

function complain(job, text) {
  $(`${job}-error`).replaceChildren(element("p", {}, text));
}

function derive(reveal = true) {
  const style = Object.fromEntries(Object.keys(STYLE).map((name) => [name, $(name).value]));
  const address = addressOf($("model").value, style);
  if (location.hash !== address) history.pushState(null, "", address);
  $("to-derive").href = address;
  const source = table ? { file: table.name, reading: $("reading").value } : {};
  return run({ job: "derive", model: $("model").value, ...style, ...source }, table?.bytes, reveal);
}

function check(reveal = true) {
  return run({ job: "check", notes: $("notes").value, model: $("reference").value }, undefined, reveal);
}

function correct(position) {
  const { request, answer } = shown.check;
  const [start, end, text] = answer.corrections[position];
  if (request.notes !== $("notes").value) return check(false); // the place is known only in the text that was checked
  const units = (count) => [...request.notes].slice(0, count).join("").length;
  $("notes").setRangeText(text, units(start), units(end), "select");
  $("check-sheet").focus({ preventScroll: true });
  check(false);
}

// The address

function addressOf(model, style = {}) {
  const changed = Object.keys(STYLE).filter((name) => style[name] && style[name] !== STYLE[name]);
  // A link in Markdown would end at a closing bracket.
  const text = encodeURIComponent(model.toWellFormed?.() ?? model).replace(/[()]/g, (c) => (c === "(" ? "%28" : "%29"));
  return [`#model=${text}`, ...changed.map((name) => `${name}=${style[name]}`)].join("&");
}

function follow() {
  const [first, ...options] = location.hash.slice(1).split(/&(?=lang=|detail=)/);
  view = VIEWS.includes(first) ? first : "derive";
  for (const name of VIEWS) {
    $(name).hidden = name !== view;
    $(`to-${name}`).ariaCurrent = name === view ? "page" : null;
  }
  onresize();
  if (!first.startsWith("model=")) return;
  const style = { ...STYLE, ...Object.fromEntries(options.map((option) => option.split("="))) };
  for (const name in STYLE) {
    $(name).value = style[name];
    $(name).value ||= STYLE[name];
  }
  let model;
  try {
    model = decodeURIComponent(first.slice("model=".length)).replace(/\r\n?/g, "\n");
  } catch {
    return complain("derive", "The model in this address is cut short or damaged; ask for the link again.");
  }
  if ($("to-derive").hash === location.hash) return; // back from another view
  if (model !== $("model").value) setTable(null);
  $("model").value = model;
  history.replaceState(null, "", addressOf(model, { lang: $("lang").value, detail: $("detail").value }));
  scrollTo(0, 0);
  derive();
  return true;
}

// Files

function setTable(chosen) {
  table = chosen;
  $("table-options").hidden = !table;
  $("table-name").textContent = table?.name ?? "";
  $("reading").value = "";
}

async function open(file) {
  if (!file) return;
  const [job, limit] = view === "check" ? ["check", MAX_BYTES.notes] : ["derive", MAX_BYTES.table];
  if (file.size > limit) return complain(job, `${file.name} is larger than the limit of ${limit / 1e6} MB.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (job === "derive") {
    setTable({ name: file.name, bytes });
    return derive();
  }
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    const prose = (cell) => (cell.cell_type === "markdown" ? [[cell.source].flat().join("")] : []);
    $("notes").value = /\.ipynb$/i.test(file.name) ? JSON.parse(text).cells.flatMap(prose).join("\n\n") : text;
  } catch {
    return complain(job, `${file.name} is not Markdown, LaTeX or a notebook in UTF-8; paste its text instead.`);
  }
  check();
}

async function deliver(button) {
  const { format, action } = button.dataset;
  const { request, answer } = shown.derive;
  const text = format === "link" ? new URL(addressOf(request.model, request), location).href : answer[format];
  if (action === "save") {
    const href = URL.createObjectURL(new Blob([text], { type: "text/plain;charset=utf-8" }));
    element("a", { href, download: `derivation.${format}` }).click();
    return setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  try {
    await navigator.clipboard.writeText(text);
    $("said").textContent = "Copied";
    button.classList.add("done");
    setTimeout(() => button.classList.remove("done"), 1500);
  } catch {
    complain("derive", "This browser does not let the page copy; save the file, or copy the address, instead.");
  }
}

// Wiring

for (const [name, job] of Object.entries({ derive, check })) {
  const form = $(name).querySelector("form");
  form.onsubmit = (event) => {
    event.preventDefault();
    job();
  };
  form.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };
  const chooser = form.querySelector("[type=file]");
  chooser.onchange = () => open(chooser.files[0]).finally(() => (chooser.value = ""));
  const { request, answer } = site.examples[name];
  $(name === "derive" ? "model" : "notes").value = request.model ?? request.notes;
  show(request, answer);
}
for (const name in STYLE) $(name).onchange = () => derive(false);
$("drop-table").onclick = () => {
  setTable(null);
  derive(false);
};
$("stop").onclick = () => {
  engine.stop();
  if ($(`${view}-sheet`)?.classList.contains("stale")) complain(view, "Stopped.");
};
document.onkeydown = (event) => {
  if (event.key === "Escape" && !$("status").hidden) $("stop").click();
};
document.onclick = ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.format) deliver(button);
  if (button?.dataset.line) select($("notes"), Number(button.dataset.line));
  if (button?.dataset.correction) correct(Number(button.dataset.correction));
};
document.ondragover = (event) => {
  if (event.dataTransfer.types.includes("Files")) event.preventDefault();
};
document.ondrop = (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  open(event.dataTransfer.files[0]);
};
for (const { name, about, model } of site.gallery) {
  const title = element("b", {}, name.replaceAll("-", " "));
  $("contents").append(element("li", {}, element("a", { href: addressOf(model) }, title, ` ${about}.`)));
}
$("families").innerHTML = site.examples.families.answer.html;
onresize = () => document.querySelectorAll(".sheet").forEach(fit);
onhashchange = follow;
if (!follow()) engine.run(site.examples[view === "check" ? view : "derive"].request, undefined, true).catch(() => {});
