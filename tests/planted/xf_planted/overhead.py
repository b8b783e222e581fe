"""Regressions of tracing overhead, and failures, for the benchmarks to catch."""

from .hooks import rewrite

# These are the two halves of PyTorch's pull request 153551.
rewrite(
    "method_lookups",
    "torch._dynamo.variables.torch_function",
    "and not inspect.ismethoddescriptor(getattr(torch.Tensor, name))",
    "",
)
rewrite("make_subclass", "torch._dynamo.polyfills.tensor", "with torch._C.DisableTorchFunctionSubclass():", "if True:")
rewrite(
    "quadratic_dynamo",
    "torch._dynamo.output_graph",
    None,
    """
def create_node(self, *args, original=SubgraphTracer.create_node, **kwargs):
    for node in self.graph.nodes:
        node.is_impure()
    return original(self, *args, **kwargs)
SubgraphTracer.create_node = create_node
""",
)
# It takes thirty times the time with no more Python calls, as if the fault were in C++.
rewrite(
    "slow_import",
    "tvm.relax.frontend.torch.exported_program_translator",
    None,
    """
def from_exported_program(*args, original=from_exported_program, **kwargs):
    from time import thread_time
    start = thread_time()
    module = original(*args, **kwargs)
    end = start + 30 * (thread_time() - start)
    while thread_time() < end:
        pass
    return module
""",
)
rewrite(
    "failing_load",
    "torch.export",
    None,
    """
def load(file):
    raise ValueError("no archive <b>here</b>")
""",
)
# It strikes only the chain of `to` at 100 statements, which leaves the warm-up alone.
rewrite(
    "crashing_export",
    "torch.export",
    None,
    """
def export(module, *args, original=export, **kwargs):
    if module.forward.__code__.co_names == ("to", "torch", "float64", "int32", "float32", "clone"):
        if len(list(module.forward.__code__.co_lines())) > 100:
            os.kill(os.getpid(), 9)
    return original(module, *args, **kwargs)
""",
)
