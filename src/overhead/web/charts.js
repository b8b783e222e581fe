// The dashboard's charts. src/overhead/dashboard.cc describes `data`.

const FORMS = { plain: "accent", subclass: "warn", make_subclass: "extra" };
const PALETTE = ["#3b7dd8", "#d9821b", "#2e9e5b", "#9559d1", "#17a2b0", "#c9569b", "#8a8f99"];

const distinct = (values) => [...new Set(values)];
const valueAt = (benchmark, metric, run) => data.series[benchmark]?.[metric]?.[run] ?? null;
const metricNamed = (name) => data.metrics.find((metric) => metric.name === name);

// The benchmarks of tracing. The rest are the harness's.
const cases = Object.keys(data.series)
  .filter((name) => name.split("/").length === 4)
  .map((name) => {
    const [workload, form, stage, size] = name.split("/");
    return { name, workload, form, stage, size: Number(size) };
  });

// In the usual order, then any that only older runs know.
const present = (usual, key) =>
  distinct([...usual, ...cases.map((each) => each[key])]).filter((name) => cases.some((each) => each[key] === name));
const workloads = present(data.workloads, "workload");
const stages = present(data.stages, "stage");
const sizes = distinct(cases.map((each) => each.size)).sort((a, b) => a - b);

const when = (run) => run.date.slice(0, 16).replace("T", " ");
const torchOf = (run) => (run.versions.torch ?? "").split("+")[0];

// A history of releases reads best by version, and one of nights by date.
const byVersion = distinct(data.runs.map(torchOf)).length === data.runs.length && torchOf(data.runs[0]).length < 10;
const labelOf = (run) => (byVersion && torchOf(run)) || run.date.slice(5, 10);

function aboutRun(run) {
  const versions = ["torch", "tvm", "python"].filter((name) => run.versions[name]);
  return [versions.map((name) => `${name} ${run.versions[name]}`).join(", "), run.machine, `${when(run)} UTC`]
    .map(plotText)
    .join("<br>");
}

function runAxis(ticks) {
  const step = Math.ceil(data.runs.length / ticks);
  const shown = data.runs.map((_, i) => i).filter((i) => (data.runs.length - 1 - i) % step === 0);
  return {
    tickvals: shown,
    ticktext: shown.map((i) => plotText(labelOf(data.runs[i]))),
    range: [-0.4, data.runs.length - 0.6],
    showgrid: false,
    zeroline: false,
  };
}

function line(name, tint, x, y, hovertext) {
  const marker = { size: x.length > 40 ? 3 : 5 };
  return { name, x, y, hovertext, marker, hoverinfo: "text", mode: "lines+markers", line: { color: tint, width: 1.6 } };
}

function describeChange(change) {
  if (!change.metric) return `fails: ${change.error.slice(0, 80)}`;
  return `${change.metric}: ${number(change.before)} → ${number(change.after)} (${change.size})`;
}

for (const run of data.runs) run.regressions = run.causes.flatMap((cause) => cause.regressions);
const regressions = data.runs.map((run) => {
  const found = new Map();
  for (const change of run.regressions) found.set(change.benchmark, [...(found.get(change.benchmark) ?? []), change]);
  return found;
});

// A benchmark's line, and the marks on it: a dot where this metric regressed, a ring where another did, and a cross on
// the axis where it failed.
function trendTraces(benchmark, tint, metric) {
  const points = data.runs.map((run, x) => {
    const y = valueAt(benchmark, metric.name, x);
    const changes = regressions[x].get(benchmark) ?? [];
    const failure = run.failures[benchmark];
    const notes = failure ? [`fails: ${failure.slice(0, 80)}`] : changes.map((each) => `⚠ ${describeChange(each)}`);
    const facts = [...(y === null ? [] : [`${number(y)} ${metric.unit}`]), ...notes].map(plotText);
    const text = [`<b>${plotText(benchmark)}</b>`, ...facts, aboutRun(run)].join("<br>");
    let symbol = null;
    if (failure) symbol = "x";
    else if (changes.some((change) => change.metric === metric.name)) symbol = "circle";
    else if (changes.length && y !== null) symbol = "circle-open";
    return { x, y, text, symbol };
  });
  const marked = points.filter((point) => point.symbol);
  if (!marked.length && points.every((point) => point.y === null)) return [];
  const column = (rows, key) => rows.map((row) => row[key]);
  const marks = {
    x: column(marked, "x"),
    y: marked.map((point) => point.y ?? 0),
    hovertext: column(marked, "text"),
    hoverinfo: "text",
    mode: "markers",
    cliponaxis: false,
    marker: { symbol: column(marked, "symbol"), size: 8, color: color("bad"), opacity: 1 },
  };
  const trend = line(benchmark, tint, column(points, "x"), column(points, "y"), column(points, "text"));
  // A run that was filtered leaves no hole.
  return [{ ...trend, connectgaps: true }, marks];
}

