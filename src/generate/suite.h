// The sweep: a constructed sequence of cases that is the same for everyone. The
// likeliest to show a fault come first.

#ifndef EXPORTFUZZ_SRC_GENERATE_SUITE_H_
#define EXPORTFUZZ_SRC_GENERATE_SUITE_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <unordered_set>
#include <vector>

#include "src/generate/case.h"
#include "src/generate/chains.h"
#include "src/generate/op_cases.h"

namespace xf {

inline constexpr int kTiers = 3;

// It is constructed a section at a time, since the whole takes a minute.
class Suite {
 public:
  // If `only` has ops, no other op gets cases of its own.
  explicit Suite(Device device, int last_tier = kTiers,
                 std::span<const Op* const> only = {});
  Suite(const Suite&) = delete;
  Suite& operator=(const Suite&) = delete;

  Device device() const { return device_; }
  // These have been constructed so far.
  const std::deque<Case>& cases() const { return cases_; }
  // Constructs the next section. Returns false if there is none.
  bool Grow();
  bool complete() const { return sections_.empty(); }
  // So many cases at the start are known after one Grow.
  size_t head() const { return head_; }

 private:
  using Links = std::span<const Link>;
  using Roles = std::vector<std::optional<Role>>;

  void Plan(int tier, std::function<void()> section);
  void PlanRounds(std::vector<OpCases>& ops, int tier, int first, int end);
  void PlanState(const std::vector<Role>& roles);
  void PlanCasts(int tier, size_t dtypes);
  // `middle`, if it is given, comes between the row's link and the column's.
  void PlanChains(int tier, const std::string& table, Links rows, Links columns,
                  const Roles& roles, Links middle = {});
  void Add(Case each);

  Device device_;
  int last_tier_;
  int tier_ = 1;
  std::vector<OpCases> ops_;
  // These go at half the pace. Most share their code with another op, or need a
  // part of models.
  std::vector<OpCases> minor_ops_;
  std::deque<std::function<void()>> sections_;
  std::deque<Case> cases_;
  std::unordered_set<uint64_t> hashes_;
  size_t head_ = 0;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_GENERATE_SUITE_H_
