// The address is the only state. Text from cases and engines reaches the page only as text nodes.
const byId = (id) => document.getElementById(id);
const { suite, engines, changes, sections, requirements, cases, pool } = JSON.parse(byId("data").textContent);
const STATUSES = ["fail", "stale", "known", "pass", "skip"];
const FILTERS = ["text", "level", "status"];
const CLOSED = { on: "", case: "", among: "" };
const panel = byId("panel");
const casesById = new Map(cases.map((item) => [item.id, Object.assign(item, { covers: [] })]));
for (const requirement of requirements) {
  requirement.cases = requirement.cases.map((at) => cases[at]);
  for (const item of requirement.cases) item.covers.push(requirement);
}
for (const cause of sections.flatMap(({ causes }) => causes)) cause.cases = cause.cases.map((id) => casesById.get(id));
let state, drawn;

const resultsOf = (item, engine) => pool[item.results[engine]];
const statusOf = (item, engine) => resultsOf(item, engine)[0]?.status;
const counted = (items) => `${items.length} case${items.length === 1 ? "" : "s"}`;

function address(changed) {
  return `#${new URLSearchParams(Object.entries({ ...state, ...changed }).filter(([, value]) => value))}`;
}

// Those of `items` that the filters let through. A case that was searched for by its id comes first.
function matching(items, engine) {
  const { text = "", level, status } = state;
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const hasWords = (item) => {
    const causes = resultsOf(item, engine).flatMap(({ causes }) => causes);
    const all = [item.id, item.title, ...causes, ...item.covers.flatMap(({ id, text }) => [id, text])].join(" ").toLowerCase();
    return words.every((word) => all.includes(word));
  };
  const fits = (item) => statusOf(item, engine) && (!level || item.level === level) && (!status || statusOf(item, engine) === status);
  const found = items.filter((item) => fits(item) && (words.length === 0 || hasWords(item)));
  return found.sort((a, b) => (b.id === text.trim()) - (a.id === text.trim()));
}

function worstFirst(items, engine) {
  return items.toSorted((a, b) => STATUSES.indexOf(statusOf(a, engine)) - STATUSES.indexOf(statusOf(b, engine)));
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), typeof properties === "string" ? { className: properties } : properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

const link = (changed, className, ...children) => element("a", { href: address(changed), className }, ...children);
const opening = (item, engine, among) => ({ on: engines[engine].name, case: item.id, among });
// An id wraps only after a slash.
const identifier = (id) => element("code", "id", id.split(/(?<=\/)/).map((part) => element("span", "", part)));
const prose = (text) => text.split("`").map((part, at) => (at % 2 ? element("code", "", part) : part));

function tally(items, engine) {
  const counts = STATUSES.map((status) => [status, items.filter((item) => statusOf(item, engine) === status).length]);
  return counts.filter(([, count]) => count > 0);
}

const counts = (items, engine) => tally(items, engine).flatMap(([status, count]) => [element("span", `count ${status}`, `${count} ${status}`), " "]);

function block(text, className = "", classOfLine = () => "") {
  const lines = text.split("\n").map((line) => {
    const span = element("span", classOfLine(line), line);
    // A wrapped line goes on to the right of where it began.
    span.style.setProperty("--hang", `${Math.min(line.match(/^[-+]? */)[0].length + 2, 16)}ch`);
    return span;
  });
  return element("pre", className, lines);
}

function command(text) {
  const code = element("code", "", text.split(/( )/).map((word) => (word === " " ? word : element("span", "", word))));
  const copy = async ({ target }) => {
    getSelection().selectAllChildren(code);
    const isCopied = await (navigator.clipboard?.writeText(text) ?? Promise.reject()).then(() => true, () => document.execCommand("copy"));
    target.textContent = isCopied ? "Copied" : "Selected";
  };
  return element("p", "command", code, element("button", { onclick: copy }, "Copy"));
}

function drawEngine({ name, profile, caveats, incidents }, engine) {
  const items = matching(cases, engine);
  const bar = tally(items, engine).map(([className, count]) => element("i", { className, style: `flex-grow: ${count}` }));
  return element("li", "card",
    element("h2", "", name, " ", element("small", "", profile)),
    element("div", "bar", bar),
    element("p", "", items.length ? counts(items, engine) : element("small", "", "no cases")),
    caveats.map((caveat) => element("p", "caveat", caveat)),
    incidents.map(({ summary, evidence }) => element("details", "fail", element("summary", "", `Incident: ${summary}`), block(evidence))));
}

function drawCauses() {
  const drawSection = ({ title, engine, isChange, causes }) => {
    const found = causes.map((cause) => ({ ...cause, cases: matching(cause.cases, engine) })).filter(({ cases }) => cases.length);
    const row = ({ level, name, explanation, cases }) => link(opening(cases[0], engine, name), "cause",
      element("b", "", name), " ", element("small", "", `${counted(cases)}, ${level}`), element("span", "", explanation));
    const heading = [isChange ? title : `${title} on ${engines[engine].name}`, " ", element("small", "", counted(found.flatMap(({ cases }) => cases)))];
    const open = isChange || !changes || FILTERS.some((name) => state[name]);
    return found.length > 0 && element("details", { className: "card", open }, element("summary", "", heading), found.map(row));
  };
  const rank = ({ isChange, title }) => (isChange ? 0 : title.startsWith("Known") ? 2 : 1);
  return sections.toSorted((a, b) => rank(a) - rank(b)).map(drawSection).filter(Boolean);
}

