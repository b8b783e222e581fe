"""The TVM side of a repro."""

_RUN = """
def run_on_tvm(module, args):
    import tvm

    device, executable = tvm.cpu(), tvm.compile(module, "llvm")  # unless cuda
    device = tvm.cuda()  # if cuda
    target = tvm.target.Target(tvm.target.Target.from_device(device), host="llvm")  # if cuda
    executable = tvm.compile(module, target, relax_pipeline=tvm.relax.get_default_pipeline(target))  # if cuda
    arrays = [tvm.runtime.empty(tuple(t.shape), str(t.dtype).removeprefix("torch.")) for t in args]
    for array, t in zip(arrays, args):
        torch.from_dlpack(array).copy_(plain(t).cpu())

    def leaves(value):
        if isinstance(value, tvm.runtime.Tensor):
            return [torch.from_dlpack(value.copyto(tvm.cpu()))]
        return [leaf for item in value for leaf in leaves(item)] if hasattr(value, "__len__") else [value]

    return leaves(tvm.relax.VirtualMachine(executable, device)["main"](*[a.copyto(device) for a in arrays]))
"""

FROM_FX = f"""{_RUN}

def build():
    from tvm.relax.frontend.torch import from_fx

    traced = torch.fx.symbolic_trace(M())
    (output,) = traced.graph.find_nodes(op="output")
    if not isinstance(output.args[0], torch.fx.Node):
        output.args = (tuple(torch.utils._pytree.tree_leaves(output.args[0])),)

    def run(*args):
        input_info = [(list(t.shape), str(t.dtype).removeprefix("torch.")) for t in args]
        return run_on_tvm(from_fx(traced, input_info), args)

    return run
"""


def from_exported_program(program: str) -> str:
    """`program` is the expression to import, in terms of the exported `program`."""
    lowering = "" if program == "program" else f"\n    program = {program}"
    return f"""{_RUN}

def build():
    from tvm.relax.frontend.torch import from_exported_program

    program = torch.export.export(M(), inputs(), dynamic_shapes=dynamic_shapes, strict=False){lowering}
    # TVM folds constants on the CPU.  # unless cpu
    for table in (program.state_dict, program.constants):  # unless cpu
        table.update({{name: t.detach().cpu() for name, t in table.items()}})  # unless cpu
    module = from_exported_program(program, run_ep_decomposition=False)
    count = len(program.graph_signature.user_outputs)  # Some versions of TVM put mutated tensors first.
    return lambda *args: run_on_tvm(module, args)[-count:]
"""
