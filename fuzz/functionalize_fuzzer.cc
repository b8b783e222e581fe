// Eager against functionalized under libFuzzer. Inputs and artifacts are .xf
// text. EXPORTFUZZ_KNOWN replaces the built-in known faults with folders
// separated by colons, or with `none`.

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "fuzz/features.h"
#include "src/base/data.h"
#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/check/native.h"
#include "src/generate/generator.h"
#include "src/generate/mutator.h"
#include "src/program/text.h"
#include "src/triage/known.h"

namespace xf {
namespace {

constexpr Device kDevice = Device::kCpu;

// libFuzzer clears these before each input, and keeps one that sets a new one.
alignas(64) __attribute__((
    used, section("__libfuzzer_extra_counters"))) uint8_t counters[1 << 16];

const KnownFaults& Known() {
  static const KnownFaults kKnown = [] {
    const char* setting = std::getenv("EXPORTFUZZ_KNOWN");
    if (setting == nullptr)
      return KnownFaults::Load({DataPath("corpus/known")});
    if (std::string_view(setting) == "none") return KnownFaults();
    const std::vector<std::string> folders = Split(setting, ':');
    return KnownFaults::Load({folders.begin(), folders.end()});
  }();
  return kKnown;
}

struct Input {
  Program program;
  Evaluation evaluation;
};

// Empty unless the bytes are a valid program.
std::optional<Input> Read(const uint8_t* data, size_t size) {
  Input input;
  try {
    input.program =
        ParseProgram({reinterpret_cast<const char*>(data), size}, "input")
            .program;
  } catch (const InputError&) {
    return std::nullopt;
  }
  input.evaluation = Evaluate(input.program, kDevice);
  if (!input.evaluation.valid()) return std::nullopt;
  return input;
}

// Without the features whose programs the pipeline would skip.
Swarm DrawSwarm(Random& random) {
  Swarm swarm = Swarm::Draw(random);
  swarm.Set(Feature::kSubclass, false);
  swarm.Set(Feature::kSharedSources, false);
  return swarm;
}

// Writes the first of `make`'s programs that fits, and returns its size, or 0.
template <typename Make>
size_t WriteFirstThatFits(uint8_t* out, size_t room, unsigned seed,
                          const Make& make) {
  Random random(seed);
  for (int attempt = 0; attempt < weights::kFuzzerAttempts; ++attempt) {
    const std::optional<Generated> made = make(DrawSwarm(random), random);
    if (!made || made->program.statements.size() > weights::kFuzzerLongest) {
      continue;
    }
    const std::string text = FormatProgram(made->program);
    if (text.size() > room) continue;
    std::ranges::copy(text, out);
    return text.size();
  }
  return 0;
}

void Check(const Program& program, const Evaluation& evaluation) {
  static const Pipeline& kPipeline = PipelineNamed("functionalize");
  const Verdict verdict = CheckNatively(program, evaluation.eager, kDevice);
  if (verdict.differs() &&
      !Known().Covers(program, evaluation, kPipeline, verdict)) {
    std::cerr << "functionalize differs (" << kKindName(verdict.kind)
              << "): " << verdict.detail << "\n"
              << FormatProgram(program);
    std::abort();
  }
  // Keeping the others would breed programs that can show nothing new.
  if (verdict.outcome != Outcome::kOk) return;
  for (const uint64_t feature : FeaturesOf(program, evaluation)) {
    counters[feature % sizeof counters] = 1;
  }
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  try {
    Known();
  } catch (const InputError& error) {
    std::cerr << error.what() << "\n";
    std::exit(2);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // libFuzzer starts from a blank input, and must see a feature in it.
  counters[0] = 1;
  if (const auto input = Read(data, size)) {
    Check(input->program, input->evaluation);
  }
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t room, unsigned seed) {
  const std::optional<Input> input = Read(data, size);
  return WriteFirstThatFits(
      data, room, seed, [&](const Swarm& swarm, Random& random) {
        return input && !random.Chance(weights::kFuzzerStartsAfresh)
                   ? Mutate(input->program, swarm, kDevice, random)
                   : Generate(swarm, kDevice, random);
      });
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* first,
                                            size_t first_size,
                                            const uint8_t* second,
                                            size_t second_size, uint8_t* out,
                                            size_t room, unsigned seed) {
  const std::optional<Input> head = Read(first, first_size);
  const std::optional<Input> tail = Read(second, second_size);
  if (!head || !tail) return 0;
  return WriteFirstThatFits(
      out, room, seed, [&](const Swarm& swarm, Random& random) {
        return Splice(head->program, tail->program, swarm, kDevice, random);
      });
}

}  // namespace xf
