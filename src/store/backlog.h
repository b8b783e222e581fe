// The differences that have not been looked into, as regression cases in the
// campaign's folder. Each is saved before its investigation begins, so neither
// a kill nor a lack of time loses it.

#ifndef EXPORTFUZZ_SRC_STORE_BACKLOG_H_
#define EXPORTFUZZ_SRC_STORE_BACKLOG_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/files.h"
#include "src/triage/investigate.h"

namespace xf {

class Backlog {
 public:
  explicit Backlog(const Path& campaign) : folder_(campaign / "unexamined") {}

  static constexpr std::string_view kInterrupted =
      "its investigation was interrupted";

  // Saves the difference as interrupted, until it is removed or passed over.
  void Save(const Difference& difference, Device device) const;
  void Remove(const Difference& difference) const;
  // Keeps it with the reason. False, and it is removed, if its pipeline has so
  // many that it can only be counted.
  bool PassOver(const Difference& difference, Device device,
                std::string_view reason) const;
  // Keeps the text of a program that is to be checked on every pipeline.
  void Add(const std::string& name, const std::string& program,
           std::string_view reason) const;
  void AddThoseOf(const Path& other_campaign) const;

  Path FileOf(const Difference& difference) const;
  std::vector<Path> Files() const;
  std::map<std::string, int64_t> CountByReason() const;

 private:
  bool HasRoom(const Path& file) const;

  Path folder_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_STORE_BACKLOG_H_
