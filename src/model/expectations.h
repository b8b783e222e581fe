// The verdicts that a regression case expects. It carries them as comments,
// which read the same in a .xf program and in a .py module:
//
//   # exportfuzz: format 1
//   # exportfuzz: device sim
//   # exportfuzz: expect ok on export, functional
//   # exportfuzz: expect differs shape on decomposed

#ifndef EXPORTFUZZ_SRC_MODEL_EXPECTATIONS_H_
#define EXPORTFUZZ_SRC_MODEL_EXPECTATIONS_H_

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "src/oracle/pipeline.h"
#include "src/oracle/verdict.h"
#include "src/program/program.h"

namespace xf {

inline constexpr int kExpectationsFormat = 1;

struct Expectations {
  std::optional<Device> device;
  std::map<const Pipeline*, std::string>
      verdicts;  // As Verdict::Words has them.

  Pipelines pipelines() const;
};

// Throws InputError as "FILE:LINE: cause".
Expectations ReadExpectations(std::string_view text, const std::string& file,
                              PipelineLookup lookup = PipelineNamed);

// The text with these in place of those that it had, or else at its end.
std::string WithExpectations(std::string_view text,
                             const Expectations& expectations);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_MODEL_EXPECTATIONS_H_
