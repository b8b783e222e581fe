"""tools/nightly_branch, on a real repository and a real campaign's folder."""

import shutil
import subprocess

import pytest
from conftest import NATIVE


@pytest.fixture
def branch(cli):
    subprocess.run(["git", "init", "--quiet", "--bare", cli.folder / "remote"], check=True)

    def run(*args, fails=False):
        args = [(cli.folder / each).as_uri() if each in ("remote", "nowhere") else each for each in args]
        done = subprocess.run([cli.root / "tools/nightly_branch", *args], cwd=cli.folder, capture_output=True)
        assert bool(done.returncode) == fails, done.stderr

    return run


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and ".git" not in file.parts)
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


@pytest.mark.slow
def test_each_night_starts_from_all_that_the_last_one_left(cli, branch, copy):
    branch("fetch", "remote", "night 1")
    findings = copy("night 1/campaign")
    (cli.folder / "night 1/history.json").write_bytes(b"{\r\n}")
    for night in (1, 2, 3):
        folder = cli.folder / f"night {night}"
        left = contents(folder)
        (folder / "pages").mkdir()
        (folder / "pages/night.md").touch()
        branch("pack", folder.name, "bundle")
        branch("push", "bundle", "remote")
        shutil.rmtree(folder)
        branch("fetch", "remote", f"night {night + 1}")
        assert contents(cli.folder / f"night {night + 1}") == left
        cli(*NATIVE, "--programs", 1, "--seed", night, "--out", f"night {night + 1}/campaign")
    assert len(cli.findings("night 4/campaign")) >= len(findings)


def test_a_night_that_lacks_the_history_cannot_replace_it(cli, branch):
    branch("fetch", "nowhere", "lost", fails=True)
    assert not (cli.folder / "lost").exists()
    for name in ("first", "second"):
        branch("fetch", "remote", name)
        (cli.folder / name / "findings").write_text(name)
        branch("pack", name, f"{name}.bundle")
    branch("push", "first.bundle", "remote")
    branch("push", "second.bundle", "remote", fails=True)
    branch("fetch", "remote", "third")
    assert contents(cli.folder / "third") == {"findings": b"first"}
