"""The ordeals at full length, with traced pipelines."""

import os
import signal

import ordeals
from conftest import NATIVE
from watch import Witness, generation, processes, running, wait_until

RUN = ("run", "--pipelines", "functionalize,export,portable,saveload", "--no-known", "--jobs", 1)


def test_thirty_kills(cli):
    ordeals.kills(cli, RUN, count=30, longest=12, seed=1)


def test_thirty_full_disks(cli):
    ordeals.full_disks(cli, NATIVE, count=30, longest=4, seed=1)


def test_a_disk_that_fills_under_traced_pipelines_is_no_finding(cli):
    ordeals.full_disks(cli, RUN, count=2, longest=24, seed=3)


def test_a_job_that_hangs_does_not_hold_up_the_end(cli):
    with running(cli, *NATIVE, "--time", 30, "--timeout", 2) as campaign:
        wait_until(Witness(cli.folder / "exportfuzz-out").counted)
        (job,) = generation(cli, [campaign.pid])
        os.kill(job, signal.SIGSTOP)
        assert campaign.wait(600) == 0
    assert "stopped answering" in campaign.said()
    assert not processes(cli)
