#include "src/program/op.h"

#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "src/program/op_row.h"

namespace xf {
namespace {

std::vector<Op> BuildTable() {
  using enum Family;
  const std::vector<std::pair<Family, std::vector<OpRow>>> families = {
      {kView, ViewRows()},         {kCreate, CreateRows()},
      {kConvert, ConvertRows()},   {kCompute, ComputeRows()},
      {kSubclass, SubclassRows()}, {kCopy, CopyRows()},
      {kInPlace, InPlaceRows()},   {kIndexed, IndexedRows()},
      {kOut, OutRows()},           {kForeach, ForeachRows()},
      {kMetadata, MetadataRows()}, {kCustom, CustomRows()},
      {kState, StateRows()},       {kData, DataRows()},
      {kLayer, LayerRows()},       {kControl, ControlRows()},
      {kRegion, RegionRows()},
  };
  std::vector<Op> ops;
  for (const auto& [family, rows] : families) {
    for (const OpRow& row : rows) {
      ops.push_back(ParseRow(family, row));
      ops.back().index = ops.size() - 1;
    }
  }
  return ops;
}

}  // namespace

int Op::FindParam(std::string_view param) const {
  for (size_t i = 0; i < params.size(); ++i) {
    if (params[i].name == param) return static_cast<int>(i);
  }
  return -1;
}

std::span<const Op> AllOps() {
  static const std::vector<Op> kOps = BuildTable();
  return kOps;
}

const Op* FindOp(std::string_view name) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, const Op*> by_name;
    for (const Op& op : AllOps()) by_name.emplace(op.name, &op);
    return by_name;
  }();
  const auto found = kByName.find(name);
  return found == kByName.end() ? nullptr : found->second;
}

const Op& OpNamed(std::string_view name) {
  const Op* op = FindOp(name);
  if (op == nullptr) throw std::logic_error("no op " + std::string(name));
  return *op;
}

}  // namespace xf
