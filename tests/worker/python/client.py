"""Starts a real worker and talks to it as the C++ side does."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).absolute().parents[3]


class Worker:
    def __init__(self, pipelines, device="cpu", sim_library=None, env=None, files=()):
        self.socket, theirs = socket.socketpair()
        self.socket.settimeout(240)
        command = [os.environ.get("XF_PYTHON", sys.executable), str(ROOT / "src/worker/python/main.py")]
        command += ["--fd", str(theirs.fileno()), "--device", device, "--pipelines", ",".join(pipelines)]
        command += [f"--pipeline-file={file}" for file in files]
        if sim_library:
            command += ["--sim-library", str(sim_library)]
        env = {**os.environ, "OMP_NUM_THREADS": "1", "TVM_NUM_THREADS": "1", **(env or {})}
        with theirs:
            self.process = subprocess.Popen(command, pass_fds=[theirs.fileno()], env=env)
        self._lines = self.socket.makefile("rb")
        self.hello = self.read()
        if self.hello["event"] == "hello":
            self.await_child()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._lines.close()
        self.socket.close()
        return self.process.wait(timeout=30)

    def send(self, **request):
        self.socket.sendall(json.dumps(request).encode() + b"\n")

    def read(self):
        while (line := self._lines.readline()) == b"\n":
            pass
        return json.loads(line)

    def await_child(self):
        ready = self.read()
        assert ready["event"] == "ready", ready
        self.pid = ready["pid"]

    def ask(self, **request):
        """The events of the reply, up to `done`, or up to `died` if the child ends."""
        self.send(**request)
        events = [self.read()]
        while events[-1]["event"] not in ("done", "died") or events[-1].get("restart"):
            events.append(self.read())
        if events[-1]["event"] == "died":
            self.await_child()
        return events

    def check(self, source, pipelines=(), explain=False, file="program.py", **more):
        """The results by pipeline, beside the `eager` or the `invalid` event, and the `stages` in order."""
        events = self.ask(command="check", source=source, file=file, pipelines=list(pipelines), explain=explain, **more)
        broken = [event["reason"] for event in events if event["event"] == "broken"]
        assert not broken, broken[0]
        assert events[-1] == {"event": "done"}, events[-2:]
        found = {event["pipeline"]: event for event in events if event["event"] == "result"}
        found |= {event["event"]: event for event in events if event["event"] in ("eager", "invalid")}
        return found | {"stages": [event["name"] for event in events if event["event"] == "stage"]}

    def repro(self, source, pipeline, kind="value", detail="", form="full"):
        reply = self.ask(command="repro", source=source, pipeline=pipeline, kind=kind, detail=detail, form=form)[0]
        assert reply["event"] == "repro", reply
        return reply["answer"]["text"]

    def script(self, path, text):
        path.write_text(text)
        return self.ask(command="script", path=str(path))[0]
