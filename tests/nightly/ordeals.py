"""Kills a campaign, or fills its disk, at random moments. Moments are in CPU time, so a busy machine has the same."""

import contextlib
import os
import random
import re
import signal
import subprocess
from pathlib import Path

import pytest
from watch import Witness, cpu_seconds, generation, processes, running, wait_until

PAGE = 4096


def _await_moment(cli, campaign, folder, chance, longest):
    """Half of the time it comes early if a finding is being written, which chance alone would seldom hit."""
    moment = cpu_seconds(cli) + chance.uniform(0, longest)
    eager = chance.random() < 0.5

    def has_come():
        assert campaign.poll() is None, campaign.said()
        with contextlib.suppress(OSError):
            if eager and any(folder.glob(".exportfuzz-run/draft-*")):
                return True
        return cpu_seconds(cli) >= moment

    wait_until(has_come)


def _await_finding(campaign, folder):
    """How soon one comes depends on the machine, and an ordeal with none would have nothing to lose."""
    wait_until(lambda: campaign.poll() is not None or any(folder.glob("findings/*")))


def _resume(cli, run, witness, enter=()):
    before = witness.programs
    with running(cli, *run, "--programs", 10, before=enter) as campaign:
        assert campaign.wait(1200) == 0, campaign.said()
    witness.check()
    assert witness.programs == before + 10
    assert witness.hits
    assert not witness.leftovers()
    assert not processes(cli)


def kills(cli, run, count, longest, seed):
    """Every other kill is of the campaign. The rest are of a job, a worker or its fork, which it must survive."""
    chance = random.Random(seed)
    witness = Witness(cli.folder / "exportfuzz-out")
    for left in reversed(range(count // 2)):
        with running(cli, *run, "--time", "1h") as campaign:
            if not left:
                _await_finding(campaign, witness.folder)
            _await_moment(cli, campaign, witness.folder, chance, longest)
            victims = wait_until(lambda: sorted(set(processes(cli)) - {campaign.pid}))
            with contextlib.suppress(ProcessLookupError):
                os.kill(chance.choice(victims), signal.SIGKILL)
            wait_until(lambda: campaign.poll() is not None or generation(cli, [campaign.pid]))
            _await_moment(cli, campaign, witness.folder, chance, longest)
        assert campaign.returncode == -signal.SIGKILL, campaign.said()
        wait_until(lambda: not processes(cli), seconds=60)
        witness.check(campaign.said())
    _resume(cli, run, witness)
    print(f"{count} kills: {len(witness.hits)} findings, {witness.programs} programs")


@contextlib.contextmanager
def small_disk(cli, megabytes):
    """A tmpfs that only its holder has mounted, and that goes with it. Gives a way to see it, and a way in."""
    place = cli.folder / "disk"
    place.mkdir()
    script = f'mount -t tmpfs -o size={megabytes}m tmpfs "$0" && echo mounted && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, place]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=cli.folder) as holder:
        if not holder.stdout.readline():
            pytest.skip("this machine allows no mount namespace")
        enter = "nsenter", f"--target={holder.pid}", "--user", "--mount", "--wd", "--preserve-credentials"
        yield Path(f"/proc/{holder.pid}/root{place}"), enter


def _fill(filler, spare_pages):
    room = os.statvfs(filler.parent)
    with contextlib.suppress(OSError), filler.open("ab", buffering=0) as file:
        file.write(b"x" * max(0, room.f_bavail * room.f_bsize - spare_pages * PAGE))


def full_disks(cli, run, count, longest, seed):
    chance = random.Random(seed)
    with small_disk(cli, 16) as (disk, enter):
        witness = Witness(disk / "out")
        run = (*run, "--out", "disk/out")
        cli.env["TMPDIR"] = str(cli.folder / "disk")
        for left in reversed(range(count)):
            with running(cli, *run, "--time", "1h", before=enter) as campaign:
                if not left:
                    _await_finding(campaign, witness.folder)
                _await_moment(cli, campaign, witness.folder, chance, longest)
                # A few pages let a write get part of the way.
                _fill(disk / "filler", chance.randrange(8))
                spare_until = cpu_seconds(cli) + longest / 4
                while campaign.poll() is None:
                    if cpu_seconds(cli) > spare_until:
                        _fill(disk / "filler", 0)
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        campaign.wait(0.05)
            assert campaign.returncode == 3, campaign.said()
            assert re.search(r"^exportfuzz: .*/out.*: No space left on device$", campaign.said(), re.M), campaign.said()
            assert not processes(cli)
            witness.check(campaign.said())
            (disk / "filler").unlink()
        _resume(cli, run, witness, enter)
        print(f"{count} full disks: {len(witness.hits)} findings, {witness.programs} programs")
