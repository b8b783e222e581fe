// The page of a campaign: its findings, regressions first, then its plots and pipelines.

const GROUPS = [
  { status: "regression", name: "Regressions", tone: "bad", note: "they do better on the baseline" },
  { status: "new", name: "New", tone: "bad", note: "first seen in the latest run" },
  { status: "remaining", name: "Remaining", tone: "warn", note: "from earlier runs, and on no known list" },
  { status: "fixed", name: "Fixed", tone: "good", note: "they no longer occur" },
  { status: "known", name: "Known", tone: "plain", note: "on a known list" },
];
// So few regressions, or else new faults, are shown opened.
const FEW = 3;

const withStatus = (status) => data.findings.filter((finding) => finding.status === status);
const rows = new Map(data.findings.map((finding) => [finding, findingRow(finding)]));

function overview() {
  const links = { findings: "Findings", time: "Over time", pipelines: "Pipelines" };
  const shown = GROUPS.filter(({ status }) => status !== "regression" || data.compared || withStatus(status).length);
  const tiles = shown.map(({ status, tone }) => {
    const count = withStatus(status).length + (status === "fixed" ? data.fixed_known.length : 0);
    return tile(count, status === "regression" ? "regressions" : status, count ? tone : "plain");
  });
  return [
    el(
      "header",
      el("h1", data.headline),
      el("nav.links", Object.entries(links).map(([id, name]) => el("a", { href: `#${id}` }, name))),
    ),
    el("p.muted", `${data.setting} ${data.evidence}`),
    data.broken && el("div.card.bad", el("b", "The latest run broke off."), el("pre.wrapped", data.broken)),
    !data.broken &&
      data.outcome === "inconclusive" &&
      el("div.card.warn", el("b", "The latest run is inconclusive."), el("ul", data.reasons.map((text) => el("li", text)))),
    el(
      "div.tiles",
      tiles,
      tile(data.programs, "programs"),
      tile(data.traced, "traced"),
      data.cases > 0 && tile(data.cases, "cases of the sweep"),
    ),
    data.caveats.length > 0 &&
      el("div.card", el("b", "Not covered by this verdict"), el("ul", data.caveats.map((text) => el("li", text)))),
  ];
}

function choice(field) {
  const counts = new Map();
  for (const value of data.findings.flatMap((finding) => finding[field])) counts.set(value, (counts.get(value) ?? 0) + 1);
  const options = [...counts.keys()].filter(Boolean).sort();
  return el(
    "select",
    { name: field, ariaLabel: field },
    el("option", { value: "" }, `Every ${field}`),
    options.map((value) => el("option", { value }, `${value} (${counts.get(value)})`)),
  );
}

function findings() {
  if (!data.findings.length) return el("p.muted", "There are none.");
  const search = el("input", { type: "search", placeholder: "Filter by op, message, stage or id", ariaLabel: "Filter" });
  const choices = ["project", "pipeline", "op", "kind"].map(choice);
  const nothing = el("p.muted", { hidden: true }, "No finding matches.");
  const groups = GROUPS.filter(({ status }) => withStatus(status).length).map(({ status, name, tone, note }) => {
    const members = withStatus(status);
    const count = el("span");
    const summary = el("summary", el(`b.${tone}`, name, " ", count), el("span.muted", note));
    const list = el("div.list", members.map((finding) => rows.get(finding)));
    return { status, members, count, element: el(`details.group.${status}`, summary, list) };
  });
  const searched = ["id", "title", "detail", "cause", "description", "stage", "node", "site", "signature", "python"];
  const texts = new Map(data.findings.map((f) => [f, searched.map((key) => f[key]).join("\n").toLowerCase()]));

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const chosen = choices.filter((select) => select.value);
    const narrowed = words.length + chosen.length > 0;
    const matches = (finding) =>
      words.every((word) => texts.get(finding).includes(word)) &&
      chosen.every((select) => [finding[select.name]].flat().includes(select.value));
    for (const { status, members, count, element } of groups) {
      for (const finding of members) rows.get(finding).hidden = !matches(finding);
      const shown = members.filter((finding) => !rows.get(finding).hidden).length;
      count.textContent = narrowed ? `${shown} of ${members.length}` : members.length;
      element.hidden = !shown;
      element.open = narrowed || status !== "known";
    }
    nothing.hidden = groups.some(({ element }) => !element.hidden);
  }

  function openAll(open) {
    for (const row of rows.values()) row.open = open && !row.hidden && row.closest(".group").open;
  }

  filter();
  const buttons = [true, false].map((open) => el("button", { onclick: () => openAll(open) }, open ? "Expand" : "Collapse"));
  return [el("div.controls", { oninput: filter }, search, choices, buttons), groups.map((group) => group.element), nothing];
}

