#include "src/model/outline.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "src/base/json.h"
#include "src/base/text.h"

namespace xf {
namespace {

// Returns the code with the name that `name_of` gives for each value in it.
std::string Spell(const std::string& code,
                  const std::function<std::string(int)>& name_of) {
  std::string text;
  for (size_t at = 0; at < code.size(); ++at) {
    const size_t end = code.find_first_not_of("0123456789", at + 1);
    if (code[at] == '$' && end > at + 1 && end < code.size() &&
        code[end] == '$') {
      text += name_of(std::stoi(code.substr(at + 1, end - at - 1)));
      at = end;
    } else {
      text += code[at];
    }
  }
  return text;
}

class Printer {
 public:
  explicit Printer(const Outline& outline) : outline_(outline) {
    for (const Outline::Statement& statement : outline.statements)
      AddStatement(statement);
  }

  std::string Text() const {
    std::vector<std::string> parameters = {"self"};
    std::vector<std::string> dynamic;
    for (const int input : inputs_) {
      parameters.push_back(names_.at(input));
      std::vector<std::string> dims;
      for (const int dim : outline_.values[input].dynamic)
        dims.push_back(fmt::format("{}: torch.export.Dim.AUTO", dim));
      dynamic.push_back("{" + Join(dims, ", ") + "}");
    }
    std::string text = Contains(state_, "types.")
                           ? "import types\nimport torch\n\n"
                           : "import torch\n\n";
    if (const std::string shapes = Join(dynamic, ", "); Contains(shapes, "Dim"))
      text += "DYNAMIC = [" + shapes + "]\n\n";
    text += "\nclass M(torch.nn.Module):\n";
    if (!state_.empty()) {
      text += "    def __init__(self):\n        super().__init__()\n" +
              Seeded(state_, 0, "        ") + "\n";
    }
    text += fmt::format("    def forward({}):\n{}        return {}\n",
                        Join(parameters, ", "), body_, Join(Outputs(), ", "));
    const bool has_second = Inputs(0) != Inputs(1);
    for (int call = 0; call < (has_second ? 2 : 1); ++call) {
      text += fmt::format("\n\ndef inputs{}():\n{}", call == 0 ? "" : "2",
                          Seeded(Inputs(call), call + 1, "    "));
    }
    return text;
  }

 private:
  static std::string Seeded(const std::string& lines, int seed,
                            std::string_view indent) {
    return Contains(lines, "torch.rand")
               ? fmt::format("{}torch.manual_seed({})\n{}", indent, seed, lines)
               : lines;
  }

  std::string Inputs(int call) const {
    std::vector<std::string> items;
    items.reserve(inputs_.size());
    for (const int input : inputs_)
      items.push_back(outline_.values[input].stand_ins[call]);
    return fmt::format("    return ({}{})\n", Join(items, ", "),
                       items.size() == 1 ? "," : "");
  }

  // A module that only writes still has to return something.
  std::vector<std::string> Outputs() const {
    std::vector<std::string> outputs;
    for (const int result : results_) {
      if (!read_.contains(result) || outline_.values[result].returned)
        outputs.push_back(names_.at(result));
    }
    if (outputs.empty() || ends_in_write_) outputs.push_back(written_);
    return outputs;
  }

  void AddSource(int number) {
    const Outline::Value& value = outline_.values[number];
    if (value.role == "input") {
      names_[number] = fmt::format("x{}", inputs_.size());
      inputs_.push_back(number);
      return;
    }
    const bool is_held = value.role == "held";
    const std::string name = names_[number] =
        fmt::format("self.{}{}", is_held ? 'b' : value.role[0], members_++);
    const std::string& data = value.stand_ins[0];
    const std::string made =
        is_held || value.role == "buffer" ? "torch.nn.Buffer(" + data + ")"
        : value.role == "parameter"       ? "torch.nn.Parameter(" + data + ")"
                                          : data;
    state_ += fmt::format("        {} = {}{}\n", name,
                          value.names > 1 ? name + "_again = " : "", made);
    if (!is_held) return;
    state_ += fmt::format(
        "        {0}_holder = types.SimpleNamespace(tensor={0})\n", name);
    names_[number] += "_holder.tensor";
  }

