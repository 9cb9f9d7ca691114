// Builds the report from its data. Text goes into the page only as text nodes, never as markup.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);

// In the order of each list of times.
const activities = [
  ["machine", "Compiled code"],
  ["runtime", "Builtins called from it"],
  ["interpreter", "Interpreter"],
  ["collector", "Collector"],
  ["compiler", "Compiler"],
];
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const wholeTime = sum(data.times);
// From 5% of the run, or from 1% if no other finding dwarfs it.
const isNotable = (time) =>
  time > 0 && (time * 20 >= wholeTime || (time * 100 >= wholeTime && time * 10 >= data.advice[0].time));
const traceNumbered = (number) => data.traces[number - 1];
const timeOf = (trace) => trace.startTime + trace.loopTime;

// Elements and words.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child !== false && child !== "") node.append(child);
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const addTo = (id, ...children) => fill(document.getElementById(id), {}, children);

function link(text, action) {
  return html("a", { href: "#", click: (event) => (event.preventDefault(), action()) }, text);
}

// Details whose contents are made when they are first opened, which `reveal` does at once.
function lazyDetails(attributes, summary, makeContents) {
  const details = html("details", attributes, html("summary", {}, summary));
  details.reveal = () => {
    if (details.children.length === 1) fill(details, {}, [makeContents()]);
    details.open = true;
  };
  details.addEventListener("toggle", () => details.open && details.reveal());
  return details;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function share(time) {
  if (time === 0) return "";
  const percent = (100 * time) / wholeTime;
  return percent < 0.1 ? "<0.1%" : `${percent.toFixed(percent < 9.95 ? 1 : 0)}%`;
}
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const baseName = (file) => data.files[file].name.split("/").pop();
const placeName = ([file, line]) => `${baseName(file)}:${line}`;
const sourceAt = ([file, line]) => data.files[file].lines[line - 1] ?? "";
const placeLink = (at, text = placeName(at)) => link(text, () => showLine(at));
const traceLink = (number, text = `#${number}`) => link(text, () => showTrace(number, true));
const prose = (text) => text.split("\u0001").map((part, index) => (index % 2 ? html("code", {}, part) : part));

function bar(times, fullTime) {
  const parts = activities.map(([style, name], index) => {
    const title = `${name}: ${times[index]} ms`;
    return times[index] > 0 && html("div", { class: style, title, style: `flex: ${times[index]}` });
  });
  return html("div", { class: "bar", style: `width: ${(100 * sum(times)) / (fullTime || 1)}%` }, parts);
}

function choose(rows, scope) {
  for (const row of scope.querySelectorAll(".chosen")) row.classList.remove("chosen");
  for (const row of rows) row.classList.add("chosen");
}

// The summary and the advice.

function showSummary() {
  const kinds = groupBy(data.traces, (trace) => trace.kind);
  const compiled = ["loop", "function", "bridge", "retrace"].map((kind) => counted(kinds.get(kind)?.length ?? 0, kind));
  const legend = activities.map(([style, name], index) =>
    html("span", {}, html("i", { class: style }), `${name} `, html("b", {}, share(data.times[index]) || "0%")));
  const caution = data.samples < 50 ? " That is few: give the script more to do for figures that can be trusted." : "";
  addTo("summary", html("div", { class: "card padded" },
    html("p", {}, html("b", {}, `${wholeTime.toLocaleString("en")} ms of CPU time`),
      html("span", { class: "faint" },
        ` in ${counted(data.samples, "sample")}.${caution} Compiled: ${compiled.join(", ")}.`)),
    bar(data.times, wholeTime),
    html("div", { class: "legend" }, legend)));
}

function findingCard(finding) {
  return html("div", { class: `card padded finding ${isNotable(finding.time) ? "" : "minor"}` },
    html("div", { class: "share" }, share(finding.time) || "0%"),
    html("div", {},
      html("h3", {}, finding.topic, placeLink(finding.at),
        finding.trace > 0 && traceLink(finding.trace, `trace #${finding.trace}`)),
      html("p", { class: "text" }, prose(finding.text)),
      html("p", { class: "remedy" }, prose(finding.remedy))));
}

function showAdvice() {
  const shown = data.advice.filter((finding) => isNotable(finding.time)).slice(0, 6);
  const rest = data.advice.slice(shown.length);
  const nothing = "Nothing that the JIT ran into took 1% of the run. The source below shows where the time went.";
  addTo("advice", shown.length > 0 ? shown.map(findingCard) : html("p", { class: "card padded" }, nothing),
    rest.length > 0 &&
      html("details", {}, html("summary", {}, counted(rest.length, "smaller finding")), rest.map(findingCard)));
}

// The source.

const keywords = "and as assert async await break class continue def del elif else except finally for from global if " +
  "import in is lambda nonlocal not or pass raise return try while with yield None True False";
const tokens = new RegExp(`(#.*|"[^"]*"|'[^']*'|\\b(?:${keywords.replaceAll(" ", "|")})\\b)`);

function highlighted(text) {
  const styleOf = (token) => (token[0] === "#" ? "comment" : /^\w/.test(token) ? "keyword" : "string");
  return text.split(tokens).map((part, index) => (index % 2 ? html("span", { class: styleOf(part) }, part) : part));
}

const costAt = new Map(data.lines.map((cost) => [String(cost.at), cost]));
const adviceAt = groupBy(data.advice.filter((finding) => isNotable(finding.time)), (finding) => String(finding.at));
const hottestLineTime = data.lines.reduce((most, cost) => Math.max(most, sum(cost.self)), 0);
const hottestTraceAt = new Map();
for (const trace of [...data.traces].sort((first, second) => timeOf(first) - timeOf(second))) {
  for (const at of trace.steps) hottestTraceAt.set(String(at), trace);
}
const fileViews = [];

function howItRan(at) {
  const [machine, runtime, interpreter] = costAt.get(String(at))?.self ?? [0, 0, 0];
  const trace = hottestTraceAt.get(String(at));
  if (!trace) return interpreter > 0 && "interpreted";
  const word = interpreter > machine + runtime ? "partly compiled" : "compiled";
  return link(word, () => showTrace(trace.number, true, at));
}

function sourceRows(at) {
  const cost = costAt.get(String(at));
  const row = html("tr", { id: `line-${at[0]}-${at[1]}` },
    html("td", { class: "number" }, cost ? share(sum(cost.self)) : ""),
    html("td", { class: "number faint" }, cost ? share(cost.total) : ""),
    html("td", { class: "meter" }, cost ? bar(cost.self, hottestLineTime) : ""),
    html("td", { class: "ran" }, howItRan(at)),
    html("td", { class: "number faint" }, String(at[1])),
    html("td", { class: "code wide" }, highlighted(sourceAt(at))));
  const remarks = (adviceAt.get(String(at)) ?? []).map((finding) =>
    html("tr", { class: "remark" }, html("td", { colspan: 5 }), html("td", {}, prose(finding.text))));
  return [row, remarks];
}

// In a long file, the stretches in which nothing happened are folded away.
function sourceTable(file) {
  const count = data.files[file].lines.length;
  if (count === 0) return html("p", { class: "padded faint" }, "Its text is not available.");
  const isActive = (line) => costAt.has(`${file},${line}`) || hottestTraceAt.has(`${file},${line}`);
  const isNearActive = (line) => [-3, -2, -1, 0, 1, 2, 3].some((distance) => isActive(line + distance));
  const rows = [];
  fileViews[file].gaps = [];
  for (let line = 1; line <= count; ) {
    const quiet = [];
    while (count > 120 && line + quiet.length <= count && !isNearActive(line + quiet.length))
      quiet.push(line + quiet.length);
    if (quiet.length < 8) {
      rows.push(sourceRows([file, line++]));
      continue;
    }
    const unfold = () =>
      gap.replaceWith(fill(new DocumentFragment(), {}, quiet.map((each) => sourceRows([file, each]))));
    const gap = html("tr", { class: "gap" }, html("td", { colspan: 5 }),
      html("td", {}, link(`${quiet.length} more lines`, unfold)));
    fileViews[file].gaps.push({ quiet, unfold });
    rows.push(gap);
    line += quiet.length;
  }
  return table(["Self", "Total", "", "Ran", "", ""], rows);
}

function table(headings, rows) {
  const cells = headings.map((heading, index) => html("th", { class: index < 2 && "number" }, heading));
  return html("div", { class: "scroller" }, html("table", {}, html("tr", {}, cells), rows));
}

function showLine([file, line]) {
  fileViews[file].reveal();
  const find = () => document.getElementById(`line-${file}-${line}`);
  if (!find()) fileViews[file].gaps?.find((gap) => gap.quiet.includes(line))?.unfold();
  if (!find()) return fileViews[file].scrollIntoView();
  choose([find()], document.getElementById("source"));
  find().scrollIntoView({ block: "center" });
}

function showSource() {
  const costs = groupBy(data.lines, (cost) => cost.at[0]);
  const files = data.files.map((file, index) =>
    ({ ...file, index, time: sum((costs.get(index) ?? []).map((cost) => sum(cost.self))) }));
  files.sort((first, second) => first.isLibrary - second.isLibrary || second.time - first.time);
  for (const file of files.filter(({ name }) => name !== "")) {
    const isAmbiguous = file.isLibrary ||
      files.some(({ index }) => index !== file.index && baseName(index) === baseName(file.index));
    const summary = [html("b", { title: file.name }, isAmbiguous ? file.name : baseName(file.index)),
      html("span", { class: "faint" }, ` ${share(file.time)}`)];
    const view = (fileViews[file.index] = lazyDetails({ class: "card" }, summary, () => sourceTable(file.index)));
    addTo("source", view);
    if (file === files[0] || (!file.isLibrary && file.time > wholeTime / 20)) view.reveal();
  }
  // The script that was run is the one whose calls hold all the time, wherever that is spent.
  const isModule = (cost) => cost.name === "<module>";
  const [outermost] = data.functions.filter(({ at: [file] }) => data.files[file].name && !data.files[file].isLibrary)
    .sort((first, second) => second.total - first.total || isModule(second) - isModule(first));
  const script = outermost?.at[0] ?? files[0]?.index;
  if (script !== undefined)
    document.title = document.getElementById("title").textContent = `vjit report: ${baseName(script)}`;
}

// Compiled code. A tree is all that was compiled for one loop or function, with the bridges that hang from it.

const treeOf = new Map();  // by the trace's number
const trees = new Map();   // by anchor
const sequels = new Map(); // what was traced from the end of a trace that had nowhere to jump
for (const trace of data.traces) {
  if (trace.origin?.guard === "exit") sequels.set(trace.origin.trace, trace);
  if (trace.kind !== "bridge" && !trees.has(trace.anchor)) trees.set(trace.anchor, { traces: [] });
  const tree = trace.kind === "bridge" ? treeOf.get(trace.origin.trace) : trees.get(trace.anchor);
  tree.traces.push(trace);
  treeOf.set(trace.number, tree);
}

// One for each trace and one for each peeled loop, in the order of their rows.
function nodesOf(tree) {
  const nodes = [];
  const isRoot = (trace) => !trace.origin || treeOf.get(trace.origin.trace) !== tree;
  const children = groupBy(tree.traces, (trace) =>
    (isRoot(trace) ? "" : `${trace.origin.trace},${trace.origin.inLoop}`));
  const add = (trace, inLoop, parent) => {
    const node = { trace, inLoop, parent, depth: parent ? Math.min(parent.depth + 1, 10) : 0, row: nodes.length };
    nodes.push(node);
    if (trace.isPeeled && !inLoop) add(trace, 1, node);
    for (const child of children.get(`${trace.number},${inLoop}`) ?? []) add(child, 0, node);
  };
  for (const root of children.get("")) add(root, 0, null);
  return nodes;
}

function nodeLabel({ trace, inLoop }) {
  const name = inLoop ? "loop" : trace.kind === "loop" ? "preamble" : trace.kind === "function" ? "entry" : trace.kind;
  const line = ([file, number]) =>
    (file === treeOf.get(trace.number).traces[0].at[0] ? `line ${number}` : placeName([file, number]).slice(-24));
  let detail = "";
  if (!inLoop && trace.origin) {
    detail =
      trace.kind === "bridge" ? `${line(trace.origin.at)}, ${trace.origin.guard}` : `from #${trace.origin.trace}`;
  }
  return [`#${trace.number} ${name}`, trace.invalidatedBy ? `${detail} (discarded)` : detail];
}

function graph(tree) {
  const [step, height, indent] = [32, 24, 20];
  const nodes = nodesOf(tree);
  const right = 400 + indent * nodes.reduce((most, node) => Math.max(most, node.depth), 0);
  const left = (node) => 1 + node.depth * indent;
  const middle = (node) => 4 + node.row * step + height / 2;
  const timeIn = ({ trace, inLoop }) => (inLoop ? trace.loopTime : trace.startTime);
  const nodeAt = new Map(nodes.map((node) => [`${node.trace.number},${node.inLoop}`, node]));

  const edges = nodes.map((node) => {
    const { trace, parent } = node;
    const parts = [parent !== null &&
      svg("path", { d: `M${left(parent) + 9} ${middle(parent) + height / 2}V${middle(node)}H${left(node)}` })];
    if (trace.isPeeled && !node.inLoop) return parts;
    const target = nodeAt.get(`${trace.target},${trace.targetsLoop}`);
    if (!target) {
      const next = traceNumbered(trace.target) ?? sequels.get(trace.number);
      if (next && treeOf.get(next.number) === tree) return parts;
      const text = next
        ? `goes on in #${next.number}, ${placeName(next.at)}`
        : trace.decision ? "leaves for the interpreter" : "returns";
      return [parts, svg("text", { x: right + 90, y: middle(node) + 4, class: "faint" }, text)];
    }
    const reach = right + Math.min(34 + 12 * Math.abs(node.row - target.row), 105);
    const [from, to] = [middle(node) + 5, middle(target) - 5];
    return [parts,
      svg("path", { class: "jump", d: `M${right} ${from}C${reach} ${from} ${reach} ${to} ${right + 7} ${to}` }),
      svg("path", { class: "head", d: `M${right + 1} ${to}l8 -4v8z` })];
  });

  const boxes = nodes.map((node) => {
    const show = () => showTrace(node.trace.number);
    const frame = { x: left(node), y: middle(node) - height / 2, width: right - left(node), height, rx: 5 };
    const [name, detail] = nodeLabel(node);
    const y = middle(node) + 4;
    return svg("g", { class: `node ${node.trace.invalidatedBy ? "invalid" : ""}`,
      "data-trace": node.trace.number, tabindex: 0, click: show,
      keydown: (event) => event.key === "Enter" && show() },
      svg("rect", { ...frame, class: "box" }),
      svg("rect", { ...frame, class: "heat", width: (frame.width * timeIn(node)) / (tree.time || 1) }),
      svg("text", { x: frame.x + 8, y, "font-weight": 600 }, name),
      svg("text", { x: frame.x + 118, y, class: "faint" }, detail),
      svg("text", { x: right - 8, y, "text-anchor": "end" }, share(timeIn(node))));
  });
  return html("div", { class: "scroller" },
    svg("svg", { width: right + 420, height: nodes.length * step + 2 }, edges, boxes));
}

// Choosing a row marks what stems from the same source line in all three listings.
function listing(trace, title, rows, chooseLine) {
  const list = html("div", { class: "rows" });
  let last = "";
  for (const [text, step, time, inLoop] of rows) {
    const at = trace.steps[step];
    const attributes = { "data-at": String(at), click: () => chooseLine(at, list) };
    const edge = inLoop ? "in-loop" : "";
    if (String(at) !== last)
      list.append(html("div", { ...attributes, class: `from ${edge}` },
        placeLink(at, String(at[1])), sourceAt(at).trim()));
    last = String(at);
    list.append(html("div", { ...attributes, class: edge }, html("span", { class: "time" }, share(time)), text.trim()));
  }
  return html("div", { class: "pane" }, html("h3", {}, title), list);
}

function traceView(trace) {
  const facts = [`${counted(trace.bytes, "byte")}.`];
  if (trace.decision) facts.push(` At its end it ${trace.decision}.`);
  if (trace.exits > 0) facts.push(` It went back to the interpreter ${counted(trace.exits, "time")}.`);
  if (trace.invalidatedBy) facts.push(` It was discarded because ${trace.invalidatedBy}.`);
  if (trace.isPeeled) facts.push(" A green edge marks the loop.");
  const view = html("div", { class: "trace" },
    html("p", { class: "padded" }, html("b", {}, `Trace #${trace.number}`), " at ", placeLink(trace.at), ": ", facts));
  view.scrollToLine = (at, except) => {
    choose(at ? view.querySelectorAll(`[data-at="${at}"]`) : [], view);
    for (const list of view.querySelectorAll(".rows")) {
      const row =
        list.querySelector(".in-loop.chosen") ?? list.querySelector(".chosen") ?? list.querySelector(".in-loop");
      if (list !== except && row) list.scrollTop = row.offsetTop;
    }
  };
  if (!trace.listings)
    return fill(view, {}, [html("p", { class: "padded faint" }, "Its code is left out, to keep this page small.")]);
  const titles = { recorded: "Recorded", optimized: "Optimised", machine: "Machine code" };
  const panes = Object.entries(titles)
    .map(([name, title]) => listing(trace, title, trace.listings[name], view.scrollToLine));
  return fill(view, {}, [html("div", { class: "panes" }, panes)]);
}

function showTrace(number, scrolls = false, at = null) {
  const { details } = treeOf.get(number);
  details.reveal();
  if (details.parentElement.tagName === "DETAILS") details.parentElement.open = true;
  details.querySelector(".trace")?.remove();
  const view = details.appendChild(traceView(traceNumbered(number)));
  for (const node of details.querySelectorAll(".node"))
    node.classList.toggle("shown", node.dataset.trace === String(number));
  view.scrollToLine(at);
  if (scrolls) view.scrollIntoView({ block: "end" });
}

function showTrees() {
  for (const tree of trees.values()) tree.time = sum(tree.traces.map(timeOf));
  const ranked = [...trees.values()].sort((first, second) => second.time - first.time);
  for (const tree of ranked) {
    const [first] = tree.traces;
    const what = first.kind === "function" ? "Function "
      : /^\s*(async\s+)?(for|while)\b/.test(sourceAt(first.at)) ? "Loop in " : "Part of ";
    const summary = [html("b", {}, `${share(tree.time) || "0%"} `), what, html("code", {}, first.function),
      html("span", { class: "faint" }, ` ${placeName(first.at)}, ${counted(tree.traces.length, "trace")}`)];
    tree.details = lazyDetails({ class: "card" }, summary, () => graph(tree));
  }
  if (ranked.length === 0) return addTo("loops", html("p", { class: "card padded" }, "Nothing was compiled."));
  const views = ranked.map((tree) => tree.details);
  const rest = views.splice(12);
  addTo("loops", views,
    rest.length > 0 && html("details", {}, html("summary", { class: "note" }, `${rest.length} more`), rest));
  showTrace(ranked[0].traces.reduce((best, trace) => (timeOf(trace) > timeOf(best) ? trace : best)).number);
}

function showFunctions() {
  const ranked = [...data.functions]
    .sort((first, second) => sum(second.self) - sum(first.self) || second.total - first.total);
  const rows = ranked.slice(0, 40).map((cost) => html("tr", {},
    html("td", { class: "number" }, share(sum(cost.self))),
    html("td", { class: "number faint" }, share(cost.total)),
    html("td", { class: "meter" }, bar(cost.self, sum(ranked[0].self))),
    html("td", { class: "code" }, cost.name),
    html("td", { class: "wide" }, placeLink(cost.at))));
  addTo("functions", html("div", { class: "card" }, table(["Self", "Total", "", "Function", ""], rows)));
}

showSummary();
showAdvice();
showSource();
showTrees();
showFunctions();
addTo("log", lazyDetails({ class: "card" }, counted(data.log.length, "event"),
  () => html("div", { class: "code padded" }, data.log.join("\n"))));
