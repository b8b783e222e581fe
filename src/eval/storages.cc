#include "src/eval/storages.h"

#include <algorithm>

#include "src/eval/elements.h"

namespace xf {

int Storages::Id(const at::TensorBase& tensor) {
  const auto [found, added] =
      ids_.emplace(tensor.storage().unsafeGetStorageImpl(),
                   static_cast<int>(entries_.size()));
  if (added) entries_.push_back({.storage = tensor.storage()});
  return found->second;
}

void Storages::MarkAllUnset(const at::TensorBase& tensor) {
  Of(tensor).unset.assign(tensor.storage().nbytes(), true);
}

void Storages::MarkSet(const at::TensorBase& tensor) {
  std::vector<bool>& unset = Of(tensor).unset;
  if (unset.empty()) return;
  unset.resize(tensor.storage().nbytes(), true);
  for (const int64_t offset : ByteOffsets(tensor)) {
    std::fill_n(unset.begin() + offset, tensor.element_size(), false);
  }
}

bool Storages::IsSet(const at::TensorBase& tensor) {
  std::vector<bool>& unset = Of(tensor).unset;
  if (unset.empty()) return true;
  unset.resize(tensor.storage().nbytes(), true);
  return std::ranges::none_of(ByteOffsets(tensor), [&](int64_t offset) {
    const auto first = unset.begin() + offset;
    return std::count(first, first + tensor.element_size(), true) > 0;
  });
}

bool Overlap(const at::TensorBase& a, const at::TensorBase& b) {
  if (!a.is_alias_of(b)) return false;
  Offsets starts = ByteOffsets(a);
  std::ranges::sort(starts);
  return std::ranges::any_of(ByteOffsets(b), [&](int64_t offset) {
    const auto* next =
        std::ranges::upper_bound(starts, offset - a.element_size());
    return next != starts.end() && *next < offset + b.element_size();
  });
}

}  // namespace xf
