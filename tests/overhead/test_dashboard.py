"""The dashboard, as headless Chromium draws it."""

import html
import json
import re
import shutil
import subprocess

import pytest

NAME = "to_chain/subclass/dynamo/10"
MARKUP = "</script><img src=x onerror=\"document.title='taken'\"><a href='x'>"

# Runs in the page once its charts are drawn, and leaves what they hold where the test can read it.
PROBE = """<script>
const errors = [];
addEventListener("error", (event) => errors.push(event.message));
const poll = setInterval(() => {
  const areas = [...document.querySelectorAll(".area")];
  if (!areas.length || !areas.every((area) => area.querySelector(".main-svg"))) return;
  clearInterval(poll);
  const charts = areas.map((area) => ({
    section: area.closest(".trends, .growth")?.className ?? "",
    caption: area.previousSibling.textContent,
    points: area.querySelectorAll(".point").length,
    traces: area.data.map(({ name, x, y, hovertext, marker }) => ({ name, x, y, hovertext, marks: marker?.symbol })),
  }));
  const main = document.querySelector("main");
  const seen = { errors, charts, text: main.innerText, injected: main.querySelectorAll("img, a").length };
  document.body.replaceChildren(Object.assign(document.createElement("output"), { textContent: JSON.stringify(seen) }));
}, 50);
</script>"""


def browse(cli, view=""):
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not installed")
    page = cli.folder / "probed.html"
    page.write_text((cli.folder / "site/index.html").read_text().replace("<main>", PROBE + "<main>", 1))
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
    flags += [f"--user-data-dir={cli.folder / 'profile'}", "--virtual-time-budget=600000"]
    dom = subprocess.run([chromium, *flags, f"{page.as_uri()}#{view}"], capture_output=True, text=True, check=True)
    seen = json.loads(html.unescape(re.search(r"<output>(.*)</output>", dom.stdout, re.DOTALL)[1]))
    assert not seen["errors"]
    return seen


def charts(seen, section):
    return [chart for chart in seen["charts"] if chart["section"] == section]


@pytest.fixture
def nights(cli):
    """A regression, hidden behind a filtered run, then a failure. The files' names are not in the order of time."""
    counters = {"python_calls": 1000, "torch_function_traced": 11}
    cli.write("history/d.json", {NAME: counters}, day=1, torch="2.10.0")
    cli.write("history/c.json", {"harness/compare": {}}, day=2, torch="2.9.1")
    cli.write("history/b.json", {NAME: {**counters, "torch_function_traced": 22}}, day=3, machine=MARKUP)
    cli.write("history/a.json", {NAME: {"error_occurred": True, "error_message": MARKUP}}, day=4)
    return cli


def test_regressions_are_marked_and_text_stays_text(nights):
    nights("dashboard", "history", "--out", "site")
    seen = browse(nights, "metric=torch_function_traced")
    (chart,) = charts(seen, "trends")
    line, marks = chart["traces"]
    assert line["y"] == [11, None, 22, None]
    assert (marks["x"], marks["marks"]) == ([2, 3], ["circle", "x"])
    assert "torch 2.10.0<br>a machine<br>2026-01-01" in line["hovertext"][0]
    assert "11 → 22" in marks["hovertext"][0]
    # It is the machine, the error, and the cause that the error is.
    assert seen["text"].count(MARKUP) == 3 and seen["injected"] == 0
    assert "<a " not in "".join(line["hovertext"])


def test_the_last_run_is_written_for_github_action_benchmark(nights):
    (nights.folder / "history/a.json").unlink()
    # Twice, as what it writes may lie among the history.
    for _ in range(2):
        nights("dashboard", "history", "--out", "history")
    assert [
        (row["name"], row["unit"], row["value"]) for row in nights.read("history/github-action-benchmark.json")
    ] == [
        (f"{NAME} cpu_time", "ms", 10),
        (f"{NAME} torch_function_traced", "frames", 22),
        (f"{NAME} python_calls", "calls", 1000),
    ]


def test_versions_are_ordered_as_numbers(nights):
    nights("dashboard", "history", "--out", "site", "--order", "torch")
    page = (nights.folder / "site/index.html").read_text()
    assert re.findall(r'"file":"(\w).json"', page) == ["c", "d", "b", "a"]


@pytest.mark.slow
def test_the_stored_history_is_drawn(cli):
    cli("dashboard", cli.root / "bench/history", "--out", "site", "--order", "torch")
    seen = browse(cli)
    assert all(version in seen["text"] for version in ["2.8.0", "2.10.0", "2.12.1", "2.14.1", "2.16.0"])
    assert len(charts(seen, "trends")) == 6 * 7
    assert len(charts(seen, "growth")) == 2 * 7
    assert all(chart["points"] >= 3 for chart in seen["charts"])
