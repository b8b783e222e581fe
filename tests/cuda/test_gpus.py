"""What a run on a GPU does differently, as far as that shows without one."""

import json
import sys

import pytest

from tests.cli.conftest import ROOT, Cli

sys.path.insert(0, str(ROOT / "src/worker/python"))

from exportfuzz_worker.devices import gpus

# Notes what a worker's PyTorch finds in the environment as it is imported.
SPY = """
import os, sys

def note(event, args):
    if event == "import" and args[0] == "torch":
        with open("seen", "a") as file:
            print(repr(os.environ.get("CUDA_VISIBLE_DEVICES")), file=file)

sys.addaudithook(note)
"""


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path)


def seen_by_workers(cli, *args, visible, code=0):
    (cli.folder / "sitecustomize.py").write_text(SPY)
    cli.env.update(PYTHONPATH=str(cli.folder), CUDA_VISIBLE_DEVICES=visible)
    cli(*args, code=code)
    return set((cli.folder / "seen").read_text().split())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("args", "visible"),
    [
        (("run", "--programs", 1, "--no-sweep", "--pipelines", "export", "--jobs", 1), "0,1"),
        (("bench", "--out", "a.json", "--filter", "to_chain/plain/export/10$", "--device", "sim"), "GPU-1f"),
    ],
)
def test_only_cuda_is_shown_the_gpus(cli, args, visible):
    assert seen_by_workers(cli, *args, visible=visible) == {"''"}


@pytest.mark.slow
def test_cuda_is_shown_what_the_user_allows(cli):
    flags = ("--out", "a.json", "--device", "cuda")
    assert seen_by_workers(cli, "bench", *flags, visible="-1", code=2) == {"'-1'"}


@pytest.mark.parametrize(
    ("visible", "count", "shares"),
    [(None, 3, "0 1 2 0"), ("5, 2", 2, "5 2 5 2"), ("GPU-a,GPU-b,none", 2, "GPU-a GPU-b GPU-a GPU-b")],
)
def test_jobs_take_the_gpus_in_turn(visible, count, shares):
    assert [gpus.share_of(job, visible, count) for job in range(4)] == shares.split()


@pytest.mark.slow
def test_doctor_names_each_missing_piece_and_its_remedy(cli):
    toolkit = cli.folder / "toolkit/targets/x86_64-linux/include"
    toolkit.mkdir(parents=True)
    (toolkit / "cuda_runtime.h").touch()
    cli.env.update(CUDA_VISIBLE_DEVICES="", CUDA_PATH=str(cli.folder / "toolkit"))
    flags = ("doctor", "--device", "cuda", "--pipelines", "functionalize")
    text = cli(*flags).stdout
    assert "GPU           missing: no GPU is visible\n                To get it: `nvidia-smi`" in text
    assert "toolkit has no cuda/std/cstdint" in text

    (toolkit / "cccl/cuda/std").mkdir(parents=True)
    (toolkit / "cccl/cuda/std/cstdint").touch()
    report = json.loads(cli(*flags, "--json").stdout)
    reasons = {need["name"]: need["reason"] for need in report["devices"]["cuda"]["needs"]}
    assert (reasons["CUDA headers"], reasons["TVM"], reasons["GPU"]) == ("", "", "no GPU is visible")
    assert (report["device"], report["devices"]["cuda"]["works"]) == ("cpu", False)


@pytest.mark.slow
def test_eager_on_a_device_is_held_against_the_cpu(cli):
    file, flags = cli.write("p.xf", "v = flip(x, [0])\nreturn v\n"), ("--device", "sim", "--pipelines", "export")
    cli("reduce", file, *flags, plant="eager_flip_gives_zeros")
    (finding,) = cli.findings()
    assert (finding["pipeline"], finding["kind"], finding["flaky"]) == ("eager", "value", False)
    assert cli.repro_fails(finding, plant="eager_flip_gives_zeros")
    assert not cli.repro_fails(finding)


def test_a_full_gpu_is_no_finding_and_no_bad_model(cli):
    raises = 'raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 MiB.")'
    (cli.folder / "full.py").write_text(f"import torch\ndef build(program):\n    {raises}\n")
    model = f"import torch\nclass M(torch.nn.Module):\n    def forward(self):\n        {raises}\ninputs = tuple\n"
    (cli.folder / "m.py").write_text(model)
    results = cli.verdicts(cli.write("p.xf", "return x\n"), "m.py", "--pipelines", "full.py", code=3)
    for file in ("p.xf", "m.py"):
        assert results[file]["full"]["verdict"] == "skipped"
        assert "the GPU ran out of memory" in results[file]["full"]["detail"]


@pytest.mark.slow
def test_a_copy_that_does_not_block_is_waited_for_on_cuda(cli):
    body = "pinned = ones([6], pin_memory=true)\ncopy_(pinned, x, non_blocking=true)\nv = neg(pinned)\nreturn v\n"
    lines = [line.strip() for line in cli("print", cli.write("p.xf", body), "--device", "cuda").stdout.splitlines()]
    assert lines[lines.index("torch.cuda.synchronize()") - 1] == "v0.copy_(x0, True)"
    assert cli.verdicts("p.xf", "--device", "sim", "--pipelines", "export")["p.xf"]["export"]["verdict"] == "ok"