function drawRequirements() {
  const row = ({ id, level, text, cases }) => {
    const found = engines.map((_, engine) => matching(worstFirst(cases, engine), engine));
    const cell = (items, engine) => element("td", "", items.length > 0 && link(opening(items[0], engine, id), statusOf(items[0], engine),
      element("small", "", engines[engine].name), " ", counts(items, engine)));
    return found.some((items) => items.length) && element("tr", "",
      element("th", { scope: "row" }, element("b", "", id), " ", element("small", "", level), element("p", "", prose(text))), found.map(cell));
  };
  const rows = requirements.map(row).filter(Boolean);
  const head = [`${rows.length} of ${requirements.length} requirements`, ...engines.map(({ name }) => name)];
  const thead = element("thead", "", element("tr", "", head.map((name) => element("th", { scope: "col" }, name))));
  return rows.length ? [element("table", "", thead, element("tbody", "", rows))] : [];
}

function drawMain() {
  const view = state.view ?? (sections.some(({ causes }) => causes.length) ? "causes" : "requirements");
  const focused = [...byId("views").children].indexOf(document.activeElement);
  byId("views").replaceChildren(...["Causes", "Requirements"].map((name) =>
    Object.assign(link({ ...CLOSED, view: name.toLowerCase() }, "", name), { ariaCurrent: name.toLowerCase() === view ? "page" : null })));
  byId("views").children[focused]?.focus();
  byId("engines").replaceChildren(...engines.map(drawEngine));
  const parts = view === "causes" ? drawCauses() : drawRequirements();
  const nothing = view === "causes" ? ["No failure matches. ", link({ ...CLOSED, view: "requirements" }, "", "Look among all cases.")] : "No case matches.";
  byId("view").replaceChildren(...(parts.length ? parts : [element("p", "nothing", nothing)]));
}

function drawResult({ status, modes, reason, failure, cause, evidence, reproduce }) {
  return [
    element("h3", "", element("span", `count ${status}`, status), ` in ${modes} storage`),
    failure && element("p", `summary ${status}`, failure.summary),
    reproduce && command(reproduce),
    reason && element("p", "", reason),
    cause && cause !== reason && element("p", "", `Cause: ${cause}`),
    evidence && block(evidence),
    failure?.diff && block(failure.diff, "diff", (line) => ({ "-": "pass", "+": "fail", "@": "skip" })[line[0]] ?? ""),
  ];
}

// The cases of the cause or the cell from which this one was opened.
function drawNeighbours(item, engine) {
  const own = sections.filter((section) => section.engine === engine).flatMap(({ causes }) => causes);
  const cause = state.view !== "requirements" && own.find(({ name, cases }) => name === state.among && cases.includes(item));
  const items = matching(cause?.cases ?? worstFirst(item.covers.find(({ id }) => id === state.among)?.cases ?? [], engine), engine);
  const line = (other) => Object.assign(
    link({ case: other.id }, "", element("span", `count ${statusOf(other, engine)}`, statusOf(other, engine)), " ", identifier(other.id)),
    { ariaCurrent: other === item ? "true" : null });
  return items.length > 1 && element("details", "neighbours", element("summary", "", `${counted(items)} of ${state.among}`), items.map(line));
}

function drawCase() {
  const [item, engine] = [casesById.get(state.case), engines.findIndex(({ name }) => name === state.on)];
  if (!item || engine < 0 || !statusOf(item, engine)) return [element("h2", "", `This report has no result for ${state.case} on ${state.on}.`)];
  const source = pool[item.sources[engine]];
  const tab = ({ name }, other) => statusOf(item, other) && Object.assign(
    link({ on: name }, "", `${name} `, element("span", `count ${statusOf(item, other)}`, statusOf(item, other))),
    { ariaCurrent: other === engine ? "true" : null });
  return [
    element("h2", "", item.title || item.id),
    element("p", "", identifier(item.id), " ", element("small", "", item.level)),
    element("nav", { ariaLabel: "Engine" }, engines.map(tab)),
    drawNeighbours(item, engine),
    ...resultsOf(item, engine).flatMap(drawResult),
    element("h3", "", "What the specification says"),
    ...item.covers.map(({ id, text }) => element("p", "", element("b", "", id), " ", prose(text))),
    element("h3", "", "The case"),
    item.generated && element("p", "", "It is generated, and may be large. This prints it:"),
    item.generated && command(`pine-conform show ${item.id}`),
    source ? block(source) : !item.generated && element("p", "", "Its file was not given to ", prose("`report`, as with `--extra`.")),
  ];
}

function draw() {
  state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  for (const name of FILTERS) byId(name).value = state[name] ?? "";
  // Opening a case leaves the page behind it alone, and so keeps the reader's place and focus.
  if (drawn !== address(CLOSED)) drawMain();
  drawn = address(CLOSED);
  if (!state.case) return panel.close();
  const closer = element("button", { className: "close", ariaLabel: "Close", onclick: close }, "×");
  panel.replaceChildren(element("div", "", closer, drawCase()));
  if (!panel.open) panel.showModal();
  panel.scrollTop = 0;
  closer.focus();
}

function go(changed, how = "pushState") {
  history[how](null, "", address(changed));
  draw();
}

const close = () => go(CLOSED);
// The first letter of a search is a step for Back, and the next ones are not.
byId("text").addEventListener("input", ({ target }) => go({ text: target.value }, state.text ? "replaceState" : "pushState"));
for (const name of ["level", "status"]) byId(name).addEventListener("change", ({ target }) => go({ [name]: target.value }));
panel.addEventListener("close", () => state.case && !panel.open && close());
panel.addEventListener("click", ({ target }) => target === panel && close());
addEventListener("hashchange", draw);
byId("suite").append(suite);
byId("changes").append(changes ?? "");
draw();
