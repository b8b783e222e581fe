#include "src/report/bug_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/base/text.h"
#include "src/report/escape.h"
#include "src/report/finding_files.h"
#include "src/triage/cause.h"
#include "src/triage/priority.h"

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

std::string Section(std::string_view heading, const std::string& body) {
  return fmt::format("### {}\n\n{}\n\n", heading, Trim(body));
}

// A fault that shows in TVM may still be that of one of PyTorch's passes.
bool GoesToTvm(const Fault& fault) {
  const bool in_tvm =
      fault.pipeline->name.starts_with("relax") && fault.pipeline->file.empty();
  return in_tvm && !(IsConclusive(fault.step) &&
                     fault.step.stack[0].file.starts_with("torch/"));
}

std::string Change(const Step& step) {
  std::string lines;
  for (const std::string& line : step.before) lines += "- " + line + "\n";
  for (const std::string& line : step.after) lines += "+ " + line + "\n";
  return lines.empty() ? "" : Fenced(lines, "diff") + "\n";
}

std::string Cause(const Fault& fault) {
  std::string text = MarkdownText(DescribeCause(fault)) + "\n\n";
  text += Change(fault.step);
  if (!fault.description.empty())
    text += MarkdownText(fault.description) + "\n\n";
  if (!fault.link.empty()) text += "Upstream: " + Link(fault.link) + "\n\n";
  if (fault.baseline) text += MarkdownText(DescribeBaseline(fault)) + "\n\n";
  if (!fault.changed_from.empty()) {
    text += fmt::format(
        "This is the program of {}, which now fails in another way.\n\n",
        Code(fault.changed_from));
  }
  if (!fault.minimal) {
    text +=
        "**Not minimal:** `exportfuzz reduce program.xf` goes on from "
        "here.\n\n";
  }
  if (fault.flaky) {
    text +=
        "**Flaky:** it does not repeat every time. `hits` in finding.json "
        "says how often it was seen.\n\n";
  }
  return text;
}

std::string Details(const Fault& fault, const std::string& graph) {
  std::string text = fmt::format("- Priority: {}\n- Stage: {}\n- Seen on: {}\n",
                                 MarkdownText(PriorityOf(fault).reason),
                                 MarkdownText(fault.stage),
                                 Join(NamesOf(fault.affected), ", "));
  if (!fault.node.empty())
    text += fmt::format("- First wrong node: {}\n", Code(fault.node));
  if (!fault.triggers.empty())
    text += fmt::format("- It needs: {}\n", Code(Summarise(fault.triggers[0])));
  for (const Symptom& symptom : fault.symptoms)
    text += "- It also shows as " + MarkdownText(OneLine(symptom.title, 200)) +
            "\n";
  std::string stack;
  for (const auto& [function, file, line, code] : fault.step.stack) {
    if (!code.empty())
      stack += fmt::format("{}:{} in {}\n    {}\n", file, line, function, code);
  }
  if (!stack.empty())
    text += "\nThe step, and then its callers:\n\n" + Fenced(stack, "text");
  if (!graph.empty())
    text += "\nThe stage's graph:\n\n" + Fenced(graph, "python");
  return text;
}

}  // namespace

std::string BugReport(const Fault& fault, const std::string& repro,
                      const std::string& graph) {
  const std::string title = MarkdownText(OneLine(fault.title, 200));
  const std::string script =
      "This script exits with 0 once the fault is fixed.\n\n" +
      Fenced(repro, "python") + "\n" + Details(fault, graph);
  const std::string seen = Fenced(fault.detail, "text");
  const std::string versions = fmt::format(
      "{}; device {}", MarkdownText(DescribeVersions(fault.versions)),
      kDeviceName(fault.device));
  if (GoesToTvm(fault)) {
    return "# [Bug] " + title + "\n\n" + Cause(fault) +
           Section("Expected behavior",
                   "The compiled module gives what eager PyTorch gives.") +
           Section("Actual behavior", seen) + Section("Environment", versions) +
           Section("Steps to reproduce", script) +
           Section("Triage", "* needs-triage");
  }
  const bool stops = IsFailure(fault.kind);
  const std::string compared = "Against eager PyTorch:\n\n" + seen + "\n";
  return "# " + title + "\n\n" +
         Section("🐛 Describe the bug",
                 Cause(fault) + (stops ? "" : compared) + script) +
         (stops ? Section("Error logs", seen) : "") +
         Section("Versions", versions);
}

}  // namespace xf
