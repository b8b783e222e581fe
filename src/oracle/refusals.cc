#include "src/oracle/refusals.h"

#include <algorithm>
#include <array>
#include <regex>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/text.h"

namespace xf {
namespace {

// A way in which a target says that it does not offer something. Its words are
// matched from the start of the message, and within the first line: further on,
// a message may quote the user's paths and source.
struct Rule {
  std::string_view pipelines;  // And those that inherit from them.
  std::string_view stages;
  std::string_view raised_in;  // How the innermost Python file's path begins.
  std::string_view words;      // A pattern for "TYPE: MESSAGE".
  // It holds only for inputs that export has not promised to take.
  bool unpromised = false;
};

constexpr std::string_view kTracers = "export strict aot-eager";
constexpr std::string_view kTracing =
    "export strict reexport functionalize decompose compile onnx-export";
constexpr std::string_view kDynamo = "strict aot-eager";
constexpr std::string_view kFunctionalizers =
    "functionalize functional aot-eager";
constexpr std::string_view kFunctionalizing =
    "functionalize decompose compile onnx-export";
constexpr std::string_view kImporters = "relax relax-raw relax-fx";
constexpr std::string_view kFrontend = "tvm/relax/frontend/torch/";

// A rule belongs here once the line that raises it has been read, and found to
// state a limit. tests/oracle/failures.json has real messages on both sides.
// clang-format off
constexpr auto kRules = std::to_array<Rule>({
    // Sizes that depend on data, or that the program does not leave dynamic.
    {kTracers, kTracing, "torch/", R"(\w+: Could not (guard on|extract specialized integer from) data-dependent)"},
    {kTracers, kTracing, "torch/", R"((UserError|ConstraintViolationError): Constraints violated)"},

    // An exported module's own check of its inputs.
    {"export strict", "run", "torch/", R"(AssertionError: Guard failed: )", true},
    {"export strict", "run", "torch/", R"(RuntimeError: Expected input at )", true},
    {"export strict", "run", "torch/", R"(RuntimeError: Tensor (dtype|device) mismatch)", true},
    {"export strict", "run", "torch/", R"(ValueError: (Trying to flatten user inputs|Ran into a kwarg keyword mismatch))", true},

    // What export cannot record.
    {"export strict", "export strict", "torch/", R"(RuntimeError: We found a fake tensor in the exported program constant's list)"},
    {"export strict", "export strict", "torch/", R"(RuntimeError: Found <class '\S+'> in output, which is not a known type)"},
    {"export strict", "export strict", "torch/", R"(ValueError: Unsupported input type )"},
    {"export strict", "export strict", "torch/", R"(UserError: It looks like one of the (in|out)puts with type `.*` is not supported)"},
    {"export", "export", "", R"(RuntimeError: Creating a new Tensor subclass \w+ but the raw Tensor object is already)"},

    // A graph break. Dynamo also uses that type where its own run of the program
    // raises, although eager's did not.
    {kDynamo, "strict compile", "torch/_dynamo/",
     R"(Unsupported: (?!Observed exception|Dynamo failed to run FX node|\S+ when (making fake tensor call|running FX node|trying to get)|Failed running call_))"},

    // What functionalization bans.
    {kFunctionalizers, kFunctionalizing, "", R"(RuntimeError: During torch.compile, encountered a mutation on a view chain)"},
    {kFunctionalizers, kFunctionalizing, "", R"(RuntimeError: While executing \w+, functionalization encountered a tensor being mutated that has internal overlap)"},
    {kFunctionalizers, kFunctionalizing, "", R"(RuntimeError: Attempted to resize a view tensor to a larger size)"},
    {"functional aot-eager", kFunctionalizing, "torch/", R"(AssertionError: Encountered a set_ on a graph input, but)"},
    {"functional", kFunctionalizing, "torch/", R"(RuntimeError: Constant \S+ is mutated in the forward method)"},
    {"functional", kFunctionalizing, "torch/", R"(RuntimeError: Found an input that received a metadata mutation)"},
    {"functional", kFunctionalizing, "torch/", R"(RuntimeError: Found a graph input that requires gradients, and received a mutation)"},

    // symbolic_trace is only the way into TVM's other importer, and is not under test.
    {"relax-fx", "fx-trace", "", ""},

    // The ops, dtypes and options that TVM's importers lack.
    {kImporters, "tvm-import", kFrontend, R"(AssertionError: Unsupported (function types|function target|module type) )"},
    {kImporters, "tvm-import", kFrontend, R"(NotImplementedError: input_type (torch\.)?(complex|u?int|b?float)\w+ is not handled yet)"},
    {kImporters, "tvm-import", kFrontend, R"(ValueError: Unsupported (data type for model parameters|index type|input kind|output type))"},
    {kImporters, "tvm-import", kFrontend, R"(ValueError: Unsupported (transposed )?convolution dimensionality)"},
    {kImporters, "tvm-import", kFrontend, R"(TypeError: Unsupported type for shift/dim)"},
    {kImporters, "tvm-import", kFrontend, R"(AssertionError: as_strided with non-(zero storage_offset|contiguous stride))"},
    {kImporters, "tvm-import", kFrontend, R"(ValueError: torch.tensor with value not a float or int)"},
    {kImporters, "tvm-import", kFrontend, R"(AssertionError: Dropout is not supported)"},
    {kImporters, "tvm-import", kFrontend, R"(ValueError: (specifying out for cumsum|Multiple tensors as index|one_hot num_classes must))"},
    {kImporters, "tvm-import", kFrontend, R"(NotImplementedError: (Multi-layer \w+ is not|Dynamic sequence length is not|affine_grid with|var/std with))"},

    // The ops that ONNX has no translation for, and the dtypes that its runtime leaves out.
    {"onnx", "onnx-export", "torch/onnx/", R"(DispatchError: No ONNX function found for )"},
    {"onnx", "onnx-export run", "onnxruntime/", R"(NotImplemented: \[ONNXRuntimeError\] : 9 : NOT_IMPLEMENTED : Could not find an implementation)"},
});
// clang-format on

bool Lists(std::string_view names, std::string_view name) {
  return std::ranges::count(Split(names, ' '), name) > 0;
}

// The opening line of the exception and of each that caused it, as
// "TYPE: MESSAGE". A compiler wraps its back end's exception in one of its own.
std::vector<std::string> Openings(const Failure& failure) {
  constexpr std::string_view kCause = "\nCaused by ";
  constexpr size_t kLongest = 300;
  const std::string_view message = failure.message;
  std::vector<std::string> lines = {failure.type + ": " +
                                    OneLine(message, kLongest)};
  for (size_t at = 0;
       (at = message.find(kCause, at)) != std::string_view::npos;)
    lines.push_back(OneLine(message.substr(at += kCause.size()), kLongest));
  return lines;
}

}  // namespace

bool IsRefusal(const Pipeline& pipeline, const Failure& failure) {
  static const std::vector<std::regex> kPatterns = [] {
    std::vector<std::regex> patterns;
    patterns.reserve(kRules.size());
    for (const Rule& rule : kRules)
      patterns.emplace_back(rule.words.begin(), rule.words.end());
    return patterns;
  }();
  const std::string file = failure.frames.empty() ? "" : failure.frames[0].file;
  const std::vector<std::string> openings = Openings(failure);
  for (size_t i = 0; i < kRules.size(); ++i) {
    const Rule& rule = kRules[i];
    const auto owns = [&](const Pipeline* p) {
      return Lists(rule.pipelines, p->name);
    };
    const auto says = [&](const std::string& line) {
      return std::regex_search(line, kPatterns[i],
                               std::regex_constants::match_continuous);
    };
    if (Lists(rule.stages, failure.stage) && file.starts_with(rule.raised_in) &&
        (failure.unpromised || !rule.unpromised) &&
        std::ranges::any_of(Lineage(pipeline), owns) &&
        std::ranges::any_of(openings, says))
      return true;
  }
  return false;
}

}  // namespace xf
