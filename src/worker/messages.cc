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

std::optional<Bulk> ReadBulk(const Json& leaf) {
  if (!Has(leaf, "bulk")) return std::nullopt;
  const Json& bulk = leaf["bulk"];
  const auto encoding = kEncodingName.Find(TextAt(bulk, "encoding"));
  if (!encoding) throw HarnessError("the worker used an unknown encoding");
  return Bulk{*encoding, bulk.at("offset"), bulk.at("count")};
}

Place ReadPlace(const Json& json) {
  return {json.at("file"), json.at("line"), json.at("code"),
          json.at("library")};
}

std::optional<Place> PlaceOf(const Json& json) {
  if (!Has(json, "place")) return std::nullopt;
  return ReadPlace(json["place"]);
}

Leaf ReadLeaf(const Json& json) {
  return {.name = json.at("name"),
          .dtype = json.at("dtype"),
          .shape = json.at("shape"),
          .device = json.at("device"),
          .values = ReadEach(json, "values", ReadElement),
          .storage = json.at("storage"),
          .bulk = ReadBulk(json)};
}

Call ReadCall(const Json& json) {
  Call call{.outputs = ReadEach(json, "outputs", ReadLeaf),
            .state = ReadEach(json, "state", ReadLeaf)};
  if (Has(json, "structure")) call.structure = TextAt(json, "structure");
  return call;
}

int LineOf(const Json& json) {
  return Has(json, "line") ? json["line"].get<int>() : 0;
}

}  // namespace

Target ReadTarget(const Json& hello) {
  Target target{.python = hello.at("python"),
                .libtorch = TextAt(hello, "libtorch"),
                .fingerprints = hello.at("fingerprints")};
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
    if (pipeline.value().at("broken")) target.broken.insert(pipeline.key());
    for (const Json& package : pipeline.value().at("missing_packages")) {
      target.missing_packages.push_back(package);
    }
  }
  return target;
}

EagerRun ReadEager(const Json& eager) {
  return {ReadEach(eager, "calls", ReadCall), ReadCall(eager.at("fresh")),
          eager.at("mutates_shared"), ReadEach(eager, "again", ReadCall)};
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
          .node = TextAt(error, "node"),
          .place = PlaceOf(error),
          .unpromised = error.value("unpromised", false)};
}

PipelineRun ReadRun(const Json& result) {
  PipelineRun run{
      .calls = ReadEach(result, "calls", ReadCall),
      .premise = ReadEach(result, "premise", ReadCall),
      .reference = ReadEach(result, "reference", ReadCall),
      .moved_to = TextAt(result, "moved_to"),
      .device_calls = ReadEach(result, "device_calls",
                               [](const Json& call) {
                                 return DeviceCall{
                                     LineOf(call), TextAt(call, "call"),
                                     TextAt(call, "origin"),
                                     TextAt(call, "file"), PlaceOf(call)};
                               }),
      .fixed_devices = ReadEach(
          result, "fixed_devices",
          [](const Json& node) {
            return FixedDevice{LineOf(node), TextAt(node, "call"),
                               TextAt(node, "node"), TextAt(node, "device"),
                               TextAt(node, "file")};
          }),
      .written_transfers = ReadEach(result, "written_transfers", ReadPlace),
      .graph = TextAt(result, "graph")};
  if (Has(result, "skipped")) run.skipped = TextAt(result, "skipped");
  if (Has(result, "error")) run.failure = ReadFailure(result["error"]);
  if (Has(result, "departure")) {
    const Json& at = result["departure"];
    run.departure = {TextAt(at, "node"),
                     TextAt(at, "target"),
                     TextAt(at, "converter"),
                     TextAt(at, "aspect"),
                     TextAt(at, "stage"),
                     at.value("through_alias", false),
                     PlaceOf(at)};
  }
  return run;
}

}  // namespace xf
