#include "fuzz/driver.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "src/base/data.h"
#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/generate/generator.h"
#include "src/generate/mutator.h"
#include "src/program/edit.h"
#include "src/program/text.h"

namespace xf {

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

bool HasKnownMessage(const Verdict& verdict) {
  return !verdict.signature.empty() &&
         std::ranges::any_of(Known().faults(), [&](const auto& entry) {
           return HasShown(entry.second, verdict);
         });
}

void ReportDifference(const Program& program, const Pipeline& pipeline,
                      const Verdict& verdict) {
  std::cerr << pipeline.name << " differs (" << kKindName(verdict.kind)
            << "): " << verdict.detail << "\n"
            << FormatProgram(program);
  std::abort();
}

namespace {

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
  input.evaluation = Evaluate(input.program, kFuzzedDevice);
  if (!input.evaluation.valid()) return std::nullopt;
  return input;
}

// A campaign's corpus holds packs, which are too long to mutate whole.
Program Parent(const Input& input, Random& random) {
  Program program = input.program;
  if (program.statements.size() <= weights::kFuzzerLongest) return program;
  while (std::ssize(program.statements) > weights::kLongest)
    RemoveWithDependents(program, random.Below(program.statements.size()));
  DropUnusedSources(program);
  Renumber(program);
  return program;
}

// A broken worker or a bad flag is no finding.
template <typename Work>
void ExitOnError(const Work& work) {
  try {
    work();
  } catch (const std::runtime_error& error) {
    std::cerr << error.what() << "\n";
    _exit(dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 3);
  }
}

// Writes the first of `make`'s programs that fits, and returns its size, or 0.
template <typename Make>
size_t WriteFirstThatFits(uint8_t* out, size_t room, unsigned seed,
                          const Make& make) {
  Random random(seed);
  for (int attempt = 0; attempt < weights::kFuzzerAttempts; ++attempt) {
    std::optional<Generated> made = make(TheTarget().DrawSwarm(random), random);
    if (!made || made->program.statements.size() > weights::kFuzzerLongest ||
        !TheTarget().Admits(made->program, random))
      continue;
    const std::string text = FormatProgram(made->program);
    if (text.size() > room) continue;
    std::ranges::copy(text, out);
    return text.size();
  }
  return 0;
}

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  ExitOnError([&] {
    Known();
    TheTarget().Start({*argv, static_cast<size_t>(*argc)});
  });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // libFuzzer starts from a blank input, and must see a feature in it.
  TheTarget().counters()[0] = 1;
  if (const auto input = Read(data, size)) {
    ExitOnError([&] { TheTarget().Check(input->program, input->evaluation); });
  }
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t room, unsigned seed) {
  const std::optional<Input> input = Read(data, size);
  return WriteFirstThatFits(
      data, room, seed, [&](const Swarm& swarm, Random& random) {
        return input && !random.Chance(weights::kFuzzerStartsAfresh)
                   ? Mutate(Parent(*input, random), swarm, kFuzzedDevice,
                            random)
                   : Generate(swarm, kFuzzedDevice, random);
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
        return Splice(Parent(*head, random), Parent(*tail, random), swarm,
                      kFuzzedDevice, random);
      });
}

}  // namespace xf
