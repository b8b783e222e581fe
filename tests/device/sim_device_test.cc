#include "src/device/sim_device.h"

#include <ATen/ops/_foreach_add.h>
#include <ATen/ops/add.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/tril_indices.h>
#include <ATen/ops/where.h>
#include <c10/core/CPUAllocator.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <vector>

namespace xf {
namespace {

using at::Tensor;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;
using Indices = c10::List<std::optional<Tensor>>;

Tensor OnSim(int64_t count, at::ScalarType dtype = at::kFloat) {
  return at::arange(count, at::device(SimDevice())).to(dtype);
}

Tensor OnCpu(int64_t count, at::ScalarType dtype = at::kFloat) {
  return at::arange(count).to(dtype);
}

std::vector<double> Values(const Tensor& tensor) {
  const Tensor flat = tensor.cpu().to(at::kDouble).contiguous();
  const double* first = flat.const_data_ptr<double>();
  return {first, first + flat.numel()};
}

auto Raises(const char* text) {
  return ThrowsMessage<c10::Error>(HasSubstr(text));
}

TEST(SimTransfers, CopyInBothDirections) {
  const Tensor host = OnCpu(2);
  const Tensor sim = host.to(SimDevice());
  const Tensor back = sim.to(at::kCPU, at::kFloat, /*non_blocking=*/true);
  sim.add_(10);
  EXPECT_EQ(sim.device().str(), "sim:0");
  EXPECT_THAT(Values(sim), ElementsAre(10, 11));
  EXPECT_THAT(Values(host), ElementsAre(0, 1));
  EXPECT_THAT(Values(back), ElementsAre(0, 1));
  EXPECT_TRUE(sim.to(SimDevice()).is_same(sim));
}

TEST(SimTransfers, CastAndBroadcast) {
  const Tensor sim = OnSim(4, at::kLong).view({2, 2}).copy_(OnCpu(2).add(1.5));
  EXPECT_THAT(Values(sim), ElementsAre(1, 2, 1, 2));
  const Tensor host = OnCpu(4, at::kBool).view({2, 2}).copy_(OnSim(2));
  EXPECT_TRUE(host.is_cpu());
  EXPECT_THAT(Values(host), ElementsAre(0, 1, 0, 1));
}

TEST(SimTransfers, KeepEveryDtypeAndEmptyTensors) {
  for (const at::ScalarType dtype :
       {at::kBool, at::kByte, at::kChar, at::kShort, at::kInt, at::kLong,
        at::kHalf, at::kBFloat16, at::kFloat, at::kDouble}) {
    const Tensor sim = OnCpu(2, dtype).to(SimDevice()).flip(0);
    EXPECT_EQ(sim.scalar_type(), dtype);
    EXPECT_THAT(Values(sim), ElementsAre(1, 0)) << dtype;
    EXPECT_EQ(sim[0].item<double>(), 1) << dtype;
    EXPECT_THAT(Values(OnSim(0, dtype).mul(2)), IsEmpty()) << dtype;
  }
}

TEST(SimCreation, LandsOnTheOnlyDevice) {
  const auto unnumbered = at::device(c10::kPrivateUse1).dtype(at::kLong);
  EXPECT_EQ(at::ones({2}, unnumbered).device(), SimDevice());
  EXPECT_EQ(at::tril_indices(2, 2, 0, unnumbered).device(), SimDevice());
  EXPECT_THAT([] { at::ones({2}, c10::Device(c10::kPrivateUse1, 1)); },
              Raises("invalid device ordinal"));
}

TEST(SimCreation, UsesTheCurrentCpuAllocator) {
  struct Full final : c10::Allocator {
    c10::DataPtr allocate(size_t) override { TORCH_CHECK(false, "full"); }
    void copy_data(void*, const void*, size_t) const override {}
  } full;
  c10::Allocator* const usual = c10::GetCPUAllocator();
  c10::SetCPUAllocator(&full);
  EXPECT_THAT([] { OnSim(2); }, Raises("full"));
  EXPECT_THAT([] { SimAllocator()->allocate(8); }, Raises("full"));
  c10::SetCPUAllocator(usual);
}

TEST(SimMixing, Raises) {
  const auto mixed = Raises("Expected all tensors to be on the same device");
  EXPECT_THAT([] { OnSim(2).add(OnCpu(2)); }, mixed);
  EXPECT_THAT([] { OnCpu(2).add(OnSim(2)[0]); }, mixed);
  EXPECT_THAT([] { OnCpu(2)[0].add_(OnSim(2)[0]); }, mixed);
  EXPECT_THAT([] { at::cat({OnSim(2), OnCpu(2)}); }, mixed);
  EXPECT_THAT([] { OnSim(2).index_select(0, OnCpu(1, at::kLong)); }, mixed);
  EXPECT_THAT([] { OnCpu(2).index(Indices({OnSim(1, at::kLong)})); }, mixed);
  EXPECT_THAT([] { OnSim(2).masked_fill_(OnCpu(2, at::kBool)[1], 1); }, mixed);
  EXPECT_THAT([] { OnSim(2).set_(OnCpu(2)); }, mixed);
  const std::vector<Tensor> on_cpu = {OnCpu(2)};
  EXPECT_THAT([&] { at::_foreach_add_({OnSim(2)}, on_cpu); }, mixed);
}

TEST(SimMixing, AllowsCpuScalars) {
  const Tensor two = OnCpu(3)[2];
  EXPECT_EQ(two.mul(OnSim(2)).device(), SimDevice());
  EXPECT_THAT(Values(OnSim(2).add_(two)), ElementsAre(2, 3));
  EXPECT_THAT(Values(OnSim(3).ne_(two)), ElementsAre(1, 1, 0));
  EXPECT_THAT(Values(OnSim(2).fill_(two)), ElementsAre(2, 2));
  EXPECT_THAT(Values(OnCpu(2).fill_(OnSim(2)[1])), ElementsAre(1, 1));
  EXPECT_THAT(Values(at::where(OnSim(2, at::kBool), two, OnSim(2))),
              ElementsAre(0, 2));
}

TEST(SimMixing, AllowsCpuIndicesInSubscripts) {
  const Indices first_two({OnCpu(2, at::kLong)});
  EXPECT_THAT(Values(OnSim(3).index(first_two)), ElementsAre(0, 1));
  EXPECT_THAT(Values(OnSim(3).index_put_(first_two, OnCpu(8)[7])),
              ElementsAre(7, 7, 2));
}

TEST(SimAliasing, ViewsShareStorage) {
  const Tensor base = OnSim(4);
  const Tensor column = base.view({2, 2}).t()[1];
  EXPECT_TRUE(column.is_alias_of(base));
  EXPECT_THAT(column.strides(), ElementsAre(2));
  EXPECT_EQ(column.storage_offset(), 1);
  column.neg_();
  at::_foreach_add_({base.unfold(0, 1, 2)}, 10);
  EXPECT_THAT(Values(base), ElementsAre(10, -1, 12, -3));
}

TEST(SimAliasing, OverlapChecksStillApply) {
  const Tensor base = OnSim(4);
  EXPECT_THAT([&] { base.slice(0, 1).add_(base.slice(0, 0, 3)); },
              Raises("single memory location"));
  EXPECT_THAT([&] { base.slice(0, 1).copy_(base.slice(0, 0, 3)); },
              Raises("single memory location"));
  EXPECT_THAT(Values(base.add_(base)), ElementsAre(0, 2, 4, 6));
}

TEST(SimAliasing, SetTakesTheSourcesStorage) {
  const Tensor source = OnSim(4);
  const Tensor target = OnSim(1);
  target.set_(source.slice(0, 2)).zero_();
  EXPECT_TRUE(target.is_alias_of(source));
  EXPECT_THAT(Values(source), ElementsAre(0, 1, 0, 0));
}

TEST(SimResizing, OutGrowsFromEmpty) {
  Tensor out = OnSim(0);
  const Tensor transposed = OnSim(4).view({2, 2}).t();
  at::add_out(out, transposed, transposed);
  EXPECT_EQ(out.storage().device(), SimDevice());
  EXPECT_THAT(out.strides(), ElementsAre(1, 2));
  EXPECT_THAT(Values(out), ElementsAre(0, 4, 2, 6));
}

TEST(SimResizing, ViewsFollowAGrownStorage) {
  const Tensor base = OnSim(2);
  const Tensor view = base[1];
  base.resize_({1000});
  EXPECT_EQ(view.item<float>(), 1);
  base.fill_(5);
  EXPECT_EQ(view.item<float>(), 5);
  EXPECT_EQ(view.storage().nbytes(), 4000);
}

TEST(SimResizing, AsStridedChecksBounds) {
  const Tensor tensor = OnSim(4);
  EXPECT_THAT(Values(tensor.as_strided_({2}, {2}, 1)), ElementsAre(1, 3));
  EXPECT_THAT([&] { tensor.as_strided_({3}, {2}, 1); },
              Raises("out of bounds"));
}

}  // namespace
}  // namespace xf
