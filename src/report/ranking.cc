#include "src/report/ranking.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "src/base/json.h"
#include "src/base/text.h"
#include "src/report/escape.h"
#include "src/triage/cause.h"
#include "src/triage/priority.h"
#include "src/triage/title.h"

namespace xf {
namespace {

std::vector<std::string> IdsOf(const Cause& cause) {
  std::vector<std::string> ids;
  for (const Fault* fault : cause) ids.push_back(OneLine(fault->id, 100));
  return ids;
}

std::vector<std::string> PipelinesOf(const Cause& cause) {
  std::set<const Pipeline*> pipelines;
  for (const Fault* fault : cause)
    pipelines.insert(fault->affected.begin(), fault->affected.end());
  return NamesOf(Pipelines(pipelines.begin(), pipelines.end()));
}

}  // namespace

std::vector<std::string> OpsOf(const Program& program) {
  std::set<std::string> ops;
  for (const Statement& statement : program.statements) {
    if (!statement.op->ContinuesBlock()) ops.emplace(statement.op->Stem());
  }
  return {ops.begin(), ops.end()};
}

bool FaultFilter::Takes(const Fault& fault) const {
  const auto is_op = [&](const Statement& statement) {
    const Op& own = *statement.op;
    return own.name == op || own.Stem() == op || own.Stem() == op + "_";
  };
  return (project.empty() || Lower(ProjectOf(fault)) == Lower(project)) &&
         (pipeline.empty() ||
          std::ranges::count(fault.affected, pipeline, &Pipeline::name) > 0) &&
         (op.empty() || std::ranges::any_of(fault.program.statements, is_op));
}

std::vector<Cause> Ranked(std::vector<const Fault*> faults,
                          const FaultFilter& filter) {
  std::erase_if(faults,
                [&](const Fault* each) { return !filter.Takes(*each); });
  std::ranges::stable_sort(faults, [](const Fault* a, const Fault* b) {
    return IsMoreUrgent(*a, *b);
  });
  std::vector<Cause> causes;
  std::map<std::string, size_t> positions;
  for (const Fault* fault : faults) {
    const auto [found, is_new] = positions.emplace(fault->cause, causes.size());
    if (is_new) causes.emplace_back();
    causes[found->second].push_back(fault);
  }
  return causes;
}

std::string Listing(const std::vector<Cause>& causes, size_t top) {
  std::string text;
  for (size_t i = 0; i < std::min(top, causes.size()); ++i) {
    const Fault& fault = *causes[i].front();
    std::vector<std::string> facts = {ProjectOf(fault)};
    if (fault.label != Label::kFault)
      facts.emplace_back(kLabelName(fault.label));
    if (fault.IsRegression()) facts.emplace_back("regression");
    if (!fault.models.empty())
      facts.push_back("met by " + Join(fault.models, ", "));
    facts.push_back(Join(IdsOf(causes[i]), " "));
    text += fmt::format("{:>3}. {}\n", i + 1, OneLine(fault.title, 250));
    for (const std::string& line :
         {fault.description, fault.link, Join(facts, "; ")}) {
      if (!line.empty()) text += "     " + OneLine(line, 600) + "\n";
    }
  }
  if (causes.size() > top) {
    text +=
        fmt::format("These are the first {0} of {1}; --top {1} shows all.\n",
                    top, causes.size());
  }
  return causes.empty() ? "There is no such fault.\n" : Printable(text);
}

std::string ListingJson(const std::vector<Cause>& causes, size_t top) {
  std::string text;
  for (size_t i = 0; i < std::min(top, causes.size()); ++i) {
    const Fault& fault = *causes[i].front();
    text += Dump(Json{{"ids", IdsOf(causes[i])},
                      {"cause", fault.cause},
                      {"title", fault.title},
                      {"project", ProjectOf(fault)},
                      {"function", CulpritOf(fault)},
                      {"rank", static_cast<int>(PriorityOf(fault).rank)},
                      {"label", kLabelName(fault.label)},
                      {"pipelines", PipelinesOf(causes[i])},
                      {"ops", OpsOf(fault.program)},
                      {"description", fault.description},
                      {"link", fault.link},
                      {"workaround", fault.workaround},
                      {"models", fault.models},
                      {"releases", fault.releases}}) +
            "\n";
  }
  return text;
}

}  // namespace xf
