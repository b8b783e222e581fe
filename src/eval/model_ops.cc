#include "src/eval/model_ops.h"

#include <ATen/ops/batch_norm.h>

namespace xf {
namespace {

at::Tensor InvokeCustom(const Statement& statement, const Environment& env) {
  const std::string& name = statement.op->name;
  const Value& operand = statement.args[1];
  if (name == "custom_shift_") {
    TORCH_CHECK(
        statement.args[0].Is<List>() && !statement.args[0].As<List>()->empty(),
        "an argument should be a list");
    for (const Value& each : *statement.args[0].As<List>())
      env.TensorOf(each).add_(env.IntegerOf(operand));
    return {};
  }
  const at::Tensor& self = env.TensorOf(statement.args[0]);
  if (name == "custom_add_")
    return self.new_empty(self.sizes()).copy_(self.add_(env.TensorOf(operand)));
  if (name == "custom_scale_") self.mul_(env.IntegerOf(operand));
  if (name == "custom_copy_") self.copy_(env.TensorOf(operand));
  if (name == "custom_count_") {
    self.add_(1);
    env.TensorOf(operand).add_(1);
  }
  return {};
}

at::Tensor BatchNorm(const Statement& statement, const Environment& env) {
  const auto tensor = [&](size_t i) {
    return statement.args[i].Is<Absent>() ? at::Tensor()
                                          : env.TensorOf(statement.args[i]);
  };
  const bool training = statement.op->params[1].Writes();
  const at::Tensor input = tensor(0);
  TORCH_CHECK(input.dim() >= 2 && (!training || input.numel() > input.size(1)),
              "a channel needs more than one value");
  return at::batch_norm(input, tensor(3), tensor(4), tensor(1), tensor(2),
                        training, /*momentum=*/0.25, /*eps=*/1e-5,
                        /*cudnn_enabled=*/false);
}

}  // namespace

at::Tensor InvokeModelOp(const Statement& statement,
                         const Environment& environment) {
  const Op& op = *statement.op;
  if (op.family == Family::kCustom) return InvokeCustom(statement, environment);
  if (op.family == Family::kLayer) return BatchNorm(statement, environment);
  if (op.family == Family::kData) {
    const int64_t value = environment.IntegerOf(statement.args[0]);
    const int64_t bound = environment.IntegerOf(statement.args[1]);
    TORCH_CHECK(op.name == "check_at_least" ? value >= bound : value <= bound,
                "the check fails");
    return {};
  }
  const bool is_filled = op.name == "lazy_buffer" && statement.result &&
                         environment.IsBound(*statement.result);
  return is_filled ? environment[*statement.result]
                   : environment.TensorOf(statement.args.back());
}

std::optional<Var> ApplyAssignment(const Statement& statement,
                                   Environment& environment) {
  const std::string& name = statement.op->name;
  const at::Tensor value = environment.TensorOf(statement.args.back());
  if (name == "store") environment.stored = value;
  if (name == "append") environment.appended.push_back(value);
  if (name != "rebind") return std::nullopt;
  const Var slot = *statement.args[0].As<Var>();
  environment.Bind(slot, value);
  return slot;
}

}  // namespace xf
