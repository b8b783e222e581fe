// The notation in which ops are declared.
//
// A signature lists the ATen schema's arguments, in its order, as
// `[access] name:recipe[?]`. The access (op.h) defaults to `read`. A recipe
// names a function in generate/recipes_*.cc, or lists choices as `{1|2|none}`.
// `?` marks an optional argument, and `??` one that only torch.ops.aten takes.
// `/` and `*` mean what they mean in Python.
//
// Spellings are separated by `;`. `method` and `function` stand for the usual
// two, and `aten` is added to every ATen op. Others read `name=pattern`, where
//   {x}         is the argument x      {x.star}    its items, unpacked
//   {x.method}  its method: float, cpu {x.index}   its items, as a subscript
//   {x.grad}    enable_grad or no_grad {result}    the result's name
//   {*}         the arguments that the pattern does not name.
// A pattern applies only to statements whose arguments it can all express.

#ifndef EXPORTFUZZ_SRC_PROGRAM_OP_ROW_H_
#define EXPORTFUZZ_SRC_PROGRAM_OP_ROW_H_

#include <string>
#include <vector>

#include "src/program/op.h"

namespace xf {

struct OpRow {
  std::string name;
  std::string signature;
  std::string spellings;
  int traits = 0;
  Math math = Math::kMoves;
};

// Throws std::logic_error on a malformed row.
Op ParseRow(Family family, const OpRow& row);

std::vector<OpRow> ViewRows();
std::vector<OpRow> CreateRows();
std::vector<OpRow> ConvertRows();
std::vector<OpRow> ComputeRows();
std::vector<OpRow> SubclassRows();
std::vector<OpRow> CopyRows();
std::vector<OpRow> InPlaceRows();
std::vector<OpRow> IndexedRows();
std::vector<OpRow> OutRows();
std::vector<OpRow> ForeachRows();
std::vector<OpRow> MetadataRows();
std::vector<OpRow> CustomRows();
std::vector<OpRow> StateRows();
std::vector<OpRow> DataRows();
std::vector<OpRow> LayerRows();
std::vector<OpRow> ControlRows();
std::vector<OpRow> RegionRows();

// Fragments that many rows share.
inline constexpr const char* kBoth = "method; function";
inline constexpr const char* kAlpha = ", *, alpha:{2|-1|3|0|1}?";
inline constexpr const char* kFormat = ", memory_format:format?";
inline constexpr const char* kGenerator = ", *, generator:{none}?";
inline constexpr const char* kOptions =
    ", *, dtype:dtype?, layout:{strided}?, device:device?, pin_memory:{false}?";

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_PROGRAM_OP_ROW_H_
