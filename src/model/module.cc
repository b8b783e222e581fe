#include "src/model/module.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/oracle/oracle.h"
#include "src/target/spool.h"

namespace xf {
namespace {

// Ends a request early: no pipeline can be held against such a reference.
class UnsteadyEager : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

std::string ReadSource(const Path& file) {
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

class Session {
 public:
  Session(Checker& checker, const Module& module)
      : checker_(checker), module_(module), source_(ReadSource(module.file)) {}

  std::vector<Result> Ask(const Pipelines& pipelines, bool explain) {
    const CheckerOptions& options = checker_.options();
    Spool spool;
    const CheckRequest request{
        .source = source_,
        .file = std::filesystem::absolute(module_.file),
        .pipelines = pipelines,
        // A user's model may be of any size.
        .timeout = options.timeout.value_or(checker_.Timeout(pipelines) * 10),
        .explain = explain,
        .user = {{"name", module_.name}, {"spool", spool.path()}},
        .on_eager = [&](EagerRun eager) {
          spool.Attach(eager);
          if (const auto reason = Unsteadiness(eager, options.tolerance))
            throw UnsteadyEager(*reason);
        }};
    Checked checked;
    try {
      checked = checker_.Ask(request, &spool);
    } catch (const UnsteadyEager& reason) {
      for (const Pipeline* pipeline : pipelines) {
        checked.results.push_back(
            {.pipeline = pipeline, .verdict = Verdict::Skipped(reason.what())});
      }
    }
    // The file may have patched or registered anything.
    checker_.worker().Refresh();
    if (checked.failure)
      throw InputError(Complaint(module_.file, *checked.failure));
    return std::move(checked.results);
  }

  // A model cannot be reduced as a program is, so TVM is asked node by node.
  void FindDivergence(Result& result) {
    Verdict& verdict = result.verdict;
    const bool wrong =
        verdict.kind >= Kind::kDType && verdict.kind <= Kind::kValue;
    if (!wrong || !result.pipeline->probes) return;
    const std::optional<Divergence> divergence =
        Ask({result.pipeline}, /*explain=*/true).at(0).divergence;
    if (!divergence) return;
    verdict.detail =
        fmt::format("from {} on, {}", divergence->target, verdict.detail);
    verdict.notes.push_back(fmt::format(
        "{} is the first op whose {} in TVM is not PyTorch's; {} imports it.",
        divergence->target, divergence->aspect, divergence->converter));
    if (divergence->place) verdict.places = {*divergence->place};
  }

 private:
  Checker& checker_;
  const Module& module_;
  std::string source_;
};

}  // namespace

std::optional<Module> AsModule(const Path& argument) {
  const auto is_python = [](const Path& file) {
    return Lower(file.extension()) == ".py";
  };
  if (is_python(argument)) return Module{argument, ""};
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
                                const Pipelines& pipelines) {
  Session session(checker, module);
  std::vector<Result> results = session.Ask(pipelines, /*explain=*/false);
  for (Result& result : results) {
    if (checker.options().diagnose) session.FindDivergence(result);
    for (Place& place : result.verdict.places) NameAsGiven(module.file, place);
  }
  return results;
}

}  // namespace xf
