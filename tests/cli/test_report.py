"""`report`, on folders made of the known faults. The page is tried in a real browser."""

import itertools
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

HOSTILE = "</script><script>window.ran = 1</script><!-- <img src=x onerror='window.ran = 1'> ]]> &amp; \0\x1b[2J\uffff"
SHOWN = HOSTILE.replace("\0", "\u2400").replace("\x1b", "\u241b")
COUNTS = {"new": 120, "remaining": 20, "known": 55, "fixed": 5}


def campaign(cli, counts=COUNTS, **fields):
    """Returns the ids by standing. The folders' names do not sort that way."""
    known = itertools.cycle(sorted((cli.root / "corpus/known").glob("*/finding.json")))
    ids = {standing: [f"{i:03}-{standing}" for i in range(counts.get(standing, 0))] for standing in COUNTS}
    for standing, names in ids.items():
        for name, source in zip(names, known, strict=False):
            folder = cli.folder / "out/findings" / name
            folder.mkdir(parents=True)
            shutil.copyfile(source.with_name("program.xf"), folder / "program.xf")
            finding = {**json.loads(source.read_text()), "known": standing == "known", "hits": 3}
            (folder / "finding.json").write_text(json.dumps(finding))
    point = {"programs": 100, "traced": 10, "lines": 50, "corpus": 2, "findings": 1}
    summary = {
        "format": 1,
        "programs": 300,
        "traced": 30,
        "invalid": 0,
        "statements": 900,
        "digest": "0",
        "seconds": {},
        "pipelines": {"export": {"checked": 29, "unsupported": 1, "differs": 4, "skipped": 0}},
        "seeds": [1],
        "versions": {"torch": "2.0"},
        "device": "cpu",
        "skipped": {},
        "broken": None,
        "findings": ids,
        "earlier": ids["remaining"],
        "rechecked": {"present": [], "fixed": ["an-old-fault"]},
        "timeline": [{"seconds": 2 * i, **{key: step * i for key, step in point.items()}} for i in (0, 1, 1, 3)],
    }
    (cli.folder / "out").mkdir(exist_ok=True)
    (cli.folder / "out/summary.json").write_text(json.dumps(summary | fields))
    return ids


def edit(cli, name, **fields):
    file = cli.folder / "out/findings" / name / "finding.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | fields))
    return file.parent


def junit(cli):
    return ElementTree.parse(cli.folder / "out/junit.xml").getroot()


