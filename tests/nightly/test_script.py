"""tools/nightly: a few nights on the real program and PyTorch, then its own decisions, on stand-ins."""

import json
import shutil
import signal
import subprocess
import sys

import pytest
from conftest import NATIVE
from watch import processes, running, wait_until

from tests.cli.conftest import SOUND


@pytest.fixture
def night(cli):
    cli.env["EXPORTFUZZ_COMMAND"] = str(cli.root / "src/cli/exportfuzz")

    def start(*flags, run=("--programs", 1, "--seed", 1), earlier_seconds=1000, python=SOUND):
        # Earlier nights get a time that is far from any real one, so the machine's speed decides nothing.
        for file in cli.folder.glob("my nights/benchmarks/*.json"):
            results = json.loads(file.read_text())
            for benchmark in results["benchmarks"]:
                benchmark.update(cpu_time=earlier_seconds, time_unit="s")
            file.write_text(json.dumps(results))
        words = ("my nights", "--python", python, "--bench-filter", "harness/compare", *flags)
        return running(
            cli,
            *words,
            "--",
            *(run if "--pipelines" in run else (*NATIVE[1:], *run)),
            program=cli.root / "tools/nightly",
        )

    return start


def finish(started, code):
    with started as process:
        assert process.wait(1200) == code, process.said()
    return process.said()


@pytest.mark.slow
def test_a_night_fails_on_a_regression_or_a_fault_and_keeps_its_pages(cli, night, copy):
    state = cli.folder / "my nights"
    finish(night(), code=0)
    (state / "campaign").rename(state / "unused")
    findings = copy("my nights/campaign")

    finish(night("--keep", 1, earlier_seconds=1e-15), code=1)
    latest = state / "pages/latest"
    told = (latest / "night.md").read_text()
    assert "**a regression**" in told
    assert "**faults that are not known**" in told
    assert (latest / "report.html").exists()
    assert (latest / "findings" / findings[0].name / "repro.py").exists()
    assert {page.name for page in state.glob("pages/*")} == {latest.resolve().name, "latest", "dashboard"}
    assert len(list(state.glob("benchmarks/*.json"))) == 2


@pytest.mark.slow
def test_a_regression_fails_against_the_last_good_environment_until_it_is_accepted(cli, night):
    subprocess.run([SOUND, "-m", "venv", "--without-pip", "--system-site-packages", cli.folder / "venv"], check=True)
    (site,) = cli.folder.glob("venv/lib/python3.1[0-9]/site-packages")
    run = ("--pipelines", "export", "--programs", 1, "--no-sweep", "--seed", 2, "--jobs", 1)
    state = cli.folder / "my nights"

    def tonight(code):
        finish(night(run=run, python=cli.folder / "venv/bin/python"), code)
        return (state / "pages/latest/night.md").read_text(), (state / "baseline/python").read_text()

    told, first = tonight(code=0)
    assert "there is no baseline" in told
    # The environment is upgraded in place, to a build that crashes on flip.
    plant = f"import sys; sys.path.append({str(cli.root / 'tests/planted')!r}); import xf_planted; "
    (site / "plant.pth").write_text(plant + "xf_planted.plant(['export_segfaults'])\n")
    cli.leave_unexamined("flip", "v = flip(x, [0])\nreturn v\n", "export", out="my nights/campaign")
    told, kept = tonight(code=1)
    assert "the campaign: **regressions**" in told
    assert kept == first
    finish(night("--accept", (state / "pages/latest").resolve().name), code=0)
    told, last = tonight(code=0)
    assert last != first
    assert f"against:    {first.strip()}" in told


def test_a_second_night_is_refused_and_sigterm_keeps_the_pages(cli, night):
    with night(run=()) as first:
        wait_until((cli.folder / "my nights/campaign/summary.json").exists)
        assert "another night is still running" in finish(night(), code=2)
        first.send_signal(signal.SIGTERM)
        assert first.wait(600) == 3
    assert not processes(cli)
    assert (cli.folder / "my nights/pages/latest/report.html").exists()


