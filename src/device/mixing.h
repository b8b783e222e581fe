// Which calls may mix sim and CPU tensors. The rules are CUDA's.

#ifndef EXPORTFUZZ_SRC_DEVICE_MIXING_H_
#define EXPORTFUZZ_SRC_DEVICE_MIXING_H_

#include <ATen/core/ivalue.h>

namespace c10 {
class OperatorHandle;
}  // namespace c10

namespace xf {

// Throws c10::Error if CUDA would refuse these arguments for their devices.
void CheckMixing(const c10::OperatorHandle& op,
                 c10::ArrayRef<c10::IValue> arguments);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_DEVICE_MIXING_H_
