#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "src/base/json.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/conclude.h"
#include "src/cli/model_flags.h"
#include "src/model/against.h"
#include "src/model/arguments.h"
#include "src/model/expectations.h"
#include "src/model/format_results.h"
#include "src/report/finding_files.h"
#include "src/target/baseline.h"
#include "src/triage/recognise.h"

namespace xf {
namespace {

struct CheckArguments {
  TargetFlags target;
  std::vector<std::string> files;
  ModelFlags model;
  bool json = false;
  bool traceback = false;
};

Json ToJson(const Result& result) {
  const Verdict& verdict = result.verdict;
  Json json = {{"pipeline", result.pipeline->name},
               {"verdict", kOutcomeName(verdict.outcome)},
               {"kind", kKindName(verdict.kind)},
               {"detail", LocatedDetail(verdict)}};
  for (const Place& place : verdict.places) {
    json["places"].push_back({{"file", place.file},
                              {"line", place.line},
                              {"code", place.code},
                              {"library", place.library}});
  }
  if (!verdict.submodule.empty()) json["submodule"] = verdict.submodule;
  if (!verdict.traceback.empty()) json["traceback"] = verdict.traceback;
  if (!verdict.notes.empty()) json["notes"] = verdict.notes;
  if (const std::string advice = Advice(verdict); !advice.empty())
    json["advice"] = advice;
  return json;
}

std::string FormatRegressions(const FileResults& checked, Baseline& baseline) {
  std::string rows;
  for (size_t i = 0; i < checked.results.size(); ++i) {
    const Pipeline& pipeline = *checked.results[i].pipeline;
    const BaselineResult& against = checked.against[i];
    std::string row;
    if (against.regression()) {
      row = "REGRESSION: it was " + against.before.Words();
    } else if (against.flaky) {
      row = "it comes and goes, and is not shown to be worse here";
    } else if (against.unjudged()) {
      row = against.before.ok() ? "not compared: it was ok"
                                : "not compared: " + against.before.detail;
    } else if (!baseline.Runs(pipeline)) {
      row = "not compared: " + baseline.checker().Unavailable(pipeline);
    }
    if (!row.empty())
      rows += fmt::format("  {:<14}{}\n", pipeline.name, OneLine(row, 400));
  }
  return fmt::format("\n  Against the baseline ({}):{}",
                     DescribeVersions(baseline.versions()),
                     rows.empty() ? " no regression\n" : "\n" + rows);
}

// It has an entry for each result, which is null unless that is a known fault.
using Recognised = std::vector<const Fault*>;

Recognised RecogniseAll(std::optional<KnownFaults>& known, Checker& checker,
                        const Path& file, const FileResults& checked) {
  Recognised faults;
  for (size_t i = 0; i < checked.results.size(); ++i) {
    const Result& result = checked.results[i];
    const bool may_be =
        result.verdict.differs() && !checked.against[i].regression();
    // Pipelines that inherit a difference have it in the same words.
    const auto first =
        std::ranges::find_if(checked.results, [&](const Result& each) {
          return each.verdict.detail == result.verdict.detail &&
                 Inherits(*result.pipeline, *each.pipeline);
        });
    if (may_be && static_cast<size_t>(first - checked.results.begin()) < i) {
      faults.push_back(faults[first - checked.results.begin()]);
      continue;
    }
    if (may_be && !known) known = KnownFaults::Load(KnownFolders({}));
    faults.push_back(may_be ? Recognise(*known, checker, file, result)
                            : nullptr);
  }
  return faults;
}

std::string FormatKnown(const FileResults& checked, const Recognised& faults) {
  std::string text;
  std::set<std::string> told;
  for (size_t i = 0; i < faults.size(); ++i) {
    if (faults[i] == nullptr || !told.insert(faults[i]->cause).second) continue;
    text +=
        fmt::format("\n  Known, on {}:\n{}", checked.results[i].pipeline->name,
                    Paragraph(OneLine(DescribeKnown(*faults[i]), 2000)));
  }
  return text;
}

void PrintJson(const Path& file, const FileResults& checked,
               const Recognised& faults, Checker& checker, Baseline& baseline) {
  Json line = {{"file", file.string()},
               {"results", Json::array()},
               {"versions", checker.versions()}};
  for (size_t i = 0; i < checked.results.size(); ++i) {
    line["results"].push_back(ToJson(checked.results[i]));
    Json& fields = line["results"].back();
    fields["known"] = faults[i] == nullptr ? Json() : Json(faults[i]->id);
    if (faults[i] != nullptr)
      fields["notes"].push_back(DescribeKnown(*faults[i]));
    if (const BaselineResult& against = checked.against[i]; baseline.given()) {
      fields["regression"] =
          against.known() ? Json(against.regression()) : Json();
    }
  }
  if (baseline.given()) line["baseline"] = baseline.versions();
  Decide(checked.record).AddTo(line);
  fmt::print("{}\n", Dump(line));
}

// What is wrong with either build, if anything. The pipelines that do run still
// show their verdicts.
std::set<std::string> Breakages(Checker& checker, Baseline& baseline) try {
  checker.RequireAvailable();
  baseline.RequireHealthy(checker.options().pipelines);
  if (const std::string shared = baseline.SharedWith(checker); !shared.empty())
    fmt::print(stderr, "{}\n", shared);
  return {};
} catch (const HarnessError& error) {
  fmt::print(stderr, "exportfuzz: {}\n", error.what());
  return {fmt::format("A build is broken ({}), so mend that first.",
                      OneLine(error.what(), 300))};
}

int CheckCommand(const CheckArguments& arguments) {
  CheckerOptions options = arguments.target.Resolve(Use::kAlways);

  bool bad_input = false;
  const auto go_on_after = [&](const auto& step) {
    try {
      step();
    } catch (const InputError& error) {
      fmt::print(stderr, "{}\n", error.what());
      bad_input = true;
    }
  };
  std::vector<Path> files;
  for (const std::string& name : arguments.files) {
    go_on_after(
        [&] { std::ranges::move(FilesOf(name), std::back_inserter(files)); });
  }
  arguments.model.Apply(arguments.target, files, options);

  Checker checker(options);
  Baseline baseline(arguments.target.BaselinePython(), options);
  if (checker.device() != Device::kCpu) checker.worker();
  std::optional<std::set<std::string>> breakages;
  std::optional<KnownFaults> known;
  Record all;
  for (const Path& file : files) {
    go_on_after([&] {
      FileResults checked = CheckAgainst(checker, baseline, file);
      if (!breakages) breakages = Breakages(checker, baseline);
      checked.record.interruptions = *breakages;
      for (Result& result : checked.results) {
        if (!arguments.traceback) result.verdict.traceback.clear();
      }
      const Recognised faults = RecogniseAll(known, checker, file, checked);
      if (arguments.json) {
        PrintJson(file, checked, faults, checker, baseline);
      } else {
        fmt::print(
            "{}\n{}{}{}", file.string(), FormatResults(checked.results),
            FormatKnown(checked, faults),
            baseline.given() ? FormatRegressions(checked, baseline) : "");
      }
      std::fflush(stdout);
      AddPart(all, checked.record, file.string());
    });
  }
  if (bad_input) return 2;
  return arguments.json ? ExitCode(Decide(all).status) : Conclude(Decide(all));
}

}  // namespace

void AddCheck(Command root) {
  const Command command = root.Add(
      "check", "Check .xf programs, .py modules and saved .pt2 programs");
  CheckArguments& check = command.Runs(CheckCommand);
  command
      .Option("FILE", check.files,
              "Files, folders or FILE.py:NAME. A .py or .pt2 file is executed")
      .Required();
  command.Switch("--json", check.json, "Print a line of JSON for each file");
  command.Switch("--traceback", check.traceback,
                 "Show the whole traceback of each error");
  check.model.Declare(command);
  check.target.Declare(command);
  check.target.DeclareBaseline(command);
}

}  // namespace xf
