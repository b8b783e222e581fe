"""The child process: answers requests until the socket ends or the process can no longer be trusted."""

import json
import os

from ..check import check
from ..check.errors import Mistake
from ..devices import cuda_needs, devices
from ..feedback import changes
from ..pipelines.common import registry
from ..repro.request import write
from ..repro.writer import Finding
from . import disk, script, startup
from .channel import Channel, Json, Send
from .options import Options


def _answer(request: Json, options: Options, send: Send) -> bool:
    """Returns whether this process has to be replaced."""
    match request["command"]:
        case "check":
            check.check(request, options, send)
            devices.release_memory()
            return devices.cuda_is_poisoned()
        case "measure":
            from .. import measure  # Only benchmarks pay for its imports.

            measure.run(request, options.device, send)
            return False
        case "repro":
            pipeline = registry.find(request["pipeline"])
            finding = Finding(request["source"], pipeline, request["kind"], request["detail"])
            send("repro", answer={"text": write(finding, options, request["form"] == "brief")})
            return False
        case "fingerprint":
            send("fingerprint", answer={"hash": startup.fingerprint(request["pipeline"])})
            return False
        case "sources":
            send("sources", answer=changes.sources(map(registry.find, options.pipelines)))
            return False
        case "functions":
            ours = changes.sources(map(registry.find, options.pipelines))
            focus = request.get("focus")
            functions = changes.named(focus, ours) if focus else changes.since(json.loads(request["older"]), ours)
            send("functions", answer={"functions": json.dumps(functions)})
            return False
        case "cuda":
            send("cuda", answer={"needs": json.dumps(cuda_needs.report())})
            return False
        case "script":
            send("script", **script.run(request["path"]))
            # On a GPU, a new process costs a new context.
            return options.device != "cuda" or devices.cuda_is_poisoned()
        case "environment":
            from torch.utils import collect_env

            send("environment", answer={"text": collect_env.get_pretty_env_info()})
            return False
        case unknown:
            raise ValueError(f"unknown command {unknown!r}")


def serve(channel: Channel, options: Options) -> None:
    channel.send("ready", pid=os.getpid())
    for line in channel.lines():
        try:
            request = json.loads(line)
            channel.tag = {"id": request["id"]} if "id" in request else {}
            if channel.tag:
                channel.send("accepted")
            restart = _answer(request, options, channel.send)
        except Mistake as mistake:
            channel.send("broken", mistake=str(mistake))
            restart = False
        except Exception as error:
            channel.send("broken", **disk.breakdown(error))
            restart = devices.cuda_is_poisoned()
        if restart:
            channel.send("done", restart=True)
            return
        channel.send("done")
