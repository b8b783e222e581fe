#include "src/generate/suite.h"

#include <algorithm>

#include "src/base/text.h"
#include "src/program/text.h"

namespace xf {

Suite::Suite(Device device, int last_tier, std::span<const Op* const> only)
    : device_(device), last_tier_(last_tier) {
  for (const Op& op : AllOps()) {
    const bool is_minor =
        op.NeedsItsPart() || op.family == Family::kOut ||
        op.family == Family::kForeach ||
        (op.Writes() && op.Has(kPointwise) && op.family != Family::kCopy);
    if (OpCases::Exist(op) &&
        (only.empty() || std::ranges::count(only, &op) > 0))
      (is_minor ? minor_ops_ : ops_).emplace_back(op, device);
  }
  const Roles homes = {Role::kInput, std::nullopt, Role::kBuffer};
  const Roles input = {Role::kInput};
  const Links writes = Writes();

  // The first tier has each op with each class, and the commonest pairs.
  PlanRounds(ops_, 1, 0, 1);
  PlanState({Role::kBuffer, Role::kParameter, Role::kInput});
  PlanRounds(minor_ops_, 1, 0, 1);
  PlanChains(1, "pairs", writes.first(1), Reshapes(), homes);
  PlanRounds(ops_, 1, 1, 2);
  PlanChains(1, "writes", Reshapes(), writes.first(1), homes);
  PlanChains(1, "writes", Conversions(), writes.first(1), homes);
  PlanChains(1, "writes", Views(), writes.first(1), input);
  PlanRounds(minor_ops_, 1, 1, 2);
  PlanRounds(ops_, 1, 2, 5);
  PlanState({Role::kAttribute, Role::kTransient});
  PlanChains(1, "writes", Views(), writes.subspan(2, 1), {std::nullopt});
  PlanChains(1, "writes", Views(), writes.subspan(1, 1), {Role::kBuffer});
  PlanCasts(1, kCommonDTypes);
  PlanRounds(minor_ops_, 1, 2, 4);
  PlanRounds(ops_, 1, 5, 9);
  PlanChains(1, "writes", Conversions(), writes.subspan(1, 2), homes);
  PlanChains(1, "writes", Creations(), writes.first(2), input);
  PlanRounds(minor_ops_, 1, 4, 9);
  PlanRounds(ops_, 1, 9, 16);
  PlanChains(1, "writes", Views(), writes.first(3), homes);
  PlanRounds(ops_, 1, 16, OpCases::kRoundsOfSingles);
  PlanRounds(minor_ops_, 1, 9, OpCases::kRoundsOfSingles);

  // The second has all pairs.
  PlanChains(2, "writes", Conversions(), writes, homes);
  PlanChains(2, "writes", Views(), writes, homes);
  PlanChains(2, "writes", Creations(), writes, input);
  PlanCasts(2, kDTypeName.size());
  PlanChains(2, "pairs", Views(), Conversions(), homes);
  PlanChains(2, "pairs", Conversions(), Views(), homes);
  PlanChains(2, "pairs", Creations(), Views(), input);
  PlanChains(2, "pairs", Creations(), Conversions(), input);
  PlanRounds(ops_, 2, OpCases::kRoundsOfSingles, OpCases::kRounds);
  PlanRounds(minor_ops_, 2, OpCases::kRoundsOfSingles, OpCases::kRounds);

  // The third has triples.
  PlanChains(3, "triples", Conversions(), writes, homes, Views());
  PlanChains(3, "triples", Views(), writes, homes, Conversions());
  PlanChains(3, "triples", Creations(), writes, input, Views());
}

void Suite::Plan(int tier, std::function<void()> section) {
  if (tier > last_tier_) return;
  sections_.emplace_back([this, tier, section = std::move(section)] {
    tier_ = tier;
    section();
  });
}

void Suite::PlanRounds(std::vector<OpCases>& ops, int tier, int first,
                       int end) {
  for (int round = first; round < end; ++round) {
    Plan(tier, [this, &ops] {
      for (OpCases& op : ops) {
        if (op.exhausted()) continue;
        if (std::optional<Case> next = op.Next()) Add(*std::move(next));
      }
    });
  }
}

void Suite::PlanState(const std::vector<Role>& roles) {
  Plan(1, [this, roles] {
    for (const Role role : roles) {
      for (Case& each : KindsOfState(role, device_)) Add(std::move(each));
    }
  });
}

void Suite::PlanCasts(int tier, size_t dtypes) {
  std::vector<DType> all;
  for (size_t i = dtypes; i-- > 0;) all.push_back(static_cast<DType>(i));
  Plan(tier, [this, all] {
    for (const DType from : all) {
      for (Case& each : Casts(from, all, device_)) Add(std::move(each));
    }
  });
}

void Suite::PlanChains(int tier, const std::string& table, Links rows,
                       Links columns, const Roles& roles, Links middle) {
  const auto add = [this, table](const std::vector<const Link*>& links,
                                 std::optional<Role> role) {
    if (const std::optional<Program> program = Chain(links, role, device_))
      Add({FormatProgram(*program), table, links.front()->name,
           links.back()->name});
  };
  for (const Link& column : columns) {
    if (middle.empty()) {
      Plan(tier, [=, &column] {
        for (const std::optional<Role> role : roles) {
          for (const Link& row : rows) add({&row, &column}, role);
        }
      });
      continue;
    }
    // Triples take the roles in turn, which still gives each pair every role.
    Plan(tier, [=, &column] {
      for (size_t i = 0; i < middle.size(); ++i) {
        for (size_t j = 0; j < rows.size(); ++j) {
          add({&rows[j], &middle[i], &column},
              roles[(i + j + (&column - columns.data())) % roles.size()]);
        }
      }
    });
  }
}

void Suite::Add(Case each) {
  each.tier = tier_;
  if (hashes_.insert(StableHash(each.text)).second)
    cases_.push_back(std::move(each));
}

bool Suite::Grow() {
  if (sections_.empty()) return false;
  sections_.front()();
  sections_.pop_front();
  if (head_ == 0) head_ = cases_.size();
  return true;
}

}  // namespace xf
