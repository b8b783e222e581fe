#include "src/overhead/profile.h"

#include <fmt/format.h>

#include "src/base/errors.h"
#include "src/base/json.h"
#include "src/base/text.h"

namespace xf::overhead {

std::string ProfileMembers(const Profiles& profiles) {
  std::map<std::string, size_t> positions;
  Json names = Json::array();
  std::vector<std::string> rows;
  for (const auto& [benchmark, profile] : profiles) {
    Json counts = Json::array();
    for (const auto& [function, count] : profile) {
      const auto [place, is_new] = positions.emplace(function, names.size());
      if (is_new) names.push_back(function);
      counts.push_back({place->second, count.calls, count.within});
    }
    rows.push_back(Dump(benchmark) + ": " + Dump(counts));
  }
  return fmt::format("\"functions\": {},\n\"calls\": {{\n{}\n}}", Dump(names),
                     Join(rows, ",\n"));
}

Profiles ReadProfiles(const Path& file) {
  const std::string text = ReadFile(file);
  try {
    const Json json = Json::parse(text);
    const Json calls = json.value("calls", Json::object());
    Profiles profiles;
    for (const auto& [benchmark, counts] : calls.items()) {
      for (const Json& row : counts) {
        profiles[benchmark][json.at("functions").at(row.at(0).get<size_t>())] =
            {row.at(1), row.at(2)};
      }
    }
    return profiles;
  } catch (const Json::exception& error) {
    throw InputError(file.string() + ": " + error.what());
  }
}

}  // namespace xf::overhead
