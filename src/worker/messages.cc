#include "src/worker/messages.h"

#include <cstdlib>

namespace xf {
namespace {

bool Has(const Json& json, const char* key) {
  return json.contains(key) && !json[key].is_null();
}

// The items under `key`, if it is there.
template <typename Read>
auto ReadEach(const Json& json, const char* key, const Read& read) {
  std::vector<decltype(read(json))> items;
  if (!Has(json, key)) return items;
  items.reserve(json[key].size());
  for (const Json& item : json[key]) items.push_back(read(item));
  return items;
}

Element ReadElement(const Json& json) {
  if (json.is_string())
    return std::strtod(json.get<std::string>().c_str(), nullptr);
  if (json.is_number_float()) return json.get<double>();
  return json.get<int64_t>();
}

Leaf ReadLeaf(const Json& json) {
  return {.name = json.at("name"),
          .dtype = json.at("dtype"),
          .shape = json.at("shape"),
          .device = json.at("device"),
          .values = ReadEach(json, "values", ReadElement),
          .storage = json.at("storage")};
}

Call ReadCall(const Json& json) {
  Call call{.outputs = ReadEach(json, "outputs", ReadLeaf),
            .state = ReadEach(json, "state", ReadLeaf)};
  if (Has(json, "structure")) call.structure = TextAt(json, "structure");
  for (size_t i = 0; i < call.outputs.size(); ++i)
    call.outputs[i].name = "output " + std::to_string(i);
  return call;
}

int LineOf(const Json& json) {
  return Has(json, "line") ? json["line"].get<int>() : 0;
}

}  // namespace

Target ReadTarget(const Json& hello) {
  Target target{.python = hello.at("python"),
                .libtorch = TextAt(hello, "libtorch")};
  target.versions = hello.at("packages").get<Versions>();
  target.versions["python"] = TextAt(hello, "python_version");
  target.versions["torch"] = TextAt(hello, "torch");
  if (Has(hello, "tvm")) target.versions["tvm"] = TextAt(hello, "tvm");
  const Json& devices = hello.at("devices");
  for (const auto& device : devices.items()) {
    target.devices[device.key()] = TextAt(devices, device.key().c_str());
  }
  for (const auto& pipeline : hello.at("pipelines").items()) {
    target.pipelines[pipeline.key()] = TextAt(pipeline.value(), "unavailable");
    for (const Json& package : pipeline.value().at("missing_packages")) {
      target.missing_packages.push_back(package);
    }
  }
  return target;
}

EagerRun ReadEager(const Json& eager) {
  return {ReadEach(eager, "calls", ReadCall), ReadCall(eager.at("fresh")),
          eager.at("mutates_shared")};
}

Failure ReadFailure(const Json& error) {
  return {.type = error.at("type"),
          .message = error.at("message"),
          .stage = error.at("stage"),
          .frames = ReadEach(error, "frames",
                             [](const Json& frame) {
                               return Frame{frame.at("file"),
                                            frame.at("function"),
                                            TextAt(frame, "code")};
                             }),
          .node = TextAt(error, "node")};
}

PipelineRun ReadRun(const Json& result) {
  PipelineRun run{
      .calls = ReadEach(result, "calls", ReadCall),
      .premise = ReadEach(result, "premise", ReadCall),
      .reference = ReadEach(result, "reference", ReadCall),
      .moved_to = TextAt(result, "moved_to"),
      .device_calls = ReadEach(result, "device_calls",
                               [](const Json& call) {
                                 return DeviceCall{LineOf(call),
                                                   TextAt(call, "call"),
                                                   TextAt(call, "origin")};
                               }),
      .fixed_devices = ReadEach(
          result, "fixed_devices",
          [](const Json& node) {
            return FixedDevice{LineOf(node), TextAt(node, "call"),
                               TextAt(node, "node"), TextAt(node, "device")};
          }),
      .graph = TextAt(result, "graph")};
  if (Has(result, "skipped")) run.skipped = TextAt(result, "skipped");
  if (Has(result, "error")) run.failure = ReadFailure(result["error"]);
  if (Has(result, "departure")) {
    const Json& at = result["departure"];
    run.departure = {TextAt(at, "node"),      TextAt(at, "target"),
                     TextAt(at, "converter"), TextAt(at, "aspect"),
                     TextAt(at, "stage"),     at.value("through_alias", false)};
  }
  return run;
}

}  // namespace xf