# An interpreter whose only state is its list of packages. The file `index` has what pip would install.
PYTHON = f"""#!/bin/sh
home=$(dirname "$(dirname "$0")")
for last; do :; done
case $* in
"-m venv"*) mkdir -p "$last/bin" && cp "$0" "$last/bin/python" ;;
*--requirement*) [ ! -e offline ] && cp "$last" "$home/packages" ;;
"-m pip install"*) cp --remove-destination index "$home/packages" ;;
"-m pip"*) cat "$home/packages" ;;
-) echo "$home" ;;
*) exec {sys.executable} "$@" ;;
esac
"""
# Its `run` writes down the baseline that it was given. A result of its `bench` is a cost, which must not rise.
COMMAND = """#!/bin/bash
after() { printf '%s\\n' "${words[@]}" | grep -xA1 -e "$1" | tail -n +2; }
words=("$@") out=$(after --out)
case "$1 $2" in
run*)
  baseline=$(after --baseline)
  if [[ -z $baseline ]]; then after --fail-on; else sed -n s/torch==//p "${baseline%/*/*}/packages"; fi >against
  mkdir -p "$out" && echo '{"findings": {"new": [], "remaining": [], "regressions": []}}' >"$out/summary.json"
  exit "$RUN" ;;
"bench compare") printf '<b>a</b>\\r# b\\n' && exit "${COMPARE:-$(($(<"$4") > $(<"$3")))}" ;;
bench*) echo "$COST" >"$out" && exit "$BENCH" ;;
esac
"""
# Each night gets a name of its own without a wait.
DATE = "#!/bin/bash\necho >>nights && printf '2030-01-01T%06d\\n' $(wc -l <nights)\n"


