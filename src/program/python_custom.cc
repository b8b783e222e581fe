#include "src/program/python_custom.h"

#include <fmt/format.h>

#include <array>

namespace xf {
namespace {

struct Definition {
  std::string_view name;
  std::string_view mutated;
  std::string_view code;
};

// A definition outlives its module's globals, so no body names `torch`.
constexpr auto kDefinitions = std::to_array<Definition>({
    {"custom_scale_", R"("x")", R"((x: torch.Tensor, factor: int) -> None:
        x.mul_(factor))"},
    {"custom_copy_", R"("x")", R"((x: torch.Tensor, y: torch.Tensor) -> None:
        x.copy_(y))"},
    {"custom_add_", R"("x")",
     R"((x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        return x.new_empty(x.shape).copy_(x.add_(y))

    custom_add_.register_fake(lambda x, y: x.new_empty(x.shape)))"},
    {"custom_count_", R"("x", "y")",
     R"((x: torch.Tensor, y: torch.Tensor) -> None:
        x.add_(1)
        y.add_(1))"},
    {"custom_shift_", R"("xs")", R"((xs: list[torch.Tensor], step: int) -> None:
        for x in xs:
            x.add_(step))"},
});

constexpr std::string_view kDoubleGradient = R"(

class DoubleGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.clone()

    @staticmethod
    def backward(ctx, gradient):
        return gradient * 2
)";

}  // namespace

std::string CustomOpDefinitions(const Program& program) {
  std::string text;
  for (const auto& [name, mutated, code] : kDefinitions) {
    if (!program.Uses(name)) continue;
    text += fmt::format(R"(
if not hasattr(torch.ops.xf, "{0}"):
    @torch.library.custom_op("xf::{0}", mutates_args=[{1}])
    def {0}{2}
)",
                        name, mutated, code);
  }
  return program.Uses("double_gradient") ? text.append(kDoubleGradient) : text;
}

}  // namespace xf
