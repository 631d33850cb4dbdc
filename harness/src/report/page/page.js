// Text from cases and engines reaches the page only as text nodes.
const byId = (id) => document.getElementById(id);
const { rows: casesOfRows, cases, pool } = JSON.parse(byId("details").textContent);
const engines = [...document.querySelectorAll("thead span")].map((name) => name.textContent);
const panel = byId("panel");
const WORST_FIRST = ["stale", "fail", "known", "pass", "skip"];

const resultsOf = (item, engine) => pool[item.results[engine]];
const rankOf = (item, engine) => Math.min(...resultsOf(item, engine).map(({ status }) => WORST_FIRST.indexOf(status)));

const rows = [...document.querySelectorAll("tr[data-level]")].map((tr, position) => {
  const items = casesOfRows[position].map((at) => cases[at]);
  const statuses = new Set(items.flatMap((item) => item.results.flatMap((at) => pool[at].map(({ status }) => status))));
  if (tr.querySelectorAll("button.pass").length < engines.length) statuses.delete("pass");
  if (statuses.has("fail") || statuses.has("stale")) statuses.add("surprise");
  const id = tr.querySelector("b").textContent;
  const causesOf = (item) => item.results.flatMap((at) => pool[at].map(({ cause }) => cause?.split(": ")[0]));
  const words = [id, tr.querySelector("p").textContent, ...items.flatMap((item) => [item.id, item.title, ...causesOf(item)])];
  return { tr, id, items, statuses, text: words.join(" ").toLowerCase() };
});

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function block(text, className, classOfLine = () => "") {
  const lines = text.split("\n").map((line) => {
    const span = element("span", classOfLine(line), line);
    // A wrapped line goes on to the right of where it began.
    span.style.setProperty("--hang", `${Math.min(line.match(/^[-+]? */)[0].length + 2, 24)}ch`);
    return span;
  });
  return element("pre", className, ...lines);
}

function showResult({ status, modes, reason, summary, diff, cause, evidence, reproduce }) {
  const classOfLine = (line) => ({ "-": "pass", "+": "fail", "@": "skip" })[line[0]] ?? "";
  return [
    element("h3", "", `${status} in ${modes} storage`),
    reason && element("p", "", reason),
    summary && element("p", `summary ${status}`, summary),
    diff && block(diff, "diff", classOfLine),
    cause && element("p", "", `Cause: ${cause}`),
    evidence && block(evidence, "source"),
    reproduce && block(reproduce, "command"),
  ].filter(Boolean);
}

function showCase(item, engine) {
  const status = WORST_FIRST[rankOf(item, engine)];
  const head = [element("span", `badge ${status}`, status), element("span", "", item.title || item.id)];
  const summary = element("summary", "", ...head, element("code", "", `${item.id} · ${item.level}`));
  const details = element("details", "case", summary);
  const fill = () => {
    const source = pool[item.sources[engine]];
    const text = source ? block(source, "source") : element("p", "", "Not among the cases that this page was made with.");
    details.append(element("div", "", ...resultsOf(item, engine).flatMap(showResult), element("h3", "", "The case"), text));
  };
  details.addEventListener("toggle", fill, { once: true });
  return details;
}

function close() {
  const button = document.querySelector("[aria-current]");
  button?.removeAttribute("aria-current");
  button?.focus();
  panel.hidden = true;
  history.replaceState(null, "", location.href.split("#")[0]);
}

function open(row, engine) {
  document.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const button = row.tr.cells[engine + 1].firstElementChild;
  button.setAttribute("aria-current", "true");

  const closer = element("button", "close", "×");
  closer.setAttribute("aria-label", "Close");
  closer.addEventListener("click", close);
  const items = row.items.filter((item) => resultsOf(item, engine).length > 0);
  const list = items.sort((a, b) => rankOf(a, engine) - rankOf(b, engine)).map((item) => showCase(item, engine));
  list[0].open = list.length === 1 || !button.matches(".pass, .skip");
  const title = element("h2", "", `${row.id} on ${engines[engine]} `, element("small", "", row.tr.dataset.level));
  panel.replaceChildren(closer, title, row.tr.querySelector("p").cloneNode(true), ...list);
  panel.hidden = false;
  panel.scrollTop = 0;
  panel.focus();
  button.scrollIntoView({ block: "nearest" });
  history.replaceState(null, "", `#${encodeURIComponent(row.id)}/${engine + 1}`);
}

function openFromAddress() {
  const [id, column] = location.hash.slice(1).split("/");
  const row = rows.find((row) => encodeURIComponent(row.id) === id);
  if (row?.tr.cells[column]?.querySelector("button")) open(row, column - 1);
}

function filter() {
  const words = byId("text").value.toLowerCase().split(/\s+/);
  const [level, status] = [byId("level").value, byId("status").value];
  for (const { tr, statuses, text } of rows) {
    const picked = (!level || tr.dataset.level === level) && (!status || statuses.has(status));
    tr.hidden = !picked || !words.every((word) => text.includes(word));
  }
  for (const area of document.querySelectorAll("tbody")) area.hidden = !area.querySelector("[data-level]:not([hidden])");
  const shown = rows.filter(({ tr }) => !tr.hidden).length;
  byId("shown").value = `${shown} of ${rows.length}`;
  byId("nothing").hidden = shown > 0;
}

document.querySelector("table").addEventListener("click", ({ target }) => {
  const cell = target.closest("button")?.parentElement;
  if (cell) open(rows.find(({ tr }) => tr === cell.parentElement), cell.cellIndex - 1);
});
document.querySelector("search").addEventListener("input", filter);
addEventListener("keydown", ({ key }) => key === "Escape" && !panel.hidden && close());
addEventListener("hashchange", openFromAddress);
for (const button of document.querySelectorAll(".causes button")) {
  button.addEventListener("click", () => {
    byId("text").value = button.textContent;
    filter();
  });
}
// The page opens on what fails, unless its address names a cell.
if (!location.hash && rows.some(({ statuses }) => statuses.has("surprise"))) byId("status").value = "surprise";
// A browser may restore the filters on reload.
addEventListener("pageshow", filter);
openFromAddress();
