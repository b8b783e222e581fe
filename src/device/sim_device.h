// The simulated device, "sim": a second device on PrivateUse1 that needs no
// hardware. It keeps its tensors in host memory and computes with the CPU's
// kernels, but transfers copy and mixed devices raise, as on CUDA.
//
// Linking this library registers the device; there is nothing to call.

#ifndef EXPORTFUZZ_SRC_DEVICE_SIM_DEVICE_H_
#define EXPORTFUZZ_SRC_DEVICE_SIM_DEVICE_H_

#include <c10/core/Allocator.h>
#include <c10/core/Device.h>

namespace xf {

inline c10::Device SimDevice() { return {c10::kPrivateUse1, 0}; }

// Throws unless `device` is "sim" or "sim:0".
void CheckSimOrdinal(c10::Device device);

c10::Allocator* SimAllocator();

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_DEVICE_SIM_DEVICE_H_