class Browser:
    """Drives Chromium over its DevTools pipe, so that a test waits for the page and never for a time."""

    def __init__(self, chromium, profile):
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
        flags += [f"--user-data-dir={profile}", "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"]
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", chromium, *flags]
        self.process = subprocess.Popen(command, stdin=-1, stdout=-1)
        self.unread, self.session, self.serial = b"", {}, itertools.count(1)
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        self.call("Page.enable")

    def call(self, method, until=None, **params):
        number = next(self.serial)
        request = {"id": number, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while True:
            while b"\0" not in self.unread:
                chunk = self.process.stdout.read1()
                assert chunk, "chromium has gone"
                self.unread += chunk
            text, _, self.unread = self.unread.partition(b"\0")
            message = json.loads(text)
            assert "error" not in message, message
            if message.get("method") == until if until else message.get("id") == number:
                return message.get("result")

    def run(self, page, script):
        """What the body of an async function returns, once the page has drawn its plots."""
        self.call("Page.navigate", url=page.as_uri(), until="Page.loadEventFired")
        expression = f"""(async () => {{
          const all = (selector) => [...document.querySelectorAll(selector)];
          await plotlyLoading?.catch(() => null);
          await new Promise((done) => setTimeout(done));
          {script}
        }})()"""
        reply = self.call("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    started = Browser(chromium, tmp_path_factory.mktemp("browser"))
    yield started
    started.process.communicate()  # It ends with its pipe.


def test_the_page_leads_with_new_faults_and_filters_them(cli, browser):
    ids = campaign(cli)
    detail = "output 0 in call 1: expected [1, 2], got [1, 7]"
    folder = edit(cli, ids["known"][7], title="a needle", detail=detail, stage="a stage", node="neg (neg.default)")
    (folder / "graph.txt").write_text("  add: f32 = add(x)\n  neg: f32 = neg(add)\n")
    cli("report", "out")
    seen = browser.run(
        cli.folder / "out/report.html",
        """
        const visible = () => all(".finding").filter((row) => row.checkVisibility());
        const before = {
          groups: all(".group").map((group) => [group.classList[1], group.querySelectorAll(".finding").length]),
          visible: visible().length,
          bodies: all(".body").length,
          plots: all(".plot").map((plot) => plot.querySelector(".area").data[0].y),
        };
        const search = document.querySelector("input");
        search.value = "NEEDLE stage";
        search.dispatchEvent(new Event("input", { bubbles: true }));
        document.querySelector("button").click();
        await new Promise((done) => visible()[0].addEventListener("toggle", done));
        const marks = all("mark").map((mark) => mark.textContent.trim());
        return { ...before, marks, filtered: visible().map((row) => row.textContent) };
        """,
    )
    assert seen["groups"] == [["new", 120], ["remaining", 20], ["fixed", 5], ["known", 55]]
    assert (seen["visible"], seen["bodies"]) == (145, 0)
    assert seen["plots"] == [[0, 1, 1, 3], [0, 50, 50, 150], [0, 2, 2, 6], [50, 50], [5, 5]]
    (text,) = seen["filtered"]
    assert "def forward" in text
    assert "Expected[1, 2]Actual[1, 7]" in text
    assert "Stagea stage" in text
    assert seen["marks"] == ["2", "7", "neg: f32 = neg(add)"]


def hostile_campaign(cli):
    (name,) = campaign(cli, {"new": 1}, broken=HOSTILE, skipped={"relax": HOSTILE}, versions={"t": HOSTILE})["new"]
    texts = dict.fromkeys(["title", "detail", "description", "stage", "node", "site"], HOSTILE)
    folder = edit(cli, name, **texts, link="javascript:window.ran = 1")
    (folder / "graph.txt").write_bytes(b"\xff" + HOSTILE.encode())
    folder.rename(folder.with_name('a"<b> #\udcff'))
    cli("report", "out")


def test_hostile_text_stays_text_in_the_page(cli, browser):
    hostile_campaign(cli)
    seen = browser.run(
        cli.folder / "out/report.html",
        """return {
          ran: "ran" in window,
          foreign: all("main img, main script").length,
          links: all("a").map((a) => a.protocol),
          text: main.textContent,
        };""",
    )
    assert (seen["ran"], seen["foreign"], set(seen["links"])) == (False, 0, {"file:"})
    assert seen["text"].count(SHOWN) == 10
    assert "\ufffd" + SHOWN in seen["text"]


def test_hostile_text_stays_text_in_xml_and_markdown(cli):
    hostile_campaign(cli)
    shown, root = SHOWN.replace("\uffff", "\ufffd"), junit(cli)
    assert root.find(".//testcase").get("name") == 'a"<b> #\ufffd'
    assert root.find(".//failure").get("message") == "new: " + shown
    assert root.find(".//failure").text.startswith(shown)
    assert root.find(".//error").get("message") == shown
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", (cli.folder / "out/summary.md").read_text(), flags=re.S)
    assert prose.count("window.ran") >= 6
    assert not set(prose) & set("<\0\x1b\uffff")


def test_junit_fails_on_what_is_not_known_and_markdown_stays_short(cli):
    ids = campaign(cli)
    cli("report", "out")
    root = junit(cli)
    outcomes = {
        case.get("name"): [child.tag for child in case if child.tag != "system-out"] for case in root.iter("testcase")
    }
    wanted = {"new": ["failure"], "remaining": ["failure"], "known": ["skipped"], "fixed": []}
    passing = {"an-old-fault": [], "ran to its end": [], "exercised export": []}
    assert outcomes == {name: wanted[standing] for standing in ids for name in ids[standing]} | passing
    for node in (root, root[0]):
        assert [node.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["203", "140", "0", "55"]
    text = (cli.folder / "out/summary.md").read_text()
    assert text.startswith("# exportfuzz: fail, 120 new faults, 20 remaining\n")
    assert re.findall("^## (.*)", text, re.M) == ["New (120)", "Remaining (20)", "Fixed (6)", "Pipelines"]
    assert "and 90 more" in text
    assert "| export | 30 | 25 | 4 | 1 |" in text
    assert (cli.folder / "out/report.html").stat().st_size < 3e6


@pytest.mark.parametrize(
    ("fields", "headline", "outcome"),
    [
        ({}, "pass, no new fault", "system-out"),
        ({"broken": "no"}, "inconclusive", "error"),
        ({"ended": False}, "inconclusive", "error"),
    ],
)
def test_only_a_run_that_ended_passes(cli, fields, headline, outcome):
    campaign(cli, {}, **fields)
    cli("report", "out")
    assert junit(cli).find(".//testcase[@name='ran to its end']")[0].tag == outcome
    assert (cli.folder / "out/summary.md").read_text().startswith(f"# exportfuzz: {headline}")


def test_without_room_for_plots_the_page_still_has_the_findings(cli, browser):
    campaign(cli, {"new": 4})
    limited = ["bash", "-c", 'trap "" XFSZ; ulimit -f 500; exec "$@"', "bash"]
    subprocess.run([*limited, cli.root / "src/cli/exportfuzz", "report", cli.folder / "out"], check=True)
    script = 'return [all(".finding").length, all(".plot p").map((p) => p.textContent)]'
    rows, notes = browser.run(cli.folder / "out/report.html", script)
    assert rows == 4
    assert notes == ["No plot: there was no room on the disk when this page was written."] * 5
    assert not list((cli.folder / "out").glob(".*"))


def test_findings_without_a_summary_are_reported(cli):
    campaign(cli, {"new": 2})
    (cli.folder / "out/summary.json").unlink()
    cli("report", "out")
    assert junit(cli).get("failures") == "2"


def test_a_real_run_leaves_the_same_reports(cli):
    cli("run", "--pipelines", "functionalize", "--programs", 200, "--jobs", 1, "--out", "out")
    files = [cli.folder / "out" / name for name in ("report.html", "junit.xml", "summary.md")]
    written = [file.read_bytes() for file in files]
    cli("report", "out")
    assert [file.read_bytes() for file in files] == written
    assert b"| functionalize | " in written[2]


def test_bad_input_is_named_and_costs_no_report(cli):
    assert "nowhere: not a campaign's folder" in cli("report", "nowhere", code=2).stderr
    assert not (cli.folder / "nowhere").exists()
    (name,) = campaign(cli, {"new": 1})["new"]
    cli("report", "out")
    edit(cli, name, kind="odd")
    assert f"{name}/finding.json: unknown kind" in cli("report", "out", code=2).stderr
    assert junit(cli).get("failures") == "1"
