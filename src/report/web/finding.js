// One finding of the campaign's page: a row, which opens to show the rest.

function withCode(text) {
  return text.split(/`([^`]+)`/).map((piece, i) => (i % 2 ? el("code", piece) : piece));
}

// Marks the elements in which two lists differ.
function marked(text, other) {
  const [ours, theirs] = [text, other].map((each) => each.split(/(\[|, |\])/));
  return ours.length === theirs.length ? ours.map((x, i) => (x === theirs[i] ? x : el("mark", x))) : text;
}

function comparison(detail) {
  const [, what, expected, actual] = detail.match(/^([^\n]{1,200}? in call \d+): expected (.*?), got (.*)$/) ?? [];
  if (!what) return el("pre.wrapped", detail || "Nothing was recorded.");
  return el(
    "dl.compared",
    [el("dt", "Where"), el("dd", what)],
    [el("dt", "Expected"), el("dd.good", el("code", marked(expected, actual)))],
    [el("dt", "Actual"), el("dd.bad", el("code", marked(actual, expected)))],
  );
}

function blame(finding) {
  const rows = [
    ["Priority", finding.priority],
    ["Stage", finding.stage],
    ["First wrong node", finding.node && el("code", finding.node)],
    ["Converter", finding.site && el("code", finding.site)],
    ["Raised as", finding.kind === "error" && finding.signature && el("code", finding.signature)],
    ["Project", finding.project],
    ["Seen on", finding.affected.join(", ")],
    ["Right on", finding.right_on.join(", ")],
    ...Object.entries(finding.releases),
    ["Also shows as", finding.symptoms.length > 0 && finding.symptoms.map((each) => el("div", withCode(each.title)))],
    ["Versions", `${finding.versions}; device ${finding.device}`],
  ];
  return el("dl", rows.filter(([, value]) => value).map(([name, value]) => [el("dt", name), el("dd", value)]));
}

// Where the graph is FX's, the line that defines the first wrong node is marked.
function graphOf(finding) {
  if (!finding.graph) return el("p.muted", "No graph was recorded.");
  const start = finding.node && `${finding.node.split(" ")[0]}:`;
  const lines = finding.graph.split(/(?<=\n)/);
  return el("pre", lines.map((line) => (start && line.trimStart().startsWith(start) ? el("mark", line) : line)));
}

function fileLinks(finding) {
  const folder = `findings/${encodeURIComponent(finding.id)}/`;
  return el(
    "p.links",
    finding.files.map((name) => el("a", { href: folder + name }, name)),
    // Any other scheme could run a script.
    /^https?:\/\//.test(finding.link) ? el("a", { href: finding.link }, "upstream") : el("span", finding.link),
    el("a.muted", { href: `#${encodeURIComponent(finding.id)}`, title: "A link to this finding" }, finding.id),
  );
}

function findingBody(finding) {
  const change = [...finding.before.map((line) => `- ${line}`), ...finding.after.map((line) => `+ ${line}`)];
  return el(
    "div.body",
    el("p", withCode(finding.cause)),
    change.length > 0 && el("pre", change.join("\n")),
    finding.description && el("p", withCode(finding.description)),
    finding.workaround && el("p", "Workaround: ", withCode(finding.workaround)),
    finding.baseline && el("p", finding.baseline),
    finding.flaky && el("p.warn", "It does not repeat every time. Its hits say how often it was seen."),
    !finding.minimal && el("p.warn", withCode("It is not minimal; `exportfuzz reduce program.xf` goes on from here.")),
    el(
      "div.halves",
      el("div", el("h3", "Program"), el("pre", finding.python)),
      el("div", el("h3", "Expected and actual"), comparison(finding.detail), el("h3", "Blame"), blame(finding)),
    ),
    el("h3", "Graph"),
    graphOf(finding),
    fileLinks(finding),
  );
}

// The body is made when it is first opened, which keeps a page of many findings quick.
function findingRow(finding) {
  const row = el(
    "details.finding",
    el(
      "summary",
      el("b", finding.pipeline),
      el("span.muted", finding.kind),
      el("span.title", finding.flaky && [el("span.badge.warn", "flaky"), " "], withCode(finding.title)),
      el("span.number.muted", `${number(finding.hits)} ${finding.hits === 1 ? "hit" : "hits"}`),
    ),
  );
  row.addEventListener("toggle", () => row.append(findingBody(finding)), { once: true });
  return row;
}
