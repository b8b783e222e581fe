#include "src/report/finding_files.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/base/data.h"
#include "src/base/text.h"
#include "src/program/python.h"
#include "src/program/text.h"
#include "src/report/escape.h"

namespace xf {
namespace {

std::string Code(const std::string& text) {
  return MarkdownText("`" + text + "`");
}

std::string Link(const std::string& link) {
  const bool plain =
      link.starts_with("https://") && std::ranges::all_of(link, [](char c) {
        return c > ' ' && c != '<' && c != '>';
      });
  return plain ? "<" + link + ">" : MarkdownText(link);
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
  std::string text = "# " + MarkdownText(OneLine(fault.title, 200)) + "\n\n";
  if (!fault.description.empty())
    text += MarkdownText(fault.description) + "\n\n";
  if (!fault.link.empty()) text += "Upstream: " + Link(fault.link) + "\n\n";
  if (fault.baseline) text += MarkdownText(DescribeBaseline(fault)) + "\n\n";
  if (!fault.changed_from.empty()) {
    text += fmt::format(
        "This is the program of {}, which now fails in another way.\n\n",
        Code(fault.changed_from));
  }
  if (!fault.minimal)
    text +=
        "**Not minimal:** `exportfuzz reduce program.xf` goes on from "
        "here.\n\n";
  if (fault.flaky) {
    text +=
        "**Flaky:** it does not repeat every time. `hits` in finding.json "
        "says how often it was seen.\n\n";
  }
  text +=
      "## Expected and actual\n\nThe reference is eager PyTorch, which runs "
      "this module.\n\n" +
      Fenced(fault.detail, "text");
  text += "\n## To reproduce\n\n" + Fenced(repro, "python");
  text += fmt::format(
      "\n## Where it goes wrong\n\n- Stage: {}\n- Seen on: {}\n",
      MarkdownText(fault.stage), Join(NamesOf(fault.affected), ", "));
  if (!fault.node.empty())
    text += fmt::format("- First wrong node: {}\n", Code(fault.node));
  if (!fault.site.empty())
    text += fmt::format("- Converter, and what it gets wrong: {}\n",
                        Code(fault.site));
  if (!fault.triggers.empty())
    text += fmt::format("- It needs: {}\n", Code(Summarise(fault.triggers[0])));
  if (!graph.empty()) text += "\n" + Fenced(graph, "python");
  return text + fmt::format("\n## Versions\n\n{}; device {}\n",
                            MarkdownText(DescribeVersions(fault.versions)),
                            kDeviceName(fault.device));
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

Path WriteEvidence(const Path& folder, const Fault& fault,
                   const std::string& graph, Worker& worker) {
  const std::string repro =
      ReproScript(fault, worker.Repro(*fault.pipeline, fault.kind));
  WriteFile(folder / "program.xf", FormatProgram(fault.program));
  WriteFile(folder / "repro.py", repro);
  if (Contains(repro, "sim_device.so")) {
    WriteFile(folder / "sim_device.so",
              ReadFile(DataPath("src/device/libsim_device.so")));
  }
  if (const std::string& file = fault.pipeline->file; !file.empty())
    WriteFile(folder / "pipeline.py", ReadFile(file));
  if (!graph.empty()) WriteFile(folder / kGraphFile, graph);
  return folder / "repro.py";
}

void WriteDescription(const Path& folder, const Fault& fault) {
  const auto text_of = [&](const char* name) {
    return std::filesystem::exists(folder / name) ? ReadFile(folder / name)
                                                  : "";
  };
  WriteFile(folder / "report.md",
            MarkdownReport(fault, text_of("repro.py"), text_of(kGraphFile)));
  WriteFile(folder / "finding.json", FaultJson(fault));
}

}  // namespace xf
