"""The refusal rules of PyTorch's and TVM's stages. tests/oracle/failures.json has real messages on both sides."""

from .pipeline import Refusal

_TRACING = "export strict reexport functionalize decompose compile onnx-export"
_FUNCTIONALIZING = "functionalize decompose compile onnx-export"
_FRONTEND = "tvm/relax/frontend/torch/"

# A size depends on data, or the program does not leave it dynamic.
SIZES = (
    Refusal(_TRACING, "torch/", r"\w+: Could not (guard on|extract specialized integer from) data-dependent"),
    # A stage after export has to leave dynamic what export did.
    Refusal("export strict compile", "torch/", r"(UserError|ConstraintViolationError): Constraints violated"),
    Refusal("export strict", "torch/", r"ValueError: Found the following conflicts between user-specified ranges"),
)

# An exported module checks its inputs, and export cannot record everything.
EXPORT = (
    Refusal("run", "torch/", r"AssertionError: Guard failed: ", True),
    Refusal("run", "torch/", r"RuntimeError: (Expected|Unexpected number of dimensions in) input at ", True),
    Refusal("run", "torch/", r"RuntimeError: Tensor (dtype|device) mismatch", True),
    Refusal("run", "torch/", r"ValueError: (Trying to flatten user inputs|Ran into a kwarg keyword mismatch)", True),
    Refusal("export strict", "torch/", r"RuntimeError: We found a fake tensor in the exported program constant's list"),
    Refusal("export strict", "torch/", r"RuntimeError: Found <class '\S+'> in output, which is not a known type"),
    Refusal("export strict", "torch/", r"ValueError: Unsupported input type "),
    Refusal(
        "export strict", "torch/", r"UserError: It looks like one of the (in|out)puts with type `.*` is not supported"
    ),
    Refusal("export", "", r"RuntimeError: Creating a new Tensor subclass \w+ but the raw Tensor object is already"),
)

# Dynamo also uses the type of a graph break where its own run of the program raises, although eager's did not.
GRAPH_BREAKS = (
    Refusal(
        "strict compile",
        "torch/_dynamo/",
        r"Unsupported: (?!Observed exception|Dynamo failed to run FX node|\S+ when (making fake tensor "
        r"call|running FX node|trying to get)|Failed running call_)",
    ),
)

FUNCTIONALIZATION = (
    Refusal(_FUNCTIONALIZING, "", r"RuntimeError: During torch.compile, encountered a mutation on a view chain"),
    Refusal(
        _FUNCTIONALIZING,
        "",
        r"RuntimeError: While executing \w+, functionalization encountered a tensor being mutated that "
        r"has internal overlap",
    ),
    Refusal(_FUNCTIONALIZING, "", r"RuntimeError: Attempted to resize a view tensor to a larger size"),
)

SET_ON_INPUT = (Refusal(_FUNCTIONALIZING, "torch/", r"AssertionError: Encountered a set_ on a graph input, but"),)

MUTATIONS_IN_EXPORT = (
    Refusal(_FUNCTIONALIZING, "torch/", r"RuntimeError: Constant \S+ is mutated in the forward method"),
    Refusal(_FUNCTIONALIZING, "torch/", r"RuntimeError: Found an input that received a metadata mutation"),
    Refusal(
        _FUNCTIONALIZING,
        "torch/",
        r"RuntimeError: Found a graph input that requires gradients, and received a mutation",
    ),
)

# TVM's importers lack these ops, dtypes and options.
IMPORTERS = (
    Refusal("tvm-import", _FRONTEND, r"AssertionError: Unsupported (function types|function target|module type) "),
    Refusal(
        "tvm-import",
        _FRONTEND,
        r"NotImplementedError: input_type (torch\.)?(complex|u?int|b?float)\w+ is not handled yet",
    ),
    Refusal(
        "tvm-import",
        _FRONTEND,
        r"ValueError: Unsupported (data type for model parameters|index type|input kind|output type)",
    ),
    Refusal("tvm-import", _FRONTEND, r"ValueError: Unsupported (transposed )?convolution dimensionality"),
    Refusal("tvm-import", _FRONTEND, r"TypeError: Unsupported type for shift/dim"),
    Refusal("tvm-import", _FRONTEND, r"AssertionError: as_strided with non-(zero storage_offset|contiguous stride)"),
    Refusal("tvm-import", _FRONTEND, r"ValueError: torch.tensor with value not a float or int"),
    Refusal("tvm-import", _FRONTEND, r"ValueError: scaled_dot_product_attention expects 2D or 4D inputs"),
    Refusal("tvm-import", _FRONTEND, r"AssertionError: Dropout is not supported"),
    Refusal(
        "tvm-import",
        _FRONTEND,
        r"ValueError: (specifying out for cumsum|Multiple tensors as index|one_hot num_classes must)",
    ),
    Refusal(
        "tvm-import",
        _FRONTEND,
        r"NotImplementedError: (Multi-layer \w+ is not|Dynamic sequence length is not|affine_grid with|"
        r"var/std with)",
    ),
)
