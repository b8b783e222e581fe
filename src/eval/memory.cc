#include "src/eval/memory.h"

#include <ATen/Parallel.h>
#include <c10/core/CPUAllocator.h>
#include <c10/util/Exception.h>
#include <c10/util/Logging.h>

#include <cstdlib>
#include <cstring>

#include "src/program/program.h"

namespace xf {
namespace {

class CappedAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    TORCH_CHECK(bytes <= kMaxElements * sizeof(double),
                "a tensor is over the limit of ", kMaxElements, " elements");
    void* memory = bytes == 0 ? nullptr : std::malloc(bytes);
    if (memory != nullptr) std::memset(memory, fill, bytes);
    return {memory, memory, &std::free, c10::Device(c10::kCPU)};
  }
  c10::DeleterFnPtr raw_deleter() const override { return &std::free; }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

  uint8_t fill = 0;
};

class Silence final : public c10::WarningHandler {
  void process(const c10::Warning& /*warning*/) override {}
};

CappedAllocator& Allocator() {
  static CappedAllocator allocator;
  return allocator;
}

}  // namespace

void PrepareLibTorch() {
  [[maybe_unused]] static const bool kPrepared = [] {
    static Silence silence;
    c10::WarningUtils::set_warning_handler(&silence);
    c10::SetCPUAllocator(&Allocator(), /*priority=*/1);
    // Rejected draws throw often, and nobody reads their C++ stacks.
    c10::SetStackTraceFetcher([] { return std::string(); });
    // A forked child starts OpenMP anew from the environment, and a second
    // thread there would only spin.
    for (const char* name : {"OMP_NUM_THREADS", "MKL_NUM_THREADS"})
      setenv(name, "1", 1);
    at::set_num_threads(1);
    return true;
  }();
}

void SetFreshMemoryByte(uint8_t byte) { Allocator().fill = byte; }

}  // namespace xf
