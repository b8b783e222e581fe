// A line of the source under test.

#ifndef EXPORTFUZZ_SRC_ORACLE_PLACE_H_
#define EXPORTFUZZ_SRC_ORACLE_PLACE_H_

#include <string>

namespace xf {

struct Place {
  std::string file;
  int line = 0;
  std::string code;
  // This is "FILE:LINE" if the place leads into an installed library.
  std::string library;

  bool operator==(const Place&) const = default;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_ORACLE_PLACE_H_
