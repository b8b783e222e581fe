#include "src/store/damage.h"

#include <fmt/format.h>

#include <functional>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/model/expectations.h"
#include "src/program/text.h"
#include "src/store/backlog.h"
#include "src/store/finding_folder.h"
#include "src/store/run_record.h"
#include "src/store/summary.h"

namespace xf {
namespace {

namespace fs = std::filesystem;

class Inspector {
 public:
  explicit Inspector(Path folder) : folder_(std::move(folder)) {}

  // Returns where `path` has gone, if `read` found it damaged.
  std::optional<Path> Inspect(const Path& path,
                              const std::function<void()>& read) {
    try {
      read();
      return std::nullopt;
    } catch (const FormatError&) {
      throw;
    } catch (const InputError& error) {
      const Path place =
          FirstFree(folder_ / "damaged" / path.lexically_relative(folder_),
                    [](const std::string& name) { return fs::exists(name); });
      fs::create_directories(place.parent_path());
      fs::rename(path, place);
      warnings.push_back(fmt::format("Set aside as {}: {}", place.string(),
                                     OneLine(error.what(), 300)));
      return place;
    }
  }

  void InspectFinding(const Path& finding) {
    Fault fault;
    const auto place = Inspect(finding, [&] { fault = ReadFault(finding); });
    if (!place) {
      Inspect(finding / kLastSeenFile, [&] { LastSeen::Read(finding, fault); });
    } else if (fs::is_regular_file(*place / "program.xf")) {
      // Without its description the fault is still there, and must fail a run.
      Backlog(folder_).Add(finding.filename(), ReadFile(*place / "program.xf"),
                           "its finding was damaged");
    }
  }

  void InspectProgram(const Path& file) {
    Inspect(file, [&] {
      const std::string text = ReadFile(file);
      ParseProgram(text, file.string());
      ReadExpectations(text, file.string(), StoredPipeline);
    });
  }

  std::vector<std::string> warnings;

 private:
  Path folder_;
};

}  // namespace

std::vector<std::string> SetAsideDamage(const Path& folder) {
  Inspector inspector(folder);
  if (const Path summary = folder / "summary.json"; fs::exists(summary))
    inspector.Inspect(summary, [&] { ReadSummary(summary); });
  for (const Path& finding : ListFolder(folder / "findings")) {
    if (fs::is_directory(finding)) inspector.InspectFinding(finding);
  }
  for (const Path& file : ListFolder(folder / "runs")) {
    if (file.extension() == ".json")
      inspector.Inspect(file, [&] { ReadRunRecord(file); });
  }
  for (const Path& file : ListFolder(folder / "corpus")) {
    if (file.extension() == ".xf") inspector.InspectProgram(file);
  }
  for (const Path& file : Backlog(folder).Files())
    inspector.InspectProgram(file);
  return std::move(inspector.warnings);
}

}  // namespace xf
