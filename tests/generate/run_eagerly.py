"""Calls printed programs in eager PyTorch. It shares no code with the worker, so it can witness against both.

Usage: run_eagerly.py IN OUT. IN is a JSON list of module sources, and OUT gets one JSON line for each.
"""

import json
import sys
import warnings
from typing import Any

import torch


def observe(name: str, tensor: torch.Tensor, storages: dict[int, int]) -> dict[str, Any]:
    tensor = vars(tensor).get("inner", tensor)  # A wrapper subclass has no storage of its own.
    with torch._C.DisableTorchFunctionSubclass():
        storage = storages.setdefault(tensor.untyped_storage()._cdata, len(storages))
        values = tensor.detach().resolve_conj().resolve_neg()
        values = torch.view_as_real(values) if values.is_complex() else values
        return {
            "name": name,
            "dtype": str(tensor.dtype).removeprefix("torch."),
            "shape": list(tensor.shape),
            # JSON has no infinity and no NaN.
            "values": [v.hex() if isinstance(v, float) else int(v) for v in values.flatten().tolist()],
            "storage": storage if tensor.numel() else -1,
        }


def call(module: torch.nn.Module, inputs: Any, seed: int) -> dict[str, Any]:
    args, kwargs = inputs if inputs and isinstance(inputs[0], tuple) else (inputs, {})
    torch.default_generator.manual_seed(seed)
    outputs = torch.utils._pytree.tree_leaves(module(*args, **kwargs))
    state = [
        (f"input {name}{torch.utils._pytree.keystr(path)}", leaf)
        for name, value in [*enumerate(args), *kwargs.items()]
        for path, leaf in torch.utils._pytree.tree_leaves_with_path(value)
        if torch.is_tensor(leaf)
    ]
    named = [*module.named_buffers(remove_duplicate=False), *module.named_parameters(remove_duplicate=False)]
    # A shared submodule's state is listed again under its second parent.
    state += [(name, tensor) for name, tensor in named if not name.startswith("parent")]
    storages: dict[int, int] = {}
    return {
        "outputs": [observe(f"output {i}", tensor, storages) for i, tensor in enumerate(outputs)],
        "state": [observe(name, tensor, storages) for name, tensor in state],
    }


def run(source: str) -> dict[str, Any]:
    scope: dict[str, Any] = {"__name__": "program"}
    try:
        exec(source, scope)
        module = scope["M"]()
        makers = scope["inputs"], scope.get("inputs2", scope["inputs"])
        return {"calls": [call(module, makers[i % 2](), 3 + i % 2) for i in range(scope.get("CALL_COUNT", 2))]}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.compiler.set_stance("force_eager")
    with open(sys.argv[1]) as sources, open(sys.argv[2], "w") as results:
        for text in json.load(sources):
            print(json.dumps(run(text)), file=results, flush=True)
