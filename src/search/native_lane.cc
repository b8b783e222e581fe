#include "src/search/native_lane.h"

#include <sys/mman.h>

#include <memory>

#include "src/base/json.h"
#include "src/generate/generator.h"
#include "src/oracle/failure.h"
#include "src/program/text.h"
#include "src/search/tuning.h"
#include "src/target/native.h"

namespace xf {
namespace {

constexpr size_t kKept = 4;
constexpr Seconds kBatchTimeout{60};

// Each program can be made again from the seed and its number alone.
class Sequence {
 public:
  Sequence(uint64_t seed, Device device) : seed_(seed), device_(device) {}

  Generated At(int64_t number) {
    if (const int64_t group = number / tuning::kNativePerSwarm;
        group != group_) {
      group_ = group;
      Random random(~seed_, group);
      swarm_ = Swarm::DrawNative(random);
    }
    Random random(seed_, number);
    return Generate(swarm_, device_, random);
  }

 private:
  uint64_t seed_;
  Device device_;
  int64_t group_ = -1;
  Swarm swarm_;
};

// Survives the child that writes it.
struct Position {
  int64_t number;
  bool generated;
  int64_t statements;
  PipelineTally counts;
};

int Work(Sequence sequence, int64_t programs, Device device,
         const KnownFaults& faults, Position& position, const Channel& parent) {
  const Pipeline& pipeline = PipelineNamed("functionalize");
  Hits hits;
  Json unexplained = Json::array();
  Json settled = Json::array();
  int64_t more = 0;
  const auto keep = [](Json& list, const Program& program,
                       const Verdict& verdict) {
    if (list.size() == kKept) return false;
    list.push_back({FormatProgram(program), EncodeVerdict(verdict)});
    return true;
  };
  for (; position.number < programs; ++position.number) {
    position.generated = false;
    Generated generated = sequence.At(position.number);
    position.generated = true;
    const Verdict verdict =
        CheckNatively(generated.program, generated.eager, device);
    position.statements += std::ssize(generated.program.statements);
    position.counts.Count(verdict);
    if (verdict.refuses()) keep(settled, generated.program, verdict);
    if (!verdict.differs()) continue;
    const auto explanation =
        faults.Explain(generated.program, device, pipeline, verdict,
                       [&](const Program& p, const Evaluation& e) {
                         return CheckNatively(p, e.eager, device);
                       });
    if (explanation.fault != nullptr) {
      ++hits[explanation.fault->id];
      keep(settled, generated.program, verdict);
    } else if (!keep(unexplained, explanation.program, explanation.verdict)) {
      ++more;
    }
  }
  parent.Send(Dump({{"hits", hits},
                    {"unexplained", unexplained},
                    {"more", more},
                    {"settled", settled}}));
  return 0;
}

}  // namespace

NativeBatch RunNativeBatch(uint64_t seed, int64_t programs,
                           const CheckerOptions& options,
                           const KnownFaults& faults) {
  const Device device = options.device;
  const Pipeline& pipeline = PipelineNamed("functionalize");
  void* shared = mmap(nullptr, sizeof(Position), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw HarnessError("cannot map shared memory");
  const auto unmap = [](Position* memory) { munmap(memory, sizeof(Position)); };
  const std::unique_ptr<Position, decltype(unmap)> position(
      new (shared) Position{}, unmap);

  Sequence sequence(seed, device);
  std::variant<std::string, Failure> reply;
  {
    Child child([&](Channel& parent) {
      return Work(sequence, programs, device, faults, *position, parent);
    });
    reply = AwaitReply(child, {kBatchTimeout, options.memory_limit_mb},
                       options.heartbeat);
  }
  NativeBatch batch{.tally = {.programs = position->number,
                              .statements = position->statements}};
  batch.tally.pipelines["functionalize"] = position->counts;
  if (const auto* line = std::get_if<std::string>(&reply)) {
    const Json json = Json::parse(*line);
    batch.hits = json.at("hits").get<Hits>();
    batch.more_unexplained = json.at("more");
    for (const auto& [key, list] :
         {std::pair{"unexplained", &batch.unexplained},
          {"settled", &batch.settled}}) {
      for (const Json& pair : json.at(key)) {
        list->push_back(
            {ParseProgram(pair[0].get<std::string>(), "a generated program")
                 .program,
             &pipeline, DecodeVerdict(pair[1])});
      }
    }
    return batch;
  }
  const auto& death = std::get<Failure>(reply);
  if (CameFromOutside(death)) return batch;
  ++batch.tally.programs;
  if (position->generated) {
    ++batch.tally.pipelines["functionalize"].differs;
    batch.unexplained.push_back({sequence.At(position->number).program,
                                 &pipeline, JudgeFailure(pipeline, death)});
  } else {
    ++batch.tally.invalid;  // Eager itself crashed.
  }
  return batch;
}

}  // namespace xf
