"""Start-up, and the life and death of the two processes."""

import os
import signal

import pytest
from client import Worker
from modules import ACCUMULATOR, module


def test_hello(worker):
    hello = worker.hello
    assert (hello["protocol"], hello["devices"]["cpu"]) == (1, None)
    assert os.path.isfile(hello["libtorch"])
    assert hello["pipelines"]["export"] == {"unavailable": None, "missing_packages": [], "broken": False}
    assert "no pipeline" in hello["pipelines"]["no-such-thing"]["unavailable"]


def test_a_crash_costs_one_child(worker):
    before = worker.pid
    events = worker.ask(command="check", source=module("os.abort()", top="import os"), file="m.py", pipelines=[])
    assert events[-2:] == [{"event": "stage", "name": "eager"}, {"event": "died", "signal": signal.SIGABRT, "exit": 0}]
    assert worker.pid != before
    assert "calls" in worker.check(ACCUMULATOR, ["export"])["export"]


def test_an_interrupt_is_ignored_and_a_kill_is_reported(worker):
    os.kill(worker.pid, signal.SIGINT)
    worker.process.send_signal(signal.SIGINT)
    assert "eager" in worker.check(ACCUMULATOR)
    os.kill(worker.pid, signal.SIGKILL)
    assert worker.read() == {"event": "died", "signal": signal.SIGKILL, "exit": 0}
    worker.await_child()


@pytest.mark.parametrize("request_", [{"command": "dance"}, {"command": "check"}])
def test_a_bad_request_is_not_the_targets_fault(worker, request_):
    assert [event["event"] for event in worker.ask(**request_)][-2:] == ["broken", "done"]


def test_a_script_reports_its_exit_and_output_and_ends_the_child(worker, tmp_path):
    (path := tmp_path / "script.py").write_text("print(__name__)\nraise SystemExit(7)")
    assert worker.ask(command="script", path=str(path)) == [
        {"event": "script", "exit": 7, "output": "__main__\n"},
        {"event": "done", "restart": True},
        {"event": "died", "signal": 0, "exit": 0},
    ]


def hiding(package, folder):
    (folder / f"{package}.py").write_text(f"raise ModuleNotFoundError('hidden', name='{package}')")
    return {"PYTHONPATH": str(folder)}


def test_without_pytorch_the_worker_is_broken(tmp_path):
    with Worker(["export"], env=hiding("torch", tmp_path)) as worker:
        assert worker.hello["event"] == "broken"
        assert "hidden" in worker.hello["reason"]


def test_without_tvm_the_rest_works_and_hanging_up_ends_a_stuck_child(tmp_path):
    with Worker(["relax"], env=hiding("tvm", tmp_path)) as worker:
        assert worker.hello["pipelines"]["relax"]["missing_packages"] == ["apache-tvm"]
        reply = worker.check(ACCUMULATOR, ["relax", "functionalize"])
        assert reply["relax"]["skipped"] == "apache-tvm is not installed"
        assert "calls" in reply["functionalize"]

        worker.send(command="check", source="while True: pass", file="m.py", pipelines=[])
        assert worker.read() == {"event": "stage", "name": "load"}
        assert worker.close() == 0
        assert not os.path.exists(f"/proc/{worker.pid}")


def test_an_old_tvm_is_skipped_and_says_so(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import torch, tvm\ntvm.__version__ = '0.9.dev0'\n")
    with Worker(["relax"], env={"PYTHONPATH": str(tmp_path)}) as worker:
        reply = worker.check(ACCUMULATOR, ["export", "relax"])
    assert reply["relax"]["skipped"].startswith("TVM 0.9.dev0 is too old: exportfuzz needs 0.25 or later")
    assert "calls" in reply["export"]
