#include "src/report/finding_files.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/base/data.h"
#include "src/base/text.h"
#include "src/program/text.h"
#include "src/report/bug_report.h"

namespace xf {

std::string DescribeVersions(const Versions& versions) {
  std::vector<std::string> parts;
  for (const auto& [package, version] : versions)
    parts.push_back(package + " " + version);
  std::ranges::stable_partition(
      parts, [](const std::string& part) { return part.starts_with('t'); });
  return Join(parts, ", ");
}

std::string FlakyNote(const Fault& fault) {
  if (!fault.flaky) return "";
  return fault.hits == 1 ? " (flaky, seen once)"
                         : fmt::format(" (flaky, seen {} times)", fault.hits);
}

std::string DescribeBaseline(const Fault& fault) {
  if (!fault.baseline) return "";
  return fmt::format(
      "{}: on the baseline ({}) its verdict is '{}'; it was found on {}.",
      fault.IsRegression() ? "A regression" : "No regression",
      DescribeVersions(fault.baseline->versions), fault.baseline->verdict,
      DescribeVersions(fault.versions));
}

void WriteScript(const Path& folder, const std::string& title,
                 const std::string& script, const Pipeline& pipeline,
                 Checker& checker) {
  WriteFile(folder / "repro.py",
            fmt::format("# {}\n{}", OneLine(title, 250), script));
  if (Contains(script, "sim_device.so")) {
    WriteFile(folder / "sim_device.so",
              ReadFile(checker.worker().target().sim_library));
    // With these, the script builds the device for any other PyTorch.
    for (const char* name : {"build_sim_device.py", "sim_device_all.cc"})
      WriteFile(folder / name, ReadFile(DataPath("src/device") / name));
  }
  if (!pipeline.file.empty())
    WriteFile(folder / "pipeline.py", ReadFile(pipeline.file));
}

Path WriteEvidence(const Path& folder, const Fault& fault,
                   const std::string& graph, Checker& checker, bool brief) {
  WriteFile(folder / "program.xf", FormatProgram(fault.program));
  WriteScript(folder, fault.title,
              checker.Repro(fault.program, *fault.pipeline, fault.kind,
                            fault.detail, brief),
              *fault.pipeline, checker);
  if (!graph.empty()) WriteFile(folder / kGraphFile, graph);
  return folder / "repro.py";
}

void WriteBugReport(const Path& folder, const Fault& fault) {
  const auto text_of = [&](const char* name) {
    return std::filesystem::exists(folder / name) ? ReadFile(folder / name)
                                                  : "";
  };
  const std::string report =
      BugReport(fault, {text_of("repro.py"), text_of(kOutputFile),
                        text_of(kGraphFile), text_of(kEnvironmentFile)});
  if (report != text_of("report.md")) WriteFile(folder / "report.md", report);
}

}  // namespace xf
