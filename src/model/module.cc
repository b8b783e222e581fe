#include "src/model/module.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/model/outline.h"
#include "src/oracle/oracle.h"
#include "src/target/spool.h"

namespace xf {
namespace {

constexpr int kCalls = 4;  // The worker adds one for each other size.
// Each submodule that is tried costs loading the whole model.
constexpr int kMostSubmodules = 32;

// Ends a request early: no pipeline can be held against such a reference.
class UnsteadyEager : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

std::string ReadSource(const Path& file) {
  if (IsSavedProgram(file)) return "";  // The worker loads it from the disk.
  std::string source = ReadFile(file);
  if (source.starts_with("\xEF\xBB\xBF")) source.erase(0, 3);
  if (source.starts_with("\xFF\xFE") || source.starts_with("\xFE\xFF")) {
    throw InputError(file.string() +
                     ":1: the file is UTF-16; save it as UTF-8");
  }
  return source;
}

// The file and its neighbours are named the way that the user named the file.
void NameAsGiven(const Path& given, Place& place) {
  const Path folder = std::filesystem::absolute(given).parent_path();
  const Path inside = Path(place.file).lexically_relative(folder);
  if (!inside.empty() && *inside.begin() != "..") {
    place.file = given.parent_path() / inside;
  } else if (const size_t colon = place.library.rfind(':');
             colon != std::string::npos &&
             place.file.ends_with(place.library.substr(0, colon))) {
    place.file = place.library.substr(0, colon);
  }
}

std::string Complaint(const Path& file, Failure failure) {
  std::string cause = OneLine(failure.message, 300);
  if (failure.type == "DefinitionError") return file.string() + ": " + cause;
  cause = fmt::format("{} {}: {}", failure.type,
                      failure.stage == "load" ? "while loading" : "in eager",
                      cause);
  if (!failure.place) return file.string() + ": " + cause;
  Place& place = *failure.place;
  NameAsGiven(file, place);
  const std::string at = fmt::format("{}:{}", place.file, place.line);
  return place.file == file
             ? at + ": " + cause
             : fmt::format("{}: {}: {}", file.string(), at, cause);
}

// How one run departs from the first, to narrow a difference down.
struct Variation {
  Kind blame = Kind::kNone;    // The step at fault for this kind is wanted.
  std::optional<int> outline;  // An outline is wanted, for this failing call.
  bool writes = true;  // The caller writes to each result before the next call.
  std::string submodule;
};

bool IsWrongResult(const Verdict& verdict) {
  return verdict.kind >= Kind::kStructure && verdict.kind <= Kind::kLayout;
}

// A wrong dtype, shape, value or state may each lead to the others.
bool IsWrongValue(const Verdict& verdict) {
  return verdict.kind >= Kind::kDType && verdict.kind <= Kind::kState;
}

class Session {
 public:
  Session(Checker& checker, const Module& module)
      : checker_(checker), module_(module), source_(ReadSource(module.file)) {}

  // The module is one that was printed here, so it runs as it is.
  Session(Checker& checker, const Module& module, std::string source)
      : checker_(checker),
        module_(module),
        source_(std::move(source)),
        is_printed_(true),
        varies_inputs_(false) {}

  const std::string& outline() const { return outline_; }

  std::vector<Result> Ask(const Pipelines& pipelines,
                          const Variation& variation = {}) {
    const CheckerOptions& options = checker_.options();
    Spool spool;
    const CheckRequest request{
        .source = source_,
        .file = std::filesystem::absolute(module_.file),
        .pipelines = pipelines,
        // A user's model may be of any size.
        .timeout = options.timeout.value_or(checker_.Timeout(pipelines) * 10),
        .calls = is_printed_ ? 2 : options.calls.value_or(kCalls),
        .explain = variation.blame != Kind::kNone,
        .blame = variation.blame,
        .user = {{"name", module_.name},
                 {"submodule", variation.submodule},
                 {"outline",
                  variation.outline ? std::to_string(*variation.outline) : ""},
                 {"calls", options.calls ? "exactly" : "at least"},
                 {"inputs", varies_inputs_ ? "varied" : "given"},
                 {"caller", variation.writes ? "writes" : "reads"},
                 {"kind", IsSavedProgram(module_.file) ? "saved" : "source"}},
        .on_eager = [&](EagerRun eager) {
          spool.Attach(eager);
          children_[variation.submodule] = eager.children;
          if (const auto reason = Unsteadiness(eager, options.tolerance))
            throw UnsteadyEager(*reason);
        }};
    Checked checked;
    try {
      checked = checker_.Ask(request, &spool);
    } catch (const UnsteadyEager& reason) {
      is_printed_ = false;  // The worker is in the middle of its answer.
      for (const Pipeline* pipeline : pipelines) {
        checked.results.push_back(
            {.pipeline = pipeline, .verdict = Verdict::Skipped(reason.what())});
      }
    }
    // The file may have patched or registered anything.
    if (!is_printed_) checker_.worker().Refresh();
    outline_ = checked.outline;
    if (checked.failure) {
      // The worker drops an input that eager raises on, but cannot outlive one
      // that it dies on.
      const bool died = checked.failure->how != Failure::How::kRaised ||
                        checker_.device() == Device::kCuda;
      if (died && checked.failure->stage == "eager" && varies_inputs_ &&
          variation.submodule.empty()) {
        varies_inputs_ = false;
        return Ask(pipelines, variation);
      }
      throw InputError(Complaint(module_.file, *checked.failure));
    }
    for (Result& result : checked.results) {
      if (!varies_inputs_ && result.verdict.ok()) {
        result.verdict.notes.emplace_back(
            "Only the given inputs are compared, since eager dies on others.");
      }
    }
    return std::move(checked.results);
  }

