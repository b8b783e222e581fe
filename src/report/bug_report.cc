#include "src/report/bug_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/base/text.h"
#include "src/report/escape.h"
#include "src/report/finding_files.h"
#include "src/triage/cause.h"
#include "src/triage/title.h"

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

std::string Folded(std::string_view summary, const std::string& text,
                   std::string_view language) {
  if (text.empty()) return "";
  return fmt::format("\n<details><summary>{}</summary>\n\n{}\n</details>\n",
                     summary, Fenced(text, language));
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
  if (!fault.workaround.empty())
    text += "Workaround: " + MarkdownText(fault.workaround) + "\n\n";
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

// Functionalizing and decomposing are one call, with other arguments.
std::string Routes(const Pipelines& pipelines) {
  std::vector<std::string> routes;
  for (const Pipeline* each : pipelines) {
    const bool is_empty_table = each->name == "functional";
    routes.push_back(is_empty_table ? "`run_decompositions({})`"
                                    : each->component);
  }
  return MarkdownText(Join(routes, ", "));
}

std::string Extent(const Fault& fault) {
  std::string text = "- Wrong with: " + Routes(fault.affected) + "\n";
  if (!fault.right_on.empty())
    text += "- Right with: " + Routes(fault.right_on) + "\n";
  for (const auto& [versions, answer] : fault.releases)
    text += "- " + MarkdownText(versions + ": " + answer) + "\n";
  if (!fault.node.empty())
    text += fmt::format("- First wrong node: {}\n", Code(fault.node));
  for (const Symptom& symptom : fault.symptoms) {
    text +=
        "- With the same cause: " + MarkdownText(OneLine(symptom.title, 250)) +
        "\n";
  }
  return text;
}

std::string StackOf(const Fault& fault) {
  std::string stack;
  for (const auto& [function, file, line, code] : fault.step.stack) {
    if (!code.empty() && IsConclusive(fault.step))
      stack += fmt::format("{}:{} in {}\n    {}\n", file, line, function, code);
  }
  return stack;
}

}  // namespace

std::string BugReport(const Fault& fault, const Attachments& files) {
  const std::string title = MarkdownText(OneLine(fault.title, 250));
  const std::string script =
      "This script exits with 0 once the fault is fixed.\n\n" +
      Fenced(files.repro, "python") + "\n" + Extent(fault) +
      Folded("The function at fault, and its callers", StackOf(fault), "text") +
      Folded("The graph", files.graph, "python") +
      "\nA fuzzer, exportfuzz, found this fault and drafted this report.\n";
  const std::string seen = Fenced(fault.detail, "text");
  const std::string output =
      files.output.empty() ? "" : Fenced(files.output, "text");
  const std::string environment =
      fmt::format("{}; device {}\n",
                  MarkdownText(DescribeVersions(fault.versions)),
                  kDeviceName(fault.device)) +
      Folded("collect_env.py", files.environment, "text");
  if (ProjectOf(fault) == "TVM") {
    return "# [Bug] " + title + "\n\n" + Cause(fault) +
           Section("Expected behavior",
                   "The compiled module gives what eager PyTorch gives.") +
           Section("Actual behavior", seen + "\n" + output) +
           Section("Environment", environment) +
           Section("Steps to reproduce", script) +
           Section("Triage", "* needs-triage");
  }
  const bool stops = IsFailure(fault.kind);
  const std::string compared = "Against eager PyTorch:\n\n" + seen + "\n";
  const std::string logs = output.empty() && stops ? seen : output;
  return "# " + title + "\n\n" +
         Section("🐛 Describe the bug",
                 Cause(fault) + (stops ? "" : compared) + script) +
         (logs.empty() ? "" : Section("Error logs", logs)) +
         Section("Versions", environment);
}

}  // namespace xf