const SMALL = { showlegend: false, hovermode: "closest", margin: { l: 4, r: 6, t: 6, b: 4 } };
const TICKS = { tickfont: { size: 10 } };

// `lines` are pairs of a benchmark and a color. Null if none of them has the metric.
function trendChart(caption, lines, metric) {
  const traces = lines.flatMap(([benchmark, tint]) => trendTraces(benchmark, tint, metric));
  if (!traces.length) return null;
  const yaxis = { ...TICKS, rangemode: "tozero", nticks: 4, minexponent: metric.unit === "ms" ? 6 : 3 };
  return plot(caption, traces, { ...SMALL, xaxis: { ...runAxis(3), ...TICKS }, yaxis });
}

// Each step is the geometric mean of the benchmarks' changes since their last readings, so it survives one that comes
// or goes.
function stageIndex(stage, metric) {
  const own = cases.filter((each) => each.stage === stage);
  const last = new Map();
  let level = 1;
  return data.runs.map((_, run) => {
    const values = own.map(({ name }) => [name, valueAt(name, metric, run)]).filter(([, value]) => value > 0);
    const steps = values.filter(([name]) => last.has(name)).map(([name, value]) => Math.log(value / last.get(name)));
    if (steps.length) level *= Math.exp(steps.reduce((a, b) => a + b) / steps.length);
    for (const [name, value] of values) last.set(name, value);
    return values.length ? level : null;
  });
}

function overviewChart(metric) {
  const x = data.runs.map((_, run) => run);
  const traces = stages.map((stage, i) => {
    const y = stageIndex(stage, metric.name);
    const text = data.runs.map((run, at) => `<b>${plotText(stage)}</b> ${y[at]?.toFixed(2)}×<br>${aboutRun(run)}`);
    return { ...line(stage, PALETTE[i % PALETTE.length], x, y, text), connectgaps: true };
  });
  const layout = { hovermode: "closest", xaxis: runAxis(8), yaxis: { ticksuffix: "×" }, legend: { x: 1.01 } };
  return plot(`${metric.title}, against the first run`, traces, { ...layout, margin: { l: 4, r: 4, t: 8, b: 4 } });
}

// A stage's cost against the size, on logarithmic axes: a steeper line than the dotted one is worse than linear.
function growthChart(stage, metric, exponent, run) {
  const traces = [];
  for (const [i, workload] of workloads.entries()) {
    for (const form of Object.keys(FORMS)) {
      const names = sizes.map((size) => [workload, form, stage, size].join("/"));
      const y = names.map((name) => valueAt(name, metric.name, run));
      if (y.filter((value) => value !== null).length < 2) continue;
      const power = valueAt(names.at(-1), exponent, run);
      const fit = power === null ? "" : `<br>grows as size^${power.toFixed(2)}`;
      const text = names.map((name, at) => `<b>${plotText(name)}</b><br>${number(y[at] ?? 0)} ${metric.unit}${fit}`);
      const trace = line(workload, PALETTE[i % PALETTE.length], sizes, y, text);
      traces.push({ ...trace, line: { ...trace.line, dash: form === "plain" ? "solid" : "dash" } });
    }
  }
  if (!traces.length) return null;
  const start = Math.min(...traces.map((trace) => trace.y[0] ?? Infinity));
  const linear = { x: sizes, y: sizes.map((size) => (start * size) / sizes[0]), mode: "lines", hoverinfo: "skip" };
  return plot(stage, [{ ...linear, line: { color: color("muted"), width: 1, dash: "dot" } }, ...traces], {
    ...SMALL,
    xaxis: { ...TICKS, type: "log", tickvals: sizes },
    yaxis: { ...TICKS, type: "log", dtick: 1 },
  });
}
