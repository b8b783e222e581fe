// A short statement about a statement or a program, such as "self:empty" or
// "via=unfold". Triggers and learned support are both made of these.

#ifndef EXPORTFUZZ_SRC_FEATURE_FACT_H_
#define EXPORTFUZZ_SRC_FEATURE_FACT_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace xf {

// Known faults store facts as text, so each keeps its meaning in every release.
struct Fact {
  enum class Topic : uint8_t {
    kGroup,     // is=write
    kSpelling,  // spelled=method
    kVia,       // via=unfold
    kWith,      // with=alpha
    kWithout,   // without=device
    kHas,       // has=buffer
    kSubclass,  // subclass=wrapper
    kReturns,   // returns=dict
    kTensor,    // self:empty, whose subject is "self"
    kArgument,  // dim<0, whose subject is "dim" and whose value is "<0"
    kFlag,      // casts
  };

  Topic topic = Topic::kFlag;
  std::string value;
  std::string subject = {};

  static Fact Flag(std::string_view name) {
    return {Topic::kFlag, std::string(name)};
  }
  static Fact Parse(std::string_view text);
  std::string Text() const;

  // Whether it is about an argument's value or the call's spelling, and so
  // means something only for ops that are called alike.
  bool IsAboutTheCall() const {
    return topic == Topic::kArgument || topic == Topic::kSpelling ||
           topic == Topic::kVia;
  }
  // Whether most plain programs have it, the reducer's among them, so that a
  // minimal program having it is no sign that it matters.
  bool IsCommonplace() const;
  // Whether it is about how the module is built or called, or about the block
  // that a statement is in. Those take other code through a target.
  bool IsCircumstance() const;
  // Returns what it says of a tensor, whichever tensor that is.
  Fact OfAnyTensor() const {
    return topic == Topic::kTensor ? Flag(value) : *this;
  }

  auto operator<=>(const Fact&) const = default;
};
using Topic = Fact::Topic;

// A set is sorted, and has each fact once.
using FactSet = std::vector<Fact>;

void Normalise(FactSet& facts);
bool Has(const FactSet& facts, const Fact& fact);

// These are for files, which separate facts with spaces.
FactSet ParseFacts(std::string_view text);
std::string FormatFacts(const FactSet& facts);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_FEATURE_FACT_H_
