#include "src/program/op_row.h"

#include <stdexcept>

#include "src/base/text.h"
#include "src/program/scanner.h"

namespace xf {
namespace {

Param ParseParam(const std::string& text) {
  Param param;
  const std::vector<std::string> words = Split(text, ' ');
  if (words.size() == 2) param.access = kAccessName.Find(words[0]).value();
  const std::vector<std::string> halves = Split(words.back(), ':');
  if (halves.size() != 2) throw std::logic_error("bad parameter: " + text);
  param.name = halves[0];
  param.optional = halves[1].ends_with('?');
  param.aten_only = halves[1].ends_with("??");
  const std::string recipe = halves[1].substr(0, halves[1].find('?'));
  if (!recipe.starts_with('{')) {
    param.recipe = recipe;
    return param;
  }
  for (const std::string& choice :
       Split(recipe.substr(1, recipe.size() - 2), '|')) {
    param.choices.push_back(Scanner(choice, {}).ReadValue());
  }
  return param;
}

std::vector<Param> ParseSignature(const std::string& signature) {
  std::vector<Param> params;
  bool keyword_only = false;
  for (const std::string& piece : Split(signature, ',')) {
    if (piece == "/") {
      for (Param& earlier : params) earlier.positional_only = true;
    } else if (piece == "*") {
      keyword_only = true;
    } else {
      params.push_back(ParseParam(piece));
      params.back().keyword_only = keyword_only;
    }
  }
  // Python calls it `input`, `self` or `tensors`, depending on the spelling.
  if (!params.front().keyword_only) params.front().positional_only = true;
  return params;
}

Spelling ParseSpelling(const Op& op, const std::string& text) {
  const std::string stem(op.Stem());
  if (text == "method") return {text, "{self}." + stem + "({*})"};
  if (text == "function") return {text, "torch." + stem + "({*})"};
  const size_t equals = text.find('=');
  if (equals == std::string::npos)
    throw std::logic_error("bad spelling " + text);
  const std::string pattern = text.substr(equals + 1);
  const bool assigns = Contains(pattern, "= {") && !pattern.ends_with(')');
  const bool compares = op.family == Family::kCompute;
  return {text.substr(0, equals), pattern, !assigns || compares};
}

}  // namespace

Op ParseRow(Family family, const OpRow& row) {
  Op op{.name = row.name,
        .family = family,
        .math = row.math,
        .traits = static_cast<uint32_t>(row.traits),
        .params = ParseSignature(row.signature)};
  for (const std::string& text : Split(row.spellings, ';')) {
    op.spellings.push_back(ParseSpelling(op, text));
  }
  if (!op.Has(kPythonOnly)) {
    std::string callee = "torch.ops.aten." + op.name;
    if (!Contains(op.name, ".")) callee += ".default";
    // Python takes no keyword after a dot.
    if (callee.ends_with(".from"))
      callee = "getattr(" + callee.substr(0, callee.rfind('.')) + ", \"from\")";
    op.spellings.push_back({"aten", callee + "({*})"});
  }
  return op;
}

}  // namespace xf
