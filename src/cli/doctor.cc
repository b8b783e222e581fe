#include <fmt/format.h>

#include <algorithm>

#include "src/base/json.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/report/finding_files.h"
#include "src/search/support.h"

namespace xf {
namespace {

struct DoctorArguments {
  TargetFlags target;
  bool json = false;
};

Json Entry(const std::string& reason) {
  return {{"works", reason.empty()}, {"reason", reason}};
}

Json Examine(Checker& checker, const Pipeline& pipeline) {
  std::string reason = checker.Unavailable(pipeline);
  // The others take up to a minute each.
  if (reason.empty() &&
      (pipeline.use != Use::kOnRequest || checker.options().named))
    reason = checker.SelfTest(pipeline);
  Support support(pipeline);
  Baseline none;
  support.Load(SupportFile({checker, none}, pipeline));
  const auto accepted = std::ranges::count_if(
      AllOps(), [&](const Op& op) { return support.HasTaken(op); });
  Json entry = Entry(reason);
  entry.update({{"on_request", pipeline.use == Use::kOnRequest},
                {"accepted_ops", accepted},
                {"refuses", support.RefusedOps()}});
  return entry;
}

void PrintWrapped(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) {
    if (line.size() + word.size() > 80)
      fmt::print("{:16}{}\n", "", Trim(std::exchange(line, "")));
    line += word + (&word == &words.back() ? "" : ", ");
  }
  if (!line.empty()) fmt::print("{:16}{}\n", "", line);
}

// Only a worker that is started for CUDA is shown the GPUs.
Json ExamineCuda(CheckerOptions options, bool in_detail) {
  options.device = Device::kCuda;
  Worker worker(Checker(options).BareWorker());
  Json entry = Entry(worker.target().devices.at("cuda"));
  if (in_detail) entry["needs"] = Json::parse(worker.CudaNeeds());
  return entry;
}

void PrintNeeds(const Json& needs) {
  fmt::print("\ncuda needs\n");
  for (const Json& need : needs) {
    const std::string reason = TextAt(need, "reason");
    fmt::print("  {:<14}{}{}\n", TextAt(need, "name"),
               reason.empty() ? "found" : "missing: " + reason,
               need["for"] == "relax" ? " (for TVM's pipelines)" : "");
    if (!reason.empty())
      fmt::print("{:16}To get it: {}.\n", "", TextAt(need, "remedy"));
  }
}

void PrintText(const Json& report) {
  fmt::print("python    {}\nversions  {}\nlinked    LibTorch {}\n\ndevices\n",
             TextAt(report, "python"), DescribeVersions(report["versions"]),
             TextAt(report, "linked_libtorch"));
  const auto state = [](const Json& entry) {
    return entry["works"] ? "works" : "no: " + TextAt(entry, "reason");
  };
  for (const auto& device : report["devices"].items()) {
    fmt::print("  {:<14}{}\n", device.key(), state(device.value()));
  }
  if (const Json& cuda = report["devices"]["cuda"]; cuda.contains("needs"))
    PrintNeeds(cuda["needs"]);
  fmt::print("\npipelines on {}\n", TextAt(report, "device"));
  for (const auto& pipeline : report["pipelines"].items()) {
    const Json& entry = pipeline.value();
    std::vector<std::string> refused;
    for (const auto& form : entry["refuses"].items())
      refused.push_back(form.key());
    std::string text = entry["works"] && entry["on_request"]
                           ? "available on request"
                           : state(entry);
    if (entry["accepted_ops"] > 0) {
      text += fmt::format("; has taken {} of {} ops so far",
                          entry["accepted_ops"].get<int>(), AllOps().size());
    }
    fmt::print("  {:<14}{}{}\n", pipeline.key(), text,
               refused.empty() ? "" : ", and refuses:");
    PrintWrapped(refused);
  }
}

int DoctorCommand(const DoctorArguments& arguments) {
  CheckerOptions options = arguments.target.Resolve(Use::kOnRequest);
  options.may_install = false;
  const bool on_cuda = options.device == Device::kCuda;
  const Json cuda = ExamineCuda(options, on_cuda);
  if (on_cuda && !cuda["works"]) options.device = Device::kCpu;
  Checker checker(options);
  const Target& target = checker.worker().target();
  Json report = {{"python", target.python},
                 {"versions", target.versions},
                 {"linked_libtorch", LibTorchVersion()},
                 {"device", kDeviceName(options.device)}};
  for (const std::string& device : kDeviceName.All())
    report["devices"][device] = Entry(target.devices.at(device));
  report["devices"]["cuda"] = cuda;
  for (const Pipeline* pipeline : options.pipelines) {
    report["pipelines"][pipeline->name] = Examine(checker, *pipeline);
  }
  if (arguments.json) {
    fmt::print("{}\n", Dump(report));
  } else {
    PrintText(report);
  }
  return 0;
}

}  // namespace

void AddDoctor(Command root) {
  const Command command =
      root.Add("doctor", "Show what works here, and why the rest does not");
  DoctorArguments& doctor = command.Runs(DoctorCommand);
  command.Switch("--json", doctor.json, "Print JSON");
  doctor.target.DeclarePython(command);
  doctor.target.DeclareDevice(command);
  doctor.target.DeclarePipelines(command, "Only these, which may be FILE.py");
}

}  // namespace xf
