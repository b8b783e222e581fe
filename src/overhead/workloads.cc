#include "src/overhead/workloads.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <span>

#include "src/base/text.h"

namespace xf::overhead {
namespace {

constexpr int kCycle = 5;
constexpr std::string_view kSubclass = "subclass";
constexpr std::string_view kMakeSubclass = "make_subclass";

// Each statement works on `x`, which is 4 by 4, and is needed for the result.
struct Workload {
  std::string_view name;
  std::string_view before;
  // Repeated to make up the size. '#' stands for the statement's number, and
  // '@' for the argument that names the device.
  std::array<std::string_view, kCycle> cycle;
  // Dynamo fails on a subclass that is written to and then returned as it is.
  std::string_view after = "x = x.clone()";
};

constexpr std::array kWorkloads = {
    Workload{"to_chain",
             "",
             {"x = x.to(torch.float64)", "x = x.to('cpu')",
              "x = x.to(torch.int32)", "x = x.to('cpu', torch.float32)",
              "x = x.to(torch.float32, copy=True)"}},
    Workload{"copy_chain",
             "x, y = x.clone(), x.double()",
             {"y.copy_(x)", "x.copy_(y)", "y.copy_(x)", "x.copy_(y)",
              "x.copy_(y.sum(0))"}},
    Workload{"creation",
             "",
             {"x = x + torch.ones(4, 4@)", "x = x + torch.zeros_like(x)",
              "x = x + x.new_ones(4)", "x = x - torch.arange(4.0@)",
              "x = x - torch.full((4, 1), 0.5@)"}},
    Workload{"view_writes",
             "x = x.clone()",
             {"x[1].add_(1)", "x[:, 1:3].neg_()", "x.view(16).sub_(1)",
              "x.t().mul_(-1)", "x[2] = 0.5"}},
    Workload{"view_chain",
             "base = x = x.clone()",
             {"x = x.t()", "x = x.unsqueeze(0)", "x = x.permute(0, 2, 1)",
              "x = x.squeeze(0)", "x = x.view(4, 4)"},
             "x = x.add_(1) + base"},
    Workload{"buffers",
             "",
             {"x = x.add(self.b#)", "x = x.sub(self.b#)", "x = x.mul(self.b#)",
              "x = x.add(self.b#)", "self.b#.add_(x)"}},
};

struct Stage {
  std::string_view name;
  std::vector<std::string_view> forms;
};

// Non-strict export raises on `_make_subclass`. Its graph of a subclass is that
// of plain tensors, so the stages after it have nothing new to measure.
const std::vector<Stage>& Stages() {
  static const std::vector<Stage> kStages = {
      {"dynamo", {kPlain, kSubclass, kMakeSubclass}},
      {"strict", {kPlain, kSubclass, kMakeSubclass}},
      {"export", {kPlain, kSubclass}},
      {"saveload", {kPlain}},
      {"decompose", {kPlain}},
      {"relax-import", {kPlain}},
      {"tvm-compile", {kPlain}}};
  return kStages;
}

// `comptime` calls its first argument whenever Dynamo traces the line, and its
// second whenever Python runs it.
constexpr std::string_view kSubclassText =
    R"(from torch._dynamo.comptime import comptime

TALLY = {"torch_function_traced": 0, "torch_function_called": 0}

def traced(context):
    TALLY["torch_function_traced"] += 1

def called():
    TALLY["torch_function_called"] += 1

class Sub(torch.Tensor):
    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        comptime(traced, called)
        return super().__torch_function__(func, types, args, kwargs or {})
)";

constexpr std::string_view kModuleText = R"(import torch
{subclass}
class M(torch.nn.Module):
    def __init__(self):
        super().__init__()
        for i in range({buffers}):
            self.register_buffer(f"b{{i}}", torch.ones(4, 4@))

    def forward(self, x):
        {body}
        return x

def inputs():
    return (torch.ones(4, 4@){cast},)
)";

std::string OnDevice(const std::string& module, Device device) {
  if (device == Device::kCpu) return ReplaceAll(module, "@)", ")");
  const std::string name = fmt::format("'{}:0'", kDeviceName(device));
  return fmt::format("{}\nDEVICE = {}\n",
                     ReplaceAll(ReplaceAll(module, "'cpu'", name), "@)",
                                ", device=" + name + ")"),
                     name);
}

std::string Module(std::span<const Workload> parts, std::string_view form,
                   int size, Device device) {
  std::vector<std::string> lines;
  bool buffers = false;
  for (const Workload& part : parts) {
    if (!part.before.empty()) lines.emplace_back(part.before);
    for (int i = 0; i < size; ++i) {
      if (form == kMakeSubclass && i % kCycle == 0)
        lines.emplace_back("x = torch.Tensor._make_subclass(Sub, x)");
      const std::string_view line = part.cycle.at(i % kCycle);
      buffers = buffers || Contains(line, "#");
      lines.push_back(ReplaceAll(line, "#", std::to_string(i)));
    }
    lines.emplace_back(part.after);
  }
  const bool plain = form == kPlain;
  return OnDevice(
      fmt::format(kModuleText, fmt::arg("subclass", plain ? "" : kSubclassText),
                  fmt::arg("buffers", buffers ? size : 0),
                  fmt::arg("body", Join(lines, "\n        ")),
                  fmt::arg("cast", plain ? "" : ".as_subclass(Sub)")),
      device);
}

}  // namespace

std::string Variant::Source(Device device) const {
  return Module({std::ranges::find(kWorkloads, workload, &Workload::name), 1},
                form, size, device);
}

std::string Case::Name() const {
  return fmt::format("{}/{}/{}/{}", variant.workload, variant.form, stage,
                     variant.size);
}

std::optional<Case> Case::Parse(std::string_view name) {
  const std::vector<std::string> parts = Split(name, '/');
  if (parts.size() != 4) return std::nullopt;
  Case parsed{{parts[0], parts[1]}, parts[2]};
  std::from_chars(parts[3].data(), parts[3].data() + parts[3].size(),
                  parsed.variant.size);
  return parsed.Name() == name ? std::optional(parsed) : std::nullopt;
}

std::vector<std::string> WorkloadNames() {
  std::vector<std::string> names;
  for (const Workload& workload : kWorkloads) names.emplace_back(workload.name);
  return names;
}

std::vector<std::string> StageNames() {
  std::vector<std::string> names;
  for (const Stage& stage : Stages()) names.emplace_back(stage.name);
  return names;
}

std::vector<Case> AllCases(bool full) {
  std::vector<Case> cases;
  for (const std::string& workload : WorkloadNames()) {
    for (const int size : kSizes) {
      for (const std::string_view form : {kPlain, kSubclass, kMakeSubclass}) {
        for (const Stage& stage : Stages()) {
          const bool usual = form == kPlain || size == kSizes.front() ||
                             (workload == "to_chain" && form == kSubclass &&
                              stage.name == "dynamo");
          if ((usual || full) && std::ranges::count(stage.forms, form) != 0) {
            cases.push_back(
                {{workload, std::string(form), size}, std::string(stage.name)});
          }
        }
      }
    }
  }
  return cases;
}

std::vector<std::string> WarmUpSources(Device device) {
  const auto first = std::span(kWorkloads).first(1);
  return {Module(kWorkloads, kPlain, kCycle, device),
          Module(first, kSubclass, kCycle, device),
          Module(first, kMakeSubclass, kCycle, device)};
}

}  // namespace xf::overhead
