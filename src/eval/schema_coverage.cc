#include "src/eval/schema_coverage.h"

#include <ATen/core/dispatch/Dispatcher.h>

#include <algorithm>
#include <tuple>

#include "src/base/text.h"

namespace xf {
namespace {

constexpr std::string_view kNamespace = "aten::";

// TorchScript's builtins have schemas too, but no kernel in the dispatcher.
bool IsPublic(const c10::OperatorHandle& handle) {
  const std::string& name = handle.operator_name().name;
  return handle.hasSchema() && name.starts_with(kNamespace) &&
         name[kNamespace.size()] != '_';
}

// Null for ops of no group.
const char* GroupOf(std::string_view stem, const c10::FunctionSchema& schema) {
  if (schema.is_mutable() || schema.returns().size() != 1) return nullptr;
  const c10::Argument& result = schema.returns()[0];
  if (!Contains(result.type()->str(), "Tensor")) return nullptr;
  if (stem == "to" || stem.starts_with("to_") || stem == "type_as" ||
      stem == "clone" || stem == "contiguous" || stem == "pin_memory") {
    return "conversion";
  }
  if (result.alias_info() != nullptr) return "view";
  return schema.argumentIndexWithName("layout") &&
                 schema.argumentIndexWithName("device")
             ? "creation"
             : nullptr;
}

std::string ReasonToExclude(const std::string& stem,
                            const std::string& overload) {
  for (const Exclusion& exclusion : Exclusions()) {
    for (const std::string& entry : Split(exclusion.stems, ' ')) {
      if (entry == stem || entry == stem + "." + overload) {
        return std::string(exclusion.reason);
      }
    }
  }
  return "";
}

}  // namespace

std::vector<OpCoverage> SchemaCoverage() {
  std::vector<OpCoverage> coverage;
  c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
  for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
    const auto handle = dispatcher.findOp(name);
    if (!handle || !IsPublic(*handle)) continue;
    const std::string stem = name.name.substr(kNamespace.size());
    const char* group = GroupOf(stem, handle->schema());
    if (group == nullptr) continue;
    const std::string& overload = name.overload_name;
    OpCoverage& op = coverage.emplace_back(
        OpCoverage{.name = overload.empty() ? stem : stem + "." + overload,
                   .group = group});
    op.covered = FindOp(op.name) != nullptr;
    if (!op.covered) op.reason = ReasonToExclude(stem, overload);
  }
  std::ranges::sort(coverage, {}, [](const OpCoverage& op) {
    return std::tie(op.group, op.name);
  });
  return coverage;
}

std::optional<std::vector<std::string>> SchemaArguments(const Op& op) {
  const size_t stem = op.Stem().size();
  const auto handle = c10::Dispatcher::singleton().findSchema(
      {std::string(kNamespace) + op.name.substr(0, stem),
       op.name.substr(std::min(stem + 1, op.name.size()))});
  if (!handle) return std::nullopt;
  std::vector<std::string> names;
  for (const c10::Argument& argument : handle->schema().arguments()) {
    names.push_back(argument.name());
  }
  return names;
}

}  // namespace xf
