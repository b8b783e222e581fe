// JSON, with one way to write it. Include this only from .cc files: it is slow
// to compile.

#ifndef EXPORTFUZZ_SRC_BASE_JSON_H_
#define EXPORTFUZZ_SRC_BASE_JSON_H_

#include <nlohmann/json.hpp>
#include <string>

#include "src/base/errors.h"
#include "src/base/files.h"

namespace xf {

using Json = nlohmann::ordered_json;

// Text from a target or a file name may not be UTF-8; such bytes are replaced.
inline std::string Dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// Gives the stored object at `path` to `read`. A file that is malformed, or of
// another format than `format`, is an InputError that names it.
template <typename Read>
auto ReadJson(const Path& path, int format, const Read& read) {
  try {
    const Json json = Json::parse(ReadFile(path));
    if (json.at("format") != format) {
      throw FormatError(
          path.string() + ": this is format " + Dump(json["format"]) +
          ", and this release reads format " + std::to_string(format));
    }
    return read(json);
  } catch (const Json::exception& error) {
    throw InputError(path.string() + ": " + error.what());
  }
}

// The string under `key`; "" if it is missing or null.
inline std::string TextAt(const Json& json, const char* key) {
  const auto found = json.find(key);
  return found == json.end() || found->is_null() ? ""
                                                 : found->get<std::string>();
}

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_BASE_JSON_H_
