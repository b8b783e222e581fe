#include "src/report/finding_files.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/base/data.h"
#include "src/base/text.h"
#include "src/program/python.h"
#include "src/program/text.h"

namespace xf {
namespace {

// The fence is longer than any run of backticks inside, so the text stays text.
std::string Fenced(std::string_view text, std::string_view language) {
  std::string fence = "```";
  while (Contains(text, fence)) fence += '`';
  return fmt::format("{0}{1}\n{2}\n{0}\n", fence, language, Trim(text));
}

std::string ReproScript(const Fault& fault, const ReproText& text) {
  constexpr std::string_view kImport = "import torch\n";
  const std::string module = PrintPython(fault.program, fault.device);
  std::string script =
      fmt::format("# {}\n# Exits with 0 once this is fixed.\n\n{}",
                  OneLine(fault.title, 200), kImport);
  if (!Trim(text.prelude).empty())
    script += fmt::format("\n{}\n", Trim(text.prelude));
  return fmt::format("{}{}\n\n{}\n", script, module.substr(kImport.size()),
                     Trim(text.script));
}

}  // namespace

std::string DescribeVersions(const Versions& versions) {
  std::vector<std::string> parts;
  for (const auto& [package, version] : versions)
    parts.push_back(package + " " + version);
  std::ranges::stable_partition(
      parts, [](const std::string& part) { return part.starts_with('t'); });
  return Join(parts, ", ");
}

std::string MarkdownReport(const Fault& fault, const std::string& repro,
                           const std::string& graph) {
  std::string text = "# " + OneLine(fault.title, 200) + "\n\n";
  if (!fault.description.empty()) text += fault.description + "\n\n";
  if (!fault.link.empty()) text += "Upstream: " + fault.link + "\n\n";
  if (!fault.minimal)
    text +=
        "**Not minimal:** the campaign ended first. `exportfuzz reduce "
        "program.xf` goes on from here.\n\n";
  if (fault.flaky)
    text += "**Flaky:** it did not repeat alone in a fresh process.\n\n";
  text +=
      "## Expected and actual\n\nThe reference is eager PyTorch, which runs "
      "this module.\n\n" +
      Fenced(fault.detail, "text");
  text += "\n## To reproduce\n\n" + Fenced(repro, "python");
  text +=
      fmt::format("\n## Where it goes wrong\n\n- Stage: {}\n- Seen on: {}\n",
                  fault.stage, Join(NamesOf(fault.affected), ", "));
  if (!fault.node.empty())
    text += fmt::format("- First wrong node: `{}`\n", fault.node);
  if (!fault.site.empty())
    text +=
        fmt::format("- Converter, and what it gets wrong: `{}`\n", fault.site);
  if (!fault.triggers.empty())
    text += fmt::format("- It needs: `{}`\n", Summarise(fault.triggers[0]));
  if (!graph.empty()) text += "\n" + Fenced(graph, "python");
  return text + fmt::format("\n## Versions\n\n{}; device {}\n",
                            DescribeVersions(fault.versions),
                            kDeviceName(fault.device));
}

void WriteFinding(const Path& folder, Fault& fault, const std::string& graph,
                  Worker& worker, Seconds timeout) {
  const std::string repro =
      ReproScript(fault, worker.Repro(*fault.pipeline, fault.kind));
  WriteFile(folder / "program.xf", FormatProgram(fault.program));
  WriteFile(folder / "repro.py", repro);
  if (Contains(repro, "sim_device.so")) {
    WriteFile(folder / "sim_device.so",
              ReadFile(DataPath("src/device/libsim_device.so")));
  }
  if (!fault.known) {
    worker.Refresh();
    fault.flaky =
        !worker.ScriptFails(folder / "repro.py", timeout) || fault.flaky;
  }
  WriteFile(folder / "report.md", MarkdownReport(fault, repro, graph));
  WriteFile(folder / "finding.json", FaultJson(fault));
}

}  // namespace xf
