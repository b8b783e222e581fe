"""Entry point of the worker. docs/architecture.md describes what it says and hears."""

import json
import os
import sys

if __name__ == "__main__":
    # Python leaves the script's folder off the path under -I and -P.
    sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
    if sys.argv[1:2] == ["--declare"]:
        # What a user's file prints as it loads must not be taken for the answer.
        with open(os.dup(1), "w") as answer:
            os.dup2(2, 1)
            from exportfuzz_worker.pipelines.common import registry

            print(json.dumps(registry.declare(next(iter(sys.argv[2:]), None))), file=answer)
        # The file may have started threads that never end.
        os._exit(0)
    else:
        from exportfuzz_worker.runtime import supervisor

        supervisor.main()