  void AddStatement(const Outline::Statement& statement) {
    std::string first;
    const std::string code = Spell(statement.code, [&](int number) {
      if (!names_.contains(number)) AddSource(number);
      read_.insert(number);
      if (first.empty()) first = names_[number];
      return names_[number];
    });
    std::vector<std::string> targets;
    for (const int result : statement.results) {
      targets.push_back(result < 0 ? "_" : fmt::format("v{}", results_.size()));
      if (result < 0) continue;
      names_[result] = targets.back();
      results_.push_back(result);
    }
    ends_in_write_ = std::ranges::count(targets, "_") == std::ssize(targets);
    if (ends_in_write_) written_ = first;
    body_ +=
        fmt::format("        {}{}{}\n", statement.context,
                    ends_in_write_ ? "" : Join(targets, ", ") + " = ", code);
  }

  const Outline& outline_;
  std::map<int, std::string> names_;
  std::vector<int> inputs_;
  std::vector<int> results_;
  std::set<int> read_;
  int members_ = 0;
  bool ends_in_write_ = false;
  std::string written_;
  std::string state_;
  std::string body_;
};

// These are tried on each value that is left, and each makes it plainer.
const auto kSimplifications = std::to_array<void (*)(Outline::Value&)>({
    [](Outline::Value& value) { value.returned = false; },
    [](Outline::Value& value) { value.names = 1; },
    [](Outline::Value& value) {
      if (value.role == "held") value.role = "buffer";
    },
    [](Outline::Value& value) { value.role = "input"; },
});

}  // namespace

Outline ReadOutline(const std::string& json) {
  const Json fields = Json::parse(json);
  Outline outline;
  for (const Json& each : fields.at("values")) {
    outline.values.push_back({each.at("role"), each.at("names"),
                              each.at("stand_ins"), each.at("dynamic")});
  }
  for (const Json& each : fields.at("statements")) {
    outline.statements.push_back(
        {each.at("context"), each.at("code"), each.at("results")});
  }
  return outline;
}

std::string PrintModule(const Outline& outline) {
  return Printer(outline).Text();
}

Outline Minimize(Outline outline,
                 const std::function<bool(const Outline&)>& fails) {
  std::set<std::string> tried;
  bool has_failed = false;
  const auto take = [&](const Outline& candidate) {
    const std::string text = PrintModule(candidate);
    if (candidate.statements.empty() || !tried.insert(text).second ||
        !fails(candidate))
      return false;
    outline = candidate;
    return has_failed = true;
  };
  const auto make_static = [&] {
    Outline fixed = outline;
    for (Outline::Value& value : fixed.values) {
      value.dynamic.clear();
      value.stand_ins[1] = value.stand_ins[0];
    }
    take(fixed);
  };
  // A wrong value may be lost on its way to the model's results.
  for (Outline::Value& value : outline.values) value.returned = true;
  make_static();
  if (!has_failed) take(outline);
  // A call that only the model's own file can make spoils the whole, and so
  // parts are tried even if the whole does not fail.
  for (size_t length = outline.statements.size(); length > 1;) {
    length = (length + 1) / 2;
    for (size_t end = outline.statements.size(); end > 0;) {
      const size_t begin = end - std::min(length, end);
      Outline candidate = outline;
      auto& statements = candidate.statements;
      statements.erase(statements.begin() + static_cast<ptrdiff_t>(begin),
                       statements.begin() + static_cast<ptrdiff_t>(end));
      take(candidate);
      end = begin;
    }
    if (!has_failed && length * 8 < outline.statements.size()) break;
  }
  if (!has_failed) return {};
  make_static();
  for (const auto& simplify : kSimplifications) {
    for (size_t i = 0; i < outline.values.size(); ++i) {
      Outline candidate = outline;
      simplify(candidate.values[i]);
      take(candidate);
    }
  }
  return outline;
}

}  // namespace xf