function fixedKnown() {
  const ids = data.fixed_known.map((id) => el("code", id));
  return ids.length > 0 && el("div.card", el("b.good", "Known faults that no longer occur"), el("p.links", ids));
}

function plots() {
  const points = data.timeline;
  if (points.length < 2) return el("p.muted", "The campaign has recorded too little to plot.");
  const end = points.at(-1).seconds;
  const [unit, size] = end > 7200 ? ["hours", 3600] : end > 180 ? ["minutes", 60] : ["seconds", 1];
  const layout = { xaxis: { title: { text: unit }, hoverformat: ".3~f" }, yaxis: { rangemode: "tozero" } };
  const trace = (name, some, y, line) => ({ name, x: some.map((p) => p.seconds / size), y: some.map(y), mode: "lines", line });
  const counted = (caption, key, shape = "linear") =>
    plot(caption, [trace(caption, points, (point) => point[key], { shape })], layout);
  // Jobs report in batches, so the rate between two points is rough. Merged campaigns can share a time.
  const timed = points.filter((point, i) => point.seconds > 0 && point.seconds !== points[i + 1]?.seconds);
  function rate(caption, key) {
    const lately = (point, i) => (point[key] - (timed[i - 1]?.[key] ?? 0)) / (point.seconds - (timed[i - 1]?.seconds ?? 0));
    const mean = (point) => point[key] / point.seconds;
    return plot(caption, [trace("at the time", timed, lately, { width: 1 }), trace("mean so far", timed, mean, {})], layout);
  }
  // Without a traced pipeline, or before Python 3.12, there is no coverage to show.
  const recorded = (key) => points.some((point) => point[key] > 0);
  return el(
    "div.plots",
    counted("Findings", "findings", "hv"),
    recorded("lines") && counted("Lines covered", "lines"),
    recorded("corpus") && counted("Programs in the corpus", "corpus"),
    rate("Programs a second", "programs"),
    rate("Traced programs a second", "traced"),
  );
}

function pipelines() {
  if (!data.pipelines.length) return el("p.muted", "No run has recorded its counts.");
  const cells = ({ name, sent, agreed, unsupported, differs, skipped }) => {
    const found = data.findings.filter((finding) => finding.pipeline === name && finding.status !== "fixed");
    return [name, sent, agreed, differs, unsupported, found.length, el("span.warn", skipped && `skipped: ${skipped}`)];
  };
  return table(["Pipeline", "Sent", "Agreed", "Differs", "Unsupported", "Findings", ""], data.pipelines.map(cells));
}

function openLinked() {
  // The id of a finding that has joined another leads to that one.
  const isNamed = ({ id }) => `#${encodeURIComponent(id)}` === location.hash;
  const row = rows.get(data.findings.find(isNamed) ?? data.findings.find((each) => each.symptoms.some(isNamed)));
  if (!row) return;
  row.open = row.closest(".group").open = true;
  row.scrollIntoView();
}

const section = (id, heading, content) => el("section", { id }, el("h2", heading), content);
main.append(
  el("div", overview()),
  section("findings", "Findings", [findings(), fixedKnown()]),
  section("time", "Over time", plots()),
  section("pipelines", "Pipelines", pipelines()),
);
const urgent = withStatus(withStatus("regression").length ? "regression" : "new");
if (urgent.length <= FEW) for (const finding of urgent) rows.get(finding).open = true;
addEventListener("hashchange", openLinked);
openLinked();
