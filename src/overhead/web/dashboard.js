// The dashboard's layout. What is chosen lives in the address, so a view can be sent as a link.

function chosen() {
  const given = new URLSearchParams(location.hash.slice(1));
  const run = data.runs.findIndex((each) => each.file === given.get("run"));
  return {
    run: run < 0 ? data.runs.length - 1 : run,
    metric: metricNamed(given.get("metric")) ?? metricNamed("python_calls"),
    size: sizes.find((size) => String(size) === given.get("size")) ?? sizes[0],
  };
}

function choose(choices) {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const [key, value] of Object.entries(choices)) given.set(key, value);
  location.hash = given;
}

function picker(label, key, options, current) {
  const items = options.map(([value, text]) => el("option", { value, selected: value === current }, text));
  return el("label", label, el("select", { onchange: (event) => choose({ [key]: event.target.value }) }, items));
}

const swatch = (tint, text) => el("span.key", el("i", { style: `background: ${tint}` }), text);
const mark = (symbol, text) => el("span.key", el("b.bad", symbol), text);
const count = (value, tone) => el(`td.number.${value ? tone : "muted"}`, number(value));

function runsTable(view) {
  const rows = data.runs.map((run, i) => [
    el("button.link", { title: run.file, onclick: () => choose({ run: run.file }) }, when(run)),
    el("span", { title: run.versions.torch_commit ?? "" }, run.versions.torch),
    run.versions.tvm,
    run.versions.python,
    run.machine,
    i ? count(run.regressions.length, "bad") : "",
    i ? count(run.improvements, "good") : "",
  ]);
  const runs = table(["Run (UTC)", "PyTorch", "TVM", "Python", "Machine", "Worse", "Better"], rows.reverse());
  runs.tBodies[0].rows[data.runs.length - 1 - view.run].classList.add("chosen");
  return el("div.scroll.runs", runs);
}

function showChange(change) {
  const found = cases.find((each) => each.name === change.benchmark);
  choose({ ...(change.metric && { metric: change.metric }), ...(found && { size: found.size }) });
}

function causeRow(cause) {
  const functions = cause.functions.map((each) =>
    el("div", el("code", each.function), ` in ${each.file}: ${number(each.before)} to ${number(each.after)} calls within it`),
  );
  const heading = el("b", `${cause.regressions.length} with one cause`);
  return [el("td.text", { colSpan: 5 }, heading, functions.length ? functions : el("div", cause.note))];
}

// Under each cause the largest comes first. Failures that are not new follow, as they are no regressions.
function changesTable(run) {
  const growth = (change) => (change.metric ? Math.min(change.after / change.before, 1e9) : 1e10);
  const changeRow = (change) => [
    el("button.link", { onclick: () => showChange(change) }, change.benchmark),
    ...(change.metric ? [change.metric, change.before, change.after] : [el("td.text", change.error), "", ""]),
    el("td.number.bad", change.size),
  ];
  const rows = run.causes.flatMap((cause) => [
    causeRow(cause),
    ...[...cause.regressions].sort((a, b) => growth(b) - growth(a)).map(changeRow),
  ]);
  for (const [name, error] of Object.entries(run.failures)) {
    if (!run.regressions.some((change) => change.benchmark === name))
      rows.push([name, el("td.text", error), "", "", el("td.number.warn", "fails")]);
  }
  if (!rows.length) return el("p.card.good", "No regression, and nothing fails.");
  return el("div.scroll.changes", table(["Benchmark", "Counter", "Before", "After", "Change"], rows));
}

function trendGrid(view) {
  const rows = workloads.map((workload) => {
    const charts = stages.map((stage) => {
      const lines = Object.entries(FORMS).map(([form, tint]) => [
        [workload, form, stage, view.size].join("/"),
        color(tint),
      ]);
      return trendChart(stage, lines, view.metric);
    });
    return charts.some(Boolean) && [el("h3", workload), el("div.grid", charts.map((chart) => chart ?? el("div")))];
  });
  return rows.some(Boolean) ? rows : el("p.card.muted", "No benchmark of this size has this metric.");
}

