#include "src/device/host_twins.h"

#include <c10/core/CPUAllocator.h>

#include "src/device/sim_device.h"

namespace xf {
namespace {

void CopyGeometry(const at::Tensor& from, const at::Tensor& to) {
  to.unsafeGetTensorImpl()->set_sizes_and_strides(from.sizes(), from.strides(),
                                                  from.storage_offset());
}

bool SameGeometry(const at::Tensor& a, const at::Tensor& b) {
  return a.sizes() == b.sizes() && a.strides() == b.strides() &&
         a.storage_offset() == b.storage_offset();
}

// A tensor that reads `storage` as `model` reads its own.
at::Tensor Mirror(const at::Tensor& model, c10::Storage storage,
                  c10::DispatchKey backend) {
  TORCH_CHECK_NOT_IMPLEMENTED(model.layout() == c10::kStrided &&
                                  !model.is_quantized() && !model.is_nested(),
                              "sim holds only dense tensors");
  constexpr c10::DispatchKeySet kLazyBits({c10::DispatchKey::Conjugate,
                                           c10::DispatchKey::Negative,
                                           c10::DispatchKey::ZeroTensor});
  at::Tensor mirror = at::detail::make_tensor<c10::TensorImpl>(
      std::move(storage), (model.key_set() & kLazyBits).add(backend),
      model.dtype());
  CopyGeometry(model, mirror);
  return mirror;
}

// The memory of a CPU storage as sim memory, which keeps that storage alive.
c10::DataPtr Adopt(const c10::Storage& host) {
  return {host.mutable_data(), new c10::Storage(host),
          [](void* owner) { delete static_cast<c10::Storage*>(owner); },
          SimDevice()};
}

template <typename Convert>
c10::IValue MapTensors(const c10::IValue& value, const Convert& convert) {
  if (value.isTensor()) {
    return value.toTensor().defined() ? convert(value.toTensor()) : value;
  }
  if (!value.isTensorList() && !value.isOptionalTensorList()) return value;
  c10::impl::GenericList mapped(value.toList().elementType());
  for (const c10::IValue& item : value.toListRef()) {
    mapped.push_back(MapTensors(item, convert));
  }
  return mapped;
}

}  // namespace

c10::IValue HostTwins::ToHost(const c10::IValue& argument) {
  if (argument.isDevice() && argument.toDevice().is_privateuseone()) {
    CheckSimOrdinal(argument.toDevice());
    return c10::Device(c10::kCPU);
  }
  if (argument.isStorage()) return TwinOf(argument.toStorage());
  return MapTensors(
      argument, [this](const at::Tensor& t) { return c10::IValue(TwinOf(t)); });
}

c10::IValue HostTwins::ToSim(const c10::IValue& result) {
  return MapTensors(result, [this](const at::Tensor& t) {
    return c10::IValue(OriginalOf(t));
  });
}

void HostTwins::WriteBack() {
  for (const auto& [original, twin] : storages_) {
    if (twin.data() != original.data()) {
      original.set_data_ptr_noswap(Adopt(twin));
    }
    if (twin.nbytes() != original.nbytes()) original.set_nbytes(twin.nbytes());
  }
  for (const auto& [original, twin] : tensors_) {
    if (original.is_same(twin)) continue;
    if (c10::Storage storage = OriginalOf(twin.storage());
        !storage.is_alias_of(original.storage())) {
      original.unsafeGetTensorImpl()->set_storage_keep_dtype(
          std::move(storage));
    }
    if (!SameGeometry(twin, original)) CopyGeometry(twin, original);
  }
}

at::Tensor HostTwins::TwinOf(const at::Tensor& tensor) {
  for (const auto& [original, twin] : tensors_) {
    if (original.is_same(tensor)) return twin;
  }
  const at::Tensor twin =
      tensor.is_cpu()
          ? tensor
          : Mirror(tensor, TwinOf(tensor.storage()), c10::DispatchKey::CPU);
  tensors_.push_back({tensor, twin});
  return twin;
}

c10::Storage HostTwins::TwinOf(const c10::Storage& storage) {
  for (const auto& [original, twin] : storages_) {
    if (original.is_alias_of(storage)) return twin;
  }
  const c10::Storage twin(c10::Storage::use_byte_size_t(), storage.nbytes(),
                          c10::DataPtr(storage.mutable_data(), c10::kCPU),
                          c10::GetCPUAllocator(), storage.resizable());
  storages_.push_back({storage, twin});
  return twin;
}

at::Tensor HostTwins::OriginalOf(const at::Tensor& twin) {
  for (const auto& pair : tensors_) {
    if (pair.twin.is_same(twin)) return pair.original;
  }
  return Mirror(twin, OriginalOf(twin.storage()),
                c10::DispatchKey::PrivateUse1);
}

c10::Storage HostTwins::OriginalOf(const c10::Storage& twin) {
  for (const auto& pair : storages_) {
    if (pair.twin.is_alias_of(twin)) return pair.original;
  }
  // The kernel allocated this one.
  const c10::Storage original(c10::Storage::use_byte_size_t(), twin.nbytes(),
                              Adopt(twin), SimAllocator(), twin.resizable());
  storages_.push_back({original, twin});
  return original;
}

}  // namespace xf
