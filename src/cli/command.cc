#include "src/cli/command.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <optional>
#include <regex>

#include "src/base/errors.h"
#include "src/base/text.h"

namespace xf {
namespace {

// CLI11 would say only that a subcommand is required.
void RejectUnknownCommand(const CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({}))
    names.push_back(command->get_name());
  if (!word.starts_with('-') && std::ranges::count(names, word) == 0) {
    throw InputError(fmt::format("unknown command '{}'{}", OneLine(word, 40),
                                 Suggestion(word, names)));
  }
}

void ListFlags(const CLI::App& app, std::vector<std::string>& flags) {
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames())
      flags.push_back("--" + name);
  }
  for (const CLI::App* given : app.get_subcommands()) ListFlags(*given, flags);
}

void RejectUnknownFlags(const CLI::App& app) {
  std::vector<std::string> flags;
  ListFlags(app, flags);
  for (const std::string& word : app.remaining(/*recurse=*/true)) {
    if (!word.starts_with("--")) continue;
    const std::string flag = word.substr(0, word.find('='));
    throw InputError(fmt::format("unknown flag '{}'{}", OneLine(flag, 40),
                                 Suggestion(flag, flags)));
  }
}

// CLI11 would read 010 as octal.
std::string WithoutLeadingZeros(const std::string& number) {
  static const std::regex kZeros(R"(^(\s*[+-]?)(0[_']*)+(?=\d))");
  return std::regex_replace(number, kZeros, "$1");
}

}  // namespace

Flag Flag::Takes(const std::string& placeholder) const {
  return Flag(option_->type_name(placeholder));
}

Flag Flag::Required() const { return Flag(option_->required()); }

Flag Flag::NotEmpty() const {
  return Flag(option_->check([](const std::string& value) {
    return std::string(value.empty() ? "the value is empty" : "");
  }));
}

Flag Flag::ShowsDefault() const { return Flag(option_->capture_default_str()); }

Flag Flag::Between(int64_t low, int64_t high) const {
  return Flag(option_->check(CLI::Range(low, high).description("")));
}

Flag Flag::OneOf(const std::vector<std::string>& words) const {
  return Flag(option_->check(CLI::IsMember(words)));
}

Flag Flag::OneValueEachTime() const {
  return Flag(option_->allow_extra_args(false));
}

Flag Flag::Excludes(Flag other) const {
  return Flag(option_->excludes(other.option_));
}

Flag Flag::Needs(Flag other) const {
  return Flag(option_->needs(other.option_));
}

int Command::Main(int argc, char** argv, const std::string& help,
                  const std::function<void(Command)>& declare) {
  CLI::App app(help, "exportfuzz");
  Action chosen;
  declare(Command(&app, &chosen));
  if (argc > 1) RejectUnknownCommand(app, argv[1]);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ExtrasError& error) {
    RejectUnknownFlags(app);
    app.exit(error);
    return 2;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return chosen();
}

Command Command::Add(const std::string& name, const std::string& help) const {
  if (app_->get_require_subcommand_max() == 0) app_->require_subcommand(1);
  return {app_->add_subcommand(name, help)->require_subcommand(0, 0), chosen_};
}

void Command::Runs(Action action) const {
  app_->require_subcommand(0, 1);
  // Inner commands' callbacks come first.
  app_->callback([chosen = chosen_, action = std::move(action)] {
    if (!*chosen) *chosen = action;
  });
}

template <typename T>
Flag Command::Option(const std::string& name, T& value,
                     const std::string& help) const {
  CLI::Option* option = app_->add_option(name, value, help);
  if constexpr (!std::is_constructible_v<T, std::string> &&
                !std::is_same_v<T, std::vector<std::string>>)
    option->transform(WithoutLeadingZeros);
  return Flag(option);
}

using Text = const std::string&;
template Flag Command::Option(Text, std::string&, Text) const;
template Flag Command::Option(Text, std::vector<std::string>&, Text) const;
template Flag Command::Option(Text, std::optional<std::string>&, Text) const;
template Flag Command::Option(Text, int&, Text) const;
template Flag Command::Option(Text, uint64_t&, Text) const;
template Flag Command::Option(Text, std::optional<int64_t>&, Text) const;
template Flag Command::Option(Text, std::optional<uint64_t>&, Text) const;
template Flag Command::Option(Text, std::optional<double>&, Text) const;

Flag Command::Switch(const std::string& name, bool& on,
                     const std::string& help) const {
  return Flag(app_->add_flag(name, on, help));
}

}  // namespace xf
