// What every page's script can use: `data`, `main`, `el`, `table`, `tile`, `number`, `color` and `plot`.

const data = JSON.parse(document.getElementById("data").textContent);
const main = document.querySelector("main");

// Control characters would be invisible, and those that set the direction could make code read as something else.
function visible(text) {
  return String(text)
    .replace(/[\x00-\x08\x0b-\x1f]/g, (c) => String.fromCharCode(0x2400 + c.charCodeAt(0)))
    .replace(/[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, "\ufffd");
}

// el("td.number", {title: "a property"}, child, [children]). Strings become text, never markup. Null, undefined, false
// and "" are left out.
function el(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const part of parts.flat(Infinity)) {
    if (part === null || part === undefined || part === false || part === "") continue;
    if (part instanceof Node) element.append(part);
    else if (typeof part === "object") Object.assign(element, part);
    else element.append(visible(part));
  }
  return element;
}

function number(value) {
  return value.toLocaleString("en-US", Number.isInteger(value) ? {} : { maximumSignificantDigits: 3 });
}

// A cell is a `td`, a number, or what `el` takes. A heading lines up with the numbers under it.
function table(headings, rows) {
  const numeric = (i) => rows.some((row) => typeof row[i] === "number" || row[i]?.classList?.contains("number"));
  const cell = (value) => {
    if (value instanceof HTMLTableCellElement) return value;
    return typeof value === "number" ? el("td.number", number(value)) : el("td", value);
  };
  return el(
    "table",
    el("thead", el("tr", headings.map((heading, i) => el(numeric(i) ? "th.number" : "th", heading)))),
    el("tbody", rows.map((row) => el("tr", row.map(cell)))),
  );
}

// One figure of a `div.tiles`. The tone is "bad", "good", "warn" or "plain".
function tile(value, caption, tone = "plain") {
  return el(`div.tile.${tone}`, el("b", typeof value === "number" ? number(value) : value), el("span", caption));
}

// A color of page.css, such as "accent", as the light or dark theme has it.
function color(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

let plotlyLoading;

// Plotly travels compressed, and is unpacked once the rest of the page is built.
async function loadPlotly() {
  const packed = atob(document.getElementById("plotly").textContent);
  if (!packed) throw new Error("there was no room on the disk when this page was written");
  const bytes = new Uint8Array(packed.length);
  for (let i = 0; i < packed.length; ++i) bytes[i] = packed.charCodeAt(i);
  const unpacked = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  document.head.append(el("script", { textContent: await new Response(unpacked).text() }));
}

// Returns a figure at once, to be put into the page, and draws in it when Plotly is ready. `layout` is laid over the
// theme's. Plotly reads some markup in a trace's name, so that is escaped here; use `plotText` for other stored text.
function plot(caption, traces, layout = {}) {
  const area = el("div.area");
  const axis = { gridcolor: color("line"), zerolinecolor: color("line"), automargin: true };
  const themed = {
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    colorway: ["accent", "warn", "good", "bad", "extra", "muted"].map(color),
    font: { color: color("muted"), family: getComputedStyle(document.body).fontFamily, size: 12 },
    hoverlabel: { bgcolor: color("card"), font: { color: color("text") } },
    hovermode: "x unified",
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    margin: { l: 8, r: 8, t: 24, b: 8 },
    ...layout,
    xaxis: { ...axis, ...layout.xaxis },
    yaxis: { ...axis, ...layout.yaxis },
  };
  const named = traces.map((trace) => ({ ...trace, name: plotText(trace.name ?? "") }));
  plotlyLoading ??= loadPlotly();
  plotlyLoading
    .then(() => Plotly.newPlot(area, named, themed, { responsive: true, displayModeBar: false }))
    .catch((error) => area.replaceWith(el("p.muted", `No plot: ${error.message}.`)));
  return el("figure.plot", el("figcaption", caption), area);
}

function plotText(text) {
  return visible(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;");
}
