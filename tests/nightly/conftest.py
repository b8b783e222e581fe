import json
import shutil

import pytest

from tests.cli.conftest import Cli

NATIVE = ("run", "--pipelines", "functionalize", "--no-known", "--jobs", 1)


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path)


@pytest.fixture(scope="session")
def _first_campaign(tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("first"))
    cli(*NATIVE, "--seed", 1, "--programs", 3000, "--out", "first")
    assert len(cli.findings("first")) >= 2
    return cli.folder / "first"


@pytest.fixture
def copy(cli, _first_campaign):
    """Makes a folder that holds a short real campaign, and returns the folders of its findings."""

    def make(name):
        shutil.copytree(_first_campaign, cli.folder / name)
        return [finding["folder"] for finding in cli.findings(name)]

    return make


def edit(file, **changes):
    file.write_text(json.dumps({**json.loads(file.read_text()), **changes}))