  // Runs the model in other ways, to tell where its difference comes from.
  void Diagnose(Result& result) {
    Verdict& verdict = result.verdict;
    if (verdict.call > 1 &&
        Ask({result.pipeline}, {.writes = false}).at(0).verdict.ok()) {
      verdict.notes.emplace_back(
          "It shows only if the caller writes to what an earlier call "
          "returned. So that result is "
          "memory which the built module keeps, where eager returns a new "
          "tensor.");
    } else {
      FindStep(result);
    }
    FindSubmodule(result);
  }

 private:
  bool ShowsAlone(const Pipeline& pipeline, const std::string& path) try {
    return IsWrongResult(Ask({&pipeline}, {.submodule = path}).at(0).verdict);
  } catch (const InputError&) {
    return false;  // The model never calls it, or it cannot run by itself.
  }

  void FindSubmodule(Result& result) {
    Submodule smallest;
    int tries = 0;
    for (size_t next = 0; next < children_[smallest.path].size();) {
      if (++tries > kMostSubmodules) {
        result.verdict.notes.push_back(fmt::format(
            "The search for a smaller submodule stopped after {} of them.",
            kMostSubmodules));
        break;
      }
      const Submodule child = children_[smallest.path][next++];
      if (!ShowsAlone(*result.pipeline, child.path)) continue;
      smallest = child;
      next = 0;
    }
    if (smallest.path.empty()) return;
    result.verdict.submodule = smallest.path;
    result.verdict.notes.push_back(fmt::format(
        "The smallest submodule that is wrong by itself is {} ({}).",
        OneLine(smallest.path, 200), OneLine(smallest.type, 100)));
  }

  void FindStep(Result& result) {
    Verdict& verdict = result.verdict;
    const Result blamed = Ask({result.pipeline}, {.blame = verdict.kind}).at(0);
    if (blamed.verdict.kind != verdict.kind) return;
    result.step = blamed.step;
    const std::optional<Divergence>& divergence = result.divergence =
        blamed.divergence;
    const bool wrong =
        verdict.kind >= Kind::kDType && verdict.kind <= Kind::kValue;
    if (!wrong || !result.pipeline->probes || !divergence ||
        divergence->converter.empty())
      return;
    verdict.detail =
        fmt::format("from {} on, {}", divergence->target, verdict.detail);
    verdict.notes.push_back(fmt::format(
        "{} is the first op whose {} in TVM is not PyTorch's; {} imports it.",
        divergence->target, divergence->aspect, divergence->converter));
    if (divergence->place) verdict.places = {*divergence->place};
  }

  Checker& checker_;
  const Module& module_;
  std::string source_;
  bool is_printed_ = false;
  bool varies_inputs_ = true;
  std::string outline_;
  // A parent's path is the key.
  std::map<std::string, std::vector<Submodule>> children_;
};

}  // namespace

bool IsSavedProgram(const Path& file) {
  return Lower(file.extension()) == ".pt2";
}

std::optional<Module> AsModule(const Path& argument) {
  const auto is_python = [](const Path& file) {
    return Lower(file.extension()) == ".py";
  };
  if (is_python(argument) || IsSavedProgram(argument))
    return Module{argument, ""};
  const std::string text = argument;
  const size_t colon = text.rfind(':');
  std::error_code unreadable;
  if (colon == std::string::npos || !is_python(text.substr(0, colon)) ||
      Contains(text.substr(colon), "/") ||
      std::filesystem::exists(argument, unreadable)) {
    return std::nullopt;
  }
  return Module{text.substr(0, colon), text.substr(colon + 1)};
}

std::vector<Result> CheckModule(Checker& checker, const Module& module,
                                const Pipelines& pipelines, bool diagnose) {
  Session session(checker, module);
  std::vector<Result> results = session.Ask(pipelines);
  // Pipelines that inherit a difference have it in the same words.
  std::map<std::pair<std::string, bool>, Result> diagnosed;
  for (Result& result : results) {
    if (diagnose && IsWrongResult(result.verdict)) {
      const std::pair key(result.verdict.detail, result.pipeline->probes);
      if (!diagnosed.contains(key)) session.Diagnose(result);
      const Pipeline* own = result.pipeline;
      result = diagnosed.try_emplace(key, result).first->second;
      result.pipeline = own;
    }
    for (Place& place : result.verdict.places) NameAsGiven(module.file, place);
  }
  return results;
}

std::optional<std::pair<std::string, Result>> ReduceModule(
    Checker& checker, const Module& module, const Result& result,
    const std::function<void(size_t)>& progress) {
  Session whole(checker, module);
  whole.Ask({&Eager()}, {.outline = result.verdict.call});
  if (whole.outline().empty()) return std::nullopt;
  const Module printed{"reduced.py", "M"};
  Result last;
  const auto fails = [&](const Outline& candidate) {
    try {
      Result now = Session(checker, printed, PrintModule(candidate))
                       .Ask({result.pipeline})
                       .at(0);
      const Verdict& verdict = now.verdict;
      if (!verdict.differs() || verdict.signature != result.verdict.signature ||
          (verdict.kind != result.verdict.kind &&
           !(IsWrongValue(verdict) && IsWrongValue(result.verdict))))
        return false;
      last = std::move(now);
    } catch (const InputError&) {
      return false;
    }
    progress(candidate.statements.size());
    return true;
  };
  const Outline least = Minimize(ReadOutline(whole.outline()), fails);
  if (least.statements.empty()) return std::nullopt;
  return std::pair(PrintModule(least), last);
}

}  // namespace xf
