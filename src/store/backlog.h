// The differences that are not settled, as regression cases in the campaign's
// folder. Each is saved before it is examined, so no kill loses it.

#ifndef EXPORTFUZZ_SRC_STORE_BACKLOG_H_
#define EXPORTFUZZ_SRC_STORE_BACKLOG_H_

#include <string>
#include <string_view>
#include <vector>

#include "src/base/files.h"
#include "src/model/expectations.h"
#include "src/target/baseline.h"

namespace xf {

class Backlog {
 public:
  explicit Backlog(const Path& campaign) : folder_(campaign / "unexamined") {}

  const Path& folder() const { return folder_; }

  void Save(
      const Difference& difference, Device device,
      std::string_view reason = "its investigation was interrupted") const;
  void Remove(const Difference& difference) const;
  // Keeps the text of a program that is to be checked on every pipeline.
  void Add(const std::string& name, const std::string& program,
           std::string_view reason) const;
  void AddThoseOf(const Path& other_campaign) const;

  Path FileOf(const Difference& difference) const;
  std::vector<Path> Files() const;

  struct Entry {
    Path file;
    std::string text;
    std::string reason;
    Expectations seen;

    // Whether a run with these pipelines has to settle it.
    bool Concerns(const Pipelines& pipelines, Device device) const;
  };
  std::vector<Entry> Entries() const;

 private:
  Path folder_;
};

// Whether the campaign has a pending difference or a finding of that name.
bool HoldsUnsettled(const Path& campaign, const std::string& name);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_STORE_BACKLOG_H_
