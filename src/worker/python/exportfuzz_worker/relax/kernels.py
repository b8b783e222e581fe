"""Compiles for the CPU cheaply, and no kernel twice.

After Relax's own pipeline, each kernel becomes a call of machine code that is registered under a global name. One that
is structurally equal to an earlier one calls that one's code. The rest are compiled without optimization, and without
the checks of their arguments.
"""

import itertools
import re
import tempfile
from pathlib import Path
from typing import Any

# By structural hash and whether it has its checks, this holds a kernel and the global name of its code.
_compiled: dict[tuple[int, bool], tuple[Any, str]] = {}
_serial = itertools.count()
_DEBUG_INFO = re.compile(r"^ +#dbg_.*\n|,? !dbg !\d+", re.MULTILINE)
_OWN_FUNCTIONS = re.compile(r'^(attributes #\d+ = \{)(?: noinline)?(?= "target-cpu")', re.MULTILINE)


def _unoptimized(library: Any) -> Any:
    """TVM's JIT optimizes machine code at any `opt-level`, except in functions that are marked `optnone`."""
    import tvm_ffi

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "kernels.ll")
        file.write_text(_OWN_FUNCTIONS.sub(r"\1 noinline optnone", _DEBUG_INFO.sub("", library.inspect_source("ll"))))
        return tvm_ffi.load_module(str(file))


def start_machine(module: Any, misshapen: bool) -> Any:
    """Stands for `VirtualMachine(tvm.compile(module, "llvm"), tvm.cpu())`.

    A `misshapen` module keeps its checks, since a wrong shape could become a wild write.
    """
    import tvm
    import tvm_ffi

    target = tvm.target.Target({"kind": "llvm", "opt-level": 0, "jit": "mcjit"})

    def link_kernels(lowered: Any) -> Any:
        fresh = {}
        for name, function in lowered.functions_items():
            if isinstance(function, tvm.relax.Function | tvm.relax.ExternFunc):
                continue
            kernel = function.without_attr("global_symbol")
            key = tvm_ffi.structural_hash(kernel), misshapen
            if key in _compiled and tvm_ffi.structural_equal(_compiled[key][0], kernel):
                symbol = _compiled[key][1]
            else:
                fresh[symbol := f"exportfuzz_kernel{next(_serial)}"] = key, kernel
            lowered[name] = tvm.relax.ExternFunc(symbol)
        if fresh:
            kernels = {symbol: kernel.with_attr("global_symbol", symbol) for symbol, (_, kernel) in fresh.items()}
            library = _unoptimized(tvm.tirx.build(tvm.IRModule(kernels), target))
            for symbol, (key, kernel) in fresh.items():
                tvm_ffi.register_global_func(symbol, library.get_function(symbol))
                _compiled[key] = kernel, symbol
        return lowered

    default = tvm.relax.get_pipeline("default")
    with tvm.transform.PassContext(config={"tirx.disable_assert": not misshapen}):
        executable = tvm.compile(module, target, relax_pipeline=lambda lowering: link_kernels(default(lowering)))
    return tvm.relax.VirtualMachine(executable, tvm.cpu(0))
