#include "src/oracle/messages.h"

#include <cstdlib>

#include "src/base/errors.h"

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

std::string ReadText(const Json& json) { return json.get<std::string>(); }

std::shared_ptr<Leaf> ReadFloat64(const Json& leaf) {
  if (!Has(leaf, "float64")) return nullptr;
  const Json& json = leaf["float64"];
  return std::make_shared<Leaf>(Leaf{
      .values = ReadEach(json, "values", ReadElement), .bulk = ReadBulk(json)});
}

Leaf ReadLeaf(const Json& json) {
  return {.name = json.at("name"),
          .dtype = json.at("dtype"),
          .shape = json.at("shape"),
          .device = json.at("device"),
          .values = ReadEach(json, "values", ReadElement),
          .storage = json.at("storage"),
          .bulk = ReadBulk(json),
          .float64 = ReadFloat64(json),
          .strides = json.value("strides", std::vector<int64_t>()),
          .requires_grad = Has(json, "requires_grad")};
}

Call ReadCall(const Json& json) {
  Call call{.outputs = ReadEach(json, "outputs", ReadLeaf),
            .state = ReadEach(json, "state", ReadLeaf),
            .gradients = ReadEach(json, "gradients", ReadLeaf),
            .generator = json.value("generator", int64_t{0})};
  if (Has(json, "structure")) call.structure = TextAt(json, "structure");
  if (Has(json, "error"))
    call.failure = std::make_shared<Failure>(ReadFailure(json["error"]));
  return call;
}

Step StepOf(const Json& json) {
  return Has(json, "step") ? ReadStep(json["step"]) : Step();
}

Divergence ReadDivergence(const Json& json) {
  return {.node = json.at("node"),
          .target = json.at("target"),
          .converter = TextAt(json, "converter"),
          .stage = TextAt(json, "stage"),
          .through_alias = json.value("through_alias", false),
          .place = PlaceOf(json),
          .step = StepOf(json)};
}

Probe ReadProbe(const Json& json) {
  return {ReadDivergence(json), ReadLeaf(json.at("expected")),
          ReadLeaf(json.at("actual"))};
}

Breach ReadBreach(const Json& json) {
  return {kKindName.Find(TextAt(json, "kind")).value(), json.at("detail"),
          json.at("call"), PlaceOf(json), json.at("outputs")};
}

int LineOf(const Json& json) {
  return Has(json, "line") ? json["line"].get<int>() : 0;
}

}  // namespace

EagerRun ReadEager(const Json& eager) {
  const auto submodule = [](const Json& child) {
    return Submodule{child.at("path"), child.at("type")};
  };
  return {.calls = ReadEach(eager, "calls", ReadCall),
          .fresh = ReadEach(eager, "fresh", ReadCall),
          .mutates_shared = eager.at("mutates_shared"),
          .again = ReadEach(eager, "again", ReadCall),
          .children = ReadEach(eager, "children", submodule),
          .changes = ReadEach(eager, "changes", ReadText),
          .inputs = ReadEach(eager, "inputs", ReadText),
          .rejected = ReadEach(eager, "rejected", ReadText)};
}

Step ReadStep(const Json& json) {
  return {.evidence = kEvidenceName.Find(TextAt(json, "evidence"))
                          .value_or(Evidence::kNone),
          .stack = ReadEach(json, "stack",
                            [](const Json& site) {
                              return CodeSite{site.at("function"),
                                              site.at("file"), LineOf(site),
                                              TextAt(site, "code")};
                            }),
          .mistake = TextAt(json, "mistake"),
          .path = TextAt(json, "path"),
          .before = ReadEach(json, "before", ReadText),
          .after = ReadEach(json, "after", ReadText)};
}

Json StepJson(const Step& step) {
  Json json = {{"evidence", kEvidenceName(step.evidence)},
               {"mistake", step.mistake}};
  if (!step.path.empty()) json["path"] = step.path;
  for (const auto& [function, file, line, code] : step.stack) {
    json["stack"].push_back({{"function", function},
                             {"file", file},
                             {"line", line},
                             {"code", code}});
  }
  if (!step.before.empty()) json["before"] = step.before;
  if (!step.after.empty()) json["after"] = step.after;
  return json;
}

Failure ReadFailure(const Json& error) {
  return {.type = error.at("type"),
          .message = error.at("message"),
          .stage = error.at("stage"),
          .frames = ReadEach(
              error, "frames",
              [](const Json& frame) {
                return Frame{frame.at("file"),          frame.at("function"),
                             TextAt(frame, "code"),     LineOf(frame),
                             frame.value("own", false), TextAt(frame, "owner")};
              }),
          .node = TextAt(error, "node"),
          .place = PlaceOf(error),
          .unpromised = error.value("unpromised", false),
          .taken_by_export = error.value("taken_by_export", false),
          .refused = error.value("refused", false),
          .traceback = TextAt(error, "traceback"),
          .outputs = error.value("outputs", std::vector<size_t>()),
          .call = error.value("call", 0)};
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
      .graph = TextAt(result, "graph"),
      .probes = ReadEach(result, "probes", ReadProbe),
      .step = StepOf(result),
      .mistyped = result.value("mistyped", std::vector<size_t>()),
      .reached = result.value("reached", std::vector<size_t>()),
      .breaches = ReadEach(result, "breaches", ReadBreach)};
  if (Has(result, "skipped")) run.skipped = TextAt(result, "skipped");
  if (Has(result, "error")) run.failure = ReadFailure(result["error"]);
  for (const Json& error : result.value("part_errors", Json::array()))
    run.part_failures[error.at("part")] = ReadFailure(error);
  if (Has(result, "divergence"))
    run.divergence = ReadDivergence(result["divergence"]);
  return run;
}

}  // namespace xf
