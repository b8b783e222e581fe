"""Plants the faults that XF_PLANT names in any interpreter that has this folder on its PYTHONPATH."""

import os
import sys

if os.environ.get("XF_PLANT"):
    import xf_planted

    try:
        xf_planted.plant(os.environ["XF_PLANT"].split(","))
    except ValueError as error:
        # Python only warns of an exception here, and a test would go on against a sound target.
        print(f"XF_PLANT: {error}", file=sys.stderr, flush=True)
        os._exit(2)
