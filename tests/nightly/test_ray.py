"""`run --ray` on a real cluster of two nodes, in a network namespace that has only loopback."""

import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from watch import Witness, generation, processes, running, wait_until

from tests.cli.conftest import Cli

QUICK = ("--pipelines", "functionalize", "--no-known")


class Cluster:
    def __init__(self, folder, scratch):
        self.cli = Cli(folder)
        self.cli.env.update(
            RAY_USAGE_STATS_ENABLED="0",
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
            RAY_TMPDIR=scratch,
            HOME=scratch,
            TMPDIR=scratch,
            PATH=f"{folder / 'bin'}:{os.environ['PATH']}",
        )
        if not importlib.util.find_spec("ray"):
            site = self.cli.env["PYTHONPATH"] = str(folder / "site")
            subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--target", site, "ray[client]"], check=True)
        script = 'ip link set lo up && exec "$@"'
        nodes = [sys.executable, Path(__file__).with_name("two_nodes.py")]
        command = ["unshare", "--map-root-user", "--net", "sh", "-c", script, "sh", *nodes]
        self.process = subprocess.Popen(command, env=self.cli.env, stdin=-1, stdout=-1, text=True)

    def connect(self):
        self.address, raylet = self.await_line("ready")[1:]
        self.second = int(raylet)

    def await_line(self, word):
        return next(line.split() for line in self.process.stdout if line.startswith(word))

    def run(self, out, *flags, before=(), program=None, address=None):
        enter = ("nsenter", f"--target={self.process.pid}", "--user", "--net", "--preserve-credentials", *before)
        words = ("run", "--ray", address or self.address, "--out", out, *flags)
        return running(self.cli, *words, before=enter, program=program)

    def finish(self, *words, code=0, **options):
        with self.run(*words, **options) as campaign:
            assert campaign.wait(1200) == code, campaign.said()
        return campaign.said()

    def shards(self, below=None):
        """The processes of exportfuzz on the cluster, or on the node of one raylet."""
        found, level = [], [below or self.process.pid]
        while level := generation(self.cli, level):
            found += level
        return [pid for pid in found if os.path.realpath(f"/proc/{pid}/exe").endswith("/exportfuzz")]

    def kill_second_node(self):
        print(file=self.process.stdin, flush=True)
        self.await_line("killed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        cluster = Cluster(tmp_path_factory.mktemp("cluster"), scratch)
        try:
            cluster.connect()
            yield cluster
        finally:
            cluster.process.communicate()
        wait_until(lambda: not processes(cluster.cli), seconds=120)


def test_a_count_of_programs_is_shared_out_and_known_lists_travel(cluster, copy, cli):
    cli("known", "add", *copy("a"), "--known", "list")
    # A shard rechecks one known fault for each 25 programs, and those that we ship take their turns too.
    flags = ("--pipelines", "functionalize", "--programs", 3001, "--seed", 1, "--known", cli.folder / "list")
    cluster.finish("counted", *flags, address="ray://127.0.0.1:10001")
    summary = cluster.cli.summary("counted")
    assert summary["programs"] == 3001
    assert {finding["folder"].name for finding in cli.findings("a")} <= set(summary["rechecked"]["present"])


def test_a_shard_settles_what_is_pending_and_the_gate_has_one_outcome(cluster):
    cli, brief = cluster.cli, (*QUICK, "--programs", 2, "--seed", 1, "--jobs", 2)
    for out, gate, code, ending in [
        ("old", ("--baseline", sys.executable), 0, "old"),
        ("new", ("--fail-on", "new"), 1, "finding"),
    ]:
        cli.leave_unexamined("left", "v = unfold(x, 0, 2, 4)\nneg_(v)\nreturn x\n", "functionalize", out=out)
        cluster.finish(out, *brief, *gate, code=code)
        differences = cli.summary(out)["record"]["differences"]
        assert differences["seen"] == differences[ending] == 1
        assert not list(cli.folder.glob(f"{out}/unexamined/*"))


def test_a_users_pipeline_travels_to_the_nodes(cluster):
    (cluster.cli.folder / "mine.py").write_text("def build(program):\n    return program.module()\n")
    cluster.finish("own", "--pipelines", "mine.py", "--programs", 4, "--no-sweep", "--seed", 1, "--jobs", 1)
    assert cluster.cli.summary("own")["pipelines"]["mine"]["checked"] > 0


def test_nodes_need_no_file_of_the_machine_that_runs_the_campaign(cluster):
    """The program and its folder are on a file system that only it has mounted."""
    folder, real = cluster.cli.folder, (cluster.cli.root / "src/cli/exportfuzz").resolve()
    (folder / "private").mkdir()
    script = f"""mount -t tmpfs tmpfs private && cp {real} private/ && ln -s {real}.runfiles private/ && "$@"
        code=$?; cp -R private/out seen; exit $code"""
    private = {"before": ("unshare", "--mount", "sh", "-c", script, "sh"), "program": folder / "private/exportfuzz"}
    assert "nor an exportfuzz on its PATH" in cluster.finish("private/out", *QUICK, code=3, **private)

    shutil.rmtree(folder / "seen")
    (folder / "bin").mkdir()
    (folder / "bin/exportfuzz").symlink_to(real)
    cluster.finish("private/out", *QUICK, "--programs", 50, "--seed", 1, "--jobs", 1, **private)
    assert cluster.cli.summary("seen")["programs"] == 50


def test_cuda_asks_ray_for_a_gpu_and_a_shard_s_error_is_passed_on(cluster):
    """Only the second node claims a GPU, and the pinned PyTorch can use none."""
    with cluster.run("cuda", "--pipelines", "export", "--device", "cuda") as campaign:
        shard = wait_until(lambda: cluster.shards(cluster.second))[0]
        assert b"CUDA_VISIBLE_DEVICES=0" in Path(f"/proc/{shard}/environ").read_bytes().split(b"\0")
        assert campaign.wait(600) == 2
    assert "on the node" in campaign.said()


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_no_shard_outlives_its_campaign(cluster, number, code):
    with cluster.run("ended", *QUICK, "--time", "1h") as campaign:
        wait_until(cluster.shards)
        campaign.send_signal(number)
        assert campaign.wait(60) == code
    wait_until(lambda: not cluster.shards(), seconds=120)


def test_a_wrong_address_is_an_error(cluster):
    assert "Ray at 127.0.0.1:9: " in cluster.finish("nowhere", address="127.0.0.1:9", code=3)


def test_rounds_follow_one_another_until_the_time_is_up(cluster):
    with cluster.run("timed", *QUICK, "--time", "1h", "--round", 1, "--jobs", 1):
        witness = Witness(cluster.cli.folder / "timed")
        first = wait_until(witness.counted)
        wait_until(lambda: witness.counted() > first)
    cluster.finish("timed", *QUICK, "--time", 20, "--jobs", 1)


def test_a_node_dies_and_what_earlier_rounds_found_is_there_once(cluster):
    cli = cluster.cli
    witness = Witness(cli.folder / "all")
    with cluster.run("all", *QUICK, "--programs", 6000, "--seed", 1, "--jobs", 5) as campaign:
        wait_until(lambda: witness.counted() and cli.findings("all") and cluster.shards(cluster.second))
        cluster.kill_second_node()
        witness.check()
        before = len(witness.hits), witness.programs
        assert campaign.wait(1200) == 0, campaign.said()
    witness.check(campaign.said())
    assert before[1] < witness.programs == 6000
    assert "lost" not in campaign.said(), "Ray should have run the task again"
    titles = [finding["title"] for finding in cli.findings("all")]
    assert len(set(titles)) == len(titles) == campaign.said().count("found: ")
    cli("merge", "all", "--out", "regrouped")
    assert len(cli.findings("regrouped")) == len(titles)
    print(f"findings and programs: {before} at the kill, {len(titles), witness.programs} at the end")

    # The node that is left is sent those findings, and sends a corpus back.
    cluster.finish("all", "--pipelines", "functionalize,export", "--no-known", "--programs", 6)
    witness.check()
    assert set(cli.summary("all")["rechecked"]["present"]) & set(cli.summary("all")["findings"]["remaining"])
    assert cli.summary("all")["corpus"] > 0
