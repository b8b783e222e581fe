"""Edits the source of the real PyTorch and TVM as it is imported, to bring in the regressions that XF_REGRESS names."""

import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader

# Each is a module, a piece of its text and what replaces that. With no piece, the new text goes at the end.
REGRESSIONS = {
    # The two halves of PyTorch's pull request 153551.
    "method_lookups": (
        "torch._dynamo.variables.torch_function",
        "and not inspect.ismethoddescriptor(getattr(torch.Tensor, name))",
        "",
    ),
    "make_subclass": ("torch._dynamo.polyfills.tensor", "with torch._C.DisableTorchFunctionSubclass():", "if True:"),
    "quadratic_dynamo": (
        "torch._dynamo.output_graph",
        None,
        """
def create_node(self, *args, original=SubgraphTracer.create_node, **kwargs):
    for node in self.graph.nodes:
        node.is_impure()
    return original(self, *args, **kwargs)
SubgraphTracer.create_node = create_node
""",
    ),
    # Thirty times the time, with no more Python calls, as if the fault were in C++.
    "slow_import": (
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
    ),
    "failing_load": (
        "torch.export",
        None,
        """
def load(file):
    raise ValueError("no archive <b>here</b>")
""",
    ),
    # Only on the chain of `to` at 100 statements, which leaves the warm-up alone.
    "crashing_export": (
        "torch.export",
        None,
        """
def export(module, *args, original=export, **kwargs):
    if module.forward.__code__.co_names == ("to", "torch", "float64", "int32", "float32", "clone"):
        if len(list(module.forward.__code__.co_lines())) > 100:
            os.kill(os.getpid(), 9)
    return original(module, *args, **kwargs)
""",
    ),
}


class EditingLoader(SourceFileLoader):
    def get_code(self, name):
        source = self.get_source(name)
        for module, old, new in CHOSEN:
            if module != name:
                continue
            if old is not None and source.count(old) != 1:
                # An exception could be swallowed, and a test would go on against a sound target.
                print(f"XF_REGRESS: {name} does not have `{old}` once", file=sys.stderr, flush=True)
                os._exit(2)
            source = source + new if old is None else source.replace(old, new)
        return self.source_to_code(source, self.path)


class Finder:
    @staticmethod
    def find_spec(name, path, target=None):
        if not any(module == name for module, _, _ in CHOSEN):
            return None
        spec = PathFinder.find_spec(name, path, target)
        spec.loader = EditingLoader(name, spec.origin)
        return spec


CHOSEN = [REGRESSIONS[name] for name in os.environ.get("XF_REGRESS", "").split(",") if name]
sys.meta_path.insert(0, Finder)
