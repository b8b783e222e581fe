#include "src/search/splitter.h"

#include <algorithm>
#include <vector>

#include "src/program/python.h"
#include "src/search/packer.h"

namespace xf {
namespace {

// A verdict points to members by their outputs, or by their lines.
std::set<size_t> Suspects(std::span<const Candidate> members,
                          const Verdict& verdict, Device device) {
  std::vector<size_t> of_output;
  std::vector<size_t> of_statement;
  for (size_t i = 0; i < members.size(); ++i) {
    const Program& program = members[i].program;
    of_output.insert(of_output.end(), program.outputs.size(), i);
    of_statement.insert(of_statement.end(), program.statements.size(), i);
  }
  std::set<size_t> suspects;
  for (const size_t output : verdict.outputs) {
    if (output < of_output.size()) suspects.insert(of_output[output]);
  }
  if (verdict.places.empty()) return suspects;
  const std::map<int, size_t> lines = StatementsByLine(Pack(members), device);
  for (const Place& place : verdict.places) {
    if (const auto found = lines.find(place.line); found != lines.end())
      suspects.insert(of_statement[found->second]);
  }
  return suspects;
}

std::set<const Pipeline*> Halve(std::span<const Candidate> members,
                                const Pipelines& route,
                                const CheckMembers& check) {
  const auto rest = members.subspan(members.size() / 2);
  std::set<const Pipeline*> failed =
      check(members.first(members.size() / 2), route);
  // If one half has passed, checking the other whole would tell nothing new.
  failed.merge(failed.empty() && rest.size() > 1 ? Halve(rest, route, check)
                                                 : check(rest, route));
  return failed;
}

}  // namespace

std::set<const Pipeline*> SplitPack(
    std::span<const Candidate> members,
    const std::map<const Pipeline*, Verdict>& failed, Device device,
    const CheckMembers& check) {
  // Pipelines with the same suspects go on sharing their stages.
  std::map<std::set<size_t>, Pipelines> routes;
  for (const auto& [pipeline, verdict] : failed)
    routes[Suspects(members, verdict, device)].push_back(pipeline);
  std::set<const Pipeline*> in_parts;
  for (const auto& [suspects, route] : routes) {
    if (suspects.empty()) {
      in_parts.merge(Halve(members, route, check));
      continue;
    }
    std::vector<Candidate> others;
    for (size_t i = 0; i < members.size(); ++i) {
      if (suspects.contains(i)) {
        in_parts.merge(check(members.subspan(i, 1), route));
      } else {
        others.push_back(members[i]);
      }
    }
    if (!others.empty()) in_parts.merge(check(others, route));
  }
  return in_parts;
}

}  // namespace xf
