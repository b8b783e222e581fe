// What models are made of besides tensor ops: custom ops, changing state,
// values from data, layers, and the markers of blocks.

#include "src/program/op_row.h"

namespace xf {

std::vector<OpRow> CustomRows() {
  using enum Math;
  const auto call = [](const std::string& name) {
    return "custom=torch.ops.xf." + name + "({*})";
  };
  constexpr int kWrites = kPythonOnly | kNoResult;
  // clang-format off
  return {
      {"custom_scale_", "update self:any, other:{2|-1|3}, /", call("custom_scale_"), kWrites | kNumbers, kProduct},
      {"custom_copy_", "overwrite self:any, src:cast_source, /", call("custom_copy_"), kWrites},
      // It returns a copy of what it has written.
      {"custom_add_", "update self:any, other:source, /", call("custom_add_"), kPythonOnly | kNumbers, kSum},
      {"custom_count_", "update self:any, update other:sibling, /", call("custom_count_"), kWrites | kNumbers, kSum},
      {"custom_shift_", "update self:several, scalar:{1|2|3}, /", call("custom_shift_"), kWrites | kNumbers, kSum},
  };
  // clang-format on
}

std::vector<OpRow> StateRows() {
  constexpr int kAssigns = kPythonOnly | kNoResult;
  // clang-format off
  return {
      {"rebind", "meta self:slot, alias value:successor", "assignment={self} = {value}", kAssigns},
      {"hold", "alias self:slot", "assignment={self}", kPythonOnly},
      {"lazy_buffer", "alias value:any", "assignment=self.{result} = ({value} if self.{result} is None else self.{result})", kPythonOnly},
      {"store", "alias value:any", "assignment=batch[\"stored\"] = {value}", kAssigns},
      {"append", "alias value:any", "append=items.append({value})", kAssigns},
  };
  // clang-format on
}

std::vector<OpRow> DataRows() {
  constexpr int kChecks = kPythonOnly | kNoResult;
  // clang-format off
  return {
      {"nonzero", "index self:any", kBoth},
      {"masked_select", "self:any, index mask:mask", kBoth},
      {"check_at_least", "meta value:whole_item, meta bound:{0|-4}", "check=torch._check({value} >= {bound})", kChecks},
      {"check_at_most", "meta value:whole_item, meta bound:{7|4}", "check=torch._check({value} <= {bound})", kChecks},
  };
  // clang-format on
}

std::vector<OpRow> LayerRows() {
  using enum Math;
  const auto functional = [](const std::string& name,
                             const std::string& arguments = "{*}") {
    return "function=torch.nn.functional." + name + "(" + arguments + ")";
  };
  const std::string filters =
      ", weight:filters, bias:bias?, stride:window_step?, "
      "padding:window_step?, dilation:window_step?, groups:{1}?";
  const std::string gains = ", weight:per_channel?, bias:per_channel?";
  constexpr int kReal = kFloats | kFilled;
  // clang-format off
  return {
      {"linear", "input:any, weight:linear_weight, bias:bias?", functional("linear"), kReal | kRank1, kAffine},
      {"conv1d", "input:batch_of_rank_3" + filters, functional("conv1d"), kReal, kAffine},
      {"conv2d", "input:batch_of_rank_4" + filters, functional("conv2d"), kReal, kAffine},
      {"embedding", "weight:any, index indices:positions, padding_idx:{-1}??, scale_grad_by_freq:{false}??, sparse:{false}??", functional("embedding", "{indices}, {weight}"), kReal | kMatrix},
      {"batch_norm", "input:batch_of_rank_3, running_mean:running, running_var:running" + gains, functional("batch_norm"), kReal | kPythonOnly, kRounds},
      {"batch_norm_training", "input:batch_of_rank_3, update running_mean:running, update running_var:running" + gains, functional("batch_norm", "{*}, training=True, momentum=0.25"), kReal | kPythonOnly, kRounds},
      {"layer_norm", "input:batch_of_rank_3, normalized_shape:last_sizes, weight:per_feature?, bias:per_feature?, eps:{1e-05}?, cudnn_enable:{true}??", functional("layer_norm"), kReal, kRounds},
      {"scaled_dot_product_attention", "query:heads, key:like_first, value:like_first, attn_mask:attention_mask?, dropout_p:{0.0}?, is_causal:flag?, *, scale:{0.5|0.25}?, enable_gqa:{false}?", functional("scaled_dot_product_attention"), kReal, kRounds},
      {"rnn_relu_cell", "input:any, hx:hidden, w_ih:input_weight, w_hh:hidden_weight, b_ih:hidden_bias?, b_hh:hidden_bias?", "function", kReal | kMatrix, kAffine},
  };
  // clang-format on
}

// These patterns are for titles. python_forward.cc prints the blocks in full.
std::vector<OpRow> ControlRows() {
  constexpr int kBegins = kPythonOnly | kOpens;
  // clang-format off
  return {
      {"cond", "index pred:truth", "block=cond({pred}):", kBegins | kNoResult},
      {"while_loop", "index limit:trips", "block=while_loop({limit}):", kBegins | kCarries},
      {"scan", "xs:any", "block=scan({xs}):", kBegins | kCarries | kRank1 | kFilled},
      {"map", "xs:any", "block=map({xs}):", kBegins | kRank1 | kFilled},
      {"submodule", "meta times:{2|3}", "again=submodule({times}):; shared=shared_submodule({times}):", kBegins | kCarries | kNoResult},
      {"carry", "init:any", "block=carry({init})", kPythonOnly},
      {"else", "value:any", "block=else({value}):", kBegins | kCloses | kNoResult},
      {"end", "value:any?, stacked:{true}?", "block=end({*})", kPythonOnly | kCloses},
  };
  // clang-format on
}

std::vector<OpRow> RegionRows() {
  constexpr int kBegins = kPythonOnly | kOpens | kNoResult;
  // clang-format off
  return {
      {"autocast", "dtype:{bfloat16|float16}, /, *, enabled:flag?", "with=with torch.autocast({device_type}, {*}):", kBegins},
      {"grad_mode", "mode:{false|true}", "named=with torch.{mode.grad}():; set=with torch.set_grad_enabled({mode}):", kBegins},
      {"inference_mode", "mode:{true}", "with=with torch.inference_mode({mode}):", kBegins},
  };
  // clang-format on
}

}  // namespace xf
