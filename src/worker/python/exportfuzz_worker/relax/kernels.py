"""Compiles for the CPU cheaply, and no kernel twice.

After Relax's own pipeline, a kernel that is structurally equal to an earlier one becomes a call of that one's machine
code. The rest are compiled without optimization, and without the checks of their arguments.
"""

import itertools
from typing import Any

_compiled: dict[int, tuple[Any, str]] = {}  # By structural hash: the kernel, and the global name of its code.
_serial = itertools.count()


def start_machine(module: Any, mistyped: bool) -> Any:
    """Stands for `VirtualMachine(tvm.compile(module, "llvm"), tvm.cpu())`.

    A `mistyped` module keeps its checks, since a wrong shape could become a wild write.
    """
    import tvm
    import tvm_ffi

    fresh: list[tuple[str, int, Any]] = []

    def link_old_kernels(lowered: Any) -> Any:
        for name, function in lowered.functions_items():
            if isinstance(function, tvm.relax.Function | tvm.relax.ExternFunc):
                continue
            kernel = function.without_attr("global_symbol")
            key = tvm_ffi.structural_hash(kernel)
            if key in _compiled and tvm_ffi.structural_equal(_compiled[key][0], kernel):
                lowered[name] = tvm.relax.ExternFunc(_compiled[key][1])
            else:
                fresh.append((function.attrs["global_symbol"], key, kernel))
        return lowered

    default = tvm.relax.get_pipeline("default")
    with tvm.transform.PassContext(config={"tirx.disable_assert": not mistyped}):
        executable = tvm.compile(
            module,
            tvm.target.Target({"kind": "llvm", "opt-level": 0, "jit": "mcjit"}),
            relax_pipeline=default if mistyped else lambda mod: link_old_kernels(default(mod)),
        )
    machine = tvm.relax.VirtualMachine(executable, tvm.cpu(0))
    for symbol, key, kernel in fresh:
        name = f"exportfuzz.kernel{next(_serial)}"
        tvm_ffi.register_global_func(name, executable.mod.get_function(symbol, query_imports=True))
        _compiled[key] = (kernel, name)
    return machine
