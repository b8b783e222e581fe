// The programs that first reached some line of the targets' Python code.
//
// The folder holds plain .xf files, each named after its content and never
// changed, so folders can be joined by copying, and libFuzzer can read one. A
// comment in each file lists the lines that it was the first to reach.

#ifndef EXPORTFUZZ_SRC_SEARCH_CORPUS_H_
#define EXPORTFUZZ_SRC_SEARCH_CORPUS_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "src/base/files.h"
#include "src/search/executor.h"

namespace xf {

class Corpus {
 public:
  struct Entry {
    Program program;
    // It was made for this one, if its file says.
    const Pipeline* pipeline = nullptr;
    std::string target;  // Lines mean something on this one only.
    Lines lines;
    Pipelines passed;  // It was ok on these.
  };

  explicit Corpus(Path folder) : folder_(std::move(folder)) { Refresh(); }

  // Takes in what other processes have added or removed. A file that is no
  // program is passed over, and left as it is.
  void Refresh();

  const std::map<std::string, Entry>& entries() const { return entries_; }
  // Returns the programs that the user has put there.
  std::vector<Program> Seeds() const;
  // How many lines the entries reach, on the target with these versions.
  size_t CountLines(const Versions& versions) const;

  // Keeps each module that has reached a new line.
  void Offer(const Execution& execution, const Versions& versions);
  void Remove(const std::string& name);

  // Removes the entries whose lines others reach too.
  void Minimise();

  static std::string TargetOf(const Versions& versions);

 private:
  void Put(const std::string& name, Entry entry);

  Path folder_;
  std::map<std::string, Entry> entries_;  // File names are the keys.
  std::set<std::string> unreadable_;
  std::map<std::string, std::set<uint32_t>> reached_;  // Targets are the keys.
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_CORPUS_H_
