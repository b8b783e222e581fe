// Follows a program's storages: which is which, and which bytes are unwritten.

#ifndef EXPORTFUZZ_SRC_EVAL_STORAGES_H_
#define EXPORTFUZZ_SRC_EVAL_STORAGES_H_

#include <ATen/core/TensorBase.h>
#include <c10/util/SmallVector.h>
#include <c10/util/flat_hash_map.h>

#include <vector>

namespace xf {

class Storages {
 public:
  struct Entry {
    c10::Storage storage;     // Held, so that its address is not reused.
    std::vector<bool> unset;  // By byte; empty if it never had any.
    int sources = 0;          // How many inputs and state tensors live here.
    bool folded = false;      // A source here has elements that share memory.
    bool punned = false;      // Seen through more than one dtype.
    double error = 0;         // This bounds the error of each value here.
    bool drawn = false;       // Some values here depend on random numbers.
  };

  Storages() { ids_.reserve(entries_.capacity()); }

  // Numbers the storage on first sight.
  int Id(const at::TensorBase& tensor);
  int size() const { return static_cast<int>(entries_.size()); }
  Entry& Of(const at::TensorBase& tensor) { return entries_[Id(tensor)]; }

  void MarkAllUnset(const at::TensorBase& tensor);
  void MarkSet(const at::TensorBase& tensor);
  bool IsSet(const at::TensorBase& tensor);

 private:
  c10::SmallVector<Entry, 24> entries_;
  ska::flat_hash_map<const c10::StorageImpl*, int> ids_;
};

// Whether any byte belongs to an element of both.
bool Overlap(const at::TensorBase& a, const at::TensorBase& b);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_EVAL_STORAGES_H_