// Of the chosen run, or if that was filtered to one size, of the last one before it that was not.
function growthSection(chosenRun) {
  const grew = (i) => cases.some(({ name, size }) => size > sizes[0] && valueAt(name, "cpu_time", i) !== null);
  const run = data.runs.findLastIndex((_, i) => i <= chosenRun && grew(i));
  if (run < 0) return null;
  const title = `Growth with the number of statements (${labelOf(data.runs[run])})`;
  const rows = [
    ["python_calls", "calls_growth"],
    ["cpu_time", "time_growth"],
  ].map(([name, exponent]) => {
    const metric = metricNamed(name);
    const charts = stages.map((stage) => growthChart(stage, metric, exponent, run));
    return charts.some(Boolean) && [el("h3", name === "cpu_time" ? "CPU milliseconds" : metric.title), el("div.grid", charts)];
  });
  const steep = cases
    .map(({ name }) => [name, valueAt(name, "calls_growth", run), valueAt(name, "time_growth", run)])
    .filter(([, calls, time]) => calls > 1.2 || time > 1.4)
    .map((row) => row.map((cell) => cell ?? ""));
  const keys = workloads.map((workload, i) => swatch(PALETTE[i % PALETTE.length], workload));
  const key = el("span.muted", "Dashed: subclasses. Dotted: linear growth.");
  return (
    rows.some(Boolean) && [
      el("div.bar", el("h2", title), keys, key),
      rows,
      steep.length > 0 && [
        el("h3", "Worse than linear: the k of cost = a + b × size^k"),
        table(["Benchmark", "k of Python calls", "k of CPU time"], steep),
      ],
    ]
  );
}

function harnessSection() {
  const charts = Object.keys(data.series)
    .filter((name) => !cases.some((each) => each.name === name))
    .map((name) => trendChart(name, [[name, color("accent")]], metricNamed("cpu_time")));
  return charts.length > 0 && [el("h2", "The harness: CPU milliseconds for a program"), el("div.grid", charts)];
}

function draw() {
  const view = chosen();
  const run = data.runs[view.run];
  const failing = Object.keys(run.failures).length;
  const metrics = data.metrics.map((metric) => [metric.name, metric.title]);
  const page = el(
    "div",
    el("h1", "Tracing overhead"),
    el("p.muted", "What each stage of PyTorch's export and TVM's import costs on fixed programs. Lower is better."),
    el(
      "div.tiles",
      tile(torchOf(run) || "–", `PyTorch, on ${when(run)} UTC`),
      tile(run.benchmarks, "benchmarks"),
      tile(run.regressions.length, "regressions since the run before", run.regressions.length ? "bad" : "good"),
      tile(run.causes.length, "causes of them", run.causes.length ? "bad" : "good"),
      tile(run.improvements, "improvements", run.improvements ? "good" : "plain"),
      tile(failing, "failing", failing ? "warn" : "plain"),
    ),
    el("div.pair", runsTable(view), changesTable(run)),
    cases.length > 0 && [
      el("div.pair", ["python_calls", "cpu_time"].map(metricNamed).map(overviewChart)),
      el(
        "div.bar",
        el("h2", "Trends"),
        picker("Metric", "metric", metrics, view.metric.name),
        picker("Statements", "size", sizes.map((size) => [size, size]), view.size),
        Object.entries(FORMS).map(([form, tint]) => swatch(color(tint), form)),
        [mark("●", "regression"), mark("○", "regression in another metric"), mark("✖", "fails")],
      ),
      el("div.trends", trendGrid(view)),
      el("div.growth", growthSection(view.run)),
    ],
    harnessSection(),
  );
  // Plotly holds on to a chart until it is told.
  for (const area of main.querySelectorAll(".js-plotly-plot")) Plotly.purge(area);
  const scrolled = [...main.querySelectorAll(".scroll")].map((box) => box.scrollTop);
  main.replaceChildren(page);
  main.querySelectorAll(".scroll").forEach((box, i) => (box.scrollTop = scrolled[i] ?? 0));
}

addEventListener("hashchange", draw);
draw();
