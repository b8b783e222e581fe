// CPU tensors that stand in for sim tensors during one call of a CPU kernel.
//
// A twin shares its original's memory, so writes need no copying back. Twins
// are the same tensor, or share a storage, exactly when their originals do, so
// the kernel's own overlap checks and shortcuts apply as on the CPU.

#ifndef EXPORTFUZZ_SRC_DEVICE_HOST_TWINS_H_
#define EXPORTFUZZ_SRC_DEVICE_HOST_TWINS_H_

#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>

#include <vector>

namespace xf {

class HostTwins {
 public:
  // An argument, with the CPU in place of every mention of sim.
  c10::IValue ToHost(const c10::IValue& argument);

  // Applies to the originals what the kernel did to the twins besides writing
  // elements: resizing, restriding, and setting another storage.
  void WriteBack();

  // A result, on sim. Arguments that were on the CPU stay there.
  c10::IValue ToSim(const c10::IValue& result);

 private:
  template <typename T>
  struct Pair {
    T original;
    T twin;
  };

  at::Tensor TwinOf(const at::Tensor& tensor);
  c10::Storage TwinOf(const c10::Storage& storage);
  at::Tensor OriginalOf(const at::Tensor& twin);
  c10::Storage OriginalOf(const c10::Storage& twin);

  std::vector<Pair<at::Tensor>> tensors_;
  std::vector<Pair<c10::Storage>> storages_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_DEVICE_HOST_TWINS_H_
