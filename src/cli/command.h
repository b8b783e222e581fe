// How a command declares its flags. It fronts CLI11, whose header is too slow
// to compile once for each command.

#ifndef EXPORTFUZZ_SRC_CLI_COMMAND_H_
#define EXPORTFUZZ_SRC_CLI_COMMAND_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

namespace xf {

class Flag {
 public:
  explicit Flag(CLI::Option* option) : option_(option) {}

  Flag Takes(const std::string& placeholder) const;  // Such as "DIR".
  Flag Required() const;
  Flag NotEmpty() const;
  Flag ShowsDefault() const;
  Flag Between(int64_t low, int64_t high) const;
  Flag OneOf(const std::vector<std::string>& words) const;
  Flag OneValueEachTime() const;
  Flag Excludes(Flag other) const;
  Flag Needs(Flag other) const;

 private:
  CLI::Option* option_;
};

class Command {
 public:
  // Returns the exit code. Throws InputError for 2, and HarnessError for 3.
  using Action = std::function<int()>;

  // Parses the command line that `declare` describes, and runs its action.
  static int Main(int argc, char** argv, const std::string& help,
                  const std::function<void(Command)>& declare);

  // One of its own subcommands has to be given, if it has any and never `Runs`.
  Command Add(const std::string& name, const std::string& help) const;

  // The action of the innermost command that was given is the one that runs.
  void Runs(Action action) const;
  // Returns the arguments, for flags to fill in.
  template <typename Arguments>
  Arguments& Runs(int (*action)(const Arguments&)) const {
    auto arguments = std::make_shared<Arguments>();
    Runs([action, arguments] { return action(*arguments); });
    return *arguments;
  }

  // A name without dashes is positional. command.cc lists the types.
  template <typename T>
  Flag Option(const std::string& name, T& value, const std::string& help) const;
  Flag Switch(const std::string& name, bool& on, const std::string& help) const;

 private:
  Command(CLI::App* app, Action* chosen) : app_(app), chosen_(chosen) {}

  CLI::App* app_;
  Action* chosen_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CLI_COMMAND_H_
