"""The target runs as it does for a user, and leaves nothing behind."""

import subprocess
from pathlib import Path

import pytest
from conftest import SOUND

MODEL = """import os, tempfile, torch
{top}
class M(torch.nn.Module):
    def forward(self, x):
        return {result}
def inputs():
    return (torch.ones(3),)
if __name__ == "__main__":
    torch.export.export(M(), inputs(), strict=False)
"""
NOTE_FOLDERS = """
from torch._inductor.runtime.cache_dir_utils import cache_dir
with open("folders", "a") as file:
    print(cache_dir(), tempfile.gettempdir(), file=file)
"""


@pytest.mark.slow
def test_a_model_that_sets_fp32_precision_fares_as_in_plain_pytorch(cli):
    alone = {}
    for precision in ("tf32", "ieee"):
        file = cli.folder / f"{precision}.py"
        file.write_text(MODEL.format(top=f"torch.backends.fp32_precision = {precision!r}", result="x + 1"))
        alone[file.name] = subprocess.run([SOUND, file], capture_output=True).returncode == 0
    checked = cli.verdicts(*alone, "--pipelines", "export", code=0 if all(alone.values()) else 1)
    assert {file: results["export"]["verdict"] == "ok" for file, results in checked.items()} == alone
    assert alone["tf32.py"]


@pytest.mark.slow
def test_each_build_has_caches_of_its_own_until_the_command_ends(cli):
    temporary, users = cli.folder / "tmp", cli.folder / "users"
    temporary.mkdir()
    cli.env.update(TMPDIR=str(temporary), TORCHINDUCTOR_CACHE_DIR=str(users))
    # The baseline is asked only about a difference.
    (cli.folder / "m.py").write_text(MODEL.format(top=NOTE_FOLDERS, result="x + torch.compiler.is_compiling()"))
    cli("check", "m.py", "--pipelines", "export", "--baseline", SOUND, plant="eye_stays_behind")
    folders = set((cli.folder / "folders").read_text().split())
    assert len(folders) == 4
    assert all(Path(folder).is_relative_to(temporary) for folder in folders)
    assert not [*temporary.iterdir()] and not users.exists()
