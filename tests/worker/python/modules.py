"""Small modules to check, and ways to read what the worker saw."""

STATEFUL = ["functionalize", "export", "strict", "saveload", "reexport", "unflatten", "functional", "decomposed"]
FLAT = ["relax", "relax-fused", "relax-raw", "relax-fx"]


def module(*forward, args="x", inputs="(torch.arange(3.0),)", inputs2=None, init=(), top=""):
    lines = ["import torch", top, "class M(torch.nn.Module):", "    def __init__(self):", "        super().__init__()"]
    lines += [f"        {line}" for line in init]
    lines += [f"    def forward(self, {args}):", *(f"        {line}" for line in forward)]
    lines += ["def inputs():", f"    return {inputs}"]
    if inputs2:
        lines += ["def inputs2():", f"    return {inputs2}"]
    return "\n".join(lines) + "\n"


def line_of(source, text):
    return next(number for number, line in enumerate(source.splitlines(), 1) if text in line)


def values(calls, part="outputs"):
    return [[leaf["values"] for leaf in call[part]] for call in calls]


def contents(calls, part="outputs"):
    return [{leaf["name"]: (leaf["dtype"], leaf["shape"], leaf["values"]) for leaf in call[part]} for call in calls]


ACCUMULATOR = module(
    "self.total.add_(x)",
    "x.mul_(2)",
    'return {"b": (x + self.weight,), "a": [self.total + self.offset]}',
    init=[
        'self.register_buffer("total", torch.zeros(6)[::2])',
        "self.weight = torch.nn.Parameter(torch.ones(3))",
        "self.offset = torch.ones(3)",
    ],
    inputs2="(torch.full((3,), 5.0),)",
)

TO_THEN_MUTATE = module("z = x + 1", 'y = z.to("cpu")', "z.add_(1)", "return y")

# Wrong under any tracer, whatever its version: it behaves differently while it is traced.
TWO_FACED = module(
    "tracing = torch.compiler.is_compiling() or type(x) is not torch.Tensor or torch._is_functional_tensor(x)",
    "return x + (2 if tracing else 1)",
)

WRAPPER = """
class Sub(torch.Tensor):
    def __new__(cls, inner):
        return torch.Tensor._make_wrapper_subclass(cls, inner.shape, dtype=inner.dtype)
    def __init__(self, inner):
        self.inner = inner
    def __tensor_flatten__(self):
        return ["inner"], None
    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        return Sub(func(args[0].inner, *args[1:], **(kwargs or {})))
"""
