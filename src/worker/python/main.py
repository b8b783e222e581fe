"""Entry point of the worker. docs/worker.md describes what it says and hears."""

import json
import os
import sys

if __name__ == "__main__":
    # Python leaves the script's folder off the path under -I and -P.
    sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
    if sys.argv[1:2] == ["--declare"]:
        from exportfuzz_worker import registry

        print(json.dumps(registry.declarations()))
    else:
        from exportfuzz_worker import supervisor

        supervisor.main()
