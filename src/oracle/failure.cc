#include "src/oracle/failure.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <regex>

#include "src/base/text.h"

namespace xf {
namespace {

std::string WithoutColours(const std::string& text) {
  static const std::regex kColour("\x1b\\[[0-9;]*m");
  return Contains(text, "\x1b")
             ? std::regex_replace(text.substr(0, 2000), kColour, "")
             : text;
}

// Returns the opening line of the exception and of each that caused it, as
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

// Whether a rule of the pipeline or of an ancestor describes the failure. The
// rules for guards are those that hold only for unpromised inputs.
bool MatchesRule(const Pipeline& pipeline, const Failure& failure,
                 bool for_guards) {
  const std::string file = failure.frames.empty() ? "" : failure.frames[0].file;
  const auto covers = [&,
                       openings = Openings(failure)](const RefusalRule& rule) {
    return rule.unpromised == for_guards &&
           std::ranges::count(rule.stages, failure.stage) > 0 &&
           file.starts_with(rule.raised_in) &&
           std::ranges::any_of(openings, rule.matches);
  };
  return std::ranges::any_of(Lineage(pipeline), [&](const Pipeline* each) {
    return std::ranges::any_of(each->refusals, covers);
  });
}

bool IsGuard(const Pipeline& pipeline, const Failure& failure) {
  return MatchesRule(pipeline, failure, /*for_guards=*/true);
}

// Whatever no rule covers is an error.
bool IsRefusal(const Pipeline& pipeline, const Failure& failure) {
  return failure.refused ||
         MatchesRule(pipeline, failure, /*for_guards=*/false) ||
         (failure.unpromised && !failure.taken_by_export &&
          IsGuard(pipeline, failure));
}

// TVM lists every op that it lacks; other refusals name one op, or give a
// reason.
std::vector<std::string> Refused(const Failure& failure) {
  constexpr std::string_view kList = "Unsupported function types [";
  constexpr std::string_view kOne = "Unsupported function target ";
  const std::string line = OneLine(failure.message, 2000);
  if (line.starts_with(kOne)) return {line.substr(kOne.size())};
  if (!line.starts_with(kList)) {
    static const std::regex kOp(R"(\baten(?:::|\.)(\w+)(\.\w+)?)");
    std::smatch op;
    if (!std::regex_search(line, op, kOp)) return {Scrub(line)};
    return {op.str(1) + (op[2].matched ? op.str(2) : ".default")};
  }
  const std::string names =
      line.substr(kList.size(), line.rfind(']') - kList.size());
  return Split(ReplaceAll(names, "'", ""), ',');
}

bool IsTargetCode(const Frame& frame) {
  constexpr auto kPlumbing = std::to_array<std::string_view>(
      {"torch/_ops.py", "torch/_tensor.py", "torch/utils/_stats.py",
       "torch/__init__.py"});
  const bool in_target =
      frame.file.starts_with("torch/") || frame.file.starts_with("tvm/") ||
      frame.file.starts_with("executorch/") || frame.file.starts_with("onnx");
  return in_target && frame.file.ends_with(".py") &&
         std::ranges::count(kPlumbing, frame.file) == 0;
}

// The innermost frame of the target. Everything that TVM's importers get wrong
// is caught by the same few builders, so there it is the importer's frame.
// A user's pipeline answers for what its own code calls.
std::vector<Frame>::const_iterator BlamedFrame(const Failure& failure) {
  const auto frame =
      std::ranges::find_if(failure.frames, [](const Frame& each) {
        return each.own || Contains(each.file, "relax/frontend/");
      });
  return frame != failure.frames.end()
             ? frame
             : std::ranges::find_if(failure.frames, IsTargetCode);
}

std::string Site(const Failure& failure) {
  // Its message names the C++ line, by whichever route it was reached.
  if (Contains(failure.message, "INTERNAL ASSERT FAILED")) return "LibTorch";
  const auto frame = BlamedFrame(failure);
  if (frame == failure.frames.end()) return failure.stage;
  return frame->file.substr(frame->file.rfind('/') + 1) + ":" + frame->function;
}

std::string Signature(const Failure& failure) {
  return failure.type + " in " + Site(failure) + ": " + Scrub(failure.message);
}

}  // namespace

std::string Scrub(std::string_view message) {
  static const auto kRules = std::to_array<std::pair<std::regex, const char*>>({
      {std::regex(R"re("?(/[\w.+-]+)*/([\w+-]+\.\w+)"?(:\d+)?)re"), "$2"},
      {std::regex(R"(\b(torch\.)?(b?float|u?int)\d+\b|\b(torch\.)?bool\b)"),
       "T"},
      {std::regex(
           R"(\b(Bool|Byte|Char|Short|Int|Long|Half|BFloat16|Float|Double)\b)"),
       "T"},
      {std::regex(R"(\baten(::|\.)[\w.]+)"), "OP"},
      {std::regex(R"(\b\w+\.(default|Tensor|Scalar|int|out)\w*)"), "OP"},
      {std::regex(R"('[^']*'|"[^"]*"|`[^`]*`)"), "'_'"},
      {std::regex(R"(\('_'.*)"), "_"},
      {std::regex(R"(\b(User output|[Nn]ode(\.meta)?|placeholder) \w+)"),
       "$1 _"},
      {std::regex(R"(\{[^{}]*\}?)"), "_"},
      // What follows a call's bracket is a printed expression or tensor.
      {std::regex(R"(\b(R\.|T\.|FakeTensor|FunctionalTensor|tensor\().*)"),
       "..."},
      {std::regex(R"(\[[^\[\]]*\])"), "_"},
      {std::regex(R"(\[[^\[\]]*\]|\([-\d, ]*\))"), "_"},
      {std::regex(
           R"(\b0x[0-9a-f]+|-?\b\d[\d.e+]*|\b[A-Za-z_]\w*\d\w*|-?\b(inf|nan|lv|gv|inp)\b)"),
       "N"},
  });
  std::string text = OneLine(message, 400);
  for (const auto& [pattern, replacement] : kRules) {
    text = std::regex_replace(text, pattern, replacement);
  }
  return OneLine(text, 120);
}

bool IsOutOfGpuMemory(const Failure& failure) {
  // PyTorch's allocator, CUDA's runtime and driver, and the libraries each have
  // words of their own.
  static const std::regex kWords(
      "^OutOfMemoryError|CUDA[ A-Za-z\\]]*:? out of memory|"
      "CUDA_ERROR_OUT_OF_MEMORY|cudaErrorMemoryAllocation|"
      "CU[A-Z]+_STATUS_(ALLOC_FAILED|INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED)");
  return std::ranges::any_of(Openings(failure), [](const std::string& line) {
    return std::regex_search(line, kWords);
  });
}

bool OnlyForwards(const CodeSite& site) {
  static const std::regex kPassesAll(R"((^|[ =])\w+\(\*\w*args)");
  return site.file.starts_with("torch/") &&
         (site.function.ends_with("_call_impl") ||
          site.function == "_engine_run_backward" ||
          std::regex_search(site.code, kPassesAll));
}

Step RaisingStep(const Failure& failure) {
  constexpr size_t kMostSites = 4;
  Step step;
  for (auto frame = BlamedFrame(failure);
       frame != failure.frames.end() && step.stack.size() < kMostSites;
       ++frame) {
    if (!frame->own && !IsTargetCode(*frame)) continue;
    step.evidence = Evidence::kRaised;
    step.stack.push_back({frame->owner.empty() ? frame->function : frame->owner,
                          frame->file, frame->line, OneLine(frame->code, 200)});
  }
  return step.told() && OnlyForwards(step.stack[0]) ? Step() : step;
}

Verdict JudgeFailure(const Pipeline& pipeline, const Failure& failure) {
  Verdict verdict{.outcome = Outcome::kDiffers,
                  .detail = OneLine(WithoutColours(failure.message), 240),
                  .stage = failure.stage};
  if (failure.place) verdict.places = {*failure.place};
  verdict.traceback = failure.traceback;
  if (const auto own = std::ranges::find_if(failure.frames, &Frame::own);
      own != failure.frames.end()) {
    verdict.notes = {fmt::format("The pipeline was at {}:{}: {}", own->file,
                                 own->line, OneLine(own->code, 120))};
  }
  if (failure.how != Failure::How::kRaised) {
    verdict.kind =
        failure.how == Failure::How::kHung ? Kind::kHang : Kind::kCrash;
    verdict.detail += " during " + failure.stage;
    verdict.signature = failure.type + " in " + Site(failure);
  } else if (IsRefusal(pipeline, failure)) {
    verdict.outcome = Outcome::kUnsupported;
    verdict.refused = Refused(failure);
    verdict.signature = Signature(failure);
  } else {
    verdict.kind = Kind::kError;
    verdict.detail = failure.type + " during " + failure.stage +
                     (failure.node.empty() ? "" : " of " + failure.node) +
                     ": " + verdict.detail;
    verdict.signature = Signature(failure);
    // Every guard raises in the same place, whichever stage made it wrong.
    if (failure.taken_by_export && IsGuard(pipeline, failure)) {
      verdict.detail += " (the exported program takes these inputs)";
      verdict.signature += " (added after export)";
    }
  }
  return verdict;
}

}  // namespace xf