def write_script(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(0o755)


class Nights:
    """Nights that install their own environment. The pinned release is 1."""

    def __init__(self, cli):
        self.cli = cli
        self.state = cli.folder / "<i>nights & `days`"
        write_script(cli.folder / "bin/exportfuzz", COMMAND)
        write_script(cli.folder / "bin/date", DATE)
        cli.env.update(PATH=f"{cli.folder}/bin:{cli.env['PATH']}", EXPORTFUZZ_COMMAND="exportfuzz")
        self.empty_the_cache()

    def empty_the_cache(self):
        shutil.rmtree(self.cli.folder / "cache", ignore_errors=True)
        ask = 'source "$XF_ROOT/tools/setup/environments.sh"; printf "%s\\n" "$XF_TOOLCHAIN" "$XF_BAZEL"'
        env = {**self.cli.env, "XF_ROOT": str((self.cli.root / "tools/nightly").resolve().parents[1])}
        names = subprocess.check_output(["bash", "-c", ask], env=env, text=True).splitlines()
        folders = [self.cli.folder / name for name in names]
        for folder in folders:
            write_script(folder / ".ready", "")
        write_script(folders[0] / "bin/python", PYTHON)
        (folders[0] / "packages").write_text("torch==1\n")

    def script(self, *flags, **env):
        env = {**self.cli.env, **{name: str(value) for name, value in env.items()}}
        command = [self.cli.root / "tools/nightly", self.state, *flags]
        return subprocess.run(command, cwd=self.cli.folder, env=env, check=False).returncode

    def __call__(self, release, run=0, bench=0, cost=10, compare="", others=""):
        """Returns the exit code, and the release that the campaign was compared with, or else its gate."""
        (self.cli.folder / "index").write_text(f"{others}torch=={release}\n")
        code = self.script(RUN=run, BENCH=bench, COST=cost, COMPARE=compare)
        assert self.page().startswith({0: "# Pass: ", 1: "# Fail: ", 3: "# Inconclusive: "}[code])
        return code, (self.cli.folder / "against").read_text().strip()

    def page(self):
        return (self.state / "pages/latest/night.md").read_bytes().decode()

    def last(self):
        return (self.state / "pages/latest").resolve().name


@pytest.fixture
def nights(cli):
    return Nights(cli)


def test_a_release_is_never_compared_with_itself(cli, nights):
    assert nights("1+cpu") == (0, "new")
    assert nights(2) == (0, "1+cpu")
    assert nights(2, others="filelock==9\n") == (0, "1+cpu")
    assert "same as `baseline`" in nights.page()
    assert nights(3) == (0, "2")
    assert nights(4, run=1) == (1, "3")
    assert len(list(cli.folder.glob("cache/baseline-*/*"))) == 3
    assert nights(3) == (0, "2")


def test_a_regression_that_is_found_on_a_later_night_is_held_against_the_next_release(nights):
    assert nights(2) == (0, "1")
    assert nights(3) == (0, "2")
    assert nights(3, run=1) == (1, "2")
    assert nights(4) == (0, "2")


def test_a_slowdown_fails_every_night_until_the_last_one_is_accepted(nights):
    assert nights.script("--accept", "yesterday") == 2
    assert nights(2) == (0, "1")
    assert nights(3, cost=20) == (1, "2")
    earlier = nights.last()
    assert nights(4, cost=20) == (1, "2")
    assert f"--accept {nights.last()}" in nights.page()
    assert nights.script("--accept", earlier) == 2
    # On GitHub, the run that accepts a night has a runner of its own.
    nights.empty_the_cache()
    assert nights.script("--accept", nights.last()) == 0
    assert nights(5, cost=20) == (0, "4")


@pytest.mark.parametrize(
    ("night", "code", "words"),
    [
        ({"run": 3}, 3, "the campaign: **inconclusive**"),
        ({"compare": 3}, 3, "their baseline: **inconclusive**"),
        ({"run": 2, "bench": 2}, 3, "the benchmarks: **failed with exit 2**"),
        ({"run": 1, "bench": 3}, 1, "the campaign: **regressions**"),
        ({"run": 3, "compare": 1}, 1, "**a regression**"),
    ],
)
def test_fail_wins_over_inconclusive_and_neither_moves_a_baseline(nights, night, code, words):
    nights(2)
    assert nights(3, cost=5, **night) == (code, "2")
    assert words in nights.page()
    assert len(list(nights.state.glob("benchmarks/*.json"))) == (1 if "bench" in night else 2)
    assert nights(4) == (0, "2")


def test_a_lost_baseline_is_installed_again_or_the_night_is_inconclusive(cli, nights):
    nights(2)
    nights(3)
    nights.empty_the_cache()
    (cli.folder / "offline").touch()
    assert nights(4) == (3, "1")
    (cli.folder / "offline").unlink()
    assert nights(3) == (0, "2")


def test_a_folder_of_an_earlier_release_keeps_its_baseline_and_its_slowdown(nights):
    files = {"baseline/python": "/gone/bin/python", "baseline/requirements.txt": "torch==2"}
    files |= {f"benchmarks/2020-01-0{day}T000000.json": cost for day, cost in enumerate([12, 10, 20, 20], 1)}
    for name, text in files.items():
        write_script(nights.state / name, f"{text}\n")
    assert nights(2, cost=11) == (1, "1")
    assert "those of 2020-01-02T000000" in nights.page()
    assert nights(3) == (0, "2")


def test_paths_and_output_stay_text_on_the_page(nights):
    nights(2)
    nights("<u>", cost=20)
    lines = nights.page().splitlines()
    for markup in "<i", "<u>", "<b>", "# b":
        (at,) = (at for at, line in enumerate(lines) if markup in line)
        # Directly below a list, indented text would be a paragraph of its last item.
        assert next(line for line in lines[at::-1] if line and not line.startswith("    ")).startswith("## ")
