// What was seen when a module ran, whichever side ran it.

#ifndef EXPORTFUZZ_SRC_ORACLE_OBSERVATION_H_
#define EXPORTFUZZ_SRC_ORACLE_OBSERVATION_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "src/oracle/bulk.h"
#include "src/oracle/place.h"
#include "src/oracle/step.h"
#include "src/oracle/verdict.h"

namespace xf {

struct Leaf {
  std::string name;
  std::string dtype;
  std::vector<int64_t> shape;
  std::string device;  // It is empty where the pipeline has no devices.
  std::vector<Element> values;
  // Leaves that share storage have one number; -1 is empty or unknown.
  int storage = -1;
  // A large tensor has this in place of `values`.
  std::optional<Bulk> bulk = std::nullopt;
  // Correct results may be this far apart. Only the C++ evaluation knows it.
  double margin = 0;
  // Eager's gradients and users' results have their elements as evaluated in
  // float64.
  std::shared_ptr<Leaf> float64 = nullptr;
  // They are empty if it is contiguous. One that cannot matter is 0.
  std::vector<int64_t> strides = {};
  bool requires_grad = false;

  // A complex element counts twice.
  size_t size() const { return bulk ? bulk->count : values.size(); }
  Element operator[](size_t i) const { return bulk ? (*bulk)[i] : values[i]; }
  bool IsDouble() const { return dtype == "float64" || dtype == "complex128"; }
};

struct Frame {
  std::string file;
  std::string function;
  std::string code;
  int line = 0;
  bool own = false;  // It is in the file or the sources of a user's pipeline.
  // This has the class's name too, and for a closure is the function around it.
  std::string owner = {};
};

// An exception, a crash or a hang in the target.
struct Failure {
  enum class How : uint8_t { kRaised, kCrashed, kHung };
  How how = How::kRaised;
  std::string type;
  std::string message;
  std::string stage;
  std::vector<Frame> frames;  // The innermost comes first.
  std::string node;           // The graph op being converted, if known.
  std::optional<Place> place = std::nullopt;
  // It came in a call whose inputs export had not promised to take.
  bool unpromised = false;
  // A later stage failed on inputs that the exported program runs on.
  bool taken_by_export = false;
  bool refused = false;  // The `refuses` of a user's pipeline has said so.
  std::string traceback = {};
  std::vector<size_t> outputs = {};  // These are tied to where it stopped.
  int call = 0;                      // It came in this call, counted from 1.
};

struct Call {
  std::optional<std::string> structure;  // It is unset if outputs come flat.
  std::vector<Leaf> outputs;
  std::vector<Leaf> state;  // Inputs, buffers and parameters afterwards.
  // A call of a user's model at other sizes may fail and not end the run.
  std::shared_ptr<const Failure> failure = nullptr;
  std::vector<Leaf> gradients = {};  // They are of inputs and parameters.
  int64_t generator = 0;  // It is a hash of the random generator's state.
};

using Calls = std::vector<Call>;

struct Submodule {
  std::string path;
  std::string type;
};

// The reference: eager PyTorch.
struct EagerRun {
  Calls calls;
  // A new module's call on each set of inputs, which the calls take in turn. It
  // is empty if no call's outputs depend on the calls before it.
  Calls fresh;
  bool mutates_shared = false;  // It wrote to storage that sources share.
  // Only a user's module has the rest.
  Calls again = {};  // Only PyTorch's generator had the same seed here.
  std::vector<Submodule> children = {};
  std::vector<std::string> changes = {};   // The calls change this state.
  std::vector<std::string> inputs = {};    // These describe each call's inputs.
  std::vector<std::string> rejected = {};  // Eager does not take these inputs.
};

// A call in eager that settles a device, and where it took the device from:
// "default", "tensor" or "named".
struct DeviceCall {
  int line = 0;
  std::string call;
  std::string origin;
  std::string file = {};
  // Where to look: `line` may only be that of the `forward` above it.
  std::optional<Place> place = std::nullopt;
};

// A graph node that carries a device.
struct FixedDevice {
  int line = 0;
  std::string call;
  std::string node;
  std::string device;
  std::string file = {};
};

// The first graph node whose value in the backend is not PyTorch's.
struct Divergence {
  std::string node;
  std::string target;
  std::string converter;
  std::string aspect;
  std::string stage;
  bool through_alias = false;  // An older tensor missed this node's write.
  std::optional<Place> place = std::nullopt;
  Step step = {};  // The worker fills this in only if it is asked for blame.
};

// One node's value in PyTorch and in the back end. Where only its declared type
// is known, neither has elements.
struct Probe {
  Divergence at;
  Leaf expected;
  Leaf actual;
};

// A wrong result that only the target's own objects could show.
struct Breach {
  Kind kind = Kind::kNone;
  std::string detail;
  int call = 0;
  std::optional<Place> place = std::nullopt;
  std::vector<size_t> outputs = {};  // These are tied to it.
};

// All that one pipeline showed for one module.
struct PipelineRun {
  std::optional<std::string> skipped;
  std::optional<Failure> failure;
  Calls calls;
  Calls premise;    // A step that must be right for the pipeline to be judged.
  Calls reference;  // Replaces eager's calls, if the pipeline alters eager too.
  std::string moved_to;
  std::vector<DeviceCall> device_calls;
  std::vector<FixedDevice> fixed_devices;
  // Each .to() that returned its own argument, which was then written to.
  std::vector<Place> written_transfers;
  std::string graph;
  // The worker finds it in PyTorch's graphs.
  std::optional<Divergence> divergence;
  std::vector<Probe> probes;  // They are in the order of the graph.
  Step step;                  // It is told only if blame was asked for.
  // Screening saw an importer give a wrong dtype or shape to some node that
  // these outputs are tied to.
  std::vector<size_t> mistyped;
  // These programs of a pack were left out, so their outputs mean nothing.
  std::map<size_t, Failure> part_failures;
  std::vector<size_t> reached;  // These of the watched functions ran.
  std::vector<Breach> breaches = {};
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_ORACLE_OBSERVATION_H_
