// Direct access to a tensor's elements, far cheaper than an op on tiny tensors.
// The simulated device's memory is host memory, so this serves it too.

#ifndef EXPORTFUZZ_SRC_EVAL_ELEMENTS_H_
#define EXPORTFUZZ_SRC_EVAL_ELEMENTS_H_

#include <ATen/core/TensorBase.h>
#include <c10/util/SmallVector.h>

#include <cstdint>
#include <string>
#include <vector>

#include "src/oracle/observation.h"
#include "src/program/dtype.h"

namespace xf {

c10::ScalarType ToScalarType(DType dtype);
// Throws for dtypes that programs do not use.
DType FromScalarType(c10::ScalarType type);

// Where each element starts in the storage, in bytes, in row-major order.
using Offsets = c10::SmallVector<int64_t, 64>;
Offsets ByteOffsets(const at::TensorBase& tensor);

// Row-major. A complex element is two, here and in WriteReals.
using Reals = c10::SmallVector<double, 64>;
Reals ReadReals(const at::TensorBase& tensor);

// Fills a contiguous tensor with `data`, repeated as needed.
void WriteReals(const at::TensorBase& tensor, const std::vector<double>& data);

bool HasSharedElements(const at::TensorBase& tensor);

// Whether it is a conjugate or a negative view.
bool IsLazyView(const at::TensorBase& tensor);

std::string_view StorageBytes(const at::TensorBase& tensor);

// All but the leaf's name and storage.
Leaf Observe(const at::TensorBase& tensor);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_EVAL_ELEMENTS_H_
